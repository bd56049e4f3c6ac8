//! Servers before 26.7 check that an argument can be cast to the declared type, then send it as it was.
//! This does the cast that later servers do, wherever its result is certain.

mod cast;
mod text;
mod value;

use std::borrow::Cow;

use value::Value;

use super::data_type::{DataType, Scalar};
use crate::types::streams::Stream;

/// Why a column was not converted.
#[derive(Debug)]
pub(crate) enum Refusal {
    /// It has a NULL, and the declared type doesn't.
    Null,
    /// Only the server knows what the cast gives.
    Unsure,
}

/// Adds to `output` the streams of a column of `rows` values, cast from one type to another.
pub(crate) fn convert<'a>(
    from: &DataType,
    to: &DataType,
    input: &[&'a [u8]],
    rows: usize,
    output: &mut Vec<Cow<'a, [u8]>>,
) -> Result<(), Refusal> {
    use DataType::{Array, Nullable, Tuple};
    match (from, to) {
        _ if from == to => output.extend(input.iter().copied().map(Cow::Borrowed)),
        (Nullable(from), Nullable(to)) => {
            let (DataType::Scalar(from), DataType::Scalar(to)) = (&**from, &**to) else {
                return Err(Refusal::Unsure);
            };
            output.extend([
                input[0].into(),
                scalars(from, to, input[1], rows, input[0])?,
            ]);
        }
        (Nullable(_), _) if input[0].iter().any(|&is_null| is_null != 0) => {
            return Err(Refusal::Null);
        }
        (Nullable(from), _) => convert(from, to, &input[1..], rows, output)?,
        (_, Nullable(to)) => {
            output.push(vec![0; rows].into());
            convert(from, to, input, rows, output)?;
        }
        (DataType::Scalar(Scalar::Nothing), _) if rows == 0 => {
            output.extend(vec![Cow::default(); to.streams()]);
        }
        (DataType::Scalar(from), DataType::Scalar(to)) => {
            output.push(scalars(from, to, input[0], rows, &[])?);
        }
        (Array(from), Array(to)) => {
            let items = input[0]
                .last_chunk()
                .map_or(0, |end| u64::from_le_bytes(*end));
            output.push(input[0].into());
            convert(from, to, &input[1..], items as usize, output)?;
        }
        (Tuple(from), Tuple(to)) if from.len() == to.len() || is_subset(from, to) => {
            for (position, (name, element)) in to.iter().enumerate() {
                // The server matches elements by name when both tuples have names.
                let source = if name.is_empty() || from[0].0.is_empty() {
                    Some(position)
                } else {
                    from.iter().position(|(other, _)| other == name)
                };
                let Some(source) = source else {
                    if from.len() == to.len() {
                        return Err(Refusal::Unsure);
                    }
                    push_defaults(element, rows, output)?;
                    continue;
                };
                let start: usize = from[..source]
                    .iter()
                    .map(|(_, before)| before.streams())
                    .sum();
                let from = &from[source].1;
                convert(
                    from,
                    element,
                    &input[start..][..from.streams()],
                    rows,
                    output,
                )?;
            }
        }
        _ => return Err(Refusal::Unsure),
    }
    Ok(())
}

/// Whether a named tuple only lacks fields, as one does that was stored before they were added.
fn is_subset(from: &[(Vec<u8>, DataType)], to: &[(Vec<u8>, DataType)]) -> bool {
    let is_kept = |(name, _): &(Vec<u8>, _)| !name.is_empty() && to.iter().any(|it| it.0 == *name);
    !from.is_empty() && from.iter().all(is_kept)
}

/// Adds a column of the type's default, as the server does for a field that a tuple lacks.
fn push_defaults(
    to: &DataType,
    rows: usize,
    output: &mut Vec<Cow<'_, [u8]>>,
) -> Result<(), Refusal> {
    match to {
        // Zero bytes are not their defaults.
        DataType::Scalar(Scalar::Enum { .. } | Scalar::Date32) => return Err(Refusal::Unsure),
        DataType::Scalar(scalar) => output.push(vec![0; rows * scalar.width().unwrap_or(1)].into()),
        DataType::Nullable(inner) => {
            output.push(vec![1; rows].into());
            push_defaults(inner, rows, output)?;
        }
        DataType::Array(item) => {
            output.push(vec![0; rows * 8].into());
            output.extend(vec![Cow::default(); item.streams()]);
        }
        DataType::Tuple(elements) => {
            (elements.iter()).try_for_each(|(_, element)| push_defaults(element, rows, output))?;
        }
    }
    Ok(())
}

/// `nulls` is empty, or marks the rows whose values are mere placeholders.
fn scalars<'a>(
    from: &Scalar,
    to: &Scalar,
    input: &'a [u8],
    rows: usize,
    nulls: &[u8],
) -> Result<Cow<'a, [u8]>, Refusal> {
    if from == to {
        return Ok(input.into());
    }
    let (mut input, mut output) = (Stream::new(input), Vec::new());
    let (from_width, placeholder) = (from.width(), to.width().unwrap_or(1));
    for row in 0..rows {
        if nulls.get(row).is_some_and(|&is_null| is_null != 0) {
            output.resize(output.len() + placeholder, 0);
            continue;
        }
        let bytes = match from_width {
            Some(width) => input.value(row, width),
            None => input.string(row),
        };
        Value::read(from, bytes)
            .and_then(|value| cast::write(value, to, &mut output))
            .ok_or(Refusal::Unsure)?;
    }
    Ok(output.into())
}
