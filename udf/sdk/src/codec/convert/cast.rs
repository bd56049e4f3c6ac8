//! The server's `accurateCast`, for the values whose result is the same on every platform and under
//! every setting. `None` is a refusal, and never an approximation.

use std::borrow::Cow;
use std::net::{Ipv4Addr, Ipv6Addr};

use super::text;
use super::value::{Value, integer};
use crate::codec::data_type::Scalar;
use crate::types::streams::push_string;
use crate::types::values::{DATE32_DAYS, SECONDS_PER_DAY};

/// Appends `value` as the type `to`.
pub(super) fn write(value: Value<'_>, to: &Scalar, output: &mut Vec<u8>) -> Option<()> {
    let mut push = |number: i128, signed: bool| push_integer(number, signed, to.width()?, output);
    match *to {
        Scalar::Nothing => return None,
        Scalar::Bool => push(to_bool(value)?.into(), false)?,
        Scalar::Integer { signed, .. } => push(to_integer(value)?, signed)?,
        Scalar::Float32 => output.extend(to_float32(value)?.to_le_bytes()),
        Scalar::Float64 => output.extend(to_float64(value)?.to_le_bytes()),
        Scalar::Decimal { precision, scale } => {
            let limit = 10_u128.checked_pow(precision.into()).unwrap_or(u128::MAX);
            push(
                to_units(value, scale).filter(|units| units.unsigned_abs() < limit)?,
                true,
            )?;
        }
        Scalar::String => push_string(output, &to_string(value)?),
        Scalar::FixedString(width) => {
            let (Value::String(bytes) | Value::FixedString(bytes)) = value else {
                return None;
            };
            let padding = width.checked_sub(bytes.len())?;
            output.extend_from_slice(bytes);
            output.resize(output.len() + padding, 0);
        }
        Scalar::Enum { ref variants, .. } => push(to_variant(value, variants)?.into(), true)?,
        Scalar::Date => push(to_days(value)?, false)?,
        Scalar::Date32 => push(to_days(value)?, true)?,
        Scalar::DateTime => push(to_ticks(value, 0)?, false)?,
        Scalar::DateTime64(precision) => push(to_ticks(value, precision)?, true)?,
        Scalar::Uuid => output.extend(
            text::parse_uuid(as_text(value)?)?
                .rotate_left(64)
                .to_le_bytes(),
        ),
        Scalar::Ipv4 => push(to_ipv4(value)?.to_bits().into(), false)?,
        Scalar::Ipv6 => output.extend(to_ipv6(value)?.octets()),
    }
    Some(())
}

fn push_integer(number: i128, signed: bool, width: usize, output: &mut Vec<u8>) -> Option<()> {
    let mut bytes = [if number < 0 { 0xff } else { 0 }; 32];
    bytes[..16].copy_from_slice(&number.to_le_bytes());
    (integer(&bytes[..width], signed)? == number).then(|| output.extend_from_slice(&bytes[..width]))
}

fn as_text(value: Value<'_>) -> Option<&str> {
    let Value::String(bytes) = value else {
        return None;
    };
    str::from_utf8(bytes).ok()
}

fn to_bool(value: Value<'_>) -> Option<bool> {
    match value {
        Value::Integer(number) => Some(number != 0),
        Value::String(b"true" | b"1") => Some(true),
        Value::String(b"false" | b"0") => Some(false),
        _ => None,
    }
}

fn to_integer(value: Value<'_>) -> Option<i128> {
    match value {
        Value::Bool(flag) => Some(flag.into()),
        Value::Integer(number) => Some(number),
        Value::Enum(number, _) => Some(number.into()),
        Value::Ipv4(address) => Some(address.to_bits().into()),
        Value::Days(number)
        | Value::Instant {
            ticks: number,
            precision: 0,
        } => Some(number),
        Value::Float32(number) => to_integer(Value::Float64(number.into())),
        Value::Float64(number) => truncate(number).filter(|_| number.fract() == 0.0),
        Value::Decimal { units, scale } => rescale(units, scale, 0),
        Value::String(_) => match text::parse_decimal(as_text(value)?)? {
            (number, 0) => Some(number),
            _ => None,
        },
        _ => None,
    }
}

/// Beyond 64 bits, the server's conversion of a float is inexact and depends on its platform.
fn truncate(number: f64) -> Option<i128> {
    (number.abs() < i64::MAX as f64).then_some(number as i128)
}

fn to_float64(value: Value<'_>) -> Option<f64> {
    match value {
        Value::Bool(flag) => Some(u8::from(flag).into()),
        Value::Integer(number) => {
            Some(number as f64).filter(|&float| float as i128 == number && number != i128::MAX)
        }
        Value::Float32(number) => Some(number.into()),
        Value::Float64(number) => Some(number),
        // Both operands are exact, so every way to divide them agrees.
        Value::Decimal {
            units,
            scale: scale @ ..=18,
        } if units.unsigned_abs() <= 1 << 53 => {
            Some(units as f64 / 10_i64.pow(scale.into()) as f64)
        }
        Value::String(_) => text::parse_float(as_text(value)?),
        _ => None,
    }
}

fn to_float32(value: Value<'_>) -> Option<f32> {
    match value {
        Value::Decimal { .. } => None,
        _ => {
            let wide = to_float64(value)?;
            Some(wide as f32).filter(|&narrow| f64::from(narrow) == wide || wide.is_nan())
        }
    }
}

/// A decimal's digits. The server cuts off those that don't fit, and never rounds.
fn to_units(value: Value<'_>, scale: u8) -> Option<i128> {
    let factor = 10_i64.checked_pow(scale.into());
    match value {
        Value::Bool(_) | Value::Integer(_) => rescale(to_integer(value)?, 0, scale),
        Value::Decimal { units, scale: from } => rescale(units, from, scale),
        // The server multiplies in the float's own precision.
        Value::Float32(number) if scale <= 10 => truncate((number * factor? as f32).into()),
        Value::Float64(number) => truncate(number * factor? as f64),
        Value::String(_) => {
            let (units, from) = text::parse_decimal(as_text(value)?)?;
            rescale(units, from, scale)
        }
        _ => None,
    }
}

fn rescale(units: i128, from: u8, to: u8) -> Option<i128> {
    let factor = 10_i128.checked_pow(from.abs_diff(to).into())?;
    if from < to {
        units.checked_mul(factor)
    } else {
        Some(units / factor)
    }
}

fn to_string(value: Value<'_>) -> Option<Cow<'_, [u8]>> {
    let text = match value {
        Value::String(bytes) | Value::Enum(_, bytes) => return Some(bytes.into()),
        Value::FixedString(bytes) => {
            let padding = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
            return Some(bytes[..bytes.len() - padding].into());
        }
        Value::Integer(number) => number.to_string(),
        Value::Bool(flag) => flag.to_string(),
        Value::Days(days) => text::format_date(to_days(Value::Days(days))?),
        Value::Uuid(bits) => text::format_uuid(bits),
        Value::Ipv4(address) => address.to_string(),
        _ => return None,
    };
    Some(text.into_bytes().into())
}

fn to_variant(value: Value<'_>, variants: &[(i16, Vec<u8>)]) -> Option<i16> {
    let found = variants.iter().find(|(number, name)| match value {
        Value::Integer(wanted) => wanted == i128::from(*number),
        Value::String(wanted) => wanted == name,
        Value::Enum(wanted_number, wanted_name) => wanted_number == *number && wanted_name == name,
        _ => false,
    });
    found.map(|(number, _)| *number)
}

/// An instant's day depends on a time zone, which the block doesn't carry.
fn to_days(value: Value<'_>) -> Option<i128> {
    let days = match value {
        Value::Days(days) => days,
        _ => text::parse_date(as_text(value)?)?,
    };
    DATE32_DAYS.contains(&days).then_some(days)
}

/// So does the instant that a date or a string stands for.
fn to_ticks(value: Value<'_>, precision: u8) -> Option<i128> {
    let (ticks, from) = match value {
        Value::Instant { ticks, precision } => (ticks, precision),
        Value::Integer(seconds @ 0..=0xffff_ffff) => (seconds, 0),
        _ => return None,
    };
    // Before 1970, cutting off digits could go either way.
    let is_exact =
        || rescale(rescale(ticks, from, precision)?, precision, from).map(|back| back == ticks);
    let day = rescale(ticks, from, 0)?.div_euclid(SECONDS_PER_DAY);
    rescale(ticks, from, precision)
        .filter(|_| DATE32_DAYS.contains(&day) && (ticks >= 0 || is_exact() == Some(true)))
}

fn to_ipv4(value: Value<'_>) -> Option<Ipv4Addr> {
    match value {
        Value::Integer(number) => u32::try_from(number).ok().map(Ipv4Addr::from_bits),
        Value::Ipv6(address) => address.to_ipv4_mapped(),
        _ => as_text(value)?.parse().ok(),
    }
}

fn to_ipv6(value: Value<'_>) -> Option<Ipv6Addr> {
    match value {
        Value::Ipv4(address) => Some(address.to_ipv6_mapped()),
        _ => {
            let text = as_text(value)?;
            text.parse()
                .or_else(|_| {
                    text.parse()
                        .map(|address: Ipv4Addr| address.to_ipv6_mapped())
                })
                .ok()
        }
    }
}
