//! The client's requests that the server has yet to answer.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::message::id_key;

/// The oldest question is forgotten past so many, and its call then counts anew.
const MAX_QUESTIONS: usize = 64;

/// A call that the guard allowed.
#[derive(Clone)]
pub(crate) struct Allowed {
    /// The SHA-256 of its rules, tool and arguments.
    pub(crate) identity: [u8; 32],
    pub(crate) record: u64,
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// By id.
    open: HashMap<String, Option<Allowed>>,
    /// The calls that the server has interrupted with a question, each with the state that it gave.
    questions: VecDeque<(Allowed, Option<String>)>,
    is_closed: bool,
}

#[derive(Deserialize)]
struct Answer<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<IgnoredAny>,
    result: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Interruption {
    result_type: String,
    request_state: Option<String>,
}

pub(crate) fn lock(ledger: &Mutex<Ledger>) -> MutexGuard<'_, Ledger> {
    ledger.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Ledger {
    /// Gives `false` if no answer can come any more.
    pub(crate) fn expect(&mut self, id: String, call: Option<Allowed>) -> bool {
        self.open.insert(id, call);
        !self.is_closed
    }

    pub(crate) fn cancel(&mut self, id: &str) {
        self.open.remove(id);
    }

    /// The record of the call that this one continues. Each question lets one call continue.
    pub(crate) fn resume(&mut self, identity: [u8; 32], state: Option<&str>) -> Option<u64> {
        let asked = self
            .questions
            .iter()
            .position(|(call, given)| call.identity == identity && given.as_deref() == state);
        self.questions.remove(asked?).map(|(call, _)| call.record)
    }

    /// The server's own requests have ids too, from a series of their own.
    pub(crate) fn note_answers(&mut self, line: &[u8]) {
        let one = serde_json::from_slice::<Answer<'_>>(line).map(|answer| vec![answer]);
        let answers = if line.starts_with(b"[") { serde_json::from_slice(line) } else { one };
        for answer in answers.unwrap_or_default().into_iter().filter(|answer| answer.method.is_none()) {
            let call = answer.id.and_then(|id| self.open.remove(&id_key(id))).flatten();
            let result =
                call.as_ref().and(answer.result).and_then(|result| serde_json::from_str(result.get()).ok());
            if let Some((call, Interruption { result_type, request_state })) = call.zip(result)
                && result_type == "input_required"
            {
                self.questions.push_front((call, request_state));
                self.questions.truncate(MAX_QUESTIONS);
            }
        }
    }

    /// The ids that will never be answered.
    pub(crate) fn close(&mut self) -> Vec<String> {
        self.is_closed = true;
        let mut ids: Vec<String> = self.open.drain().map(|(id, _)| id).collect();
        ids.sort_unstable();
        ids
    }
}
