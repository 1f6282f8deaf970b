//! Sets the engine against the reference evaluator.

use std::collections::BTreeMap;
use std::fmt;

use ddic_engine::{Bundle, Decision, Reason, Request, Verdict};

use crate::{Generator, Outcome, Reference, RuleText, shrink};

/// What a run without a disagreement covered.
#[derive(Debug, Default)]
pub struct Tally {
    /// How many rule bases were made.
    pub rule_bases: u64,
    /// How many requests also went through [`Bundle::decide_names`].
    pub by_names: u64,
    /// How often each verdict was reached.
    pub verdicts: BTreeMap<(Reason, Decision), u64>,
}

/// Compares `decisions` verdicts, on a new rule base after every `requests`.
///
/// The error holds the first disagreement, shrunk, or a generated rule base that does not compile.
pub fn run(seed: u64, decisions: u64, requests: u64) -> Result<Tally, String> {
    let mut seeds = fastrand::Rng::with_seed(seed);
    let mut tally = Tally::default();
    let mut left = decisions;
    while left > 0 {
        let seed = seeds.u64(..);
        let mut generator = Generator::new(seed);
        let rules = generator.rules();
        let (bundle, reference) = load(&rules).map_err(|error| format!("`Generator::new({seed})`:\n{error}"))?;
        tally.rule_bases += 1;
        for _ in 0..requests.clamp(1, left) {
            let request = generator.request();
            let Ok((verdict, by_names)) = compare(&bundle, &reference, &request) else {
                return Err(format!("`Generator::new({seed})`, shrunk:\n{}", report(rules, &request)));
            };
            *tally.verdicts.entry((verdict.reason(), verdict.decision())).or_default() += 1;
            tally.by_names += u64::from(by_names);
            left -= 1;
        }
    }
    Ok(tally)
}

/// Asks `decide`, `explain`, the reference and, if it can take the request, `decide_names`.
///
/// Gives the verdict and whether `decide_names` was asked, or says how the answers differ.
pub fn compare(bundle: &Bundle, reference: &Reference, request: &Request<'_>) -> Result<(Verdict, bool), String> {
    let (verdict, explanation) = (bundle.decide(request), bundle.explain(request));
    let (found, expected) = (Outcome::from(&explanation), reference.decide(request));
    if found != expected {
        return Err(format!("engine:    {found:?}\nreference: {expected:?}"));
    }
    if verdict != explanation.verdict {
        return Err(format!("decide:  {verdict:?}\nexplain: {:?}", explanation.verdict));
    }
    match decide_names(bundle, request) {
        Some(by_names) if by_names != verdict => Err(format!("decide: {verdict:?}\ndecide_names: {by_names:?}")),
        by_names => Ok((verdict, by_names.is_some())),
    }
}

fn decide_names(bundle: &Bundle, request: &Request<'_>) -> Option<Verdict> {
    if !(request.roles().is_empty() && request.named_arguments().is_empty() && request.context_entries().is_empty()) {
        return None;
    }
    let names = request.arguments().iter().map(|value| value.as_text().map(|text| bundle.name(text)));
    let names: Vec<_> = names.collect::<Option<_>>()?;
    Some(bundle.decide_names(bundle.name(request.agent()), bundle.name(request.action()), &names))
}

fn load(rules: &RuleText) -> Result<(Bundle, Reference), String> {
    Ok((rules.compile()?, Reference::read(rules)?))
}

fn report(rules: RuleText, request: &Request<'_>) -> String {
    let difference = |rules: &RuleText, request: &Request<'_>| {
        let (bundle, reference) = load(rules).ok()?;
        compare(&bundle, &reference, request).err()
    };
    let (rules, request) = shrink(rules, request, |rules, request| difference(rules, request).is_some());
    let difference = difference(&rules, &request).unwrap_or("the disagreement does not repeat".into());
    format!("{rules}request: {request}\n{difference}")
}

/// Writes a table of reasons against decisions.
impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const COLUMNS: [Decision; 3] = [Decision::Permitted, Decision::Forbidden, Decision::Undecidable];
        let [permitted, forbidden, undecidable] = COLUMNS;
        writeln!(formatter, "{:22}{permitted:>12}{forbidden:>12}{undecidable:>12}", "reason")?;
        for &reason in Reason::ALL {
            let [permitted, forbidden, undecidable] =
                COLUMNS.map(|decision| self.verdicts.get(&(reason, decision)).copied().unwrap_or(0));
            writeln!(formatter, "{reason:22}{permitted:>12}{forbidden:>12}{undecidable:>12}")?;
        }
        let (decisions, Tally { rule_bases, by_names, .. }) = (self.verdicts.values().sum::<u64>(), self);
        write!(formatter, "{decisions} decisions on {rule_bases} rule bases, {by_names} also by names")
    }
}
