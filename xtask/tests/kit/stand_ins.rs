//! What takes the place of things that tests cannot download. See `tests/stand-ins/`.

use std::process::Command;
use std::sync::LazyLock;

use crate::support::{repository, run};

/// The name of the stand-in for `clickhouse/clickhouse-server`, built if need be.
pub fn image() -> &'static str {
    static IMAGE: LazyLock<String> = LazyLock::new(|| {
        let script = repository().join("tests/stand-ins/image/build");
        let built = run(&mut Command::new(script)).exited(0);
        built.stdout.trim().to_owned()
    });
    &IMAGE
}
