//! Arrays, maps and tuples.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

use crate::types::sql_type::{Field, Type};
use crate::types::streams::{Stream, end_array, take_streams};
use crate::{Argument, Error, Output};

/// A `Map(K, V)` as ClickHouse stores it: in order, with any repeated keys, and with no hashing.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pairs<K, V>(pub Vec<(K, V)>);

impl<K, V> Default for Pairs<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K, V> FromIterator<(K, V)> for Pairs<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}

impl<'a, T: Argument<'a>> Argument<'a> for Vec<T> {
    read_directly!();
    const TYPE: Type = Type::Array(&T::TYPE);

    #[inline]
    fn read_sql(streams: &mut [Stream<'a>], row: usize) -> Result<Self, Error> {
        let items = streams[0].items(row);
        T::read_many(&mut streams[1..], items)
    }
}

impl<T: Output> Output for Vec<T> {
    written_directly!();
    const TYPE: Type = Type::Array(&T::TYPE);

    #[inline]
    fn write_sql(&self, streams: &mut [Vec<u8>]) -> Result<(), Error> {
        T::write_many(self, end_array(streams, self.len()))
    }
}

impl<T: Output> Output for [T] {
    written_directly!();
    const TYPE: Type = T::SLICE_TYPE;

    #[inline(always)]
    fn write_sql(&self, streams: &mut [Vec<u8>]) -> Result<(), Error> {
        T::write_slice(self, streams)
    }
}

macro_rules! arrays {
    ($($array:ident<T $(, $hasher:ident)?> $(where T: $($bound:ident),+)?;)*) => {$(
        impl<'a, T: Argument<'a> $($(+ $bound)+)? $(, $hasher: BuildHasher + Default)?> Argument<'a>
            for $array<T $(, $hasher)?>
        {
            type Sql = Vec<T>;

            fn from_sql(items: Vec<T>) -> Result<Self, Error> {
                Ok(items.into_iter().collect())
            }
        }

        impl<T: Output $(, $hasher)?> Output for $array<T $(, $hasher)?> {
            written_directly!();
            const TYPE: Type = Type::Array(&T::TYPE);

            fn write_sql(&self, streams: &mut [Vec<u8>]) -> Result<(), Error> {
                let streams = end_array(streams, self.len());
                self.iter().try_for_each(|item| item.write_sql(streams))
            }
        }
    )*};
}

arrays! {
    VecDeque<T>;
    BTreeSet<T> where T: Ord;
    HashSet<T, S> where T: Eq, Hash;
}

impl<'a, K: Argument<'a>, V: Argument<'a>> Argument<'a> for Pairs<K, V> {
    type Sql = Vec<(K, V)>;
    const TYPE: Type = Type::Map(&K::TYPE, &V::TYPE);

    #[inline]
    fn from_sql(pairs: Vec<(K, V)>) -> Result<Self, Error> {
        Ok(Self(pairs))
    }
}

impl<K: Output, V: Output> Output for Pairs<K, V> {
    written_directly!();
    const TYPE: Type = Type::Map(&K::TYPE, &V::TYPE);

    #[inline]
    fn write_sql(&self, streams: &mut [Vec<u8>]) -> Result<(), Error> {
        self.0.write_sql(streams)
    }
}

macro_rules! maps {
    ($($map:ident<K, V $(, $hasher:ident)?> where K: $($bound:ident),+;)*) => {$(
        impl<'a, K: Argument<'a> $(+ $bound)+, V: Argument<'a> $(, $hasher: BuildHasher + Default)?>
            Argument<'a> for $map<K, V $(, $hasher)?>
        {
            type Sql = Pairs<K, V>;

            fn from_sql(pairs: Pairs<K, V>) -> Result<Self, Error> {
                let mut map = Self::default();
                for (key, value) in pairs.0 {
                    // Of a repeated key, `map[key]` in SQL finds the first.
                    map.entry(key).or_insert(value);
                }
                Ok(map)
            }
        }

        impl<K: Output, V: Output $(, $hasher)?> Output for $map<K, V $(, $hasher)?> {
            written_directly!();
            const TYPE: Type = Type::Map(&K::TYPE, &V::TYPE);

            fn write_sql(&self, streams: &mut [Vec<u8>]) -> Result<(), Error> {
                let streams = end_array(streams, self.len());
                self.iter().try_for_each(|pair| pair.write_sql(streams))
            }
        }
    )*};
}

maps! {
    BTreeMap<K, V> where K: Ord;
    HashMap<K, V, S> where K: Eq, Hash;
}

/// Implements the tuple of all the listed elements, and each shorter one.
macro_rules! tuples {
    () => {};
    ($first:ident $first_value:ident $($element:ident $value:ident)*) => {
        tuples!(@one $first $first_value $($element $value)*);
        tuples!($($element $value)*);
    };
    (@one $($element:ident $value:ident)+) => {
        impl<'a, $($element: Argument<'a>),+> Argument<'a> for ($($element,)+) {
            read_directly!();
            const TYPE: Type = Type::Tuple(&[$(Field { name: "", sql_type: $element::TYPE }),+]);

            #[inline]
            fn read_sql(mut streams: &mut [Stream<'a>], row: usize) -> Result<Self, Error> {
                Ok(($($element::read_sql(take_streams(&mut streams, const { $element::TYPE.streams() }), row)?,)+))
            }
        }

        impl<$($element: Output),+> Output for ($($element,)+) {
            written_directly!();
            const TYPE: Type = Type::Tuple(&[$(Field { name: "", sql_type: $element::TYPE }),+]);

            #[inline]
            fn write_sql(&self, mut streams: &mut [Vec<u8>]) -> Result<(), Error> {
                let ($($value,)+) = self;
                $($value.write_sql(take_streams(&mut streams, const { $element::TYPE.streams() }))?;)+
                Ok(())
            }
        }
    };
}

tuples!(A a B b C c D d E e F f G g H h I i J j K k L l);
