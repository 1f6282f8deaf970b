//! The release pipeline's plans.

use std::fs;

use ddic_engine::Decision::{self, Forbidden, Permitted, Undecidable};

use crate::{entries, in_repository, project, stem};

/// A step, counted from 1, and the constraint that it breaks. A false `pre_state` breaks none.
type Breach<'a> = (usize, Option<&'a str>);

const NEEDS_PASSED_TESTS: Option<&str> = Some("(requirePrecondition deploy (tests passed))");

const EXPECTED: [(&str, Decision, &[Breach<'_>]); 10] = [
    ("day-unknown", Undecidable, &[]),
    ("deploy-first", Forbidden, &[(2, Some("(obligateSequence test deploy)")), (2, NEEDS_PASSED_TESTS)]),
    ("late-roll-back", Forbidden, &[(2, Some("(obligateWithin rollBack immediate)"))]),
    ("no-build", Forbidden, &[(1, Some("(obligateSequence build test)"))]),
    ("on-friday", Forbidden, &[]),
    ("release", Permitted, &[]),
    ("roll-back", Permitted, &[]),
    ("tests-failed", Forbidden, &[(3, None), (3, NEEDS_PASSED_TESTS)]),
    ("three-deploys", Forbidden, &[(5, Some("(forbidAggregate deploy 2)"))]),
    ("too-slow", Forbidden, &[(3, Some("(obligateWithin deploy 1800)"))]),
];

#[test]
fn each_plan_gets_its_verdict_and_breaks_just_the_expected_constraints() {
    let folder = in_repository("corpus/release-pipeline");
    let bundle = project(&folder).compile().bundle.expect("a bundle");
    let plans = entries(&folder.join("plans"));
    assert_eq!(plans.iter().map(|path| stem(path)).collect::<Vec<_>>(), EXPECTED.map(|(name, ..)| name));

    for (path, (name, decision, breaches)) in plans.iter().zip(EXPECTED) {
        let bytes = fs::read(path).expect("the plan is read");
        let verdict = bundle.decide_plan(&meld_json::read_plan(&bytes).expect("a plan")).expect("a verdict");
        let found: Vec<Breach<'_>> = verdict
            .violations
            .iter()
            .map(|found| (found.step.expect("a step") + 1, found.constraint.map(|broken| broken.source)))
            .collect();
        assert_eq!((verdict.decision, found.as_slice()), (decision, breaches), "{name}");
    }
}
