//! Which norms stand behind a verdict. None of this is built unless it is asked for.

mod evidence;
mod narrate;
mod paths;
mod reasons;

use std::cell::RefCell;

pub use evidence::Evidence;
pub use reasons::ReasonPart;

use crate::decide::{Contender, EvalContext, Fault, Match, Scope, Side};
use crate::norm::filled;
use crate::{Bundle, Check, Decision, Evaluation, Need, Norm, Reason, Request, Verdict};

/// A verdict, and the norms of the layer that gave it. Each list is in the order of files and lines.
///
/// ```
/// use ddic_engine::Request;
///
/// let source = "(permittedToDo-WRT Shop * refund) (forbiddenToDo-WRT Shop intern refund :id ask-first)";
/// # let rules = meld_compile::RuleBase::from_texts([("shop.meld", source)]);
/// # let bundle = meld_compile::compile(&rules).bundle.ok_or("errors")?;
/// let request = Request::new("intern", "refund");
/// let explanation = bundle.explain(&request);
/// assert_eq!(explanation.winning[0].id(), Some("ask-first"));
/// assert!(explanation.describe(&request).contains("for intern is more specific than the rule for everyone"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use]
pub struct Explanation<'a> {
    /// What [`Bundle::decide`] answers.
    pub verdict: Verdict,
    /// What the norms alone say. It differs only for `check_required`, and then authorises nothing until
    /// the checks are carried out.
    pub before_checks: Verdict,
    /// The checks of all layers that match. FORBIDDEN lists none.
    pub checks: Vec<Check<'a>>,
    /// The layer that decided, if the rules have named layers and one did.
    pub layer: Option<&'a str>,
    /// The norms that carry the verdict: the axioms, the allowances that beat every prohibition,
    /// or the prohibitions that beat an allowance or meet none.
    pub winning: Vec<Norm<'a>>,
    /// The norms of the other side.
    pub defeated: Vec<Defeat<'a>>,
    /// The norms that tie, or the axioms that disagree.
    pub conflicting: Vec<Norm<'a>>,
    /// The values that could not be tested, where that bears on the verdict.
    pub doubts: Vec<Doubt<'a>>,
    /// The earlier calls and records that the deciding norms read.
    pub evidence: Vec<Evidence<'a>>,
    /// The records that the rules look up and the request lacks, if they could change the decision: for UNDECIDABLE,
    /// and where a later layer forbids by norms that are all in doubt. With these there may be more.
    pub needs: Vec<Need>,
    /// The indexes of the norms that are only in doubt, sorted.
    in_doubt: Vec<usize>,
    reasons: Vec<(usize, Vec<ReasonPart>)>,
    bundle: &'a Bundle,
    vocabulary: u32,
}

/// A norm that applies, and loses.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Defeat<'a> {
    /// The loser.
    pub norm: Norm<'a>,
    /// A winning norm that beats it.
    pub by: Norm<'a>,
    /// Why that one wins.
    pub reason: Reason,
}

/// A value of the request that could not be tested.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Doubt<'a> {
    /// Which value, such as ``argument `amount` ``.
    pub value: String,
    /// What is wrong with it, such as `is missing`.
    pub problem: String,
    /// A norm that tests it. Required context has none.
    pub norm: Option<Norm<'a>>,
    /// Whether `problem` quotes the start of the value.
    #[doc(hidden)]
    pub quotes_value: bool,
}

impl Bundle {
    /// Decides a request, and says why.
    pub fn explain<'a>(&'a self, request: &Request<'_>) -> Explanation<'a> {
        self.evaluate(request).explain()
    }
}

impl<'rules> Evaluation<'rules, '_> {
    /// Says why the verdict is what it is.
    pub fn explain(&self) -> Explanation<'rules> {
        let (bundle, scope) = (self.bundle, self.scope());
        let mut explanation = Explanation {
            verdict: self.verdict(),
            before_checks: self.before_checks(),
            checks: Vec::new(),
            layer: self
                .deciding_run()
                .and_then(|run| bundle.layers().nth(run.layer() as usize))
                .and_then(filled),
            winning: self.winning().collect(),
            defeated: Vec::new(),
            conflicting: Vec::new(),
            doubts: Vec::new(),
            evidence: Vec::new(),
            needs: Vec::new(),
            in_doubt: Vec::new(),
            reasons: Vec::new(),
            bundle,
            vocabulary: scope.vocabulary,
        };
        if explanation.verdict.decision != Decision::Forbidden {
            explanation.checks = self.checks().collect();
        }
        let mut matches = self.deciding_matches().to_vec();
        matches.sort_by_key(|found| bundle.norm(found.index));
        explanation.add_losers(&matches, scope);
        if self.lacks_required_context() || matches.iter().any(|found| found.in_doubt) {
            explanation.add_doubts(self, &matches);
            explanation.in_doubt.extend(matches.iter().filter(|it| it.in_doubt).map(|it| it.index as usize));
            explanation.in_doubt.sort_unstable();
        }
        if self.has_read_facts {
            explanation.evidence = self.evidence(&explanation);
        }
        if explanation.verdict.decision == Decision::Undecidable || self.may_yet_abstain() {
            explanation.needs = self.needs();
        }
        if !bundle.catalog.reasons.is_empty() {
            explanation.reasons = self.reasons(&explanation);
        }
        explanation
    }
}

impl<'a> Explanation<'a> {
    /// Finds the norms that are defeated or in conflict.
    fn add_losers(&mut self, matches: &[Match], scope: Scope<'_>) {
        let bundle = self.bundle;
        let counted = || matches.iter().filter(|found| found.counts(Side::Prohibition));
        let axioms =
            || counted().filter(|found| found.is_axiom()).map(|found| bundle.norm(found.index)).collect();
        let contenders = |side: Side| -> Vec<(Norm<'a>, Contender)> {
            let on_side = counted().filter(|found| found.side() == side);
            on_side
                .map(|found| (bundle.norm(found.index), bundle.contender(found.index, self.vocabulary)))
                .collect()
        };
        let (allowances, bans) = (contenders(Side::Allowance), contenders(Side::Prohibition));

        let duel = |allowance: &(Norm<'a>, Contender), ban: &(Norm<'a>, Contender)| {
            bundle.duel(&allowance.1, &ban.1, scope)
        };
        let win =
            |side: Side, allowance, ban| duel(allowance, ban).filter(|won| won.0 == side).map(|won| won.1);

        match (self.before_checks.decision, self.before_checks.reason) {
            (_, Reason::ContradictoryAxioms) => self.conflicting = axioms(),
            (decision, Reason::MoralAxiom) => {
                let losers = if decision == Decision::Permitted { &bans } else { &allowances };
                let defeat = |by: Norm<'a>| {
                    losers.iter().map(move |&(norm, _)| Defeat { norm, by, reason: Reason::MoralAxiom })
                };
                self.defeated = self.winning.first().copied().into_iter().flat_map(defeat).collect();
            }
            (Decision::Permitted, _) => {
                let winners: Vec<_> =
                    allowances.iter().filter(|it| self.winning.binary_search(&it.0).is_ok()).collect();
                let defeat = |ban| {
                    let wins = winners.iter().filter_map(|&by| Some((win(Side::Allowance, by, ban)?, by.0)));
                    wins.min().map(|(reason, by)| Defeat { norm: ban.0, by, reason })
                };
                self.defeated = bans.iter().filter_map(defeat).collect();
            }
            (Decision::Forbidden, _) => {
                let defeat = |allowance| {
                    let wins =
                        bans.iter().filter_map(|by| Some((win(Side::Prohibition, allowance, by)?, by.0)));
                    wins.min().map(|(reason, by)| Defeat { norm: allowance.0, by, reason })
                };
                self.defeated = allowances.iter().filter_map(defeat).collect();
            }
            (_, Reason::UnresolvedConflict) => {
                let is_unbeaten =
                    |allowance: &_| bans.iter().all(|ban| win(Side::Prohibition, *allowance, ban).is_none());
                let unbeaten: Vec<_> = allowances.iter().filter(is_unbeaten).collect();
                let tying =
                    bans.iter().filter(|ban| unbeaten.iter().any(|allowance| duel(allowance, ban).is_none()));
                self.conflicting =
                    unbeaten.iter().copied().chain(tying).map(|contender| contender.0).collect();
                self.conflicting.sort_unstable();
            }
            _ => {}
        }
    }

    /// Tests the norms in doubt again, this time noting why. Each fault is named once.
    fn add_doubts(&mut self, evaluation: &Evaluation<'a, '_>, matches: &[Match]) {
        let faults = RefCell::new(Vec::new());
        let Some(mut context) = EvalContext::new(self.bundle, &evaluation.request) else { return };
        context.set_vocabulary(self.vocabulary);
        context.faults = Some(&faults);
        let mut note = |norm: Option<Norm<'a>>| {
            for Fault { value, problem, quotes_value } in faults.take() {
                if !self.doubts.iter().any(|doubt| doubt.value == value && doubt.problem == problem) {
                    self.doubts.push(Doubt { value, problem, norm, quotes_value });
                }
            }
        };
        if evaluation.lacks_required_context() && context.lacks_required_context() {
            note(None);
        }
        let is_incomplete = self.verdict.reason == Reason::IncompleteRequest;
        // Prohibitions go first: theirs is the doubt that usually stands in the way.
        for side in [Side::Prohibition, Side::Allowance] {
            for found in matches.iter().filter(|found| found.in_doubt && found.side() == side) {
                let norm = self.bundle.norm(found.index);
                if is_incomplete
                    || self.winning.binary_search(&norm).or(self.conflicting.binary_search(&norm)).is_ok()
                {
                    context.applies(&norm.record);
                    note(Some(norm));
                }
            }
        }
    }
}
