use std::fmt::{self, Display};

use crate::types::error::fail;
use crate::types::sql_type::Type;
use crate::types::sql_type::decimal_width;
use crate::types::streams::Stream;
use crate::{Argument, Error, Output};

/// A `Decimal(P, S)` of up to 38 digits, `S` of them after the point. It holds the digits as an
/// integer: 19.99 is `Decimal::<9, 2>(1999)`. A result of more than `P` digits fails the query.
///
/// With the feature `rust_decimal`, `TryFrom` converts it to and from that crate's `Decimal`.
///
/// ```
/// use clickhouse_udf_sdk::{Decimal, udf};
///
/// #[udf]
/// fn line_total(price: Decimal<9, 2>, count: u32) -> Decimal<18, 2> {
///     Decimal(price.0 * i128::from(count))
/// }
///
/// assert_eq!(line_total(Decimal(1999), 3).to_string(), "59.97");
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decimal<const P: u8, const S: u8>(pub i128);

impl<'a, const P: u8, const S: u8> Argument<'a> for Decimal<P, S> {
    read_directly!();
    const TYPE: Type = match P {
        1..=38 if S <= P => Type::Decimal {
            precision: P,
            scale: S,
        },
        _ => Type::Invalid(
            "Decimal<P, S> needs P from 1 to 38, and S from 0 to P; for more digits, use Decimal256",
        ),
    };

    #[inline]
    fn read_sql(streams: &mut [Stream<'a>], row: usize) -> Result<Self, Error> {
        Ok(Self(match decimal_width(P) {
            4 => i32::read_sql(streams, row)?.into(),
            8 => i64::read_sql(streams, row)?.into(),
            _ => i128::read_sql(streams, row)?,
        }))
    }
}

impl<const P: u8, const S: u8> Output for Decimal<P, S> {
    written_directly!();
    const TYPE: Type = <Self as Argument>::TYPE;

    #[inline]
    fn write_sql(&self, streams: &mut [Vec<u8>]) -> Result<(), Error> {
        if self.0.unsigned_abs() >= const { 10_u128.saturating_pow(P as u32) } {
            fail!("{self} has too many digits for Decimal({P}, {S})");
        }
        streams[0].extend_from_slice(&self.0.to_le_bytes()[..decimal_width(P)]);
        Ok(())
    }
}

impl<const P: u8, const S: u8> Display for Decimal<P, S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        format_decimal(formatter, self.0 >= 0, self.0.unsigned_abs(), S)
    }
}

pub(super) fn format_decimal(
    formatter: &mut fmt::Formatter<'_>,
    is_nonnegative: bool,
    magnitude: impl Display,
    scale: u8,
) -> fmt::Result {
    let mut digits = format!("{magnitude:0width$}", width = usize::from(scale) + 1);
    if scale > 0 {
        digits.insert(digits.len() - usize::from(scale), '.');
    }
    formatter.pad_integral(is_nonnegative, "", &digits)
}

/// Fails beyond the 28 or so digits that `rust_decimal` holds.
#[cfg(feature = "rust_decimal")]
impl<const P: u8, const S: u8> TryFrom<Decimal<P, S>> for rust_decimal::Decimal {
    type Error = Error;

    fn try_from(value: Decimal<P, S>) -> Result<Self, Error> {
        let (mut units, mut scale) = (value.0, u32::from(S));
        loop {
            match Self::try_from_i128_with_scale(units, scale) {
                Ok(converted) => return Ok(converted),
                Err(_) if scale > 0 && units % 10 == 0 => (units, scale) = (units / 10, scale - 1),
                Err(_) => fail!("{value} has too many digits for rust_decimal"),
            }
        }
    }
}

/// Fails rather than lose a digit, so round first, as with `round_dp(S)`.
#[cfg(feature = "rust_decimal")]
impl<const P: u8, const S: u8> TryFrom<rust_decimal::Decimal> for Decimal<P, S> {
    type Error = Error;

    fn try_from(value: rust_decimal::Decimal) -> Result<Self, Error> {
        let value = value.normalize();
        let Some(missing) = u32::from(S).checked_sub(value.scale()) else {
            fail!("{value} has more than {S} digits after the point; round it first");
        };
        match 10_i128
            .checked_pow(missing)
            .and_then(|factor| value.mantissa().checked_mul(factor))
        {
            Some(units) if units.unsigned_abs() < 10_u128.saturating_pow(P.into()) => {
                Ok(Self(units))
            }
            _ => fail!("{value} has too many digits for Decimal({P}, {S})"),
        }
    }
}
