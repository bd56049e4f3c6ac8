//! What a node remembers of deploys. It is a stored format: add fields with defaults, or raise the
//! version and go on reading the old one.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::build::{Binary, Build};
use crate::work::bundle::manifest::parse_versioned;

/// The first had each binary's XML in place of its declarations.
const FORMAT_VERSION: u32 = 2;
const KEPT_BUILDS: usize = 5;
/// In `executables`, for one that was uploaded and never served.
pub const NEVER_USED: u64 = 0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    format_version: u32,
    /// The run that wrote this.
    pub run: String,
    /// One for each project that deploys to the node.
    pub deployments: Vec<Deployment>,
    /// The only executables that a deploy may remove, each with the time since when no installed
    /// function has run it, in milliseconds by the server's clock.
    pub executables: BTreeMap<String, Option<u64>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Deployment {
    /// The current build, then the others by when they last were current.
    pub builds: Vec<Build>,
    /// Runs that began and have not ended, oldest first. The node may be serving any of them.
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub is_rollback: bool,
    pub build: Build,
}

impl History {
    pub fn parse(json: &str) -> Result<Self> {
        let mut history: Self = parse_versioned(json.as_bytes(), FORMAT_VERSION)?;
        if history.format_version == 1 {
            let builds = history.deployments.iter_mut().flat_map(|it| {
                let attempted = it.attempts.iter_mut().map(|attempt| &mut attempt.build);
                it.builds.iter_mut().chain(attempted)
            });
            for binary in builds.flat_map(|build| &mut build.binaries) {
                let read = Binary::from_xml(&binary.name, &binary.xml());
                (binary.declarations, binary.xml_by_hand) = (read.declarations, read.xml_by_hand);
            }
        }
        Ok(history)
    }

    pub fn to_json(&self, run: &str) -> Result<String> {
        let history = Self {
            format_version: FORMAT_VERSION,
            run: run.to_owned(),
            ..self.clone()
        };
        Ok(serde_json::to_string_pretty(&history)? + "\n")
    }

    pub fn is_blank(&self) -> bool {
        self.deployments.is_empty() && self.executables.is_empty()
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

    /// Puts `deployment` in place of the one that has any of these binaries.
    pub fn store(&mut self, binaries: &BTreeSet<String>, deployment: Deployment) {
        self.deployments
            .retain(|other| other.binaries().is_disjoint(binaries));
        if !deployment.binaries().is_empty() {
            self.deployments.push(deployment);
        }
    }

    /// The executables that no kept build has, and that nothing installed has run since `oldest_use`.
    /// It notes `now` for those that have just gone out of use.
    pub fn needless_executables(
        &mut self,
        installed: &[Binary],
        now: u64,
        oldest_use: Option<u64>,
    ) -> Vec<String> {
        let mut needless = Vec::new();
        for (file, unused_since) in &mut self.executables {
            if installed.iter().any(|binary| binary.runs(file)) {
                *unused_since = None;
                continue;
            }
            let unused_since = *unused_since.get_or_insert(now);
            let builds = self.deployments.iter().flat_map(Deployment::all_builds);
            let is_kept = builds.flat_map(|it| &it.binaries).any(|it| it.runs(file));
            if !is_kept
                && oldest_use.is_none_or(|start| start > unused_since || unused_since == NEVER_USED)
            {
                needless.push(file.clone());
            }
        }
        needless
    }
}

impl Deployment {
    pub fn current(&self) -> Option<&Build> {
        self.builds.first()
    }

    /// As on a replica that joined after the last deploy.
    pub fn has_only_one_build(&self) -> bool {
        matches!(&self.builds[..], [only] if only.previous.is_none())
    }

    pub fn all_builds(&self) -> impl Iterator<Item = &Build> {
        let attempted = self.attempts.iter().map(|attempt| &attempt.build);
        self.builds.iter().chain(attempted)
    }

    /// What is on record of a binary that is installed.
    pub fn recorded(&self, found: &Binary) -> Option<&Binary> {
        self.all_builds().find_map(|build| build.matching(found))
    }

    /// The binaries whose functions belong to this deployment.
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
        let is_known = |found: &Binary| known().any(|build| build.matching(found).is_some());
        let is_live = |kept: &&Build| {
            kept.binary_names() == live.binary_names()
                && live
                    .binaries
                    .iter()
                    .all(|found| kept.matching(found).is_some())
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
