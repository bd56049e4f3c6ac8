//! Puts one build on every node of a set, with no failed query, and takes it back.
//!
//! On each node a run does `observe`, `plan` and `apply`, and `phases` orders those across the nodes.
//! docs/architecture.md has the invariants.

mod apply;
mod changes;
mod checks;
mod goal;
mod locks;
mod node_run;
mod observe;
mod ownership;
mod phases;
mod plan;
mod rollout;
mod trial;
mod way_back;

pub use goal::Goal;
pub use rollout::{Options, Rollout};
