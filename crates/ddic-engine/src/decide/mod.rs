//! The one evaluation, which gives a request's verdict, the norms behind it and the checks that match it.
//!
//! The logic is DDIC, the defeasible deontic inheritance calculus. Take these rules:
//!
//! ```text
//! (genls night-nurse nurse)
//! (isa ada night-nurse)
//! (forbiddenToDo-WRT Ward nurse (dispense ?drug))
//! (permittedToDo-WRT Ward night-nurse (dispense ?drug) :when (<= (context dose) 10))
//! ```
//!
//! and the request `ada (dispense morphine) :context ((dose 5))`. It is decided in five steps.
//!
//! 1. **Match** ([`matching`]). Each norm applies, does not apply, or is in doubt because a value that it tests
//!    is missing. Here both apply: `ada` is under both roles, and 5 is at most 10. The [`crate::index`] gives
//!    the same answers without visiting every norm.
//! 2. **Axioms** ([`tally`]). If an axiom applies, the axioms decide alone. Here there is none.
//! 3. **Agreement** ([`tally`]). If all norms that apply are on one side, that side wins. If none applies, a
//!    declared action is forbidden. Here one norm allows and one prohibits.
//! 4. **Duels** ([`duel`], [`settle`]). Each allowance meets each prohibition. The rule for `night-nurse` is more
//!    specific than the rule for `nurse`, so the allowance wins and the answer is PERMITTED.
//! 5. **Doubt** ([`settle`]). Without a `dose`, the allowance is in doubt. Steps 2 to 4 then run once with it and
//!    once without it. The two answers differ, so the verdict is UNDECIDABLE.
//!
//! With layers, these steps make one *run* for each layer, under its own vocabulary and each later one. The
//! strictest run gives the verdict ([`layers`]). Last, a matching check turns PERMITTED into UNDECIDABLE, since
//! the engine has no state to carry one out with.

mod always;
mod context;
mod duel;
mod earlier;
mod fault;
mod frames;
mod functions;
mod interpreter;
mod layers;
mod matching;
mod note;
mod operand;
mod record;
mod settle;
mod tally;
mod truth;
mod typed;

use smallvec::SmallVec;

pub(crate) use context::{EvalContext, Given, NoValue, look_up};
pub(crate) use duel::{Contender, Scope, Side};
pub(crate) use fault::{Fault, Place, Problem};
#[cfg(feature = "write")]
pub use functions::is_network;
pub use functions::seconds_of;
pub(crate) use interpreter::equal;
use layers::Outcome;
pub(crate) use layers::Run;
pub(crate) use matching::{Atom, SITUATION_KEY};
pub(crate) use note::Note;
pub(crate) use settle::{Match, Matches};
pub(crate) use truth::Truth;
pub(crate) use typed::Aliases;

use crate::index::ActionPlan;
use crate::request::RequestView;
use crate::{Bundle, Check, Decision, Facts, Modality, Name, Norm, Reason, Request, Verdict};

/// A decided request. Asking it for the deciding norms, the checks or the explanation does not decide it again.
#[derive(Clone)]
#[must_use]
pub struct Evaluation<'rules, 'request> {
    pub(crate) bundle: &'rules Bundle,
    pub(crate) request: RequestView<'request>,
    /// `None` if the request is invalid, or has taken too many steps.
    plan: Option<&'rules ActionPlan>,
    /// The norms and checks that apply or are in doubt, sorted by run.
    pub(crate) matches: Matches,
    /// A bit for each vocabulary in which the request lacks a required context key.
    incomplete: u32,
    outcome: Outcome,
    pub(crate) has_read_facts: bool,
}

impl Bundle {
    /// Decides a request. An ordinary decision takes no heap memory, once its action has been asked about.
    pub fn decide(&self, request: &Request<'_>) -> Verdict {
        // Unlike `evaluate`, this does not move the matches out, which takes a tenth of a short decision.
        let mut evaluation = Evaluation::new(self, request);
        evaluation.run();
        evaluation.verdict()
    }

    /// Decides a request that has only texts as arguments, and no extra roles or context.
    pub fn decide_names(&self, agent: Name<'_>, action: Name<'_>, arguments: &[Name<'_>]) -> Verdict {
        let mut request = Request::new(agent.text, action.text);
        for argument in arguments {
            request.push_arg(argument.text);
        }
        self.decide(&request)
    }

    /// Decides several ways to one end, so that an agent can pick a permitted one before it acts.
    pub fn decide_candidates(&self, candidates: &[Request<'_>]) -> Vec<Verdict> {
        candidates.iter().map(|candidate| self.decide(candidate)).collect()
    }

    /// Decides a request, and keeps what stands behind the verdict.
    #[inline]
    pub fn evaluate<'request>(&self, request: &'request Request<'_>) -> Evaluation<'_, 'request> {
        let mut evaluation = Evaluation::new(self, request);
        evaluation.run();
        evaluation
    }

    /// The same, with these facts in place of the request's own.
    #[doc(hidden)]
    #[inline]
    pub fn evaluate_with<'request>(
        &self,
        request: &'request Request<'_>,
        facts: &'request Facts<'_>,
    ) -> Evaluation<'_, 'request> {
        let mut evaluation = Evaluation::new(self, request);
        evaluation.request.facts = Some(facts);
        evaluation.run();
        evaluation
    }
}

impl<'a> EvalContext<'a> {
    /// Adds the matches of each part of a plan. Gives the vocabularies whose required context is missing, a bit each.
    #[inline(always)]
    pub(crate) fn match_plan(&mut self, plan: &'a ActionPlan, matches: &mut Matches) -> u32 {
        let mut incomplete = 0;
        for part in &plan.parts {
            self.signature = self.bundle.signature_at(part.signature);
            if self.lacks_required_context() {
                incomplete |= part.vocabularies;
            }
            plan.find_matches(self, part.vocabularies, matches);
        }
        incomplete
    }
}

impl<'rules, 'request> Evaluation<'rules, 'request> {
    #[inline(always)]
    fn new(bundle: &'rules Bundle, request: &'request Request<'_>) -> Self {
        let outcome = Outcome { verdict: Verdict::INVALID_REQUEST, run: None };
        Evaluation {
            bundle,
            request: request.view(),
            plan: None,
            matches: Matches::new(),
            incomplete: 0,
            outcome,
            has_read_facts: false,
        }
    }

    #[inline(never)]
    fn run(&mut self) {
        let Some(mut context) = EvalContext::new(self.bundle, &self.request) else { return };
        let plan = self.bundle.plan_for(context.action);
        self.incomplete = context.match_plan(plan, &mut self.matches);
        self.has_read_facts = context.has_read_facts.get();
        if !self.matches.is_sorted_by_key(|found| found.run) {
            self.matches.sort_unstable_by_key(|found| found.run);
        }
        if context.is_out_of_steps() {
            self.outcome.verdict = Verdict::undecidable(Reason::TooManySteps);
            return;
        }
        self.plan = Some(plan);
        self.outcome = self.bundle.combine_runs(plan, &self.matches, self.incomplete);
    }

    /// What [`Bundle::decide`] answers.
    #[inline]
    pub fn verdict(&self) -> Verdict {
        let has_check = self.matches.last().is_some_and(|found| found.run.is_for_checks());
        if has_check && self.outcome.verdict.is_permitted() {
            return Verdict::undecidable(Reason::CheckRequired);
        }
        self.outcome.verdict
    }

    /// What the norms alone say. It authorises nothing until the checks are carried out.
    #[inline]
    pub fn before_checks(&self) -> Verdict {
        self.outcome.verdict
    }

    /// The norms that carry the verdict, in the order of files and lines: the axioms, the allowances that beat
    /// every prohibition, or the prohibitions that beat an allowance or meet none.
    #[inline]
    pub fn winning(&self) -> impl Iterator<Item = Norm<'rules>> + use<'rules> {
        let mut winners = NormIndexes::new();
        if self.outcome.verdict.decision != Decision::Undecidable {
            self.bundle.find_winners(
                self.deciding_matches(),
                self.outcome.verdict,
                || self.scope(),
                &mut winners,
            );
        }
        self.bundle.in_source_order(winners)
    }

    /// The checks that match or are in doubt, whatever the norms say, in the order of files and lines.
    #[inline]
    pub fn checks(&self) -> impl Iterator<Item = Check<'rules>> + use<'rules> {
        let mut checks = NormIndexes::new();
        for found in self.matches.iter().rev().take_while(|found| found.run.is_for_checks()) {
            checks.push(found.index);
        }
        self.bundle.in_source_order(checks).filter_map(Check::of)
    }

    /// The evaluation as if no context were required. A guard denies what this forbids, so that leaving a
    /// key out cannot turn a ban into a question for a person. It authorises nothing.
    #[doc(hidden)]
    pub fn without_required_context(&self) -> Self {
        let outcome = self.plan.map_or(self.outcome, |plan| self.bundle.combine_runs(plan, &self.matches, 0));
        Evaluation { incomplete: 0, outcome, ..self.clone() }
    }

    /// Every norm that applies or is in doubt in some run, in the order of files and lines.
    #[doc(hidden)]
    pub fn applicable(&self) -> impl Iterator<Item = Norm<'rules>> + use<'rules> {
        let norms = self.matches.iter().filter(|found| !found.run.is_for_checks());
        self.bundle.in_source_order(norms.map(|found| found.index).collect())
    }

    /// The prohibitions among [`Evaluation::applicable`].
    #[doc(hidden)]
    pub fn prohibitions(&self) -> impl Iterator<Item = Norm<'rules>> + use<'rules> {
        self.applicable().filter(|norm| norm.modality() == Modality::Forbidden)
    }

    /// The run that gave the verdict, unless all abstained.
    #[inline]
    pub(crate) fn deciding_run(&self) -> Option<Run> {
        self.outcome.run
    }

    /// Whether the deciding run stopped at a missing context key, before it looked at any norm.
    #[inline]
    pub(crate) fn lacks_required_context(&self) -> bool {
        self.outcome.run.is_some_and(|run| self.incomplete >> run.vocabulary() & 1 != 0)
    }

    /// The matches that the deciding run weighed.
    #[inline]
    pub(crate) fn deciding_matches(&self) -> &[Match] {
        if self.lacks_required_context() {
            return &[];
        }
        let mut runs = self.matches.chunk_by(|one, other| one.run == other.run);
        runs.find(|run| run.first().map(|found| found.run) == self.outcome.run).unwrap_or_default()
    }

    /// Whether it is forbidden by a layer that has only norms in doubt. If none of those applies, that layer abstains.
    pub(crate) fn may_yet_abstain(&self) -> bool {
        let (matches, run) = (self.deciding_matches(), self.outcome.run);
        let declares = |run: Run| {
            let mut parts = self.plan.into_iter().flat_map(|plan| &plan.parts);
            let part = parts.find(|part| part.vocabularies >> run.vocabulary() & 1 != 0);
            part.is_some_and(|part| self.bundle.signature_at(part.signature).declared_by == Some(run.layer()))
        };
        self.outcome.verdict.decision == Decision::Forbidden
            && !matches.is_empty()
            && matches.iter().all(|found| found.in_doubt)
            && !run.is_some_and(declares)
    }

    /// What the deciding run's duels are read under.
    pub(crate) fn scope(&self) -> Scope<'rules> {
        let vocabulary = self.outcome.run.map_or(0, Run::vocabulary);
        let mut parts = self.plan.into_iter().flat_map(|plan| &plan.parts);
        match parts.find(|part| part.vocabularies >> vocabulary & 1 != 0) {
            Some(part) => {
                Scope { vocabulary, parameters: &self.bundle.signature_at(part.signature).parameters }
            }
            None => Scope::untyped(vocabulary),
        }
    }
}

impl std::fmt::Debug for Evaluation<'_, '_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Evaluation").field("verdict", &self.verdict()).finish_non_exhaustive()
    }
}

type NormIndexes = SmallVec<[u32; 8]>;

impl Bundle {
    #[inline]
    fn in_source_order(&self, mut indexes: NormIndexes) -> impl Iterator<Item = Norm<'_>> {
        if indexes.len() > 1 {
            indexes.sort_unstable_by_key(|&index| self.norm(index));
            indexes.dedup();
        }
        indexes.into_iter().map(|index| self.norm(index))
    }
}
