//! A call, and all that can be said of it without the store.

mod content;
mod identity;

use std::collections::BTreeSet;
use std::sync::Arc;

use ddic_engine::{
    Bundle, Check, CheckKind, Decision, Explanation, Norm, Pii, Reason, Request, StyleMode, Value,
};

pub(crate) use identity::Identity;

use crate::charge::{Charge, Charges};
use crate::digest::Fingerprint;
use crate::judgement::note;
use crate::objection::{CheckResult, Objection, Source};

/// So many effects of each severity are kept for the record. All are judged.
const MAX_KEPT: usize = 16;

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

pub(crate) struct Decided<'rules> {
    pub(crate) request: Arc<Request<'static>>,
    pub(crate) explanation: Explanation<'rules>,
    /// What the norms say of an undecidable request, apart from any `requiredContext` key that it lacks.
    pub(crate) by_norms: Option<Explanation<'rules>>,
}

/// One use of a tool, on its way to [`Guard::judge`](crate::Guard::judge). It runs, or is refused, as a whole.
#[must_use]
pub struct Call<'rules> {
    pub(crate) rules: &'rules Bundle,
    pub(crate) identity: Identity,
    pub(crate) is_composite: bool,
    pub(crate) effect_count: usize,
    kept: [Vec<Decided<'rules>>; 4],
    task: Option<String>,
    pub(crate) host_asks: bool,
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
    pub(crate) notes: Vec<Objection>,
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
        call.add_effect(&tool, || tool.clone());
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
        let carried_out = rules.checks_for(allowed);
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

    fn empty(rules: &'rules Bundle, tool: Request<'static>) -> Call<'rules> {
        Call {
            rules,
            identity: Identity::new(tool),
            is_composite: true,
            effect_count: 0,
            kept: Default::default(),
            task: None,
            host_asks: false,
            resumes: None,
            is_undecidable: false,
            screened: Vec::new(),
            bans_in_doubt: Vec::new(),
            tool_checks: Vec::new(),
            answers: None,
            read_tool: BTreeSet::new(),
            carried_out: Vec::new(),
            charges: Charges::default(),
            denials: Vec::new(),
            style_denials: Vec::new(),
            holds: Vec::new(),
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
    /// An approval does not depend on it.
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
        if self.needs_person() { self.bind(meld_json::canonical(json)) } else { self }
    }

    /// Says that the host can ask its user, so that [`Outcome::Ask`](crate::Outcome::Ask) takes the place of
    /// a hold. The answer is never heard, so the call counts against its limits at once.
    pub fn host_asks(mut self, can_ask: bool) -> Call<'rules> {
        self.host_asks = can_ask;
        self
    }

    /// Says that this only continues the very same call, allowed under the same rules with this record, which
    /// the tool has interrupted with a question. It needs no second approval, and is not counted again.
    pub fn resumes(mut self, record: u64) -> Call<'rules> {
        self.resumes = Some(record);
        self
    }

    /// Decides one more thing that the call does. Beyond the first few, a permitted effect that no check
    /// matches costs one decision and no memory.
    pub fn effect(&mut self, request: &Request<'_>) {
        self.add_effect(request, || request.clone().into_owned().into());
    }

    fn add_effect(&mut self, request: &Request<'_>, copy: impl FnOnce() -> Arc<Request<'static>>) {
        self.effect_count += 1;
        self.is_composite |= self.effect_count > 1;
        // A tool that ignores case would take `TO` for `to`, where the rules have looked at `to` alone.
        let evaluation = self.rules.evaluate(request);
        if let Some(key) = evaluation.key_in_other_case() {
            note(&mut self.denials, Objection::KeyInOtherCase(key));
        }
        if self.is_full(Severity::Refused)
            || self.is_full(Severity::Plain) && evaluation.verdict().is_permitted()
        {
            return;
        }
        let explanation = evaluation.explain();
        let verdict = explanation.before_checks;
        // Leaving a required key out must not turn a ban into a question for a person.
        let by_norms = (verdict.decision() == Decision::Undecidable)
            .then(|| evaluation.without_required_context().explain());
        let is_banned =
            by_norms.as_ref().is_some_and(|alone| alone.before_checks.decision() == Decision::Forbidden);
        let mut severity = if is_banned || is_final(&explanation) {
            Severity::Refused
        } else if verdict.is_permitted() {
            Severity::Plain
        } else {
            Severity::Held
        };
        if severity == Severity::Held {
            self.is_undecidable = true;
            for ban in evaluation.prohibitions() {
                if !self.bans_in_doubt.contains(&ban) {
                    self.bans_in_doubt.push(ban);
                }
            }
        }
        if severity != Severity::Refused {
            severity = severity.max(self.checks(&explanation.checks, request));
        }
        self.keep(severity, Decided { request: copy(), explanation, by_norms });
    }

    /// Judges the call's one request again, under other names for its values. No limit counts it twice.
    #[doc(hidden)]
    pub fn also_named(&mut self, request: &Request<'_>) {
        self.carried_out.extend(self.rules.checks_for(&self.identity.tool));
        self.effect(request);
    }

    /// Takes the tool itself for one more effect, as far as a ban or a check names it. The permissions for its
    /// effects are enough for it, and a rule for any action has met those effects already.
    #[doc(hidden)]
    pub fn tool_by_name(&mut self, request: &Request<'_>) {
        let evaluation = self.rules.evaluate(request);
        if evaluation.prohibitions().any(|ban| ban.names_action()) {
            return self.effect(request);
        }
        let mut checks = self.rules.checks_for(request);
        checks.retain(Check::names_action);
        if checks.is_empty() {
            return;
        }
        self.effect_count += 1;
        let severity = self.checks(&checks, request);
        let mut explanation = evaluation.explain();
        // Whether the norms permit the tool by its name does not count, so only its checks are cited.
        if !explanation.before_checks.is_permitted() {
            self.tool_checks.extend(checks);
            return;
        }
        explanation.checks = checks;
        self.keep(
            severity,
            Decided { request: request.clone().into_owned().into(), explanation, by_norms: None },
        );
    }

    fn keep(&mut self, severity: Severity, decided: Decided<'rules>) {
        if severity == Severity::Held && self.is_composite {
            self.identity.add_held_effect(&decided.request);
        }
        if !self.is_full(severity) {
            self.kept[severity as usize].push(decided);
        }
    }

    fn checks(&mut self, checks: &[Check<'rules>], request: &Request<'_>) -> Severity {
        let (mut severity, mut charges) = (Severity::Plain, Charges::default());
        for check in checks {
            // A screen or a gate reads the arguments, and these are new.
            let is_done = !matches!(check.kind(), CheckKind::Screen { .. } | CheckKind::Style { .. })
                && self.carried_out.contains(check);
            if !is_done {
                severity = severity.max(self.check(check, request, &mut charges));
            }
        }
        self.charges.add_effect(charges);
        severity
    }

    fn is_full(&self, severity: Severity) -> bool {
        self.kept[severity as usize].len() == MAX_KEPT
    }

    fn check(
        &mut self,
        check: &Check<'rules>,
        request: &Request<'_>,
        charges: &mut Charges<'rules>,
    ) -> Severity {
        let objection = |result: CheckResult| Objection::Check(Source::of(check), result);
        let mut found = Vec::new();
        let (objections, severity) = match check.kind() {
            CheckKind::Approval => {
                found.push(CheckResult::NeedsApproval);
                (&mut self.holds, Severity::Held)
            }
            CheckKind::Rate { .. } | CheckKind::Budget { .. } => {
                match Charge::of(check, request) {
                    Ok(charge) => charges.add_check(check.key(), charge),
                    Err(result) => found.push(result),
                }
                (&mut self.denials, Severity::Refused)
            }
            CheckKind::Screen { kinds } => {
                self.screened.extend(kinds);
                self.screened.sort_unstable();
                self.screened.dedup();
                self.subjects(check, request, |subject| content::screen(kinds, subject, &mut found));
                (&mut self.denials, Severity::Refused)
            }
            CheckKind::Style { profiles, mode, .. } => {
                let mut skipped = Vec::new();
                self.subjects(check, request, |subject| {
                    content::measure(profiles, subject, &mut found, &mut skipped)
                });
                skipped.into_iter().for_each(|result| note(&mut self.notes, objection(result)));
                match mode {
                    StyleMode::Warn => (&mut self.notes, Severity::Checked),
                    StyleMode::Approval => (&mut self.holds, Severity::Held),
                    StyleMode::Deny => (&mut self.style_denials, Severity::Held),
                }
            }
            _ => {
                found.push(CheckResult::Unsupported);
                (&mut self.denials, Severity::Refused)
            }
        };
        let severity = if found.is_empty() { Severity::Checked } else { severity };
        found.into_iter().for_each(|result| note(objections, objection(result)));
        severity
    }

    /// Shows `read` the requests whose arguments a check must read now.
    fn subjects(&mut self, check: &Check<'rules>, effect: &Request<'_>, mut read: impl FnMut(&Request<'_>)) {
        read(effect);
        if !self.read_tool.insert(check.index()) {
            return;
        }
        if self.is_composite {
            read(&self.identity.tool);
        }
        if let Some(answers) = &self.answers {
            read(answers);
        }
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
        !self.is_refused() && !self.needs_person()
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
