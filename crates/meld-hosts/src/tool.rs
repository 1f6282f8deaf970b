//! One call of a tool, read by its host's table.

use ddic_engine::{Entry, Request, Value};
use meld_effects::{Call, Search};

use crate::error::Error;
use crate::hosts::{Claude, Codex, Cursor, Gemini, Host};
use crate::input::Input;
use crate::mcp::McpName;
use crate::table::{Does, Keys, Kind, Visit};

pub(crate) const COMMAND: Keys = &["command", "cmd"];
const FOLDER: Keys = &["workdir", "dir_path", "directory", "working_directory", "cwd"];

/// Hosts run each other's hooks, and copy each other's tools. So these tables are tried after a host's own.
const FALLBACKS: [&dyn Host; 4] = [&Claude, &Codex, &Gemini, &Cursor];

/// What the rules see as the host of a web search, whose engine no hook is told.
const SEARCH_ENGINE: &str = "web-search";

/// A tool with its arguments.
pub struct Tool<'a> {
    pub(crate) input: &'a Input<'a>,
    /// For an MCP tool, what its name may stand for. The likeliest comes first.
    pub(crate) mcp_names: Vec<McpName<'a>>,
    /// With the host whose table says so.
    does: Option<(&'a dyn Host, Does)>,
    arguments: Vec<Entry<'a>>,
}

impl<'a> Tool<'a> {
    pub(crate) fn of(host: &'a dyn Host, input: &'a Input<'a>) -> Result<Tool<'a>, Error> {
        let row_of = |host: &'a dyn Host| {
            let row = host.tools().iter().find(|(names, _)| names.contains(&input.tool_name.as_str()));
            row.map(|&(_, does)| (host, does))
        };
        let mcp_names = host.mcp_names(input);
        let does = row_of(host).or_else(|| FALLBACKS.into_iter().find_map(row_of));
        let arguments = match meld_json::read_value(input.tool_input.get().as_bytes())? {
            Value::Map(entries) => entries,
            other => vec![("input".into(), other)],
        };
        let mut tool = Tool { input, does: does.filter(|_| mcp_names.is_empty()), mcp_names, arguments };
        if tool.kind() == Kind::Shell {
            // A model words this anew on each try, which would make each a new call to approve.
            tool.arguments.retain(|(key, _)| key != "description");
        }
        Ok(tool)
    }

    pub(crate) fn name(&self) -> &str {
        &self.input.tool_name
    }

    pub(crate) fn kind(&self) -> Kind {
        match self.does {
            Some((_, does)) => does.kind(),
            None if self.mcp_names.is_empty() => Kind::Other,
            None => Kind::Mcp,
        }
    }

    /// What ties the end of a call to its start. It takes in the command, which another hook may have changed since.
    pub(crate) fn ticket(&self) -> String {
        match (&self.input.tool_use_id, self.kind()) {
            (Some(id), Kind::Shell) => format!("{id} {:?}", self.texts(COMMAND).unwrap_or_default()),
            (Some(id), _) => id.clone(),
            (None, _) => {
                format!("{} {}", self.name(), meld_json::canonical(self.input.tool_input.get().as_bytes()))
            }
        }
    }

    pub(crate) fn with_arguments<'request>(&self, request: Request<'request>) -> Request<'request> {
        self.arguments.iter().fold(request, |request, (name, value)| {
            request.named(name.to_string(), value.clone().into_owned())
        })
    }

    /// A request knows no booleans, and so `true` and `"true"` would share an MCP tool's approval.
    pub(crate) fn binding(&self) -> String {
        let json = (self.kind() == Kind::Mcp).then(|| self.input.tool_input.get());
        let value = json.and_then(|json| json.parse::<serde_json::Value>().ok());
        value.map(|value| value.to_string()).unwrap_or_default()
    }

    pub(crate) fn values(&self, keys: &[&str]) -> impl Iterator<Item = &Value<'_>> {
        self.arguments
            .iter()
            .filter(move |(key, value)| keys.contains(&&**key) && *value != Value::Null)
            .map(|(_, value)| value)
    }

    pub(crate) fn has(&self, keys: Keys) -> bool {
        self.values(keys).next().is_some()
    }

    /// Whether a flag is given as anything but `false`.
    pub(crate) fn is_set(&self, keys: Keys) -> bool {
        self.values(keys).any(|value| value.as_text() != Some("false"))
    }

    /// The texts under any of `keys`, alone or in a list.
    pub(crate) fn texts(&self, keys: Keys) -> Result<Vec<String>, Error> {
        let items =
            self.values(keys).flat_map(|value| value.as_list().unwrap_or(std::slice::from_ref(value)));
        let texts: Option<Vec<String>> = items.map(|item| item.as_text().map(str::to_owned)).collect();
        texts.ok_or_else(|| Error::NotText { tool: self.name().to_owned(), key: keys[0] })
    }

    pub(crate) fn required(&self, keys: Keys) -> Result<Vec<String>, Error> {
        let texts = Some(self.texts(keys)?).filter(|texts| !texts.is_empty());
        texts.ok_or_else(|| Error::MissingArgument { tool: self.name().to_owned(), key: keys[0] })
    }

    /// Whether the host goes on without waiting for it.
    pub(crate) fn is_in_background(&self) -> bool {
        self.kind() != Kind::Mcp
            && (self.is_set(&["run_in_background", "is_background", "detach"]) || self.name() == "Monitor")
    }

    /// Where a command runs, from the call's own folder.
    pub(crate) fn folder(&self) -> &str {
        let mut folders =
            self.values(FOLDER).filter_map(Value::as_text).filter(|_| self.kind() == Kind::Shell);
        folders.find(|folder| !folder.is_empty()).unwrap_or_default()
    }

    /// Shows `visit` what the tool does. Gives `false` for a tool that is an action of its own name.
    pub(crate) fn calls(&self, visit: &mut Visit<'_>) -> Result<bool, Error> {
        let Some((_, does)) = self.does else { return Ok(false) };
        match does {
            Does::Shell => self.run(visit)?,
            Does::PowerShell => visit(Call::Program(&["pwsh".to_owned()]))?,
            Does::Read(keys) => self.each_path(keys, &mut |path| visit(Call::Read(path)))?,
            Does::Write(keys) => self.each_path(keys, &mut |path| visit(Call::Replace(path)))?,
            Does::Edit(keys) => self.each_path(keys, &mut |path| visit(Call::Write(path)))?,
            Does::Delete(keys) => self.each_path(keys, &mut |path| visit(Call::Delete(path)))?,
            Does::Patch(keys) => self.required(keys)?.iter().try_for_each(|text| visit(Call::Patch(text)))?,
            Does::Fetch(keys) => self.required(keys)?.iter().try_for_each(|url| visit(Call::Fetch(url)))?,
            Does::WebSearch => return Ok(false),
            Does::Other(_, show) => {
                let mut is_known = false;
                show(self, &mut |call| {
                    is_known = true;
                    visit(call)
                })?;
                return Ok(is_known);
            }
        }
        Ok(true)
    }

    /// The host to which a web search counts as connecting.
    pub(crate) fn search_engine(&self) -> Option<&'static str> {
        matches!(self.does, Some((_, Does::WebSearch))).then_some(SEARCH_ENGINE)
    }

    pub(crate) fn run(&self, visit: &mut Visit<'_>) -> Result<(), Error> {
        let texts = self.required(COMMAND)?;
        if self.values(COMMAND).any(|command| command.as_list().is_some()) {
            return visit(Call::Program(&texts));
        }
        texts.iter().try_for_each(|text| visit(Call::Shell(text)))
    }

    /// Each path that the host may take the arguments for.
    pub(crate) fn each_path(
        &self,
        keys: Keys,
        visit: &mut dyn FnMut(&str) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.required(keys)?
            .into_iter()
            .flat_map(|path| self.readings(path))
            .try_for_each(|path| visit(&path))
    }

    fn readings(&self, path: String) -> Vec<String> {
        match self.does {
            Some((host, _)) => host.path_readings(path),
            None => vec![path],
        }
    }

    /// A search of each path under `keys`, or else of the call's folder.
    pub(crate) fn search(&self, keys: Keys, search: &Search, visit: &mut Visit<'_>) -> Result<(), Error> {
        let mut paths = self.texts(keys)?;
        paths.resize(paths.len().max(1), String::new());
        let mut search = search.clone();
        search.globs.push("!.git".to_owned());
        for path in paths.into_iter().flat_map(|path| self.readings(path)) {
            search.path = path;
            visit(Call::Search(&search))?;
        }
        Ok(())
    }

    /// The globs under `keys`. An empty one is none.
    pub(crate) fn globs(&self, keys: Keys) -> Result<Vec<String>, Error> {
        Ok(self.texts(keys)?.into_iter().filter(|glob| !glob.is_empty()).collect())
    }
}
