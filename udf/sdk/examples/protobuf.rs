//! Read a protobuf column. Needs the feature `prost`.
//!
//! ```sql
//! SELECT order_items(unhex('0A0374656112024E4C')) -- ['tea']
//! SELECT order_items(unhex('FF')) -- error: order_items: argument `order`: failed to decode
//! SELECT order_country(unhex('FF')) -- \N
//! ```

use clickhouse_udf_sdk::{Error, Proto, udf};

// A real program has prost-build generate this from its .proto files.
#[derive(prost::Message)]
struct Order {
    #[prost(string, repeated, tag = "1")]
    items: Vec<String>,
    #[prost(string, tag = "2")]
    country: String,
}

/// What was ordered. Bad bytes fail the query.
#[udf]
fn order_items(Proto(order): Proto<Order>) -> Vec<String> {
    order.items
}

/// Where an order goes, or NULL for bad bytes.
#[udf]
fn order_country(order: Result<Proto<Order>, Error>) -> Option<String> {
    order.ok().map(|Proto(order)| order.country)
}

clickhouse_udf_sdk::main!(order_items, order_country);
