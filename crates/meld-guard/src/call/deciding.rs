//! Putting each effect of a call to the engine.

use std::sync::Arc;

use ddic_engine::{Check, Decision, Evaluation, Facts, Reason, Request};

use super::deferred::Deferred;
use super::{Call, Decided, Severity, is_final, sure_checks};
use crate::judgement::note;
use crate::objection::Objection;
use crate::session::USER_SAYS;

/// So many effects of each severity are kept for the record. All are judged.
const MAX_KEPT: usize = 16;

impl<'rules> Call<'rules> {
    /// Decides one more thing that the call does. Beyond the first few, a permitted effect that no check
    /// matches costs one decision and no memory.
    pub fn effect(&mut self, request: &Request<'_>) {
        self.add_effect(request, !self.is_composite, || request.clone().into_owned().into());
    }

    /// `is_whole` says that the request stands for the whole call.
    pub(super) fn add_effect(
        &mut self,
        request: &Request<'_>,
        is_whole: bool,
        copy: impl FnOnce() -> Arc<Request<'static>>,
    ) {
        self.effect_count += 1;
        self.is_composite |= self.effect_count > 1;
        self.add(request, (is_whole, false), copy);
    }

    /// Decides a request now, unless its verdict depends on what only the guard can supply.
    fn add(
        &mut self,
        request: &Request<'_>,
        (is_whole, is_by_name): (bool, bool),
        copy: impl FnOnce() -> Arc<Request<'static>>,
    ) {
        if request.action() == USER_SAYS {
            note(&mut self.denials, Objection::Invalid("`userSays` is an event of the host, and no call"));
        }
        let (index, facts) = (self.pending.effects.count(), Facts::default());
        if self.identity.session.is_some() {
            let kept = self.rules.kept_call(request);
            if let Some(key) = kept.key_in_other_case(request) {
                note(&mut self.denials, Objection::KeyInOtherCase(key));
            }
            self.pending.effects.add(self.rules, request, kept, is_whole);
        }
        let evaluation = self.rules.evaluate_with(request, &facts);
        if evaluation.depends_on_facts() {
            self.pending.deferred.push(Deferred { request: copy(), index, is_by_name });
        } else {
            self.decide(&evaluation, request, is_by_name, copy);
        }
    }

    /// Gives whether the evaluation counts.
    pub(super) fn decide(
        &mut self,
        evaluation: &Evaluation<'rules, '_>,
        request: &Request<'_>,
        is_by_name: bool,
        copy: impl FnOnce() -> Arc<Request<'static>>,
    ) -> bool {
        let is_unfinished = evaluation.verdict().reason() == Reason::TooManySteps;
        if is_by_name && !is_unfinished && !evaluation.prohibitions().any(|ban| ban.names_action()) {
            return self.check_by_name(evaluation, request, copy);
        }
        self.effect_count += usize::from(is_by_name);
        // A tool that ignores case would take `TO` for `to`, where the rules have looked at `to` alone.
        if let Some(key) = evaluation.key_in_other_case() {
            note(&mut self.denials, Objection::KeyInOtherCase(key));
        }
        if self.is_full(Severity::Refused)
            || self.is_full(Severity::Plain) && evaluation.verdict().is_permitted()
        {
            return false;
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
        } else if verdict.is_permitted() || self.abstains && verdict.reason() == Reason::NoApplicableNorm {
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
            severity = severity.max(self.checks(evaluation, &explanation, request));
        }
        self.keep(severity, Decided { request: copy(), explanation, by_norms });
        true
    }

    /// Judges the call's one request again, under other names for its values. No limit counts it twice.
    #[doc(hidden)]
    pub fn also_named(&mut self, request: &Request<'_>) {
        self.carried_out.extend(sure_checks(self.rules, &self.identity.tool));
        self.add_effect(request, true, || request.clone().into_owned().into());
    }

    /// Takes the tool itself for one more effect, as far as a ban or a check names it. The permissions for its
    /// effects are enough for it, and a rule for any action has met those effects already.
    #[doc(hidden)]
    pub fn tool_by_name(&mut self, request: &Request<'_>) {
        self.add(request, (true, true), || request.clone().into_owned().into());
    }

    fn check_by_name(
        &mut self,
        evaluation: &Evaluation<'rules, '_>,
        request: &Request<'_>,
        copy: impl FnOnce() -> Arc<Request<'static>>,
    ) -> bool {
        let is_unread = evaluation.verdict().reason() == Reason::InvalidRequest;
        let mut checks = if is_unread { self.rules.checks() } else { evaluation.checks().collect() };
        checks.retain(Check::names_action);
        if checks.is_empty() {
            return false;
        }
        self.effect_count += 1;
        let mut explanation = evaluation.explain();
        explanation.checks = checks;
        let severity = self.checks(evaluation, &explanation, request);
        // Whether the norms permit the tool by its name does not count, so only its checks are cited.
        if explanation.before_checks.is_permitted() {
            self.keep(severity, Decided { request: copy(), explanation, by_norms: None });
        } else {
            self.tool_checks.extend(explanation.checks);
        }
        true
    }

    pub(super) fn keep(&mut self, severity: Severity, decided: Decided<'rules>) {
        if severity == Severity::Held && self.is_composite {
            self.identity.add_held_effect(&decided.request);
        }
        if !self.is_full(severity) {
            self.kept[severity as usize].push(decided);
        }
    }

    pub(super) fn is_full(&self, severity: Severity) -> bool {
        self.kept[severity as usize].len() == MAX_KEPT
    }
}
