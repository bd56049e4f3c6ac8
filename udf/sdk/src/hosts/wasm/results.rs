//! A block's results. They go to the server in one piece, which must fit the module's memory beside
//! the block, so it is sized by a forecast: a buffer that doubles would need up to three times its length.

use crate::Error;
use crate::codec::{Answer, HEADER_BYTES, fast_header};

/// Results of several streams are framed once they take this much.
const SLICE_BYTES: usize = 1 << 20;
/// A forecast leaves this much to the function.
const HEADROOM_BYTES: usize = 12 << 20;

pub(super) struct Results<'a> {
    answer: &'a mut Answer,
    framed: Vec<u8>,
    rows: usize,
    rows_done: usize,
}

impl<'a> Results<'a> {
    pub fn new(answer: &'a mut Answer, rows: usize) -> Self {
        let header = if answer.is_one_stream() {
            HEADER_BYTES
        } else {
            0
        };
        Self {
            answer,
            framed: vec![0; header],
            rows,
            rows_done: 0,
        }
    }

    /// A lone stream is written where the server will read it.
    pub fn streams(&mut self) -> &mut [Vec<u8>] {
        match self.answer.is_one_stream() {
            true => std::slice::from_mut(&mut self.framed),
            false => &mut self.answer.streams,
        }
    }

    pub fn size(&self) -> usize {
        self.framed.len() + self.answer.size()
    }

    /// So many more rows were written to the streams, and the next step may write `next_bytes`.
    pub fn advance(&mut self, rows: usize, next_bytes: usize) -> Result<(), Error> {
        self.rows_done += rows;
        let is_last = self.rows_done == self.rows;
        if self.answer.is_one_stream() {
            self.make_room(if is_last { 0 } else { next_bytes });
            return Ok(());
        }
        self.answer.rows += rows;
        if is_last || self.answer.size() >= SLICE_BYTES {
            self.make_room(HEADER_BYTES + self.answer.size());
            self.answer.send(&mut self.framed).map_err(Error::new)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Vec<u8> {
        if self.answer.is_one_stream() {
            let header = fast_header(self.rows, self.framed.len() - HEADER_BYTES);
            self.framed[..HEADER_BYTES].copy_from_slice(&header);
        }
        self.framed
    }

    fn make_room(&mut self, more: usize) {
        let len = self.framed.len();
        if self.framed.capacity() - len >= more {
            return;
        }
        let per_row = self.size().saturating_sub(HEADER_BYTES) as f64 / self.rows_done as f64;
        let later = (per_row * (self.rows - self.rows_done) as f64) as usize;
        // The first rows may be unlike the rest, so a large forecast waits for a slice of them.
        let later = if self.size() < SLICE_BYTES {
            later.min(4 * SLICE_BYTES)
        } else {
            later
        };
        let wishes = [
            later.saturating_add(later / 4),
            later,
            len.min(later),
            len.min(later) / 4,
        ];
        let is_large = len.saturating_add(later) > HEADROOM_BYTES;
        let mut headroom = Vec::<u8>::new();
        let _ = headroom.try_reserve_exact(if is_large { HEADROOM_BYTES } else { 0 });
        let _headroom = std::hint::black_box(headroom);
        let mut is_granted = |wish: usize| {
            (self.framed)
                .try_reserve_exact(wish.saturating_add(more))
                .is_ok()
        };
        if !wishes.into_iter().any(&mut is_granted) {
            // What a lone stream needs next is only a guess.
            let needed = if self.answer.is_one_stream() { 0 } else { more };
            self.framed.reserve_exact(needed);
        }
    }
}
