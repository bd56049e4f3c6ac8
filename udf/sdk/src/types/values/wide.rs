//! Numbers of 256 bits.

use std::borrow::Borrow;
use std::fmt::{self, Display};

use ethnum::{I256, U256};

use super::decimal::format_decimal;
use crate::types::error::fail;
use crate::types::sql_type::Type;
use crate::{Argument, Error, Output};

stored_as!(U256: [u8; 32] = Type::plain::<U256>("UInt256"), Self::from_le_bytes, Self::to_le_bytes);
stored_as!(I256: [u8; 32] = Type::plain::<I256>("Int256"), Self::from_le_bytes, Self::to_le_bytes);

/// As [`Decimal`](crate::Decimal), for 39 to 76 digits. Needs the feature `ethnum`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decimal256<const P: u8, const S: u8>(pub I256);

impl<const P: u8, const S: u8> Argument<'_> for Decimal256<P, S> {
    type Sql = I256;
    const TYPE: Type = match P {
        39..=76 if S <= P => Type::Decimal {
            precision: P,
            scale: S,
        },
        _ => Type::Invalid(
            "Decimal256<P, S> needs P from 39 to 76, and S from 0 to P; for fewer digits, use Decimal",
        ),
    };

    fn from_sql(units: I256) -> Result<Self, Error> {
        Ok(Self(units))
    }
}

impl<const P: u8, const S: u8> Output for Decimal256<P, S> {
    type Sql = I256;
    const TYPE: Type = <Self as Argument>::TYPE;

    fn to_sql(&self) -> Result<impl Borrow<I256>, Error> {
        if self.0.unsigned_abs() >= U256::new(10).saturating_pow(P.into()) {
            fail!("{self} has too many digits for Decimal({P}, {S})");
        }
        Ok(self.0)
    }
}

impl<const P: u8, const S: u8> Display for Decimal256<P, S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        format_decimal(formatter, self.0 >= 0, self.0.unsigned_abs(), S)
    }
}
