//! What a host sends its hook before and after a tool.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::error::Error;

/// All hosts send much the same fields. Others are ignored.
#[derive(Deserialize)]
pub struct Input<'a> {
    /// The tool, as the host names it.
    pub tool_name: String,
    #[serde(borrow)]
    pub(crate) tool_input: &'a RawValue,
    /// The folder in which the call runs.
    #[serde(default)]
    pub cwd: String,
    permission_mode: Option<String>,
    pub(crate) agent_type: Option<String>,
    pub(crate) session_id: Option<String>,
    agent_id: Option<String>,
    parent_agent_id: Option<String>,
    pub(crate) hook_event_name: Option<String>,
    /// Gemini and Copilot have none.
    pub(crate) tool_use_id: Option<String>,
    pub(crate) transcript_path: Option<String>,
    #[serde(borrow, alias = "tool_result", alias = "tool_output")]
    tool_response: Option<&'a RawValue>,
    /// Claude's, after a failure.
    pub(crate) error: Option<serde_json::Value>,
    pub(crate) is_interrupt: Option<bool>,
    /// Gemini's and opencode's.
    pub(crate) mcp_context: Option<McpContext>,
    /// Copilot's and Gemini's.
    timestamp: Option<IgnoredAny>,
    /// Cursor's, as are the next two.
    cursor_version: Option<IgnoredAny>,
    conversation_id: Option<String>,
    #[serde(default)]
    workspace_roots: Vec<String>,
}

#[derive(Deserialize)]
pub(crate) struct McpContext {
    pub(crate) server_name: String,
    pub(crate) tool_name: String,
}

impl<'a> Input<'a> {
    /// With no folder named there, it is that of this process.
    pub fn read(bytes: &'a [u8]) -> Result<Input<'a>, Error> {
        let mut input: Input<'_> = crate::event::read(bytes)?;
        // Copilot gives a subagent a session of its own, in which it would escape its parent's history.
        if input.parent_agent_id.is_some() && input.session_id == input.agent_id {
            input.session_id = input.parent_agent_id.take();
        }
        input.session_id = input.conversation_id.take().or(input.session_id).filter(|id| !id.is_empty());
        if input.cwd.is_empty() {
            input.cwd = input.workspace_roots.first().cloned().unwrap_or_default();
        }
        if input.cwd.is_empty() {
            input.cwd = std::env::current_dir()
                .map_err(|error| Error::Unreadable(".".into(), error))?
                .to_string_lossy()
                .into_owned();
        }
        Ok(input)
    }

    pub(crate) fn reported_mode(&self) -> &str {
        self.permission_mode.as_deref().unwrap_or("default")
    }

    /// Copilot and Cursor also run the hooks that are set for Claude Code. Each adds a field that Claude does not send.
    pub(crate) fn may_be_from_claude(&self) -> bool {
        self.timestamp.is_none() && self.cursor_version.is_none()
    }

    /// In JSON.
    pub(crate) fn response(&self) -> &str {
        self.tool_response.map_or("null", RawValue::get)
    }
}
