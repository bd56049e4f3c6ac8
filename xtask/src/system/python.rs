//! Python tools in per-user virtual environments, made on first use from pinned requirements.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use duct::{Expression, cmd};
use sha2::{Digest, Sha256};

use crate::system::{files, notice, process, wording};

const CACHE_VARIABLE: &str = "CLICKHOUSE_UDF_CACHE";
const PYTHON_VARIABLE: &str = "CLICKHOUSE_UDF_PYTHON";
const INTERPRETERS: [&str; 5] = [
    "python3",
    "python3.13",
    "python3.12",
    "python3.11",
    "python3.10",
];
/// The versions that the pinned dbt and every pinned engine support.
const VERSION_CHECK: &str = "import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 14))";
/// Written last, so that an interrupted install is never taken for a whole one.
const COMPLETE: &str = ".complete";

/// A complete list of packages: nothing else is installed with them.
pub struct Requirements {
    pub name: &'static str,
    pub pins: &'static str,
}

impl Requirements {
    /// The interpreter of an environment that has these packages.
    pub fn install(&self) -> Result<PathBuf> {
        let digest = hex::encode(&Sha256::digest(self.pins)[..6]);
        let cache = cache_dir()?;
        let environment = cache.join(format!("{}-{digest}", self.name));
        let python = environment.join("bin/python");
        // The interpreter is a link, which dangles once the system's Python is replaced.
        let is_ready = || environment.join(COMPLETE).exists() && python.exists();
        if is_ready() {
            return Ok(python);
        }

        fs::create_dir_all(&cache).with_context(|| {
            format!(
                "cannot create {}; set {CACHE_VARIABLE} to another place",
                cache.display()
            )
        })?;
        let lock = File::create(cache.join(format!("{}-{digest}.lock", self.name)))?;
        if lock.try_lock().is_err() {
            notice::progress(format!("waiting for another run to install {}", self.name));
            lock.lock()?;
        }
        if !is_ready() {
            notice::progress(format!(
                "installing {} into {}",
                self.name,
                environment.display()
            ));
            self.create(&environment, &lock)
                .with_context(|| format!("cannot install {}", self.name))?;
        }
        Ok(python)
    }

    fn create(&self, environment: &Path, lock: &File) -> Result<()> {
        let python = find_interpreter()?.into_os_string();
        let venv = cmd!(python, "-I", "-m", "venv", "--clear", environment);
        run_step(venv, lock)
            .context("on Debian and Ubuntu, `python3 -m venv` needs python3-venv")?;

        let requirements = environment.join("requirements.txt");
        files::replace(&requirements, self.pins.as_bytes(), files::READABLE)?;
        // What an interrupted pip leaves here goes with the next attempt's `--clear`.
        let downloads = environment.join("downloads");
        fs::create_dir(&downloads)?;
        let pip = cmd!(
            environment.join("bin/python"),
            "-I",
            "-m",
            "pip",
            "install",
            "--no-deps",
            "--no-input",
            "--no-user",
            "--disable-pip-version-check",
            "--requirement",
            requirements
        )
        .env("TMPDIR", &downloads);
        run_step(pip, lock)?;
        fs::remove_dir_all(downloads)?;
        files::replace(&environment.join(COMPLETE), b"", files::READABLE)
    }
}

/// A system Python of a supported version.
pub fn find_interpreter() -> Result<PathBuf> {
    let candidates = match std::env::var_os(PYTHON_VARIABLE) {
        Some(chosen) => vec![chosen.into()],
        None => INTERPRETERS.map(PathBuf::from).to_vec(),
    };
    let is_supported = |python: &PathBuf| {
        process::output_of(Path::new("."), python, &["-I", "-c", VERSION_CHECK]).is_ok()
    };
    candidates.into_iter().find(is_supported).with_context(|| {
        format!("found no Python 3.10 to 3.13: install one, or name it in {PYTHON_VARIABLE}")
    })
}

fn cache_dir() -> Result<PathBuf> {
    match std::env::var_os(CACHE_VARIABLE) {
        Some(directory) => Ok(std::path::absolute(directory)?),
        None => dirs::cache_dir()
            .map(|directory| directory.join("clickhouse-udf"))
            .with_context(|| format!("this user has no cache directory: set {CACHE_VARIABLE}")),
    }
}

fn run_step(command: Expression, lock: &File) -> Result<()> {
    // The child shares the lock, so no one clears the environment while it still writes there.
    let command = command.stdin_file(lock.try_clone()?);
    let activity = notice::activity();
    let (status, output) = process::run_merged(command, |line| {
        activity(line.trim());
    })?;
    ensure!(
        status.success(),
        "{status}{}",
        wording::last_lines(&output, 12)
    );
    Ok(())
}
