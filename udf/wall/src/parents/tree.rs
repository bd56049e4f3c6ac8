//! Finds the segments that lie under a set of faces.
//!
//! The tree bounds groups of faces by rectangles turned to fit them, since upright boxes can't tell
//! long diagonal walls apart. All faces of a segment go down the tree together, so a node is visited
//! at most once per segment, and no pair of faces is ever compared twice.

use std::ops::Range;

use super::rank_set::RankSet;
use super::rectangle::Rectangle;

const LEAF_FACES: usize = 16;

/// A design this small is searched faster than it is sorted into a tree.
const UNSPLIT_FACES: usize = 128;

/// How many of a node's faces are consulted on how to split it.
const SAMPLE_FACES: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub rectangle: Rectangle,
    /// The rank of the face's segment.
    pub rank: usize,
}

struct Node {
    bounds: Rectangle,
    lowest_rank: usize,
    highest_rank: usize,
    /// The node's part of `Tree::entries`. A leaf's is sorted by rank.
    entries: Range<usize>,
    /// The first child is the next node. A leaf has none.
    second_child: Option<usize>,
}

pub(super) struct Tree {
    nodes: Vec<Node>,
    entries: Vec<Entry>,
}

impl Tree {
    pub fn new(entries: Vec<Entry>) -> Self {
        let count = entries.len();
        let mut tree = Self {
            nodes: Vec::new(),
            entries,
        };
        match count {
            0 => {}
            1..=UNSPLIT_FACES => tree.add_node(0..count, UNSPLIT_FACES),
            _ => tree.add_node(0..count, LEAF_FACES),
        }
        tree
    }

    fn add_node(&mut self, range: Range<usize>, leaf_faces: usize) {
        let entries = &mut self.entries[range.clone()];
        let frame = entries[entries.len() / 2].rectangle;
        let ranks = entries.iter().map(|entry| entry.rank);
        let index = self.nodes.len();
        self.nodes.push(Node {
            bounds: frame.around(entries.iter().map(|entry| &entry.rectangle)),
            lowest_rank: ranks.clone().fold(usize::MAX, usize::min),
            highest_rank: ranks.fold(0, usize::max),
            entries: range.clone(),
            second_child: None,
        });
        if entries.len() <= leaf_faces {
            entries.sort_unstable_by_key(|entry| entry.rank);
            return;
        }
        let middle = range.start + split(entries, &frame);
        self.add_node(range.start..middle, leaf_faces);
        self.nodes[index].second_child = Some(self.nodes.len());
        self.add_node(middle..range.end, leaf_faces);
    }

    /// Adds to `found` each rank under `rank_limit` that has a face overlapping one of `faces`.
    /// The room past the end of `faces` is used as scratch space.
    pub fn search(&self, faces: &mut Vec<Rectangle>, rank_limit: usize, found: &mut RankSet) {
        if !self.nodes.is_empty() {
            self.visit(0, faces, 0, rank_limit, found);
        }
    }

    /// `stack[candidates..]` are the faces that reached the node's parent.
    fn visit(
        &self,
        index: usize,
        stack: &mut Vec<Rectangle>,
        candidates: usize,
        rank_limit: usize,
        found: &mut RankSet,
    ) {
        let node = &self.nodes[index];
        if node.lowest_rank >= rank_limit
            || found.surely_contains(node.lowest_rank, node.highest_rank.min(rank_limit - 1))
        {
            return;
        }
        let reaching = stack.len();
        for candidate in candidates..reaching {
            let face = stack[candidate];
            if face.may_overlap_within(&node.bounds) {
                stack.push(face);
            }
        }
        if stack.len() == reaching {
            return;
        }
        if let Some(second_child) = node.second_child {
            self.visit(index + 1, stack, reaching, rank_limit, found);
            self.visit(second_child, stack, reaching, rank_limit, found);
        } else {
            let faces = &stack[reaching..];
            let entries = self.entries[node.entries.clone()].iter();
            for entry in entries.take_while(|entry| entry.rank < rank_limit) {
                if !found.contains(entry.rank)
                    && faces.iter().any(|face| face.overlaps(&entry.rectangle))
                {
                    found.insert(entry.rank);
                }
            }
        }
        stack.truncate(reaching);
    }
}

/// Moves half of the entries to the front and returns their number. It splits on the trait that
/// varies most in proportion to the faces' size, since that shrinks the bounds most: long parallel
/// walls are split across their length, and a lattice by direction.
fn split(entries: &mut [Entry], frame: &Rectangle) -> usize {
    let (mut count, mut sums, mut squares) = (0.0, [0.0; TRAITS], [0.0; TRAITS]);
    for entry in entries.iter().step_by(entries.len() / SAMPLE_FACES) {
        count += 1.0;
        for (i, value) in traits(frame, &entry.rectangle).into_iter().enumerate() {
            sums[i] += value;
            squares[i] += value * value;
        }
    }
    let [_, _, length, width, _] = sums;
    let scales = [length, width, length, width, width];
    let spread = |i: usize| (count * squares[i] - sums[i] * sums[i]) / (scales[i] * scales[i]);
    let widest = (1..TRAITS).fold(0, |best, i| if spread(i) > spread(best) { i } else { best });

    let middle = entries.len() / 2;
    let key = |entry: &Entry| traits(frame, &entry.rectangle)[widest];
    entries.select_nth_unstable_by(middle, |a, b| key(a).total_cmp(&key(b)));
    middle
}

const TRAITS: usize = 5;

/// A face's position, its size, and how far its end leans to the left, all on the axes of `frame`.
#[inline]
fn traits(frame: &Rectangle, face: &Rectangle) -> [f64; TRAITS] {
    let [along, across] = frame.offset_to(face);
    let [length, width] = frame.reach_of(face);
    let [cos, sin] = frame.components(face.axis);
    let lean = face.half[0] * sin * cos.signum();
    [along, across, length, width, lean]
}
