//! The parser of type names, as ClickHouse prints them.

use std::ops::RangeInclusive;

use super::data_type::{DataType, Scalar};
use crate::types::sql_type::MAX_DEPTH;

impl DataType {
    /// `None` for a name that is malformed, nested too deeply, or of a type that the SDK doesn't read.
    pub fn parse(name: &[u8]) -> Option<Self> {
        let mut parser = Parser { rest: name };
        let parsed = parser.data_type(1)?;
        parser.rest.trim_ascii().is_empty().then_some(parsed)
    }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    rest: &'a [u8],
}

impl<'a> Parser<'a> {
    fn data_type(&mut self, depth: usize) -> Option<DataType> {
        if depth > MAX_DEPTH {
            return None;
        }
        let name = self.word();
        if self.eat(b'(').is_none() {
            return plain(name);
        }
        let array = |item| DataType::Array(Box::new(item));
        let parsed = match name {
            b"Nullable" => match self.data_type(depth + 1)? {
                DataType::Nullable(_) | DataType::Array(_) => return None,
                inner => DataType::Nullable(Box::new(inner)),
            },
            b"Array" => array(self.data_type(depth + 1)?),
            b"Tuple" => DataType::Tuple(self.list(|parser| parser.element(depth + 1))?),
            b"Nested" => array(DataType::Tuple(
                self.list(|parser| parser.element(depth + 1))?,
            )),
            b"Map" => {
                let key = self.data_type(depth + 1)?;
                self.eat(b',')?;
                array(pair(key, self.data_type(depth + 1)?))
            }
            b"SimpleAggregateFunction" => {
                self.word();
                if self.eat(b'(').is_some() {
                    self.list(|parser| parser.number(0..=u64::MAX))?;
                    self.eat(b')')?;
                }
                self.eat(b',')?;
                self.data_type(depth + 1)?
            }
            _ => DataType::Scalar(self.scalar_with_parameters(name)?),
        };
        self.eat(b')')?;
        Some(parsed)
    }

    fn scalar_with_parameters(&mut self, name: &[u8]) -> Option<Scalar> {
        Some(match name {
            b"FixedString" => Scalar::FixedString(self.number(1..=0xff_ffff)?),
            b"Decimal" => {
                let precision = self.number(1..=76)?;
                self.eat(b',')?;
                Scalar::Decimal {
                    precision,
                    scale: self.number(0..=precision)?,
                }
            }
            b"DateTime" => self.quoted(b'\'').map(|_zone| Scalar::DateTime)?,
            b"DateTime64" => {
                let precision = self.number(0..=9)?;
                if self.eat(b',').is_some() {
                    self.quoted(b'\'')?;
                }
                Scalar::DateTime64(precision)
            }
            b"Enum8" => self.variants(1, -128..=127)?,
            b"Enum16" => self.variants(2, i16::MIN..=i16::MAX)?,
            _ => return None,
        })
    }

    fn variants(&mut self, width: usize, values: RangeInclusive<i16>) -> Option<Scalar> {
        let mut variants = self.list(|parser| {
            let name = parser.quoted(b'\'')?;
            parser.eat(b'=')?;
            Some((parser.number(values.clone())?, name))
        })?;
        variants.sort();
        Some(Scalar::Enum { width, variants })
    }

    fn element(&mut self, depth: usize) -> Option<(Vec<u8>, DataType)> {
        let mut ahead = *self;
        let name = match self.rest.trim_ascii_start().first()? {
            b'`' => self.quoted(b'`')?,
            _ if !ahead.word().is_empty() && !ahead.word().is_empty() => self.word().to_vec(),
            _ => Vec::new(),
        };
        Some((name, self.data_type(depth)?))
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(b',').is_some() {
            items.push(item(self)?);
        }
        Some(items)
    }

    fn eat(&mut self, symbol: u8) -> Option<()> {
        self.rest = self.rest.trim_ascii_start().strip_prefix(&[symbol])?;
        Some(())
    }

    fn word(&mut self) -> &'a [u8] {
        let rest = self.rest.trim_ascii_start();
        let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
        let word;
        (word, self.rest) = rest.split_at(rest.iter().take_while(in_word).count());
        word
    }

    fn number<T: std::str::FromStr + PartialOrd>(&mut self, range: RangeInclusive<T>) -> Option<T> {
        str::from_utf8(self.word())
            .ok()?
            .parse()
            .ok()
            .filter(|number| range.contains(number))
    }

    fn quoted(&mut self, quote: u8) -> Option<Vec<u8>> {
        self.eat(quote)?;
        let mut text = Vec::new();
        loop {
            text.push(match *self.rest.split_off_first()? {
                byte if byte == quote => return Some(text),
                b'\\' => match *self.rest.split_off_first()? {
                    b'0' => 0,
                    b'b' => 8,
                    b'f' => 12,
                    b'n' => b'\n',
                    b'r' => b'\r',
                    b't' => b'\t',
                    byte => byte,
                },
                byte => byte,
            });
        }
    }
}

fn pair(first: DataType, second: DataType) -> DataType {
    DataType::Tuple(vec![(Vec::new(), first), (Vec::new(), second)])
}

fn plain(name: &[u8]) -> Option<DataType> {
    let array_of = |item: &[u8]| plain(item).map(|item| DataType::Array(Box::new(item)));
    Some(DataType::Scalar(match name {
        b"Nothing" => Scalar::Nothing,
        b"Bool" => Scalar::Bool,
        b"Float32" => Scalar::Float32,
        b"Float64" => Scalar::Float64,
        b"String" => Scalar::String,
        b"Date" => Scalar::Date,
        b"Date32" => Scalar::Date32,
        b"DateTime" => Scalar::DateTime,
        b"UUID" => Scalar::Uuid,
        b"IPv4" => Scalar::Ipv4,
        b"IPv6" => Scalar::Ipv6,
        b"Point" => return Some(pair(plain(b"Float64")?, plain(b"Float64")?)),
        b"Ring" | b"LineString" => return array_of(b"Point"),
        b"Polygon" | b"MultiLineString" => return array_of(b"Ring"),
        b"MultiPolygon" => return array_of(b"Polygon"),
        _ => {
            let unsigned = name.strip_prefix(b"U");
            let bits = unsigned.unwrap_or(name).strip_prefix(b"Int")?;
            let widths: [&[u8]; 6] = [b"8", b"16", b"32", b"64", b"128", b"256"];
            let width = 1 << widths.iter().position(|known| *known == bits)?;
            Scalar::Integer {
                signed: unsigned.is_none(),
                width,
            }
        }
    }))
}
