//! The Kafka page on a server that consumes all the while: three versions of a schema, then a
//! rollback, a deploy and a crash.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, thread};

use clickhouse_udf_kit::testing::{Broker, Client, DEFAULT_VERSION, Message, Setup, TestServer};
use serde_json::{Value, json};

use super::Home;
use crate::registry::{self, Registry};
use crate::support::{code_blocks, run, wait_until};

const PAGE: &str = "docs/kafka.md";
const ON_SERVER: &str = r#"--url "$URL" --scripts-dir "$SCRIPTS_DIR" --config-dir "$CONFIG_DIR""#;
const BATCH: usize = 20;
const MOST_BATCHES: usize = 1000;

struct Topic {
    registry: Registry,
    broker: Broker,
}

impl Topic {
    fn serialize(&self, schema: &str, name: &str, fields: Value, in_header: bool) -> Message {
        let (files, name) = ([("shop.proto", schema)], format!("shop.v1.{name}"));
        let serialize = match in_header {
            true => Registry::serialize_with_header,
            false => Registry::serialize,
        };
        let registry::Message { value, header, .. } =
            serialize(&self.registry, "orders-value", &files, &name, fields);
        let header = in_header.then(|| ("__value_schema_id".to_owned(), Some(header)));
        Message {
            headers: Vec::from_iter(header),
            ..message(Some(value))
        }
    }

    fn deliver(&self, messages: &[Message]) {
        self.broker.produce(messages).unwrap();
        self.await_group("clickhouse-shop-orders");
    }

    fn await_group(&self, group: &str) {
        wait_until("the server has consumed", || {
            self.broker.lag(group, "orders").unwrap() == 0
        });
    }
}

fn message(value: Option<Vec<u8>>) -> Message {
    Message {
        topic: "orders".to_owned(),
        value,
        ..Message::default()
    }
}

fn statements(file: &str) -> Vec<String> {
    let code = String::from_iter(
        file.split_inclusive('\n')
            .filter(|it| !it.starts_with("--")),
    );
    code.split_terminator(";\n").map(str::to_owned).collect()
}

#[track_caller]
fn rows(client: &Client, columns: &str, model: &str) -> Vec<String> {
    let query = format!("SELECT {columns} FROM {model} ORDER BY kafka_partition, kafka_offset");
    let text = client.text(&query).unwrap();
    text.lines().map(|it| it.replace('\t', " ")).collect()
}

fn source_file(project: &Path) -> PathBuf {
    project.join("dbt/sources/orders.sql")
}

#[test]
#[ignore = "slow tier: runs dbt nine times"]
fn the_page_works_as_written_under_a_running_consumer() {
    let topic = Topic {
        registry: Registry::start(),
        broker: Broker::start().unwrap(),
    };
    let mut home = Home::with_kit("kafka").with_decoder();
    (home.variables).push(("REGISTRY", topic.registry.url().to_owned()));
    let server = Setup::new(DEFAULT_VERSION).broker(&topic.broker);
    let server = server.start().unwrap();
    home.give_dbt_a_profile("shop", &server);

    let project = through_three_versions(&topic, &home, &server);
    let server = through_upheavals(&topic, &home, server, &project);
    delivered_again_as_raw_blob(&topic, &server, &project);

    let client = server.client();
    let counts = "SELECT count(), uniqExact(kafka_partition, kafka_offset) FROM merge('default', '^orders_(order|refund|dispute|errors)$')";
    let before = client.text(counts).unwrap();
    run(&mut home.script(&project, &server, "dbt run --project-dir dbt")).exited(0);
    let delivered = "SELECT uniqExact(kafka_partition, kafka_offset) AS n, n FROM kafka.orders_raw";
    assert_eq!(
        client.text(counts).unwrap(),
        client.text(delivered).unwrap()
    );
    assert_ne!(client.text(counts).unwrap(), before);
    assert_eq!(rows(client, "kafka_offset", "orders_errors"), ["2"]);
    assert_eq!(client.text("SELECT count() FROM orders_gaps").unwrap(), "1");

    let storage = "SELECT count() FROM system.tables WHERE startsWith(name, 'orders_decoded__')";
    assert_ne!(client.text(storage).unwrap(), "0");
    let removal = code_blocks(&format!("{PAGE}#more-topics"), "sh")[0].replace("clicks", "orders");
    run(&mut home.script(&project, &server, &removal)).exited(0);
    assert_eq!(client.text(storage).unwrap(), "0");
}

fn through_three_versions(topic: &Topic, home: &Home, server: &TestServer) -> PathBuf {
    let client = server.client();
    let follow = |directory: &Path, part: &str| {
        home.follow_from(directory, &format!("{PAGE}#{part}"), server)
    };
    let first = &code_blocks(&format!("{PAGE}#the-example"), "proto")[0];
    let messages = [
        topic.serialize(first, "Order", json!({"id": "a", "amount": 5}), false),
        topic.serialize(first, "Refund", json!({"order_id": "a", "amount": 2}), true),
        message(Some(b"damaged".to_vec())),
        message(None),
        topic.serialize(first, "Order", json!({}), true),
    ];
    assert_eq!(messages[4].value, Some(Vec::new()));
    let project = follow(&home.path("."), "make-the-project");
    for statement in statements(&fs::read_to_string(source_file(&project)).unwrap()) {
        client.execute(&statement).unwrap();
    }
    topic.deliver(&messages);

    let second = first.replacen("amount = 2;", "amount = 2; string note = 3;", 1);
    let noted = json!({"id": "b", "amount": 7, "note": "gift"});
    topic.deliver(&[topic.serialize(&second, "Order", noted, false)]);
    follow(&project, "go-live");
    assert_eq!(rows(client, "id, amount", "orders_order"), ["a 5", " 0"]);
    assert_eq!(
        rows(client, "kafka_offset, error LIKE '%pull%'", "orders_errors"),
        ["2 0", "5 1"]
    );
    follow(&project, "when-the-schema-changes");
    let orders = ["a 5 ", " 0 ", "b 7 gift"];
    assert_eq!(rows(client, "id, amount, note", "orders_order"), orders);

    // The new message comes first, so the others have other indexes.
    let dispute = "message Dispute { string reason = 1; int64 amount = 2; } message Order {";
    let third = second.replace("message Order {", dispute);
    topic.deliver(&[
        topic.serialize(&third, "Dispute", json!({"reason": "late"}), false),
        topic.serialize(&third, "Order", json!({"id": "c", "amount": 9}), true),
        topic.serialize(first, "Refund", json!({"order_id": "c"}), false),
    ]);
    follow(&project, "a-new-kind-of-message");
    assert_eq!(
        rows(client, "id, amount, note", "orders_order"),
        [&orders[..], &["c 9 "]].concat()
    );
    assert_eq!(
        rows(client, "order_id, amount", "orders_refund"),
        ["a 2", "c 0"]
    );
    assert_eq!(rows(client, "reason", "orders_dispute"), ["late"]);

    let ask = |part: &str| {
        let query = &code_blocks(&format!("{PAGE}#{part}"), "sql")[0];
        client.text(query).unwrap()
    };
    let error = ask("look-at-an-error");
    assert!(
        error.starts_with("2\t{") && !error.contains('\n'),
        "{error}"
    );
    assert_eq!(ask("messages-of-no-bytes"), "0\t3\t3");
    project
}

fn through_upheavals(topic: &Topic, home: &Home, server: TestServer, project: &Path) -> TestServer {
    let schema = &code_blocks(&format!("{PAGE}#the-example"), "proto")[0];
    let order = topic.serialize(schema, "Order", json!({"id": "load"}), false);
    let batch = Vec::from_iter((0..BATCH).map(|number| Message {
        partition: 1 + number as u32 % 3,
        ..order.clone()
    }));
    let is_over = AtomicBool::new(false);
    let (server, batches) = thread::scope(|scope| {
        let producer = scope.spawn(|| {
            let rounds = (0..MOST_BATCHES).take_while(|_| !is_over.load(Ordering::Relaxed));
            let produce = |_: &usize| {
                topic.broker.produce(&batch).unwrap();
                thread::sleep(Duration::from_millis(100));
            };
            rounds.inspect(produce).count()
        });
        let shell = |server: &TestServer, line: &str| {
            run(&mut home.script(project, server, line)).exited(0);
        };
        shell(
            &server,
            &format!("chudf rollback --allow-breaking {ON_SERVER}"),
        );
        shell(&server, "dbt run --project-dir dbt");
        // The third version's rows are errors again, and none is lost.
        let count = |model: &str| {
            rows(
                server.client(),
                "1",
                &format!("(SELECT * FROM {model} WHERE kafka_partition = 0)"),
            )
            .len()
        };
        let models = [
            "orders_order",
            "orders_refund",
            "orders_dispute",
            "orders_errors",
        ];
        assert_eq!(models.map(count), [3, 2, 0, 3]);
        let server = server.restart().unwrap();
        shell(&server, &format!("chudf deploy {ON_SERVER}"));
        shell(&server, "dbt run --project-dir dbt");
        topic.broker.produce(&batch).unwrap();
        is_over.store(true, Ordering::Relaxed);
        (server, producer.join().unwrap() + 1)
    });
    topic.deliver(&batch);
    let query = "SELECT uniqExact(kafka_partition, kafka_offset) FROM kafka.orders_raw WHERE kafka_partition > 0";
    let produced = (batches + 1) * BATCH;
    assert_eq!(server.client().text(query).unwrap(), produced.to_string());
    server
}

/// The page's faster table, in a new group, brings every message again but the empty one.
fn delivered_again_as_raw_blob(topic: &Topic, server: &TestServer, project: &Path) {
    let mut file = fs::read_to_string(source_file(project)).unwrap();
    let diff = &code_blocks(&format!("{PAGE}#messages-of-no-bytes"), "diff")[0];
    for pair in Vec::from_iter(diff.lines()).chunks_exact(2) {
        assert!(file.contains(&pair[0][1..]), "{pair:?}");
        file = file.replace(&pair[0][1..], &pair[1][1..]);
    }
    let file = (file.replace("orders_queue", "again"))
        .replace("orders_consumer", "again_consumer")
        .replace("clickhouse-shop-orders", "again");
    let client = server.client();
    for statement in &statements(&file)[2..] {
        client.execute(statement).unwrap();
    }
    topic.await_group("again");
    let once = "SELECT kafka_partition, kafka_offset, any(value) FROM kafka.orders_raw \
                GROUP BY ALL HAVING count() = 1 OR uniqExact(value) > 1";
    assert_eq!(client.text(once).unwrap().trim_end(), "0\t4");
}
