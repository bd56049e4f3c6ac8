//! What a node remembers of deploys. It is a stored format: add fields with defaults, or raise the
//! version and go on reading the old one.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::build::{Binary, Build, ConfigFiles};
use crate::work::bundle::manifest::parse_versioned;
use crate::work::bundle::module;

/// In the scripts directory.
pub const FILE: &str = ".clickhouse-udf.history.json";
const FORMAT_VERSION: u32 = 1;
const KEPT_BUILDS: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct History {
    format_version: u32,
    /// The run that wrote this.
    pub run: String,
    /// One for each project that deploys to the node.
    pub deployments: Vec<Deployment>,
    /// The only files that a deploy may remove from the scripts directory, each with the time since
    /// when no XML has named it, in milliseconds by the server's clock.
    pub executables: BTreeMap<String, Option<u64>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Deployment {
    /// The current build, then the others by when they last were current.
    pub builds: Vec<Build>,
    /// Runs that began and have not ended, oldest first. The node may be serving any of them.
    pub attempts: Vec<Attempt>,
    /// It was read from the server's notes. It stays there from its first WASM build on.
    #[serde(skip)]
    pub is_noted: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub is_rollback: bool,
    pub build: Build,
}

impl Default for History {
    fn default() -> Self {
        Self {
            format_version: FORMAT_VERSION,
            run: String::new(),
            deployments: Vec::new(),
            executables: BTreeMap::new(),
        }
    }
}

impl History {
    pub fn parse(json: &str) -> Result<Self> {
        parse_versioned(json.as_bytes(), FORMAT_VERSION)
    }

    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    /// Adds the history in the server's notes to that of its files.
    pub fn merge(&mut self, noted: Self) {
        self.run = noted.run;
        self.executables.extend(noted.executables);
        for deployment in noted.deployments {
            self.store(
                &deployment.binaries(),
                Deployment {
                    is_noted: true,
                    ..deployment
                },
            );
        }
    }

    /// The part for the notes, and the part for the files. An executable goes with the deployment that
    /// keeps it, since other projects' deploys read only the files.
    pub fn split(&self, reaches_files: bool) -> (Self, Self) {
        let (mut noted, mut rest) = (self.clone(), self.clone());
        let is_noted = |it: &mut Deployment| it.is_noted || it.all_builds().any(Build::has_module);
        noted.deployments = rest.deployments.extract_if(.., is_noted).collect();
        let is_noted = |file: &String, _: &mut _| {
            let mut builds = noted.deployments.iter().flat_map(Deployment::all_builds);
            !reaches_files
                || module::is_file(file)
                || builds.any(|build| build.binaries.iter().any(|it| it.xml.contains(file)))
        };
        let executables = rest.executables.extract_if(.., is_noted).collect();
        (
            Self {
                executables,
                ..noted
            },
            rest,
        )
    }

    /// The deployment that has any of these binaries, or an empty one.
    pub fn deployment(&self, binaries: &BTreeSet<String>) -> Result<Deployment> {
        let mut found = self
            .deployments
            .iter()
            .filter(|deployment| !deployment.binaries().is_disjoint(binaries));
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => bail!(
                "{} and {} were deployed apart, and each has a history of its own",
                first.label(),
                second.label()
            ),
            (only, _) => Ok(only.cloned().unwrap_or_default()),
        }
    }

    /// No deploy has ever finished here, and none but of these binaries has begun.
    pub fn is_blank_but_for(&self, binaries: &BTreeSet<String>) -> bool {
        (self.deployments.iter())
            .all(|it| it.builds.is_empty() && it.binaries().is_subset(binaries))
    }

    /// Puts `deployment` in place of the one that has any of these binaries.
    pub fn store(&mut self, binaries: &BTreeSet<String>, deployment: Deployment) {
        self.deployments
            .retain(|other| other.binaries().is_disjoint(binaries));
        if !deployment.binaries().is_empty() {
            self.deployments.push(deployment);
        }
    }

    /// Forgets and returns the executables that no kept build has, and that no XML has named since
    /// `oldest_use`.
    pub fn release_executables(
        &mut self,
        config: &ConfigFiles,
        now: u64,
        oldest_use: Option<u64>,
    ) -> Vec<String> {
        // By the XML, since a build that was edited by hand names an executable of the kit's.
        let kept: Vec<&String> = (self.deployments.iter())
            .flat_map(Deployment::all_builds)
            .flat_map(|build| &build.binaries)
            .map(|binary| &binary.xml)
            .collect();
        let is_needless = |file: &String, unused_since: &mut Option<u64>| {
            if config.values().any(|xml| xml.contains(file)) {
                *unused_since = None;
                return false;
            }
            let unused_since = *unused_since.get_or_insert(now);
            !kept.iter().any(|xml| xml.contains(file))
                && oldest_use.is_none_or(|start| start > unused_since)
        };
        let needless = self.executables.extract_if(.., is_needless);
        needless.map(|(file, _)| file).collect()
    }
}

impl Deployment {
    pub fn current(&self) -> Option<&Build> {
        self.builds.first()
    }

    pub fn all_builds(&self) -> impl Iterator<Item = &Build> {
        let attempted = self.attempts.iter().map(|attempt| &attempt.build);
        self.builds.iter().chain(attempted)
    }

    /// The binaries whose XML files belong to this deployment.
    pub fn binaries(&self) -> BTreeSet<String> {
        self.live_builds().flat_map(Build::binary_names).collect()
    }

    /// Those that the node may be serving.
    pub fn live_builds(&self) -> impl Iterator<Item = &Build> {
        let attempted = self.attempts.iter().map(|attempt| &attempt.build);
        self.current().into_iter().chain(attempted)
    }

    pub fn label(&self) -> String {
        Vec::from_iter(self.binaries()).join(" + ")
    }

    /// Records a change that was made by other means, so that plans and rollbacks start from the
    /// build that is `live`. `coming` is about to be recorded.
    pub fn catch_up_with(&mut self, live: &Build, coming: &Build) {
        let known = || self.all_builds().chain([coming]);
        let is_known = |found: &Binary| known().any(|build| build.has(&found.xml));
        let is_live = |kept: &&Build| {
            kept.binary_names() == live.binary_names()
                && live.binaries.iter().all(|found| kept.has(&found.xml))
        };
        if !live.binaries.iter().all(is_known) {
            let mut found = live.clone();
            // Its own answer names it, unless that is the name of a build with other XML.
            if let [
                Binary {
                    hash: Some(hash), ..
                },
            ] = &live.binaries[..]
                && known().all(|build| build.hash != *hash)
            {
                found.hash.clone_from(hash);
            }
            self.succeed_with(found);
        } else if self.attempts.is_empty()
            && let Some(kept) = self.builds.iter().find(is_live)
        {
            self.return_to(kept.clone());
        }
    }

    /// Makes this the current build, in place of the present one.
    pub fn succeed_with(&mut self, mut build: Build) {
        build.previous = self
            .current()
            .and_then(|current| match current.hash == build.hash {
                true => current.previous.clone(),
                false => Some(current.hash.clone()),
            });
        self.return_to(build);
    }

    /// Makes this the current build. It keeps its own way back, so rollbacks walk further back.
    pub fn return_to(&mut self, build: Build) {
        self.builds.retain(|kept| kept.hash != build.hash);
        self.builds.insert(0, build);
        self.builds.truncate(KEPT_BUILDS);
    }
}
