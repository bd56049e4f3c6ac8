//! The manual against the product: its links lead somewhere, and its references leave nothing out.

use std::fs;
use std::path::PathBuf;

use crate::support::{kit, repository, run, write};

fn read(page: &str) -> String {
    fs::read_to_string(repository().join(page)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(repository().join("docs")).unwrap();
    docs.map(|entry| entry.unwrap().path()).collect()
}

/// As GitHub makes them from headings.
fn anchors(text: &str) -> Vec<String> {
    let headings = text.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-");
        words.replace(
            |letter: char| !letter.is_alphanumeric() && !"-_".contains(letter),
            "",
        )
    };
    headings.map(anchor).collect()
}

#[test]
fn links_lead_somewhere_and_the_readme_has_one_to_each_page() {
    let mut broken = Vec::new();
    for page in pages().into_iter().chain([repository().join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        for link in prose
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let has_anchor =
                || anchors(&fs::read_to_string(&target).unwrap()).contains(&anchor.to_owned());
            if !(link.starts_with("https:")
                || target.exists() && (anchor.is_empty() || has_anchor()))
            {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
    for page in pages() {
        let link = format!("(docs/{})", page.file_name().unwrap().display());
        assert!(read("README.md").contains(&link), "the README lacks {link}");
    }
}

#[test]
fn every_command_and_option_is_in_the_reference() {
    let page = read("docs/commands.md");
    let help = |command: &[&str]| {
        run(kit(repository()).args(command).arg("-h"))
            .exited(0)
            .stdout
    };
    let first_words = |help: &str, section: &str| -> Vec<String> {
        let lines = help.split(section).nth(1).unwrap().lines().skip(1);
        let words = lines.map_while(|line| line.split_whitespace().next());
        words.map(str::to_owned).collect()
    };
    let mut names = first_words(&help(&[]), "Commands:");
    names.retain(|command| command != "help");
    for command in names.clone() {
        let options = first_words(&help(&[&command]), "Options:");
        names.extend(options.into_iter().filter(|word| word.starts_with("--")));
    }
    assert!(names.contains(&"--bless".to_owned()));
    names.retain(|name| !page.contains(name));
    assert_eq!(names, [""; 0]);
}

#[test]
fn every_setting_is_in_the_reference() {
    let project = tempfile::tempdir().unwrap();
    write(
        project.path().join("Cargo.toml"),
        "[workspace.metadata.clickhouse-udf]\nx = 1",
    );
    let complaint = run(kit(project.path()).arg("xml")).exited(2).stderr;
    let (_, known) = complaint.split_once("expected one of").unwrap();
    for setting in known.split('`').skip(1).step_by(2) {
        let row = format!("| `{setting}` |");
        assert!(
            read("docs/settings.md").contains(&row),
            "no row for {setting}"
        );
    }
}
