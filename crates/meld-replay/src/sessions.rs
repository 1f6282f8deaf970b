//! The conversations of a file whose lines name their session, and may stand in any mix.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;

use crate::conversation::Conversation;

/// A session is kept at least until so many others have had a line.
const MAX_RECENT: usize = 2_000;

#[derive(Default)]
pub(crate) struct Sessions {
    recent: HashMap<String, Conversation>,
    older: HashMap<String, Conversation>,
    /// A hash of each id that was dropped, so that a session which comes back is not taken for a new one.
    dropped: HashSet<u64>,
}

impl Sessions {
    pub(crate) fn get(&mut self, id: String, errors: &mut Vec<String>) -> &mut Conversation {
        let mut kept = self.older.remove(&id);
        if self.recent.len() == MAX_RECENT && !self.recent.contains_key(&id) {
            let oldest = std::mem::replace(&mut self.older, std::mem::take(&mut self.recent));
            let hasher = self.dropped.hasher().clone();
            self.dropped.extend(oldest.keys().map(|id| hasher.hash_one(id)));
        }
        self.recent.entry(id).or_insert_with_key(|id| {
            if kept.is_none() && self.dropped.contains(&self.dropped.hasher().hash_one(id)) {
                errors.push(format!(
                    "the session `{id}` goes on after over {MAX_RECENT} others, so its earlier calls are unknown; \
                     sort the lines by session"
                ));
                kept = Some(Conversation::with_unknown_past(Some(id.clone())));
            }
            kept.unwrap_or_else(|| Conversation::new(Some(id.clone())))
        })
    }
}
