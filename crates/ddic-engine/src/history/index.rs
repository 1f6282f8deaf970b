//! For each query, the rows of a history by the values that the query compares.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::call::{EarlierCall, Part};
use super::query::{Candidate, Selector};
use super::rows::{Row, add_up};
use crate::decide::Truth;
use crate::format::ids::QueryId;
use crate::{Bundle, TextType, Value};

#[derive(Clone)]
pub(crate) struct Index {
    /// The digest of the rules.
    rules: u128,
    /// So many calls are in it.
    pub(crate) length: usize,
    /// Those of them that have ended since.
    changed: Vec<usize>,
    /// For each vocabulary and then each query, that of its calls and that of its `:since`.
    tables: Vec<[Table; 2]>,
    query_count: usize,
}

/// The calls that fit one selector's patterns, or may.
#[derive(Clone, Default)]
pub(crate) struct Table {
    /// What the first call with a key had at the compared places. Values of two kinds are neither equal nor unequal.
    kinds: Option<Kinds>,
    by_key: HashMap<SmallVec<[u8; 24]>, Bucket>,
    /// The positions of the calls that have no key, or one of other kinds.
    pub(crate) irregular: Vec<u32>,
    pub(crate) all: Vec<u32>,
}

#[derive(Clone, Default)]
struct Bucket {
    rows: SmallVec<[Row; 1]>,
    /// The first row whose totals are wrong.
    stale: Option<usize>,
}

/// For each value, how it is spelt; or `None` for a number.
type Kinds = SmallVec<[Option<TextType>; 4]>;

/// Bytes that are the same exactly if the values are equal.
#[derive(Default)]
struct Key(SmallVec<[u8; 24]>);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}

impl Key {
    /// Gives the value's kind, unless it cannot be part of a key.
    fn push(&mut self, value: &Value<'_>, text_type: TextType) -> Option<Option<TextType>> {
        match value {
            Value::Number(number) => {
                number.hash(self);
                Some(None)
            }
            Value::Text(text) => {
                self.write(text_type.canonical(text)?.as_bytes());
                // No UTF-8 has this byte.
                self.write_u8(0xff);
                Some(Some(text_type))
            }
            _ => None,
        }
    }
}

impl Table {
    /// The rows of the regular calls that have these values. `None` if others may have them too.
    pub(crate) fn rows_with<'value>(
        &self,
        values: impl Iterator<Item = Option<(&'value Value<'value>, TextType)>>,
    ) -> Option<&[Row]> {
        let Some(kinds) = &self.kinds else { return Some(&[]) };
        let mut key = Key::default();
        for (value, &kind) in values.zip(kinds) {
            let ((value, own_type), text_type) = (value?, kind.unwrap_or_default());
            if (own_type != TextType::Plain && own_type != text_type) || key.push(value, text_type)? != kind {
                return None;
            }
        }
        Some(self.by_key.get(&key.0).map_or(&[], |bucket| &bucket.rows))
    }

    /// Where a call belongs, unless it is irregular.
    fn bucket(&mut self, candidate: &Candidate<'_>, selector: &Selector) -> Option<&mut Bucket> {
        let (mut key, mut kinds) = (Key::default(), Kinds::new());
        for place in &selector.compared {
            let (Part::Value(value), text_type) = candidate.call.at(place, candidate.signature()) else {
                return None;
            };
            kinds.push(key.push(value, text_type)?);
        }
        let is_regular = *self.kinds.get_or_insert_with(|| kinds.clone()) == kinds;
        is_regular.then(|| self.by_key.entry(key.0).or_default())
    }

    fn push(&mut self, candidate: &Candidate<'_>, selector: &Selector, row: Row) {
        self.all.push(row.position);
        let Some(Bucket { rows, .. }) = self.bucket(candidate, selector) else {
            return self.irregular.push(row.position);
        };
        let index = rows.len();
        rows.push(row);
        add_up(rows, index);
    }

    fn replace(&mut self, candidate: &Candidate<'_>, selector: &Selector, row: Row) {
        let Some(Bucket { rows, stale }) = self.bucket(candidate, selector) else { return };
        let index = rows.partition_point(|other| other.position < row.position);
        if let Some(old) = rows.get_mut(index) {
            (*old, *stale) = (row, Some(stale.map_or(index, |first| first.min(index))));
        }
    }

    fn add_up(&mut self, candidate: &Candidate<'_>, selector: &Selector, _: Row) {
        if let Some(bucket) = self.bucket(candidate, selector)
            && let Some(first) = bucket.stale.take()
        {
            add_up(&mut bucket.rows, first);
        }
    }
}

impl Index {
    pub(crate) fn new(rules: &Bundle) -> Index {
        let query_count = rules.catalog.queries.len();
        let tables = vec![Default::default(); query_count * rules.catalog.vocabulary_count() as usize];
        Index { rules: rules.image.digest(), length: 0, changed: Vec::new(), tables, query_count }
    }

    pub(crate) fn is_for(&self, rules: &Bundle) -> bool {
        self.rules == rules.image.digest()
    }

    pub(crate) fn is_current(&self) -> bool {
        self.changed.is_empty()
    }

    pub(crate) fn note_change(&mut self, position: usize) {
        if position < self.length {
            self.changed.push(position);
        }
    }

    pub(crate) fn table(&self, vocabulary: u32, query: QueryId, is_since: bool) -> Option<&Table> {
        self.tables.get(vocabulary as usize * self.query_count + query.index())?.get(usize::from(is_since))
    }

    pub(crate) fn catch_up(&mut self, rules: &Bundle, calls: &[Arc<EarlierCall>]) {
        // All rows are replaced before any is added up, so that many changes to one bucket take one pass.
        let changed = std::mem::take(&mut self.changed);
        self.update(rules, calls, changed.iter().copied(), Table::replace);
        self.update(rules, calls, changed.iter().copied(), Table::add_up);
        self.update(rules, calls, self.length..calls.len(), Table::push);
        self.length = calls.len();
    }

    /// Shows `change` each table that the calls at these positions belong in.
    fn update(
        &mut self,
        rules: &Bundle,
        calls: &[Arc<EarlierCall>],
        positions: impl Iterator<Item = usize>,
        change: impl Fn(&mut Table, &Candidate<'_>, &Selector, Row),
    ) {
        for (position, call) in positions.filter_map(|position| Some((position, calls.get(position)?))) {
            for (vocabulary, tables) in (0..).zip(self.tables.chunks_mut(self.query_count.max(1))) {
                rules.with_candidate(call, vocabulary, |candidate| {
                    for ((query, reads), tables) in
                        rules.catalog.queries.iter().zip(rules.reads()).zip(tables)
                    {
                        for (selector, table) in query.selectors().zip(tables) {
                            let matches = candidate.fits(selector);
                            if matches != Truth::No {
                                let row = Row::new(position, call, matches, selector);
                                let row = row.with_amount(call, &reads.summed, candidate.signature());
                                change(table, candidate, selector, row);
                            }
                        }
                    }
                });
            }
        }
    }
}
