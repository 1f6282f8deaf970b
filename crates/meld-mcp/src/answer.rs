//! What the server's answer says of a call.

use ddic_engine::{Status, Value};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::message::Id;

/// The server does not take the request until the user has been to a web page, such as one to sign in.
const URL_ELICITATION_REQUIRED: i64 = -32042;

#[derive(Deserialize)]
pub(crate) struct Answer<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<IgnoredAny>,
    pub(crate) result: Option<&'a RawValue>,
    pub(crate) error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Progress {
    result_type: Option<String>,
    request_state: Option<String>,
    task: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Fault {
    code: i64,
}

impl<'a> Answer<'a> {
    /// Those in a line from the server. Its own requests have ids too, from a series of their own.
    pub(crate) fn all_in(line: &'a [u8]) -> Vec<Answer<'a>> {
        let one = serde_json::from_slice::<Answer<'_>>(line).map(|answer| vec![answer]);
        let is_batch = line.trim_ascii_start().starts_with(b"[");
        let mut answers = if is_batch { serde_json::from_slice(line) } else { one }.unwrap_or_default();
        answers.retain(|answer| answer.method.is_none());
        answers
    }

    pub(crate) fn key(&self) -> Option<String> {
        Id::read(self.id?).ok().map(|id| id.key())
    }

    pub(crate) fn error_code(&self) -> Option<i64> {
        serde_json::from_str(self.error?.get()).ok().map(|Fault { code }| code)
    }

    /// Whether the server says that it has not carried the request out, and wants it again later.
    pub(crate) fn is_put_off(&self) -> bool {
        self.result.is_none() && self.error_code() == Some(URL_ELICITATION_REQUIRED)
    }

    fn progress(&self) -> Option<Progress> {
        serde_json::from_str(self.result?.get()).ok()
    }

    /// If the server has interrupted the call with a question, the state that it gave.
    pub(crate) fn question(&self) -> Option<Option<String>> {
        let progress = self.progress().filter(|it| it.result_type.as_deref() == Some("input_required"))?;
        Some(progress.request_state)
    }

    /// How the call ended, and its result.
    pub(crate) fn ending(&self) -> (Status, Option<Value<'static>>) {
        if self.error.is_some() {
            // Only these say that the tool never began.
            let is_refusal = self.error_code().is_some_and(|code| (-32602..=-32600).contains(&code));
            return (if is_refusal { Status::Failed } else { Status::Unknown }, None);
        }
        let is_over =
            |it: Progress| it.task.is_none() && it.result_type.is_none_or(|kind| kind == "complete");
        match self.result.filter(|_| self.progress().is_some_and(is_over)) {
            Some(result) => meld_json::read_tool_result(result.get().as_bytes()),
            None => (Status::Unknown, None),
        }
    }
}
