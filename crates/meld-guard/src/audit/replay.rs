//! Putting recorded requests to other rules.

use ddic_engine::Bundle;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::left_out;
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
    /// Whether the rules read a history, records or context that the trail does not keep. Then `after` tells nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cannot_tell: bool,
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
            let mut asked = meld_json::read_request(request.get().as_bytes()).ok()?.time(self.time.seconds());
            asked.facts_mut().session = self.session.as_deref().map(Into::into);
            let evaluation = rules.evaluate(&asked);
            let after = Ruling::of(&evaluation.explain());
            let differs = after.decision != before.decision || after.checks != before.checks;
            let may_lack = self.session.is_some() && rules.reads_history() || !evaluation.needs().is_empty();
            let cannot_tell = may_lack && evaluation.depends_on_facts() && evaluation.is_open()
                || left_out::is_needed(&asked, rules);
            let change = Change { record: self.number, request, redacted, cannot_tell, before, after };
            Some((differs || cannot_tell).then_some(change))
        });
        replayed.collect()
    }
}
