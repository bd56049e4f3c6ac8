//! This repository's dbt project as a whole.

use std::fs;
use std::path::Path;

use clickhouse_udf_kit::testing::{self, DEFAULT_VERSION};
use serde_json::Value;

use super::{Sessions, Turn};
use crate::support::{Ran, code_blocks, kit, repository, run, wall_binary, write};

/// For every command in a session, since each set of variables costs dbt a parse.
pub const VARIABLES: &str = "--vars={summary_model: wall_summary_cached}";

pub fn session(version: &str) -> Turn {
    static SESSIONS: Sessions = Sessions::new();
    SESSIONS.take_turn(repository(), version, &[wall_binary().to_owned()])
}

pub fn test_dbt(root: &Path, words: &[&str]) -> Ran {
    run(kit(root)
        .args(["test-dbt", "--engine", "embedded", "--prebuilt"])
        .arg(wall_binary())
        .args(words))
}

/// The scenario `one-key` is among them.
#[test]
#[ignore = "slow tier: the other engines"]
fn every_scenario_passes_on_older_engines() {
    for version in testing::versions().filter(|version| *version != DEFAULT_VERSION) {
        test_dbt(repository(), &["--clickhouse", version])
            .exited(0)
            .said("ok   one-key");
    }
}

#[test]
#[ignore = "slow tier: a long run of dbt"]
fn one_model_can_be_selected_and_its_deleted_scenario_fails_without_final() {
    let copy = tempfile::tempdir().unwrap();
    for directory in ["dbt", "udf/wall/proto"] {
        let entries = walkdir::WalkDir::new(repository().join(directory)).into_iter();
        let is_wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_str().unwrap();
            match entry.path().parent().unwrap().ends_with("scenarios") {
                true => ["deleted", "invalid-and-empty"].contains(&name),
                false => !["target", "logs", "dbt_packages"].contains(&name),
            }
        };
        for entry in entries.filter_entry(is_wanted) {
            let path = entry.unwrap().into_path();
            if path.is_file() {
                let relative = path.strip_prefix(repository()).unwrap();
                write(copy.path().join(relative), fs::read(&path).unwrap());
            }
        }
    }
    let reader = (copy.path()).join("dbt/packages/clickhouse_udf/macros/reading/current_rows.sql");
    let with_final = fs::read_to_string(&reader).unwrap();
    write(&reader, with_final.replace("}} final {{", "}} {{"));

    // The view's tests read other models too.
    let words = ["--", "--select=wall_summary"];
    test_dbt(copy.path(), &words)
        .exited(1)
        .said("ok   invalid-and-empty")
        .said("2 dbt tests, 1 check, 1 unbuilt model skipped")
        .said("FAIL deleted/02-deleted")
        .said(r#"+ {"wall_design_key":"removed","segment_ids":["garden"]}"#);
}

#[test]
#[ignore = "slow tier: a long run of dbt"]
fn readers_of_a_stored_summary_answer_as_the_docs_say_and_every_column_is_described() {
    let mut dbt = session(DEFAULT_VERSION);
    let fixture = repository().join("dbt/scenarios/lintel/01-saved/rotunda.wall_designs.jsonl");
    dbt.load("rotunda.wall_designs", fs::read(fixture).unwrap())
        .unwrap();
    dbt.run(&["staging", "site", VARIABLES], "wall_summary");
    let before = dbt.rows_sent("wall_summary");
    let answers: Vec<String> = code_blocks("docs/models.md", "sql")
        .iter()
        .map(|query| dbt.sql(&format!("{query} FORMAT TSVRaw")) + "\n")
        .collect();
    assert_eq!(answers, code_blocks("docs/models.md", "text"));
    assert_eq!(dbt.rows_sent("wall_summary"), before);

    dbt.dbt(&["docs", "generate", VARIABLES]).unwrap();
    let artifact = |name: &str| -> Value {
        serde_json::from_slice(&fs::read(dbt.target_dir().join(name)).unwrap()).unwrap()
    };
    let (catalog, manifest) = (artifact("catalog.json"), artifact("manifest.json"));
    for (kind, count) in [("nodes", 9), ("sources", 2)] {
        let tables = catalog[kind].as_object().unwrap();
        assert_eq!(tables.len(), count);
        for (name, table) in tables {
            let written = &manifest[kind][name];
            let described = written["columns"].as_object().unwrap().iter();
            let described = described.filter(|(_, column)| column["description"] != "");
            assert_ne!(written["description"], "", "{name}");
            assert_eq!(
                Vec::from_iter(described.map(|(column, _)| column)),
                Vec::from_iter(table["columns"].as_object().unwrap().keys()),
                "{name}"
            );
        }
    }
}
