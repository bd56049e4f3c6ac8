//! Changing a model to one of the package's materializations, and from one.

use super::Turn;
use super::notes::{self, CHANGED, SIZE};

on_every_engine!(slow: a_change_of_materialization_leaves_nothing_running);

/// The materialized views and storage tables, without their digests.
fn machinery(dbt: &Turn) -> Vec<String> {
    let names = dbt.sql(
        "SELECT replaceRegexpOne(name, '_[0-9a-f]{8}$', '') AS short FROM system.tables
         WHERE database = 'default' AND (engine = 'MaterializedView' OR name != short)
         ORDER BY short",
    );
    names.lines().map(str::to_owned).collect()
}

fn a_change_of_materialization_leaves_nothing_running(version: &str) {
    let mut dbt = notes::session(version);
    dbt.create_items();
    dbt.add_items("(1, 1, 'a')");
    // As dbt's `materialized_view` leaves a model that names its target table.
    dbt.sql(&format!(
        "CREATE TABLE app.target {} ENGINE = Null",
        notes::ITEM
    ));
    dbt.sql("CREATE MATERIALIZED VIEW live_then_view TO app.target AS SELECT * FROM app.items");
    let at_first = [
        "feeding_then_live_mv",
        "live_then_ephemeral__feed",
        "live_then_ephemeral__storage",
        "live_then_view__feed",
        "live_then_view__storage",
        "periodic_then_table__feed",
        "periodic_then_table__storage",
    ];
    dbt.run(&["switching"], SIZE);
    assert_eq!(machinery(&dbt), at_first);

    let printed = dbt.printed_by(&["run", "--select", "switching", CHANGED]);
    assert_eq!(
        machinery(&dbt),
        [
            "feeding_then_live__feed",
            "feeding_then_live__storage",
            "incremental_then_cached__storage",
            // dbt leaves its view, which other views may still read.
            "live_then_ephemeral__feed",
            "live_then_ephemeral__storage",
        ]
    );
    assert_eq!(printed.matches("is still running").count(), 1, "{printed}");
    assert!(printed.contains(r#"--args '{"schema": "default", "name": "live_then_ephemeral"}'"#));
    dbt.add_items("(2, 1, 'bb')");
    for (model, lengths) in [
        ("feeding_then_live", "1:1 2:2"),
        ("live_then_view", "1:1 2:2"),
        ("periodic_then_table", "1:1"),
        ("incremental_then_cached", "1:1"),
    ] {
        assert_eq!(dbt.lengths(model), lengths, "{model}");
    }

    dbt.run(&["switching"], SIZE);
    assert_eq!(machinery(&dbt), at_first);
    dbt.add_items("(3, 1, 'ccc')");
    for model in ["feeding_then_live", "live_then_view"] {
        assert_eq!(dbt.lengths(model), "1:1 2:2 3:3", "{model}");
    }
}
