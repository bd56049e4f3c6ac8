//! What a deploy does to stored results.

use clickhouse_udf_kit::testing::{Bundle, DEFAULT_VERSION};

use super::STORED;
use super::notes::{self, Build, Hold, SIZE, TITLE};

on_every_engine!(
    a_new_build_makes_results_stale,
    a_new_return_type_gets_new_storage
);
on_every_engine!(
    slow: a_declared_version_outlasts_unrelated_edits,
    a_missing_function_rejects_inserts_but_not_reads
);

fn a_new_build_makes_results_stale(version: &str) {
    let mut dbt = notes::session(version);
    dbt.add_notes("(1, 1, 0, 'two  spaces'), (2, 1, 0, 'one space'), (3, 1, 1, '')");
    dbt.run(&["of_notes"], SIZE);
    let pieces = "SELECT result.pieces FROM sizes_cached WHERE id = 1";
    assert_eq!(dbt.sql(pieces), "3");
    assert_eq!(dbt.run(&["sizes_live", "sizes_cached"], SIZE), 0);

    let first = dbt.sql("SELECT notes_build(0)");
    dbt.swap(&Build::Edited.binaries()).unwrap();
    let recorded = format!(
        "SELECT DISTINCT _function_version FROM {} FINAL",
        dbt.storage_of("sizes_cached")
    );
    assert_eq!(dbt.sql(&recorded), first);
    assert_eq!(dbt.run(&["sizes_*"], SIZE), 3 * 2);
    assert_eq!(dbt.sql(pieces), "2");
    assert_eq!(dbt.sql(&recorded), dbt.sql("SELECT notes_build(0)"));
    dbt.assert_equal_to_view("sizes", &STORED);

    dbt.swap(&Build::First.binaries()).unwrap();
    assert_eq!(dbt.run(&["sizes_cached"], SIZE), 2, "after a rollback");
    assert_eq!(dbt.sql(pieces), "3");
}

fn a_declared_version_outlasts_unrelated_edits(version: &str) {
    let mut dbt = notes::session(version);
    dbt.add_drafts("(1, 1, 'open', 'dear reader', 1), (2, 1, 'open', ' ', 1)");
    let models = ["titles", "titles_live", "titles_cached"];
    assert_eq!(dbt.run(&models, TITLE), 2 * 2);

    dbt.swap(&Build::Edited.binaries()).unwrap();
    assert_eq!(dbt.run(&models[1..], TITLE), 0);

    dbt.swap(&Build::Reworked.binaries()).unwrap();
    assert_eq!(dbt.run(&models[1..], TITLE), 2 * 2);
    let titles = dbt.sql("SELECT title FROM titles_cached ORDER BY id");
    assert_eq!(titles, "DEAR\n\\N");
    dbt.assert_equal_to_view("titles", &["live", "cached"]);
}

fn a_new_return_type_gets_new_storage(version: &str) {
    let mut dbt = notes::session(version);
    dbt.add_notes(r"(1, 1, 0, 'a\nb')");
    dbt.run(&["sizes_live"], SIZE);
    let old = dbt.storage_of("sizes_live");

    dbt.swap(&Build::Reworked.binaries()).unwrap();
    dbt.add_notes("(2, 1, 0, 'between the deploy and the run')");
    let results = dbt.sql("SELECT result FROM sizes_live ORDER BY id");
    assert_eq!(results, "(1,3)\n(6,30)");

    dbt.run(&["sizes_live"], SIZE);
    assert_ne!(dbt.storage_of("sizes_live"), old);
    let lines = dbt.sql("SELECT result.lines FROM sizes_live ORDER BY id");
    assert_eq!(lines, "2\n1");
}

fn a_missing_function_rejects_inserts_but_not_reads(version: &str) {
    let mut dbt = notes::session(version);
    dbt.add_drafts("(1, 1, 'open', 'before', 1)");
    dbt.run(&["titles_live"], TITLE);
    let titles = "SELECT title FROM titles_live ORDER BY id";

    dbt.swap(&Build::WithoutTitles.binaries()).unwrap();
    let insert = "INSERT INTO app.drafts VALUES (2, 1, 'open', 'during', 1)";
    let error = dbt.client().execute(insert).unwrap_err().to_string();
    assert!(error.contains("UNKNOWN_FUNCTION"), "{error}");
    let error = dbt.dbt(&["run", "--select", "titles_live"]).unwrap_err();
    assert!(error.to_string().contains("note_title"), "{error}");
    assert_eq!(dbt.sql(titles), "before");

    // The way out that the docs give.
    let feed = dbt.feed_of("titles_live");
    dbt.sql(&format!("DROP VIEW {feed}"));
    dbt.sql(insert);
    dbt.swap(&Build::First.binaries()).unwrap();
    assert_eq!(dbt.run(&["titles_live"], TITLE), 1);
    dbt.add_drafts("(3, 1, 'open', 'after', 1)");
    assert_eq!(dbt.sql(titles), "before\nduring\nafter");
}

#[test]
fn a_result_that_arrives_after_a_deploy_is_marked_with_the_build_that_made_it() {
    let mut dbt = notes::session(DEFAULT_VERSION);
    dbt.run(&["sizes_cached"], SIZE);
    let old_build = dbt.sql("SELECT notes_build(0)");
    let hold = Hold::new();
    dbt.add_notes(&format!(
        "(1, 1, 0, 'two  spaces'), (2, 1, 0, '{}')",
        hold.body()
    ));
    let new_build = Bundle::new(&Build::Edited.binaries()).unwrap();
    dbt.dbt_while(&["run", "--select", "sizes_cached"], |server| {
        hold.wait_for_the_call();
        server.swap(&new_build).unwrap();
        drop(hold);
    })
    .unwrap();

    let stored = format!(
        "SELECT result.pieces, _function_version FROM {} FINAL WHERE id = 1",
        dbt.storage_of("sizes_cached")
    );
    assert_eq!(dbt.sql(&stored), format!("3\t{old_build}"));
    assert_eq!(dbt.run(&["sizes_cached"], SIZE), 2);
    let new_build = dbt.sql("SELECT notes_build(0)");
    assert_eq!(dbt.sql(&stored), format!("2\t{new_build}"));
}
