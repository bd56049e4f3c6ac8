use clickhouse_udf_kit::testing::{DEFAULT_VERSION, TestServer};

use super::Home;

#[test]
#[ignore = "slow tier: builds a project twice"]
fn the_tutorial_works_as_written() {
    let home = Home::with_kit("tutorial");
    let server = TestServer::start(DEFAULT_VERSION, &[]).unwrap();
    home.follow("docs/tutorial.md", &server);
    // The page ends after a rollback, with the first build in use.
    let one_span_without_status = "SELECT trace_services(x'0a021200')[1].errors";
    assert_eq!(server.client().text(one_span_without_status).unwrap(), "0");
}
