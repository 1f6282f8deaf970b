//! One spelling for each JSON value.
//!
//! Stored approvals are tied to this text, so it must never change. It is written as it is read, since a tree of
//! values would take sixteen times the memory of a list of digits.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

/// The same text for JSON that differs only in its spacing and the order of its keys. Unlike a
/// [`Value`](ddic_engine::Value), it tells `true` from `"true"`. Fractions are rounded, so it stands beside a
/// request, and never for one.
pub fn canonical(json: &[u8]) -> String {
    let (mut parser, mut text) = (serde_json::Deserializer::from_slice(json), Vec::new());
    let is_json = Writer(&mut text).deserialize(&mut parser).and_then(|()| parser.end()).is_ok();
    String::from_utf8_lossy(if is_json { &text } else { json }).into_owned()
}

struct Writer<'output>(&'output mut Vec<u8>);

impl Writer<'_> {
    fn scalar<E: de::Error>(self, value: impl Serialize) -> Result<(), E> {
        serde_json::to_writer(self.0, &value).map_err(E::custom)
    }

    /// Puts `bracket` in the place of the last comma.
    fn close(self, bracket: u8) {
        self.0.pop_if(|last| *last == b',');
        self.0.push(bracket);
    }
}

impl<'a> DeserializeSeed<'a> for Writer<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Writer<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.scalar(())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
        self.0.push(b'[');
        while items.next_element_seed(Writer(self.0))?.is_some() {
            self.0.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut sorted: BTreeMap<String, Vec<u8>> = BTreeMap::new();
        while let Some(key) = entries.next_key()? {
            let mut value = Vec::new();
            entries.next_value_seed(Writer(&mut value))?;
            sorted.insert(key, value);
        }
        self.0.push(b'{');
        for (key, value) in sorted {
            Writer(self.0).scalar(key)?;
            self.0.push(b':');
            self.0.extend(value);
            self.0.push(b',');
        }
        self.close(b'}');
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::canonical;

    #[test]
    fn it_is_what_serde_json_writes_with_sorted_keys() {
        for json in [
            r#" { "b": [1, -2, 0.10, 1e3, -0, 18446744073709551616], "a": {"é": null, "Z": true, "": {}} } "#,
            r#"[[], {}, [[","]], "\u0041\n\u007f,", {"a": 1, "a": 2}]"#,
            "7",
        ] {
            let mut tree: serde_json::Value = json.parse().unwrap();
            tree.sort_all_objects();
            assert_eq!(canonical(json.as_bytes()), tree.to_string());
        }
        for broken in ["[1, 2", "1 2", ""] {
            assert_eq!(canonical(broken.as_bytes()), broken);
        }
    }
}
