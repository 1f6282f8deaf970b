//! A host's input, and what its tools do.

use ddic_engine::{Entry, Request, Value};
use meld_effects::{Call, Search};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::error::Error;

/// What a host sends its hook before and after a tool. Other fields are ignored.
#[derive(Deserialize)]
pub struct Input<'a> {
    /// The tool, as the host names it.
    pub tool_name: String,
    #[serde(borrow)]
    tool_input: &'a RawValue,
    /// The folder in which the call runs.
    #[serde(default)]
    pub cwd: String,
    permission_mode: Option<String>,
    pub(crate) agent_type: Option<String>,
    pub(crate) session_id: Option<String>,
    pub(crate) hook_event_name: Option<String>,
    /// Gemini has none.
    pub(crate) tool_use_id: Option<String>,
    pub(crate) transcript_path: Option<String>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    /// Claude's, after a failure.
    pub(crate) error: Option<serde_json::Value>,
    pub(crate) is_interrupt: Option<bool>,
    /// Gemini's.
    mcp_context: Option<McpContext>,
}

#[derive(Deserialize)]
struct McpContext {
    server_name: String,
    tool_name: String,
}

impl<'a> Input<'a> {
    /// With no `cwd` there, it is that of this process.
    pub fn read(bytes: &'a [u8]) -> Result<Input<'a>, Error> {
        let mut input: Input<'_> = crate::event::read(bytes)?;
        input.session_id.take_if(|id| id.is_empty());
        if input.cwd.is_empty() {
            input.cwd = std::env::current_dir()
                .map_err(|error| Error::Unreadable(".".into(), error))?
                .to_string_lossy()
                .into_owned();
        }
        Ok(input)
    }

    pub(crate) fn mode(&self) -> &str {
        self.permission_mode.as_deref().unwrap_or("default")
    }

    /// In JSON.
    pub(crate) fn response(&self) -> &str {
        self.tool_response.map_or("null", RawValue::get)
    }

    pub(crate) fn kind(&self) -> Kind {
        match self.tool_name.as_str() {
            _ if self.action().0.is_some() => Kind::Mcp,
            name if SHELLS.contains(&name) || name == "PowerShell" => Kind::Shell,
            name if READERS.contains(&name) || WRITERS.contains(&name) || name == "apply_patch" => {
                Kind::Files
            }
            _ => Kind::Other,
        }
    }

    /// What ties the end of a call to its start. It takes in the command, which another hook may have changed since.
    pub(crate) fn ticket(&self, tool: &Tool<'_>) -> String {
        match (&self.tool_use_id, self.kind()) {
            (Some(id), Kind::Shell) => format!("{id} {:?}", tool.texts(COMMAND).unwrap_or_default()),
            (Some(id), _) => id.clone(),
            (None, _) => format!("{} {}", self.tool_name, meld_json::canonical(tool.json.as_bytes())),
        }
    }

    /// The MCP server, if the tool has one, and the tool's own name.
    pub(crate) fn action(&self) -> (Option<&str>, &str) {
        let prefixed = || self.tool_name.strip_prefix("mcp__")?.split_once("__");
        let named = self
            .mcp_context
            .as_ref()
            .map(|context| (&*context.server_name, &*context.tool_name))
            .or_else(prefixed);
        named.map_or((None, &self.tool_name), |(server, tool)| (Some(server), tool))
    }

    pub(crate) fn tool(&self) -> Result<Tool<'_>, Error> {
        let name = if self.action().0.is_some() { "" } else { self.tool_name.as_str() };
        let mut arguments = match meld_json::read_value(self.tool_input.get().as_bytes())? {
            Value::Map(entries) => entries,
            other => vec![("input".into(), other)],
        };
        // A model words this anew on each try, which would make each a new call to approve.
        arguments.retain(|(key, _)| key != "description" || !SHELLS.contains(&name));
        Ok(Tool { name, arguments, json: self.tool_input.get() })
    }
}

const SHELLS: [&str; 7] =
    ["Bash", "Monitor", "run_shell_command", "shell", "shell_command", "exec_command", "local_shell"];

const READERS: [&str; 4] = ["Read", "NotebookRead", "read_file", "view_image"];
const WRITERS: [&str; 6] = ["Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace"];
/// The keys that may hold a shell command.
const COMMAND: &[&str] = &["command", "cmd"];

/// The kinds of tool whose ends a host tells in different ways.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Shell,
    /// The host itself reads or changes files.
    Files,
    Mcp,
    Other,
}

/// The hosts' names for their tools do not clash, so one list serves all.
pub(crate) struct Tool<'a> {
    /// Empty for an MCP tool.
    name: &'a str,
    arguments: Vec<Entry<'a>>,
    json: &'a str,
}

impl Tool<'_> {
    pub(crate) fn with_arguments<'request>(&self, request: Request<'request>) -> Request<'request> {
        self.arguments.iter().fold(request, |request, (name, value)| {
            request.named(name.to_string(), value.clone().into_owned())
        })
    }

    /// A request knows no booleans, and so `true` and `"true"` would share an MCP tool's approval.
    pub(crate) fn binding(&self) -> String {
        let value = self.name.is_empty().then(|| self.json.parse::<serde_json::Value>().ok()).flatten();
        value.map(|value| value.to_string()).unwrap_or_default()
    }

    fn values(&self, keys: &[&str]) -> impl Iterator<Item = &Value<'_>> {
        self.arguments
            .iter()
            .filter(move |(key, value)| keys.contains(&&**key) && *value != Value::Null)
            .map(|(_, value)| value)
    }

    /// The texts under any of `keys`, alone or in a list.
    fn texts(&self, keys: &[&'static str]) -> Result<Vec<String>, Error> {
        let items =
            self.values(keys).flat_map(|value| value.as_list().unwrap_or(std::slice::from_ref(value)));
        let texts: Option<Vec<String>> = items.map(|item| item.as_text().map(str::to_owned)).collect();
        texts.ok_or_else(|| Error::NotText { tool: self.name.to_owned(), key: keys[0] })
    }

    fn required(&self, keys: &[&'static str]) -> Result<Vec<String>, Error> {
        let texts = Some(self.texts(keys)?).filter(|texts| !texts.is_empty());
        texts.ok_or_else(|| Error::MissingArgument { tool: self.name.to_owned(), key: keys[0] })
    }

    /// Whether the host goes on without waiting for it.
    pub(crate) fn is_in_background(&self) -> bool {
        let is_asked = |value: &Value<'_>| value.as_text() != Some("false");
        let has_flag =
            !self.name.is_empty() && self.values(&["run_in_background", "is_background"]).any(is_asked);
        has_flag || self.name == "Monitor"
    }

    /// Where a command runs, from the call's own folder.
    pub(crate) fn folder(&self) -> &str {
        let folder = if SHELLS.contains(&self.name) {
            self.values(&["workdir", "dir_path", "directory"]).next()
        } else {
            None
        };
        folder.and_then(Value::as_text).unwrap_or_default()
    }

    /// Shows `visit` what the tool does. Gives `false` for a tool that is an action of its own name.
    pub(crate) fn calls(&self, visit: &mut dyn FnMut(Call<'_>) -> Result<(), Error>) -> Result<bool, Error> {
        const FILE: &[&str] = &["file_path", "notebook_path", "absolute_path", "path"];
        let mut each = |texts: Vec<String>, call: fn(&str) -> Call<'_>| {
            texts.iter().try_for_each(|text| visit(call(text)))
        };
        match self.name {
            "Monitor" if self.values(COMMAND).next().is_none() => {
                let socket = self
                    .values(&["ws"])
                    .flat_map(|socket| if let Value::Map(entries) = socket { &entries[..] } else { &[] });
                let urls = socket.filter(|(key, _)| key == "url").filter_map(|(_, url)| url.as_text());
                each(urls.map(str::to_owned).collect(), |url| Call::Fetch(url))
            }
            name if SHELLS.contains(&name)
                && self.values(COMMAND).any(|command| command.as_list().is_some()) =>
            {
                visit(Call::Program(&self.required(COMMAND)?))
            }
            name if SHELLS.contains(&name) => each(self.required(COMMAND)?, |text| Call::Shell(text)),
            // Its language is not parsed.
            "PowerShell" => visit(Call::Program(&["pwsh".to_owned()])),
            "apply_patch" => each(self.required(&["command", "input", "patch"])?, |text| Call::Patch(text)),
            name if READERS.contains(&name) => each(self.required(FILE)?, |path| Call::Read(path)),
            name if WRITERS.contains(&name) => each(self.required(FILE)?, |path| Call::Write(path)),
            "WebFetch" => each(self.required(&["url"])?, |url| Call::Fetch(url)),
            "web_fetch" => {
                let words = self.required(&["prompt", "url"])?.join(" ");
                let urls = words.split_whitespace().filter(|word| word.contains("://"));
                each(
                    urls.map(|url| url.trim_matches(|mark: char| "<>()\"',.;".contains(mark)).to_owned())
                        .collect(),
                    |url| Call::Fetch(url),
                )
            }
            "Grep" | "grep_search" | "search_file_content" => visit(Call::Search(&self.search()?)),
            "read_many_files" => self.required(&["include", "paths"])?.into_iter().try_for_each(|pattern| {
                let search = match pattern.contains(['*', '?', '[', '{']) {
                    true => Search { globs: vec![pattern], ..Search::default() },
                    false => Search { path: pattern, ..Search::default() },
                };
                visit(Call::Search(&Search { hidden: true, ..search }))
            }),
            _ => return Ok(false),
        }
        .map(|()| true)
    }

    /// Claude Code's search opens hidden files, and Gemini's does not.
    fn search(&self) -> Result<Search, Error> {
        let globs = self.texts(&["glob", "include_pattern", "include"])?;
        let words = globs.iter().flat_map(|text| text.split_whitespace());
        let globs = words
            .flat_map(|word| word.split(move |mark| mark == ',' && !word.contains('{')))
            .map(str::to_owned);
        Ok(Search {
            path: self.texts(&["path", "dir_path"])?.pop().unwrap_or_default(),
            hidden: self.name == "Grep",
            ignored: self.texts(&["no_ignore"])? == ["true"],
            globs: globs.chain(["!.git".to_owned()]).collect(),
            types: self.texts(&["type"])?,
            ..Search::default()
        })
    }
}
