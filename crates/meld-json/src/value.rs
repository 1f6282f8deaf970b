//! The shapes that requests and plans are made of.

use std::borrow::Cow;
use std::collections::HashSet;

use ddic_engine::{Entry, Number, Value, normalize};
use serde::de::{self, MapAccess, SeqAccess};

use crate::Error;
use crate::error::shown;
use crate::reader::{Reader, Scalar, Shape, read};

/// Reads any one JSON value. Booleans become the texts `true` and `false`.
///
/// # Errors
///
/// When it is not JSON, repeats a key, has a number that cannot be held exactly, or is past a limit.
pub fn read_value(bytes: &[u8]) -> Result<Value<'_>, Error> {
    read(bytes, Any)
}

/// Any value.
#[derive(Clone, Copy)]
pub(crate) struct Any;

impl<'a> Shape<'a> for Any {
    type Output = Value<'a>;

    fn rule(&self) -> String {
        "there must be a value".to_owned()
    }

    fn scalar<E: de::Error>(self, scalar: Scalar<'a>) -> Result<Value<'a>, E> {
        Ok(match scalar {
            Scalar::Null => Value::Null,
            Scalar::Boolean(value) => value.into(),
            Scalar::Number(number) => Value::Number(number),
            Scalar::Text(text) => Value::Text(text),
        })
    }

    fn list<A: SeqAccess<'a>>(self, reader: &mut Reader, items: A) -> Result<Value<'a>, A::Error> {
        List("a list", Any).list(reader, items).map(Value::List)
    }

    fn map<A: MapAccess<'a>>(self, reader: &mut Reader, entries: A) -> Result<Value<'a>, A::Error> {
        Map("a map").map(reader, entries).map(Value::Map)
    }
}

/// A string, and what messages call it.
#[derive(Clone, Copy)]
pub(crate) struct Text(pub(crate) &'static str);

pub(crate) const KEY: Text = Text("a key");

impl<'a> Shape<'a> for Text {
    type Output = Cow<'a, str>;

    fn rule(&self) -> String {
        format!("{} must be text", self.0)
    }

    fn scalar<E: de::Error>(self, scalar: Scalar<'a>) -> Result<Cow<'a, str>, E> {
        match scalar {
            Scalar::Text(text) => Ok(text),
            other => Err(self.mismatch(other.kind())),
        }
    }
}

/// A number, and what messages call it.
pub(crate) struct Numeric(pub(crate) &'static str);

impl<'a> Shape<'a> for Numeric {
    type Output = Number;

    fn rule(&self) -> String {
        format!("{} must be a number", self.0)
    }

    fn scalar<E: de::Error>(self, scalar: Scalar<'a>) -> Result<Number, E> {
        match scalar {
            Scalar::Number(number) => Ok(number),
            other => Err(self.mismatch(other.kind())),
        }
    }
}

/// A list: what messages call it, and the shape of its items.
pub(crate) struct List<S>(pub(crate) &'static str, pub(crate) S);

impl<'a, S: Shape<'a> + Copy> Shape<'a> for List<S> {
    type Output = Vec<S::Output>;

    fn rule(&self) -> String {
        format!("{} must be a list", self.0)
    }

    fn list<A: SeqAccess<'a>>(self, reader: &mut Reader, mut items: A) -> Result<Self::Output, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(reader.expect(self.1))? {
            list.push(item);
        }
        Ok(list)
    }
}

/// A map with any keys, and what messages call it.
pub(crate) struct Map(pub(crate) &'static str);

impl<'a> Shape<'a> for Map {
    type Output = Vec<Entry<'a>>;

    fn rule(&self) -> String {
        format!("{} must be a map", self.0)
    }

    fn map<A: MapAccess<'a>>(self, reader: &mut Reader, mut entries: A) -> Result<Self::Output, A::Error> {
        let mut map = Vec::new();
        while let Some(key) = entries.next_key_seed(reader.expect(KEY))? {
            map.push((key, entries.next_value_seed(reader.expect(Any))?));
        }
        match repeated_key(&map) {
            Some(key) => Err(duplicate(key)),
            None => Ok(map),
        }
    }
}

/// The first key that equals an earlier one in NFC.
fn repeated_key<'map>(map: &'map [Entry<'_>]) -> Option<&'map str> {
    // Up to here, comparing all pairs is quicker than hashing.
    const FEW: usize = 8;
    let mut keys = map.iter().map(|(key, _)| key.as_ref());
    if map.len() <= FEW && keys.clone().all(str::is_ascii) {
        let is_repeat = |&(index, key): &(usize, &str)| map[..index].iter().any(|(other, _)| other == key);
        return keys.enumerate().find(is_repeat).map(|(_, key)| key);
    }
    let mut seen = HashSet::with_capacity(map.len());
    keys.find(|key| !seen.insert(normalize(key)))
}

pub(crate) fn duplicate<E: de::Error>(key: &str) -> E {
    E::custom(format_args!("the key `{}` is given twice", shown(key)))
}
