//! Which recorded calls a draft would decide otherwise. No record is fetched, and nothing is written to the store.

use std::time::Instant;

use ddic_engine::Bundle;
use meld_guard::{Change, Event, Filter, Record, Ruling, Secrets, Store, Time};
use serde::Serialize;
use serde_json::value::RawValue;

use super::draft::{Listed, TIME_ALLOWED};
use crate::masking::masked_json;
use crate::service::Service;

const MAX_CALLS: usize = 5_000;
const PAGE: usize = 250;

/// It counts calls, however many effects each has.
#[derive(Default, Serialize)]
pub(super) struct Replay {
    tried: usize,
    /// The time of the oldest of them.
    since: Option<Time>,
    /// Whether the trail has no older calls.
    complete: bool,
    /// The newest first.
    changed: Listed<Changed>,
    /// Those for which the rules read a history, records or context that the trail does not keep.
    cannot_tell: usize,
    /// Those of the rest that were tried on a copy in which something is masked, cut or left out.
    redacted: usize,
    /// Why the trail could not be read further.
    fault: Option<String>,
}

#[derive(Serialize)]
struct Changed {
    record: u64,
    time: Time,
    request: Box<RawValue>,
    redacted: bool,
    before: Ruling,
    after: Ruling,
}

/// Puts the latest calls to both. What was recorded may have come from yet other rules, so it is no measure.
pub(super) fn replay(in_force: &Bundle, draft: &Bundle, service: &Service) -> Replay {
    let mut replay = Replay::default();
    let read = replay.read(&mut service.guard.store(), [in_force, draft], &service.vault.masks());
    replay.fault = read.err().map(|error| error.to_string());
    replay
}

impl Replay {
    fn read(
        &mut self,
        store: &mut Store,
        rules: [&Bundle; 2],
        secrets: &Secrets,
    ) -> Result<(), meld_guard::Error> {
        let (mut filter, start) = (Filter::default(), Instant::now());
        (filter.event, filter.limit) = (Some(Event::Call), Some(PAGE));
        self.complete = !store.exists()?;
        while !self.complete && start.elapsed() < TIME_ALLOWED {
            let page = store.search(&filter)?;
            for record in &page.records {
                if self.tried == MAX_CALLS || start.elapsed() >= TIME_ALLOWED {
                    return Ok(());
                }
                self.try_call(record, rules, secrets);
            }
            (self.complete, filter.before) = (page.next.is_none(), page.next);
        }
        Ok(())
    }

    fn try_call(&mut self, record: &Record, rules: [&Bundle; 2], secrets: &Secrets) {
        let [in_force, draft] = rules.map(|rules| record.replay(rules));
        // A call that could not be read never reached the rules.
        if in_force.is_empty() {
            return;
        }
        (self.tried, self.since) = (self.tried + 1, Some(record.time));
        let is_untold =
            |change: &Option<Change<'_>>| change.as_ref().is_some_and(|change| change.cannot_tell);
        let requests = || in_force.iter().zip(&draft);
        let mut told = requests().filter(|(old, new)| !is_untold(old) && !is_untold(new));
        match told.find_map(|(old, new)| difference(old.as_ref(), new.as_ref())) {
            Some((change, before, after)) => self.changed.push(|| {
                let request = masked_json(change.request.to_owned(), secrets).ok()?;
                let (before, after, redacted) = (before.clone(), after.clone(), change.redacted);
                Some(Changed { record: record.number, time: record.time, request, redacted, before, after })
            }),
            None if in_force.iter().chain(&draft).any(is_untold) => return self.cannot_tell += 1,
            None => {}
        }
        let lacks_effects = record.effect_count.is_some_and(|count| count > record.effects.len());
        let is_redacted =
            record.redacted || lacks_effects || record.effects.iter().any(|effect| effect.redacted);
        self.redacted += usize::from(is_redacted);
    }
}

/// What the rules in force and the draft say of one request, if that differs. Each `None` says what was recorded.
fn difference<'a>(
    in_force: Option<&'a Change<'a>>,
    draft: Option<&'a Change<'a>>,
) -> Option<(&'a Change<'a>, &'a Ruling, &'a Ruling)> {
    let change = in_force.or(draft)?;
    let [before, after] = [in_force, draft].map(|it| it.map_or(change.before, |it| &it.after));
    let is_same =
        before.decision == after.decision && (before.checks == after.checks || after.decision == "FORBIDDEN");
    (!is_same).then_some((change, before, after))
}
