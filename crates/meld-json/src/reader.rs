//! Drives serde_json, keeping the limits and the exact text of numbers.
//!
//! serde_json hands a fraction over as a rounded `f64`, and gives its text only to a caller that asks
//! before knowing what comes next. So a first pass notes which values were rounded, and, if there are
//! any, a second pass asks for the text of just those. Time stays linear at any depth.

use std::borrow::Cow;
use std::fmt;

use ddic_engine::Number;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::Error;
use crate::error::shown;

/// The size of the largest request, plan or value: 16 MiB.
pub const MAX_BYTES: usize = 16 << 20;

/// The deepest nesting of lists and maps, counting the outermost.
pub const MAX_DEPTH: usize = 64;

/// A JSON value that holds no others.
pub(crate) enum Scalar<'a> {
    Null,
    Boolean(bool),
    Number(Number),
    Text(Cow<'a, str>),
}

impl Scalar<'_> {
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Scalar::Null => "null",
            Scalar::Boolean(_) => "a boolean",
            Scalar::Number(_) => "a number",
            Scalar::Text(_) => "text",
        }
    }
}

/// What is expected at one place. Each kind of value is an error unless its method says otherwise.
pub(crate) trait Shape<'a>: Sized {
    type Output;

    /// The rule that a value of another kind breaks, such as `` `agent` must be text``.
    fn rule(&self) -> String;

    fn mismatch<E: de::Error>(&self, found: &str) -> E {
        E::custom(format_args!("{}, not {found}", self.rule()))
    }

    fn scalar<E: de::Error>(self, scalar: Scalar<'a>) -> Result<Self::Output, E> {
        Err(self.mismatch(scalar.kind()))
    }

    fn list<A: SeqAccess<'a>>(self, _reader: &mut Reader, _items: A) -> Result<Self::Output, A::Error> {
        Err(self.mismatch("a list"))
    }

    fn map<A: MapAccess<'a>>(self, _reader: &mut Reader, _entries: A) -> Result<Self::Output, A::Error> {
        Err(self.mismatch("a map"))
    }
}

/// The state of one pass.
#[derive(Default)]
pub(crate) struct Reader {
    depth: usize,
    /// How many values have been asked for, which numbers them alike in both passes.
    count: usize,
    /// The values that this pass got rounded.
    rounded: Vec<usize>,
    /// The values whose text this pass has yet to ask for, last first.
    exact: Vec<usize>,
}

/// Reads all of `bytes` as one `shape`.
pub(crate) fn read<'a, S: Shape<'a> + Copy>(bytes: &'a [u8], shape: S) -> Result<S::Output, Error> {
    let text = decode(bytes)?;
    let mut reader = Reader::default();
    loop {
        let mut parser = serde_json::Deserializer::from_str(text);
        let output = reader.expect(shape).deserialize(&mut parser).and_then(|output| {
            parser.end()?;
            Ok(output)
        });
        if output.is_err() || reader.rounded.is_empty() {
            return output.map_err(|error| Error::from_parser(&error));
        }
        reader.rounded.reverse();
        reader = Reader { exact: reader.rounded, ..Reader::default() };
    }
}

fn decode(bytes: &[u8]) -> Result<&str, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::too_large());
    }
    if matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..]) {
        return Err(Error::new("the JSON is not UTF-8: it looks like UTF-16 or UTF-32"));
    }
    let text = std::str::from_utf8(bytes).map_err(|error| {
        Error::new(format!("the JSON is not UTF-8: byte {} is not valid there", error.valid_up_to() + 1))
    })?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

impl Reader {
    pub(crate) fn expect<S>(&mut self, shape: S) -> Expected<'_, S> {
        Expected { reader: self, shape }
    }

    fn nested<T, E: de::Error>(&mut self, read: impl FnOnce(&mut Reader) -> Result<T, E>) -> Result<T, E> {
        if self.depth == MAX_DEPTH {
            return Err(E::custom(format_args!("lists and maps are nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let output = read(self);
        self.depth -= 1;
        output
    }
}

/// The next value, to be read as `shape`.
pub(crate) struct Expected<'reader, S> {
    reader: &'reader mut Reader,
    shape: S,
}

impl<'a, S: Shape<'a>> DeserializeSeed<'a> for Expected<'_, S> {
    type Value = S::Output;

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<S::Output, D::Error> {
        self.reader.count += 1;
        let count = self.reader.count;
        if self.reader.exact.pop_if(|next| *next == count).is_none() {
            return parser.deserialize_any(self);
        }
        let text = <&RawValue>::deserialize(parser)?.get();
        let number = text.parse().map_err(|error| {
            de::Error::custom(format_args!("cannot read the number `{}`: {error}", shown(text)))
        })?;
        self.shape.scalar(Scalar::Number(number))
    }
}

impl<'a, S: Shape<'a>> Visitor<'a> for Expected<'_, S> {
    type Value = S::Output;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.shape.rule())
    }

    fn visit_unit<E: de::Error>(self) -> Result<S::Output, E> {
        self.shape.scalar(Scalar::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<S::Output, E> {
        self.shape.scalar(Scalar::Boolean(value))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<S::Output, E> {
        self.shape.scalar(Scalar::Number(number.into()))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<S::Output, E> {
        self.shape.scalar(Scalar::Number(number.into()))
    }

    fn visit_f64<E: de::Error>(self, _rounded: f64) -> Result<S::Output, E> {
        // What this pass builds is thrown away, so any number will do.
        self.reader.rounded.push(self.reader.count);
        self.shape.scalar(Scalar::Number(Number::ZERO))
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'a str) -> Result<S::Output, E> {
        self.shape.scalar(Scalar::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<S::Output, E> {
        self.shape.scalar(Scalar::Text(Cow::Owned(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, items: A) -> Result<S::Output, A::Error> {
        self.reader.nested(|reader| self.shape.list(reader, items))
    }

    fn visit_map<A: MapAccess<'a>>(self, entries: A) -> Result<S::Output, A::Error> {
        self.reader.nested(|reader| self.shape.map(reader, entries))
    }
}
