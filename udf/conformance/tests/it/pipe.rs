//! A worker with the test at the other end of its pipes, where the server would be.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::thread;

use crate::support::BINARY;

fn varint(bytes: &mut Vec<u8>, mut value: usize) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

/// A Native block of `(type, data)` columns.
pub fn block(rows: usize, columns: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = vec![columns.len() as u8];
    varint(&mut bytes, rows);
    for (type_name, data) in columns {
        bytes.extend([&string("c"), &string(type_name), *data].concat());
    }
    bytes
}

pub fn string(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    varint(&mut bytes, text.len());
    bytes.extend(text.as_bytes());
    bytes
}

fn read_varint(source: &mut impl Read) -> Option<usize> {
    let mut byte = [0];
    source.read_exact(&mut byte).ok()?;
    let rest = if byte[0] < 0x80 {
        0
    } else {
        read_varint(source)?
    };
    Some(rest << 7 | usize::from(byte[0] & 0x7f))
}

fn read_string(source: &mut impl Read) -> Option<String> {
    let mut bytes = vec![0; read_varint(source)?];
    source.read_exact(&mut bytes).ok()?;
    Some(String::from_utf8(bytes).unwrap())
}

/// The next block's values, which must be strings or `UInt64`.
pub fn read_slice(source: &mut impl BufRead) -> Option<Vec<String>> {
    assert_eq!(read_varint(source)?, 1);
    let rows = read_varint(source)?;
    assert_eq!(read_string(source)?, "result");
    let type_name = read_string(source)?;
    let value = |_| match type_name.as_str() {
        "String" => read_string(source),
        "UInt64" => {
            let mut bytes = [0; 8];
            source.read_exact(&mut bytes).ok()?;
            Some(u64::from_le_bytes(bytes).to_string())
        }
        other => panic!("unexpected type {other}"),
    };
    (0..rows).map(value).collect()
}

pub fn command(function: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.args(["run", function]);
    command
}

pub struct Worker {
    pub child: Child,
    pub input: ChildStdin,
    pub output: BufReader<ChildStdout>,
}

impl Worker {
    pub fn start(command: &mut Command) -> Self {
        let piped = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        Self {
            child,
            input,
            output: BufReader::new(output),
        }
    }

    /// Sends a block, and returns its results or the worker's complaint.
    pub fn call(&mut self, block: &[u8]) -> Result<Vec<String>, String> {
        let rows = read_varint(&mut &block[1..]).unwrap();
        let mut results = Vec::new();
        thread::scope(|scope| {
            scope.spawn(|| self.input.write_all(block).unwrap());
            while results.len() < rows {
                let Some(slice) = read_slice(&mut self.output) else {
                    return Err(std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap());
                };
                results.extend(slice);
            }
            Ok(())
        })?;
        Ok(results)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn call(function: &str, block: &[u8]) -> Result<Vec<String>, String> {
    Worker::start(&mut command(function)).call(block)
}
