//! The least that any decoder must do: it reads its input, and sends an answer that is ready.
//!
//! Its argument is a file with one block of results, in the format `Buffers`. The rows of each block
//! that it gets must be a multiple of that one's. It answers a row only once it has read all its arguments.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;

fn main() -> io::Result<()> {
    let answer = fs::read(std::env::args_os().nth(1).unwrap_or_default())?;
    let [_, answered_rows] = read_numbers(&mut &answer[..])?;
    // The standard library's own handles buffer, and look for line ends.
    let mut input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let mut buffer = vec![0; 128 << 10];
    loop {
        let [columns, rows] = match read_numbers(&mut input) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            counts => counts?,
        };
        assert!(
            rows.is_multiple_of(answered_rows),
            "a block has {rows} rows"
        );
        for column in 1..=columns {
            let [len] = read_numbers(&mut input)?;
            let (answers, mut sent, mut read) = (rows / answered_rows, 0, 0);
            while read < len {
                let wanted = buffer.len().min(len - read);
                match input.read(&mut buffer[..wanted])? {
                    0 => return Err(ErrorKind::UnexpectedEof.into()),
                    more => read += more,
                }
                while column == columns && sent < answers * read / len {
                    output.write_all(&answer)?;
                    sent += 1;
                }
            }
        }
    }
}

/// A block starts with its counts of columns and rows, and a column with its length.
fn read_numbers<const N: usize>(input: &mut impl Read) -> io::Result<[usize; N]> {
    let mut numbers = [[0; 8]; N];
    input.read_exact(numbers.as_flattened_mut())?;
    Ok(numbers.map(|it| u64::from_le_bytes(it) as usize))
}
