//! Follows docs/tutorial.md, block by block.

use std::fs;

use clickhouse_udf_kit::testing::{DEFAULT_VERSION, TestServer};

use super::{Home, quoted};
use crate::support::{repository, run, write};

#[test]
#[ignore = "slow tier: builds a project twice"]
fn the_tutorial_works_as_written() {
    let home = Home::with_kit("tutorial");
    let server = TestServer::start(DEFAULT_VERSION, &[]).unwrap();
    let page = fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let parts: Vec<&str> = page.split("```").collect();
    let (mut directory, mut output) = (home.path("."), String::new());
    for pair in parts.chunks_exact(2) {
        let (prose, (language, code)) = (pair[0], pair[1].split_once('\n').unwrap());
        match language {
            "sh" => {
                let script = format!("{code}pwd > {}", quoted(home.path("directory")));
                let ran = run(home
                    .command(&directory, "bash")
                    .args(["-ec", &script])
                    .env("URL", server.client().url().as_str())
                    .env("SCRIPTS_DIR", server.scripts_dir())
                    .env("CONFIG_DIR", server.functions_dir())
                    .env("CLICKHOUSE_USER", server.client().user())
                    .env("CLICKHOUSE_PASSWORD", server.client().password())
                    .env("no_proxy", "127.0.0.1"));
                eprintln!("{code}{}{}", ran.stderr, ran.stdout);
                output = ran.exited(0).stdout;
                let last = fs::read_to_string(home.path("directory")).unwrap();
                directory = last.trim_end().into();
            }
            "text" => assert_shows(&output, code),
            "diff" => {
                let side = |mark: char| -> String {
                    let lines = code.split_inclusive('\n');
                    lines.filter_map(|line| line.strip_prefix(mark)).collect()
                };
                let path = directory.join(file_named_at_end(prose));
                let text = fs::read_to_string(&path).unwrap();
                assert!(text.contains(&side('-')), "{code}");
                write(path, text.replace(&side('-'), &side('+')));
            }
            _ => write(directory.join(file_named_at_end(prose)), code),
        }
    }
    // The page ends after a rollback, with the first build in use.
    let one_span_without_status = "SELECT trace_services(x'0a021200')[1].errors";
    assert_eq!(server.client().text(one_span_without_status).unwrap(), "0");
}

#[track_caller]
fn file_named_at_end(prose: &str) -> &str {
    let start = prose.trim_end().strip_suffix("`:");
    let start = start.unwrap_or_else(|| panic!("no `FILE`: ends this text: {prose}"));
    start.rsplit('`').next().unwrap()
}

/// Each line in order, where `...` stands for any text.
#[track_caller]
fn assert_shows(output: &str, expected: &str) {
    let mut rest = output;
    for piece in expected.lines().flat_map(|line| line.split("...")) {
        let found = rest.split_once(piece);
        (_, rest) = found.unwrap_or_else(|| panic!("no {piece:?} in:\n{output}"));
    }
}
