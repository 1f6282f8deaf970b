//! The effects that cannot be decided until the guard has the time, the session's history, or some records.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use ddic_engine::{Facts, History, Lookups, Need, Request};

use super::Call;
use super::effects::{Effects, Placement};
use crate::objection::Objection;
use crate::session::is_id;
use crate::session::log::short_hash;
use crate::session::row::CallRow;

#[derive(Clone)]
pub(super) struct Deferred {
    pub(super) request: Arc<Request<'static>>,
    /// Among the call's effects.
    pub(super) index: usize,
    /// It is the tool itself, which counts only as far as a rule names it.
    pub(super) is_by_name: bool,
}

/// What a call has that bears on its session and its facts.
#[derive(Clone, Default)]
pub(crate) struct Pending {
    pub(super) deferred: Vec<Deferred>,
    /// The records that came with the request.
    pub(crate) lookups: Lookups,
    /// Only in a session.
    pub(super) effects: Effects,
    ticket: Option<String>,
    pub(crate) gateway: Option<String>,
}

impl Pending {
    /// The call as its session's log keeps it, but for its record and time.
    pub(crate) fn row(&self, agent: &str) -> CallRow {
        CallRow {
            agent: agent.to_owned(),
            ticket: self.ticket.clone(),
            effects: self.effects.rows(),
            ..CallRow::default()
        }
    }
}

#[doc(hidden)]
impl<'rules> Call<'rules> {
    /// What a request has that no guard takes.
    pub fn fault_in(request: &Request<'_>) -> Option<&'static str> {
        let facts = request.facts()?;
        if facts.time.is_some() || facts.history.is_some() {
            return Some("the guard supplies `time` and `history` itself");
        }
        facts.session.as_deref().filter(|id| !is_id(id)).map(|_| "a `session` has 1 to 1,024 bytes")
    }

    /// Gives the host's own id for the call, by which it will be reported.
    pub fn ticket(mut self, id: impl AsRef<str>) -> Call<'rules> {
        self.pending.ticket = Some(short_hash(id.as_ref()));
        self
    }

    /// Names the gateway that makes the call. No other can report it.
    pub fn gateway(mut self, name: Option<&str>) -> Call<'rules> {
        self.pending.gateway = name.map(str::to_owned);
        self
    }

    /// Denies the call, whatever the rules say.
    pub fn forbid(&mut self, cause: &str) {
        crate::judgement::note(&mut self.denials, Objection::Forbidden(cause.to_owned()));
    }

    /// How many effects have been added.
    pub fn effect_count(&self) -> usize {
        self.effect_count
    }

    /// Says how the first effects stand to each other.
    pub fn place_effects(&mut self, placements: Vec<Placement>) {
        self.pending.effects.place(placements);
    }

    /// What the effect at `index` would see in a session that has no earlier call.
    pub fn history_within(&self, index: usize, time: i64) -> History {
        let mut history = History::new();
        self.pending.effects.siblings(0, Some(time)).show_to(index, &mut history, self.rules);
        history
    }

    /// Whether judging it needs the time, its session's history or some records.
    pub fn is_deferred(&self) -> bool {
        !self.pending.deferred.is_empty()
    }
}

impl<'rules> Call<'rules> {
    /// The call with all of `pending` decided, and the records that it still needs. `history` is left as it was.
    pub(crate) fn settle(
        &self,
        pending: &Pending,
        (time, mut history, records): (Option<i64>, Option<&mut History>, &Lookups),
    ) -> (Call<'rules>, BTreeSet<Need>) {
        let (mut call, mut needs) = (Call { reads_facts: true, ..self.clone() }, BTreeSet::new());
        let mut without_itself: History;
        if let (Some(record), Some(whole)) = (self.resumes, &history) {
            without_itself = whole.without(|call| call.record == Some(record));
            history = Some(&mut without_itself);
        }
        let length = history.as_mut().map_or(0, |history| {
            history.prepare(self.rules);
            history.calls().len()
        });
        let mut siblings = pending.effects.siblings(length, time);
        for Deferred { request, index, is_by_name } in &pending.deferred {
            if history.as_mut().is_some_and(|history| !siblings.show_to(*index, history, self.rules)) {
                call.denials.push(Objection::TooManyEffects);
                break;
            }
            let facts = Facts {
                time,
                session: self.identity.session.as_deref().map(Cow::Borrowed),
                history: history.as_deref().map(Cow::Borrowed),
                lookups: Cow::Borrowed(records),
            };
            let evaluation = self.rules.evaluate_with(request, &facts);
            if call.decide(&evaluation, request, *is_by_name, || request.clone()) {
                needs.extend(evaluation.needs());
            }
        }
        history.into_iter().for_each(|history| history.truncate(length));
        (call, needs)
    }
}
