//! The steps of a rollout on one node. Each can be repeated, and after each the node serves queries.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::build::{Build, ConfigFiles};
use super::caches::Caches;
use super::disk::Edit;
use super::goal::Goal;
use super::history::{Attempt, Deployment, History};
use super::lock::{Lock, operator};
use super::no_answer::NoAnswer;
use super::node::Node;
use super::server::Expected;
use super::survey::Survey;
use super::{retention, switch, trial};
use crate::system::notice;
use crate::work::bundle::module;

const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub struct Session<'a> {
    pub survey: Survey<'a>,
    goal: &'a Goal,
    pub lock: Lock,
    caches: Caches,
    /// How long the node may stay silent. It is spent once.
    patience: Duration,
    pub may_have_switched: bool,
    /// Another run may have changed the node since the survey.
    was_unlocked: bool,
}

impl<'a> Session<'a> {
    pub fn new(
        survey: Survey<'a>,
        goal: &'a Goal,
        lock: Lock,
        caches: Caches,
        patience: Duration,
    ) -> Self {
        Self {
            survey,
            goal,
            lock,
            caches,
            patience,
            may_have_switched: false,
            was_unlocked: false,
        }
    }

    /// Records the attempt, uploads what is missing, and has the server try it.
    pub fn stage(&mut self) -> Result<()> {
        let mut deployment = self.survey.deployment.clone();
        deployment.attempts.push(Attempt {
            is_rollback: self.goal.is_rollback(),
            build: self.survey.after.clone(),
        });
        let history = self.history_with(deployment);
        self.patiently(|session| session.node().edit(&[Edit::WriteHistory(&history)]))?;
        if let Goal::Deploy(bundle) = self.goal {
            for part in bundle.parts() {
                let file = part.entry.file_name();
                if self.survey.to_upload.contains(&file) {
                    let (node, sha256) = (self.node(), &part.entry.sha256);
                    self.patiently(|_| node.upload(&file, &part.executable, sha256))?;
                }
            }
        }
        let is_first = (self.survey.history.deployments.iter())
            .all(|it| it.builds.iter().all(Build::has_module));
        self.patiently(|session| trial::run(session.node(), &session.survey.after, is_first))
    }

    pub fn switch(&mut self) -> Result<()> {
        self.may_have_switched = true;
        self.patiently(|session| {
            let Survey { before, after, .. } = &session.survey;
            switch::run(&session.survey, &before.config(), after)
        })?;
        self.confirm()?;
        self.patiently(|session| session.caches.clear(&session.node().server))
    }

    /// Once no node changes any more: clears what was cached meanwhile.
    pub fn settle(&mut self) -> Result<()> {
        self.patiently(|session| {
            (session.caches).clear_after_running_queries(session.node(), session.patience)
        })
    }

    pub fn confirm(&mut self) -> Result<()> {
        let expected = Expected::of(&self.survey.after, "");
        self.patiently(|session| session.node().server.confirm(&expected))
    }

    /// Records the new build as the current one.
    pub fn commit(&mut self) -> Result<()> {
        self.patiently(|session| {
            let mut deployment = session.survey.deployment.clone();
            let mut build = session.survey.after.clone();
            deployment.attempts.clear();
            if session.goal.is_rollback() {
                deployment.return_to(build);
            } else {
                build.deployed_at = Some(session.node().server.now()?.utc);
                build.deployed_by = Some(operator());
                deployment.succeed_with(build);
            }
            let binaries = session.survey.binaries.iter();
            let marks = Vec::from_iter(binaries.map(|binary| Edit::RemoveMark(binary)));
            session.conclude(deployment, &session.survey.after, &marks)
        })
    }

    /// Returns the node to what it had. What counts is what the server answers afterwards.
    pub fn revert(&mut self) -> Result<()> {
        let expected = Expected {
            functions: self.survey.loaded_before.clone(),
            ..Expected::of(&self.survey.before, "")
        };
        self.patiently(|session| {
            let (before, node) = (&session.survey.before, session.node());
            let present = match session.may_have_switched {
                true => session.own_config()?,
                false => before.config(),
            };
            switch::run(&session.survey, &present, before)?;
            node.server.confirm(&expected)?;
            match session.may_have_switched {
                true => session.caches.clear(&node.server),
                false => Ok(()),
            }
        })
    }

    /// After `revert`: forgets the attempt, and removes what it uploaded.
    pub fn abandon(&mut self) -> Result<()> {
        self.patiently(|session| {
            let survey = &session.survey;
            let mut deployment = survey.deployment.clone();
            // It has the bridges that WASM leaves, however briefly that served.
            deployment.is_noted |= session.may_have_switched && survey.after.has_module();
            match session.files_if_never_used() {
                Some(files) => session.leave_no_trace(&files),
                None => session.conclude(deployment, &survey.before, &[]),
            }
        })
    }

    /// The kit's executables, if the server has never run one from this directory. Then it may be
    /// the wrong directory altogether.
    fn files_if_never_used(&self) -> Option<Vec<&String>> {
        let survey = &self.survey;
        let files = Vec::from_iter(survey.history.executables.keys().chain(&survey.to_upload));
        let mut config = survey.before.config();
        config.extend(survey.other_config.clone());
        let is_named = |file: &&String| config.values().any(|xml| xml.contains(*file));
        let is_used = self.may_have_switched || files.iter().any(is_named);
        (survey.history.is_blank_but_for(&survey.binaries) && !is_used).then_some(files)
    }

    fn leave_no_trace(&self, executables: &[&String]) -> Result<()> {
        let edits: Vec<Edit<'_>> = (executables.iter())
            .map(|file| Edit::RemoveExecutable(file))
            .chain(self.survey.binaries.iter().map(|it| Edit::RemoveMark(it)))
            .chain([Edit::RemoveLastMtime, Edit::RemoveHistory])
            .collect();
        self.node().edit(&edits)
    }

    fn node(&self) -> &'a Node {
        self.survey.node
    }

    fn own_config(&self) -> Result<ConfigFiles> {
        if !self.node().reach().files {
            return Ok(ConfigFiles::new());
        }
        let (before, after) = (self.survey.before.config(), self.survey.after.config());
        let mut config = self.node().disk.inspect()?.config;
        config.retain(|name, _| before.contains_key(name) || after.contains_key(name));
        Ok(config)
    }

    fn history_with(&self, deployment: Deployment) -> History {
        let mut history = self.survey.history.clone();
        history.run.clone_from(&self.node().disk.run);
        history.store(&self.survey.binaries, deployment);
        let executables = self.survey.after.executables().into_iter();
        (history.executables).extend(executables.map(|(file, _)| (file, None)));
        history
    }

    fn conclude(&self, deployment: Deployment, serving: &Build, then: &[Edit<'_>]) -> Result<()> {
        let node = self.node();
        let now = node.server.now()?.milliseconds;
        let mut config = self.survey.other_config.clone();
        config.extend(serving.config());
        let mut history = self.history_with(deployment);
        let mut deployed = config.clone();
        deployed.retain(|_, xml| history.executables.keys().any(|file| xml.contains(file)));
        let oldest_use = retention::oldest_use(node, &deployed)?;
        let mut needless = Vec::new();
        for file in history.release_executables(&config, now, oldest_use) {
            let stays = match module::is_file(&file) {
                true => match node.server.remove_module(&file) {
                    // After a return to processes, the feature or the grant may be gone.
                    Err(error) if !error.is::<NoAnswer>() => {
                        notice::warning(format!("node {} keeps {file}: {error:#}", node.name));
                        true
                    }
                    removed => !removed?,
                },
                false if node.reach().files => {
                    needless.push(file);
                    continue;
                }
                false => true,
            };
            history
                .executables
                .extend(stays.then_some((file, Some(now))));
        }
        let edits: Vec<Edit<'_>> = (needless.iter())
            .map(|file| Edit::RemoveExecutable(file))
            .chain([Edit::WriteHistory(&history)])
            .chain(then.iter().copied())
            .collect();
        node.edit(&edits)
    }

    /// Repeats a step while the node does not answer, as during a restart.
    fn patiently(&mut self, step: impl Fn(&Self) -> Result<()>) -> Result<()> {
        let mut silent_since = None;
        loop {
            match self.keep_lock().and_then(|()| step(self)) {
                Err(error) if error.is::<NoAnswer>() && !self.patience.is_zero() => {
                    let silent_since = *silent_since.get_or_insert_with(|| {
                        let (name, seconds) = (&self.node().name, self.patience.as_secs());
                        notice::warning(format!("waiting up to {seconds} s for {name}: {error:#}"));
                        Instant::now()
                    });
                    if silent_since.elapsed() >= self.patience {
                        self.patience = Duration::ZERO;
                        return Err(error);
                    }
                    std::thread::sleep(RETRY_PAUSE);
                }
                result => return result,
            }
        }
    }

    fn keep_lock(&mut self) -> Result<()> {
        let node = self.node();
        self.was_unlocked |= self.lock.renew(node)?;
        if self.was_unlocked {
            let writer = node.inspect()?.history.run;
            ensure!(
                writer == node.disk.run || writer == self.survey.history.run,
                "its history changed while it was out of reach"
            );
            self.was_unlocked = false;
        }
        Ok(())
    }
}

impl AsRef<Node> for Session<'_> {
    fn as_ref(&self) -> &Node {
        self.node()
    }
}
