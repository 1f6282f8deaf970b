//! A client's requests that the server has yet to answer.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::sync::Arc;

use meld_runtime::Policy;

use crate::gate::Allowed;
use crate::message::Id;

/// What an answer will be about.
pub(crate) enum Expected {
    Call(Allowed),
    /// Tools, of which those that these rules always forbid are to be left out.
    ToolList(Arc<Policy>),
    Subscription,
    Other,
}

struct Open {
    id: Id,
    expected: Expected,
    /// More than one if the client has used the id again.
    answers_due: usize,
    is_cancelled: bool,
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// By the id's key.
    open: HashMap<String, Open>,
    /// A hash of each id so far, if old answers can come again.
    used: Option<HashSet<u64>>,
    is_closed: bool,
}

impl Ledger {
    /// For a client that can have the server repeat old answers, with `Last-Event-ID`.
    pub(crate) fn with_replays() -> Ledger {
        Ledger { used: Some(HashSet::new()), ..Ledger::default() }
    }

    /// Gives `false` if no answer can come any more.
    pub(crate) fn expect(&mut self, id: &Id, expected: Expected) -> bool {
        let key = id.key();
        let is_new = self.used.as_mut().is_none_or(|used| used.insert(used.hasher().hash_one(&key)));
        let first = Open { id: id.clone(), expected: Expected::Other, answers_due: 0, is_cancelled: false };
        let open = self.open.entry(key).or_insert(first);
        // With two requests under one id, there is no telling which an answer is for.
        open.expected = if is_new && open.answers_due == 0 { expected } else { Expected::Other };
        open.answers_due += 1;
        open.is_cancelled = false;
        !self.is_closed
    }

    /// An answer may come all the same, so the id stays taken.
    pub(crate) fn cancel(&mut self, id: &Id) {
        if let Some(open) = self.open.get_mut(&id.key()) {
            open.expected = Expected::Other;
            open.is_cancelled = true;
        }
    }

    /// Notes an answer to the id with this key.
    pub(crate) fn take(&mut self, key: &str) -> Expected {
        let Entry::Occupied(mut open) = self.open.entry(key.to_owned()) else { return Expected::Other };
        open.get_mut().answers_due -= 1;
        if open.get().answers_due == 0 { open.remove().expected } else { Expected::Other }
    }

    /// The requests that will never be answered. A client ends its subscriptions by leaving.
    pub(crate) fn close(&mut self, has_client_left: bool) -> Vec<Id> {
        self.is_closed = true;
        let is_over = |open: &Open| {
            open.is_cancelled || has_client_left && matches!(open.expected, Expected::Subscription)
        };
        let open = self.open.drain().map(|(_, open)| open);
        let mut ids: Vec<Id> = open.filter(|open| !is_over(open)).map(|open| open.id).collect();
        ids.sort_by_cached_key(Id::key);
        ids
    }
}
