//! The kit as it is installed: from git, and from the crates that would be published.

use std::env;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use super::{Home, UNOPTIMIZED, quoted};
use crate::stand_ins;
use crate::support::{code_blocks, repository, run};

const CRATES: [&str; 8] = [
    "clickhouse-udf-kit",
    "clickhouse-udf-build",
    "clickhouse-udf-decoder",
    "clickhouse-udf-installer",
    "clickhouse-udf-macros",
    "clickhouse-udf-registry",
    "clickhouse-udf-schema",
    "clickhouse-udf-sdk",
];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The working tree, committed to a repository of its own.
pub(super) struct Snapshot {
    pub url: String,
    pub commit: String,
}

/// The same files give the same commit, which cargo has then built already.
pub(super) static SNAPSHOT: LazyLock<Snapshot> = LazyLock::new(|| {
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
    let commit = Home::new("snapshot").shell(repository(), &script).stdout;
    Snapshot {
        url: reqwest::Url::from_file_path(bare).unwrap().into(),
        commit: commit.trim().to_owned(),
    }
});

impl Snapshot {
    pub fn sdk_dependency(&self) -> String {
        let Self { url, commit } = self;
        format!("clickhouse-udf-sdk = {{ git = \"{url}\", rev = \"{commit}\" }}")
    }
}

/// The block of docs/new-project.md that starts with these words.
pub(super) fn documented(start: &str) -> String {
    let mut blocks = code_blocks("docs/new-project.md", "sh").into_iter();
    blocks.find(|block| block.starts_with(start)).unwrap()
}

/// Makes the project of docs/new-project.md, runs what that page runs, and gives its Cargo.toml.
fn make_and_run_project(home: &Home) -> String {
    let ran = (home.shell(".", &documented("chudf new my-functions")))
        .said("test tests::adds_up_the_items ... ok")
        .said("3 passed, 0 failed, 0 skipped")
        .said("ok   orders (1 step, 1 dbt test")
        .said("wrote build");
    for complaint in [") generated ", "Cargo.lock pins"] {
        assert!(!ran.stderr.contains(complaint), "{}", ran.stderr);
    }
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

/// Of two runs at once, one builds it, and the installer. A later run needs no cargo.
fn the_decoder_is_built_once(home: &Home) {
    let schemas = quoted(repository().join("xtask/templates/proto"));
    let docker = quoted(repository().join("docker"));
    let unoptimized = UNOPTIMIZED
        .map(|(name, value)| format!("{name}={value}"))
        .join(" ");
    let ran = home.shell(
        ".",
        &format!(
            r#"unset CLICKHOUSE_UDF_DECODER
               chudf new orders --proto {schemas} --message shop.v1.Order
               cd orders
               (
                 export CLICKHOUSE_UDF_CACHE=../cache {unoptimized}
                 chudf package --out first --oci first.tar --docker docker &
                 chudf package --out second --oci second.tar
                 wait $!
                 PATH=../bin chudf package --out third --oci third.tar
               )
               diff -r first second && diff -r first third || exit
               cmp first.tar second.tar && cmp first.tar third.tar || exit
               diff -r --exclude bundle docker {docker}
               chudf test-sql --prebuilt first/user_scripts/orders-*"#
        ),
    );
    for role in ["decoder", "installer"] {
        let building = format!("building clickhouse-udf-{role}");
        assert_eq!(ran.stderr.matches(&building).count(), 1, "{}", ran.stderr);
    }
    assert!(!ran.stderr.contains("linked dynamically"), "{}", ran.stderr);
    ran.said(" passed, 0 failed");
}

#[test]
#[ignore = "slow tier: compiles the kit three times, and a project; needs Docker"]
fn from_git() {
    let home = Home::new("git").optimizing();
    let install = documented("cargo install").replace("URL", &quoted(&SNAPSHOT.url));
    home.shell(".", &install);
    let source = SNAPSHOT.sdk_dependency();
    assert!(make_and_run_project(&home).contains(&source));
    the_decoder_is_built_once(&home);

    // A colleague who has installed nothing.
    fs::remove_dir_all(home.path("bin")).unwrap();
    let lock = || fs::read_to_string(home.path("my-functions/Cargo.lock")).unwrap();
    let locked = lock();
    (home.shell("my-functions", "cargo xtask test-sql"))
        .said("using the embedded engine, since Docker does not answer")
        .said("3 passed");
    (home.shell("my-functions", "cargo xtask new ../second")).said("adding the other commands");
    let second = fs::read_to_string(home.path("second/Cargo.toml")).unwrap();
    assert!(second.contains(&source), "{second}");
    the_docker_driver_is_added_on_demand(&home);
    let ran = home.shell("my-functions", "cargo xtask package --oci bundle.tar");
    assert!(
        ran.said("adding the other commands")
            .stdout
            .starts_with("my-functions:")
    );
    assert_eq!(lock(), locked);
}

fn the_docker_driver_is_added_on_demand(home: &Home) {
    const ADDING: &str = "adding the Docker driver";
    let with_docker = |line: &str| {
        let mut bash = home.command("my-functions", "bash");
        match env::var_os("DOCKER_HOST") {
            Some(address) => bash.env("DOCKER_HOST", address),
            None => bash.env_remove("DOCKER_HOST"),
        };
        run(bash.args(["-ec", line]))
    };
    let image = stand_ins::official_tag();
    let without_image = with_docker("cargo xtask test-sql --clickhouse absent")
        .exited(2)
        .said("since Docker does not have clickhouse/clickhouse-server:absent");
    assert!(!without_image.stderr.contains(ADDING));
    with_docker(&format!("target/debug/xtask test-sql --image {}", image.0))
        .exited(2)
        .said("compiled without its feature `docker`: install it with its default features");
    // Else each such command would compile the kit twice: some build scripts watch these variables.
    let spy = "printf '#!/bin/sh\\nenv' >../spy && chmod +x ../spy
               CARGO=../spy CARGO_PKG_NAME=xtask CARGO_MANIFEST_DIR=xtask target/debug/xtask status";
    let inherited = with_docker(spy).exited(0).said("CARGO=../spy").stdout;
    assert!(!inherited.contains("CARGO_PKG_") && !inherited.contains("CARGO_MANIFEST_"));
    // A rerun that doesn't bring the feature is the last.
    let futile = r#"printf '#!/bin/sh\nCARGO_PKG_NAME=xtask CARGO_MANIFEST_DIR=xtask exec target/debug/xtask status' >../spy
                    CARGO=../spy timeout 60 ../spy"#;
    with_docker(futile)
        .exited(2)
        .said("compiled without its feature `every-command`");
    with_docker(&format!(
        "cargo xtask test-sql --clickhouse {}",
        image.version()
    ))
    .exited(0)
    .said(ADDING)
    .said("using the docker engine")
    .said("3 passed, 0 failed");
}

#[test]
#[ignore = "slow tier: compiles the kit twice"]
fn in_this_repository_a_command_is_added_on_demand() {
    let home = Home::new("checkout");
    let target = quoted(home.path("target"));
    (home.shell(
        repository(),
        &format!("CARGO_TARGET_DIR={target} cargo xtask status --help"),
    ))
    .said("adding the other commands")
    .said("--bundle <DIR>");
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
    let install = documented("cargo install --locked --debug --config").replace("VERSION", VERSION);
    home.shell(
        ".",
        &format!("{} --config profiles.toml", install.trim_end()),
    );

    let manifest = make_and_run_project(&home);
    for name in CRATES
        .iter()
        .filter(|name| !name.ends_with("decoder") && !name.ends_with("installer"))
    {
        assert!(manifest.contains(&format!("/{name}-{VERSION}\"")));
    }
    the_decoder_is_built_once(&home);
}
