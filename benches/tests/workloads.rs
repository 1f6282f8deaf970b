//! The benchmarks measure what they say that they do.

use ddic_engine::Request;
use meld_benches::{
    Answer, Contender, Field, Meld, POLICIES, Query, REQUESTS, SCENARIOS, Workload, count_different,
};

#[test]
fn every_language_has_as_many_rules_as_were_asked_for() {
    for (workload, norms) in [3, 4, 100, 1_001]
        .into_iter()
        .flat_map(|norms| [(Workload::new(norms), norms), (Workload::on_one_action(norms), norms)])
    {
        assert_eq!(workload.meld().matches("ToDo").count(), norms);
        assert_eq!(workload.cedar_policies().lines().count(), norms);
        assert_eq!(
            workload.casbin_policies().map(|(_, _, lines)| lines.lines().count()).sum::<usize>(),
            norms
        );
        let data: serde_json::Value = serde_json::from_str(&workload.rego_data()).unwrap();
        let targets = data["rules"]
            .as_object()
            .unwrap()
            .values()
            .flat_map(|action| action.as_object().unwrap().values());
        let roles = targets.flat_map(|target| [&target["permit"], &target["forbid"]]);
        assert_eq!(roles.map(|roles| roles.as_array().unwrap().len()).sum::<usize>(), norms);
    }
    assert_eq!(Workload::on_one_action(1_000).meld().matches("actionParameter").count(), 1);
}

#[test]
fn requests_have_the_same_mix_at_every_size() {
    for (norms, different) in [(3, 1_000), (100, 4_000), (1_000, REQUESTS)] {
        let queries = Workload::new(norms).queries(REQUESTS);
        let count = |answer| queries.iter().filter(|query| query.answer == answer).count();
        assert_eq!(
            [Answer::Permitted, Answer::Forbidden, Answer::Unmatched].map(count),
            [2_048, 1_024, 1_024]
        );
        assert!(count_different(&queries) >= different, "{norms} norms: {}", count_different(&queries));
    }
}

#[test]
fn meld_gives_the_generators_answers_and_settles_conflicts_in_several_ways() {
    for workload in [Workload::new(3), Workload::on_one_action(300)] {
        Meld::new(&workload, 1_000).unwrap();
    }
    let meld = Meld::new(&Workload::new(300), 1_000).unwrap();
    let reason = |query: &Query| {
        let request = Request::new(query.agent.as_str(), query.action.as_str());
        meld.bundle.decide(&request.arg(query.argument.as_str())).reason().as_str()
    };
    let reasons: std::collections::BTreeSet<&str> = meld.queries.iter().map(reason).collect();
    assert_eq!(
        Vec::from_iter(reasons),
        ["closed_world", "moral_axiom", "prevalence", "specificity", "uncontested"]
    );
}

#[test]
fn every_scenario_gets_the_answers_that_it_was_made_for() {
    let failures: Vec<String> =
        SCENARIOS.iter().filter_map(|scenario| Some(format!("{:#}", scenario.prepare(24).err()?))).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn an_engine_that_answers_wrongly_is_caught() {
    struct IgnoresBans;
    impl Contender for IgnoresBans {
        fn permits(&mut self, query: &Query) -> anyhow::Result<bool> {
            Ok(query.answer != Answer::Unmatched)
        }
    }
    assert!(IgnoresBans.check(&Workload::new(3).queries(4)).is_err());
}

#[test]
fn a_request_frees_all_that_it_owns() {
    let counts = allocation_counter::measure(|| {
        let owned =
            Request::new("ada", "read").arg("a".to_owned()).role("b".to_owned()).context("c", vec![1]);
        let spilled = (0..9).fold(Request::new("ada", "read"), |request, _| request.role("r").named("n", 1));
        drop((owned.clone(), spilled.clone().into_owned(), owned, spilled));
    });
    assert!(counts.count_total > 0);
    assert_eq!(counts.count_current, 0);
}

#[test]
fn the_compared_decisions_allocate_nothing() {
    let meld = Meld::new(&Workload::new(300), 1_000).unwrap();
    assert_eq!(allocation_counter::measure(|| meld.pass_from_strings()).count_total, 0);
}

#[test]
fn each_policy_gives_its_answers_and_allocates_only_for_a_request_s_lists() {
    for policy in POLICIES.map(|policy| policy()) {
        let compiled = policy.compile().unwrap();
        let allowed = policy.calls.iter().filter(|call| policy.allows(call)).count();
        assert!((REQUESTS / 4..REQUESTS * 9 / 10).contains(&allowed), "{}: {allowed} allowed", policy.name);
        assert!(policy.check(|_| Ok(true)).is_err());

        let fields = policy.calls.iter().flat_map(|call| &call.fields);
        let lists = fields.filter(|(_, field)| matches!(field, Field::List(_))).count() as u64;
        compiled.pass_with_grounds();
        assert_eq!(
            allocation_counter::measure(|| compiled.pass_with_grounds()).count_total,
            lists,
            "{}",
            policy.name
        );
    }
}
