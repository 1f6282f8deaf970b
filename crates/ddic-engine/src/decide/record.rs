//! Maps that are not plain values: an earlier call, its arguments by name, and a map of which only parts were kept.

use std::borrow::Cow;

use super::EvalContext;
use super::fault::Problem;
use super::frames::weight;
use super::note::Note;
use super::operand::{Found, Gap, Item, Operand};
use crate::expr::Expr;
use crate::format::catalog::Signature;
use crate::history::call::Part;
use crate::{EarlierCall, Known, TextType, Value, normalize};

const KEYS_OF_A_CALL: [&str; 6] = ["action", "agent", "args", "result", "status", "time"];

#[derive(Clone, Copy)]
pub(super) enum Record<'a> {
    /// With its position in the history.
    Call(u32, &'a EarlierCall),
    Arguments(&'a EarlierCall, &'a Signature),
    Entries(&'a [(String, Known)]),
}

impl Record<'_> {
    /// Whether it is the very same.
    pub(super) fn is(self, other: Record<'_>) -> bool {
        match (self, other) {
            (Record::Call(one, _), Record::Call(other, _)) => one == other,
            (Record::Arguments(one, _), Record::Arguments(other, _)) => std::ptr::eq(one, other),
            (Record::Entries(one), Record::Entries(other)) => std::ptr::eq(one, other),
            _ => false,
        }
    }
}

impl<'a> EvalContext<'a> {
    pub(super) fn found(&self, source: &'a Expr, part: Part<'a>, text_type: TextType) -> Found<'a> {
        match part {
            Part::Absent => Err(Gap::absent(source)),
            Part::Unknown => Err(Gap::unknown(source, Problem::NotKept)),
            Part::Value(value) => Operand::given(source, Ok(value), text_type),
            Part::Entries(entries) => Ok(Operand::Record(Record::Entries(entries))),
            Part::Items(items) => {
                self.charge_always(source, || items.len())?;
                let item =
                    |known: &'a Known| Item::certain(self.found(source, Part::of(known), TextType::Plain));
                Ok(Operand::Built(items.iter().map(item).collect()))
            }
        }
    }

    /// `key` is in NFC.
    pub(super) fn entry_of(&self, source: &'a Expr, record: Record<'a>, key: &str) -> Found<'a> {
        let text = |text: &'a str| Ok(Operand::text(text.into(), TextType::Plain));
        match (record, key) {
            (Record::Call(_, call), "agent") => text(&call.agent),
            (Record::Call(_, call), "action") => text(&call.action),
            (Record::Call(_, call), "status") => text(call.status.as_str()),
            (Record::Call(_, call), "time") => {
                call.time.map(Operand::number).ok_or(Gap::unknown(source, Problem::NotKept))
            }
            (Record::Call(_, call), "result") => self.found(source, Part::of(&call.result), TextType::Plain),
            (Record::Call(_, call), "args") => {
                let signature = self.bundle.signature_of(call, self.vocabulary);
                if call.arguments == Known::Nothing || call.has_nameless_argument(signature) {
                    return self.found(source, Part::of(&call.arguments), TextType::Plain);
                }
                Ok(Operand::Record(Record::Arguments(call, signature)))
            }
            (Record::Call(..), _) => Err(Gap::absent(source)),
            (Record::Arguments(call, signature), _) => {
                if let Known::Whole(Value::Map(entries)) = &call.arguments {
                    self.charge(source, || entries.len() / 4)?;
                }
                self.found(source, call.named_argument(key, signature), signature.text_type_of(key))
            }
            (Record::Entries(entries), _) => {
                self.found(source, Part::Entries(entries).entry(key), TextType::Plain)
            }
        }
    }

    /// In no order, and not in NFC.
    pub(super) fn keys_of(&self, source: &'a Expr, record: Record<'a>) -> Result<Vec<&'a str>, Gap<'a>> {
        match record {
            Record::Call(..) => Ok(KEYS_OF_A_CALL.to_vec()),
            Record::Arguments(EarlierCall { arguments: Known::Whole(Value::Map(entries)), .. }, _) => {
                Ok(entries.iter().map(|(key, _)| &**key).collect())
            }
            Record::Arguments(call, signature) if let Some(count) = call.positional_count() => {
                Ok(signature.parameters.iter().take(count).map(|parameter| &*parameter.name).collect())
            }
            _ => Err(Gap::unknown(source, Problem::NotKept)),
        }
    }

    /// The record as one value, in which whatever is absent or unknown is null.
    pub(super) fn flatten_record(&self, source: &'a Expr, record: Record<'a>) -> Result<Value<'a>, Gap<'a>> {
        let mut entries = Vec::new();
        for key in self.keys_of(source, record)? {
            let value =
                self.entry_of(source, record, &normalize(key)).and_then(|it| self.flatten(source, it));
            self.charge_always(source, || value.as_deref().map_or(1, weight))?;
            entries.push((key.into(), value.map_or(Value::Null, Cow::into_owned)));
        }
        Ok(Value::Map(entries))
    }

    /// `(lookup table key)`.
    pub(super) fn look_up_record(&self, call: &'a Expr, table: &'a Expr, key: &'a Expr) -> Found<'a> {
        let (name, given) = (self.operand(table), self.operand(key));
        let (name, given) = (name.map_err(Gap::into_unknown)?, given.map_err(Gap::into_unknown)?);
        let (table, key) = (normalize(name.as_text(table)?), given.as_key(key)?);
        self.charge_text(call, &key)?;
        let record = self.facts().and_then(|facts| facts.lookups.get(&table, &key));
        self.note(|| Note::Record {
            table: table.into_owned(),
            key: key.into_owned(),
            exists: record.map(|record| *record != Value::Null),
        });
        match record {
            None => Err(Gap::unknown(call, Problem::NotFetched)),
            Some(Value::Null) => Err(Gap { problem: Problem::Stated("does not exist"), ..Gap::absent(call) }),
            Some(record) => Ok(Operand::Plain(Cow::Borrowed(record), TextType::Plain)),
        }
    }
}
