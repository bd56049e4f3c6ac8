//! Bundles of `xtask/tests/deploy-samples`, any number of which differ.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use clickhouse_udf_kit::testing::Bundle;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::support::{repository, run};

const BINARIES: [&str; 2] = ["sample", "sample-extra"];

/// The package's features say what each one changes.
#[derive(Clone, Copy)]
pub enum Release {
    First,
    Grown,
    Reshaped,
    Inserted,
}

pub struct Build {
    pub hash: String,
    directory: TempDir,
}

impl Release {
    fn binary(self, name: &str) -> &'static [u8] {
        static BUILT: [OnceLock<[Vec<u8>; 2]>; 4] = [const { OnceLock::new() }; 4];
        let features = ["", "grown", "reshaped", "inserted"][self as usize];
        let position = BINARIES.iter().position(|known| *known == name).unwrap();
        &BUILT[self as usize].get_or_init(|| compile(features))[position]
    }
}

fn compile(features: &str) -> [Vec<u8>; 2] {
    // Every feature's output has the same path.
    let turn = File::create(concat!(env!("CARGO_TARGET_TMPDIR"), "/deploy-samples.lock")).unwrap();
    turn.lock().unwrap();
    let built = run(Command::new(env!("CARGO"))
        .current_dir(repository())
        .args([
            "build",
            "--package",
            "deploy-samples",
            "--features",
            features,
        ])
        .args(["--config", "profile.dev.package.deploy-samples.strip=true"])
        .args(["--message-format", "json-render-diagnostics"]));
    let paths: Vec<PathBuf> = (built.exited(0).stdout.lines())
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter_map(|message| message["executable"].as_str().map(PathBuf::from))
        .collect();
    BINARIES.map(|name| fs::read(paths.iter().find(|path| path.ends_with(name)).unwrap()).unwrap())
}

impl Build {
    pub fn new(release: Release) -> Self {
        Self::of(release, &["sample"])
    }

    /// Bytes after an executable's end change its hash and nothing else.
    pub fn of(release: Release, binaries: &[&str]) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed).to_le_bytes();
        let directory = tempfile::tempdir().unwrap();
        let write = |name: &&str| {
            let path = directory.path().join(name);
            fs::write(&path, [release.binary(name), &serial].concat()).unwrap();
            path
        };
        let bundle = Bundle::new(&Vec::from_iter(binaries.iter().map(write))).unwrap();
        bundle.write_to(&directory.path().join("bundle")).unwrap();
        Self {
            hash: bundle.manifest().hash.clone(),
            directory,
        }
    }

    /// With the XML of the first release, which today's binaries still serve.
    pub fn released() -> Self {
        let as_released = |line: &str| match line.split_once(" --") {
            Some((start, _)) if line.contains("<command>") => format!("{start}</command>\n"),
            _ if line.contains("send_chunk_header") => String::new(),
            _ => line.replace("RowBinaryWithNamesAndTypes", "Native") + "\n",
        };
        let build = Self::new(Release::First);
        fs::remove_dir_all(build.path().join("fast")).unwrap();
        let xml = build.xml();
        build.replacing(&xml, &String::from_iter(xml.lines().map(as_released)))
    }

    pub fn executable(&self) -> PathBuf {
        self.path().join("user_scripts").join(self.file_name())
    }

    pub fn path(&self) -> PathBuf {
        self.directory.path().join("bundle")
    }

    pub fn file_name(&self) -> String {
        format!("sample-{}", self.hash)
    }

    pub fn xml(&self) -> String {
        fs::read_to_string(self.path().join("sample_function.xml")).unwrap()
    }

    /// A whole bundle with this text replaced in its XML and its manifest.
    pub fn replacing(self, old: &str, new: &str) -> Self {
        let sha256 = |text: &str| hex::encode(Sha256::digest(text));
        let (before, after) = (self.xml(), self.xml().replace(old, new));
        let path = self.path().join("manifest.json");
        let manifest = fs::read_to_string(&path).unwrap().replace(old, new);
        fs::write(path, manifest.replace(&sha256(&before), &sha256(&after))).unwrap();
        fs::write(self.path().join("sample_function.xml"), after).unwrap();
        self
    }
}
