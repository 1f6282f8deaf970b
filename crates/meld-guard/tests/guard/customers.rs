//! Refusals for a model that talks to customers.

use meld_guard::{Answer, Judgement};

use crate::{Bench, act};

#[test]
fn they_give_the_reason_and_nothing_of_the_operators() {
    let mut bench = Bench::new(
        "(forbiddenToDo * act :when (present (arg late)) :because \"Returns end after 30 days.\")
         (requireApproval * act :when (present (arg large)))
         (limitRate * act :when (present (arg often)) :max 1 :per 60)
         (limitBudget * act :when (present (arg dear)) :max 1 :cost (arg dear))
         (screenContent * act :pii (email))",
    );
    let mut texts = vec![bench.judge(&act().named("late", 1)).for_customers()];
    let held = bench.judge(&act().named("large", 1));
    texts.push(held.for_customers());
    let id = held.approval.unwrap();
    bench.guard.store().answer(&id, Answer::Deny, "annabel", Some("looks like fraud"), bench.now).unwrap();
    texts.push(bench.judge(&act().named("large", 1)).for_customers());
    texts.push(bench.judge(&act().named("note", "bo@example.org")).for_customers());
    assert!(bench.judge(&act().named("often", 1)).is_allowed());
    texts.push(bench.judge(&act().named("often", 1)).for_customers());
    texts.push(bench.judge(&act().named("dear", 2)).for_customers());
    texts.push(Judgement::unrecorded(&"the store `/srv/.meld` is full", None).for_customers());

    let expected = [
        "- Returns end after 30 days.",
        "needs the approval of a member of staff",
        "- A member of staff has declined it.",
        "holds personal data of the kind `email`",
        "- It can be tried again in 60 seconds.",
        "This is not allowed",
        "cannot be done right now",
    ];
    for (text, expected) in texts.iter().zip(expected) {
        assert!(text.contains(expected), "{text}");
        for hidden in ["meld", "annabel", "fraud", "example.org"] {
            assert!(!text.to_lowercase().contains(hidden), "{text}");
        }
    }
}
