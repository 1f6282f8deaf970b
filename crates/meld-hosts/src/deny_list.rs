//! A host's own deny list, as MELD.

use std::path::Path;

use ddic_engine::Quoted;
use serde_json::Value;

/// Where a list was found, for the paths in it.
pub struct Origin<'a> {
    /// What a path with one leading slash starts from.
    pub base: &'a Path,
    /// The project, if the list is a project's. Paths within it are relative.
    pub project: Option<&'a Path>,
    /// What `~` stands for.
    pub home: Option<&'a Path>,
}

/// What a ban is about: its action, and any `:when`.
type Target = String;
/// The targets of an entry, or why it has none.
pub type Converted = Result<Vec<Target>, &'static str>;

/// The items of `list`, each with what `convert` makes of it.
pub(crate) fn each(list: &Value, convert: impl Fn(&str) -> Converted) -> Vec<(String, Converted)> {
    let read = |item: &Value| match item {
        Value::String(entry) => (entry.clone(), convert(entry)),
        other => (other.to_string(), Err("it is not text")),
    };
    match list {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(read).collect(),
        other => vec![(other.to_string(), Err("it is not a list"))],
    }
}

/// `Tool` or `Tool(detail)`.
fn split(entry: &str) -> (&str, Option<&str>) {
    let parts = entry.trim().strip_suffix(')').and_then(|rest| rest.split_once('('));
    parts.map_or((entry.trim(), None), |(tool, detail)| {
        (tool, Some(detail).filter(|it| !matches!(*it, "" | "*")))
    })
}

/// An entry of Claude Code's `permissions.deny`.
pub(crate) fn claude(entry: &str, origin: &Origin<'_>) -> Converted {
    match split(entry) {
        ("Bash", Some(pattern)) => match pattern.strip_suffix(":*").or_else(|| pattern.strip_suffix(" *")) {
            Some(start) => command(start, true),
            None => command(pattern, false),
        },
        ("Read", Some(pattern)) => Ok(vec![format!("(read {})", path(pattern, origin)?)]),
        ("Edit" | "Write" | "MultiEdit" | "NotebookEdit", Some(pattern)) => {
            let glob = path(pattern, origin)?;
            Ok(vec![format!("(write {glob})"), format!("(delete {glob})")])
        }
        ("WebFetch", Some(detail)) => {
            let host = detail.strip_prefix("domain:").ok_or("only `domain:` is known for this tool")?;
            Ok(vec![format!("(connect {})", name_or_glob(host))])
        }
        (tool, None) => match tool.strip_prefix("mcp__") {
            Some(rest) => Ok(vec![mcp_tool(rest)]),
            None => by_name(tool),
        },
        _ => Err("MELD has no such pattern for this tool"),
    }
}

/// An entry of Gemini CLI's `tools.exclude`.
pub(crate) fn gemini(entry: &str) -> Converted {
    match split(entry) {
        ("run_shell_command" | "ShellTool", Some(start)) => command(start.trim_end_matches(" *"), true),
        ("ShellTool", None) => by_name("run_shell_command"),
        (tool, None) if tool.ends_with("Tool") => Err("give the tool's name, and not its class"),
        (tool, None) => by_name(tool),
        _ => Err("MELD has no such pattern for this tool"),
    }
}

fn by_name(tool: &str) -> Converted {
    let is_name = !tool.is_empty() && tool.chars().all(|it| it.is_ascii_alphanumeric() || "_-*".contains(it));
    if is_name { Ok(vec![name_or_glob(tool)]) } else { Err("it is not the name of a tool") }
}

/// `SERVER` or `SERVER__TOOL`.
fn mcp_tool(name: &str) -> Target {
    let (server, tool) = name.split_once("__").unwrap_or((name, "*"));
    let test = if server.contains('*') { "matches" } else { "=" };
    let action = if tool == "*" { tool.to_owned() } else { name_or_glob(tool) };
    format!(
        "{action}\n  :when (and (present (context server)) ({test} (context server) {}))",
        name_or_glob(server)
    )
}

fn string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Makes plain those of a glob's marks that are in `marks`.
fn escape(text: &str, marks: &str) -> String {
    text.chars().map(|it| if marks.contains(it) { format!("[{it}]") } else { it.to_string() }).collect()
}

/// `*` is the only mark in `text`.
fn name_or_glob(text: &str) -> String {
    if text.contains('*') {
        format!("(glob {})", string(&escape(text, "?[{}")))
    } else {
        Quoted(text).to_string()
    }
}

/// A command that is `pattern`, or starts with it. A `*` may end its last word.
fn command(pattern: &str, is_start: bool) -> Converted {
    if pattern.contains(['|', '&', ';', '<', '>', '`', '$', '(', '#', '~']) {
        return Err("MELD judges one command at a time, after the shell has expanded it");
    }
    let words = shlex::split(pattern).unwrap_or_default();
    let Some((program, arguments)) = words.split_first() else { return Err("it is not a shell command") };
    let is_open = pattern.ends_with('*');
    if pattern.trim_end_matches('*').contains('*') || program.contains('=') {
        return Err("only a command's first words, with a `*` at their end, have a pattern in MELD");
    }
    let program = name_or_glob(program.rsplit('/').next().unwrap_or(program));
    let (open_word, whole) = match arguments.split_last() {
        Some((last, before)) if is_open => (Some(last.trim_end_matches('*')), before),
        _ => (None, arguments),
    };
    let list: Vec<String> = whole.iter().map(|word| Quoted(word).to_string()).collect();
    let (list, count) =
        (if list.is_empty() { String::new() } else { format!(" ({})", list.join(" ")) }, whole.len());
    let condition = match open_word {
        Some(start) => {
            let start = string(&format!("^{}", regex_syntax::escape(start)));
            format!(
                "\n  :when (and (> (count (arg args)) {count}) (matches (at (arg args) {count}) {start}))"
            )
        }
        None if (is_start || is_open) && count == 0 => String::new(),
        // The pattern alone would leave a shorter command in doubt.
        None if is_start => format!("\n  :when (>= (count (arg args)) {count})"),
        None => format!("\n  :when (= (count (arg args)) {count})"),
    };
    Ok(vec![format!("(run {program}{list}){condition}")])
}

/// A glob for a pattern in the style of `.gitignore`, and for all that lies under what it matches.
fn path(pattern: &str, origin: &Origin<'_>) -> Result<String, &'static str> {
    if pattern.starts_with('!') || pattern.contains('\\') || pattern.split('/').any(|part| part == "..") {
        return Err("a glob in MELD has no `!`, backslash or `..`");
    }
    let (start, rest) = if let Some(rest) = pattern.strip_prefix("//") {
        (Some(Path::new("/")), rest)
    } else if let Some(rest) = pattern.strip_prefix("~/") {
        (Some(origin.home.ok_or("the home folder is unknown")?), rest)
    } else if let Some(rest) = pattern.strip_prefix('/') {
        (Some(origin.base), rest)
    } else {
        (None, pattern)
    };
    let rest = escape(rest.trim_end_matches("/**").trim_end_matches('/'), "{}");
    let glob = match start {
        Some(start) => {
            let plain = |folder: &Path| escape(&folder.to_string_lossy(), "*?[{}");
            let whole = Path::new(&plain(start)).join(rest);
            let inner = origin.project.and_then(|project| whole.strip_prefix(plain(project)).ok());
            inner.unwrap_or(&whole).to_string_lossy().into_owned()
        }
        None if rest.starts_with("**") => rest,
        None => rest.strip_prefix("./").map_or_else(|| format!("**/{rest}"), str::to_owned),
    };
    let glob = if matches!(&*glob, "" | "." | "**") {
        "**".to_owned()
    } else {
        format!("{}/**", glob.trim_end_matches('/'))
    };
    Ok(format!("(glob {})", string(&glob)))
}
