//! The examples of `docs/scenarios.md`, as one scenario on this repository's dbt project.

use super::shop::test_dbt;
use crate::support::{code_blocks, repository, run, write};

#[test]
#[ignore = "slow tier: a long run of dbt"]
fn the_examples_pass() {
    let page = "docs/scenarios.md";
    let project = tempfile::tempdir().unwrap();
    let settings = format!(
        "[workspace.metadata.clickhouse-udf]\nscenarios = 'scenarios'\n\
         dbt-dir = {:?}\nproto-dirs = [{:?}]\n",
        repository().join("dbt"),
        repository().join("udf/wall/proto"),
    );
    write(project.path().join("Cargo.toml"), settings);
    let step = project.path().join("scenarios/docs/01");
    let rows = code_blocks(page, "json");
    write(step.join("rotunda.wall_designs.jsonl"), &rows[0]);
    write(step.join("expected/wall_summary.jsonl"), &rows[1]);
    write(step.join("step.toml"), &code_blocks(page, "toml")[0]);
    run(&mut test_dbt(project.path()))
        .exited(0)
        .said(" 3 checks");
}
