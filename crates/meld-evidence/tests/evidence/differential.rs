//! The engine against the reference evaluator.

use ddic_engine::{Decision, Reason, Request};
use meld_evidence::differential::{Failure, Tally, compare, compare_plan, load, run};
use meld_evidence::{Generator, Options, Reference, RuleText, shrink};

/// `cargo run -p meld-evidence -- --seed 0 --requests 40 --facts 0` meets the same cases, and shrinks a failure.
#[test]
fn the_evaluators_agree_and_every_reason_is_reached() -> Result<(), Failure> {
    let tally = run(0, 150, 40, 0, 1)?;
    println!("{tally}");
    // The reference evaluator counts no steps, and the generated lists are short.
    for reason in Reason::ALL.iter().filter(|&&reason| reason != Reason::TooManySteps) {
        assert!(tally.verdicts.keys().any(|(reached, _)| reached == reason), "`{reason}` is never reached");
    }
    assert!(tally.by_names > 100);
    Ok(())
}

#[test]
fn the_evaluators_agree_on_earlier_calls_and_records() -> Result<(), Failure> {
    let tally = run(0, 100, 25, 100, 1)?;
    println!("{tally}");
    assert!(tally.moved_by_facts > tally.with_facts / 5, "{tally}");
    Ok(())
}

/// The engine gets other conditions than the reference, as if it had misread one option.
#[test]
fn an_engine_that_misreads_a_condition_on_facts_is_caught() {
    let slips = [
        (":within 3)", ":within 2)"),
        (":status any", ":status (ok unknown)"),
        (":status (ok unknown)", ":status ok"),
        (":since *", ":since nothing"),
        ("(lookup données", "(lookup orders"),
        ("(session)", "(itself session)"),
        ("(at ?list -1)", "(at ?list 0)"),
        (" :cost (sum", " :cost (count"),
    ];
    for (right, wrong) in slips {
        let is_caught = (0..2000).any(|seed| {
            let mut generator = Generator::with_options(seed, Options::from_seed(seed).with_facts());
            let rules = generator.rules();
            let mut misread = rules.clone();
            let forms = misread.files_mut().flat_map(|file| &mut file.forms);
            forms.for_each(|form| *form = form.replace(right, wrong));
            if misread == rules {
                return false;
            }
            let (bundle, reference) = (misread.compile().unwrap(), Reference::read(&rules).unwrap());
            (0..20).any(|_| compare(&bundle, &reference, &generator.request()).is_err())
        });
        assert!(is_caught, "`{wrong}` passes for `{right}`");
    }
}

#[test]
fn the_evaluators_agree_where_the_index_is_deep() -> Result<(), Failure> {
    let mut tally = Tally::default();
    for (seed, norms, roles) in [(1, 150, 100), (2, 150, 8), (3, 300, 300)] {
        let options = Options { norms, roles, layers: 1, axioms: false, ..Options::from_seed(seed) };
        tally.compare(Generator::with_options(seed, options), 24)?;
    }
    Ok(())
}

#[test]
fn the_evaluators_agree_on_the_rare_cases() {
    for (rules, request) in meld_evidence::rare_cases() {
        let (bundle, reference) = load(&rules).unwrap();
        assert_eq!(compare(&bundle, &reference, &request).err(), None, "{request}\n{rules}");
    }
}

#[test]
fn the_evaluators_agree_on_plans() {
    let mut decisions = Vec::new();
    for seed in 0..60 {
        let mut generator =
            Generator::with_options(seed, Options { norms: 1, roles: 1, ..Options::from_seed(seed) });
        let mut rules = generator.rules();
        // Most steps pass, so that the constraints decide.
        rules.files_mut().for_each(|file| file.forms.push("(permittedToDo-WRT Law * *)".into()));
        let (bundle, reference) = load(&rules).unwrap();
        for _ in 0..20 {
            let decision = compare_plan(&bundle, &reference, &generator.plan());
            decisions.push(decision.unwrap_or_else(|difference| panic!("{rules}{difference}")));
        }
    }
    for decision in [None, Some(Decision::Permitted), Some(Decision::Forbidden), Some(Decision::Undecidable)]
    {
        assert!(
            decisions.iter().filter(|&&reached| reached == decision).count() > 10,
            "{decision:?} is rare"
        );
    }
}

/// The engine gets other ranks than the reference, as if it had read them backwards.
#[test]
fn a_wrong_engine_is_caught_and_the_case_is_shrunk() {
    let forms = [
        "(genls nurse staff)",
        "(codePrevalence Law House)",
        "(permittedToDo-WRT Law nurse read :because \"Care.\")",
        "(forbiddenToDo-WRT House nurse write)",
        "(forbiddenToDo-WRT House nurse read)",
    ];
    let disagree = |rules: &RuleText, request: &Request<'_>| {
        let mut misread = rules.clone();
        misread
            .files_mut()
            .flat_map(|file| &mut file.forms)
            .for_each(|form| *form = form.replace("Law House", "House Law"));
        let evaluators = misread.compile().ok().zip(Reference::read(rules).ok());
        evaluators.is_some_and(|(bundle, reference)| compare(&bundle, &reference, request).is_err())
    };
    let (rules, request) =
        (RuleText::from_forms(forms.map(String::from).into()), Request::new("nurse", "read").arg(1));
    assert!(disagree(&rules, &request));
    let (rules, request) = shrink(rules, &request, disagree);
    assert_eq!(rules.layers[0].files[0].forms, [forms[1], "(permittedToDo-WRT Law nurse read)", forms[4]]);
    assert!(request.arguments().is_empty());
}
