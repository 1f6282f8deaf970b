//! Asking JavaScript for a record, from the thread that judges.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use ddic_engine::Value;
use meld_bindings::{Written, value_of};
use meld_guard::Source;
use napi::Status;
use napi::bindgen_prelude::FnArgs;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode, UnknownReturnValue};
use napi_derive::napi;

use crate::{Json, written};

type Arguments = FnArgs<(String, String, Reply)>;

/// Takes a table, a key, and the way to reply.
pub type Fetch = ThreadsafeFunction<Arguments, UnknownReturnValue, Arguments, Status, false>;

/// Hands a record to the thread that waits for it. After a timeout nobody listens, which does no harm.
#[napi]
pub struct Reply {
    sender: Sender<Result<Written, String>>,
}

#[napi]
impl Reply {
    /// Gives the record, or null if there is none.
    #[napi]
    pub fn give(&self, record: Json) {
        self.sender.send(Ok(written(record))).ok();
    }

    /// Says why there is no answer.
    #[napi]
    pub fn fail(&self, cause: String) {
        self.sender.send(Err(cause)).ok();
    }
}

pub(crate) fn source(table: String, fetch: Arc<Fetch>) -> Source {
    Arc::new(move |key: &str, time_left: Duration| {
        let (sender, receiver) = mpsc::channel();
        // If the call fails, the reply is dropped, and that ends the wait.
        let arguments = (table.clone(), key.to_owned(), Reply { sender });
        fetch.call(arguments.into(), ThreadsafeFunctionCallMode::NonBlocking);
        let record = receiver.recv_timeout(time_left).map_err(|error| match error {
            RecvTimeoutError::Timeout => "its function did not answer in time",
            RecvTimeoutError::Disconnected => "its function gave no answer",
        })??;
        let record = value_of(&record).map_err(|_| "its function gave what the rules cannot read")?;
        Ok(Value::into_owned(record))
    })
}
