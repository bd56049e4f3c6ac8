//! Valid blocks, damaged at random from a fixed seed.

use super::{ECHOES, Trickle, WIRES, answer, check_blocks, check_type_name};
use crate::codec::Wire;
use crate::codec::data_type::DataType;
use crate::types::streams::push_string;

const ONE_ARRAY: &[u8] = &1_u64.to_le_bytes();

/// A type and one value of it.
#[derive(Clone, Copy)]
struct Sample {
    type_name: &'static str,
    streams: &'static [&'static [u8]],
    row: &'static [u8],
}

macro_rules! scalar {
    ($type_name:expr, $value:expr) => {
        nested($type_name, &[$value], $value)
    };
}

const fn nested(type_name: &'static str, streams: &'static [&[u8]], row: &'static [u8]) -> Sample {
    Sample {
        type_name,
        streams,
        row,
    }
}

const SAMPLES: &[Sample] = &[
    scalar!("UInt8", &[2]),
    scalar!("UInt64", &[2; 8]),
    scalar!("Int64", &[0xff; 8]),
    scalar!("Int256", &[0; 32]),
    scalar!("Bool", &[1]),
    scalar!("Float32", &1.5_f32.to_le_bytes()),
    scalar!("Float64", &8_f64.to_le_bytes()),
    scalar!("Decimal(38, 30)", &[1; 16]),
    scalar!("String", b"\x06-12.50"),
    scalar!("String", b"\x0a2024-02-29"),
    scalar!("String", b"\x071.2.3.4"),
    scalar!("String", "\x05é漢".as_bytes()),
    scalar!("FixedString(2)", b"a\0"),
    scalar!("Enum16('red' = -1, 'it\\'s' = 2)", &[2, 0]),
    scalar!("Date32", &[1, 2, 0, 0]),
    scalar!("DateTime('UTC')", &[1; 4]),
    scalar!("DateTime64(3, 'UTC')", &[1, 1, 1, 1, 1, 0, 0, 0]),
    scalar!("UUID", &[7; 16]),
    scalar!("IPv6", &[0; 16]),
    nested("Nullable(Nothing)", &[&[1], &[0]], &[1]),
    nested(
        "SimpleAggregateFunction(any, Nullable(String))",
        &[b"\0", b"\x01a"],
        b"\0\x01a",
    ),
    nested("Array(Nothing)", &[&[0; 8]], &[0]),
    nested("Array(String)", &[ONE_ARRAY, b"\x011"], b"\x01\x011"),
    nested("Array(UInt16)", &[ONE_ARRAY, &[3, 4]], &[1, 3, 4]),
    nested(
        "Array(Array(Nullable(UInt8)))",
        &[ONE_ARRAY, ONE_ARRAY, &[0], &[5]],
        &[1, 1, 0, 5],
    ),
    nested(
        "Array(Array(Nullable(String)))",
        &[ONE_ARRAY, ONE_ARRAY, &[1], &[0]],
        &[1, 1, 1],
    ),
    nested(
        "Map(String, Tuple(a Int8, `b c` Array(Float32)))",
        &[ONE_ARRAY, b"\x01k", &[5], ONE_ARRAY, &[0; 4]],
        b"\x01\x01k\x05\x01\0\0\0\0",
    ),
];

/// A block of one row for the function with this index.
fn block(wire: Wire, echo: usize, sample: Sample) -> Vec<u8> {
    let columns = &[sample, SAMPLES[0]][..ECHOES[echo].arguments.len()];
    let mut bytes = match wire {
        Wire::Fast => [columns.len() as u64, 1].map(u64::to_le_bytes).concat(),
        Wire::Portable => [
            b"1\n",
            &[columns.len() as u8][..],
            &b"\x01x".repeat(columns.len()),
        ]
        .concat(),
        Wire::Released => vec![columns.len() as u8, 1],
    };
    for column in columns {
        let streams = column.streams.concat();
        match wire {
            Wire::Fast => bytes.extend((streams.len() as u64).to_le_bytes()),
            Wire::Portable => {
                push_string(&mut bytes, column.type_name.as_bytes());
                continue;
            }
            Wire::Released => {
                push_string(&mut bytes, b"x");
                push_string(&mut bytes, column.type_name.as_bytes());
            }
        }
        bytes.extend(streams);
    }
    if wire == Wire::Portable {
        bytes.extend(columns.iter().flat_map(|column| column.row));
    }
    bytes
}

/// The indexes of a wire and a function, with each block that they accept.
fn accepted_blocks() -> Vec<([u8; 2], Vec<u8>)> {
    let mut accepted = Vec::new();
    for echo in 0..ECHOES.len() {
        let before = accepted.len();
        for (index, wire) in (0..).zip(WIRES) {
            let blocks = SAMPLES
                .iter()
                .map(|&sample| ([index, echo as u8], block(wire, echo, sample)));
            accepted.extend(
                blocks.filter(|(choice, block)| check_blocks(&[choice, &block[..]].concat())),
            );
        }
        assert!(accepted.len() > before, "function {echo} accepts nothing");
    }
    accepted
}

#[test]
fn every_wire_gives_the_same_values() {
    let mut answered_on_the_fast_wire = 0;
    for (index, echo) in ECHOES.iter().enumerate() {
        for &sample in SAMPLES {
            let [fast, portable, released] = WIRES.map(|wire| {
                answer(
                    wire,
                    echo,
                    Trickle(&block(wire, index, sample), usize::MAX),
                    false,
                )
            });
            assert_eq!(
                portable, released,
                "{} to function {index}",
                sample.type_name
            );
            let sent = DataType::parse(sample.type_name.as_bytes());
            if echo.arguments.len() == 1 && sent == Some(DataType::of(echo.arguments[0].sql_type)) {
                assert_eq!(fast, released, "{}", sample.type_name);
                answered_on_the_fast_wire += usize::from(fast.is_some());
            }
        }
    }
    assert!(
        answered_on_the_fast_wire >= 10,
        "{answered_on_the_fast_wire}"
    );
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
    for (choice, block) in accepted_blocks() {
        for len in 1..block.len() {
            assert!(
                !check_blocks(&[&choice, &block[..len]].concat()),
                "{block:?} at {len}"
            );
        }
    }
}

#[test]
fn damaged_blocks_are_answered_or_refused() {
    let (mut random, mut outcomes) = (Random(1), [0, 0]);
    for ([wire, echo], block) in accepted_blocks() {
        for _ in 0..40 {
            let mut bytes = block.repeat(1 + random.below(2));
            (0..=random.below(2)).for_each(|_| random.damage(&mut bytes));
            bytes.splice(0..0, [wire, echo + (ECHOES.len() * random.below(10)) as u8]);
            outcomes[usize::from(check_blocks(&bytes))] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 500), "{outcomes:?}");
}

#[test]
fn damaged_type_names_are_parsed_or_refused() {
    let mut random = Random(2);
    for Sample {
        type_name: name, ..
    } in SAMPLES
    {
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
