//! How a tool call ended, by what its host says. What the tool itself printed never makes it a success or a failure.

use ddic_engine::{Status, Value};

/// A call's status, and its result if that is known. A call whose status is unknown may still be running.
pub type Ending = (Status, Option<Value<'static>>);

/// A command's exit status. 124 is that of `timeout`, and those from 128 are of signals.
pub fn of_exit_code(code: i64) -> Status {
    match code {
        0 => Status::Ok,
        1..=123 | 125..=127 => Status::Failed,
        _ => Status::Unknown,
    }
}
