//! What a decision is told beside the call itself: the time, the session, earlier calls, and the host's records.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{History, Request, Value, normalize};

/// Whatever is left out is unknown to the rules.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts<'a> {
    /// In whole seconds since 1970.
    pub time: Option<i64>,
    /// The session's id.
    pub session: Option<Cow<'a, str>>,
    /// The session's earlier calls.
    pub history: Option<Cow<'a, History>>,
    /// Records for `lookup`.
    pub lookups: Cow<'a, Lookups>,
}

impl<'a> Facts<'a> {
    /// Those of a request, borrowed.
    pub fn of(request: &'a Request<'_>) -> Facts<'a> {
        let Some(facts) = request.facts() else { return Facts::default() };
        Facts {
            time: facts.time,
            session: facts.session.as_deref().map(Cow::Borrowed),
            history: facts.history.as_deref().map(Cow::Borrowed),
            lookups: Cow::Borrowed(&facts.lookups),
        }
    }

    pub(crate) fn into_owned(self) -> Facts<'static> {
        Facts {
            time: self.time,
            session: self.session.map(|id| id.into_owned().into()),
            history: self.history.map(|history| Cow::Owned(history.into_owned())),
            lookups: Cow::Owned(self.lookups.into_owned()),
        }
    }
}

/// Records by table and key, both in NFC. Null says that there is no such record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lookups(BTreeMap<String, BTreeMap<String, Arc<Value<'static>>>>);

impl Lookups {
    /// Adds a record, or replaces it.
    pub fn insert(&mut self, table: &str, key: &str, record: Value<'static>) {
        let records = self.0.entry(normalize(table).into_owned()).or_default();
        records.insert(normalize(key).into_owned(), record.into());
    }

    pub(crate) fn get(&self, table: &str, key: &str) -> Option<&Value<'static>> {
        self.0.get(table)?.get(key).map(AsRef::as_ref)
    }

    /// Whether it has no record.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each table, with its keys and records.
    pub fn tables(
        &self,
    ) -> impl Iterator<Item = (&str, impl Iterator<Item = (&str, &Value<'static>)> + Clone)> + Clone {
        self.0
            .iter()
            .map(|(table, records)| (&**table, records.iter().map(|(key, record)| (&**key, &**record))))
    }
}

/// A record that the rules look up, and that the request does not have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Need {
    /// Its table.
    pub table: String,
    /// Its key. A number is written in its shortest decimal form.
    pub key: String,
}
