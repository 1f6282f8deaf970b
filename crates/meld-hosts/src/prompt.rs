//! What the user writes to a host.

use ddic_engine::{Bundle, EarlierCall, Request};
use meld_runtime::Runtime;
use serde::Deserialize;
use serde_json::Value;

use crate::error::Error;
use crate::event;
use crate::hosts::Host;

const USER_SAYS: &str = "userSays";
/// Claude Code sends this as a prompt when a background task ends. It may hold a subagent's words.
const NOTIFICATION: &str = "<task-notification>";

/// What a host sends its hook for a prompt. Other fields are ignored.
#[derive(Deserialize)]
pub struct Prompt {
    prompt: String,
    session_id: Option<String>,
    /// The folder in which the host runs.
    #[serde(default)]
    pub cwd: String,
    /// A subagent's, whose prompts come from another agent.
    agent_id: Option<String>,
    /// Cursor's, as is the next.
    conversation_id: Option<String>,
    #[serde(default)]
    workspace_roots: Vec<String>,
}

impl Prompt {
    /// From the hook's input.
    pub fn read(bytes: &[u8]) -> Result<Prompt, Error> {
        let mut prompt: Prompt = event::read(bytes)?;
        prompt.session_id = prompt.conversation_id.take().or(prompt.session_id);
        if prompt.cwd.is_empty() {
            prompt.cwd = prompt.workspace_roots.first().cloned().unwrap_or_default();
        }
        Ok(prompt)
    }

    /// Adds it to its session as `userSays`, if it is the user's. Gives what the hook prints.
    ///
    /// If it were lost, an earlier "yes" would pass for the user's last word. So it is stored even while the rules are
    /// faulty; and if it cannot be, rules that read it have the host turn it back.
    pub fn record(&self, host: &dyn Host, runtime: &mut Runtime) -> Result<Option<Value>, Error> {
        let Some(session) = self.session_id.as_deref().filter(|id| !id.is_empty()) else {
            return Ok(host.empty_answer());
        };
        if self.agent_id.is_some() || self.prompt.contains(NOTIFICATION) {
            return Ok(host.empty_answer());
        }
        let event = Request::new(host.name(), USER_SAYS).named("text", &*self.prompt).session(session);
        let policy = runtime.policy().ok();
        match runtime.event(policy.as_deref(), &event) {
            Ok(_) => Ok(host.empty_answer()),
            Err(error) if policy.is_some_and(|policy| is_read_by(&policy.bundle, host)) => {
                let reason =
                    format!("MELD's rules read your prompts, and this one cannot be recorded: {error}");
                Ok(Some(host.prompt_refusal(&reason)))
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// Whether some rule may read what the user says.
pub(crate) fn is_read_by(rules: &Bundle, host: &dyn Host) -> bool {
    rules.may_read(&EarlierCall::of(host.name(), USER_SAYS))
}
