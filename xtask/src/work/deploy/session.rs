//! The steps of a rollout on one node. Each can be repeated, and after each the node serves queries.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::disk::{ConfigFiles, Edit};
use super::goal::Goal;
use super::history::{Attempt, Build, Deployment, History};
use super::lock::Lock;
use super::node::Node;
use super::server::Expected;
use super::survey::Survey;
use super::{NoAnswer, retention, trial};
use crate::system::notice;
use crate::work::bundle::declaration;

const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub struct Session<'a> {
    pub survey: Survey<'a>,
    goal: &'a Goal,
    lock: Lock,
    /// How long the node may stay silent. It is spent once.
    patience: Duration,
    pub may_have_switched: bool,
}

impl<'a> Session<'a> {
    pub fn new(survey: Survey<'a>, goal: &'a Goal, lock: Lock, patience: Duration) -> Self {
        Self {
            survey,
            goal,
            lock,
            patience,
            may_have_switched: false,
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
        self.patiently(|session| session.node().disk.edit(&[Edit::WriteHistory(&history)]))?;
        if let Goal::Deploy(bundle) = self.goal {
            for part in bundle.parts() {
                let file = part.entry.file_name();
                if self.survey.to_upload.contains(&file) {
                    let (disk, sha256) = (&self.node().disk, &part.entry.sha256);
                    self.patiently(|_| disk.upload(&file, &part.executable, sha256))?;
                }
            }
        }
        self.patiently(|session| trial::run(session.node(), &session.survey.after))
    }

    pub fn switch(&mut self) -> Result<()> {
        self.may_have_switched = true;
        self.patiently(|session| {
            let Survey { before, after, .. } = &session.survey;
            session.replace_config(&before.config(), &after.config())?;
            session.node().server.reload()
        })?;
        self.confirm()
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
                build.deployed_by = Some(super::operator());
                deployment.succeed_with(build);
            }
            session.conclude(deployment, &session.survey.after)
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
            session.replace_config(&present, &before.config())?;
            node.server.reload()?;
            node.server.confirm(&expected)
        })
    }

    /// After `revert`: forgets the attempt, and removes what it uploaded.
    pub fn abandon(&mut self) -> Result<()> {
        self.patiently(|session| {
            session.conclude(session.survey.deployment.clone(), &session.survey.before)
        })
    }

    fn node(&self) -> &'a Node {
        self.survey.node
    }

    fn own_config(&self) -> Result<ConfigFiles> {
        let (before, after) = (self.survey.before.config(), self.survey.after.config());
        let mut config = self.node().disk.inspect()?.config;
        config.retain(|name, _| before.contains_key(name) || after.contains_key(name));
        Ok(config)
    }

    /// Also removes the trial's file.
    fn replace_config(&self, old: &ConfigFiles, new: &ConfigFiles) -> Result<()> {
        let names = |xml: &str| {
            declaration::parse_or_nothing(xml)
                .into_iter()
                .map(|it| it.name)
        };
        let takes_a_name_over = |file: &String, xml: &str| {
            let others = old.iter().filter(|(other, _)| *other != file);
            let elsewhere: Vec<String> = others.flat_map(|(_, xml)| names(xml)).collect();
            names(xml).any(|name| elsewhere.contains(&name))
        };
        let mut written: Vec<_> = new.iter().collect();
        written.retain(|(name, xml)| old.get(*name) != Some(xml));
        // The server may read between two renames. A function that moves to another binary is then
        // in both files, where one wins, and not in neither.
        written.sort_by_cached_key(|(name, xml)| !takes_a_name_over(name, xml));
        let removed = old.keys().filter(|name| !new.contains_key(*name));
        let edits: Vec<Edit<'_>> = (written.into_iter())
            .map(|(name, xml)| Edit::WriteConfig { name, xml })
            .chain(removed.map(|name| Edit::RemoveConfig(name)))
            .chain([Edit::RemoveConfig(trial::FILE)])
            .collect();
        self.node().disk.edit(&edits)
    }

    fn history_with(&self, deployment: Deployment) -> History {
        let mut history = self.survey.history.clone();
        history.run.clone_from(&self.node().disk.run);
        history.store(&self.survey.binaries, deployment);
        let executables = self.survey.after.executables().into_iter();
        (history.executables).extend(executables.map(|(file, _)| (file, None)));
        history
    }

    fn conclude(&self, deployment: Deployment, serving: &Build) -> Result<()> {
        let node = self.node();
        let now = node.server.now()?.milliseconds;
        let mut config = self.survey.other_config.clone();
        config.extend(serving.config());
        let mut history = self.history_with(deployment);
        let mut deployed = config.clone();
        deployed.retain(|_, xml| history.executables.keys().any(|file| xml.contains(file)));
        let oldest_use = retention::oldest_use(node, &deployed)?;
        let needless = history.release_executables(&config, now, oldest_use);
        let edits: Vec<Edit<'_>> = (needless.iter())
            .map(|file| Edit::RemoveExecutable(file))
            .chain([Edit::WriteHistory(&history)])
            .collect();
        node.disk.edit(&edits)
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
        if !self.lock.is_held() {
            let disk = &self.node().disk;
            let lock = Lock::take(disk)?;
            let writer = disk.inspect()?.history.run;
            ensure!(
                writer == disk.run || writer == self.survey.history.run,
                "its history changed while it was out of reach"
            );
            self.lock = lock;
        }
        Ok(())
    }
}

impl AsRef<Node> for Session<'_> {
    fn as_ref(&self) -> &Node {
        self.node()
    }
}
