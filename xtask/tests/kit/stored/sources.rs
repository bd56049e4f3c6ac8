//! Source tables unlike the wall designs', and models that cannot be stored.

use clickhouse_udf_kit::testing::DEFAULT_VERSION;

use super::STORED;
use super::notes::{self, SIZE, TITLE};

on_every_engine!(
    a_table_that_keeps_every_version_can_be_a_source,
    rows_that_leave_the_source_leave_storage
);

fn a_table_that_keeps_every_version_can_be_a_source(version: &str) {
    let mut dbt = notes::session(version);
    dbt.add_drafts(
        "(1, 1, 'open', 'old', 1), (1, 2, 'open', 'new', 2), (1, 2, 'open', 'new', 3),
         (2, 1, 'open', 'gone', 1), (2, 2, 'discarded', '', 2), (3, 1, 'open', 'tied', 1)",
    );
    dbt.run(&["of_drafts"], TITLE);
    dbt.add_drafts("(2, 1, 'open', 'late', 4), (3, 1, 'discarded', '', 4), (4, 1, 'open', ' ', 4)");
    assert_eq!(
        dbt.sql("SELECT * FROM titles ORDER BY id"),
        "1\tnew\n4\t\\N"
    );
    dbt.assert_equal_to_view("titles", &["live"]);
    assert_eq!(dbt.run(&["titles_*"], TITLE), 2 + 1);
    dbt.assert_equal_to_view("titles", &STORED);

    let before = dbt.rows_sent(TITLE);
    assert_eq!(dbt.sql("SELECT title FROM titles WHERE id = 1"), "new");
    assert_eq!(dbt.rows_sent(TITLE) - before, 1);
}

fn rows_that_leave_the_source_leave_storage(version: &str) {
    let mut dbt = notes::session(version);
    dbt.add_notes("(1, 5, 0, 'kept'), (2, 5, 0, 'lost'), (3, 5, 0, 'too new'), (4, 5, 1, '')");
    dbt.run(&["of_notes"], SIZE);

    // As after a restore from an older backup.
    dbt.sql("TRUNCATE TABLE app.notes");
    dbt.add_notes("(1, 5, 0, 'kept'), (3, 4, 0, 'older'), (4, 4, 0, 'back again')");
    assert_eq!(dbt.run(&["sizes_live", "sizes_cached"], SIZE), 2 * 2);
    let sizes = dbt.sql("SELECT id, result.bytes FROM sizes_cached ORDER BY id");
    assert_eq!(sizes, "1\t4\n3\t5\n4\t10");
    dbt.assert_equal_to_view("sizes", &["live", "cached"]);
}

#[test]
fn a_model_that_cannot_work_is_refused_with_the_reason() {
    let mut dbt = notes::session(DEFAULT_VERSION);
    let outcome = dbt.dbt(&["run", "--select", "refused"]);
    let error = outcome.unwrap_err().to_string();
    for reason in [
        "must call clickhouse_udf.results() once, and no_results calls it 0 times",
        "no_binary must tell results() which binary holds note_title",
        "no_schedule needs a schedule",
        "appending replaces its rows on each refresh",
        "live_on_a_view must read a MergeTree table, and `app`.`drafts_view` is a View",
        "the version state is a String",
        "marks deleted rows in a column: pass deleted='removed'",
    ] {
        assert!(error.contains(reason), "no {reason:?} in {error}");
    }
    assert_eq!(dbt.sql("SHOW TABLES FROM default"), "");
}
