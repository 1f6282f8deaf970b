//! What the approvers' page asks of `meldc serve`, on a large store against a small one.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use ddic_engine::{Bundle, Request};
use meld_compile::{RuleBase, compile};
use meld_guard::{Answer, Assessment, Call, Outcome, Settings, Store};
use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::Agent;

use super::http;
use super::report::{Report, Target, grouped, seconds};
use crate::command::{Running, checkout, find_meldc};
use crate::timing::{Repeat, interleave, time};

const RULES: &str = r#"(permittedToDo-WRT Work * *)
(requireApproval * refund :when (> (arg amount) 100) :because "A supervisor signs off refunds over 100.")
(forbiddenToDo * refund :when (> (arg amount) 500))
(limitBudget * refund :max 999999999 :per 86400 :cost (arg amount))"#;
const AGENTS: usize = 50;
const ACTIONS: [&str; 4] = ["search", "read", "reply", "ship"];
/// The small store has enough to fill each page, and is otherwise alike.
const SMALL_RECORDS: usize = 2_500;
/// So many records come with each hold that still waits.
const RECORDS_PER_HOLD: usize = 100;
/// The records are spread over so long, which is less than a hold lasts.
const SPAN: Duration = Duration::from_secs(20 * 60 * 60);

/// A service on a store that has been filled for it.
struct Served {
    _server: Running,
    _folder: TempDir,
    url: String,
    client: Agent,
    /// The id of the last hold.
    hold: String,
}

/// One of the 99 calls of a round, and how it must fare. The five before the last are in that one's session.
fn call(round: usize, place: usize) -> (Request<'static>, Outcome) {
    let request = |action: &'static str, agent: usize| {
        Request::new(format!("agent{}", agent % AGENTS), action).named("order", format!("W{round}-{place}"))
    };
    match place {
        0 => (request("refund", round).named("amount", 300), Outcome::Hold),
        1..6 => (request("refund", round + place).named("amount", 900), Outcome::Deny),
        93..98 => (request("read", round).session(format!("s{round}")), Outcome::Allow),
        98 => (request("refund", round).named("amount", 250).session(format!("s{round}")), Outcome::Hold),
        _ => (request(ACTIONS[place % ACTIONS.len()], round + place), Outcome::Allow),
    }
}

/// In each round the first hold is answered, and the second is left to wait. Gives the id of the last.
fn fill(store: &Path, rules: &Bundle, records: usize) -> Result<String> {
    let mut store = Store::new(store).quick().with_given_times();
    let (start, rounds, mut waiting) = (SystemTime::now() - SPAN, records / RECORDS_PER_HOLD, String::new());
    let settings = Settings { has_recorded_rules: true, ..Settings::default() };
    for round in 0..rounds {
        let now = start + SPAN.mul_f64(round as f64 / rounds as f64);
        let (mut calls, mut planned) = (Vec::new(), Vec::new());
        for (request, outcome) in (0..RECORDS_PER_HOLD - 1).map(|place| call(round, place)) {
            calls.push(Assessment::of(Call::of(rules, request), settings.clone())?);
            planned.push(outcome);
        }
        let judgements = store.judge_together(&calls, now)?;
        ensure!(judgements.iter().map(|it| it.outcome).eq(planned), "a call fared otherwise than planned");
        let mut holds = judgements.into_iter().filter_map(|judgement| judgement.approval);
        let answered = holds.next().context("no call was held")?;
        store.answer(&answered, Answer::Deny, "kim", Some("Not this one."), now)?;
        waiting = holds.next().context("only one call was held")?;
    }
    Ok(waiting)
}

impl Served {
    fn start(meldc: &Path, rules: &Bundle, records: usize, report: &mut Report) -> Result<Served> {
        // On the checkout's disk, since a temporary folder may be in memory.
        let folder = TempDir::new_in(checkout().join("target"))?;
        fs::write(folder.path().join("rules.meldb"), rules.as_bytes())?;
        let filling = Instant::now();
        let hold = fill(&folder.path().join("store"), rules, records)?;
        let (filled, start) = (filling.elapsed(), Instant::now());
        let (server, url) =
            http::start(meldc, "serve -r rules.meldb --store store --listen", "/healthz", folder.path())?;
        let client = Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        let served = Served { _server: server, _folder: folder, url, client, hold };

        let queue = served.get("/v1/queue")?;
        let has_queue = start.elapsed();
        ensure!(
            queue["total"] == records / RECORDS_PER_HOLD && queue["stale"] == 0,
            "the queue is miscounted"
        );
        while served.get("/v1/overview")?["coverage"]["counting"] == true {
            std::thread::sleep(Duration::from_millis(50));
        }
        let has_counts = start.elapsed();
        let denials = &served.get("/v1/overview")?["totals"]["deny"];
        ensure!(*denials == 5 * records / RECORDS_PER_HOLD, "the overview has {denials} denials");
        let [filled, has_queue, has_counts] =
            [filled, has_queue, has_counts].map(|it| seconds(it.as_secs_f64()));
        report.note(format!(
            "A store with {} records and {} holds was filled in {filled}. After its start, the service gave the queue \
             within {has_queue}, and had counted the trail within {has_counts}.",
            grouped(records),
            grouped(records / RECORDS_PER_HOLD),
        ));
        Ok(served)
    }

    fn text(&self, route: &str) -> Result<String> {
        let mut response = self.client.get(format!("{}{route}", self.url)).call()?;
        ensure!(response.status() == 200, "{route} got the status {}", response.status());
        Ok(response.body_mut().read_to_string()?)
    }

    fn get(&self, route: &str) -> Result<Value> {
        Ok(self.text(route)?.parse()?)
    }

    /// A call comes before each request, so that no view finds the store as it last saw it.
    fn repeat(&self, route: &str) -> Repeat<'_> {
        let route = route.replace("{id}", &self.hold);
        Box::new(move || {
            let call = json!({ "agent": "agent0", "action": "refund", "args": { "amount": 900 } });
            let mut denial = self.client.post(format!("{}/v1/guard", self.url)).send(call.to_string())?;
            ensure!(denial.status() == 403, "a call got {}", denial.body_mut().read_to_string()?);
            denial.body_mut().read_to_vec()?;
            time(|| self.text(&route))
        })
    }
}

pub(super) fn first_answers(rounds: usize, records: usize, report: &mut Report) -> Result<()> {
    let rules =
        compile(&RuleBase::from_texts([("rules.meld", RULES)])).bundle.context("the rules are faulty")?;
    let (meldc, records) = (find_meldc()?, records.max(SMALL_RECORDS).next_multiple_of(RECORDS_PER_HOLD));
    let large = Served::start(&meldc, &rules, records, report)?;
    let small = Served::start(&meldc, &rules, SMALL_RECORDS, report)?;
    let compare = |route: &str| interleave(10 * rounds, &mut [large.repeat(route), small.repeat(route)]);
    for (view, route) in [
        ("the queue", "/v1/queue"),
        ("a card", "/v1/cards/{id}"),
        ("the last answers", "/v1/answers"),
        ("the trail", "/v1/trail"),
        ("the trail's agents and actions", "/v1/names"),
        ("the overview", "/v1/overview"),
        ("the counts for each rule", "/v1/rule-counts"),
    ] {
        let timings = compare(route)?;
        let measure = format!("{view}, on {} records against {}", grouped(records), grouped(SMALL_RECORDS));
        report.ratio(measure, [timings[0].median, timings[1].median], seconds, Target::AtMost(3.0));
    }
    for (search, route) in [
        ("the queue, by agent", "/v1/queue?agent=agent7"),
        ("the queue, by text", "/v1/queue?text=w19-"),
        ("the trail, by action", "/v1/trail?action=refund"),
        ("the trail, by an old session", "/v1/trail?session=s3"),
        ("the trail, by a time before all records", "/v1/trail?since=2020-01-01"),
        ("the trail, by a text that no record has", "/v1/trail?text=zebra"),
    ] {
        let timing = interleave(rounds, &mut [large.repeat(route)])?[0];
        report.time(format!("{search}, on {} records", grouped(records)), timing);
    }
    Ok(())
}
