//! ClickHouse's dates and instants, as it stores them.

use std::ops::RangeInclusive;

use crate::types::sql_type::Type;

/// 1900-01-01 to 2299-12-31, which every server version can show.
pub(crate) const DATE32_DAYS: RangeInclusive<i128> = -25_567..=120_529;
pub(crate) const SECONDS_PER_DAY: i128 = 86_400;

/// A `Date`: days since 1970-01-01.
///
/// With the feature `chrono` or `time`, `TryFrom` converts it to and from that crate's date.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(pub u16);

/// A `Date32`: days since 1970-01-01.
///
/// With the feature `chrono` or `time`, that crate's date is a `Date32` too.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date32(pub i32);

/// A `DateTime`: seconds since 1970-01-01 in UTC. The server doesn't send the column's time zone.
///
/// With the feature `chrono` or `time`, `TryFrom` converts it to and from that crate's instant.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DateTime(pub u32);

/// A `DateTime64(P)`: steps of 10<sup>-P</sup> seconds since 1970-01-01 in UTC, with `P` from 0 to 9.
///
/// With the feature `chrono` or `time`, `TryFrom` converts it to and from that crate's instant.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DateTime64<const P: u8>(pub i64);

stored_as!(Date: u16 = Type::plain::<u16>("Date"), Self, |date| date.0);
stored_as!(Date32: i32 = Type::plain::<i32>("Date32"), Self, |date| date.0);
stored_as!(DateTime: u32 = Type::plain::<u32>("DateTime"), Self, |instant| instant.0);
stored_as!(DateTime64<P> where const P: i64 = Type::DateTime64 { precision: P, utc: false }, Self, |instant| instant.0);
