use super::value::Value;
use crate::native::Scalar;

pub(super) fn value<'a>(from: &'a Scalar, bytes: &'a [u8]) -> Option<Value<'a>> {
    Some(match *from {
        Scalar::Integer {
            signed,
            width: ..=8,
        } => {
            let negative = signed && *bytes.last()? >= 0x80;
            let mut wide = [if negative { 0xff } else { 0 }; 16];
            wide[..bytes.len()].copy_from_slice(bytes);
            Value::Integer(i128::from_le_bytes(wide))
        }
        Scalar::Float64 => Value::Float(f64::from_le_bytes(bytes.try_into().ok()?)),
        Scalar::String => Value::Text(bytes),
        _ => return None,
    })
}
