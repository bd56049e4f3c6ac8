//! A server with its files, and doing one thing to many of them.

use std::sync::OnceLock;

use anyhow::{Result, bail};

use super::disk::Disk;
use super::no_answer::NoAnswer;
use super::server::Server;

pub struct Node {
    pub name: String,
    pub server: Server,
    pub disk: Disk,
    pub(super) reach: OnceLock<Reach>,
}

/// The places on a node that a run reads and changes.
#[derive(Clone, Copy)]
pub struct Reach {
    pub files: bool,
    pub notes: bool,
}

impl Node {
    pub fn reach(&self) -> Reach {
        *self.reach.get().expect("each run begins with find_reach")
    }
}

/// Works on all the items at once, and gives the results in their order.
pub fn in_parallel<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    std::thread::scope(|scope| {
        let spawn = |item| {
            let work = &work;
            scope.spawn(move || work(item))
        };
        let threads: Vec<_> = items.into_iter().map(spawn).collect();
        threads
            .into_iter()
            .map(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}

/// Works on all the nodes at once. The error names every node that failed, with its reason.
pub fn on_each<I: AsRef<Node> + Send, T: Send>(
    nodes: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let named = |node: I| (node.as_ref().name.clone(), work(node));
    gather(in_parallel(nodes, named))
}

/// Takes each node's name with its result.
pub fn gather<T>(results: impl IntoIterator<Item = (String, Result<T>)>) -> Result<Vec<T>> {
    let (mut values, mut failures) = (Vec::new(), Vec::new());
    for (name, result) in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) => failures.push(error.context(format!("node {name}"))),
        }
    }
    if failures.is_empty() {
        return Ok(values);
    }
    let reasons = Vec::from_iter(failures.iter().map(|error| format!("{error:#}")));
    let reasons = reasons.join("\n       ");
    match failures.iter().all(anyhow::Error::is::<NoAnswer>) {
        true => bail!(NoAnswer(reasons)),
        false => bail!(reasons),
    }
}

impl AsRef<Node> for Node {
    fn as_ref(&self) -> &Self {
        self
    }
}
