//! Calls that are committed in groups, by two pools on one store.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, SystemTime};

use ddic_engine::Request;
use meld_guard::{Answer, Assessment, Call, Judgement, Pool, Settings, Waiter};

use crate::{Bench, act};

struct Reply(usize, Sender<(usize, Judgement)>);

impl Waiter for Reply {
    fn has_left(&self) -> bool {
        false
    }

    fn answer(self: Box<Self>, judgement: Judgement, _call: Box<Assessment>) {
        self.1.send((self.0, judgement)).unwrap();
    }
}

/// Submits all requests at once, to the two pools in turn.
fn race(bench: &Bench, requests: &[Request<'_>]) -> Vec<Judgement> {
    let pools =
        [(); 2].map(|()| Pool::start(&bench.place.store().quick().wait(Duration::from_secs(60))).unwrap());
    let assess = |request: &Request<'_>| {
        Assessment::of(Call::new(&bench.rules, request), Settings::default()).unwrap()
    };
    let (calls, (sender, answers)): (Vec<Assessment>, _) =
        (requests.iter().map(assess).collect(), mpsc::channel());
    for (place, call) in calls.into_iter().enumerate() {
        pools[place % 2].submit(call, Box::new(Reply(place, sender.clone())));
    }
    let mut answers: Vec<(usize, Judgement)> = answers.iter().take(requests.len()).collect();
    answers.sort_by_key(|(place, _)| *place);
    answers.into_iter().map(|(_, judgement)| judgement).collect()
}

#[test]
fn limits_are_exact_for_each_agent_and_each_call_has_its_own_record() {
    let mut bench = Bench::new("(limitRate * act :max 30 :per 3600) (limitBudget * act :max 4 :per 3600)");
    // Agent 0 meets its rate first, and the others their budgets.
    let request = |place: u64| {
        Request::new(format!("agent{}", place % 5), "act")
            .arg(place)
            .context("cost", (place % 5) as f64 / 4.0)
    };
    let judgements = race(&bench, &(0..250).map(request).collect::<Vec<_>>());
    let allowed =
        |agent: usize| judgements.iter().skip(agent).step_by(5).filter(|it| it.is_allowed()).count();
    assert_eq!([0, 1, 2, 3, 4].map(allowed), [30, 16, 8, 5, 4]);

    let verified = bench.guard.store().verify(None).unwrap();
    assert_eq!((verified.head.number(), verified.fault), (251, None));
    let records = bench.records();
    for (place, judgement) in judgements.iter().enumerate() {
        let record = &records[judgement.record.unwrap() as usize - 1];
        assert!(
            record.outcome == Some(judgement.outcome)
                && record.request.as_ref().unwrap().get().contains(&format!("[{place}]"))
        );
    }
}

#[test]
fn a_call_is_held_once_and_its_approval_is_used_once() {
    let mut bench = Bench::new("(requireApproval * act)");
    let requests = vec![act(); 40];
    let ids: BTreeSet<String> = race(&bench, &requests).into_iter().map(|it| it.approval.unwrap()).collect();
    let [id] = &Vec::from_iter(ids)[..] else { panic!("it is held once") };
    bench.guard.store().answer(id, Answer::Approve, "kim", None, SystemTime::now()).unwrap();
    assert_eq!(race(&bench, &requests).iter().filter(|it| it.is_allowed()).count(), 1);
    assert_eq!(bench.approvals().len(), 2);
}

#[test]
fn a_damaged_count_denies_only_its_own_agent() {
    let bench = Bench::new("(limitBudget * act :max 999 :cost 1)");
    assert!(race(&bench, &[act()])[0].is_allowed());
    bench.place.sql("UPDATE @usage SET after = 'damaged'");
    let requests: Vec<Request<'_>> =
        (0..60).map(|place| Request::new(["bot", "a", "b"][place % 3], "act")).collect();
    for (request, judgement) in requests.iter().zip(race(&bench, &requests)) {
        assert_eq!(judgement.is_allowed(), request.agent() != "bot", "{judgement}");
    }
}
