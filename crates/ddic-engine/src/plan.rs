//! Judging a sequence of steps against the norms and the plan constraints.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use crate::decide::{Truth, equal};
use crate::format::catalog::{Constraint, Demand};
use crate::names::Symbol;
use crate::{
    Bundle, Decision, EarlierCall, Entry, Evaluation, Facts, Number, Request, Value, Verdict, normalize,
};

/// What an agent means to do, in order.
///
/// ```
/// use ddic_engine::{Plan, Request, Step};
///
/// let source = "(permittedToDo ci *) (obligateSequence test deploy)";
/// # let rules = meld_compile::RuleBase::from_texts([("shop.meld", source)]);
/// # let bundle = meld_compile::compile(&rules).bundle.ok_or("errors")?;
/// let steps = ["deploy", "test"].map(|action| Step::new(Request::new("ci", action)));
/// let verdict = bundle.decide_plan(&Plan { steps: steps.into(), ..Plan::default() })?;
/// assert!(!verdict.is_permitted());
/// assert_eq!(verdict.violations[0].step, Some(0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Plan<'a> {
    /// The state before the first step.
    pub initial_state: Vec<Entry<'a>>,
    /// The steps.
    pub steps: Vec<Step<'a>>,
}

/// One step of a [`Plan`]. Start from [`Step::new`], and set the fields that are known.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step<'a> {
    /// The action.
    pub request: Request<'a>,
    /// How many seconds it takes.
    pub duration: Number,
    /// What it takes to be true before it. This may fill gaps in the state, but not contradict it.
    pub pre_state: Vec<Entry<'a>>,
    /// What it makes true.
    pub post_state: Vec<Entry<'a>>,
}

impl<'a> Step<'a> {
    /// A step that takes no time, and neither assumes nor changes any state.
    pub fn new(request: Request<'a>) -> Step<'a> {
        Step { request, duration: Number::ZERO, pre_state: Vec::new(), post_state: Vec::new() }
    }
}

/// The judgement of a [`Plan`].
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "only a permitted plan may be carried out"]
pub struct PlanVerdict<'a> {
    /// FORBIDDEN with any violation; otherwise the strictest of the steps' decisions.
    pub decision: Decision,
    /// Each step's own verdict.
    pub steps: Vec<Verdict>,
    /// What is wrong with the plan as a whole, by step.
    pub violations: Vec<Violation<'a>>,
}

impl PlanVerdict<'_> {
    /// Whether the plan may be carried out.
    #[must_use]
    pub fn is_permitted(&self) -> bool {
        self.decision == Decision::Permitted
    }
}

/// A broken constraint, a `pre_state` that contradicts the state, or an empty plan.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Violation<'a> {
    /// The index of the step at fault, counted from 0.
    pub step: Option<usize>,
    /// The constraint, if one is broken.
    pub constraint: Option<PlanConstraint<'a>>,
    /// What is wrong.
    pub message: String,
}

/// A plan constraint in the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct PlanConstraint<'a> {
    /// The file that states it.
    pub file: &'a str,
    /// Its line, counted from 1.
    pub line: u32,
    /// Its form.
    pub source: &'a str,
}

/// Why a plan cannot be judged. Each holds the index of the step, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlanError {
    /// A duration is below zero.
    NegativeDuration(usize),
    /// The durations up to this step have a sum of over 38 digits.
    InexactDuration(usize),
    /// A step other than the first has a history. It sees that of the first, and then the steps before it.
    LateHistory(usize),
}

/// The state between steps, by key in NFC.
type State<'a> = HashMap<Cow<'a, str>, &'a Value<'a>>;

/// A step, with what constraints ask about it.
struct Moment<'a> {
    index: usize,
    action: Symbol,
    /// The seconds that the steps before it take.
    elapsed: Number,
    state: &'a State<'a>,
    assumed: &'a State<'a>,
}

/// How far one constraint has come under one vocabulary.
struct Watch<'a> {
    constraint: &'a Constraint,
    vocabulary: u32,
    /// How many steps had its action.
    count: u64,
    has_prerequisite: bool,
}

impl Bundle {
    /// Decides every step, and checks the plan constraints of all layers.
    pub fn decide_plan(&self, plan: &Plan<'_>) -> Result<PlanVerdict<'_>, PlanError> {
        self.evaluate_plan(plan, |_| {})
    }

    /// The same, and shows `visit` the evaluation of each step.
    #[doc(hidden)]
    pub fn evaluate_plan<'rules>(
        &'rules self,
        plan: &Plan<'_>,
        visit: impl FnMut(&Evaluation<'rules, '_>),
    ) -> Result<PlanVerdict<'rules>, PlanError> {
        let mut watches = self.watches();
        let mut violations = Vec::new();
        let mut state: State<'_> = keyed(&plan.initial_state).collect();
        let mut elapsed = Number::ZERO;
        for (index, step) in plan.steps.iter().enumerate() {
            if step.duration < Number::ZERO {
                return Err(PlanError::NegativeDuration(index));
            }
            let mut assumed = State::new();
            for (key, value) in keyed(&step.pre_state) {
                match state.get(&key).or(assumed.get(&key)) {
                    Some(&known) if known != value && equal(known, value) != Truth::Yes => {
                        let message = format!("`pre_state` has `{key}` as `{value}`, but it is `{known}`");
                        violations.push(Violation { step: Some(index), constraint: None, message });
                    }
                    _ => drop(assumed.insert(key, value)),
                }
            }
            let action = self.symbol(step.request.action());
            let moment = Moment { index, action, elapsed, state: &state, assumed: &assumed };
            violations.extend(watches.iter_mut().filter_map(|watch| {
                let message = watch.pass(self, &moment)?;
                Some(Violation {
                    step: Some(index),
                    constraint: Some(self.show_constraint(watch.constraint)),
                    message,
                })
            }));
            state.extend(keyed(&step.post_state));
            elapsed = elapsed.checked_add(step.duration).ok_or(PlanError::InexactDuration(index))?;
        }
        if plan.steps.is_empty() {
            violations.push(Violation {
                step: None,
                constraint: None,
                message: "the plan has no steps".to_owned(),
            });
        }
        // One breach is seen once under each vocabulary.
        violations.sort_unstable();
        violations.dedup();
        let steps = self.decide_steps(&plan.steps, visit)?;
        let strictest = steps.iter().map(|verdict| verdict.decision).max().filter(|_| violations.is_empty());
        Ok(PlanVerdict { decision: strictest.unwrap_or(Decision::Forbidden), steps, violations })
    }

    fn decide_steps<'rules>(
        &'rules self,
        steps: &[Step<'_>],
        mut visit: impl FnMut(&Evaluation<'rules, '_>),
    ) -> Result<Vec<Verdict>, PlanError> {
        let (mut history, mut verdicts) = (crate::History::new(), Vec::new());
        for (index, Step { request, .. }) in steps.iter().enumerate() {
            let facts = Facts::of(request);
            match (index, facts.history) {
                (0, Some(given)) => history = given.into_owned(),
                (_, Some(_)) => return Err(PlanError::LateHistory(index)),
                (_, None) => {}
            }
            history.prepare(self);
            let facts = Facts { history: Some(Cow::Borrowed(&history)), ..facts };
            let evaluation = self.evaluate_with(request, &facts);
            visit(&evaluation);
            verdicts.push(evaluation.verdict());
            drop(evaluation);
            if self.reads_history() {
                history.push(EarlierCall::new(request));
            }
        }
        Ok(verdicts)
    }

    /// The plan constraints of all layers.
    pub fn plan_constraints(&self) -> impl ExactSizeIterator<Item = PlanConstraint<'_>> {
        self.catalog.constraints.iter().map(|constraint| self.show_constraint(constraint))
    }

    fn show_constraint<'a>(&'a self, constraint: &'a Constraint) -> PlanConstraint<'a> {
        let (_, file, line) = self.locate(constraint.place);
        PlanConstraint { file, line, source: &constraint.source }
    }

    /// Like a norm, a constraint must hold under its own layer's vocabulary and under each later one.
    fn watches(&self) -> Vec<Watch<'_>> {
        let catalog = &self.catalog;
        let watches = catalog.constraints.iter().flat_map(|constraint| {
            let layer = catalog
                .locate(constraint.place)
                .and_then(|(file, _)| catalog.layers.get(file.layer as usize));
            (layer.map_or(0, |layer| layer.vocabulary)..catalog.vocabulary_count())
                .map(move |vocabulary| Watch { constraint, vocabulary, count: 0, has_prerequisite: false })
        });
        watches.collect()
    }
}

fn keyed<'a>(entries: &'a [Entry<'a>]) -> impl Iterator<Item = (Cow<'a, str>, &'a Value<'a>)> {
    entries.iter().map(|(key, value)| (normalize(key), value))
}

impl Watch<'_> {
    /// Takes in the next step, and says how it breaks the constraint, if it does.
    fn pass(&mut self, bundle: &Bundle, moment: &Moment<'_>) -> Option<String> {
        let Constraint { action, demand, .. } = self.constraint;
        let had_prerequisite = self.has_prerequisite;
        if let Demand::After(earlier) = demand {
            self.has_prerequisite |=
                bundle.is_under_symbol(moment.action, bundle.symbol(earlier), self.vocabulary);
        }
        if !bundle.is_under_symbol(moment.action, bundle.symbol(action), self.vocabulary) {
            return None;
        }
        self.count += 1;
        match demand {
            Demand::After(earlier) => {
                (!had_prerequisite).then(|| format!("`{action}` has no `{earlier}` before it"))
            }
            Demand::AtMost(most) => (Number::from(self.count) > *most)
                .then(|| format!("the plan may have at most {most} of `{action}`")),
            Demand::Within(seconds) => (self.count == 1 && moment.elapsed > *seconds).then(|| {
                format!("`{action}` must start within {seconds} s, but starts after {} s", moment.elapsed)
            }),
            Demand::First => {
                (self.count == 1 && moment.index > 0).then(|| format!("`{action}` must be the first step"))
            }
            Demand::State(key, wanted) => {
                match moment.state.get(key.as_str()).or(moment.assumed.get(key.as_str())) {
                    Some(found) if equal(found, wanted) == Truth::Yes => None,
                    Some(found) => {
                        Some(format!("`{action}` needs `{key}` to be `{wanted}`, but it is `{found}`"))
                    }
                    None => Some(format!("`{action}` needs `{key}` to be `{wanted}`, but it is not set")),
                }
            }
        }
    }
}

impl fmt::Display for PlanError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            PlanError::NegativeDuration(index) => {
                write!(formatter, "step {} has a negative duration", index + 1)
            }
            PlanError::LateHistory(index) => {
                write!(formatter, "step {} has a history, which only the first step may have", index + 1)
            }
            PlanError::InexactDuration(index) => {
                write!(formatter, "the durations up to step {} cannot be added exactly", index + 1)
            }
        }
    }
}

impl std::error::Error for PlanError {}
