//! Noting which earlier calls and records a condition reads, when an explanation is wanted.

use super::EvalContext;
use crate::facts::Facts;
use crate::format::ids::QueryId;

/// A loop may read a million.
const MAX_NOTES: usize = 4_096;

#[derive(Clone, PartialEq)]
pub(crate) enum Note {
    /// The call at this position was found.
    Call(u32),
    /// A query has so many items, after the call that its `:since` found.
    Count(QueryId, usize, Option<u32>),
    /// `exists` is `None` if the request does not say.
    Record { table: String, key: String, exists: Option<bool> },
}

impl<'a> EvalContext<'a> {
    /// What the request says beside the call. Whoever asks makes the verdict depend on it.
    pub(super) fn facts(&self) -> Option<&'a Facts<'a>> {
        self.has_read_facts.set(true);
        self.request.facts
    }

    #[inline]
    pub(super) fn note(&self, note: impl FnOnce() -> Note) {
        if let Some(notes) = self.notes.filter(|notes| notes.borrow().len() < MAX_NOTES) {
            notes.borrow_mut().push(note());
        }
    }

    pub(super) fn note_count(&self) -> usize {
        self.notes.map_or(0, |notes| notes.borrow().len())
    }

    /// Drops the notes on items that turned out not to matter.
    pub(super) fn drop_notes(&self, notes: std::ops::Range<usize>) {
        if let Some(all) = self.notes.filter(|_| !notes.is_empty()) {
            all.borrow_mut().drain(notes);
            self.forget_uses();
        }
    }
}
