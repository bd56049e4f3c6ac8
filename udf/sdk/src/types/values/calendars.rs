//! The dates and instants of `chrono` and `time`.

use std::borrow::Borrow;
use std::fmt::Debug;

use super::{DATE32_DAYS, SECONDS_PER_DAY};
use crate::types::sql_type::Type;
use crate::{Argument, Date, Date32, DateTime, DateTime64, Error, Output};

const NANOS_PER_SECOND: i128 = 1_000_000_000;

/// A date counted in days since 1970, or an instant in nanoseconds.
trait Counted: Debug + Sized {
    fn count(&self) -> i128;
    fn from_count(count: i128) -> Option<Self>;
}

fn convert<From: Counted, To: Counted>(value: From) -> Result<To, Error> {
    To::from_count(value.count()).ok_or_else(|| {
        let target = std::any::type_name::<To>()
            .rsplit("dates::")
            .next()
            .unwrap_or_default();
        Error::new(format_args!("{value:?} is outside the range of {target}"))
    })
}

/// Implements [`Counted`] for a type of the SDK's, with the size of its step and of a day.
macro_rules! counted {
    ($rust:ty $(where const $parameter:ident)?: $step:expr, $day:expr) => {
        impl$(<const $parameter: u8>)? Counted for $rust {
            fn count(&self) -> i128 {
                i128::from(self.0) * $step
            }

            fn from_count(count: i128) -> Option<Self> {
                let steps = count.div_euclid($step).try_into().ok()?;
                DATE32_DAYS.contains(&count.div_euclid($day)).then_some(Self(steps))
            }
        }
    };
}

const NANOS_PER_DAY: i128 = SECONDS_PER_DAY * NANOS_PER_SECOND;
counted!(Date: 1, 1);
counted!(Date32: 1, 1);
counted!(DateTime: NANOS_PER_SECOND, NANOS_PER_DAY);
counted!(DateTime64<P> where const P: const { 10_i128.pow(9 - P as u32) }, NANOS_PER_DAY);

macro_rules! conversions {
    ($theirs:ty, $ours:ty $(where const $parameter:ident)?) => {
        conversions!(@one $theirs, $ours $(, $parameter)?);
        conversions!(@one $ours, $theirs $(, $parameter)?);
    };
    (@one $from:ty, $to:ty $(, $parameter:ident)?) => {
        /// Fails outside the target's range. A fraction too fine for it is rounded down.
        impl$(<const $parameter: u8>)? TryFrom<$from> for $to {
            type Error = Error;

            fn try_from(value: $from) -> Result<Self, Error> {
                convert(value)
            }
        }
    };
}

macro_rules! mapping {
    ($theirs:ty, $ours:ty, $sql_type:expr) => {
        impl Argument<'_> for $theirs {
            type Sql = $ours;
            const TYPE: Type = $sql_type;

            fn from_sql(value: $ours) -> Result<Self, Error> {
                convert(value)
            }
        }

        impl Output for $theirs {
            type Sql = $ours;
            const TYPE: Type = $sql_type;

            fn to_sql(&self) -> Result<impl Borrow<$ours>, Error> {
                convert::<_, $ours>(*self)
            }
        }
    };
}

macro_rules! calendar {
    ($date:ty, $instant:ty) => {
        conversions!($date, Date);
        conversions!($date, Date32);
        conversions!($instant, DateTime);
        conversions!($instant, DateTime64<P> where const P);
        mapping!($date, Date32, <Date32 as Output>::TYPE);
        // Nine digits lose nothing, in either direction.
        mapping!($instant, DateTime64<9>, Type::DateTime64 { precision: 9, utc: true });
    };
}

#[cfg(feature = "chrono")]
mod with_chrono {
    use chrono::{Datelike, NaiveDate, Utc};

    use super::*;

    const DAY_OF_1970: i128 = 719_163;

    impl Counted for NaiveDate {
        fn count(&self) -> i128 {
            i128::from(self.num_days_from_ce()) - DAY_OF_1970
        }

        fn from_count(days: i128) -> Option<Self> {
            Self::from_num_days_from_ce_opt((days + DAY_OF_1970).try_into().ok()?)
        }
    }

    impl Counted for chrono::DateTime<Utc> {
        fn count(&self) -> i128 {
            i128::from(self.timestamp()) * NANOS_PER_SECOND
                + i128::from(self.timestamp_subsec_nanos())
        }

        fn from_count(nanos: i128) -> Option<Self> {
            let seconds = nanos.div_euclid(NANOS_PER_SECOND).try_into().ok()?;
            Self::from_timestamp(seconds, nanos.rem_euclid(NANOS_PER_SECOND) as u32)
        }
    }

    calendar!(NaiveDate, chrono::DateTime<Utc>);
}

#[cfg(feature = "time")]
mod with_time {
    use time::OffsetDateTime;

    use super::*;

    const DAY_OF_1970: i128 = 2_440_588;

    impl Counted for time::Date {
        fn count(&self) -> i128 {
            i128::from(self.to_julian_day()) - DAY_OF_1970
        }

        fn from_count(days: i128) -> Option<Self> {
            Self::from_julian_day((days + DAY_OF_1970).try_into().ok()?).ok()
        }
    }

    impl Counted for OffsetDateTime {
        fn count(&self) -> i128 {
            self.unix_timestamp_nanos()
        }

        fn from_count(nanos: i128) -> Option<Self> {
            Self::from_unix_timestamp_nanos(nanos).ok()
        }
    }

    calendar!(time::Date, OffsetDateTime);
}
