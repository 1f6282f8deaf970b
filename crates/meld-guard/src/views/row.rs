//! A record as one row of the trail.

use ddic_engine::Bundle;
use serde::Serialize;

use super::arguments::{self, Argument};
use super::{approval_number, record};
use crate::answer::is_revocation;
use crate::error::Result;
use crate::judgement::Outcome;
use crate::record::{Event, Record};
use crate::store::Transaction;
use crate::time::Time;

const MAX_ARGUMENTS: usize = 4;
const MAX_ARGUMENT_CHARS: usize = 120;

#[derive(Debug, Serialize)]
pub(super) struct Row {
    number: u64,
    time: Time,
    event: Event,
    outcome: Option<Outcome>,
    shadow: bool,
    agent: Option<String>,
    session: Option<String>,
    action: Option<String>,
    arguments: Vec<ShortArgument>,
    more_arguments: usize,
    reason: String,
    rule: Option<String>,
    approval: Option<String>,
    /// For an answer, the number of its call's record.
    call: Option<u64>,
    record: Record,
}

#[derive(Debug, Serialize)]
struct ShortArgument {
    name: Option<String>,
    text: String,
    cut: bool,
}

impl From<Argument> for ShortArgument {
    fn from(Argument { name, value }: Argument) -> ShortArgument {
        let whole: String = serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned());
        let text: String = whole.chars().take(MAX_ARGUMENT_CHARS).collect();
        ShortArgument { name, cut: text.len() < whole.len(), text }
    }
}

/// The record of the call that `answer` is about. `None` if it is no answer, or the call's record is pruned.
pub(super) fn answered_call(store: &dyn Transaction, answer: &Record) -> Result<Option<Record>> {
    match (answer.event, approval_number(answer)) {
        (Event::Approved | Event::Denied, Some(number)) => record(store, number),
        _ => Ok(None),
    }
}

impl Row {
    pub(super) fn of(store: &dyn Transaction, record: Record, rules: &Bundle) -> Result<Row> {
        let answered = answered_call(store, &record)?;
        let call = answered.as_ref().unwrap_or(&record);
        let own_rules = (call.rules == Some(rules.digest())).then_some(rules);
        let arguments = call.request.as_ref().map(|request| arguments::of(request, own_rules));
        let arguments = arguments.transpose()?.unwrap_or_default();
        Ok(Row {
            number: record.number,
            time: record.time,
            event: record.event,
            outcome: record.outcome,
            shadow: record.shadow,
            agent: record.agent.clone(),
            session: call.session.clone(),
            action: call.action(),
            more_arguments: arguments.len().saturating_sub(MAX_ARGUMENTS),
            arguments: arguments.into_iter().take(MAX_ARGUMENTS).map(ShortArgument::from).collect(),
            reason: reason(&record),
            rule: main_rule(&record),
            approval: record.approval.clone(),
            call: answered.as_ref().map(|call| call.number),
            record,
        })
    }
}

/// A call that a check refuses is permitted by its verdict's rules, so they are not its reason.
fn main_rule(record: &Record) -> Option<String> {
    match record.outcome? {
        Outcome::Allow => record.verdict.as_ref()?.norms.first().cloned(),
        _ => record.findings.first()?.rule.clone(),
    }
}

fn reason(record: &Record) -> String {
    let by = record.by.as_ref().map_or("The service".to_owned(), |by| format!("`{by}`"));
    let what = match record.event {
        Event::Call => return reason_for_outcome(record),
        Event::Rules if record.shadow => "These rules came into use in shadow mode.".to_owned(),
        Event::Rules => "These rules came into use.".to_owned(),
        Event::Approved => format!("{by} approved the call."),
        Event::Denied if is_revocation(record) => format!("{by} took the approval back."),
        Event::Denied => format!("{by} denied the call."),
        Event::BudgetReset => format!("{by} reset the agent's budgets."),
        Event::Proposed => "A correction of a setting was proposed.".to_owned(),
        Event::Accepted => format!("{by} accepted a correction."),
        Event::Rejected => format!("{by} rejected a correction."),
        Event::Pruned => "Old records were removed.".to_owned(),
        Event::Skipped => "A call or command took this number and then failed.".to_owned(),
        Event::Seen => "The host added this to the session's history.".to_owned(),
        Event::Resolved => format!("{by} said how a call ended."),
        Event::SessionReset => format!("{by} emptied the session's history."),
    };
    followed_by(what, record.because.as_deref())
}

fn reason_for_outcome(record: &Record) -> String {
    match (record.outcome, record.findings.first()) {
        (Some(Outcome::Allow), _) if record.approval.is_some() => "A person had approved it.".to_owned(),
        (Some(Outcome::Allow), _) if record.resumes.is_some() => "It continues an allowed call.".to_owned(),
        (Some(Outcome::Allow), _) => "The rules permit it.".to_owned(),
        (_, Some(finding)) => {
            let mut letters = finding.message.chars();
            let first: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
            followed_by(format!("{first}{}.", letters.as_str()), finding.because.as_deref())
        }
        (_, None) => "No reason is on record.".to_owned(),
    }
}

fn followed_by(sentence: String, because: Option<&str>) -> String {
    match because.filter(|because| !because.trim().is_empty()) {
        Some(because) => format!("{sentence} {because}"),
        None => sentence,
    }
}
