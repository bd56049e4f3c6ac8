//! What recent headers stood for. A topic has few, so nearly every row is one comparison.

/// A power of two. At most half are taken, so that a search soon ends at a free one.
const SLOTS: usize = 512;
/// For the indexes and their count. That is six levels, or three of more than 63 messages each.
const MOST_INDEX_BYTES: usize = 7;

/// All the bytes of a header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key {
    /// An id or a GUID.
    schema: u128,
    /// The indexes, and in the highest byte the header's first.
    indexes: u64,
}

pub struct Recent<T> {
    slots: Box<[(Key, T); SLOTS]>,
    taken: usize,
}

impl Key {
    /// No header has it.
    const NONE: Self = Self {
        schema: 0,
        indexes: u64::MAX,
    };

    /// Gives what follows the header too.
    #[inline(always)]
    pub fn split(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let (&first, rest) = bytes.split_first()?;
        let (schema, rest) = match first {
            0 => (rest.split_first_chunk()).map(|it| (u32::from_le_bytes(*it.0).into(), it.1))?,
            1 => (rest.split_first_chunk()).map(|it| (u128::from_le_bytes(*it.0), it.1))?,
            _ => return None,
        };
        let (indexes, rest) = split_indexes(rest)?;
        let indexes = indexes | u64::from(first) << (8 * MOST_INDEX_BYTES);
        Some((Self { schema, indexes }, rest))
    }

    #[inline(always)]
    fn first_slot(self) -> usize {
        let folded = self.schema as u64 ^ (self.schema >> 64) as u64 ^ self.indexes.swap_bytes();
        // The high bits of a product with the golden ratio depend on all those of the key.
        let mixed = folded.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> (u64::BITS - SLOTS.ilog2())) as usize
    }
}

/// The count and the indexes as one number, and what follows them.
#[inline(always)]
fn split_indexes(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (&zigzag_count, mut rest) = bytes.split_first()?;
    let (mut indexes, mut left) = (u64::from(zigzag_count), zigzag_count / 2);
    for shift in (8..8 * MOST_INDEX_BYTES).step_by(8) {
        if left == 0 {
            break;
        }
        let &byte = rest.split_off_first()?;
        indexes |= u64::from(byte) << shift;
        left -= u8::from(byte < 0x80);
    }
    (left == 0).then_some((indexes, rest))
}

impl<T: Copy + Default> Recent<T> {
    pub fn new() -> Self {
        Self {
            slots: Box::new([(Key::NONE, T::default()); SLOTS]),
            taken: 0,
        }
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<T> {
        let (held, value) = &self.slots[self.slot_for(key)];
        (*held == key).then_some(*value)
    }

    pub fn insert(&mut self, key: Key, value: T) {
        if self.taken == SLOTS / 2 {
            *self = Self::new();
        }
        self.slots[self.slot_for(key)] = (key, value);
        self.taken += 1;
    }

    /// The one that has the key, or else a free one.
    #[inline(always)]
    fn slot_for(&self, key: Key) -> usize {
        let mut slot = key.first_slot();
        while self.slots[slot].0 != key && self.slots[slot].0 != Key::NONE {
            slot = (slot + 1) % SLOTS;
        }
        slot
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::framing::header::{self, Header};

    fn key(header: &[u8]) -> Key {
        Key::split(header).unwrap().0
    }

    #[test]
    fn headers_that_differ_in_any_one_byte_are_all_remembered() {
        let with_id = vec![0, 0, 0, 0, 0, 4, 0, 0];
        let with_guid = [&[1][..], &[0; 16], &[4, 0, 0]].concat();
        for plain in [with_id, with_guid] {
            for at in (1..plain.len()).filter(|&at| plain[at] == 0) {
                let headers = Vec::from_iter((0..0x80).map(|byte| {
                    let mut header = plain.clone();
                    header[at] = byte;
                    (key(&header), byte)
                }));
                let mut recent = Recent::new();
                (headers.iter()).for_each(|&(key, byte)| recent.insert(key, byte));
                for (key, byte) in headers {
                    assert_eq!(recent.get(key), Some(byte), "byte {at} of {plain:?}");
                    let passed = (SLOTS + recent.slot_for(key) - key.first_slot()) % SLOTS;
                    assert!(passed < 4, "{passed} slots for byte {at} of {plain:?}");
                }
            }
        }
    }

    #[test]
    fn an_id_is_not_the_guid_that_starts_with_its_bytes() {
        let guid = [&[1, 0, 0, 0, 7][..], &[0; 12], &[0]].concat();
        assert!(key(&[0, 0, 0, 0, 7, 0]) != key(&guid));
    }

    #[test]
    fn more_headers_than_slots_are_never_mistaken_for_each_other() {
        let of_id = |id: u32| key(&[&[0][..], &id.to_be_bytes(), &[0]].concat());
        let mut recent = Recent::new();
        for id in 1..5 * SLOTS as u32 {
            assert_eq!(recent.get(of_id(id)), None);
            recent.insert(of_id(id), id);
            assert_eq!(recent.get(of_id(id)), Some(id));
            assert!(recent.get(of_id(id / 2)).is_none_or(|it| it == id / 2));
        }
    }

    #[test]
    fn a_key_ends_where_its_header_does() {
        let kept: [&[u32]; 7] = [&[], &[0], &[64], &[0, 0], &[9000], &[64; 3], &[1; 6]];
        let too_long: [&[u32]; 2] = [&[1; 7], &[64; 4]];
        let mut keys = Vec::new();
        for indexes in kept.iter().chain(&too_long) {
            let mut bytes = Vec::new();
            header::write(7, indexes, &mut bytes);
            let header_bytes = bytes.len();
            bytes.extend(b"\x08\x01");
            let Some((key, message)) = Key::split(&bytes) else {
                assert!(too_long.contains(indexes), "{indexes:?}");
                continue;
            };
            assert_eq!(message, Header::read(&bytes).unwrap().message);
            assert!((0..header_bytes).all(|end| Key::split(&bytes[..end]).is_none()));
            assert!(!keys.contains(&key), "{indexes:?}");
            keys.push(key);
        }
        assert_eq!(keys.len(), kept.len());
    }
}
