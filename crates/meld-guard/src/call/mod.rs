//! A call, and all that can be said of it without the store.

mod checks;
mod content;
mod deciding;
mod deferred;
mod effects;
mod identity;
mod layered;

use std::collections::BTreeSet;
use std::sync::Arc;

use ddic_engine::{
    Bundle, Check, ContextReads, Decision, Explanation, Facts, Norm, Pii, Reason, Request, Value,
};

pub(crate) use deferred::Pending;
pub use effects::Placement;
pub(crate) use identity::Identity;

use crate::charge::Charges;
use crate::digest::Fingerprint;
use crate::objection::Objection;
use crate::session::is_id;

/// How much the norms and checks have to say against a request.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    Plain,
    Checked,
    Held,
    Refused,
}

/// Whether the norms refuse in a way that no person can lift.
pub(crate) fn is_final(explanation: &Explanation<'_>) -> bool {
    let verdict = explanation.before_checks;
    verdict.decision() == Decision::Forbidden
        || matches!(verdict.reason(), Reason::InvalidRequest | Reason::TooManySteps)
}

/// The checks that the guard has surely carried out for a request that it allowed.
fn sure_checks<'rules>(rules: &'rules Bundle, allowed: &Request<'_>) -> Vec<Check<'rules>> {
    if rules.evaluate(allowed).depends_on_facts() { Vec::new() } else { rules.checks_for(allowed) }
}

#[derive(Clone)]
pub(crate) struct Decided<'rules> {
    pub(crate) request: Arc<Request<'static>>,
    pub(crate) explanation: Explanation<'rules>,
    /// What the norms say of an undecidable request, apart from any `requiredContext` key that it lacks.
    pub(crate) by_norms: Option<Explanation<'rules>>,
}

/// One use of a tool, on its way to [`Guard::judge`](crate::Guard::judge). It runs, or is refused, as a whole.
///
/// Its request may name a [session](Request::session) and give [records](Request::lookup). The time and the history are
/// the guard's to supply, and a request that has either is denied.
#[derive(Clone)]
#[must_use]
pub struct Call<'rules> {
    pub(crate) rules: &'rules Bundle,
    pub(crate) identity: Identity,
    pub(crate) is_composite: bool,
    pub(crate) effect_count: usize,
    kept: [Vec<Decided<'rules>>; 4],
    task: Option<String>,
    pub(crate) host_asks: bool,
    /// Whether the store gets only the context that rules read.
    pub(crate) omits_unread_context: bool,
    /// Other rules judge the call too, so it is not held where no norm applies.
    abstains: bool,
    pub(crate) resumes: Option<u64>,
    pub(crate) is_undecidable: bool,
    /// The kinds that the matching screens look for.
    pub(crate) screened: Vec<Pii>,
    /// The prohibitions that might apply to an effect on which the norms cannot decide.
    pub(crate) bans_in_doubt: Vec<Norm<'rules>>,
    /// The checks that name the tool itself, where no effect stands for it.
    pub(crate) tool_checks: Vec<Check<'rules>>,
    /// What the caller answers to the tool's own questions, as the arguments of a request.
    answers: Option<Request<'static>>,
    /// The checks, by index, that have read the tool's own arguments.
    read_tool: BTreeSet<usize>,
    /// The checks that an earlier call has carried out for this one.
    carried_out: Vec<Check<'rules>>,
    pub(crate) charges: Charges<'rules>,
    pub(crate) denials: Vec<Objection>,
    /// Denials that go to a person if they keep coming.
    pub(crate) style_denials: Vec<Objection>,
    pub(crate) holds: Vec<Objection>,
    /// Those of other rules. They hold nothing here, and are shown if something else does.
    pub(crate) other_holds: Vec<Objection>,
    pub(crate) notes: Vec<Objection>,
    /// The checks that ask for a person.
    pub(crate) holding_checks: Vec<Check<'rules>>,
    pub(crate) pending: Pending,
    /// The same call may get another answer later.
    pub(crate) reads_facts: bool,
}

impl<'rules> Call<'rules> {
    /// A call that is one request.
    pub fn new(rules: &'rules Bundle, request: &Request<'_>) -> Call<'rules> {
        Call::of(rules, request.clone().into_owned())
    }

    /// Like [`Call::new`], but makes no copy of the request.
    #[doc(hidden)]
    pub fn of(rules: &'rules Bundle, request: Request<'static>) -> Call<'rules> {
        let mut call = Call { is_composite: false, ..Call::empty(rules, request) };
        let tool = call.identity.tool.clone();
        call.add_effect(&tool, true, || tool.clone());
        call
    }

    /// A call that is one request, and also carries `answers` to questions that the tool has asked. They are no
    /// arguments to the norms. Screens and style gates read them, and the record has them as the context key `key`.
    #[doc(hidden)]
    pub fn with_answers(
        rules: &'rules Bundle,
        request: &Request<'_>,
        key: &'static str,
        answers: Value<'static>,
    ) -> Call<'rules> {
        let mut call = Call::with_effects(rules, &request.clone().context(key, answers.clone()));
        call.is_composite = false;
        call.answers = Some(Request::new("", "").named(key, answers));
        call.effect(request);
        call
    }

    /// A call that follows from one for `allowed`, which the guard has just let through: the address that a
    /// host's name leads to, say. The norms judge it alone, but an approval or a limit that matches both is not asked twice.
    pub fn following(rules: &'rules Bundle, allowed: &Request<'_>, request: &Request<'_>) -> Call<'rules> {
        let carried_out = sure_checks(rules, allowed);
        let mut call = Call { is_composite: false, carried_out, ..Call::with_effects(rules, request) };
        call.effect(request);
        call
    }

    /// A call that is judged by its [effects](Call::effect), and allowed if it has none.
    ///
    /// The norms are not asked about `tool`. It names the agent, it is what the record shows and an approval
    /// covers, and the screens and style gates that match an effect read its arguments too.
    pub fn with_effects(rules: &'rules Bundle, tool: &Request<'_>) -> Call<'rules> {
        Call::empty(rules, tool.clone().into_owned())
    }

    fn empty(rules: &'rules Bundle, mut tool: Request<'static>) -> Call<'rules> {
        let denials = Call::fault_in(&tool).map(Objection::Invalid).into_iter();
        let Facts { session, lookups, .. } = tool.take_facts();
        let mut pending = Pending::default();
        pending.lookups = lookups.into_owned();
        Call {
            rules,
            pending,
            reads_facts: false,
            holding_checks: Vec::new(),
            identity: Identity::new(tool, session.filter(|id| is_id(id)).map(Into::into)),
            is_composite: true,
            effect_count: 0,
            kept: Default::default(),
            task: None,
            host_asks: false,
            omits_unread_context: false,
            abstains: false,
            resumes: None,
            is_undecidable: false,
            screened: Vec::new(),
            bans_in_doubt: Vec::new(),
            tool_checks: Vec::new(),
            answers: None,
            read_tool: BTreeSet::new(),
            carried_out: Vec::new(),
            charges: Charges::default(),
            denials: denials.collect(),
            style_denials: Vec::new(),
            holds: Vec::new(),
            other_holds: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The agent and its roles, as a request for no action.
    #[doc(hidden)]
    pub fn caller(&self) -> Request<'static> {
        let request = Request::new(self.identity.tool.agent().to_owned(), "");
        self.identity.tool.roles().iter().fold(request, |request, role| request.role(role.to_string()))
    }

    /// Names the host's conversation or connection, for a request without the context key `task`.
    /// An approval does not depend on it. If it is the request's session too, an approval depends on that only where
    /// the rules read more than the call.
    pub fn task(mut self, task: impl Into<String>) -> Call<'rules> {
        self.task = Some(task.into());
        self
    }

    /// Ties an approval to `text` too: for what tells calls apart, but is lost in a request, such as
    /// the [`meld_json::canonical`] form of the JSON that it was read from.
    pub fn bind(mut self, text: impl Into<String>) -> Call<'rules> {
        self.identity.binding = text.into();
        self
    }

    /// Binds the canonical form of `json`, if the call needs an approval. All effects must have been added.
    #[doc(hidden)]
    pub fn bind_json(self, json: &[u8]) -> Call<'rules> {
        if self.needs_person() || self.is_deferred() { self.bind(meld_json::canonical(json)) } else { self }
    }

    /// Says that the host can ask its user, so that [`Outcome::Ask`](crate::Outcome::Ask) takes the place of
    /// a hold. The answer is never heard, so the call counts against its limits at once.
    pub fn host_asks(mut self, can_ask: bool) -> Call<'rules> {
        self.host_asks = can_ask;
        self
    }

    /// Keeps the context that no rule reads out of the record, and out of a hold. An approval still covers all of it.
    pub fn omit_unread_context(mut self, omits: bool) -> Call<'rules> {
        self.omits_unread_context = omits;
        self
    }

    /// What may be stored of the context. `None` is all.
    pub(crate) fn stored_context(&self) -> Option<&'rules ContextReads> {
        self.omits_unread_context.then(|| self.rules.context_reads())
    }

    /// Says that this only continues the very same call, allowed under the same rules with this record, which
    /// the tool has interrupted with a question. It needs no second approval, and is not counted again.
    pub fn resumes(mut self, record: u64) -> Call<'rules> {
        self.resumes = Some(record);
        self
    }

    /// The effects that were kept, the gravest first, down to those of `least` severity.
    pub(crate) fn decided(&self, least: Severity) -> impl Iterator<Item = &Decided<'rules>> {
        self.kept[least as usize..].iter().rev().flatten()
    }

    /// Whether it is denied, whatever the store holds.
    pub(crate) fn is_refused(&self) -> bool {
        !self.denials.is_empty() || self.decided(Severity::Refused).next().is_some()
    }

    pub(crate) fn needs_person(&self) -> bool {
        self.is_undecidable || !self.holds.is_empty() || !self.style_denials.is_empty()
    }

    /// Whether only a limit or a pause could stop it.
    #[doc(hidden)]
    pub fn is_unopposed(&self) -> bool {
        !self.is_refused() && !self.needs_person() && !self.is_deferred()
    }

    /// Hooks and the MCP proxy name a session unasked. An approval must still outlive their restart, where it can.
    pub(crate) fn is_approval_for_session(&self) -> bool {
        self.task != self.identity.session || self.reads_facts || self.rules.reads_history()
    }

    /// What the style gate counts its denials under, if the call belongs to a task.
    pub(crate) fn task_key(&self) -> Option<String> {
        let named = self.identity.tool.context_entries().iter().find(|(key, _)| key == "task");
        let task = named.map(|(_, task)| task.to_string()).or_else(|| self.task.clone())?;
        Some(
            Fingerprint::default()
                .text(self.identity.tool.agent())
                .text(&task)
                .text(self.identity.tool.action())
                .finish(),
        )
    }
}
