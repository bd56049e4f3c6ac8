use std::net::{Ipv4Addr, Ipv6Addr};

use crate::codec::data_type::Scalar;

/// A scalar on its way from one type to another.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Bool(bool),
    Integer(i128),
    Float32(f32),
    Float64(f64),
    Decimal {
        units: i128,
        scale: u8,
    },
    String(&'a [u8]),
    FixedString(&'a [u8]),
    Enum(i16, &'a [u8]),
    /// Since 1970.
    Days(i128),
    /// Since 1970, in steps of 10^-`precision` seconds.
    Instant {
        ticks: i128,
        precision: u8,
    },
    Uuid(u128),
    Ipv4(Ipv4Addr),
    Ipv6(Ipv6Addr),
}

impl<'a> Value<'a> {
    /// `None` for a value that is invalid, or too large to be converted here.
    pub fn read(from: &'a Scalar, bytes: &'a [u8]) -> Option<Self> {
        let (signed, unsigned) = (|| integer(bytes, true), || integer(bytes, false));
        Some(match *from {
            Scalar::Nothing => return None,
            Scalar::Bool => Self::Bool(unsigned()? != 0),
            Scalar::Integer { signed, .. } => Self::Integer(integer(bytes, signed)?),
            Scalar::Float32 => Self::Float32(f32::from_le_bytes(*bytes.first_chunk()?)),
            Scalar::Float64 => Self::Float64(f64::from_le_bytes(*bytes.first_chunk()?)),
            Scalar::Decimal { scale, .. } => Self::Decimal {
                units: signed()?,
                scale,
            },
            Scalar::String => Self::String(bytes),
            Scalar::FixedString(_) => Self::FixedString(bytes),
            Scalar::Enum { ref variants, .. } => {
                let at = variants
                    .binary_search_by_key(&(signed()? as i16), |variant| variant.0)
                    .ok()?;
                Self::Enum(variants[at].0, &variants[at].1)
            }
            Scalar::Date => Self::Days(unsigned()?),
            Scalar::Date32 => Self::Days(signed()?),
            Scalar::DateTime => Self::Instant {
                ticks: unsigned()?,
                precision: 0,
            },
            Scalar::DateTime64(precision) => Self::Instant {
                ticks: signed()?,
                precision,
            },
            Scalar::Uuid => Self::Uuid(u128::from_le_bytes(*bytes.first_chunk()?).rotate_left(64)),
            Scalar::Ipv4 => Self::Ipv4(u32::from_le_bytes(*bytes.first_chunk()?).into()),
            Scalar::Ipv6 => Self::Ipv6((*bytes.first_chunk::<16>()?).into()),
        })
    }
}

/// A little-endian integer of any width, if it fits.
pub(super) fn integer(bytes: &[u8], signed: bool) -> Option<i128> {
    let is_negative = signed && *bytes.last()? >= 0x80;
    let sign = if is_negative { 0xff } else { 0 };
    let (low, high) = bytes.split_at(bytes.len().min(16));
    let mut wide = [sign; 16];
    wide[..low.len()].copy_from_slice(low);
    let value = i128::from_le_bytes(wide);
    (high.iter().all(|&byte| byte == sign) && (value < 0) == is_negative).then_some(value)
}
