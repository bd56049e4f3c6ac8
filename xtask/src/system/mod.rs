//! What any program needs of its machine. Nothing here knows of ClickHouse.

pub mod background;
pub mod cache;
pub mod feature;
pub mod files;
pub mod http;
pub mod interrupt;
pub mod invocation;
pub mod notice;
pub mod process;
pub mod python;
pub mod wording;
pub mod xml;
