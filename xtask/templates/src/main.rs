use clickhouse_udf_sdk::{Error, Proto, udf};

use proto::shop::v1::Order;

/// A module for each package under `proto/`.
mod proto {
    include!(concat!(env!("OUT_DIR"), "/proto.rs"));
}

/// What an order costs, in cents. NULL when the bytes are not an order, or the sum overflows.
#[udf(deterministic)]
fn order_total(order: Result<Proto<Order>, Error>) -> Option<u64> {
    order.ok()?.items.iter().try_fold(0, |total: u64, item| {
        total.checked_add(u64::from(item.quantity) * u64::from(item.price_cents))
    })
}

clickhouse_udf_sdk::main!(order_total);

#[cfg(test)]
mod tests {
    use super::proto::shop::v1::Item;
    use super::*;

    #[test]
    fn adds_up_the_items() {
        let item = |quantity, price_cents| Item {
            quantity,
            price_cents,
            ..Default::default()
        };
        let items = vec![item(2, 350), item(1, 1200)];
        assert_eq!(order_total(Ok(Proto(Order { items }))), Some(1900));
    }
}
