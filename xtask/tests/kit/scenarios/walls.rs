//! The whole path, on this repository.

use crate::support::{kit, repository, run};

#[test]
fn every_scenario_passes() {
    run(kit(repository()).arg("test-dbt"))
        .exited(0)
        .said("ok   lintel")
        .said(" passed, 0 failed\n");
}
