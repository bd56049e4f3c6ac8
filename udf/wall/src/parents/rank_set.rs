//! Sets of segments, as bits. Their cost follows their contents, not the size of the design.

use std::iter;

/// The members of a set from `64 * index` to `64 * index + 63`.
#[derive(Clone, Copy)]
pub(super) struct Word {
    pub index: usize,
    pub bits: u64,
}

impl Word {
    pub fn descending(self) -> impl Iterator<Item = usize> {
        let mut bits = self.bits;
        iter::from_fn(move || {
            let bit = bits.checked_ilog2()?;
            bits ^= 1 << bit;
            Some(64 * self.index + bit as usize)
        })
    }
}

pub(super) struct RankSet {
    words: Vec<u64>,
    /// The indices of the words that were filled since the last `snapshot`.
    filled: Vec<usize>,
}

impl RankSet {
    pub fn new(ranks: usize) -> Self {
        Self {
            words: vec![0; ranks.div_ceil(64)],
            filled: Vec::new(),
        }
    }

    #[inline]
    pub fn contains(&self, rank: usize) -> bool {
        self.words[rank / 64] >> (rank % 64) & 1 == 1
    }

    /// Whether `first..=last` are all members. It answers false for a range too wide to check
    /// in a few steps.
    #[inline]
    pub fn surely_contains(&self, first: usize, last: usize) -> bool {
        last - first < 256
            && (first / 64..=last / 64).all(|index| {
                let from = first.saturating_sub(64 * index);
                let to = (last - 64 * index).min(63);
                let wanted = (u64::MAX << from) & (u64::MAX >> (63 - to));
                self.words[index] & wanted == wanted
            })
    }

    pub fn has_any_in(&self, word: &Word) -> bool {
        self.words[word.index] != 0
    }

    #[inline]
    pub fn insert(&mut self, rank: usize) {
        let word = &mut self.words[rank / 64];
        if *word == 0 {
            self.filled.push(rank / 64);
        }
        *word |= 1 << (rank % 64);
    }

    /// Returns whether `rank` was a member.
    #[inline]
    pub fn remove(&mut self, rank: usize) -> bool {
        let was_member = self.contains(rank);
        self.words[rank / 64] &= !(1 << (rank % 64));
        was_member
    }

    #[inline]
    pub fn remove_all(&mut self, word: &Word) {
        self.words[word.index] &= !word.bits;
    }

    /// Appends, in ascending order, the words that were filled since the last call.
    pub fn snapshot(&mut self, into: &mut Vec<Word>) {
        self.filled.sort_unstable();
        into.extend(self.filled.drain(..).map(|index| Word {
            index,
            bits: self.words[index],
        }));
    }
}
