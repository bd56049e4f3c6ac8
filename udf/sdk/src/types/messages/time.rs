//! `google.protobuf.Timestamp` and `Duration`.

use super::columns::{Inputs, Optional, Outputs, read_plain, write_plain};
use super::kinds::{Fields, Int32, Int64, Kind, put_implicit};
use super::reader::Reader;
use crate::types::sql_type::Type;
use crate::types::values::{DATE32_DAYS, SECONDS_PER_DAY};
use crate::{DateTime64, Error};

const MICROS: i64 = 1_000_000;

/// A `google.protobuf.Timestamp`. In a message's `Tuple` it is a `Nullable(DateTime64(6, 'UTC'))`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp {
    /// Since 1970-01-01 in UTC.
    pub seconds: i64,
    /// Added to the seconds, so never negative.
    pub nanos: i32,
}

/// A `google.protobuf.Duration`. In a message's `Tuple` it is a `Nullable(Int64)` of microseconds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration {
    /// Negative for a negative duration.
    pub seconds: i64,
    /// With the sign of the whole duration.
    pub nanos: i32,
}

impl Timestamp {
    /// Rounded down to a microsecond. `None` outside the years 1900 to 2299.
    #[inline]
    pub fn to_date_time(self) -> Option<DateTime64<6>> {
        let micros =
            (self.seconds.checked_mul(MICROS)?).checked_add(self.nanos.div_euclid(1000).into())?;
        let day = micros.div_euclid(MICROS * SECONDS_PER_DAY as i64);
        DATE32_DAYS
            .contains(&i128::from(day))
            .then_some(DateTime64(micros))
    }
}

impl From<DateTime64<6>> for Timestamp {
    fn from(DateTime64(micros): DateTime64<6>) -> Self {
        Self {
            seconds: micros.div_euclid(MICROS),
            nanos: micros.rem_euclid(MICROS) as i32 * 1000,
        }
    }
}

impl Duration {
    /// Rounded towards zero. `None` far beyond protobuf's own limit of 10,000 years.
    #[inline]
    pub fn to_micros(self) -> Option<i64> {
        (self.seconds.checked_mul(MICROS)?).checked_add((self.nanos / 1000).into())
    }

    /// The duration of this many microseconds.
    pub fn from_micros(micros: i64) -> Self {
        Self {
            seconds: micros / MICROS,
            nanos: (micros % MICROS) as i32 * 1000,
        }
    }
}

/// Fails for a negative duration.
impl TryFrom<Duration> for std::time::Duration {
    type Error = Error;

    fn try_from(duration: Duration) -> Result<Self, Error> {
        match (duration.seconds.try_into(), duration.nanos.try_into()) {
            (Ok(seconds), Ok(nanos)) => Ok(Self::new(seconds, nanos)),
            _ => Err(Error::new("the duration is negative")),
        }
    }
}

macro_rules! seconds_and_nanos {
    ($message:ty as $sql:ty = $sql_type:expr, $to:path, $from:path) => {
        impl Fields for $message {
            #[inline]
            fn merge(&mut self, reader: &mut Reader<'_>) -> Result<(), Error> {
                while let Some(tag) = reader.tag()? {
                    match (tag >> 3, tag & 7) {
                        (1, Int64::WIRE_TYPE) => Int64::merge(&mut self.seconds, reader)?,
                        (2, Int32::WIRE_TYPE) => Int32::merge(&mut self.nanos, reader)?,
                        _ => reader.skip(tag)?,
                    }
                }
                Ok(())
            }

            fn put(&self, bytes: &mut Vec<u8>) {
                put_implicit::<Int64>(1, &self.seconds, bytes);
                put_implicit::<Int32>(2, &self.nanos, bytes);
            }
        }

        impl Optional for $message {
            type Value = Self;
            const TYPE: Type = Type::Nullable(&$sql_type);

            #[inline]
            fn write(value: Option<&Self>, streams: &mut Outputs<'_>) -> Result<(), Error> {
                write_plain(&value.copied().and_then($to), streams)
            }

            fn read(streams: &mut Inputs<'_, '_>, row: usize) -> Result<Option<Self>, Error> {
                Ok(read_plain::<Option<$sql>>(streams, row)?.map($from))
            }
        }
    };
}

const INSTANT: Type = Type::DateTime64 {
    precision: 6,
    utc: true,
};
seconds_and_nanos!(
    Timestamp as DateTime64<6> = INSTANT,
    Self::to_date_time,
    Self::from
);
seconds_and_nanos!(
    Duration as i64 = <i64 as crate::Output>::TYPE,
    Self::to_micros,
    Self::from_micros
);
