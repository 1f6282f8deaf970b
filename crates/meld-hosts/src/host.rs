//! What differs between the coding agents.

use std::path::PathBuf;

use meld_guard::{Judgement, Outcome};
use serde_json::{Value, json};

use crate::ending::{self, Ending};
use crate::tool::Input;

/// After this a host gives up on the hook and runs the call, so the hook's own deadline is well before it.
const TIMEOUT_SECONDS: u32 = 60;

/// A coding agent that asks a hook before it runs a tool. The defaults are Claude Code's, which others have copied.
pub trait Host: Sync {
    /// Also the agent of its requests.
    fn name(&self) -> &'static str;

    /// Where its hooks are set, from the top of a project.
    fn settings_file(&self) -> &'static str;

    /// What its user must do once the hook is installed.
    fn activation(&self) -> &'static str;

    /// The name of the tool that runs a shell command.
    fn shell_tool(&self) -> &'static str {
        "Bash"
    }

    /// The event before a tool runs.
    fn event(&self) -> &'static str {
        "PreToolUse"
    }

    /// The events after a tool has run.
    fn ending_events(&self) -> &'static [&'static str];

    /// How the call of such an event has ended.
    fn ending(&self, input: &Input<'_>) -> Ending;

    /// The event for a user's prompt.
    fn prompt_event(&self) -> &'static str {
        "UserPromptSubmit"
    }

    /// The tools that have the host send the agent's own text later, through that event.
    fn prompting_tools(&self) -> &'static [&'static str] {
        &[]
    }

    /// What the hook prints when it has nothing to say.
    fn empty_answer(&self) -> Option<Value> {
        None
    }

    /// The `matcher` for all tools, and the `timeout`, as its settings spell them.
    fn hook_options(&self) -> (&'static str, u32) {
        ("*", TIMEOUT_SECONDS)
    }

    /// Whether it puts an `ask` to its user in this mode. Elsewhere `ask` would let the call run.
    fn can_ask(&self, _mode: &str) -> bool {
        false
    }

    /// What the hook prints. An allowed call gets no `allow`, which would skip the user's own prompts.
    fn answer(&self, judgement: &Judgement) -> Option<Value> {
        let (decision, reason) = (decision(judgement)?, judgement.to_string());
        Some(json!({ "hookSpecificOutput": {
            "hookEventName": self.event(), "permissionDecision": decision, "permissionDecisionReason": reason,
        } }))
    }

    /// The folder under which it keeps its plans.
    fn plans_root(&self) -> Option<PathBuf> {
        None
    }

    /// Whether plans lie in this folder, which is named from the root and starts with `/`.
    fn holds_plans(&self, folder: &str) -> bool {
        folder == "/plans"
    }
}

fn decision(judgement: &Judgement) -> Option<&'static str> {
    match judgement.outcome {
        Outcome::Allow => None,
        Outcome::Ask => Some("ask"),
        Outcome::Hold | Outcome::Deny => Some("deny"),
    }
}

/// Claude Code.
pub struct Claude;

impl Host for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn settings_file(&self) -> &'static str {
        ".claude/settings.json"
    }

    fn activation(&self) -> &'static str {
        "start Claude Code anew"
    }

    fn ending_events(&self) -> &'static [&'static str] {
        &["PostToolUse", ending::claude::FAILURE_EVENT]
    }

    fn ending(&self, input: &Input<'_>) -> Ending {
        ending::claude::ending(input)
    }

    fn prompting_tools(&self) -> &'static [&'static str] {
        &["CronCreate", "ScheduleWakeup"]
    }

    fn can_ask(&self, mode: &str) -> bool {
        ["default", "plan", "acceptEdits"].contains(&mode)
    }

    fn plans_root(&self) -> Option<PathBuf> {
        std::env::var_os("CLAUDE_CONFIG_DIR")
            .map(Into::into)
            .or_else(|| Some(std::env::home_dir()?.join(".claude")))
    }
}

/// Codex CLI.
pub struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn settings_file(&self) -> &'static str {
        ".codex/hooks.json"
    }

    fn activation(&self) -> &'static str {
        "start Codex anew, trust the hook under `/hooks`"
    }

    fn ending_events(&self) -> &'static [&'static str] {
        &["PostToolUse"]
    }

    fn ending(&self, input: &Input<'_>) -> Ending {
        ending::codex::ending(input)
    }
}

/// Gemini CLI.
pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn settings_file(&self) -> &'static str {
        ".gemini/settings.json"
    }

    fn activation(&self) -> &'static str {
        "start Gemini CLI anew, trust this folder"
    }

    fn shell_tool(&self) -> &'static str {
        "run_shell_command"
    }

    fn event(&self) -> &'static str {
        "BeforeTool"
    }

    fn ending_events(&self) -> &'static [&'static str] {
        &["AfterTool"]
    }

    fn ending(&self, input: &Input<'_>) -> Ending {
        ending::gemini::ending(input)
    }

    fn prompt_event(&self) -> &'static str {
        "BeforeAgent"
    }

    fn empty_answer(&self) -> Option<Value> {
        Some(json!({}))
    }

    fn hook_options(&self) -> (&'static str, u32) {
        (".*", TIMEOUT_SECONDS * 1000)
    }

    fn answer(&self, judgement: &Judgement) -> Option<Value> {
        match decision(judgement) {
            Some(decision) => Some(json!({ "decision": decision, "reason": judgement.to_string() })),
            None => self.empty_answer(),
        }
    }

    fn plans_root(&self) -> Option<PathBuf> {
        Some(std::env::home_dir()?.join(".gemini/tmp"))
    }

    fn holds_plans(&self, folder: &str) -> bool {
        folder.ends_with("/plans")
    }
}
