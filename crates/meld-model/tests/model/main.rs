//! The TLA+ model holds its claims, and the engine does what the model does.

mod broken;
mod checker;
mod replay;

use checker::{CONFIGURATION, Model, SPECIFICATION, bounded, edited};
use replay::replay;

/// Five `codePrevalence` lists over two codes, for a declared action and an undeclared one.
const CASES_PER_MULTISET: usize = 5 * 2;

fn verify(configuration: &str, norms: usize, depths: usize) {
    let model = Model::load(SPECIFICATION, configuration);
    let (checked, finals) = model.final_states().expect("the model holds its claims");
    let cases: usize = std::thread::scope(|scope| {
        let halves: Vec<_> =
            finals.chunks(finals.len().div_ceil(2)).map(|half| scope.spawn(|| replay(half))).collect();
        halves
            .into_iter()
            .map(|half| half.join().expect("no panic").expect("the engine agrees with the model"))
            .sum()
    });

    // Three modalities, each as an axiom or in one of two codes. Of k kinds there are (k + n choose n)
    // multisets of up to n, so the model's reductions have left out no case.
    let kinds = 3 * 3 * depths;
    let multisets = (1..=norms).fold(1, |count, size| count * (kinds + size) / size);
    assert_eq!(cases, multisets * CASES_PER_MULTISET);
    println!("{norms} norms, {depths} depths: {checked} states, {} final, {cases} cases", finals.len());
}

#[test]
fn two_norms_at_four_depths() {
    verify(&bounded(2, 4), 2, 4);
}

#[test]
fn three_norms_at_two_depths() {
    verify(&bounded(3, 2), 3, 2);
}

#[test]
#[ignore = "takes minutes"]
fn four_norms_at_four_depths() {
    verify(CONFIGURATION, 4, 4);
}

#[test]
fn the_replay_notices_a_model_that_has_drifted() {
    let drifts = [
        (r#"Forbid("specificity")"#, r#"Forbid("prevalence")"#),
        ("Outranks(order, a, b) ==", "Outranks(order, b, a) =="),
        (r#"Modality(p) = "obligatory""#, r#"Modality(p) = "permitted""#),
    ];
    // A claim might notice it first.
    let configuration = bounded(2, 2);
    let (unclaimed, _) = configuration.split_once("INVARIANTS").unwrap();
    for (old, new) in drifts {
        let (_, finals) = Model::load(&edited(SPECIFICATION, old, new), unclaimed).final_states().unwrap();
        assert!(replay(&finals).unwrap_err().starts_with("the model says"), "{new}");
    }
}
