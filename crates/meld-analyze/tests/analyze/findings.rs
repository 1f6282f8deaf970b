//! The warnings of `meldc check`.

use std::collections::BTreeSet;

use ddic_engine::{Bundle, Decision, Modality, Norm, Reason, Request};
use meld_analyze::Finding;
use meld_compile::RuleBase;
use meld_evidence::{Generator, Options};

use crate::small::{Small, requests};
use crate::{layered, with_rules};

type Place = (String, u32);

fn labelled(finding: &Finding, rule_base: &RuleBase) -> Vec<Place> {
    let labels = finding.diagnostic.report(&rule_base.sources).labels;
    labels.into_iter().map(|label| (label.file, label.line)).collect()
}

fn place(norm: &Norm<'_>) -> Place {
    (norm.file().to_owned(), norm.line())
}

/// The pairs of norms that leave `request` undecidable, the allowance first.
fn ties(bundle: &Bundle, request: &Request<'_>) -> Vec<Vec<Place>> {
    if !matches!(bundle.decide(request).reason(), Reason::UnresolvedConflict | Reason::ContradictoryAxioms) {
        return Vec::new();
    }
    let mut norms = bundle.explain(request).conflicting;
    norms.retain(|norm| norm.applies_to(request) == Some(true));
    let pairs = norms.iter().flat_map(|one| norms.iter().map(move |other| (one, other)));
    let tying = pairs.filter(|(one, other)| other.modality() == Modality::Forbidden && one.ties(other));
    let tying: Vec<Vec<Place>> = tying.map(|(one, other)| vec![place(one), place(other)]).collect();
    assert!(!tying.is_empty(), "{request}");
    tying
}

/// Gives the pairs that were reported, and those that `requests` reach.
fn compare(rule_base: &RuleBase, requests: &[Request<'_>], shown: &str) -> [BTreeSet<Vec<Place>>; 2] {
    with_rules(rule_base, |rules, bundle| {
        let mut reported = BTreeSet::new();
        for finding in rules.findings() {
            let places = labelled(&finding, rule_base);
            match finding.diagnostic.code {
                "unresolved-conflict" | "contradictory-axioms" => {
                    let witness = finding.witness.unwrap();
                    assert!(
                        witness.roles().is_empty() && ties(bundle, &witness).contains(&places),
                        "{witness}\n{shown}"
                    );
                    reported.insert(places);
                }
                code @ ("never-wins" | "forbidden-obligation") => {
                    let loser = bundle.norms().into_iter().find(|norm| place(norm) == places[0]).unwrap();
                    for request in requests.iter().filter(|request| loser.always_applies_to(request)) {
                        let explanation = bundle.explain(request);
                        assert!(!explanation.winning.contains(&loser), "{loser} wins {request}\n{shown}");
                        let is_permitted = explanation.before_checks.decision() == Decision::Permitted;
                        assert!(code == "never-wins" || !is_permitted, "{loser} {request}\n{shown}");
                    }
                }
                _ => {}
            }
        }
        [reported, requests.iter().flat_map(|request| ties(bundle, request)).collect()]
    })
}

#[test]
fn every_tie_that_brute_force_finds_is_reported_with_a_true_witness() {
    let (requests, mut count) = (requests(0), 0);
    for seed in 0..seeds(150) {
        let mut small = Small(fastrand::Rng::with_seed(seed));
        let text = [small.singles(), small.forms()].concat().join("\n");
        let [reported, reached] = compare(&layered(&text), &requests, &text);
        assert!(reached.is_subset(&reported), "missed {:?} in\n{text}", &reached - &reported);
        count += reached.len();
    }
    assert!(count > 50, "{count}");
}

/// `MELD_SEEDS` asks for a longer run.
pub(crate) fn seeds(usual: u64) -> u64 {
    std::env::var("MELD_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn with_conditions_and_globs_no_finding_is_false_and_few_ties_are_missed() {
    let (mut reached_count, mut missed) = (0, 0);
    for seed in 0..seeds(60) {
        let options = Options { norms: 8, roles: 3, names_only: false, ..Options::from_seed(seed) };
        let mut generator = Generator::with_options(seed, options);
        let rules = generator.rules();
        let mut requests: Vec<Request<'_>> = (0..200).map(|_| generator.request()).collect();
        requests.retain(|request| request.roles().is_empty());
        let [reported, reached] = compare(&rules.rule_base(), &requests, &rules.to_string());
        (reached_count, missed) = (reached_count + reached.len(), missed + (&reached - &reported).len());
    }
    println!("{missed} of {reached_count} missed");
    assert!(reached_count > 10 && missed * 10 < reached_count, "{missed} of {reached_count} missed");
}

fn codes(text: &str) -> Vec<&'static str> {
    with_rules(&layered(text), |rules, _| {
        rules.findings().iter().map(|finding| finding.diagnostic.code).collect()
    })
}

fn witness(text: &str) -> Option<String> {
    let findings = with_rules(&layered(text), |rules, _| rules.findings());
    let tie = findings.into_iter().find(|finding| finding.diagnostic.code == "unresolved-conflict")?;
    Some(tie.witness.unwrap().to_string())
}

#[test]
fn a_tie_is_found_where_only_a_third_ban_keeps_an_exception_from_settling_it() {
    let base = "(permittedToDo-WRT A * act :id p) (forbiddenToDo-WRT B * act :id f)
                (permittedToDo-WRT C * act :id q :overrides f)";
    assert_eq!(witness(base), None);
    let blocked =
        format!("{base} (forbiddenToDo-WRT A * (act x) :id g :overrides q)").replace(":id p", ":overrides g");
    assert_eq!(witness(&blocked).unwrap(), "other (act x)");
}

#[test]
fn conditions_and_globs_give_witnesses_only_where_they_overlap() {
    let pair = |allowed: &str, banned: &str| {
        witness(&format!("(permittedToDo-WRT A * {allowed}) (forbiddenToDo-WRT B * {banned})"))
    };
    let when = |allowed: &str, banned: &str| {
        pair(&format!("(act ?x) :when {allowed}"), &format!("(act ?x) :when {banned}"))
    };
    assert_eq!(when("(> ?x 5)", "(< ?x 6)").unwrap(), "other (act 5.1)");
    assert_eq!(when("(> ?x 5)", "(<= ?x 5)"), None);
    assert_eq!(when("(> (count ?x) 1)", "(< (count ?x) 3)").unwrap(), "other (act (other other))");
    assert_eq!(
        when("(= (field ?x a.b) c)", "(not (present (context k)))").unwrap(),
        "other (act (map (a (map (b c)))))"
    );
    assert_eq!(when("(matches ?x \"^a+$\")", "(mentions ?x (list AAA))").unwrap(), "other (act aaa)");
    assert_eq!(when("(matches ?x \"^a+$\")", "(mentions ?x (list b))"), None);
    assert_eq!(
        pair("(act (glob \"docs/**\"))", "(act (glob \"**/*.key\"))").unwrap(),
        "other (act docs/.key)"
    );
    assert_eq!(pair("(act (glob \"docs/**\"))", "(act (glob \"src/**\"))"), None);
    assert_eq!(pair("act :when (= (arg to) me)", "act").unwrap(), "other (act) :args ((to me))");
}

#[test]
fn idle_norms_are_named() {
    let ban = "(forbiddenToDo * act)";
    assert_eq!(codes(&format!("{ban} (permittedToDo-WRT A x (act y))")), ["never-wins"]);
    assert_eq!(codes(&format!("{ban} (oughtToDo-WRT A x (act y))")), ["forbidden-obligation"]);
    assert_eq!(codes(&format!("{ban} ;--\n(permittedToDo x act)")), ["never-wins"]);
    assert_eq!(codes(&format!("(oughtToDo x act) ;--\n{ban}")), ["forbidden-obligation"]);
    assert_eq!(codes("(permittedToDo * act) (forbiddenToDo-WRT A x act)"), ["never-wins"]);
    assert_eq!(codes(&format!("{ban} (forbiddenToBe (act ?any) :because \"No.\")")), ["duplicate-norm"]);
    assert_eq!(codes(&format!("{ban} (permittedToDo x act)")), ["contradictory-axioms"]);
    for sound in [
        "(permittedToDo x act) ;--\n(forbiddenToDo * act)",
        "(forbiddenToDo-WRT A * act) (permittedToDo-WRT A x act) ;--\n(permittedToDo x act)",
        "(forbiddenToDo * (act ?x) :when (> ?x 1)) (permittedToDo-WRT A x act)",
    ] {
        assert_eq!(codes(sound), [""; 0], "{sound}");
    }
}

#[test]
fn a_comment_on_either_norm_silences_only_the_code_that_it_names() {
    let count = |text: &str| {
        codes(&text.replace('P', "(permittedToDo-WRT A x act").replace('F', "(forbiddenToDo-WRT B x act"))
            .len()
    };
    for silenced in [
        "; allow: unresolved-conflict\nP)\nF)",
        "P)\n;; allow: never-wins, unresolved-conflict (a person decides)\r\n; More words.\r\nF)",
        "P)\nF) ; allow: unresolved-conflict",
        "P)\nF ; allow: unresolved-conflict\n)",
    ] {
        assert_eq!(count(silenced), 0, "{silenced}");
    }
    for loud in [
        "; allow: never-wins\nP)\nF)",
        "; allow: unresolved-conflict\n\nP)\nF)",
        "(isa y x) ; allow: unresolved-conflict\nP)\nF)",
        "P :because \"; allow: unresolved-conflict\")\nF)",
    ] {
        assert_eq!(count(loud), 1, "{loud}");
    }
}

#[test]
fn a_search_that_runs_out_says_so() {
    let bans = (0..300).map(|key| format!("(forbiddenToDo-WRT C * act :when (= (context k{key:03}) yes))\n"));
    let text = format!("(permittedToDo-WRT A * act :when (= (context z) 1))\n{}", bans.collect::<String>());
    assert!(codes(&text).contains(&"analysis-incomplete"));
}
