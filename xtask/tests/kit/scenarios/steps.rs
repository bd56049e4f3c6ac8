//! The order of steps, and `step.toml`.

use super::shop::Shop;

#[test]
fn steps_build_on_each_other_and_scenarios_do_not() {
    let shop = Shop::new();
    let ids = |count| {
        (1..=count)
            .map(|id| format!("{{\"id\":{id}}}\n"))
            .collect::<String>()
    };
    for (id, step) in [(1, "9-first"), (2, "10-second")] {
        let step = format!("dbt/scenarios/a/{step}");
        shop.write(
            &format!("{step}/shop.orders.jsonl"),
            format!("{{\"id\":{id}}}"),
        );
        shop.write(&format!("{step}/expected/orders.jsonl"), ids(id));
    }
    shop.write(
        "dbt/scenarios/a/9-first/more.sql",
        "CREATE FUNCTION one AS () -> 1",
    );
    shop.write("dbt/scenarios/a/README.md", "Notes are passed over.");
    shop.step("b", "again.sql", "CREATE FUNCTION one AS () -> 1");
    shop.step("b", "expected/orders.jsonl", "");
    shop.test(&[])
        .exited(0)
        .said("ok   a (2 steps, 2 checks")
        .said("2 passed, 0 failed");
}

#[test]
fn a_step_counts_the_rows_that_reach_a_function() {
    let shop = Shop::new();
    let counting = |scenario, limit| {
        let step = format!(
            "dbt = false\n[queries.errors]\nrows-sent = {{ {limit} }}\n\
             sql = 'SELECT wall_design_error(toString(number)) FROM numbers(3)'"
        );
        shop.step(scenario, "step.toml", step);
    };
    counting("exact", "wall_design_error = 3, wall_summary = 0");
    counting("bounded", "wall_design_error = { at-most = 3 }");
    counting("fewer", "wall_design_error = 4");
    counting("more", "wall_design_error = { at-most = 2 }");
    counting("unknown", "wall_design_errors = 0");
    shop.step("mistyped", "step.toml", "\nrefesh = false");
    shop.step("idle", "step.toml", "[queries.idle]\nsql = 'SELECT 1'");
    shop.step("elsewhere", "step.toml", "dbt = ['--target', 'prod']");
    shop.step("bad-sql", "change.sql", "SELECT 1;\n\nSELECT nothing;");

    shop.test(&[])
        .exited(1)
        .said("step.toml:3: rows sent to wall_design_error by query errors: 3, expected 4")
        .said("3, expected at most 2")
        .said(r#"there is no function "wall_design_errors"; did you mean "wall_design_error"?"#)
        .said("mistyped/01/step.toml:2: unknown field `refesh`")
        .said("query idle checks nothing")
        .said("the kit sets dbt's --target itself")
        .said("bad-sql/01/change.sql:3: Code: 47")
        .said("2 passed, 7 failed");
}
