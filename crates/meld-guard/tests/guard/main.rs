//! The guard, with a store of its own and a clock that the test moves.

#![allow(clippy::unwrap_used, clippy::panic)]

mod answers;
mod approvals;
mod audit;
mod bounds;
mod customers;
mod dry_run;
mod feed;
mod history;
mod left_out;
mod limits;
mod lookups;
mod place;
mod pool;
mod prune;
mod queue;
mod screens;
mod sessions;
mod sqlite;
mod store;
mod style;
mod upgrade;
mod views;

use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};

use ddic_engine::{Bundle, Request};
use meld_compile::{RuleBase, compile};
use meld_guard::{Approval, Call, Guard, Judgement, Outcome, Record};

use place::Place;

const PROFILE: &str = "```style-profile
{\"schema\": \"covey-style/1\", \"language\": \"en\", \"bands\": {\"sent_len_mean\": [12, 16]}}
```";

fn rules(text: &str) -> Bundle {
    let mut rule_base = RuleBase::from_texts([("rules.meld", text)]);
    let profile = rule_base.sources.add("TONE.md", PROFILE);
    rule_base.style_files.insert((rule_base.layers[0].files[0].file, "TONE.md".to_owned()), profile);
    let compiled = compile(&rule_base);
    assert!(compiled.bundle.is_some(), "{:?}", compiled.diagnostics);
    compiled.bundle.unwrap()
}

struct Bench {
    guard: Guard,
    place: Place,
    rules: Bundle,
    now: SystemTime,
}

impl Bench {
    /// Under `text`, and a permission for everything that is called `act`.
    fn new(text: &str) -> Bench {
        Bench::at(Place::new(), text)
    }

    fn at(place: Place, text: &str) -> Bench {
        // PostgreSQL's own upkeep takes locks too.
        let wait = Duration::from_secs(if place.is_postgres() { 5 } else { 0 });
        let guard = Guard::new(place.store().quick().wait(wait).with_given_times());
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000);
        let mut bench = Bench { place, guard, rules: rules(""), now };
        bench.edit(text);
        bench
    }

    fn edit(&mut self, text: &str) {
        self.rules = rules(&format!("(permittedToDo-WRT Work * act)\n{text}"));
    }

    fn judge(&mut self, request: &Request<'_>) -> Judgement {
        self.guard.judge(Call::new(&self.rules, request), self.now)
    }

    fn outcome(&mut self, request: &Request<'_>) -> Outcome {
        self.judge(request).outcome
    }

    fn pass(&mut self, seconds: f64) {
        self.now += Duration::from_secs_f64(seconds);
    }

    fn records(&mut self) -> Vec<Record> {
        let mut records = Vec::new();
        let keep = |record: Record| {
            records.push(record);
            ControlFlow::Continue(())
        };
        self.guard.store().records(keep).unwrap();
        records
    }

    fn approvals(&mut self) -> Vec<Approval> {
        let mut approvals = Vec::new();
        let keep = |approval: Approval| {
            approvals.push(approval);
            ControlFlow::Continue(())
        };
        self.guard.store().approvals(self.now, keep).unwrap();
        approvals
    }
}

fn act<'a>() -> Request<'a> {
    Request::new("bot", "act")
}
