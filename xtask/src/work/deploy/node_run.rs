//! One node's part in a rollout: its plan, and carrying that out under its locks.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::apply::apply;
use super::changes::Changes;
use super::checks;
use super::goal::Goal;
use super::observe::{Observed, Wanted, observe};
use super::plan::{self, Phase, Shared, Step};
use crate::system::notice;
use crate::work::bundle::sql_function;
use crate::work::node::{Homes, Lock, Node};
use crate::work::remote::NoAnswer;
use crate::work::remote::caches::Caches;

const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub struct NodeRun<'a> {
    pub node: &'a Node,
    goal: &'a Goal,
    homes: Homes,
    pub wanted: Wanted,
    pub observed: Observed,
    pub steps: Vec<Step>,
    pub changes: Changes,
    pub caches: Caches,
    pub warnings: Vec<String>,
    pub locks: Vec<Lock>,
    pub may_have_switched: bool,
    may_have_withdrawn: bool,
    /// How long the node may stay silent. It is spent once.
    pub patience: Duration,
    /// Another run may have changed the node since the plan was made.
    was_unlocked: bool,
}

impl<'a> NodeRun<'a> {
    pub fn plan(node: &'a Node, goal: &'a Goal, homes: Homes, wanted: Wanted) -> Result<Self> {
        let observed = observe(node, homes, &wanted)?;
        let steps = plan::plan(&observed, &wanted);
        Ok(Self {
            warnings: checks::ensure_ready(node, goal, &observed, &wanted, &steps)?,
            node,
            goal,
            homes,
            wanted,
            observed,
            steps,
            changes: Changes::default(),
            caches: Caches::default(),
            locks: Vec::new(),
            may_have_switched: false,
            may_have_withdrawn: false,
            patience: Duration::ZERO,
            was_unlocked: false,
        })
    }

    pub fn has_work(&self) -> bool {
        !self.steps.is_empty()
    }

    /// The hash of the build that the node has before the run.
    pub fn current(&self) -> Option<String> {
        let deployment = match &self.observed.left {
            Some(left) => left.deployment.clone(),
            None => self.observed.deployment(&self.wanted),
        };
        deployment.current().map(|it| it.hash.clone())
    }

    /// Of the builds that queries may be running on, under every name that calls one.
    pub fn deterministic_functions(&self) -> Vec<String> {
        let live = self.observed.live_build();
        let builds = (self.observed.recorded_builds()).chain([&live, &self.wanted.build]);
        let declarations = builds.flat_map(|it| it.declarations());
        sql_function::callable_names(declarations.filter(|it| it.function.deterministic))
    }

    pub fn apply_phase(&mut self, phase: Phase) -> Result<()> {
        self.may_have_switched |= phase == Phase::Switch;
        self.may_have_withdrawn |= phase == Phase::Withdraw;
        let steps = self.steps.iter().filter(|it| it.phase() == phase);
        self.apply(&Vec::from_iter(steps.cloned()))
    }

    pub fn apply(&mut self, steps: &[Step]) -> Result<()> {
        (steps.iter()).try_for_each(|step| self.retrying(|it| apply(it.node, it.goal, step)))
    }

    pub fn undo(&mut self) -> Result<()> {
        let now = self.retrying(|it| observe(it.node, it.homes, &it.wanted))?;
        let (before, wanted) = (&self.observed, &self.wanted);
        self.apply(&plan::undo(before, &now, wanted, self.may_have_switched))
    }

    /// Brings back the shared functions that this run has withdrawn.
    pub fn restoring(&self) -> Option<Step> {
        self.shared()
            .filter(|_| self.may_have_withdrawn)?
            .restoring()
    }

    pub fn shared(&self) -> Option<Shared<'_>> {
        Shared::of(&self.observed, &self.wanted)
    }

    pub fn clear_caches(&mut self) -> Result<()> {
        self.retrying(|it| it.caches.clear(&it.node.server))
    }

    /// Repeats the work while the node does not answer, as during a restart.
    pub fn retrying<T>(&mut self, work: impl Fn(&Self) -> Result<T>) -> Result<T> {
        let mut silent_since = None;
        loop {
            match self.keep_locks().and_then(|()| work(self)) {
                Err(error) if error.is::<NoAnswer>() && !self.patience.is_zero() => {
                    let silent_since = *silent_since.get_or_insert_with(|| {
                        let (name, seconds) = (&self.node.name, self.patience.as_secs());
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

    fn keep_locks(&mut self) -> Result<()> {
        for lock in &mut self.locks {
            self.was_unlocked |= lock.take_again_if_lost(self.node)?;
        }
        if self.was_unlocked {
            for place in self.observed.homes() {
                let writer = self.node.read_among(self.homes, place.home)?.history.run;
                // This run removes the history of the home that it leaves.
                let is_emptied = writer.is_empty() && place.home != self.homes.own;
                ensure!(
                    writer == self.node.run || writer == place.contents.history.run || is_emptied,
                    "this run has lost its lock, and another has changed the node"
                );
            }
            self.was_unlocked = false;
        }
        Ok(())
    }
}
