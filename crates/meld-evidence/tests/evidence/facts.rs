//! Promises about earlier calls, records and the time. None of these tests asks the reference evaluator.
//!
//! `MELD_SEEDS` sets how many generated rule bases each one tries.

use ddic_engine::{Bundle, Decision, EarlierCall, History, Known, Request, Status, Value};
use fastrand::Rng;
use meld_evidence::differential::notes;
use meld_evidence::{
    FileText, Generator, LayerText, Options, Outcome, Place, RequestParts, RuleText, prepared_histories,
};

use crate::dense::{dense_request, dense_rules};

struct Sample {
    rules: RuleText,
    bundle: Bundle,
    requests: Vec<RequestParts>,
    /// Rules over the same names.
    other_rules: RuleText,
    random: Rng,
}

fn samples(first_seed: u64, adjust: impl Fn(Options) -> Options) -> impl Iterator<Item = Sample> {
    let count = std::env::var("MELD_SEEDS").map_or(40, |count| count.parse().unwrap());
    let generated = (first_seed..first_seed + count).map(move |seed| {
        let mut generator = Generator::with_options(seed, adjust(Options::from_seed(seed).with_facts()));
        let mut rules = generator.rules();
        // A broad permission waits for any prohibition that is switched off.
        if seed % 3 > 0 {
            rules.layers[0].files[0].forms.push("(permittedToDo-WRT Fallback * *)".into());
        }
        let requests = (0..20).map(|_| (&generator.request()).into()).collect();
        let (bundle, random) = (rules.compile().unwrap(), Rng::with_seed(seed));
        Sample { bundle, rules, requests, other_rules: generator.rules(), random }
    });
    let others = dense_rules().into_iter().cycle().skip(1);
    let dense =
        dense_rules().into_iter().zip(others).zip(first_seed..).map(|((rules, other_rules), seed)| {
            let mut random = Rng::with_seed(seed);
            let requests = (0..60).map(|_| (&dense_request(&mut random)).into()).collect();
            Sample { bundle: rules.compile().unwrap(), rules, requests, other_rules, random }
        });
    generated.chain(dense)
}

/// The verdict with its norms and checks, and what their reasons, keys and costs come to.
type Answer<'rules> = (Outcome<'rules>, Vec<(Place<'rules>, &'static str, Option<String>)>);

/// It must be the same with an index as without.
fn answer<'rules>(bundle: &'rules Bundle, parts: &RequestParts) -> Answer<'rules> {
    let ask = |request: &Request<'_>| {
        let explanation = bundle.explain(request);
        (Outcome::from(&explanation), notes(bundle, request, &explanation))
    };
    let request = Request::from(parts.clone());
    let answer = ask(&request);
    let history: Option<History> = parts.history.clone().map(History::from_iter);
    for (state, history) in history.iter().flat_map(|history| prepared_histories(bundle, history)) {
        assert_eq!(ask(&request.clone().history(history)), answer, "{state}\n{parts:?}");
    }
    answer
}

fn decision(bundle: &Bundle, parts: &RequestParts) -> Decision {
    bundle.decide(&parts.clone().into()).decision()
}

fn changed(parts: &RequestParts, edit: impl FnOnce(&mut RequestParts)) -> RequestParts {
    let mut parts = parts.clone();
    edit(&mut parts);
    parts
}

/// The request with one call changed, for each call.
fn with_each_call(parts: &RequestParts, edit: impl Fn(&mut EarlierCall)) -> Vec<RequestParts> {
    let positions = 0..parts.history.as_ref().map_or(0, Vec::len);
    positions
        .map(|position| changed(parts, |parts| edit(&mut parts.history.as_mut().unwrap()[position])))
        .collect()
}

/// No request that `blur` makes of a refused one is permitted.
fn assert_no_refusal_is_lifted(
    samples: impl Iterator<Item = Sample>,
    blur: impl Fn(&RequestParts) -> Vec<RequestParts>,
) {
    let mut put_in_doubt = 0;
    for Sample { rules, bundle, requests, .. } in samples {
        for request in &requests {
            let before = decision(&bundle, request);
            for blurred in blur(request) {
                let after = decision(&bundle, &blurred);
                let is_lifted = after == Decision::Permitted && before != after;
                assert!(!is_lifted, "{request:?}\n{blurred:?}\n{rules}");
                put_in_doubt += usize::from(before == Decision::Forbidden && after != before);
            }
        }
    }
    assert!(put_in_doubt > 10, "only {put_in_doubt} refusals were touched");
}

#[test]
fn an_unknown_result_record_or_time_never_lifts_a_refusal() {
    assert_no_refusal_is_lifted(samples(1_000_000, |options| options), |request| {
        let mut blurred = vec![
            changed(request, |parts| parts.time = None),
            changed(request, |parts| parts.session = None),
            changed(request, |parts| parts.history = None),
        ];
        let records = 0..request.records.len();
        blurred.extend(records.map(|index| changed(request, |parts| drop(parts.records.remove(index)))));
        blurred.extend(with_each_call(request, |call| call.result = Known::Nothing));
        blurred.extend(with_each_call(request, |call| call.time = None));
        blurred.extend(with_each_call(request, |call| call.arguments = Known::Nothing));
        blurred
    });
}

#[test]
fn an_unknown_status_never_lifts_a_refusal_unless_the_rules_ask_for_statuses() {
    assert_no_refusal_is_lifted(
        samples(2_000_000, |options| Options { statuses: false, ..options }),
        |request| {
            let running = |call: &mut EarlierCall| {
                (call.status, call.result, call.end) =
                    (Status::Unknown, Known::Nothing, EarlierCall::RUNNING);
            };
            [with_each_call(request, |call| call.status = Status::Unknown), with_each_call(request, running)]
                .concat()
        },
    );
}

#[test]
fn fetching_what_is_needed_ends_at_the_answer_that_all_records_give() {
    let (mut fetched, mut longest) = (0, 0);
    let with_lookups = samples(3_000_000, |options| Options { checks: options.norms % 2 == 0, ..options });
    for Sample { rules, bundle, requests, .. } in with_lookups {
        for mut all in requests {
            let mut given = changed(&all, |parts| parts.records.clear());
            for round in 0.. {
                let needs = bundle.evaluate(&given.clone().into()).needs();
                if needs.is_empty() {
                    longest = longest.max(round);
                    break;
                }
                for need in needs {
                    let is_it =
                        |record: &(String, String, Value<'_>)| record.0 == need.table && record.1 == need.key;
                    assert!(!given.records.iter().any(is_it), "{need:?} is asked for again\n{rules}");
                    if !all.records.iter().any(is_it) {
                        all.records.push((need.table.clone(), need.key.clone(), Value::Null));
                    }
                    given.records.extend(all.records.iter().find(|record| is_it(record)).cloned());
                    fetched += 1;
                }
            }
            let (found, expected) = (answer(&bundle, &given), answer(&bundle, &all));
            assert_eq!(found.0.decision, expected.0.decision, "{given:?}\n{all:?}\n{rules}");
            if found.0 == expected.0 && found.0.decision == Decision::Forbidden {
                assert!(found.1.iter().all(|note| expected.1.contains(note)), "{given:?}\n{all:?}\n{rules}");
            }
            // The guard goes on to the checks of a call that is not forbidden.
            let limits = |answer: Answer<'_>| -> Vec<Option<String>> {
                answer.1.into_iter().filter(|note| note.1 != ":because").map(|note| note.2).collect()
            };
            if found.0.decision != Decision::Forbidden {
                assert_eq!(found.0.checks, expected.0.checks, "{given:?}\n{all:?}\n{rules}");
                assert_eq!(limits(found), limits(expected), "{given:?}\n{all:?}\n{rules}");
            }
        }
    }
    assert!(fetched > 50 && longest > 1, "{fetched} records in at most {longest} rounds");
}

/// The request with as much of each earlier call as a guard stores under these rules.
fn kept(bundle: &Bundle, parts: &RequestParts) -> RequestParts {
    let keep = |call: &mut EarlierCall| {
        let request = Request::new(call.agent.clone(), call.action.clone());
        let request = match call.arguments.clone() {
            Known::Whole(Value::List(items)) => items.into_iter().fold(request, Request::arg),
            Known::Whole(Value::Map(entries)) => {
                entries.into_iter().fold(request, |request, (name, value)| request.named(name, value))
            }
            other => unreachable!("the generator made {other:?}"),
        };
        call.arguments = bundle.kept_call(&request).arguments;
        if let Known::Whole(result) = &call.result {
            call.result = bundle.kept_result(&call.action, result);
        }
    };
    changed(parts, |parts| parts.history.iter_mut().flatten().for_each(keep))
}

#[test]
fn what_a_guard_keeps_is_enough_for_its_rules_and_lifts_no_refusal_under_others() {
    let mut put_in_doubt = 0;
    for Sample { rules, bundle, requests, other_rules, .. } in samples(4_000_000, |options| options) {
        let other = other_rules.compile().unwrap();
        for request in &requests {
            let (whole, stored) = (answer(&bundle, request), kept(&bundle, request));
            assert_eq!(answer(&bundle, &stored), whole, "{request:?}\n{stored:?}\n{rules}");
            let stored = kept(&other, request);
            let (before, after) = (whole.0.decision, answer(&bundle, &stored).0.decision);
            assert!(after != Decision::Permitted || before == after, "{request:?}\n{stored:?}\n{rules}");
            put_in_doubt += usize::from(before != after);
        }
    }
    assert!(put_in_doubt > 0);
}

/// The calls that are needed, with each `end` as a position among those.
fn condensed(calls: &[EarlierCall], is_needed: &[bool]) -> Vec<EarlierCall> {
    let is_needed = || is_needed.iter().copied().chain(std::iter::repeat(true));
    let mut calls: Vec<_> = calls.iter().zip(is_needed()).filter(|it| it.1).map(|it| it.0.clone()).collect();
    for call in calls.iter_mut().filter(|call| call.end != EarlierCall::RUNNING) {
        call.end = is_needed().take(call.end as usize).filter(|&is_needed| is_needed).count() as u32;
    }
    calls
}

#[test]
fn needless_calls_change_no_answer_now_or_after_more_calls() {
    let mut stood_for = 0;
    for Sample { rules, bundle, requests, mut random, .. } in samples(5_000_000, |options| options) {
        for request in &requests {
            let Some(calls) = &request.history else { continue };
            // The choice is made part of the way, while some calls have yet to end as they do.
            let mut so_far = calls[..random.usize(calls.len() / 2..=calls.len())].to_vec();
            let is_running: Vec<bool> =
                so_far.iter().map(|call| call.end as usize > so_far.len() || random.u8(..8) == 0).collect();
            for (call, _) in so_far.iter_mut().zip(&is_running).filter(|it| *it.1) {
                (call.status, call.result, call.end) =
                    (Status::Unknown, Known::Nothing, EarlierCall::RUNNING);
            }
            let is_needed =
                History::from_iter(so_far.clone()).needed_calls(&bundle, |position| is_running[position]);
            stood_for += so_far.iter().zip(&is_needed).filter(|it| !it.1 && bundle.may_read(it.0)).count();
            for calls in [&so_far, calls] {
                let [whole, short] = [calls.clone(), condensed(calls, &is_needed)]
                    .map(|calls| changed(request, |parts| parts.history = Some(calls)));
                assert_eq!(
                    answer(&bundle, &short),
                    answer(&bundle, &whole),
                    "{is_needed:?}\n{whole:?}\n{rules}"
                );
            }
        }
    }
    assert!(stood_for > 20, "only {stood_for} calls had a later one to stand for them");
}

#[test]
fn an_answer_that_is_said_not_to_depend_on_facts_does_not() {
    let mut counts = [0, 0];
    for Sample { rules, bundle, requests, .. } in samples(6_000_000, |options| options) {
        for (request, other) in requests.iter().zip(requests.iter().rev()) {
            let with_facts_of = |source: &RequestParts| {
                let RequestParts { time, session, history, records, .. } = source.clone();
                RequestParts { time, session, history, records, ..request.clone() }
            };
            let variants = [&RequestParts::default(), request, other].map(with_facts_of);
            let depends = |parts: &RequestParts| bundle.evaluate(&parts.clone().into()).depends_on_facts();
            let is_free = !variants.iter().all(depends);
            counts[usize::from(is_free)] += 1;
            for variant in variants[1..].iter().filter(|_| is_free) {
                assert_eq!(answer(&bundle, variant), answer(&bundle, &variants[0]), "{variant:?}\n{rules}");
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
}

#[test]
fn a_later_layer_whose_ban_is_in_doubt_says_which_record_would_lift_it() {
    let mut rules =
        RuleText::from_forms(vec!["(actionParameter pay order Text) (permittedToDo * pay)".into()]);
    let forms = vec!["(forbiddenToDo * (pay ?order) :when (present (lookup frozen ?order)))".into()];
    rules.layers[0].name = "base".into();
    rules
        .layers
        .push(LayerText { name: "shop".into(), files: vec![FileText { name: "shop.meld".into(), forms }] });
    let (bundle, request) = (rules.compile().unwrap(), Request::new("ada", "pay").arg("W1"));
    let explanation = bundle.explain(&request);
    assert!(!explanation.verdict.is_permitted() && bundle.evaluate(&request).is_open());
    assert_eq!(
        Vec::from_iter(explanation.needs.iter().map(|need| (&*need.table, &*need.key))),
        [("frozen", "W1")]
    );
    assert!(bundle.decide(&request.lookup("frozen", "W1", Value::Null)).is_permitted());
}
