//! Promises that hold for any rules. None of these tests asks the reference evaluator.

use ddic_engine::{Bundle, Decision, Modality, Quoted, Reason, Request, Value, Verdict};
use fastrand::Rng;
use meld_evidence::{Generator, Options, RequestParts, RuleText};

struct Sample {
    rules: RuleText,
    requests: Vec<Request<'static>>,
    random: Rng,
}

/// Small rule bases with 40 requests each. `adjust` may switch features off.
fn samples(seeds: std::ops::Range<u64>, adjust: impl Fn(Options) -> Options) -> impl Iterator<Item = Sample> {
    seeds.map(move |seed| {
        let options = Options::from_seed(seed);
        let options =
            adjust(Options { norms: options.norms.min(24), roles: options.roles.min(8), ..options });
        let mut generator = Generator::with_options(seed, options);
        let (rules, requests) = (generator.rules(), (0..40).map(|_| generator.request()).collect());
        Sample { rules, requests, random: Rng::with_seed(seed) }
    })
}

fn verdicts(bundle: &Bundle, requests: &[Request<'_>]) -> Vec<Verdict> {
    requests.iter().map(|request| bundle.decide(request)).collect()
}

fn assert_same_verdicts(rules: &RuleText, changed: &RuleText, requests: &[Request<'_>]) {
    let (before, after) = (rules.compile().unwrap(), changed.compile().unwrap());
    for request in requests {
        assert_eq!(before.decide(request), after.decide(request), "{request}\n{rules}\n{changed}");
    }
}

fn is_allowance(form: &str) -> bool {
    let head = form.split(' ').next().unwrap();
    ["(permitted", "(ought", "-optional", "-obligatory"].iter().any(|part| head.contains(part))
}

fn is_norm(form: &str) -> bool {
    is_allowance(form) || form.split(' ').next().unwrap().contains("forbidden")
}

#[test]
fn an_axiom_beats_up_to_50_defeasible_norms() {
    const HEADS: [[&str; 2]; 3] =
        [["permitted", "optional"], ["ought", "obligatory"], ["forbidden", "forbidden"]];
    let request = Request::new("role3", "read").arg("chart");
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        let subject = |random: &mut Rng| {
            let action = random.choice(["read", "*", "(read chart)", "(read record)"]).unwrap();
            format!("{} {action}", random.choice(["*", "role1", "role2", "role3"]).unwrap())
        };
        let axiom = random.choice(HEADS).unwrap()[0];
        let mut forms = vec![format!("({axiom}ToDo {})", subject(&mut random))];
        let mut opponents = 0;
        for _ in 0..=seed % 50 {
            let ([head, dated], subject) = (random.choice(HEADS).unwrap(), subject(&mut random));
            opponents += usize::from((head == "forbidden") != (axiom == "forbidden"));
            forms.push(match random.u8(..5) {
                0 => format!("(testimony-{dated} {subject} Top t{})", random.u8(..2)),
                code => format!("({head}ToDo-WRT Code{code} {subject})"),
            });
        }
        forms.push("(genls role3 role2) (genls role2 role1) (genls chart record)".into());
        forms.push("(before t0 t1) (codePrevalence Code1 Code2)".into());
        let rules = RuleText::from_forms(forms);
        let bundle = rules.compile().unwrap();
        let explanation = bundle.explain(&request);
        let (verdict, defeated) = (explanation.verdict, explanation.defeated.len());
        let decision = if axiom == "forbidden" { Decision::Forbidden } else { Decision::Permitted };
        assert_eq!(
            (verdict.decision(), verdict.reason(), verdict.is_obligatory(), defeated),
            (decision, Reason::MoralAxiom, axiom == "ought", opponents),
            "{rules}"
        );
    }
}

#[test]
fn the_order_of_forms_and_files_changes_nothing() {
    for Sample { rules, requests, mut random } in samples(100..120, |options| options) {
        let mut shuffled = rules.clone();
        for layer in &mut shuffled.layers {
            let forms = layer.files.iter_mut().flat_map(|file| std::mem::take(&mut file.forms));
            // Only parameters have an order.
            let (parameters, others): (Vec<_>, Vec<_>) =
                forms.partition(|form| form.starts_with("(actionParameter"));
            layer.files[0].forms = parameters;
            for form in others {
                let forms = &mut random.choice(layer.files.iter_mut()).unwrap().forms;
                forms.insert(random.usize(..=forms.len()), form);
            }
            random.shuffle(&mut layer.files);
        }
        assert_same_verdicts(&rules, &shuffled, &requests);
    }
}

#[test]
fn duplicates_of_norms_without_an_id_change_nothing() {
    for Sample { rules, requests, mut random } in samples(200..220, |options| options) {
        let mut doubled = rules.clone();
        for file in doubled.files_mut() {
            let norms = file.forms.clone().into_iter().filter(|form| is_norm(form) && !form.contains(":id"));
            file.forms.extend(norms.flat_map(|norm| vec![norm; random.usize(..3)]));
        }
        assert_same_verdicts(&rules, &doubled, &requests);
    }
}

#[test]
fn threads_change_nothing() {
    for Sample { rules, requests, .. } in samples(300..310, |options| options) {
        let bundle = rules.compile().unwrap();
        let expected = verdicts(&bundle, &requests);
        // A bundle that was just loaded builds its automata while the threads race.
        let shared = Bundle::from_bytes(bundle.as_bytes().to_vec()).unwrap();
        let start = std::sync::Barrier::new(4);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    start.wait();
                    assert_eq!(verdicts(&shared, &requests), expected, "{rules}");
                });
            }
        });
    }
}

#[test]
fn candidates_and_names_are_decided_as_requests_are() {
    // Names that another bundle looked up must not keep that bundle's numbers.
    let other = RuleText::from_forms(vec!["(genls role0 act) (genls secret data)".into()]).compile().unwrap();
    for Sample { rules, requests, .. } in samples(400..415, |options| options) {
        let bundle = rules.compile().unwrap();
        // An explanation is built apart from `decide`, and for one request at a time.
        let alone: Vec<Verdict> = requests.iter().map(|request| bundle.explain(request).verdict).collect();
        assert_eq!(bundle.decide_candidates(&requests), alone, "{rules}");
        let backwards: Vec<Request<'_>> = requests.iter().rev().cloned().collect();
        assert!(bundle.decide_candidates(&backwards).iter().rev().eq(&alone), "{rules}");
        for request in &requests {
            let texts = || request.arguments().iter().filter_map(Value::as_text);
            let plain = texts().fold(Request::new(request.agent(), request.action()), Request::arg);
            for source in [&bundle, &other] {
                let names: Vec<_> = texts().map(|text| source.name(text)).collect();
                let verdict =
                    bundle.decide_names(source.name(plain.agent()), source.name(plain.action()), &names);
                assert_eq!(verdict, bundle.decide(&plain), "{plain}\n{rules}");
            }
        }
    }
}

#[test]
fn every_request_gets_a_verdict_and_none_is_both_permitted_and_forbidden() {
    let mut strangers = Vec::new();
    for Sample { rules, requests, .. } in samples(500..520, |options| options) {
        let bundle = rules.compile().unwrap();
        // The last rule base's requests fit this one badly.
        for request in requests.iter().chain(&strangers) {
            let explanation = bundle.explain(request);
            let (verdict, winning) = (explanation.verdict, &explanation.winning);
            let bans = winning.iter().filter(|norm| norm.modality() == Modality::Forbidden).count();
            let is_coherent = match verdict.decision() {
                Decision::Permitted => bans == 0 && !winning.is_empty(),
                Decision::Forbidden if verdict.reason() == Reason::ClosedWorld => winning.is_empty(),
                Decision::Forbidden => bans > 0 && bans == winning.len(),
                Decision::Undecidable => !verdict.is_obligatory(),
            };
            assert!(is_coherent, "{explanation:?}\n{request}\n{rules}");
            assert!(
                explanation.defeated.iter().all(|defeat| !winning.contains(&defeat.norm)),
                "{request}\n{rules}"
            );
            assert_eq!(verdict.require().is_ok(), verdict.decision() == Decision::Permitted);
        }
        strangers = requests;
    }
}

#[test]
fn a_declared_action_with_no_permission_is_forbidden_unless_required_context_is_missing() {
    let mut incomplete = 0;
    let adjust = |options| Options { overrides: false, required_context: true, ..options };
    for Sample { mut rules, mut requests, mut random } in samples(600..620, adjust) {
        rules.files_mut().for_each(|file| file.forms.retain(|form| !is_allowance(form)));
        requests.retain(|request| !["ActionType", ""].contains(&request.action()));
        requests.retain(|request| request.arguments().is_empty() || request.named_arguments().is_empty());
        let layer = random.choice(rules.layers.iter_mut()).unwrap();
        let declarations =
            requests.iter().map(|request| format!("(isa {} ActionType)", Quoted(request.action())));
        layer.files[0].forms.extend(declarations);
        layer.files[0].forms.push(format!("(requiredContext {} ticket)", Quoted(requests[0].action())));
        let bundle = rules.compile().unwrap();
        for request in &requests {
            let verdict = bundle.decide(request);
            assert!(!verdict.is_permitted(), "{request}\n{rules}");
            incomplete += usize::from(verdict.decision() == Decision::Undecidable);
            let context =
                ["ticket", "région", "amount", "ddic_context"].map(|key| (key.into(), "a".into())).into();
            let complete = Request::from(RequestParts { context, ..request.into() });
            assert_eq!(bundle.decide(&complete).decision(), Decision::Forbidden, "{complete}\n{rules}");
            // This is what a guard goes by.
            assert_eq!(
                bundle.evaluate(request).without_required_context().verdict().decision(),
                Decision::Forbidden,
                "{request}\n{rules}"
            );
        }
    }
    assert!(incomplete > 10, "{incomplete}");
}

#[test]
fn adding_a_layer_never_lifts_a_refusal() {
    let mut refusals = 0;
    for Sample { mut rules, requests, .. } in samples(700..720, |options| Options { layers: 3, ..options }) {
        // The last layer tries its hardest.
        rules.layers[2].files[0].forms.push("(permittedToBe *)".into());
        let stacks =
            [1, 2, 3].map(|count| RuleText { layers: rules.layers[..count].to_vec(), ..rules.clone() });
        let stacks = stacks.map(|stack| verdicts(&stack.compile().unwrap(), &requests));
        for pair in stacks.windows(2) {
            for ((before, after), request) in pair[0].iter().zip(&pair[1]).zip(&requests) {
                if !before.is_permitted() && before.reason() != Reason::NoApplicableNorm {
                    refusals += 1;
                    assert!(
                        after.decision() >= before.decision(),
                        "{before:?}, {after:?}\n{request}\n{rules}"
                    );
                }
            }
        }
    }
    assert!(refusals > 500, "only {refusals} refusals were tried");
}

/// The request with one value removed, made null, or made a map, in every way.
fn damaged(request: &RequestParts) -> Vec<RequestParts> {
    fn has_null(value: &Value<'_>) -> bool {
        *value == Value::Null || value.as_list().is_some_and(|items| items.iter().any(has_null))
    }
    // Null is not a given value, and a map in its place could supply required context.
    let spoiled =
        |value: &Value<'_>| if has_null(value) { vec![] } else { vec![Value::Null, Value::Map(Vec::new())] };
    let mut results = Vec::new();
    let mut change = |edit: &dyn Fn(&mut RequestParts)| {
        results.push(request.clone());
        edit(results.last_mut().unwrap());
    };
    // Only the last can go without shifting the others.
    change(&|parts| drop(parts.arguments.pop()));
    for (position, value) in request.arguments.iter().enumerate() {
        spoiled(value).iter().for_each(|bad| change(&|parts| parts.arguments[position] = bad.clone()));
    }
    for (position, (key, value)) in request.named.iter().enumerate() {
        change(&|parts| {
            parts.named.retain(|entry| ddic_engine::normalize(&entry.0) != ddic_engine::normalize(key))
        });
        spoiled(value).iter().for_each(|bad| change(&|parts| parts.named[position].1 = bad.clone()));
    }
    for (position, (key, value)) in request.context.iter().enumerate() {
        change(&|parts| {
            parts.context.retain(|entry| ddic_engine::normalize(&entry.0) != ddic_engine::normalize(key))
        });
        spoiled(value).iter().for_each(|bad| change(&|parts| parts.context[position].1 = bad.clone()));
    }
    results
}

#[test]
fn losing_or_spoiling_a_value_never_lifts_a_refusal() {
    let mut overruled = 0;
    let adjust = |options| Options { layers: 1, presence: false, maps: false, ..options };
    for Sample { mut rules, requests, .. } in samples(800..830, adjust) {
        // A broad permission waits for any prohibition that is switched off.
        rules.layers[0].files[0].forms.push("(permittedToDo-WRT Fallback * *)".into());
        let bundle = rules.compile().unwrap();
        for request in &requests {
            let verdict = bundle.decide(request);
            if verdict.is_permitted() || verdict.reason() == Reason::InvalidRequest {
                continue;
            }
            overruled += 1;
            for damaged in damaged(&request.into()).into_iter().map(Request::from) {
                assert!(!bundle.decide(&damaged).is_permitted(), "{request}\n{damaged}\n{rules}");
            }
        }
    }
    assert!(overruled > 300, "only {overruled} refusals were tried");
}

#[test]
fn an_action_that_is_always_forbidden_is_so_with_any_arguments_and_context() {
    let (mut always, mut only_here) = (0, 0);
    for Sample { rules, requests, .. } in samples(0..300, |options| options) {
        let bundle = rules.compile().unwrap();
        for request in &requests {
            let bare = Request::new(request.agent(), request.action());
            let bare = request.roles().iter().fold(bare, |bare, role| bare.role(&**role));
            let verdict = bundle.evaluate(request).without_required_context().verdict();
            if bundle.always_forbids(&bare) && verdict.reason() != Reason::InvalidRequest {
                assert_eq!(verdict.decision(), Decision::Forbidden, "{request}\n{rules}");
                always += 1;
            } else if verdict.decision() == Decision::Forbidden {
                only_here += 1;
            }
        }
    }
    assert!(always > 500 && only_here > 100, "{always} and {only_here}");
}
