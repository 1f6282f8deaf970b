//! MELD's own lines: a request as the guard takes it, and how it ended.

use ddic_engine::Status;

use crate::json::{self, Object, Result};
use crate::step::{Call, Step};

/// The session that the line names, and its steps.
pub(super) fn steps(mut line: Object<'_>) -> Result<(Option<String>, Vec<Step>)> {
    if line.has("history") {
        return Err(
            "a line cannot bring a `history`; give the earlier calls lines with its `session`".to_owned()
        );
    }
    let is_event = line.flag("event")? == Some(true);
    let status = if line.has("status") { Status::named(&line.word("status")) } else { Some(Status::Ok) };
    let status = status.ok_or("`status` must be `ok`, `failed` or `unknown`")?;
    if is_event && (status != Status::Ok || line.has("result")) {
        return Err("an event is `ok`, and has no `result`".to_owned());
    }
    let result = line.0.remove("result").map(|result| json::value(result.get())).transpose()?;
    line.0.retain(|key, _| key != "event" && key != "status");

    let text = serde_json::to_vec(&line.0).map_err(|error| error.to_string())?;
    let request = meld_json::read_request(&text).map_err(|error| json::cause(&error))?.into_owned();
    let session = request.facts().and_then(|facts| Some(facts.session.as_ref()?.to_string()));
    if is_event {
        session.as_ref().ok_or("an event needs a `session`")?;
        return Ok((session, vec![Step::Event(request.into())]));
    }
    let call = Step::Call { id: String::new(), call: Call::Request(request.into()) };
    Ok((session, vec![call, Step::End { id: String::new(), status: Some(status), result }]))
}
