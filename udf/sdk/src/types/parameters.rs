//! What `#[parameter]` asks of a type.

use std::fmt::Display;
use std::str::FromStr;

use crate::Error;

#[diagnostic::on_unimplemented(
    message = "a parameter can't be `{Self}`",
    label = "must implement `FromStr`, with an error that implements `Display`",
    note = "for a type of serde's, take `&Json<{Self}>`, with the feature `serde`"
)]
pub trait Parameter: Sized {
    fn parse(text: &str, name: &str) -> Result<Self, Error>;
}

#[diagnostic::do_not_recommend]
impl<T: FromStr<Err: Display>> Parameter for T {
    fn parse(text: &str, name: &str) -> Result<Self, Error> {
        (text.parse()).map_err(|error| Error::new(error).within("parameter", name))
    }
}

/// A parameter that a function takes by value.
#[diagnostic::on_unimplemented(
    message = "each row would get a copy of this `{Self}`: a parameter that is not `Copy` must be borrowed"
)]
pub trait Copied: Sized {
    fn copied(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Copy> Copied for T {
    #[inline(always)]
    fn copied(&self) -> Self {
        *self
    }
}
