//! What the packages for Python and Node.js share: loading rules, verdicts, and a guard that is in this process or
//! behind `meldc serve`. Each package turns its language's values into JSON, and calls this.
//!
//! Everything here blocks. This crate's items serve those packages alone, and are not a stable interface.

mod error;
mod gate;
mod local;
mod remote;
mod rules;
mod verdict;

pub use error::Error;
pub use gate::{Attempt, Gate};
pub use rules::Rules;
pub use verdict::{PlanVerdict, Verdict};

/// A value as JSON, or why it has none.
pub type Written = Result<Vec<u8>, meld_json::Error>;

/// Reads a request.
pub fn request_of(written: &Written) -> Result<ddic_engine::Request<'_>, meld_json::Error> {
    meld_json::read_request(written.as_ref().map_err(Clone::clone)?).map_err(without_place)
}

/// Reads a result, or a record that was looked up.
pub fn value_of(written: &Written) -> Result<ddic_engine::Value<'_>, meld_json::Error> {
    meld_json::read_value(written.as_ref().map_err(Clone::clone)?).map_err(without_place)
}

/// The caller never saw the JSON, so a place in it would only puzzle.
fn without_place(error: meld_json::Error) -> meld_json::Error {
    error
        .to_string()
        .rsplit_once(" at line 1 column ")
        .map_or(error, |(cause, _)| meld_json::Error::new(cause))
}
