//! `meldc diff`.

use std::collections::BTreeSet;

use ddic_engine::{Decision, Request};
use meld_analyze::Diff;
use meld_compile::RuleBase;
use meld_evidence::{Generator, Options};

use crate::findings::seeds;
use crate::small::{Small, requests};
use crate::{layered, with_rules};

fn with_diff<T>(old: &RuleBase, new: &RuleBase, work: impl FnOnce(Diff<'_>) -> T) -> T {
    with_rules(old, |old, _| with_rules(new, |new, _| work(old.diff(new))))
}

/// Holds the diff against `requests`. Gives whether any changed, and whether the diff was sure.
fn compare(old: &RuleBase, new: &RuleBase, requests: &[Request<'_>], shown: &str) -> (bool, bool) {
    with_rules(old, |old, old_bundle| {
        with_rules(new, |new, new_bundle| {
            let decisions = |request: &Request<'_>| {
                [old_bundle, new_bundle].map(|bundle| bundle.decide(request).decision())
            };
            let diff = old.diff(new);
            let mut reported = BTreeSet::new();
            for change in &diff.changes {
                let claimed = [&change.before, &change.after].map(|side| side.verdict.decision());
                assert_eq!(decisions(&change.request), claimed, "{}\n{shown}", change.request);
                assert!(
                    claimed[0] != claimed[1] || change.before.before_checks != change.after.before_checks
                );
                reported.insert(claimed);
            }
            let mut has_changed = false;
            for request in requests {
                let [before, after] = decisions(request);
                has_changed |= before != after;
                let is_missed = before != after && !reported.contains(&[before, after]);
                assert!(
                    !is_missed || !diff.uncertainties.is_empty(),
                    "{request}: {before} to {after}\n{shown}"
                );
                assert!(
                    before == after || after != Decision::Permitted || diff.may_widen(),
                    "{request}\n{shown}"
                );
            }
            (has_changed, diff.uncertainties.is_empty())
        })
    })
}

#[test]
fn every_change_that_brute_force_finds_is_reported_with_a_true_example() {
    let (requests, mut changed) = (requests(1), 0);
    for seed in 0..seeds(40) {
        let mut small = Small(fastrand::Rng::with_seed(seed));
        let (singles, forms) = (small.singles(), small.forms());
        let mut edited = [singles.clone(), forms.clone()];
        match small.0.u8(..5) {
            0 => edited[0] = small.singles(),
            1 => edited[1].push(small.edge()),
            2 => edited[1].push(small.norm()),
            3 => edited[1][0] = small.norm(),
            _ => _ = edited[1].remove(0),
        }
        let mut texts = [[singles, forms], edited].map(|parts| parts.concat().join("\n"));
        texts.rotate_left(small.0.usize(..2));
        let shown = texts.join("\n-- becomes\n");
        let (has_changed, is_sure) = compare(&layered(&texts[0]), &layered(&texts[1]), &requests, &shown);
        assert!(is_sure || shown.matches("actionParameter").count() == 1, "{shown}");
        changed += usize::from(has_changed);
    }
    assert!(changed > 10, "{changed}");
}

#[test]
fn with_conditions_and_globs_a_change_is_reported_or_the_diff_says_that_it_is_not_sure() {
    let (mut changed_and_sure, mut random) = (0, fastrand::Rng::with_seed(0));
    for seed in 0..seeds(120) {
        let options =
            Options { norms: 3, roles: 2, overrides: false, names_only: false, ..Options::from_seed(seed) };
        let mut generator = Generator::with_options(seed, options);
        let whole = generator.rules();
        let mut less = whole.clone();
        let file = less.files_mut().max_by_key(|file| file.forms.len()).unwrap();
        file.forms.remove(random.usize(..file.forms.len()));
        let (Ok(with), Ok(without)) = (whole.compile(), less.compile()) else { continue };
        let requests: Vec<Request<'_>> = (0..300).map(|_| generator.request()).collect();
        // Most cuts change no decision, and leave the diff nothing to miss.
        if requests
            .iter()
            .any(|request| with.decide(request).decision() != without.decide(request).decision())
        {
            let [old, new] = if random.bool() { [&whole, &less] } else { [&less, &whole] };
            let found =
                compare(&old.rule_base(), &new.rule_base(), &requests, &format!("{old}\n-- becomes\n{new}"));
            changed_and_sure += usize::from(found == (true, true));
        }
    }
    assert!(changed_and_sure > 5, "{changed_and_sure}");
}

fn summary(old: &str, new: &str) -> (Vec<String>, bool) {
    with_diff(&layered(old), &layered(new), |diff| {
        (diff.changes.iter().map(|change| change.request.to_string()).collect(), diff.may_widen())
    })
}

#[test]
fn a_change_that_only_two_roles_together_show_is_found() {
    let norms = "(permittedToDo-WRT A x act) (forbiddenToDo-WRT B y act)";
    let (changes, may_widen) =
        summary(&format!("{norms} (codePrevalence B A)"), &format!("{norms} (codePrevalence A B)"));
    assert_eq!((changes, may_widen), (vec!["x (act) :roles (y)".to_owned()], true));
}

#[test]
fn moving_and_rewording_change_nothing() {
    let old = "(permittedToDo-WRT A * act) (forbiddenToDo-WRT A * (act ?x ?y) :when (= ?x ?y))";
    let new = "; Why.\n(forbiddenToDo-WRT A * (act ?a ?b) :when (= ?a ?b) :because \"No.\") (permittedToDo-WRT A * act)";
    with_diff(&layered(old), &layered(new), |diff| {
        assert!(diff.changes.is_empty() && diff.uncertainties.is_empty())
    });
}

#[test]
fn doubt_fails_the_gate_unless_the_edit_can_only_tighten() {
    let base = "(permittedToDo-WRT A * act)";
    let ban = |test: &str| format!("{base} (forbiddenToDo * (act ?x ?y) :when ({test} ?x ?y))");
    let judge = |old: &str, new: &str| {
        with_diff(&layered(old), &layered(new), |diff| (diff.uncertainties.len(), diff.may_widen()))
    };
    assert_eq!(judge(base, &ban("<")), (1, false));
    assert!(matches!(judge(&ban("<"), &ban("<=")), (1.., true)));
}

#[test]
fn an_edit_within_a_definition_is_an_edit_of_the_norms_that_use_it() {
    let rules = |most: u32, test: &str| {
        layered(&format!(
            "(define (most) {most}) (define (is-large ?parts) ({test} (sum ?parts) (most)))
             (permittedToDo-WRT A * act) (forbiddenToDo * (act ?parts) :when (is-large ?parts))"
        ))
    };
    let may_widen = |new: RuleBase| with_diff(&rules(5, ">="), &new, |diff| diff.may_widen());
    assert_eq!([rules(5, ">="), rules(6, ">="), rules(5, ">")].map(may_widen), [false, true, true]);
}

#[test]
fn a_weaker_check_or_constraint_is_a_widening() {
    let widens = |old: &str, new: &str| {
        let [old, new] =
            [old, new].map(|form| format!("(permittedToDo * act) (requireApproval x act) {form}"));
        summary(&old, &new).1
    };
    let rate = |max: u32| format!("(limitRate * act :max {max} :per 60)");
    assert!(widens(&rate(5), &rate(6)) && !widens(&rate(6), &rate(5)));
    assert!(widens(&rate(5), "") && !widens("", &rate(5)));
    assert!(widens("(screenContent * act :pii (iban card))", "(screenContent * act :pii (iban))"));
    assert!(widens("(forbidAggregate act 1)", "") && !widens("", "(forbidAggregate act 1)"));
}
