//! Counts courses and bricks in closed form: the work doesn't grow with a wall's height or length.

use crate::face::Face;
use crate::proto;

/// The pattern in which a segment's bricks are laid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bond {
    Stretcher,
    Stack,
    Header,
    English,
    Flemish,
}

impl Bond {
    /// The bond's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stretcher => "stretcher",
            Self::Stack => "stack",
            Self::Header => "header",
            Self::English => "english",
            Self::Flemish => "flemish",
        }
    }

    pub(crate) fn from_saved(number: i32) -> Option<Self> {
        match proto::Bond::try_from(number).ok()? {
            proto::Bond::Unspecified => None,
            proto::Bond::Stretcher => Some(Self::Stretcher),
            proto::Bond::Stack => Some(Self::Stack),
            proto::Bond::Header => Some(Self::Header),
            proto::Bond::English => Some(Self::English),
            proto::Bond::Flemish => Some(Self::Flemish),
        }
    }

    pub(crate) fn thickness(self, bricks: &[Brick]) -> u32 {
        let across = |brick: &Brick| match self {
            Self::Stretcher | Self::Stack => brick.width,
            Self::Header | Self::English | Self::Flemish => brick.length,
        };
        bricks.iter().map(across).fold(0, u32::max)
    }

    /// The bricks in one course of a face, given the room that a stretcher and a header take.
    fn course(self, odd: bool, stretcher: u64, header: u64, length: u64) -> u64 {
        // How many of `first`, `first + pitch`, ... lie before the face's end.
        let starts = |first: u64, pitch: u64| length.saturating_sub(first).div_ceil(pitch);
        let both = stretcher + header;
        match (self, odd) {
            (Self::Stack, _) | (Self::Stretcher, false) => starts(0, stretcher),
            (Self::Stretcher, true) => 1 + starts(stretcher / 2, stretcher),
            (Self::Header, _) | (Self::English, true) => starts(0, header),
            (Self::English, false) => 2 * starts(0, stretcher),
            (Self::Flemish, false) => 2 * starts(0, both) + starts(stretcher, both),
            (Self::Flemish, true) => starts(0, both) + 2 * starts(header, both),
        }
    }
}

/// A brick's size in millimetres. No dimension is zero.
#[derive(Clone, Copy)]
pub(crate) struct Brick {
    length: u32,
    width: u32,
    height: u32,
}

impl From<&proto::BrickDef> for Brick {
    fn from(brick: &proto::BrickDef) -> Self {
        Self {
            length: brick.length_mm,
            width: brick.width_mm,
            height: brick.height_mm,
        }
    }
}

/// The whole courses of a segment.
pub(crate) struct Courses<'a> {
    list: &'a [Brick],
    joint: u64,
    count: u32,
}

impl<'a> Courses<'a> {
    /// `list` is not empty.
    pub fn fit(list: &'a [Brick], joint_mm: u32, height_mm: u32) -> Self {
        let joint = u64::from(joint_mm);
        let rises = list.iter().map(|brick| u64::from(brick.height) + joint);
        let round: u64 = rises.clone().sum();
        let height = u64::from(height_mm);
        let mut count = height / round * list.len() as u64;
        let mut room = height % round;
        for rise in rises {
            let Some(left) = room.checked_sub(rise) else {
                break;
            };
            room = left;
            count += 1;
        }
        Self {
            list,
            joint,
            // A course is at least 1 mm high, so the count is at most `height_mm`.
            count: count as u32,
        }
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    /// The limits keep the sum under 2 × 10¹⁶.
    pub fn bricks(&self, bond: Bond, faces: &[Face]) -> u64 {
        // After this many courses, both the list and the alternation of odd and even start again.
        let period = (self.list.len() as u32) << (self.list.len() % 2);
        let first_period = (0..period.min(self.count)).zip(self.list.iter().cycle());
        first_period
            .map(|(course, brick)| {
                let stretcher = u64::from(brick.length) + self.joint;
                let header = u64::from(brick.width) + self.joint;
                let in_face = |face: &Face| {
                    bond.course(course % 2 == 1, stretcher, header, face.length_mm().into())
                };
                let repeats = (self.count - course).div_ceil(period);
                u64::from(repeats) * faces.iter().map(in_face).sum::<u64>()
            })
            .sum()
    }
}
