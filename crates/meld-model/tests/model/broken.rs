//! Every claim of the model can fail: each has a fault that breaks it.

use crate::checker::{CONFIGURATION, Model, SPECIFICATION, bounded, edited};

/// The claim, the text to change, and what to put there.
const FAULTS: &[(&str, &str, &str)] = &[
    ("HasVerdictExactlyWhenDone", "Finish(Result)", "Finish(Pending)"),
    ("ConsistentAxiomDecides", "IF Axioms = {} THEN Continue", "IF Axioms # All THEN Continue"),
    (
        "ContradictoryAxiomsAreUndecidable",
        r#"Undecided("contradictory_axioms")"#,
        r#"Permit("moral_axiom", Axioms)"#,
    ),
    ("OnlyProhibitionsForbid", r#"Forbid("uncontested")"#, r#"Undecided("uncontested")"#),
    ("ClosedWorldForbids", "IF answer THEN", "IF ~answer THEN"),
    (
        "DeeperPermissionWins",
        ": Deeper(pair[1], pair[2])",
        r": Deeper(pair[1], pair[2]) /\ pair[1] \in Prohibitions",
    ),
    (
        "DeeperProhibitionWins",
        ": Deeper(pair[1], pair[2])",
        r": Deeper(pair[1], pair[2]) /\ pair[1] \in Allowances",
    ),
    ("EqualDepthAndCodeIsUndecidable", r"\A j \in 1..i :", r"\A j \in 1..(i - 1) :"),
    ("NeverBothPermittedAndForbidden", "norms[a].depth > norms[b].depth", "norms[a].depth >= norms[b].depth"),
    ("StrongestNormsDecide", "Outranks(order, a, b) ==", "Outranks(order, b, a) =="),
    ("EveryRunEnds", r#"Continue("result")"#, r#"Continue("axioms")"#),
];

#[test]
fn each_claim_catches_its_fault() {
    for (claim, old, new) in FAULTS {
        // With the other invariants left in, one of them might fail first.
        let others =
            FAULTS.iter().map(|fault| fault.0).filter(|other| other != claim && *other != "EveryRunEnds");
        let configuration =
            others.fold(bounded(2, 2), |configuration, other| edited(&configuration, other, ""));
        let model = Model::load(&edited(SPECIFICATION, old, new), &configuration);
        assert_eq!(model.check().err(), Some((*claim).to_owned()));
    }
}

#[test]
fn every_claim_has_a_fault() {
    let (_, claims) = CONFIGURATION.split_once("INVARIANTS").unwrap();
    let claims: Vec<&str> = claims.split_whitespace().filter(|word| *word != "PROPERTY").collect();
    assert_eq!(claims, FAULTS.iter().map(|fault| fault.0).collect::<Vec<_>>());
}

#[test]
fn a_run_that_gets_stuck_is_a_deadlock() {
    let stuck = edited(SPECIFICATION, r" \/ Conclude", "");
    assert_eq!(Model::load(&stuck, &bounded(1, 1)).check().err(), Some("deadlock".to_owned()));
}
