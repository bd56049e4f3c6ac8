//! Storage is a format that users keep: what a release made must go on working, untouched.

use std::fs;

use super::notes::{self, TITLE};

on_every_engine!(format_1_is_what_a_run_makes_and_reads);

fn format_1_is_what_a_run_makes_and_reads(version: &str) {
    let mut dbt = notes::session(version);
    let layout = "SELECT table, name, type, default_expression, is_in_sorting_key, engine_full
        FROM system.columns JOIN (SELECT name AS table, engine_full FROM system.tables) AS t USING table
        WHERE database = 'default' AND table LIKE 'titles%\\_\\_%' ORDER BY table, position";
    dbt.run(&["titles_*"], TITLE);
    let made_now = dbt.sql(layout);

    dbt.reset().unwrap();
    let sample = fs::read_to_string(notes::root().join("storage-format-1.sql")).unwrap();
    for statement in sample.split_terminator(";\n") {
        dbt.sql(statement);
    }
    assert_eq!(made_now, dbt.sql(layout));

    assert_eq!(dbt.run(&["titles_live", "titles_cached"], TITLE), 0);
    for model in ["titles_live", "titles_cached"] {
        assert_eq!(dbt.sql(&format!("SELECT * FROM {model}")), "1\tsampled");
    }
    dbt.add_drafts("(2, 1, 'open', 'late', 1), (3, 1, 'open', 'added', 1)");
    let titles = dbt.sql("SELECT title FROM titles_live ORDER BY id");
    assert_eq!(titles, "sampled\nadded");
    assert_eq!(dbt.run(&["titles_periodic"], TITLE), 2);
    assert_eq!(made_now, dbt.sql(layout));
}
