//! The block of results that goes back to the server.

use std::io::{self, ErrorKind, IoSlice, Write};

use super::{push_string, push_varint};

pub(crate) struct Answer {
    /// The column's name and type, encoded.
    column_header: Vec<u8>,
    pub streams: Vec<Vec<u8>>,
    pub rows: usize,
    /// A string that follows each result, as the last element of a tuple.
    pub stamp: Option<&'static str>,
}

impl Answer {
    pub fn new(type_name: &str, streams: usize) -> Self {
        let mut column_header = Vec::new();
        push_string(&mut column_header, b"result");
        push_string(&mut column_header, type_name.as_bytes());
        Self {
            column_header,
            streams: vec![Vec::new(); streams],
            rows: 0,
            stamp: None,
        }
    }

    pub fn size(&self) -> usize {
        let stamps = self.stamp.map_or(0, |stamp| stamp.len() * self.rows);
        self.streams.iter().map(Vec::len).sum::<usize>() + stamps
    }

    pub fn release_memory(&mut self) {
        self.streams.iter_mut().for_each(Vec::shrink_to_fit);
    }

    /// Sends the rows so far as one block, and starts the next.
    pub fn send(&mut self, server: &mut impl Write) -> io::Result<()> {
        let mut counts = vec![1];
        push_varint(&mut counts, self.rows);
        let mut stamps = Vec::new();
        if let Some(stamp) = self.stamp {
            push_string(&mut stamps, stamp.as_bytes());
            stamps = stamps.repeat(self.rows);
        }

        let pieces = [&counts, &self.column_header]
            .into_iter()
            .chain(&self.streams)
            .chain([&stamps]);
        let mut pieces: Vec<_> = pieces.map(|piece| IoSlice::new(piece)).collect();
        let mut unsent = &mut pieces[..];
        while !unsent.is_empty() {
            match server.write_vectored(unsent) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(len) => IoSlice::advance_slices(&mut unsent, len),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.streams.iter_mut().for_each(Vec::clear);
        self.rows = 0;
        Ok(())
    }
}
