//! The one error that is worth waiting out.

/// A node was out of reach, so the step may or may not have happened, and is worth repeating.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoAnswer(pub String);
