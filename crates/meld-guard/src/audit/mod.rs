//! Reading, checking and pruning the audit trail: a chain in which each record's hash covers all before it.

mod archive;
mod prune;
mod read;
mod replay;
mod search;
mod verify;

pub use archive::verify_archives;
pub use prune::{Pruning, Retention};
pub use replay::Change;
pub use search::{Filter, Page};
pub use verify::Verification;
