//! A server that follows the source.

mod reloader;
mod sources;

pub use reloader::{Reload, Reloader};
