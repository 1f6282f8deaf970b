//! A session's earlier calls.
//!
//! Each `calls` or `called` in the rules is a [`query`]. It is answered from [`rows`]: the calls that match it, with
//! running totals. The [`index`] keeps those rows ready, by the values that the query compares. Without it they are
//! made by a scan, and the answer is the same.

pub(crate) mod call;
mod condense;
pub(crate) mod index;
mod keep;
pub(crate) mod query;
mod reads;
pub(crate) mod rows;
mod session;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

pub use call::{EarlierCall, Known, Status};
use index::Index;
pub(crate) use reads::Reads;
pub use session::{CallId, Session};

use crate::Bundle;

/// Earlier calls, oldest first.
#[derive(Clone, Default)]
pub struct History {
    pub(crate) calls: Vec<Arc<EarlierCall>>,
    index: Option<Index>,
}

impl History {
    /// A history in which nothing has happened.
    pub fn new() -> History {
        History::default()
    }

    /// Adds a call at the end.
    pub fn push(&mut self, call: EarlierCall) {
        self.calls.push(call.into());
    }

    /// The calls, oldest first.
    pub fn calls(&self) -> impl ExactSizeIterator<Item = &EarlierCall> + Clone {
        self.calls.iter().map(AsRef::as_ref)
    }

    /// Indexes the new calls for these rules. It changes no verdict, but a long history then costs no more than a
    /// short one.
    pub fn prepare(&mut self, rules: &Bundle) {
        if !rules.reads_history() {
            return;
        }
        let index = match &mut self.index {
            Some(index) if index.is_for(rules) => index,
            other => other.insert(Index::new(rules)),
        };
        index.catch_up(rules, &self.calls);
    }

    /// Says how the call at a position ended, and gives it back for further notes. Its arguments must stay.
    #[doc(hidden)]
    pub fn finish(&mut self, position: usize, status: Status, result: Known) -> Option<&mut EarlierCall> {
        let call = Arc::make_mut(self.calls.get_mut(position)?);
        (call.status, call.result) = (status, result);
        self.index.iter_mut().for_each(|index| index.note_change(position));
        Some(call)
    }

    /// A copy without some calls.
    #[doc(hidden)]
    pub fn without(&self, is_left_out: impl Fn(&EarlierCall) -> bool) -> History {
        let gone: Vec<u32> = (0..).zip(self.calls()).filter(|it| is_left_out(it.1)).map(|it| it.0).collect();
        let renumber = |call: &EarlierCall| match call.end {
            EarlierCall::RUNNING => call.clone(),
            end => EarlierCall { end: end - gone.partition_point(|&it| it < end) as u32, ..call.clone() },
        };
        self.calls().filter(|call| !is_left_out(call)).map(renumber).collect()
    }

    /// Takes back the calls from a position on.
    #[doc(hidden)]
    pub fn truncate(&mut self, length: usize) {
        self.calls.truncate(length);
        self.index.take_if(|index| index.length > length);
    }

    /// The index, if it is right for these rules. It may lack the last calls.
    pub(crate) fn index_for(&self, rules: &Bundle) -> Option<&Index> {
        self.index.as_ref().filter(|index| index.is_for(rules) && index.is_current())
    }
}

impl FromIterator<EarlierCall> for History {
    fn from_iter<I: IntoIterator<Item = EarlierCall>>(calls: I) -> History {
        History { calls: calls.into_iter().map(Arc::new).collect(), index: None }
    }
}

impl PartialEq for History {
    fn eq(&self, other: &History) -> bool {
        self.calls == other.calls
    }
}

impl Eq for History {}

impl fmt::Debug for History {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.calls.fmt(formatter)
    }
}

impl From<History> for Cow<'_, History> {
    fn from(history: History) -> Self {
        Cow::Owned(history)
    }
}

impl<'a> From<&'a History> for Cow<'a, History> {
    fn from(history: &'a History) -> Self {
        Cow::Borrowed(history)
    }
}
