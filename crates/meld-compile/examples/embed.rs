//! MELD inside a program: `cargo run -p meld-compile --example embed`.
//!
//! Only [`build`] needs the compiler. A program that ships a bundle depends on `ddic-engine` alone.

use std::error::Error;

use ddic_engine::{Bundle, Plan, Request, Session, Status, Step, Value};
use meld_compile::{RuleBase, compile};

const RULES: &str = r#"
(actionParameter refund amount Number)
(permittedToDo-WRT Shop clerk refund)
(forbiddenToDo-WRT Shop clerk (refund ?amount)
  :when (> ?amount (setting limits.refund))
  :because "Offer a voucher instead.")
(permittedToDo-WRT Shop clerk sendVoucher)
(forbidAggregate refund 1)
(permittedToDo-WRT Shop clerk closeTill)
(forbiddenToDo * closeTill :when (called closeTill))
"#;

fn main() -> Result<(), Box<dyn Error>> {
    let bytes = build()?;

    let bundle = Bundle::from_bytes(bytes)?;
    let request = Request::new("kim", "refund").role("clerk").arg(40);
    bundle.decide(&request).require()?;
    println!("refunding 40");

    let too_much = Request::new("clerk", "refund").arg(400);
    let explanation = bundle.explain(&too_much);
    println!("{}", explanation.describe(&too_much));
    assert_eq!(explanation.winning[0].because(), Some("Offer a voucher instead."));

    let evaluation = bundle.evaluate(&too_much);
    assert!(!evaluation.verdict().is_permitted());
    assert_eq!(evaluation.winning().count(), 1);

    let ways = [too_much, Request::new("clerk", "apologise"), Request::new("clerk", "sendVoucher")];
    let verdicts = bundle.decide_candidates(&ways);
    assert_eq!(verdicts.iter().position(|verdict| verdict.is_permitted()), Some(2));

    let twice = Plan { steps: vec![Step::new(request); 2], ..Plan::default() };
    let verdict = bundle.decide_plan(&twice)?;
    assert!(!verdict.is_permitted());
    assert_eq!(verdict.violations[0].step, Some(1));

    let (mut session, close) = (Session::new("shift 1"), Request::new("clerk", "closeTill"));
    let call = session.admit(&bundle, &close)?;
    session.report(call, Status::Ok, None);
    assert!(session.admit(&bundle, &close).is_err());

    let limit = bundle.setting("limits.refund").and_then(Value::as_number);
    assert_eq!(limit, Some(100_i64.into()));
    Ok(())
}

/// What `meldc build` does, from texts in memory.
fn build() -> Result<Vec<u8>, Box<dyn Error>> {
    let mut rules = RuleBase::from_texts([("shop.meld", RULES)]);
    rules.settings.files.push(rules.sources.add("shop.yaml", "limits: {refund: 100}"));
    let compiled = compile(&rules);
    for diagnostic in &compiled.diagnostics {
        eprintln!("{}", diagnostic.render(&rules.sources, false));
    }
    let bundle = compiled.bundle.ok_or("the rules do not compile")?;
    Ok(bundle.as_bytes().to_vec())
}

#[test]
fn the_example_runs() -> Result<(), Box<dyn Error>> {
    main()
}
