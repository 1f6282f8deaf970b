//! A session in memory, for calls that ran long ago. The norms judge each as they would in the guard, and it then joins
//! the history whatever they said. No check is carried out, and no store is opened.

use std::time::Instant;

use ddic_engine::{Bundle, Check, Decision, Known, Pii, Request, Status, Value};
use meld_json::Json;

use super::log::Version;
use super::row::{CallRow, MAX_KEPT_BYTES, Row, Stored, StoredStatus};
use super::{State, USER_SAYS};
use crate::call::{Call, Decided, Pending, Severity, is_final};
use crate::judgement::Finding;
use crate::judging::DEADLINE;
use crate::lookup::{Fetcher, Sources};
use crate::objection::Objection;
use crate::redact::{Hidden, Redactor};
use crate::screen::mask;
use crate::secrets::Secrets;
use crate::wording;

/// The calls and events so far.
#[derive(Default)]
pub struct Rehearsal {
    /// `None` if what came before is unknown.
    state: Option<State>,
    count: u64,
}

/// A call whose end is still to be reported.
pub struct Unreported {
    number: u64,
    actions: Vec<String>,
}

/// What the norms say of a call. All its texts are masked.
pub struct Rehearsed<'rules> {
    /// FORBIDDEN is all that nobody can approve.
    pub decision: Decision,
    /// Why it is not PERMITTED.
    pub findings: Vec<Finding>,
    /// The action and its arguments, unless it is PERMITTED.
    pub call: String,
    /// The checks that it would have had to pass.
    pub checks: Vec<Check<'rules>>,
}

impl Rehearsal {
    /// One in which nothing has happened. In the default one, `calls` is unknown.
    pub fn empty() -> Rehearsal {
        Rehearsal { state: Some(State::default()), count: 0 }
    }

    /// A text that is no rule's own, as it may be shown.
    pub fn masked(text: &str) -> String {
        mask(text, Pii::ALL).into_owned()
    }

    /// Judges a call, unless a record cannot be fetched, and adds it.
    pub fn call<'rules>(
        &mut self,
        mut call: Call<'rules>,
        time: Option<i64>,
        sources: &Sources,
    ) -> (Result<Rehearsed<'rules>, String>, Unreported) {
        let pending = std::mem::take(&mut call.pending);
        let settled = self.settle(&call, &pending, time, sources);
        let mut row = pending.row(call.identity.tool.agent());
        // A tool of that name must not speak for the user.
        if call.identity.tool.action() == USER_SAYS || row.effects.iter().any(|it| it.action == USER_SAYS) {
            row.effects.clear();
        }
        (settled.map(|call| Rehearsed::of(&call)), self.add(row, time))
    }

    /// Adds what the host saw.
    pub fn event(&mut self, rules: &Bundle, event: &Request<'_>, time: Option<i64>) {
        self.add(CallRow::of_event(Some(rules), event), time);
    }

    /// Says how a call ended.
    pub fn report(&mut self, rules: &Bundle, call: Unreported, status: Status, result: Option<&Value<'_>>) {
        let mut room = MAX_KEPT_BYTES;
        let results = call.actions.into_iter().filter_map(|action| {
            let result = Stored::cut(rules.kept_result(&action, result?), &mut room);
            Some((action, result))
        });
        let row =
            Row::Report { record: call.number, status: StoredStatus(status), results: results.collect() };
        if let Some(state) = &mut self.state {
            state.apply(row, Version::default(), 0);
        }
    }

    fn settle<'rules>(
        &mut self,
        call: &Call<'rules>,
        pending: &Pending,
        time: Option<i64>,
        sources: &Sources,
    ) -> Result<Call<'rules>, String> {
        let mut fetcher = Fetcher::new(sources, &pending.lookups);
        loop {
            let history = self.state.as_mut().and_then(State::history);
            let (mut settled, mut needs) = call.settle(pending, (time, history, &fetcher.records));
            needs.retain(|need| fetcher.can_fetch(need));
            if needs.is_empty() {
                return Ok(settled);
            }
            match fetcher.fetch(needs, Instant::now() + DEADLINE) {
                Ok(()) => {}
                Err(Objection::TooManyLookups) => {
                    settled.denials.push(Objection::TooManyLookups);
                    return Ok(settled);
                }
                Err(failure) => return Err(wording::of_objection(&failure, &Secrets::default()).message),
            }
        }
    }

    fn add(&mut self, row: CallRow, time: Option<i64>) -> Unreported {
        self.count += 1;
        let mut actions: Vec<String> = row.effects.iter().map(|effect| effect.action.clone()).collect();
        actions.sort_unstable();
        actions.dedup();
        if let Some(state) = &mut self.state {
            let first = state.history().map_or(0, |history| history.calls().len());
            let status = if row.is_event { Status::Ok } else { Status::Unknown };
            state.apply(Row::Call(CallRow { record: self.count, ..row }), Version::default(), 0);
            // Unlike the guard's calls, these have no record, and perhaps no time.
            for position in first.. {
                let Some(call) = state.history().and_then(|it| it.finish(position, status, Known::Nothing))
                else {
                    break;
                };
                (call.record, call.time) = (None, time);
            }
        }
        Unreported { number: self.count, actions }
    }
}

impl<'rules> Rehearsed<'rules> {
    fn of(call: &Call<'rules>) -> Rehearsed<'rules> {
        let secrets = Secrets::default();
        let hidden = Hidden { kinds: call.rules.screened_kinds(), secrets: &secrets };
        let own = call.denials.iter().filter(|denial| !matches!(denial, Objection::Check(..)));
        let mut denials: Vec<Finding> = own.map(|denial| wording::of_objection(denial, &secrets)).collect();
        let (mut doubts, mut checks) = (Vec::new(), call.tool_checks.clone());
        for Decided { request, explanation, by_norms } in call.decided(Severity::Checked) {
            let grounds = by_norms.as_ref().filter(|alone| is_final(alone)).unwrap_or(explanation);
            let findings = if is_final(grounds) { &mut denials } else { &mut doubts };
            findings.extend(wording::of_verdict(request, grounds, (hidden, true)));
            checks.extend(&explanation.checks);
        }
        checks.sort_unstable_by_key(Check::index);
        checks.dedup();
        let (decision, findings) = match (denials.is_empty(), call.is_undecidable) {
            (false, _) => (Decision::Forbidden, denials),
            (true, true) => (Decision::Undecidable, doubts),
            (true, false) => {
                return Rehearsed {
                    decision: Decision::Permitted,
                    findings: doubts,
                    call: String::new(),
                    checks,
                };
            }
        };
        if decision == Decision::Forbidden {
            checks.clear();
        }
        let tool = Redactor::cutting(hidden).request(&call.identity.tool);
        let arguments = match tool.arguments() {
            [] => meld_json::to_string(&Json(tool.named_arguments())),
            items => meld_json::to_string(&Json(&Value::List(items.to_vec()))),
        };
        Rehearsed {
            decision,
            findings,
            call: format!("{} {}", tool.action(), arguments.unwrap_or_default()),
            checks,
        }
    }
}
