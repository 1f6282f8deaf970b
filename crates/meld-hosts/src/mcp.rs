//! MCP tools: whose they are, and which of their arguments are files.

use ddic_engine::{Bundle, Value};
use meld_effects::{Access, Call, Search};

use crate::error::Error;
use crate::input::Input;
use crate::table::Visit;
use crate::tool::Tool;

/// By tool and argument, what is done to the path there: `read`, `write`, `edit`, `delete`, or a list of those.
const PATHS_SETTING: &str = "mcp.paths";

/// An MCP tool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct McpName<'a> {
    /// `None` if the host does not tell.
    pub(crate) server: Option<&'a str>,
    pub(crate) tool: &'a str,
}

/// For a host that names the server apart, or as in `mcp__server__tool`.
pub(crate) fn usual_names<'a>(input: &'a Input<'_>) -> Vec<McpName<'a>> {
    let apart = input.mcp_context.as_ref().map(|context| (&*context.server_name, &*context.tool_name));
    let named = apart.or_else(|| input.tool_name.strip_prefix("mcp__")?.split_once("__"));
    named.map(|(server, tool)| McpName { server: Some(server), tool }).into_iter().collect()
}

/// Parts what a name may stand for into the readings that are judged in full, and those that only a ban or a check
/// meets. The first are those whose server the rules name, as the rules spell it, or else the likeliest.
pub(crate) fn readings<'a>(names: &[McpName<'a>], rules: &'a Bundle) -> (Vec<McpName<'a>>, Vec<McpName<'a>>) {
    let Some(first) = names.first() else { return Default::default() };
    let (texts, mut likely) = (rules.constant_texts(), Vec::new());
    for name in names {
        for text in texts.iter().filter(|text| name.server.is_some_and(|server| may_spell(server, text))) {
            let reading = McpName { server: Some(text), tool: name.tool };
            if !likely.contains(&reading) {
                likely.push(reading);
            }
        }
    }
    if likely.is_empty() {
        likely.push(*first);
    }
    let others = names.iter().filter(|name| likely.iter().all(|reading| reading.tool != name.tool));
    let others = others.copied().collect();
    (likely, others)
}

/// Hosts put `_` for marks in a server's name, and Codex does so for `-` too.
fn may_spell(reported: &str, name: &str) -> bool {
    let fits = |(told, own): (char, char)| told == own || told == '_' && !own.is_ascii_alphanumeric();
    reported.chars().count() == name.chars().count() && reported.chars().zip(name.chars()).all(fits)
}

/// Shows `visit` what the settings say that the tool does to files. A relative path counts from the call's folder and
/// from `project`, since a server is started in one folder and stays there.
pub(crate) fn file_calls(
    tool: &Tool<'_>,
    (rules, project): (&Bundle, &str),
    visit: &mut Visit<'_>,
) -> Result<(), Error> {
    let Some(setting) = rules.setting(PATHS_SETTING).filter(|_| !tool.mcp_names.is_empty()) else {
        return Ok(());
    };
    for (name, arguments) in entries(setting)? {
        if !tool.mcp_names.iter().any(|own| own.tool == name) {
            continue;
        }
        for (key, uses) in entries(arguments)? {
            let keys = [key];
            let given: Vec<Option<&str>> = tool.values(&keys).flat_map(items).map(Value::as_text).collect();
            for used in items(uses) {
                let used = used.as_text().unwrap_or_default();
                if given.is_empty() {
                    file_call(used, None, visit)?;
                }
                for &path in &given {
                    file_call(used, path, visit)?;
                    if let Some(path) = path.filter(|path| !path.starts_with(['/', '~']))
                        && tool.input.cwd != project
                    {
                        file_call(used, Some(&format!("{project}/{path}")), visit)?;
                    }
                }
            }
        }
    }
    Ok(())
}

fn file_call(used: &str, path: Option<&str>, visit: &mut Visit<'_>) -> Result<(), Error> {
    // The official file server drops spaces and quotes around a path.
    let bare = path.map(|path| path.trim().trim_matches(['"', '\'']));
    if bare != path {
        file_call(used, bare, visit)?;
    }
    match (used, path) {
        ("read", Some(path)) => visit(Call::Search(&Search {
            path: path.to_owned(),
            hidden: true,
            ignored: true,
            ..Search::default()
        })),
        ("write", Some(path)) => visit(Call::Replace(path)),
        ("edit", Some(path)) => visit(Call::Write(path)),
        ("delete", Some(path)) => visit(Call::Delete(path)),
        ("read", None) => visit(Call::Unnamed(Access::Read)),
        ("write" | "edit", None) => visit(Call::Unnamed(Access::Write)),
        ("delete", None) => visit(Call::Unnamed(Access::Delete)),
        _ => Err(Error::McpPaths),
    }
}

fn entries<'a>(value: &'a Value<'a>) -> Result<impl Iterator<Item = (&'a str, &'a Value<'a>)>, Error> {
    let Value::Map(entries) = value else { return Err(Error::McpPaths) };
    Ok(entries.iter().map(|(key, value)| (&**key, value)))
}

fn items<'a>(value: &'a Value<'a>) -> &'a [Value<'a>] {
    value.as_list().unwrap_or(std::slice::from_ref(value))
}
