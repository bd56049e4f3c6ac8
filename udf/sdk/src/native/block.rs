//! Turns the server's blocks into streams of the types that the function declares.

use std::borrow::Cow;
use std::io::Read;

use super::DataType;
use super::input::{Input, within_block_limit};
use crate::Error;
use crate::convert::{Refusal, convert};
use crate::error::fail;
use crate::manifest::Field;

pub(crate) struct BlockReader<R> {
    input: Input<R>,
    columns: Vec<Column>,
    rows_left: usize,
    is_midway: bool,
}

/// Some or all of a block's rows.
pub(crate) struct Part<'a> {
    pub rows: usize,
    pub streams: Vec<Cow<'a, [u8]>>,
}

/// An argument. Servers up to 26.3 send it in the caller's type, which can change with each block.
struct Column {
    argument: &'static Field,
    declared: DataType,
    sent: DataType,
    sent_name: Vec<u8>,
}

impl<R: Read> BlockReader<R> {
    pub fn new(source: R, arguments: &'static [Field]) -> Self {
        let columns = arguments.iter().map(Column::new).collect();
        Self {
            input: Input::new(source),
            columns,
            rows_left: 0,
            is_midway: false,
        }
    }

    /// The source, if the next block has to come from it rather than from the buffer.
    pub fn awaited_source(&self) -> Option<&R> {
        self.input.pending().is_empty().then(|| self.input.source())
    }

    pub fn release_memory(&mut self) {
        self.input.release_memory();
    }

    /// Starts the next block and returns its row count, or `None` at the end of the input.
    pub fn next_block(&mut self) -> Result<Option<usize>, Error> {
        self.input.discard_scanned();
        if self.input.pending().is_empty() && !self.input.try_fill()? {
            return Ok(None);
        }
        let columns = self.input.count()?;
        if columns != self.columns.len() as u64 {
            fail!(
                "takes {} argument(s), but the block has {columns}; regenerate the function's XML from this binary",
                self.columns.len()
            );
        }
        self.rows_left = within_block_limit(self.input.count()?)?;
        self.is_midway = false;
        Ok(Some(self.rows_left))
    }

    /// The block's next rows, or `None` after the last.
    ///
    /// Unless `whole` is set, a lone scalar column is handed on as it arrives, so that the function
    /// runs while the server is still writing.
    pub fn next_part(&mut self, whole: bool) -> Result<Option<Part<'_>>, Error> {
        if !std::mem::replace(&mut self.is_midway, true) {
            self.columns[0].read_header(&mut self.input)?;
        } else if self.rows_left == 0 {
            return Ok(None);
        }
        if let [column] = &self.columns[..]
            && let DataType::Scalar(scalar) = &column.sent
            && !whole
            && self.rows_left > 0
            && column.sent == column.declared
        {
            self.input.discard_scanned();
            let (rows, place) = self
                .input
                .some_values(scalar, self.rows_left)
                .map_err(|error| column.locate(error))?;
            self.rows_left -= rows;
            return Ok(Some(Part {
                rows,
                streams: vec![self.input.bytes(place).into()],
            }));
        }
        self.whole_block().map(Some)
    }

    fn whole_block(&mut self) -> Result<Part<'_>, Error> {
        let rows = std::mem::take(&mut self.rows_left);
        let mut places = Vec::new();
        for (index, column) in self.columns.iter_mut().enumerate() {
            if index > 0 {
                column.read_header(&mut self.input)?;
            }
            self.input
                .column(&column.sent, rows, &mut places)
                .map_err(|error| column.locate(error))?;
        }

        let sent: Vec<_> = places
            .into_iter()
            .map(|place| self.input.bytes(place))
            .collect();
        let (mut sent, mut streams) = (&sent[..], Vec::new());
        for column in &self.columns {
            let own;
            (own, sent) = sent.split_at(column.sent.streams());
            convert(&column.sent, &column.declared, own, rows, &mut streams)
                .map_err(|refusal| column.refuse(&column.sent_name, refusal))?;
        }
        Ok(Part { rows, streams })
    }
}

impl Column {
    fn new(argument: &'static Field) -> Self {
        let sent_name = argument.sql_type.to_string().into_bytes();
        let declared = DataType::parse(&sent_name).expect("#[udf] checked the type");
        Self {
            argument,
            sent: declared.clone(),
            declared,
            sent_name,
        }
    }

    fn read_header(&mut self, input: &mut Input<impl Read>) -> Result<(), Error> {
        input.name()?;
        let name = input.name()?;
        if name != self.sent_name {
            self.sent = DataType::parse(name).ok_or_else(|| self.refuse(name, Refusal::Unsure))?;
            self.sent_name = name.to_vec();
        }
        Ok(())
    }

    fn locate(&self, error: Error) -> Error {
        error.within("argument", self.argument.name)
    }

    fn refuse(&self, sent_name: &[u8], refusal: Refusal) -> Error {
        let sent = String::from_utf8_lossy(&sent_name[..sent_name.len().min(200)]);
        let Field { name, sql_type } = self.argument;
        self.locate(match refusal {
            Refusal::Null => Error::new(format_args!("got NULL, which {sql_type} can't hold")),
            Refusal::Unsure => Error::new(format_args!(
                "the server sent {sent} without converting it; write CAST({name} AS {sql_type}) in the call"
            )),
        })
    }
}
