/// A scalar on its way from one type to another.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Integer(i128),
    Float(f64),
    Text(&'a [u8]),
}
