use std::ops::{Deref, DerefMut};

use prost::Message;

use crate::types::sql_type::Type;
use crate::types::streams::push_varint;
use crate::{Argument, Error, Output};

/// A protobuf message in a `String`. Needs the feature `prost`.
///
/// Bytes that don't decode fail the query. To handle them, take `Result<Proto<T>, Error>`.
///
/// ```
/// use clickhouse_udf_sdk::{Error, Proto, udf};
///
/// #[derive(prost::Message)]
/// struct Order {
///     #[prost(string, repeated, tag = "1")]
///     items: Vec<String>,
/// }
///
/// #[udf]
/// fn item_count(order: Result<Proto<Order>, Error>) -> Option<usize> {
///     Some(order.ok()?.items.len())
/// }
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Proto<T>(pub T);

impl<T> Deref for Proto<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Proto<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<'a, T: Message + Default> Argument<'a> for Proto<T> {
    type Sql = &'a [u8];

    fn from_sql(bytes: &'a [u8]) -> Result<Self, Error> {
        T::decode(bytes).map(Self).map_err(Error::new)
    }
}

impl<T: Message> Output for Proto<T> {
    written_directly!();
    const TYPE: Type = Type::String;

    fn write_sql(&self, streams: &mut [Vec<u8>]) -> Result<(), Error> {
        push_varint(&mut streams[0], self.0.encoded_len());
        self.0.encode(&mut streams[0]).map_err(Error::new)
    }
}
