//! Fetching the records that rules look up.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ddic_engine::{Lookups, Need, Value, normalize};

use crate::objection::Objection;

/// One call may need so many records, in so many rounds.
pub(crate) const MAX_RECORDS: usize = 256;
pub(crate) const MAX_ROUNDS: usize = 16;

/// Gives the record with a key, or null if there is none; or else says why it cannot. It should take no longer than
/// the time that it is given.
pub type Source = Arc<dyn Fn(&str, Duration) -> Result<Value<'static>, String> + Send + Sync>;

/// The source of each table.
#[derive(Clone, Default)]
pub struct Sources(Option<Arc<BTreeMap<String, Source>>>);

impl Sources {
    /// Sets a table's source.
    pub fn insert(&mut self, table: &str, source: Source) {
        Arc::make_mut(self.0.get_or_insert_default()).insert(normalize(table).into_owned(), source);
    }

    /// `table` is in NFC.
    pub fn get(&self, table: &str) -> Option<&Source> {
        self.0.as_ref()?.get(table)
    }
}

/// The records for one call, as its session now is.
pub(crate) struct Fetcher<'a> {
    sources: &'a Sources,
    pub(crate) records: Lookups,
    count: usize,
    rounds: usize,
}

impl Fetcher<'_> {
    /// `given` are the records that came with the request.
    pub(crate) fn new<'a>(sources: &'a Sources, given: &Lookups) -> Fetcher<'a> {
        Fetcher { sources, records: given.clone(), count: 0, rounds: 0 }
    }

    /// A table with no source is unknown.
    pub(crate) fn can_fetch(&self, need: &Need) -> bool {
        self.sources.get(&need.table).is_some()
    }

    #[expect(clippy::result_large_err, reason = "a fetch takes far longer than the copy")]
    pub(crate) fn fetch(&mut self, needs: BTreeSet<Need>, deadline: Instant) -> Result<(), Objection> {
        (self.count, self.rounds) = (self.count + needs.len(), self.rounds + 1);
        if self.count > MAX_RECORDS || self.rounds > MAX_ROUNDS {
            return Err(Objection::TooManyLookups);
        }
        for Need { table, key, .. } in needs {
            let Some(source) = self.sources.get(&table) else { continue };
            let fetched = source(&key, deadline.saturating_duration_since(Instant::now()));
            match fetched {
                Ok(record) if Instant::now() < deadline => self.records.insert(&table, &key, record),
                Ok(_) => {
                    return Err(Objection::LookupFailed { table, key, cause: "it took too long".to_owned() });
                }
                Err(cause) => return Err(Objection::LookupFailed { table, key, cause }),
            }
        }
        Ok(())
    }
}
