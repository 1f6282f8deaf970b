//! Asks a bundle everything that can be asked of one.

use std::hint::black_box;

use ddic_engine::{
    Bundle, Decision, Facts, History, Known, Number, Plan, Reason, Request, Step, Value, Verdict,
};
use meld_json::{ExplainedPlan, Json, to_string};

use crate::assert_safe_for_a_terminal;
use crate::requests::{aimed_at, calls_read_by, with_facts};

/// How many norms get requests of their own. Which ones depends on the bundle.
const AIMED_NORMS: usize = 6;

/// Who made a bundle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The compiler. Every way of deciding must then agree.
    Compiled,
    /// Anyone. Its tables may contradict each other, so all that it owes is an answer.
    Forged,
}

/// Prints all that a bundle holds, decides requests aimed at its norms, and judges them as a plan.
pub fn exercise(bundle: &Bundle, origin: Origin) {
    let norms = bundle.norms();
    for (norm, next) in norms.iter().zip(norms.iter().skip(1).chain(norms.first())) {
        black_box((norm.to_string(), norm.file(), norm.layer(), norm.id(), norm.because(), norm.beats(next)));
    }
    black_box((bundle.layers().count(), bundle.files().count(), bundle.name_count(), bundle.is_signed()));
    for (key, value) in bundle.settings() {
        black_box((bundle.setting(key), value.to_string()));
    }

    let salt = bundle.as_bytes().last_chunk().map_or(0, |bytes| u16::from_le_bytes(*bytes).into());
    let chosen = norms.iter().cycle().skip(salt % norms.len().max(1)).take(AIMED_NORMS.min(norms.len()));
    let forms = chosen.map(ToString::to_string);
    let forms = forms.chain(bundle.plan_constraints().take(AIMED_NORMS).map(|rule| rule.source.to_owned()));
    let mut plan =
        Plan { initial_state: vec![("consent".into(), Value::from(salt % 2 == 0))], steps: Vec::new() };
    let mut earlier = Vec::new();
    for (form, salt) in forms.zip(salt..) {
        let Some(request) = aimed_at(&form, salt) else { continue };
        let _ = decide(bundle, &request, origin);
        if bundle.evaluate(&request).depends_on_facts() {
            earlier.extend(calls_read_by(&form, salt));
            let _ = decide(bundle, &with_facts(bundle, request.clone(), &earlier, salt), origin);
        }
        earlier.push(request.clone());
        let mut step = Step::new(request);
        step.duration = Number::from(200u64);
        plan.steps.push(step);
    }
    judge(bundle, &plan);
}

/// Decides a request in every way there is.
pub fn decide(bundle: &Bundle, request: &Request<'_>, origin: Origin) -> Verdict {
    let verdict = bundle.decide(request);
    let explanation = bundle.explain(request);
    assert!(explanation.verdict == verdict || origin == Origin::Forged);
    assert!(verdict.is_permitted() || !verdict.is_obligatory());
    assert_safe_for_a_terminal(&explanation.describe(request));
    assert_safe_for_a_terminal(&to_string(&Json(&explanation)).expect("an explanation is JSON"));

    let evaluation = bundle.evaluate(request);
    black_box(evaluation.needs());
    for check in &explanation.checks {
        black_box((evaluation.limit_key(check), evaluation.cost(check)));
    }
    if let Some(history) = Facts::of(request).history {
        decide_as_stored(bundle, request, &history, Some(verdict).filter(|_| origin == Origin::Compiled));
    }

    let names: Option<Vec<_>> =
        request.arguments().iter().map(|value| value.as_text().map(|text| bundle.name(text))).collect();
    let is_plain = request.roles().is_empty()
        && request.named_arguments().is_empty()
        && request.context_entries().is_empty()
        && request.facts().is_none();
    if let Some(names) = names.filter(|_| is_plain) {
        assert_eq!(
            bundle.decide_names(bundle.name(request.agent()), bundle.name(request.action()), &names),
            verdict
        );
    }
    verdict
}

/// Decides with the history indexed, and with only the results that a guard would keep.
fn decide_as_stored(bundle: &Bundle, request: &Request<'_>, history: &History, expected: Option<Verdict>) {
    let mut stored = history.clone();
    stored.prepare(bundle);
    for (position, call) in history.calls().enumerate() {
        if let Known::Whole(result) = &call.result {
            stored.finish(position, call.status, bundle.kept_result(&call.action, result));
        }
    }
    stored.prepare(bundle);
    black_box((stored.needed_calls(bundle, |_| false), bundle.kept_call(request).arguments));
    let verdict = bundle.decide(&request.clone().history(stored));
    // An index saves steps.
    let is_finished = |verdict: Verdict| verdict.reason() != Reason::TooManySteps;
    if let Some(expected) = expected.filter(|&expected| is_finished(expected) && is_finished(verdict)) {
        assert_eq!(verdict, expected);
    }
}

/// Judges a plan, which is permitted only if it has steps, all are permitted, and nothing is violated.
pub fn judge(bundle: &Bundle, plan: &Plan<'_>) {
    let Ok(verdict) = bundle.decide_plan(plan) else { return };
    let is_clean = verdict.violations.is_empty() && verdict.steps.iter().all(|step| step.is_permitted());
    assert_eq!(verdict.decision == Decision::Permitted, is_clean && !plan.steps.is_empty());
    let explained = ExplainedPlan::new(bundle, plan).expect("the plan was judged before");
    assert_safe_for_a_terminal(&to_string(&explained).expect("a plan's verdict is JSON"));
}
