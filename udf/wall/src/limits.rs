//! The largest values that a valid design may have.

/// The encoded design, in bytes.
pub const DESIGN_BYTES: usize = 16 << 20;
/// Segments in a design.
pub const SEGMENTS: usize = 10_000;
/// Faces in all segments together.
pub const FACES: usize = 50_000;
/// Entries in one segment's brick list.
pub const BRICK_LIST: usize = 64;
/// A segment's id, in bytes.
pub const ID_BYTES: usize = 256;
/// A face's length, after rounding.
pub const LENGTH_MM: u32 = 1_000_000;
/// A segment's height.
pub const HEIGHT_MM: u32 = 100_000;
/// Parents of all segments together.
pub const PARENT_LINKS: usize = 1_000_000;
