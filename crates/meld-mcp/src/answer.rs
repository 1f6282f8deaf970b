//! What the server's answer says of a call.

use ddic_engine::{Status, Value};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

#[derive(Deserialize)]
pub(crate) struct Answer<'a> {
    #[serde(borrow)]
    pub(crate) id: Option<&'a RawValue>,
    method: Option<IgnoredAny>,
    result: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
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
        let mut answers =
            if line.starts_with(b"[") { serde_json::from_slice(line) } else { one }.unwrap_or_default();
        answers.retain(|answer| answer.method.is_none());
        answers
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
        if let Some(error) = self.error {
            // Only these say that the tool never began.
            let is_refusal = serde_json::from_str(error.get())
                .is_ok_and(|Fault { code }| (-32602..=-32600).contains(&code));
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
