//! Inputs that overflow the stack of a recursive reader, or never end for one that walks every path.

use ddic_engine::{Bundle, Request};

use crate::{bundle, errors, lines, rules};

/// The verdict. Explaining it must end too, and stay short.
fn verdict(bundle: &Bundle, request: &Request<'_>) -> String {
    let explanation = bundle.explain(request);
    assert_eq!(explanation.verdict, bundle.decide(request));
    assert!(explanation.describe(request).len() < 10_000);
    explanation.verdict.to_string()
}

#[test]
fn a_million_open_brackets_give_a_diagnostic() {
    assert!(errors(&rules(&"(".repeat(1_000_000))).contains(&"too-deep"));
}

#[test]
fn a_million_brackets_of_other_shapes_give_diagnostics() {
    let balanced = "(".repeat(500_000) + &")".repeat(500_000);
    for text in ["(\n".repeat(1_000_000), ")".repeat(1_000_000), balanced] {
        assert!((1..=501).contains(&errors(&rules(&text)).len()));
    }
}

#[test]
fn a_chain_of_2000_roles_compiles_and_decides() {
    let chain = lines(1999, |role| format!("(genls role{} role{role})", role + 1));
    // Each role reverses the one above it.
    let forms = ["forbiddenToDo-WRT", "permittedToDo-WRT"];
    let norms = lines(2000, |role| format!("({} House role{role} enter)", forms[role % 2]));
    let bundle = bundle(&rules(&format!("{chain}{norms}(oughtToDo role0 knock)")));
    assert_eq!(verdict(&bundle, &Request::new("role1999", "knock")), "PERMITTED (moral_axiom)");
    assert_eq!(verdict(&bundle, &Request::new("role1999", "enter")), "PERMITTED (specificity)");
    assert_eq!(verdict(&bundle, &Request::new("role1998", "enter")), "FORBIDDEN (specificity)");
    assert_eq!(verdict(&bundle, &Request::new("role0", "enter")), "FORBIDDEN (uncontested)");
}

#[test]
fn sixty_stacked_diamonds_compile_and_decide() {
    // From the bottom there are 2^60 paths to the top.
    let diamonds = lines(60, |level| {
        format!(
            "(genls left{level} tip{level}) (genls right{level} tip{level})
             (genls tip{below} left{level}) (genls tip{below} right{level})",
            below = level + 1
        )
    });
    let norms = "(forbiddenToDo-WRT House tip0 enter) (permittedToDo-WRT House left30 enter)";
    let bundle = bundle(&rules(&format!("{diamonds}{norms}")));
    assert_eq!(verdict(&bundle, &Request::new("tip60", "enter")), "PERMITTED (specificity)");
    assert_eq!(verdict(&bundle, &Request::new("right30", "enter")), "FORBIDDEN (uncontested)");
}

#[test]
fn a_cycle_of_20000_names_is_one_error() {
    let ring = lines(20_000, |role| format!("(genls role{role} role{})", (role + 1) % 20_000));
    assert_eq!(errors(&rules(&ring)).len(), 1);
}
