//! Valid blocks, damaged at random from a fixed seed.

use super::{ECHOES, check_blocks, check_type_name};
use crate::native::push_string;

const ONE_ARRAY: &[u8] = &1_u64.to_le_bytes();

/// A type, and the streams of one value of it.
const COLUMNS: &[(&str, &[&[u8]])] = &[
    ("UInt8", &[&[2]]),
    ("Int64", &[&[0xff; 8]]),
    ("Int256", &[&[0; 32]]),
    ("Bool", &[&[1]]),
    ("Float32", &[&1.5_f32.to_le_bytes()]),
    ("Float64", &[&8_f64.to_le_bytes()]),
    ("Decimal(38, 30)", &[&[1; 16]]),
    ("String", &[b"\x06-12.50"]),
    ("String", &[b"\x0a2024-02-29"]),
    ("String", &[b"\x071.2.3.4"]),
    ("String", &["\x05é漢".as_bytes()]),
    ("FixedString(2)", &[b"a\0"]),
    ("Enum16('red' = -1, 'it\\'s' = 2)", &[&[2, 0]]),
    ("Date32", &[&[1, 2, 0, 0]]),
    ("DateTime('UTC')", &[&[1; 4]]),
    ("DateTime64(3, 'UTC')", &[&[1, 1, 1, 1, 1, 0, 0, 0]]),
    ("UUID", &[&[7; 16]]),
    ("IPv6", &[&[0; 16]]),
    ("Nullable(Nothing)", &[&[1, 0]]),
    (
        "SimpleAggregateFunction(any, Nullable(String))",
        &[b"\0\x01a"],
    ),
    ("Array(Nothing)", &[&[0; 8]]),
    ("Array(String)", &[ONE_ARRAY, b"\x011"]),
    (
        "Array(Array(Nullable(UInt8)))",
        &[ONE_ARRAY, ONE_ARRAY, &[0, 5]],
    ),
    (
        "Map(String, Tuple(a Int8, `b c` Array(Float32)))",
        &[ONE_ARRAY, b"\x01k\x05", ONE_ARRAY, &[0; 4]],
    ),
];

/// A block of one row for the function with this index.
fn block(echo: usize, (type_name, streams): (&str, &[&[u8]])) -> Vec<u8> {
    let arguments = ECHOES[echo].arguments.len();
    let mut bytes = vec![arguments as u8, 1];
    let columns = [(type_name, streams), COLUMNS[0]];
    for (type_name, streams) in &columns[..arguments] {
        push_string(&mut bytes, b"x");
        push_string(&mut bytes, type_name.as_bytes());
        bytes.extend(streams.concat());
    }
    bytes
}

/// Each function's index, with each block that it accepts.
fn accepted_blocks() -> Vec<(u8, Vec<u8>)> {
    let mut accepted = Vec::new();
    for echo in 0..ECHOES.len() {
        let blocks = COLUMNS
            .iter()
            .map(|&column| (echo as u8, block(echo, column)));
        let before = accepted.len();
        accepted
            .extend(blocks.filter(|(echo, block)| check_blocks(&[&[*echo], &block[..]].concat())));
        assert!(accepted.len() > before, "function {echo} accepts nothing");
    }
    accepted
}

struct Random(u64);

impl Random {
    fn below(&mut self, end: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.0 >> 33) as usize % end
    }

    fn damage(&mut self, bytes: &mut Vec<u8>) {
        let at = self.below(bytes.len());
        match self.below(5) {
            0 => bytes[at] = self.below(256) as u8,
            1 => bytes[at] = b"\0\x7f\x80\xff(),'`\\09"[self.below(12)],
            2 => bytes[at] = bytes[at].wrapping_add(1),
            3 => drop(bytes.splice(at..at, [0xff].repeat(self.below(12)))),
            _ => {
                let piece = bytes[at..=at + self.below(bytes.len() - at)].to_vec();
                bytes.splice(at..at, piece);
            }
        }
    }
}

#[test]
fn a_block_cut_anywhere_is_refused() {
    for (echo, block) in accepted_blocks() {
        for len in 1..block.len() {
            assert!(
                !check_blocks(&[&[echo], &block[..len]].concat()),
                "{block:?} at {len}"
            );
        }
    }
}

#[test]
fn damaged_blocks_are_answered_or_refused() {
    let (mut random, mut outcomes) = (Random(1), [0, 0]);
    for (echo, block) in accepted_blocks() {
        for _ in 0..100 {
            let mut bytes = block.repeat(1 + random.below(2));
            (0..=random.below(2)).for_each(|_| random.damage(&mut bytes));
            bytes.insert(0, echo + (ECHOES.len() * random.below(10)) as u8);
            outcomes[usize::from(check_blocks(&bytes))] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 500), "{outcomes:?}");
}

#[test]
fn damaged_type_names_are_parsed_or_refused() {
    let mut random = Random(2);
    for (name, _) in COLUMNS {
        assert!(check_type_name(name.as_bytes()), "{name}");
        for _ in 0..1000 {
            let mut bytes = name.as_bytes().to_vec();
            (0..=random.below(3)).for_each(|_| random.damage(&mut bytes));
            check_type_name(&bytes);
        }
    }
}

#[test]
fn nesting_is_limited_before_the_stack_is() {
    for wrapper in [
        "Array(",
        "Tuple(",
        "Map(UInt8, ",
        "SimpleAggregateFunction(any, ",
    ] {
        let nested = |levels| format!("{}UInt8{}", wrapper.repeat(levels), ")".repeat(levels));
        assert!(check_type_name(nested(31).as_bytes()));
        assert!(!check_type_name(nested(32).as_bytes()));
        assert!(!check_type_name(nested(100_000).as_bytes()));
    }
}
