//! Check forms, from their text to the verdict.

use ddic_engine::{Bundle, CheckKind, Decision, Number, Pii, Reason, Request, StyleMode, Value};

use crate::{Scratch, TWO_LAYERS};

/// The bundle of two layers, where `limits.calls` is 7 and there is a style profile.
fn bundle(organisation: &str, team: &str) -> Bundle {
    let scratch = Scratch::with(&[]);
    scratch.write("meld.toml", format!("{TWO_LAYERS}[settings]\nfiles = ['a.yaml']\n"));
    scratch.write("a.yaml", "limits: {calls: 7}");
    let profile = r#"{"schema": "covey-style/1", "language": "en", "bands": {"sent_len_mean": [12, 16]}}"#;
    scratch.write("TONE.md", format!("```style-profile\n{profile}\n```\n"));
    scratch.write("org/a.meld", organisation);
    scratch.write("team/b.meld", team);
    let compiled = scratch.project(&["meld.toml"]).compile();
    assert_eq!(compiled.diagnostics, []);
    Bundle::from_bytes(compiled.bundle.expect("a bundle").as_bytes().to_vec()).expect("it loads")
}

fn outcome(bundle: &Bundle, request: &Request<'_>) -> (Decision, Reason, usize) {
    let (verdict, explanation) = (bundle.decide(request), bundle.explain(request));
    assert_eq!(explanation.verdict, verdict);
    (verdict.decision(), verdict.reason(), explanation.checks.len())
}

const HELD: (Decision, Reason, usize) = (Decision::Undecidable, Reason::CheckRequired, 1);
const FREE: (Decision, Reason, usize) = (Decision::Permitted, Reason::MoralAxiom, 0);

#[test]
fn every_kind_of_check_withholds_a_permission_by_every_way_of_asking() {
    for check in [
        "(requireApproval * send)",
        "(limitRate * send :max 1 :per 60)",
        "(limitBudget * send :max 1)",
        "(screenContent * send :pii email)",
        "(styleGate * send :profile \"TONE.md\" :mode warn)",
    ] {
        let bundle = bundle("(permittedToDo * *)", check);
        let send = Request::new("bot", "send");
        assert_eq!(outcome(&bundle, &send), HELD, "{check}");
        assert_eq!(outcome(&bundle, &Request::new("bot", "read")), FREE, "{check}");
        assert!(!bundle.decide_names(bundle.name("bot"), bundle.name("send"), &[]).is_permitted());
        assert!(
            !bundle.decide_candidates(std::slice::from_ref(&send)).iter().any(|found| found.is_permitted())
        );
        let plan = ddic_engine::Plan { steps: vec![ddic_engine::Step::new(send)], ..Default::default() };
        assert_eq!(bundle.decide_plan(&plan).expect("a verdict").decision, Decision::Undecidable);
    }
}

#[test]
fn a_check_is_matched_like_a_prohibition_and_doubt_counts_as_yes() {
    let bundle = bundle(
        "(permittedToDo * *) (genls intern clerk) (genls wire pay) (isa home Place) (isa abroad Place)
         (actionParameter pay amount Number) (actionParameter pay to Place)
         (requireApproval clerk (pay ?amount abroad) :when (> ?amount 100))",
        "(isa bot intern)",
    );
    let wire = |amount: Value<'static>, to: &'static str| Request::new("bot", "wire").arg(amount).arg(to);
    for (request, expected) in [
        (wire(101.into(), "abroad"), HELD),
        (wire(100.into(), "abroad"), FREE),
        (wire(101.into(), "home"), FREE),
        (wire(101.into(), "Abroad"), HELD),
        (wire("5".into(), "abroad"), HELD),
        (wire(Value::Null, "abroad"), HELD),
        (Request::new("bot", "pay"), HELD),
        (Request::new("guest", "pay"), FREE),
        (Request::new("guest", "pay").role("intern"), HELD),
    ] {
        assert_eq!(outcome(&bundle, &request), expected, "{request}");
    }
}

#[test]
fn every_verdict_but_forbidden_lists_the_checks_of_all_layers() {
    let bundle = bundle(
        "(permittedToDo * send) (forbiddenToDo * erase) (requireApproval * *)",
        "(limitRate * * :max 1 :per 60)",
    );
    let ask = |action: &str| outcome(&bundle, &Request::new("bot", action));
    assert_eq!(ask("send"), (Decision::Undecidable, Reason::CheckRequired, 2));
    assert_eq!(ask("juggle"), (Decision::Undecidable, Reason::NoApplicableNorm, 2));
    assert_eq!(ask("erase"), (Decision::Forbidden, Reason::MoralAxiom, 0));
}

#[test]
fn options_reach_the_bundle() {
    let bundle = bundle(
        "(limitRate * send :max (setting limits.calls) :per 60)
         (limitBudget * (pay ?sum) :max 0.5 :per 9 :cost ?sum)
         (limitBudget * pay :max 3)
         (screenContent * send :pii (phone email))",
        "(styleGate * send :profile \"TONE.md\")",
    );
    let checks = bundle.checks();
    assert_eq!(checks[0].kind(), &CheckKind::Rate { max: 7, per: 60 });
    assert_eq!(checks[1].kind(), &CheckKind::Budget { max: "0.5".parse().expect("a number"), per: Some(9) });
    let payment = Request::new("bot", "pay").arg(2).context("cost", 4);
    assert_eq!(
        [1, 2].map(|index| checks[index].cost(&payment)),
        [2_i64, 4].map(|cost| Some(Number::from(cost)))
    );
    assert_eq!(checks[2].cost(&Request::new("bot", "pay")), None);
    assert_eq!(checks[3].kind(), &CheckKind::Screen { kinds: vec![Pii::Email, Pii::Phone] });
    assert!(
        matches!(checks[4].kind(), CheckKind::Style { profiles, mode: StyleMode::Deny, .. } if profiles.len() == 1)
    );
}

#[test]
fn a_limit_keeps_its_key_when_it_is_moved_raised_or_reworded() {
    let key = |organisation: &str, team: &str| bundle(organisation, team).checks()[0].key().to_owned();
    let first = key("(limitRate ?a (send ?to) :max 1 :per 60)", "");
    assert_eq!(key("", "; moved\n(limitRate ?who (\"send\" ?x) :per 60.0 :max 9 :because slow)"), first);
    assert_ne!(key("(limitRate ?a (send ?to) :max 1 :per 61)", ""), first);
    assert_ne!(key("(limitRate ?a (post ?to) :max 1 :per 60)", ""), first);
}
