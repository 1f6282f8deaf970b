//! Putting recorded requests to other rules.

use ddic_engine::Bundle;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::record::{Record, Ruling};

/// A recorded request that other rules decide otherwise, or put to other kinds of check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Change<'a> {
    /// The number of its record.
    pub record: u64,
    /// The request in JSON.
    pub request: &'a RawValue,
    /// Whether something in it is masked or cut, which may be the cause of the change.
    pub redacted: bool,
    /// What the rules said then.
    pub before: &'a Ruling,
    /// What the other rules say.
    pub after: Ruling,
}

impl Record {
    /// Decides each request of the record again. `None` stands for one that fares as it did.
    pub fn replay<'a>(&'a self, rules: &Bundle) -> Vec<Option<Change<'a>>> {
        let effects = self.effects.iter().map(|effect| (&effect.request, effect.redacted, &effect.verdict));
        let whole =
            if self.effect_count.is_none() { self.request.as_ref().zip(self.verdict.as_ref()) } else { None };
        let requests = effects.chain(whole.map(|(request, verdict)| (request, self.redacted, verdict)));
        let replayed = requests.filter_map(|(request, redacted, before)| {
            // A request that was invalid has nothing to replay.
            let after = Ruling::of(&rules.explain(&meld_json::read_request(request.get().as_bytes()).ok()?));
            let differs = after.decision != before.decision || after.checks != before.checks;
            Some(differs.then_some(Change { record: self.number, request, redacted, before, after }))
        });
        replayed.collect()
    }
}
