//! Changing and removing a stored model while the application goes on.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use clickhouse_udf_kit::testing::DEFAULT_VERSION;

use super::STORED;
use super::notes::{self, CHANGED, Hold, SIZE, insert_notes};
use crate::support::wait_until;

on_every_engine!(
    slow: a_change_under_inserts_loses_nothing,
    a_failed_change_leaves_the_old_model_working,
    an_empty_run_leaves_a_feed_on_the_real_table
);

fn a_change_under_inserts_loses_nothing(version: &str) {
    let mut dbt = notes::session(version);
    let client = dbt.client().clone();
    dbt.sql("SYSTEM START MERGES app.notes");
    dbt.add_notes("(1000000, 1, 0, 'from before, the model')");
    let is_done = AtomicBool::new(false);
    let inserted = thread::scope(|scope| {
        let application = scope.spawn(|| {
            let mut count = 0;
            while !is_done.load(Ordering::Relaxed) && count < 20_000 {
                // A new note, an edit of one note, and a note that comes and goes.
                let (id, removed) = (count + 2, count % 2);
                let rows = format!(
                    "({id}, 1, 0, 'a,b c,d'), (0, {id}, 0, 'edit,{id}'), (1, {id}, {removed}, 'x')"
                );
                client.execute(&insert_notes(&rows)).unwrap();
                count += 1;
                thread::sleep(Duration::from_millis(20));
            }
            count
        });
        // Create, change, load again, and change back.
        let outcome = [&[][..], &[CHANGED], &["--full-refresh"], &[CHANGED]]
            .iter()
            .try_for_each(|options| {
                let run = ["run", "--select", "sizes", "sizes_live"];
                dbt.dbt(&[&run[..], options].concat()).map(drop)
            });
        is_done.store(true, Ordering::Relaxed);
        outcome.unwrap();
        application.join().unwrap()
    });

    assert!(inserted > 4, "only {inserted} inserts ran beside dbt");
    let added = "SELECT count() FROM sizes_live WHERE id > 1 AND result.pieces = 3";
    assert_eq!(dbt.sql(added), inserted.to_string());
    dbt.assert_equal_to_view("sizes", &["live"]);
    assert_eq!(dbt.behind("sizes_live").len(), 2, "one table and one feed");
}

/// Such an insert never sees the new feed, and its rows are not yet there for the load to see.
#[test]
#[ignore = "slow tier: a long run of dbt"]
fn a_change_waits_for_the_inserts_that_began_before_it_and_reach_the_source() {
    let mut dbt = notes::session(DEFAULT_VERSION);
    for statement in [
        "CREATE TABLE app.inbox (id UInt32, body String) ENGINE = Null",
        "CREATE TABLE app.`half way` AS app.inbox",
        "CREATE TABLE app.elsewhere AS app.inbox",
        "CREATE MATERIALIZED VIEW app.first TO app.`half way` AS SELECT * FROM app.inbox",
        "CREATE MATERIALIZED VIEW app.second TO app.notes AS SELECT * FROM app.`half way`",
    ] {
        dbt.sql(statement);
    }
    let client = &dbt.client().clone();
    thread::scope(|scope| {
        let begin_insert = |table: &str, id: u32| {
            let hold = Hold::new();
            let insert = format!(
                "INSERT /* a comment */ INTO {table} (id, body)
                 SELECT {id} * note_size(materialize('{}'), NULL).pieces, 'a,b c'",
                hold.body()
            );
            scope.spawn(move || client.execute(&insert).unwrap());
            hold.wait_for_the_call();
            hold
        };
        let _never_awaited = begin_insert("app.elsewhere", 0);
        for (id, table, options) in [(1, "app.notes", &[][..]), (2, "app.inbox", &[CHANGED])] {
            let hold = begin_insert(table, id);
            let change = [&["run", "--select", "sizes_live"], options].concat();
            dbt.dbt_while(&change, |_| {
                let pauses = "SELECT count() FROM system.processes
                    WHERE query LIKE '%select sleep' || '(%'";
                wait_until("dbt waits", || client.text(pauses).unwrap() != "0");
                drop(hold);
            })
            .unwrap();
            assert_eq!(dbt.sql("SELECT count() FROM sizes_live"), id.to_string());
        }
    });
}

fn a_failed_change_leaves_the_old_model_working(version: &str) {
    let mut dbt = notes::session(version);
    dbt.add_notes("(1, 1, 0, 'a b,c d')");
    dbt.run(&["sizes_periodic", "sizes_cached"], SIZE);
    let old_feed = dbt.feed_of("sizes_periodic");
    dbt.add_notes("(2, 1, 0, '')");
    let change = ["run", "--select", "of_notes", CHANGED];
    for _ in 0..2 {
        let error = dbt.dbt(&change).unwrap_err().to_string();
        assert_eq!(error.matches("model sizes_").count(), 2 * 3, "{error}");
        assert!(error.contains("the note is empty"), "{error}");
    }
    for model in ["sizes_periodic", "sizes_cached"] {
        assert_eq!(dbt.sql(&format!("SELECT result.pieces FROM {model}")), "3");
    }
    let feeds = dbt.sql("SELECT name FROM system.tables WHERE engine = 'MaterializedView'");
    assert_eq!(feeds, old_feed, "the failed runs' feeds are gone");

    dbt.add_notes("(2, 2, 0, 'repaired')");
    dbt.dbt(&change).unwrap();
    dbt.assert_equal_to_view("sizes", &STORED);
    assert_eq!(dbt.behind("sizes_cached").len(), 1);
}

fn an_empty_run_leaves_a_feed_on_the_real_table(version: &str) {
    let mut dbt = notes::session(version);
    dbt.add_notes("(1, 1, 0, 'before')");
    assert_eq!(dbt.run(&["sizes_*", "--empty"], SIZE), 0);
    dbt.add_notes("(2, 1, 0, 'after')");
    assert_eq!(dbt.sql("SELECT id FROM sizes_live"), "2");
    dbt.run(&["of_notes"], SIZE);
    dbt.assert_equal_to_view("sizes", &STORED);
}

#[test]
#[ignore = "slow tier: a long run of dbt"]
fn a_model_replaces_a_table_and_its_storage_can_be_dropped() {
    let mut dbt = notes::session(DEFAULT_VERSION);
    dbt.sql("CREATE TABLE sizes_live ENGINE = MergeTree ORDER BY id AS SELECT 7 AS id");
    dbt.add_notes("(1, 1, 0, 'a note')");
    dbt.run(&["sizes_live"], SIZE);
    assert_eq!(dbt.sql("SELECT id FROM sizes_live"), "1");

    let arguments = "{schema: default, name: sizes_live}";
    let operation = "clickhouse_udf.drop_storage";
    dbt.dbt(&["run-operation", operation, "--args", arguments])
        .unwrap();
    assert_eq!(dbt.behind("sizes_live"), [""; 0]);
    dbt.add_notes("(2, 1, 0, '')");
    let again = dbt.dbt(&["run-operation", operation, "--args", arguments]);
    let error = again.unwrap_err().to_string();
    assert!(error.contains("has no stored results"), "{error}");
}
