//! The locks of all nodes, while a rollout is checked and has changed nothing.

use std::iter::zip;

use anyhow::Result;

use super::goal::Goal;
use super::node_run::NodeRun;
use crate::system::interrupt::{self, Cleanup};
use crate::system::notice;
use crate::work::node::{Homes, Lock, Marks, Node, on_each};

/// Dropped with its locks inside, it leaves the nodes as if the rollout had never begun.
pub struct Locks {
    /// For each node.
    held: Vec<Vec<Lock>>,
    advice: Option<Cleanup>,
}

impl Locks {
    pub fn new() -> Self {
        let advice = || notice::warning("interrupted: this run changed no function");
        Self {
            held: Vec::new(),
            advice: Some(Cleanup::new(advice)),
        }
    }

    /// The first node goes first, so that of two runs that start together one gets every lock.
    pub fn take(&mut self, nodes: &[(&Node, Homes)], goal: &Goal) -> Result<()> {
        let deploying = goal.deploying();
        self.held.resize_with(nodes.len(), Vec::new);
        let all = zip(nodes, &mut self.held);
        let mut rest = Vec::from_iter(all.map(|(&(node, homes), held)| (node, (homes, held))));
        for nodes in [vec![rest.remove(0)], rest] {
            on_each(nodes, |node, (homes, held)| {
                for home in homes.in_lock_order() {
                    held.push(Lock::take(node, home, &deploying)?);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// The nodes serve the build already, so no earlier run is left to undo.
    pub fn unmark_all(&self) {
        (self.held.iter().flatten()).for_each(|it| it.unmark(Marks::All));
    }

    /// Gives each node's run its locks. From here on the marks stay, unless the run ends well.
    pub fn hand_over(mut self, runs: &mut [NodeRun<'_>]) {
        for (run, locks) in zip(runs, self.held.drain(..)) {
            run.locks = locks;
        }
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        // A signal makes the checks fail, which is no refusal.
        interrupt::wait_if_interrupted();
        if let Some(advice) = self.advice.take() {
            advice.cancel();
        }
        (self.held.iter().flatten()).for_each(|it| it.unmark(Marks::OfThisRun));
    }
}
