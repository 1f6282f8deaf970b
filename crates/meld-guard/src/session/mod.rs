//! Sessions: what has happened so far, for rules that ask.
//!
//! In the store a session is a [`log`] of [`row`]s that only grows: a call, then how it ended. A process folds those
//! into a [`state`], which it keeps in a [`cache`]. A call is judged against that outside any lock, and is appended
//! only if the log is still as long as it was.

mod cache;
mod commands;
pub(crate) mod log;
mod recent;
mod rehearsal;
mod report;
pub(crate) mod row;
mod state;
mod sweep;

use std::time::Duration;

pub(crate) use cache::{Sessions, lock};
pub use commands::{SessionCall, SessionSummary};
pub(crate) use recent::calls_before;
pub use rehearsal::{Rehearsal, Rehearsed, Unreported};
pub use report::Reported;
pub(crate) use state::State;

/// The action of what a user says. Only a host can vouch for that, so no judged call may have this name.
pub(crate) const USER_SAYS: &str = "userSays";
/// The longest id of a session.
const MAX_ID_BYTES: usize = 1024;
/// A session is dropped after this long without a call, unless something else is set.
pub(crate) const DEFAULT_LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Whether a text can be a session's id. An empty one is most likely a variable that was never set.
pub(crate) fn is_id(text: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&text.len())
}
