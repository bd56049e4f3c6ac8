use super::value::Value;
use crate::native::{Scalar, push_string};

pub(super) fn value(value: Value<'_>, to: &Scalar, output: &mut Vec<u8>) -> Option<()> {
    match (value, to) {
        (
            Value::Integer(value),
            &Scalar::Integer {
                width: width @ ..=16,
                ..
            },
        ) => {
            output.extend_from_slice(&value.to_le_bytes()[..width]);
        }
        (Value::Integer(value), Scalar::Float64) => output.extend((value as f64).to_le_bytes()),
        (Value::Float(value), Scalar::Float32) => output.extend((value as f32).to_le_bytes()),
        (Value::Text(text), Scalar::String) => push_string(output, text),
        _ => return None,
    }
    Some(())
}
