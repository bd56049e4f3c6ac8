//! Finds the segments that each segment rests on.
//!
//! Segments are ranked by the height of their tops and taken from the bottom up. For each, the tree
//! finds every segment that it is above. Its parents are those that none of the others is above.
//! "Above" is not transitive, so the whole relation is kept, not only the parents.

mod rank_set;
mod rectangle;
mod tree;

use crate::design::{Design, Segment};
use crate::{Fault, limits};
use rank_set::{RankSet, Word};
use rectangle::Rectangle;
use tree::{Entry, Tree};

/// For each segment, the positions of its parents, ascending.
pub(crate) fn find(design: &Design) -> Result<Vec<Vec<usize>>, Fault> {
    let segments = &design.segments;
    let rectangles = |segment: &Segment| {
        let faces = design.faces[segment.faces.clone()].iter();
        faces.filter_map(Rectangle::of)
    };
    let mut ranked: Vec<(i64, usize)> = segments.iter().map(Segment::top_mm).zip(0..).collect();
    ranked.sort_unstable();

    let mut entries = Vec::with_capacity(design.faces.len());
    for (rank, &(_, position)) in ranked.iter().enumerate() {
        entries.extend(rectangles(&segments[position]).map(|rectangle| Entry { rectangle, rank }));
    }
    let tree = Tree::new(entries);

    let mut parents = vec![Vec::new(); segments.len()];
    let mut above = Above::new(segments.len());
    let mut found = RankSet::new(segments.len());
    let mut faces = Vec::new();
    let mut links = 0;
    for &(_, position) in &ranked {
        let segment = &segments[position];
        let low_enough = ranked.partition_point(|&(top, _)| top <= segment.base_mm.into());
        faces.clear();
        faces.extend(rectangles(segment));
        tree.search(&mut faces, low_enough, &mut found);

        let parents = &mut parents[position];
        above.add_next(&mut found, |rank| parents.push(ranked[rank].1));
        parents.sort_unstable();
        links += parents.len();
        if links > limits::PARENT_LINKS {
            let limit = limits::PARENT_LINKS;
            let problem = format_args!("passes the limit of {limit} parent links in all");
            return Err(Fault::of_segment(position, &segment.id, problem));
        }
    }
    Ok(parents)
}

/// Fails when [`find`] would, without searching where that can't happen.
pub(crate) fn check_limit(design: &Design) -> Result<(), Fault> {
    // Three segments are never all linked: the middle one would lie between the other two. A graph
    // without triangles has at most n² / 4 edges.
    if design.segments.len().pow(2) / 4 > limits::PARENT_LINKS {
        find(design)?;
    }
    Ok(())
}

/// For each rank so far, the set of ranks that it is above.
struct Above {
    words: Vec<Word>,
    /// Rank `r` has `words[starts[r]..starts[r + 1]]`.
    starts: Vec<usize>,
}

impl Above {
    fn new(ranks: usize) -> Self {
        let mut starts = Vec::with_capacity(ranks + 1);
        starts.push(0);
        Self {
            words: Vec::with_capacity(ranks),
            starts,
        }
    }

    fn of(&self, rank: usize) -> &[Word] {
        &self.words[self.starts[rank]..self.starts[rank + 1]]
    }

    /// Records that the next rank is above `candidates`, reports its parents among them, and
    /// leaves the set empty.
    fn add_next(&mut self, candidates: &mut RankSet, mut on_parent: impl FnMut(usize)) {
        candidates.snapshot(&mut self.words);
        self.starts.push(self.words.len());
        let lower = self.of(self.starts.len() - 2);

        let mut undecided = lower;
        for rank in lower.iter().rev().flat_map(|word| word.descending()) {
            // Only a higher rank can hide this one, and all of those have had their turn.
            if candidates.remove(rank) {
                on_parent(rank);
            }
            while let [rest @ .., last] = undecided
                && !candidates.has_any_in(last)
            {
                undecided = rest;
            }
            let Some(last) = undecided.last() else { break };
            let hidden = self.of(rank).iter();
            for word in hidden.take_while(|word| word.index <= last.index) {
                candidates.remove_all(word);
            }
        }
    }
}
