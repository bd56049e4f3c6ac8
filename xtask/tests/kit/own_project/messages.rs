//! Crates that `new --rust --proto` makes around a user's message.

use clickhouse_udf_kit::testing::{DEFAULT_VERSION, TestServer};

use super::{Home, quoted};
use crate::support::repository;

/// The projects share a path, and with it their dependencies' builds.
#[test]
#[ignore = "slow tier: builds a project several times"]
fn the_page_and_awkward_schemas_work_as_written() {
    let home = Home::with_kit("messages");
    let server = TestServer::start(DEFAULT_VERSION, &[]).unwrap();
    home.follow("docs/messages.md#start-from-your-own-message", &server);
    drop(server);

    let schemas = repository().join("udf/tests/messages/proto");
    for (file, message) in [
        ("names.proto", "type.match.Self"),
        ("known.proto", "known.Known"),
        (
            "shapes.proto",
            "shapes.Account.Debit --framing confluent --confluent-maps shapes.Account=first",
        ),
        ("legacy.proto", "legacy.Order"),
        ("kinds/v1/kinds.proto", "kinds.v1.Maps"),
    ] {
        let file = quoted(schemas.join(file));
        let script = format!(
            "rm -rf payments
             chudf new payments --rust --proto {file} --message {message} --path {}
             cd payments; chudf test-sql; chudf test-dbt",
            quoted(repository())
        );
        let ran = home.shell(".", &script).said("ok   sample (1 step");
        assert!(!ran.stderr.contains(") generated "), "{}", ran.stderr);
    }
}
