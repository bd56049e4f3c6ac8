//! Masonry wall designs: from protobuf bytes to courses, bricks, faces and parents.
//!
//! `docs/wall.md` states the rules. No input makes these functions panic: bytes that break a rule
//! give a [`Fault`].

mod bond;
mod design;
mod face;
mod fault;
pub mod limits;
mod parents;
mod wire;

/// The messages of `wall_design.proto`.
pub mod proto {
    include!(concat!(env!("OUT_DIR"), "/wall.v1.rs"));
}

pub use bond::Bond;
pub use fault::Fault;

use design::Design;

/// What is derived from one segment of a design.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SegmentSummary {
    pub id: String,
    pub name: String,
    pub bond: Bond,
    /// The whole courses that fit in the segment's height.
    pub courses: u32,
    /// The bricks in all courses of all faces.
    pub bricks: u64,
    /// The distinct bricks that the segment lists, in order of first appearance.
    pub brick_defs: Vec<String>,
    /// A JSON array with the placement and size of each face.
    pub faces: String,
    /// The positions in the design, ascending, of the segments that this one rests on.
    pub parents: Vec<usize>,
}

/// Summarizes each segment, in the design's order.
pub fn summarize(bytes: &[u8]) -> Result<Vec<SegmentSummary>, Fault> {
    let design = Design::decode(bytes)?;
    let parents = parents::find(&design)?;
    let Design {
        segments,
        faces,
        layers,
    } = design;
    let summaries = segments.into_iter().zip(parents).map(|(segment, parents)| {
        let faces = &faces[segment.faces];
        let courses =
            bond::Courses::fit(&layers[segment.layers], segment.joint_mm, segment.height_mm);
        SegmentSummary {
            id: segment.id,
            name: segment.name,
            bond: segment.bond,
            courses: courses.count(),
            bricks: courses.bricks(segment.bond, faces),
            brick_defs: segment.brick_names,
            faces: face::to_json(faces, segment.base_mm, segment.height_mm),
            parents,
        }
    });
    Ok(summaries.collect())
}

/// Fails for exactly the designs that [`summarize`] fails for, with less work.
pub fn validate(bytes: &[u8]) -> Result<(), Fault> {
    parents::check_limit(&Design::decode(bytes)?)
}

/// Each segment's id with the summed volume of its faces in cubic metres, in the design's order.
pub fn volumes(bytes: &[u8]) -> Result<Vec<(String, f64)>, Fault> {
    let design = Design::decode(bytes)?;
    parents::check_limit(&design)?;
    let volumes = design.segments.into_iter().map(|segment| {
        let volume = face::cubic_metres(&design.faces[segment.faces], segment.height_mm);
        (segment.id, volume)
    });
    Ok(volumes.collect())
}
