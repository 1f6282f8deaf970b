//! What differs between the coding agents. Each has one file here, with one table of its tools.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;

use std::path::{Path, PathBuf};

pub use claude::Claude;
pub use codex::Codex;
pub use copilot::Copilot;
pub use cursor::Cursor;
pub use gemini::Gemini;
use meld_guard::{Judgement, Outcome};
pub use opencode::Opencode;
use serde_json::{Value, json};

use crate::deny_list::{Converted, Origin};
use crate::ending::Ending;
use crate::idle::{Idleness, Installed};
use crate::input::Input;
use crate::mcp::{self, McpName};
use crate::own_files::OwnFile;
use crate::table::ToolTable;
use crate::tool::Tool;

/// All of them.
pub const HOSTS: [&dyn Host; 6] = [&Claude, &Codex, &Gemini, &Copilot, &Opencode, &Cursor];

/// After this a host gives up on the hook and runs the call, so the hook's own deadline is well before it.
const TIMEOUT_SECONDS: u32 = 60;

/// How a settings file holds a hook's command line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Under `hooks.EVENT`, groups with a `matcher` and their `hooks`.
    Grouped,
    /// Under `hooks.EVENT`, the hooks themselves. The file has a `version`.
    Flat {
        /// The key of a hook's timeout.
        timeout_key: &'static str,
        /// The flag that makes any failure of a hook block the call.
        fail_closed_key: Option<&'static str>,
    },
    /// The file is this script, with the line in the place of its empty `HOOK`.
    Plugin(&'static str),
}

/// A coding agent that asks a hook before it runs a tool. The defaults are Claude Code's, which others have copied.
pub trait Host: Sync {
    /// Also the agent of its requests.
    fn name(&self) -> &'static str;

    /// Where its hooks are set, from the top of a project.
    fn settings_file(&self) -> &'static str;

    /// Where its hooks are set for all of a user's folders.
    fn user_settings_file(&self) -> Option<PathBuf>;

    /// The form of both files.
    fn layout(&self) -> Layout {
        Layout::Grouped
    }

    /// The `matcher` for all tools, and the `timeout`, as its settings spell them.
    fn hook_options(&self) -> (&'static str, u32) {
        ("*", TIMEOUT_SECONDS)
    }

    /// What its user must do once the hook is installed.
    fn activation(&self) -> &'static str;

    /// The variable in which it tells a hook where the session began. Without one, that is the input's `cwd`.
    fn project_variable(&self) -> Option<&'static str> {
        None
    }

    /// Whether it loads a project's hook when it is started in a subfolder.
    fn reads_settings_above(&self) -> bool {
        true
    }

    /// Why it would not start a hook that is installed.
    fn idleness(&self, _hook: &Installed<'_>) -> Idleness {
        Ok(None)
    }

    /// The entries of its own deny list in these settings, each as MELD.
    fn deny_list(&self, _settings: &Value, _origin: &Origin<'_>) -> Vec<(String, Converted)> {
        Vec::new()
    }

    /// What its tools do. The first is the one that runs a shell command.
    fn tools(&self) -> ToolTable;

    /// The name of that tool.
    fn shell_tool(&self) -> &'static str {
        self.tools()[0].0[0]
    }

    /// Whether `grep` in its shell leaves out what a `.gitignore` names.
    fn has_own_grep(&self, _input: &Input<'_>) -> bool {
        false
    }

    /// The paths that its file tools may take this one for.
    fn path_readings(&self, path: String) -> Vec<String> {
        vec![path]
    }

    /// What the tool's name may stand for, if it is an MCP tool's. The likeliest comes first.
    fn mcp_names<'a>(&self, input: &'a Input<'_>) -> Vec<McpName<'a>> {
        mcp::usual_names(input)
    }

    /// The tools that have the host send the agent's own text later, as a prompt.
    fn prompting_tools(&self) -> &'static [&'static str] {
        &[]
    }

    /// The event before a tool runs.
    fn event(&self) -> &'static str {
        "PreToolUse"
    }

    /// The events after a tool has run.
    fn ending_events(&self) -> &'static [&'static str];

    /// How the call of such an event has ended.
    fn ending(&self, tool: &Tool<'_>) -> Ending;

    /// The event for a user's prompt.
    fn prompt_event(&self) -> &'static str {
        "UserPromptSubmit"
    }

    /// The permission mode of a call.
    fn mode<'a>(&self, input: &'a Input<'_>) -> &'a str {
        input.reported_mode()
    }

    /// Whether it puts an `ask` for this call to its user, or else refuses it. Elsewhere the call would run, or hang.
    fn can_ask(&self, _input: &Input<'_>) -> bool {
        false
    }

    /// What the hook prints when it has nothing to say.
    fn empty_answer(&self) -> Option<Value> {
        None
    }

    /// What the hook prints. An allowed call gets no `allow`, which would skip the user's own prompts.
    fn answer(&self, judgement: &Judgement) -> Option<Value> {
        let (decision, reason) = (decision(judgement)?, judgement.to_string());
        Some(json!({ "hookSpecificOutput": {
            "hookEventName": self.event(), "permissionDecision": decision, "permissionDecisionReason": reason,
        } }))
    }

    /// What the hook prints as it ends with status 2, for a host that would not pass on its standard error.
    fn failure_answer(&self, _reason: &str) -> Option<Value> {
        None
    }

    /// The reason in such an answer, if it stops the call.
    fn reason_in<'a>(&self, answer: &'a Value) -> Option<&'a str> {
        answer["hookSpecificOutput"]["permissionDecisionReason"].as_str()
    }

    /// What the hook prints to turn a prompt back.
    fn prompt_refusal(&self, reason: &str) -> Value {
        json!({ "decision": "block", "reason": reason })
    }

    /// The folder under which it keeps plans and memories.
    fn data_folder(&self) -> Option<PathBuf> {
        None
    }

    /// What the Markdown files are for in a folder below that one.
    fn own_files_in(&self, _folder: &[&str]) -> Option<OwnFile> {
        None
    }

    /// The folder of a project in which it keeps plans. Only a settings file that `is_protected` may choose that.
    fn project_plans(&self, _project: &Path, _is_protected: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
        None
    }
}

fn decision(judgement: &Judgement) -> Option<&'static str> {
    match judgement.outcome {
        Outcome::Allow => None,
        Outcome::Ask => Some("ask"),
        Outcome::Hold | Outcome::Deny => Some("deny"),
    }
}

/// The folder that a variable names, or else one in the home folder.
fn user_folder(variable: &str, in_home: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).filter(|folder| !folder.is_empty());
    named.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(in_home)))
}
