//! ClickHouse in a container, through testcontainers.

mod container;
mod daemon;

pub use container::Container;
pub use daemon::{Daemon, Image};

pub fn official_image(version: &str) -> String {
    format!("clickhouse/clickhouse-server:{version}")
}
