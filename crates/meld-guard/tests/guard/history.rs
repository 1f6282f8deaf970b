//! Rules about what happened before, through the guard.

use std::sync::Barrier;

use ddic_engine::{History, Request, Status, Value};
use meld_guard::Outcome::{Allow, Ask, Deny, Hold};
use meld_guard::{Answer, Call, ErrorKind, Guard, Judgement, Placement};

use crate::Bench;

const ANYTHING: &str =
    "(permittedToDo-WRT Work * *) (actionParameter refund order Text) (actionParameter refund amount Amount)";
const ONCE: &str = "(forbiddenToDo * (refund ?order) :when (called (refund ?order)))";
const TEST_FIRST: &str = "(forbiddenToDo * push :when (not (called test :since edit)))";

pub(crate) fn bench(rules: &str) -> Bench {
    Bench::new(&format!("{ANYTHING} {rules}"))
}

pub(crate) fn call(action: &str) -> Request<'_> {
    Request::new("bot", action).session("s1")
}

pub(crate) fn refund(order: &str) -> Request<'_> {
    call("refund").named("order", order)
}

impl Bench {
    pub(crate) fn report(&mut self, judgement: &Judgement, status: Status) {
        assert!(judgement.is_allowed(), "{judgement}");
        self.guard.report(&self.rules, judgement.record.unwrap(), status, None, self.now).unwrap();
    }

    /// Makes a call that must be allowed, and reports that it succeeded.
    pub(crate) fn run(&mut self, request: &Request<'_>) {
        let judgement = self.judge(request);
        self.report(&judgement, Status::Ok);
    }

    /// Goes on with another guard on the same store, as a new process would.
    pub(crate) fn restart(&mut self) {
        self.guard = Guard::new(self.place.store().quick().with_given_times());
    }

    fn approve(&mut self, held: &Judgement) {
        let id = held.approval.as_ref().unwrap();
        self.guard.store().answer(id, Answer::Approve, "kim", None, self.now).unwrap();
    }
}

#[test]
fn a_call_is_in_doubt_until_it_is_reported() {
    let mut bench = bench(ONCE);
    let first = bench.judge(&refund("A"));
    let second = bench.judge(&refund("A"));
    assert_eq!((first.outcome, second.outcome), (Allow, Hold));
    assert!(second.to_string().contains("the earlier call in record 2 (`refund`, unknown)"), "{second}");
    bench.report(&first, Status::Failed);
    bench.run(&refund("A"));
    let denied = bench.judge(&refund("A"));
    assert_eq!(denied.findings[0].evidence, ["the earlier call in record 4 (`refund`, ok)"]);
    assert_eq!(denied.outcome, Deny);
    assert_eq!(bench.outcome(&refund("B")), Allow);
    assert_eq!(bench.outcome(&refund("A").session("s2")), Allow);
    assert_eq!(bench.outcome(&Request::new("bot", "refund").arg("C")), Hold);
}

#[test]
fn a_call_is_reported_once_and_only_if_it_ran() {
    let mut bench = bench(ONCE);
    let (first, held) = (bench.judge(&refund("A")), bench.judge(&refund("A")));
    let outside = bench.judge(&Request::new("bot", "other"));
    let mut report =
        |record: u64| bench.guard.report(&bench.rules, record, Status::Ok, None, bench.now).err();
    assert_eq!(report(first.record.unwrap()), None);
    assert_eq!(report(first.record.unwrap()).unwrap().kind(), ErrorKind::Settled);
    for record in [held.record.unwrap(), outside.record.unwrap(), 0, 99, u64::MAX] {
        assert_eq!(report(record).unwrap().kind(), ErrorKind::NotFound);
    }
}

#[test]
fn of_parallel_calls_on_separate_guards_one_passes() {
    let bench = bench(ONCE);
    let barrier = Barrier::new(12);
    let judge = || {
        let mut guard = Guard::new(bench.place.store().quick().with_given_times());
        guard.note_rules(&bench.rules, bench.now).unwrap();
        barrier.wait();
        ["A", "B", "C"].map(|order| guard.judge(Call::new(&bench.rules, &refund(order)), bench.now).outcome)
    };
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..12).map(|_| scope.spawn(judge)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    for order in 0..3 {
        let count = |wanted| outcomes.iter().filter(|of_one| of_one[order] == wanted).count();
        assert_eq!((count(Allow), count(Hold)), (1, 11));
    }
}

#[test]
fn a_refusal_is_not_given_on_an_outdated_history() {
    let mut bench = bench("(forbiddenToDo * refund :when (not (called logIn)))");
    assert_eq!(bench.outcome(&refund("A")), Deny);
    let mut other = Guard::new(bench.place.store().quick().with_given_times());
    other.event(&bench.rules, &call("logIn"), bench.now).unwrap();
    assert_eq!(bench.outcome(&refund("A")), Allow);
}

#[test]
fn an_edit_that_was_still_running_puts_the_test_in_doubt() {
    let mut bench = bench(TEST_FIRST);
    let (edit, test) = (bench.judge(&call("edit")), bench.judge(&call("test")));
    bench.report(&edit, Status::Ok);
    bench.report(&test, Status::Ok);
    assert_eq!(bench.outcome(&call("push")), Hold);
    bench.run(&call("test"));
    assert_eq!(bench.outcome(&call("push")), Allow);
    bench.run(&call("edit"));
    assert_eq!(bench.outcome(&call("push")), Deny);
}

#[test]
fn the_guard_supplies_the_time_and_takes_none_from_the_caller() {
    let mut bench = bench(
        "(forbiddenToDo * (refund * ?amount)
           :when (> (+ ?amount (sum (each (?c (calls refund :within 60)) (field ?c args.amount)))) 100))
         (forbiddenToDo * late :when (> (now) 1800000030))",
    );
    bench.run(&refund("A").named("amount", 70));
    assert_eq!(bench.outcome(&Request::new("bot", "late")), Allow);
    bench.pass(60.0);
    assert_eq!(bench.outcome(&refund("B").named("amount", 31)), Deny);
    assert_eq!(bench.outcome(&Request::new("bot", "late")), Deny);
    bench.pass(1.0);
    assert_eq!(bench.outcome(&refund("B").named("amount", 31)), Allow);
    for forged in [
        call("other").time(0),
        call("other").history(History::new()),
        call("other").session(""),
        call("userSays"),
    ] {
        let judgement = bench.judge(&forged);
        assert_eq!((judgement.outcome, &*judgement.findings[0].cause), (Deny, "invalid_request"));
    }
}

#[test]
fn only_what_a_rule_can_read_is_kept_and_the_rest_is_unknown_to_later_rules() {
    let mut bench =
        bench("(forbiddenToDo * refund :when (!= (field (at (calls findUser) 0) result.id) ann))");
    let found = bench.judge(&call("findUser").named("zip", "19122"));
    let result = Value::Map(vec![("id".into(), "ann".into()), ("street".into(), "Elm Row".into())]);
    bench.guard.report(&bench.rules, found.record.unwrap(), Status::Ok, Some(result), bench.now).unwrap();
    bench.guard.event(&bench.rules, &call("userSays").named("text", "my dog is Rex"), bench.now).unwrap();
    assert_eq!(bench.outcome(&refund("A")), Allow);
    assert!(!["Elm Row", "Rex"].iter().any(|text| bench.place.content().contains(text)));
    for path in ["result.street", "args.zip", "args.never_given"] {
        bench.edit(&format!("(forbiddenToDo * act :when (present (field (at (calls findUser) 0) {path})))"));
        assert_eq!(bench.outcome(&call("act")), Hold, "{path}");
    }
}

#[test]
fn a_key_in_other_case_cannot_put_a_false_call_into_the_history() {
    let mut bench = bench("(forbiddenToDo * refund :when (not (called look :args ((id (arg order))))))");
    assert_eq!(bench.outcome(&call("look").named("id", "A").named("ID", "B")), Deny);
    assert_eq!(bench.outcome(&call("look").named("id", "A").named("Other", "B")), Allow);
}

#[test]
fn what_shadow_mode_or_the_host_s_user_may_let_run_is_appended() {
    let mut bench =
        bench(&format!("{ONCE} (requireApproval * (refund asked)) (forbiddenToDo * (refund banned))"));
    let asked = bench.guard.judge(Call::new(&bench.rules, &refund("asked")).host_asks(true), bench.now);
    assert_eq!((asked.outcome, bench.outcome(&refund("banned"))), (Ask, Deny));
    bench.guard.set_shadow(true);
    assert_eq!(bench.outcome(&refund("banned")), Allow);
    let (_, history) = bench.guard.store().session("s1", &Default::default(), bench.now).unwrap();
    let shown: Vec<(&str, &str)> = history.iter().map(|call| (call.args.get(), call.status)).collect();
    assert_eq!(shown, [(r#"{"order":"asked"}"#, "unknown"), (r#"{"order":"banned"}"#, "unknown")]);
}

#[test]
fn an_approval_covers_its_session_and_the_grounds_that_were_shown() {
    let mut bench = bench("(requireApproval * refund) (forbiddenToDo * refund :when (called freeze))");
    let held = bench.judge(&refund("A"));
    bench.approve(&held);
    assert_eq!(bench.outcome(&refund("A").session("s2")), Hold);

    let freeze = bench.judge(&call("freeze"));
    let again = bench.judge(&refund("A"));
    assert!(again.outcome == Hold && again.approval != held.approval, "{again}");
    bench.approve(&again);
    bench.pass(3600.0);
    assert_eq!(bench.outcome(&refund("A")), Allow);

    let third = bench.judge(&refund("B"));
    bench.approve(&third);
    bench.report(&freeze, Status::Ok);
    assert_eq!(bench.outcome(&refund("B")), Deny);
}

#[test]
fn undecidable_can_deny_while_an_approval_still_holds() {
    let mut bench = bench(
        "(requireApproval * ask) (forbiddenToDo * (refund * ?amount) :when (> ?amount 9) :because \"Too much.\")",
    );
    bench.guard.set_deny_undecidable(true);
    let denied = bench.judge(&refund("A"));
    assert_eq!(
        (denied.outcome, denied.approval.as_ref(), denied.findings[0].because.as_ref()),
        (Deny, None, None)
    );
    assert!(denied.to_string().contains("argument `amount` is missing"), "{denied}");
    assert_eq!(bench.outcome(&call("ask")), Hold);
}

#[test]
fn a_reason_holds_masked_values_and_a_ban_in_doubt_gives_none() {
    let mut bench = bench(
        r#"(screenContent * mail :pii email)
           (forbiddenToDo * send :because ("Not to " (arg to) " with " (arg password) " and " (arg missing) "."))
           (forbiddenToDo * send :when (> (arg size) 5) :because "Too large.")"#,
    );
    let denied = bench.judge(&call("send").named("to", "bo@example.org").named("password", "plain words"));
    let reasons: Vec<&str> = denied.findings.iter().flat_map(|finding| finding.because.as_deref()).collect();
    assert_eq!(reasons, ["Not to [email] with [secret] and ?."]);
    assert!(!["bo@example.org", "plain words"].iter().any(|text| bench.place.content().contains(text)));
}

#[test]
fn effects_are_history_for_each_other_as_they_are_placed() {
    let mut bench = bench(TEST_FIRST);
    let mut judge = |is_sure: bool| {
        let mut command = Call::with_effects(&bench.rules, &call("shell"));
        ["edit", "test", "push"].iter().for_each(|action| command.effect(&Request::new("bot", *action)));
        let place = |index: usize| Placement {
            succeeded: is_sure.then_some(0..index).into_iter().collect(),
            sees_until: index,
            sees_itself: false,
            on_success: Status::Ok,
            on_failure: Status::Unknown,
            outlives_call: false,
        };
        command.place_effects((0..3).map(place).collect());
        bench.guard.judge(command, bench.now)
    };
    let (unsure, sure) = (judge(false), judge(true));
    assert!(unsure.outcome == Hold && unsure.to_string().contains("does not prove"), "{unsure}");
    bench.report(&sure, Status::Ok);
    bench.restart();
    assert_eq!(bench.outcome(&call("push")), Allow);
}

#[test]
fn thousands_of_effects_see_each_other() {
    let mut bench = bench("(forbiddenToDo * (delete ?path) :when (called (read ?path) :status any))");
    for (last, outcome) in [(-1, Allow), (2_999, Deny)] {
        let mut command = Call::with_effects(&bench.rules, &call("shell").session(last.to_string()));
        (0..3_000).for_each(|path| command.effect(&Request::new("bot", "read").arg(path)));
        (3_000..6_000)
            .chain([last])
            .for_each(|path| command.effect(&Request::new("bot", "delete").arg(path)));
        let judgement = bench.guard.judge(command, bench.now);
        assert_eq!(judgement.outcome, outcome);
        assert!(judgement.findings.iter().all(|finding| finding.cause == "forbidden"), "{judgement}");
    }
}

#[test]
fn a_call_that_resumes_is_not_its_own_history() {
    let mut bench = bench("(forbiddenToDo * refund :when (called refund :status any))");
    let record = bench.judge(&refund("A")).record.unwrap();
    assert!(bench.guard.judge(Call::new(&bench.rules, &refund("A")).resumes(record), bench.now).is_allowed());
    assert_eq!(bench.guard.store().sessions(bench.now).unwrap()[0].calls, 1);
}

#[test]
fn a_report_on_a_ticket_that_two_calls_share_proves_nothing() {
    let mut bench = bench(TEST_FIRST);
    for (calls, outcome) in [(2, Hold), (1, Allow)] {
        for _ in 0..calls {
            assert!(
                bench.guard.judge(Call::new(&bench.rules, &call("test")).ticket("t"), bench.now).is_allowed()
            );
        }
        bench.guard.report_ticket(&bench.rules, "s1", "t", Status::Ok, None, bench.now).unwrap();
        assert_eq!(bench.outcome(&call("push")), outcome);
    }
}

#[test]
fn a_keyed_limit_counts_by_its_key_and_pauses_nobody() {
    let mut bench = bench(
        "(limitBudget * (refund ?order ?amount) :max 100 :cost ?amount :key ?order) (limitRate * ping :max 1 :per 60 :key (session))",
    );
    let pay = |agent: &'static str, order: Value<'static>, amount: i32| {
        Request::new(agent, "refund").arg(order).arg(amount)
    };
    assert_eq!(bench.outcome(&pay("ann", 7.into(), 60)), Allow);
    assert_eq!(bench.outcome(&pay("bo", "7".into(), 41)), Deny);
    assert_eq!(bench.outcome(&pay("bo", "8".into(), 41)), Allow);
    assert_eq!(bench.outcome(&pay("bo", vec![7].into(), 1)), Deny);
    assert!(bench.guard.store().pauses().unwrap().is_empty());
    bench.guard.store().reset_budget(":key 7", "kim", None, bench.now).unwrap();
    assert_eq!(bench.outcome(&pay("bo", "7".into(), 100)), Allow);
    let pings = [call("ping"), call("ping"), call("ping").session("s2"), Request::new("bot", "ping")];
    assert_eq!(pings.map(|ping| bench.outcome(&ping)), [Allow, Deny, Allow, Deny]);
}

#[test]
fn a_key_that_the_json_library_reserves_damages_neither_the_trail_nor_the_session() {
    const KEY: &str = "$serde_json::private::RawValue";
    let mut bench =
        bench("(forbiddenToDo * wipe :when (some (?c (calls find)) (= (field ?c result) (arg kept))))");
    let found = bench.judge(&call("find").named(KEY, "x"));
    assert_eq!(found.outcome, Allow, "{found}");
    let record = bench.records().pop().unwrap();
    assert!(record.redacted && record.request.unwrap().get().contains(&format!("[{KEY}] #1")));

    let result = Value::List(vec![Value::Map(vec![(KEY.into(), "x".into())])]);
    bench.guard.report(&bench.rules, found.record.unwrap(), Status::Ok, Some(result), bench.now).unwrap();
    bench.restart();
    let held = bench.judge(&call("wipe").named("kept", "x"));
    assert_eq!(held.outcome, Hold, "{held}");
    bench.guard.store().card(&held.approval.unwrap(), &bench.rules, bench.now).unwrap();
}
