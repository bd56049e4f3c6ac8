//! The files that `new` writes. `own_project` builds and runs them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use tempfile::tempdir;
use walkdir::WalkDir;

use crate::support::{Ran, kit, repository, run, write};

fn new(directory: &Path, arguments: &[&str]) -> Ran {
    let mut command = kit(directory);
    command.env("CARGO_NET_OFFLINE", "true");
    run(command.arg("new").args(arguments))
}

fn files(directory: &Path) -> BTreeMap<String, String> {
    let entries = WalkDir::new(directory).into_iter();
    (entries.filter_entry(|entry| entry.file_name() != ".git"))
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file())
        .map(|path| {
            let name = path.strip_prefix(directory).unwrap().display();
            (name.to_string(), fs::read_to_string(&path).unwrap())
        })
        .collect()
}

#[test]
fn a_project_gets_every_template_under_its_own_name() {
    let directory = tempdir().unwrap();
    new(directory.path(), &["Shop Functions"])
        .exited(0)
        .said("cd 'Shop Functions'")
        .said("takes the kit and the SDK from this machine");
    let root = directory.path().join("Shop Functions");
    let written = files(&root);
    assert_eq!(
        written.len(),
        files(&repository().join("xtask/templates")).len()
    );
    for (name, text) in &written {
        let text = text.replace(repository().to_str().unwrap(), "");
        let mut words = text.split(|character: char| !character.is_alphabetic());
        assert!(
            !words.any(|word| word.eq_ignore_ascii_case("wall")),
            "{name}"
        );
        assert!(!text.contains("NAME@"), "{name}");
    }
    assert!(written["Cargo.toml"].contains("name = \"shop-functions\""));
    assert!(written["dbt/dbt_project.yml"].contains("name: \"shop_functions\""));
    assert_eq!(written["xtask/src/main.rs"].lines().count(), 3);
    assert!(root.join(".git").is_dir());
}

#[test]
fn nothing_is_overwritten_and_other_files_may_stay() {
    let directory = tempdir().unwrap();
    let root = directory.path().join("shop");
    for name in ["notes.txt", "src/main.rs", "dbt"] {
        write(root.join(name), "mine");
    }
    let before = files(&root);
    new(directory.path(), &["shop"])
        .exited(2)
        .said("shop already has dbt, src/main.rs; nothing was written");
    assert_eq!(files(&root), before);
    new(&root, &["notes.txt", "--name", "shop"])
        .exited(2)
        .said("notes.txt is not a directory");

    fs::remove_file(root.join("dbt")).unwrap();
    fs::remove_file(root.join("src/main.rs")).unwrap();
    new(&root, &["."]).exited(0).said("created shop");
    assert_eq!(files(&root)["notes.txt"], "mine");
}

#[test]
fn a_name_or_source_that_would_not_build_is_refused() {
    let directory = tempdir().unwrap();
    for (arguments, error) in [
        (&["3d"][..], "\"3d\" cannot name a project"),
        (&["a", "--name", "a\"b"], "cannot name a project"),
        (&["serde"], "pass --name serde-udf"),
        (&["xtask"], "is taken"),
        (&["a", "--path", "."], "say where it is with --git URL"),
        (&["a", "--git", "git@git.example:kit"], "ssh://"),
    ] {
        new(directory.path(), arguments).exited(2).said(error);
    }
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
}
