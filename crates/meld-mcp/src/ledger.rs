//! The client's requests that the server has yet to answer.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use ddic_engine::Bundle;

use crate::answer::Answer;
use crate::message::id_key;

/// The oldest question is forgotten past so many, and its call then counts anew.
const MAX_QUESTIONS: usize = 64;

/// A call that the guard allowed.
#[derive(Clone)]
pub(crate) struct Allowed {
    /// The SHA-256 of its rules, tool and arguments.
    pub(crate) identity: [u8; 32],
    /// Its record, or that of the call which it resumes.
    pub(crate) record: u64,
    pub(crate) rules: Arc<Bundle>,
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// By id.
    open: HashMap<String, Option<Allowed>>,
    /// The calls that the server has interrupted with a question, each with the state that it gave.
    questions: VecDeque<(Allowed, Option<String>)>,
    is_closed: bool,
}

impl Ledger {
    /// Gives `false` if no answer can come any more.
    pub(crate) fn expect(&mut self, id: String, call: Option<Allowed>) -> bool {
        // With two requests under one id, there is no telling which an answer is for.
        self.open.entry(id).and_modify(|first| *first = None).or_insert(call);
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

    /// Gives the call that an answer ends, if any.
    pub(crate) fn note_answer(&mut self, answer: &Answer<'_>) -> Option<Allowed> {
        let call = self.open.remove(&id_key(answer.id?))??;
        let Some(state) = answer.question() else { return Some(call) };
        self.questions.push_front((call, state));
        self.questions.truncate(MAX_QUESTIONS);
        None
    }

    /// The ids that will never be answered.
    pub(crate) fn close(&mut self) -> Vec<String> {
        self.is_closed = true;
        let mut ids: Vec<String> = self.open.drain().map(|(id, _)| id).collect();
        ids.sort_unstable();
        ids
    }
}
