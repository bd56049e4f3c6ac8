//! Storage is a format that users keep: what a release made must go on working, with its rows.

use std::fs;

use super::notes::{self, TITLE};

on_every_engine!(format_1_is_what_a_run_makes_and_reads);

const COLUMNS: &str = "SELECT table, name, type, default_expression, is_in_sorting_key
    FROM system.columns WHERE database = 'default' AND table LIKE 'titles%\\_\\_%'
    ORDER BY table, position";
/// With the settings in order of name.
const ENGINES: &str = "SELECT name, comment, arraySort(splitByRegexp(' SETTINGS |, ', engine_full))
    FROM system.tables WHERE database = 'default' AND name LIKE 'titles%\\_\\_%' ORDER BY name";

fn format_1_is_what_a_run_makes_and_reads(version: &str) {
    let mut dbt = notes::session(version);
    dbt.run(&["titles_*", "--empty"], TITLE);
    let (columns, engines) = (dbt.sql(COLUMNS), dbt.sql(ENGINES));

    dbt.reset().unwrap();
    let sample = fs::read_to_string(notes::root().join("storage-format-1.sql")).unwrap();
    for statement in sample.split_terminator(";\n") {
        dbt.sql(statement);
    }
    assert_eq!(columns, dbt.sql(COLUMNS));

    assert_eq!(dbt.run(&["titles_live", "titles_cached"], TITLE), 0);
    for model in ["titles_live", "titles_cached"] {
        assert_eq!(dbt.sql(&format!("SELECT * FROM {model}")), "1\tsampled");
    }
    // Draft 2 has a delete marker in the sample, at revision 2.
    dbt.add_drafts(
        "(2, 1, 'open', 'late', 1), (2, 2, 'open', 'tied', 1), (3, 1, 'open', 'added', 1)",
    );
    let titles = dbt.sql("SELECT title FROM titles_live ORDER BY id");
    assert_eq!(titles, "sampled\nadded");
    assert_eq!(dbt.run(&["titles_periodic"], TITLE), 2);
    assert_eq!((columns, engines), (dbt.sql(COLUMNS), dbt.sql(ENGINES)));
}
