//! Gemini CLI sends the text that its model gets, what its user sees, and an error if there is one.

use ddic_engine::Status;
use serde_json::Value as Json;

use super::{Ending, of_exit_code};
use crate::tool::{Input, Kind};

const EXIT_CODE: &str = "Exit Code: ";

pub(crate) fn ending(input: &Input<'_>) -> Ending {
    let Ok(response @ Json::Object(_)) = input.response().parse() else { return (Status::Unknown, None) };
    let (told, shown) = (response["llmContent"].as_str().unwrap_or_default(), &response["returnDisplay"]);
    let status = match (input.kind(), response["error"].is_null()) {
        (Kind::Mcp, true) => return (Status::Ok, shown.as_str().and_then(meld_json::read_tool_text)),
        (Kind::Shell, true) => command(unwrapped(told), shown).unwrap_or(Status::Unknown),
        (Kind::Files | Kind::Other, true) => Status::Ok,
        (Kind::Files, false) => Status::Failed,
        // A timeout and a lost connection look like a tool's own error.
        (Kind::Shell | Kind::Mcp | Kind::Other, false) => Status::Unknown,
    };
    (status, None)
}

fn unwrapped(text: &str) -> &str {
    let inner = || {
        text.strip_prefix("<untrusted_context")?.split_once(">\n")?.1.strip_suffix("\n</untrusted_context>")
    };
    inner().unwrap_or(text)
}

/// The output comes first, and the host's own lines follow it. So output can look like one more of those lines,
/// but cannot hide one. A command that was cancelled or put in the background is told in other words.
fn command(told: &str, shown: &Json) -> Option<Status> {
    let (rest, _) = last_line(told.strip_prefix("Output: ")?, "Process Group PGID: ")?;
    let rest = last_line(rest, "Background PIDs: ").map_or(rest, |(before, _)| before);
    let Some((output, code)) = last_line(rest, EXIT_CODE) else {
        return last_line(rest, "Signal: ").is_none().then_some(Status::Ok);
    };
    // The user sees the output without the host's lines.
    let (shown, squeezed) = (text_of(shown)?, |text: &str| text.split_whitespace().collect::<String>());
    let is_hosts_own = shown == output || !squeezed(&shown).contains(&squeezed(EXIT_CODE));
    code.parse().ok().filter(|&code| code != 0 && is_hosts_own).map(of_exit_code)
}

/// In a terminal, what is shown is a list of lines, each a list of styled pieces.
fn text_of(shown: &Json) -> Option<String> {
    let Json::Array(lines) = shown else { return shown.as_str().map(str::to_owned) };
    lines.iter().filter_map(Json::as_array).flatten().map(|piece| piece["text"].as_str()).collect()
}

/// The lines before the last, and the rest of the last, if that starts so.
fn last_line<'a>(text: &'a str, start: &str) -> Option<(&'a str, &'a str)> {
    let (before, last) = text.rsplit_once('\n')?;
    Some((before, last.strip_prefix(start)?))
}
