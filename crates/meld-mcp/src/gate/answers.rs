//! What the gate does with the server's messages.

use std::time::SystemTime;

use ddic_engine::{Status, Value};
use meld_guard::Reported;

use super::{Allowed, Client, Gate};
use crate::answer::Answer;
use crate::ledger::Expected;
use crate::message::Id;
use crate::{lock, lookup};

pub(crate) enum Passed {
    /// With the keys of the requests that it answers.
    ToClient { message: Vec<u8>, answered: Vec<String> },
    /// The answer to one of the proxy's own requests, which no client may see.
    Own { key: String, message: Vec<u8> },
}

impl Gate {
    /// Reports the calls that `message` ends, before the client hears of them, so that its next call sees that.
    /// This blocks.
    pub(crate) fn pass_back(&self, client: &Client, mut message: Vec<u8>) -> Passed {
        let (mut answered, mut edits) = (Vec::new(), Vec::new());
        for answer in Answer::all_in(&message) {
            let Some(key) = answer.key() else { continue };
            if lookup::is_own(&key) {
                return Passed::Own { key, message };
            }
            let expected = lock(&client.ledger).take(&key);
            match (expected, answer.result) {
                (Expected::Call(call), _) => self.note_answer(call, &answer),
                (Expected::ToolList(policy), Some(list)) => {
                    let shorter = self.without_forbidden(&policy.bundle, list);
                    edits.extend(shorter.map(|shorter| (list.get().to_owned(), shorter)));
                }
                _ => {}
            }
            answered.push(key);
        }
        for (list, shorter) in edits {
            message = String::from_utf8_lossy(&message).replacen(&list, &shorter, 1).into_bytes();
        }
        Passed::ToClient { message, answered }
    }

    /// Notes that a request gets no answer. Unless it `may_have_run`, it counts as put off. This blocks.
    pub(crate) fn give_up(&self, client: &Client, id: &Id, may_have_run: bool) {
        let expected = lock(&client.ledger).take(&id.key());
        if let Expected::Call(call) = expected
            && !may_have_run
        {
            self.put_off(call);
        }
    }

    fn note_answer(&self, call: Allowed, answer: &Answer<'_>) {
        if answer.is_put_off() {
            self.put_off(call);
        } else if let Some(state) = answer.question() {
            lock(&self.interrupted).add_question(call, state);
        } else {
            let (status, result) = answer.ending();
            self.report(&call, status, result.as_ref());
        }
    }

    /// Only the server's word says that the tool has not run, so a call gets one more attempt and no third.
    fn put_off(&self, call: Allowed) {
        if call.was_put_off {
            self.report(&call, Status::Failed, None);
        } else {
            lock(&self.interrupted).add_put_off(call);
        }
    }

    pub(super) fn report(&self, call: &Allowed, status: Status, result: Option<&Value<'_>>) {
        if status == Status::Unknown || call.session.is_none() {
            return;
        }
        let (rules, reported) = (&call.policy.bundle, Reported::Record(call.record, None));
        if let Err(error) = lock(&self.store).report(rules, reported, (status, result), SystemTime::now()) {
            tracing::warn!("the status of the call in record {} stays unknown: {error}", call.record);
        }
    }
}
