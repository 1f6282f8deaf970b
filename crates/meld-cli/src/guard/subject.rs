//! What a stored call is about, in a few words.

use ddic_engine::{Request, Value};

/// The shell command of a coding agent's call: a text, or a program with its arguments.
pub(super) fn command<'a, 'text>(call: &'a Request<'text>) -> Option<&'a Value<'text>> {
    argument(call, &["command", "cmd"])
}

fn argument<'a, 'text>(call: &'a Request<'text>, names: &[&str]) -> Option<&'a Value<'text>> {
    names.iter().find_map(|name| Some(&call.named_arguments().iter().find(|(key, _)| key == name)?.1))
}

/// The tool of a request in JSON, with its command, or else the file or address that it names.
pub(super) fn subject(json: &str) -> String {
    let Ok(call) = meld_json::read_request(json.as_bytes()) else { return json.to_owned() };
    let main = command(&call).or_else(|| argument(&call, &["file_path", "filePath", "path", "url"]));
    match main {
        Some(Value::Text(text)) => format!("{}  {text}", call.action()),
        Some(other) => format!("{}  {other}", call.action()),
        None => call.action().to_owned(),
    }
}
