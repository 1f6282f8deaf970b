//! Sets the engine against the reference evaluator.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Mutex;

use ddic_engine::{Bundle, Decision, Explanation, Facts, Plan, Reason, Request, Verdict, normalize};

use crate::{
    Generator, Options, Outcome, Place, PlanOutcome, Reference, RuleText, prepared_histories, shrink,
};

const REQUESTS_PER_PLAN: u64 = 25;

/// What a run without a disagreement covered.
#[derive(Debug, Default)]
pub struct Tally {
    /// How many rule bases were made.
    pub rule_bases: u64,
    /// How many requests also went through [`Bundle::decide_names`].
    pub by_names: u64,
    /// How many requests had a time, a session, a history or records.
    pub with_facts: u64,
    /// How many of those get another verdict without them.
    pub moved_by_facts: u64,
    /// How often each verdict was reached. The steps of plans are not counted.
    pub verdicts: BTreeMap<(Reason, Decision), u64>,
    /// How many plans got each decision. `None` stands for an invalid plan.
    pub plans: BTreeMap<Option<Decision>, u64>,
}

/// A disagreement, or a generated rule base that does not compile.
pub struct Failure {
    /// The rule base.
    pub rules: RuleText,
    /// The request, if the disagreement is about one.
    pub request: Option<Box<Request<'static>>>,
    /// How the answers differ.
    pub difference: String,
}

/// Compares the verdicts on `requests` requests, and on some plans, for each of `rule_bases` rule bases.
///
/// About `facts_percent` of the rule bases read earlier calls, records or the time.
/// The tally does not depend on the number of threads.
pub fn run(
    seed: u64,
    rule_bases: u64,
    requests: u64,
    facts_percent: u64,
    threads: usize,
) -> Result<Tally, Failure> {
    let mut seeds = fastrand::Rng::with_seed(seed);
    let queue = Mutex::new((0..rule_bases).map(|_| seeds.u64(..)).collect::<Vec<u64>>());
    let work = || {
        let mut tally = Tally::default();
        while let Some(seed) = queue.lock().ok().and_then(|mut queue| queue.pop()) {
            let options = Options::from_seed(seed);
            let options = if (seed >> 32) % 100 < facts_percent { options.with_facts() } else { options };
            tally.compare(Generator::with_options(seed, options), requests).inspect_err(|_| {
                queue.lock().iter_mut().for_each(|queue| queue.clear());
            })?;
        }
        Ok(tally)
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_fold(Tally::default(), |sum, worker| {
            Ok(sum.add(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
        })
    })
}

impl Tally {
    /// Compares the two evaluators on one generated rule base, and counts what they agree on.
    pub fn compare(&mut self, mut generator: Generator, requests: u64) -> Result<(), Failure> {
        let rules = generator.rules();
        let fail = |request, difference| Failure { rules: rules.clone(), request, difference };
        let (bundle, reference) = load(&rules).map_err(|error| fail(None, error))?;
        self.rule_bases += 1;
        for _ in 0..requests {
            let mut request = generator.request();
            let (verdict, by_names) = compare(&bundle, &reference, &request)
                .map_err(|error| fail(Some(Box::new(request.clone())), error))?;
            if request.take_facts() != Facts::default() {
                self.with_facts += 1;
                self.moved_by_facts += u64::from(bundle.decide(&request) != verdict);
            }
            *self.verdicts.entry((verdict.reason(), verdict.decision())).or_default() += 1;
            self.by_names += u64::from(by_names);
        }
        for _ in 0..requests / REQUESTS_PER_PLAN {
            let decision =
                compare_plan(&bundle, &reference, &generator.plan()).map_err(|error| fail(None, error))?;
            *self.plans.entry(decision).or_default() += 1;
        }
        Ok(())
    }

    fn add(mut self, other: Tally) -> Tally {
        self.rule_bases += other.rule_bases;
        self.by_names += other.by_names;
        self.with_facts += other.with_facts;
        self.moved_by_facts += other.moved_by_facts;
        other.verdicts.into_iter().for_each(|(key, count)| *self.verdicts.entry(key).or_default() += count);
        other.plans.into_iter().for_each(|(key, count)| *self.plans.entry(key).or_default() += count);
        self
    }
}

/// The two evaluators for a rule base.
pub fn load(rules: &RuleText) -> Result<(Bundle, Reference), String> {
    Ok((rules.compile()?, Reference::read(rules)?))
}

/// Asks `decide`, `explain`, the reference and, if it can take the request, `decide_names`. A history is also tried in each
/// state of its index.
///
/// Gives the verdict and whether `decide_names` was asked, or says how the answers differ.
pub fn compare(
    bundle: &Bundle,
    reference: &Reference,
    request: &Request<'_>,
) -> Result<(Verdict, bool), String> {
    let (verdict, explanation) = (bundle.decide(request), bundle.explain(request));
    let (found, expected) = (Outcome::from(&explanation), reference.decide(request));
    if found != expected {
        return Err(format!("engine:    {found:?}\nreference: {expected:?}"));
    }
    if verdict != explanation.verdict {
        return Err(format!("decide:  {verdict:?}\nexplain: {:?}", explanation.verdict));
    }
    let found_notes = notes(bundle, request, &explanation);
    for (place, option, found) in &found_notes {
        let expected = reference.note(*place, option, request);
        if expected.as_ref().is_some_and(|expected| !expected.contains(found)) {
            return Err(format!("{option} at {place:?}\nengine:    {found:?}\nreference: {expected:?}"));
        }
    }
    let facts = Facts::of(request);
    for (state, history) in facts.history.iter().flat_map(|history| prepared_histories(bundle, history)) {
        let mut indexed = request.clone();
        indexed.facts_mut().history = Some(history.into());
        let (verdict, explanation) = (bundle.decide(&indexed), bundle.explain(&indexed));
        let found = (Outcome::from(&explanation), notes(bundle, &indexed, &explanation));
        if verdict != explanation.verdict || found.0 != expected || found.1 != found_notes {
            return Err(format!(
                "{state}: {verdict:?}, {found:?}\nunprepared: {expected:?}, {found_notes:?}"
            ));
        }
    }
    match decide_names(bundle, request) {
        Some(by_names) if by_names != verdict => {
            Err(format!("decide: {verdict:?}\ndecide_names: {by_names:?}"))
        }
        by_names => Ok((verdict, by_names.is_some())),
    }
}

/// What the `:because` of each winning norm, and the `:key` and `:cost` of each check, come to.
pub fn notes<'rules>(
    bundle: &'rules Bundle,
    request: &Request<'_>,
    explanation: &Explanation<'rules>,
) -> Vec<(Place<'rules>, &'static str, Option<String>)> {
    let mut notes = Vec::new();
    for norm in
        explanation.winning.iter().filter(|norm| norm.because().is_some() && explanation.is_certain(norm))
    {
        notes.push((
            (norm.file(), norm.line()),
            ":because",
            explanation.because(norm).map(|text| normalize(&text).into()),
        ));
    }
    for check in &explanation.checks {
        let (place, evaluation) = ((check.file(), check.line()), bundle.evaluate(request));
        notes.push((place, ":key", evaluation.limit_key(check)));
        notes.push((place, ":cost", evaluation.cost(check).map(|cost| cost.to_string())));
    }
    notes
}

/// Gives the decision on a plan, or `None` if it is invalid, or says how the answers differ.
pub fn compare_plan(
    bundle: &Bundle,
    reference: &Reference,
    plan: &Plan<'_>,
) -> Result<Option<Decision>, String> {
    let verdict = bundle.decide_plan(plan).ok();
    let is_permitted = verdict.as_ref().map(|verdict| verdict.is_permitted());
    let (found, expected) = (verdict.map(PlanOutcome::from), reference.decide_plan(plan));
    let decision = expected.as_ref().map(|outcome| outcome.decision);
    if found != expected || is_permitted != decision.map(|decision| decision == Decision::Permitted) {
        return Err(format!("{plan:?}\nengine:    {found:?}, {is_permitted:?}\nreference: {expected:?}"));
    }
    Ok(decision)
}

fn decide_names(bundle: &Bundle, request: &Request<'_>) -> Option<Verdict> {
    if !(request.roles().is_empty()
        && request.named_arguments().is_empty()
        && request.context_entries().is_empty()
        && request.facts().is_none())
    {
        return None;
    }
    let names = request.arguments().iter().map(|value| value.as_text().map(|text| bundle.name(text)));
    let names: Vec<_> = names.collect::<Option<_>>()?;
    Some(bundle.decide_names(bundle.name(request.agent()), bundle.name(request.action()), &names))
}

impl Failure {
    /// The same disagreement about a request, on as few rules as will show it. This can take a minute.
    pub fn shrunk(self) -> Failure {
        let Some(request) = &self.request else { return self };
        let difference = |rules: &RuleText, request: &Request<'_>| {
            let (bundle, reference) = load(rules).ok()?;
            compare(&bundle, &reference, request).err()
        };
        let (rules, request) =
            shrink(self.rules, request, |rules, request| difference(rules, request).is_some());
        let difference = difference(&rules, &request).unwrap_or("the disagreement does not repeat".into());
        Failure { rules, request: Some(Box::new(request)), difference }
    }
}

/// Writes the whole case, so that a failed test shows it.
impl fmt::Debug for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |request: &Request<'_>| format!("request: {request}\n{:?}\n", Facts::of(request));
        let request = self.request.as_deref().map(shown).unwrap_or_default();
        write!(formatter, "\n{}{request}{}", self.rules, self.difference)
    }
}

/// Writes a table of reasons against decisions.
impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const COLUMNS: [Decision; 3] = [Decision::Permitted, Decision::Forbidden, Decision::Undecidable];
        let [permitted, forbidden, undecidable] = COLUMNS;
        writeln!(formatter, "{:22}{permitted:>12}{forbidden:>12}{undecidable:>12}", "reason")?;
        let mut row = |label: &str, counts: [Option<&u64>; 3]| {
            let [permitted, forbidden, undecidable] = counts.map(|count| count.copied().unwrap_or(0));
            writeln!(formatter, "{label:22}{permitted:>12}{forbidden:>12}{undecidable:>12}")
        };
        for &reason in Reason::ALL {
            row(reason.as_str(), COLUMNS.map(|decision| self.verdicts.get(&(reason, decision))))?;
        }
        row("(whole plans)", COLUMNS.map(|decision| self.plans.get(&Some(decision))))?;
        let (decisions, plans) = (self.verdicts.values().sum::<u64>(), self.plans.values().sum::<u64>());
        let Tally { rule_bases, by_names, with_facts, moved_by_facts, .. } = self;
        writeln!(formatter, "{with_facts} requests with facts, which changed {moved_by_facts} verdicts")?;
        write!(
            formatter,
            "{decisions} decisions ({by_names} also by names) and {plans} plans on {rule_bases} rule bases"
        )
    }
}
