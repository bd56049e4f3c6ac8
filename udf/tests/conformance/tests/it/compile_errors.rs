//! Each file in `tests/compile_errors` marks the lines that must get an error with `//~ TEXT`, and no
//! other line may get one. Unlike snapshots, this holds from one compiler to the next.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::repository;

/// What the compiler says at each file and line of `project`.
fn errors(project: &Path) -> BTreeMap<(String, u64), String> {
    let output = Command::new(env!("CARGO"))
        .args([
            "check",
            "--bins",
            "--keep-going",
            "--offline",
            "--message-format=json",
        ])
        .current_dir(project)
        .env(
            "CARGO_TARGET_DIR",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("compile-errors"),
        )
        .output()
        .unwrap();
    let mut errors = BTreeMap::<_, String>::new();
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        let message = &serde_json::from_str::<Value>(line).unwrap()["message"];
        let spans = message["spans"]
            .as_array()
            .filter(|_| message["level"] == "error");
        for mut span in spans
            .into_iter()
            .flatten()
            .filter(|span| span["is_primary"] == true)
        {
            // The compiler shows an error from within main! at its call.
            while span["expansion"].is_object() {
                span = &span["expansion"]["span"];
                if span["file_name"].as_str().unwrap().starts_with("src/bin") {
                    break;
                }
            }
            let place = (
                span["file_name"].as_str().unwrap().into(),
                span["line_start"].as_u64().unwrap(),
            );
            let rendered = message["rendered"].as_str().unwrap();
            let without_marks = rendered
                .lines()
                .map(|line| line.split("//~").next().unwrap());
            errors
                .entry(place)
                .or_default()
                .extend(without_marks.map(|line| format!("{line}\n")));
        }
    }
    assert!(
        !errors.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    errors
}

#[test]
fn errors_point_at_the_authors_code_and_say_what_to_do() {
    let project = tempfile::tempdir().unwrap();
    let manifest = format!(
        "[workspace]\n[package]\nname = \"mistakes\"\nedition = \"2024\"\n\
         [dependencies]\nclickhouse-udf-sdk = {{ path = {:?}, features = [\"protobuf\"] }}\n",
        repository().join("udf/sdk")
    );
    fs::create_dir_all(project.path().join("src/bin")).unwrap();
    fs::write(project.path().join("Cargo.toml"), manifest).unwrap();
    fs::copy(
        repository().join("Cargo.lock"),
        project.path().join("Cargo.lock"),
    )
    .unwrap();

    let mut expected = Vec::new();
    for case in
        fs::read_dir(repository().join("udf/tests/conformance/tests/compile_errors")).unwrap()
    {
        let case = case.unwrap();
        let (file, source) = (
            format!("src/bin/{}", case.file_name().display()),
            fs::read_to_string(case.path()).unwrap(),
        );
        fs::write(project.path().join(&file), &source).unwrap();
        let marks = source
            .lines()
            .zip(1..)
            .filter_map(|(line, number)| Some((number, line.split_once("//~ ")?.1)));
        expected.extend(marks.map(|(number, text)| ((file.clone(), number), text.to_owned())));
    }

    let (mut errors, mut problems) = (errors(project.path()), Vec::new());
    for (place, text) in expected {
        let said = errors.remove(&place).unwrap_or_default();
        if !said.contains(&text) {
            problems.push(format!("{place:?} should say {text:?}, but says:\n{said}"));
        }
    }
    problems.extend(
        errors
            .iter()
            .map(|(place, said)| format!("{place:?} should say nothing, but says:\n{said}")),
    );
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
