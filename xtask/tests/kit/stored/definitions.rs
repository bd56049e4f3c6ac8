//! A run must look at what the things on the server do, and not only at their names.

use super::notes::{self, CHANGED, ITEM, SIZE};
use crate::support::wait_until;

on_every_engine!(
    slow: a_run_repairs_what_was_replaced_under_its_name,
    query_settings_reach_the_feed,
    a_periodic_model_can_wait_for_another
);

fn a_run_repairs_what_was_replaced_under_its_name(version: &str) {
    let mut dbt = notes::session(version);
    dbt.create_items();
    dbt.sql("CREATE FUNCTION padded AS text -> text");
    dbt.run(&["of_items"], SIZE);
    let periodic_feed = dbt.feed_of("lengths_periodic");
    let periodic_storage = dbt.storage_of("lengths_periodic");
    let live_storage = dbt.storage_of("lengths_live");

    dbt.sql(&format!(
        "CREATE TABLE app.next {ITEM} ENGINE = ReplacingMergeTree(v) ORDER BY (id, body)"
    ));
    dbt.sql("RENAME TABLE app.items TO app.old, app.next TO app.items");
    dbt.add_items("(1, 1, 'a'), (1, 2, 'bb')");
    dbt.sql(&format!(
        "ALTER TABLE {periodic_feed} MODIFY REFRESH EVERY 2 YEAR"
    ));
    dbt.sql(&format!("SYSTEM STOP VIEW {periodic_feed}"));
    dbt.run(&["of_items"], SIZE);
    assert_eq!(dbt.lengths("lengths_periodic"), "1:2");
    let definition = dbt.sql(&format!("SHOW CREATE TABLE {periodic_feed}"));
    assert!(definition.contains("REFRESH EVERY 1 YEAR"), "{definition}");
    dbt.add_items("(2, 1, 'ccc')");
    dbt.sql("INSERT INTO app.old VALUES (3, 1, 'not in the source')");
    assert_eq!(dbt.lengths("lengths_live"), "1:2 2:3");

    dbt.sql("CREATE OR REPLACE FUNCTION padded AS text -> text || '0123456789'");
    dbt.sql(&format!("ALTER TABLE {live_storage} MODIFY TTL toDate(v)"));
    dbt.sql(&format!(
        "ALTER TABLE {periodic_storage} MODIFY COLUMN v UInt8"
    ));
    let someone_elses = [
        "lengths_live__feed_20250101",
        "lengths_live__outdated",
        "lengths_live__outdated_20250101",
        "lengths_live__storage_20250101",
    ];
    for name in someone_elses {
        dbt.sql(&format!("CREATE TABLE {name} {ITEM} ENGINE = Memory"));
    }
    let printed = dbt.printed_by(&["run", "--select", "of_items"]);
    assert_eq!(printed.matches("was altered").count(), 2, "{printed}");
    assert_eq!(dbt.lengths("lengths_periodic"), "1:12 2:13");
    dbt.add_items("(4, 1, 'dddd')");
    assert_eq!(dbt.lengths("lengths_live"), "1:12 2:13 4:14");
    let kept = dbt.sql("SELECT name FROM system.tables WHERE engine = 'Memory' ORDER BY name");
    assert_eq!(kept, someone_elses.join("\n"));
}

/// The models append a setting's value to the body.
fn query_settings_reach_the_feed(version: &str) {
    let mut dbt = notes::session(version);
    dbt.create_items();
    dbt.add_items("(1, 1, 'a')");
    dbt.run(&["with_settings"], SIZE);
    assert_eq!(dbt.lengths("settings_periodic"), "1:4");
    dbt.add_items("(2, 1, 'bb')");
    assert_eq!(dbt.lengths("settings_live"), "1:4 2:5");

    dbt.run(&["with_settings", CHANGED], SIZE);
    assert_eq!(dbt.lengths("settings_periodic"), "1:6 2:7");
    dbt.add_items("(3, 1, 'ccc')");
    assert_eq!(dbt.lengths("settings_live"), "1:6 2:7 3:8");
}

fn a_periodic_model_can_wait_for_another(version: &str) {
    let mut dbt = notes::session(version);
    dbt.create_items();
    let mut count = 0;
    let mut second_refreshes = |dbt: &super::Turn, waits_for: Option<&str>| {
        let definition = dbt.sql(&format!("SHOW CREATE TABLE {}", dbt.feed_of("second")));
        let dependency = definition.split("DEPENDS ON default.").nth(1);
        let name = dependency.and_then(|rest| rest.split([' ', '\\', '\n']).next());
        assert_eq!(name, waits_for);
        count += 1;
        dbt.add_items(&format!("({count}, 1, 'a')"));
        wait_until("the second model refreshes", || {
            dbt.sql("SELECT count() FROM second") == count.to_string()
        });
    };

    let printed = dbt.printed_by(&["run", "--select", "second"]);
    assert!(printed.contains("second will not refresh until first is built"));
    dbt.run(&["first"], SIZE);
    let old_feed = dbt.feed_of("first");
    second_refreshes(&dbt, Some(&old_feed));

    dbt.run(&["first", CHANGED], SIZE);
    let new_feed = dbt.feed_of("first");
    assert_ne!(new_feed, old_feed);
    second_refreshes(&dbt, Some(&new_feed));
    dbt.run(&["second"], SIZE);
    second_refreshes(&dbt, Some(&new_feed));

    let first = "--args={schema: default, name: first}";
    let printed = dbt.printed_by(&["run-operation", "clickhouse_udf.drop_storage", first]);
    assert!(printed.contains("second no longer waits for first"));
    second_refreshes(&dbt, None);
    // Else it would refresh each second until the session's next turn.
    dbt.sql(&format!("DROP VIEW {}", dbt.feed_of("second")));
}
