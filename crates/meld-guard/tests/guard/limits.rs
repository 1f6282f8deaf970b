//! Rates and budgets.

use ddic_engine::{Request, Value};
use meld_guard::Call;
use meld_guard::Outcome::{Allow, Deny};

use crate::{Bench, act};

fn costing(cost: impl Into<Value<'static>>) -> Request<'static> {
    act().context("cost", cost)
}

#[test]
fn a_rate_s_window_slides_and_says_when_to_retry() {
    let mut bench = Bench::new("(limitRate * act :max 2 :per 60)");
    assert_eq!(bench.outcome(&act()), Allow);
    bench.pass(40.0);
    assert_eq!(bench.outcome(&act()), Allow);
    assert_eq!(bench.judge(&act()).findings[0].retry_after, Some(20));
    assert_eq!(bench.outcome(&Request::new("other", "act")), Allow);
    bench.pass(19.9);
    assert_eq!(bench.outcome(&act()), Deny);
    bench.pass(0.1);
    assert_eq!([(); 2].map(|()| bench.outcome(&act())), [Allow, Deny]);
}

#[test]
fn a_rate_agrees_with_counting_by_hand() {
    let (mut bench, mut random) =
        (Bench::new("(limitRate * act :max 5 :per 10)"), fastrand::Rng::with_seed(0));
    let (mut allowed, mut now) = (Vec::new(), 0);
    for _ in 0..300 {
        let step = random.u32(..4);
        now += step;
        bench.pass(step.into());
        let has_room = allowed.iter().filter(|&&then| now - then < 10).count() < 5;
        assert_eq!(bench.judge(&act()).is_allowed(), has_room, "at {now}");
        allowed.extend(has_room.then_some(now));
    }
    let rows = bench.place.sql("SELECT count(*) FROM @usage").unwrap();
    assert!(rows <= 10, "{rows} uses are kept, which is more than two windows hold");
}

#[test]
fn a_count_survives_edits_and_a_clock_that_is_set_back() {
    let mut bench = Bench::new("(limitRate * act :max 1 :per 60)");
    assert_eq!(bench.outcome(&act()), Allow);
    bench.edit("; Moved.\n\n(limitRate * act :per 60 :max 2 :because \"Calm.\")");
    assert_eq!([(); 2].map(|()| bench.outcome(&act())), [Allow, Deny]);
    bench.now -= std::time::Duration::from_secs(3_600);
    assert_eq!(bench.outcome(&act()), Deny);
}

#[test]
fn a_budget_adds_exactly_and_denies_a_cost_that_it_cannot_add() {
    let mut bench = Bench::new("(limitBudget * act :max 0.3 :per 60)");
    assert_eq!(
        [act(), costing(-1), costing("1"), costing(Value::Null)].map(|request| bench.outcome(&request)),
        [Deny; 4]
    );
    assert_eq!(
        [0.1, 0.21, 0.2, 0.000001].map(|cost| bench.outcome(&costing(cost))),
        [Allow, Deny, Allow, Deny]
    );
    bench.pass(60.0);
    assert_eq!(bench.outcome(&costing(0.3)), Allow);
}

#[test]
fn passing_a_lifetime_budget_pauses_all_the_agent_s_calls_until_a_reset() {
    let mut bench = Bench::new("(permittedToDo * look) (limitBudget * act :max 10)");
    let look = Request::new("bot", "look");
    assert_eq!(
        [costing(10), look.clone(), costing(1)].map(|request| bench.outcome(&request)),
        [Allow, Allow, Deny]
    );
    bench.pass(1e7);
    assert_eq!(bench.judge(&look).findings[0].cause, "paused");
    assert_eq!(bench.outcome(&Request::new("other", "look")), Allow);
    bench.guard.store().reset_budget("bot", "kim", None, bench.now).unwrap();
    assert_eq!([look, costing(10)].map(|request| bench.outcome(&request)), [Allow; 2]);
}

#[test]
fn a_denied_call_costs_nothing() {
    let mut bench = Bench::new("(limitRate * act :max 1 :per 60) (limitBudget * act :max 5 :per 60)");
    assert_eq!([9, 5].map(|cost| bench.outcome(&costing(cost))), [Deny, Allow]);
}

#[test]
fn a_clock_that_was_far_ahead_neither_frees_a_limit_nor_locks_the_agent_out() {
    let mut bench = Bench::new("(limitRate * act :max 1 :per 60)");
    let start = bench.now;
    bench.pass(365.0 * 86_400.0);
    assert_eq!(bench.outcome(&act()), Allow);
    bench.now = start;
    assert_eq!(bench.outcome(&act()), Deny);
    bench.pass(61.0);
    assert_eq!([bench.outcome(&act()), bench.outcome(&act())], [Allow, Deny]);
}

#[test]
fn a_rate_counts_a_call_once_and_a_budget_each_of_its_effects() {
    let mut bench = Bench::new("(limitRate * act :max 2 :per 60) (limitBudget * act :max 100 :cost 1)");
    let outcomes = [(); 3].map(|()| {
        let mut call = Call::with_effects(&bench.rules, &Request::new("bot", "shell"));
        (0..5).for_each(|number| call.effect(&act().arg(number)));
        bench.guard.judge(call, bench.now).outcome
    });
    assert_eq!(outcomes, [Allow, Allow, Deny]);
    let spending = bench.guard.store().spending(&bench.rules, bench.now).unwrap();
    assert_eq!(spending.iter().map(|it| &*it.spent).collect::<Vec<_>>(), ["10", "2"]);
}

#[test]
fn a_budget_s_wait_agrees_with_counting_by_hand() {
    let (mut bench, mut random) =
        (Bench::new("(limitBudget * act :max 60 :per 100)"), fastrand::Rng::with_seed(0));
    let (mut paid, mut now): (Vec<(u64, u64)>, u64) = (Vec::new(), 0);
    for _ in 0..300 {
        let (step, cost) =
            (random.u64(..5), if random.u8(..4) == 0 { random.u64(..=60) } else { random.u64(..4) });
        now += step;
        bench.pass(step as f64);
        let spent_at =
            |time: u64| paid.iter().filter(|(then, _)| time - then < 100).map(|(_, cost)| cost).sum::<u64>();
        let wait = (0..).find(|wait| spent_at(now + wait) + cost <= 60).unwrap();
        let told =
            bench.judge(&costing(cost)).findings.first().map_or(0, |finding| finding.retry_after.unwrap());
        assert_eq!(told, wait, "at {now}");
        paid.extend((wait == 0).then_some((now, cost)));
    }
}
