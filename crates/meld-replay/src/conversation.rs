//! One conversation, step by step.

use std::collections::{HashMap, VecDeque};

use ddic_engine::{Request, Status, Value};
use meld_guard::{Rehearsal, Unreported};

use crate::json::Result;
use crate::judge::Judge;
use crate::step::{Call, Step, user_says};

/// Where and when a step was recorded.
#[derive(Clone, Copy)]
pub(crate) struct Spot<'a> {
    pub(crate) file: &'a str,
    pub(crate) line: usize,
    pub(crate) time: Option<i64>,
}

pub(crate) struct Conversation {
    /// One is made up for a conversation that has none.
    id: Option<String>,
    rehearsal: Rehearsal,
    /// Some servers give every call the same id, and answer in order.
    running: HashMap<String, VecDeque<Running>>,
}

struct Running {
    call: Unreported,
    /// A hook hears only what an MCP tool gives.
    has_result: bool,
}

impl Conversation {
    pub(crate) fn new(id: Option<String>) -> Conversation {
        Conversation { rehearsal: Rehearsal::empty(), ..Conversation::with_unknown_past(id) }
    }

    pub(crate) fn with_unknown_past(id: Option<String>) -> Conversation {
        Conversation {
            id: id.filter(|id| !id.is_empty()),
            rehearsal: Rehearsal::default(),
            running: HashMap::new(),
        }
    }

    pub(crate) fn take(&mut self, judge: &mut Judge<'_>, step: Step, spot: Spot<'_>) -> Result<()> {
        let (rules, time) = (&*judge.policy.bundle, spot.time.or(judge.options.time));
        match step {
            Step::Says(text) => self.rehearsal.event(rules, &user_says(&judge.options.agent, text), time),
            Step::Event(mut event) => {
                let time = event.take_facts().time.or(time);
                self.rehearsal.event(rules, &event, time);
            }
            Step::Call { id, call } => return self.call(judge, id, call, Spot { time, ..spot }),
            Step::End { id, status, result } => {
                let unasked = || format!("this answers `{id}`, but no call with that id is waiting");
                let Running { call, has_result } = self.answered(&id).ok_or_else(unasked)?;
                let assumed = if judge.options.assumes_ok { Status::Ok } else { Status::Unknown };
                judge.report.totals.without_status += usize::from(status.is_none());
                self.rehearsal.report(
                    rules,
                    call,
                    status.unwrap_or(assumed),
                    result.as_ref().filter(|_| has_result),
                );
            }
        }
        Ok(())
    }

    fn answered(&mut self, id: &str) -> Option<Running> {
        let waiting = self.running.get_mut(id)?;
        let first = waiting.pop_front();
        if waiting.is_empty() {
            self.running.remove(id);
        }
        first
    }

    fn call(&mut self, judge: &mut Judge<'_>, id: String, call: Call, mut spot: Spot<'_>) -> Result<()> {
        let rules = &*judge.policy.bundle;
        let session = &**self.id.get_or_insert_with(|| format!("conversation {}", judge.report.totals.calls));
        let (mut has_result, mut error) = (true, None);
        let mut unread = |cause: String, agent: &str, tool: &str| {
            error = Some(cause);
            // Of a request that mixes both kinds of argument, no argument is known.
            let request = Request::new(agent, tool).arg(Value::Null).named("", Value::Null);
            meld_guard::Call::new(rules, &request.session(session))
        };
        let call = match call {
            Call::Request(mut request) => {
                spot.time = request.facts_mut().time.take().or(spot.time);
                meld_guard::Call::of(rules, *request)
            }
            Call::Tool(tool) => match judge.request(&tool) {
                Ok(request) => meld_guard::Call::of(rules, request.session(session.to_owned())),
                Err(cause) => unread(cause, &judge.options.agent, &tool.name),
            },
            Call::Hosted(tool, around) => {
                has_result = tool.name.starts_with("mcp__");
                let call = judge.hosted(&tool, &around, session);
                call.unwrap_or_else(|cause| unread(cause, around.host.name(), &tool.name))
            }
        };
        let (judged, call) = self.rehearsal.call(call, spot.time, &judge.sources);
        self.running.entry(id.clone()).or_default().push_back(Running { call, has_result });
        judge.report.add(error.map_or(judged, Err)?, &id, spot);
        Ok(())
    }
}
