//! Projects that `new` makes outside the checkout, built and run as their owners would.

mod binaries;
mod dev;
mod install;
mod kafka;
mod messages;
mod only_python;
mod page;
mod protobuf;
mod readme;
mod symbols;
mod tutorial;
mod wasm;
mod wheel;

use std::env;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use clickhouse_udf_kit::testing;
use tempfile::TempDir;

use crate::support::{Ran, run};

/// The last two keep one build of the macros for projects with and without `keep-symbols`.
const UNOPTIMIZED: [(&str, &str); 4] = [
    ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"),
    ("CARGO_PROFILE_RELEASE_LTO", "off"),
    ("CARGO_PROFILE_RELEASE_BUILD_OVERRIDE_STRIP", "true"),
    ("CARGO_PROFILE_RELEASE_BUILD_OVERRIDE_DEBUG", "false"),
];

/// A user's directory, with a space in its path. Its `bin` comes first on `PATH`.
struct Home {
    directory: TempDir,
    build_dir: PathBuf,
    optimizes: bool,
    decoder: Option<PathBuf>,
    /// What a page has its reader export.
    variables: Vec<(&'static str, String)>,
}

impl Home {
    fn new(test: &str) -> Self {
        let directory = TempDir::with_prefix("my home ").unwrap();
        // The kit's dependencies take minutes to compile, so what is built for this machine goes
        // where this workspace has them already. Builds with --target have a project's path in
        // their flags, and stay apart.
        let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let build_dir = scratch.join("own-project").join(test);
        fs::create_dir_all(&build_dir).unwrap();
        for profile in ["debug", "release", "udf-wasm"] {
            fs::create_dir_all(scratch.with_file_name(profile)).unwrap();
            if !build_dir.join(profile).is_symlink() {
                symlink(Path::new("../../..").join(profile), build_dir.join(profile)).unwrap();
            }
        }
        Self {
            directory,
            build_dir,
            optimizes: false,
            decoder: None,
            variables: Vec::new(),
        }
    }

    /// Builds the functions as they ship. Other tests skip the optimizer, which is slow.
    fn optimizing(self) -> Self {
        Self {
            optimizes: true,
            ..self
        }
    }

    /// With the kit under test as its `chudf` and `cargo udf`.
    fn with_kit(test: &str) -> Self {
        let home = Self::new(test);
        fs::create_dir(home.path("bin")).unwrap();
        symlink(env!("CARGO_BIN_EXE_cargo-udf"), home.path("bin/cargo-udf")).unwrap();
        symlink(env!("CARGO_BIN_EXE_chudf"), home.path("bin/chudf")).unwrap();
        home
    }

    /// With a ready-made decoder, as a release has. The tests of installing build their own.
    fn with_decoder(mut self) -> Self {
        let path = self.path("clickhouse-udf-decoder");
        fs::write(&path, testing::bare_decoder(None).unwrap()).unwrap();
        self.decoder = Some(path);
        self
    }

    fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.directory.path().join(relative)
    }

    fn command(&self, directory: impl AsRef<Path>, program: &str) -> Command {
        let mut command = Command::new(program);
        for name in testing::package_variables().chain(["CARGO_TARGET_DIR".into()]) {
            command.env_remove(name);
        }
        let inherited = env::var_os("PATH").unwrap();
        let path = [self.path("bin")].into_iter();
        let path = env::join_paths(path.chain(env::split_paths(&inherited))).unwrap();
        let no_docker = format!("unix://{}/absent.sock", self.build_dir.display());
        command
            .current_dir(self.path(directory))
            .env("PATH", path)
            .env("CARGO_BUILD_BUILD_DIR", &self.build_dir)
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_INSTALL_ROOT", self.directory.path())
            .env("CARGO_TERM_COLOR", "never")
            .env("DOCKER_HOST", no_docker)
            .envs(self.variables.iter().cloned())
            .env_remove("GITHUB_ACTIONS");
        if let Some(decoder) = &self.decoder {
            command.env("CLICKHOUSE_UDF_DECODER", decoder);
        }
        if !self.optimizes {
            command.envs(UNOPTIMIZED);
        }
        command
    }

    /// Runs a command line that must succeed.
    #[track_caller]
    fn shell(&self, directory: impl AsRef<Path>, line: &str) -> Ran {
        run(self.command(directory, "bash").args(["-ec", line])).exited(0)
    }
}

fn quoted(path: impl AsRef<Path>) -> String {
    shell_words::quote(path.as_ref().to_str().unwrap()).into_owned()
}
