//! The kit as it is installed: from git, and from the crates that would be published.

use std::fs;
use std::path::Path;

use super::{Home, quoted};
use crate::support::{code_blocks, repository};

const CRATES: [&str; 3] = [
    "clickhouse-udf-kit",
    "clickhouse-udf-macros",
    "clickhouse-udf-sdk",
];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Commits the working tree to a repository of its own, and gives that one's URL and the commit.
/// The same files give the same commit, which cargo has then built already.
fn snapshot(home: &Home) -> (String, String) {
    let bare = Path::new(env!("CARGO_TARGET_TMPDIR")).join("own-project/kit.git");
    let script = format!(
        "export GIT_DIR={} GIT_CONFIG_GLOBAL=/dev/null
         export GIT_{{AUTHOR,COMMITTER}}_{{NAME=test,EMAIL=,DATE=2000-01-01T00:00:00Z}}
         git init --quiet --bare
         git --work-tree . add --all
         git update-ref HEAD $(git commit-tree -m snapshot $(git write-tree))
         git rev-parse HEAD",
        quoted(&bare)
    );
    let commit = home.shell(repository(), &script).stdout;
    let url = reqwest::Url::from_file_path(bare).unwrap();
    (url.into(), commit.trim().to_owned())
}

/// Makes the project of docs/new-project.md, runs what that page runs, and gives its Cargo.toml.
fn make_and_run_project(home: &Home) -> String {
    let ran = (home.shell(".", &code_blocks("docs/new-project.md", "sh")[1]))
        .said("test tests::adds_up_the_items ... ok")
        .said("3 passed, 0 failed, 0 skipped")
        .said("ok   orders (1 step, 1 dbt test")
        .said("wrote build");
    assert!(
        !ran.stderr.contains("generated 1 warning"),
        "{}",
        ran.stderr
    );
    home.shell(
        "my-functions",
        "bundle/user_scripts/my-functions-* describe",
    )
    .said("order_total");
    let untracked = home.shell("my-functions", "git status --short --untracked-files=all");
    for output in ["target/", "bundle/", "logs/"] {
        assert!(!untracked.stdout.contains(output), "{}", untracked.stdout);
    }
    fs::read_to_string(home.path("my-functions/Cargo.toml")).unwrap()
}

#[test]
#[ignore = "slow tier: compiles the kit twice, and a project"]
fn from_git() {
    let home = Home::new("git");
    let (url, commit) = snapshot(&home);
    let install = &code_blocks("docs/new-project.md", "sh")[0];
    let install = install.trim().replace("URL", &quoted(&url));
    home.shell(".", &install);

    let source = format!("clickhouse-udf-sdk = {{ git = \"{url}\", rev = \"{commit}\" }}");
    assert!(make_and_run_project(&home).contains(&source));

    // A colleague who has installed nothing.
    fs::remove_dir_all(home.path("bin")).unwrap();
    let lock = || fs::read_to_string(home.path("my-functions/Cargo.lock")).unwrap();
    let locked = lock();
    (home.shell("my-functions", "cargo xtask test-sql")).said("3 passed");
    assert_eq!(lock(), locked);
    home.shell("my-functions", "cargo xtask new ../second");
    let second = fs::read_to_string(home.path("second/Cargo.toml")).unwrap();
    assert!(second.contains(&source), "{second}");
}

#[test]
#[ignore = "slow tier: compiles the kit, and a project"]
fn from_the_packaged_crates() {
    let home = Home::new("crates");
    let packages = CRATES.map(|name| format!("--package {name}")).join(" ");
    let out = quoted(home.path("out"));
    home.shell(
        repository(),
        &format!("cargo package --locked --allow-dirty --no-verify --target-dir {out} {packages}"),
    );
    for name in CRATES {
        // With the archive's own times, cargo would take an earlier run's build for this one's.
        home.shell(".", &format!("tar -xmf out/package/{name}-{VERSION}.crate"));
        for file in ["LICENSE-APACHE", "LICENSE-MIT", "README.md"] {
            let path = home.path(format!("{name}-{VERSION}/{file}"));
            assert!(path.is_file(), "{name} has no {file}");
        }
    }

    // A crate has no profiles, and dependencies are shared only under the workspace's.
    let workspace = fs::read_to_string(repository().join("Cargo.toml")).unwrap();
    let mut workspace: toml::Table = workspace.parse().unwrap();
    workspace.retain(|key, _| key == "profile");
    fs::write(home.path("profiles.toml"), workspace.to_string()).unwrap();
    let kit = format!("{}-{VERSION}", CRATES[0]);
    home.shell(
        ".",
        &format!("cargo install --locked --debug --config profiles.toml --path {kit}"),
    );

    let manifest = make_and_run_project(&home);
    for name in CRATES {
        assert!(manifest.contains(&format!("/{name}-{VERSION}\" }}")));
    }
}
