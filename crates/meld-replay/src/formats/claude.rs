//! Claude Code's log of a session. Lines of the type `user` and `assistant` wrap Anthropic's messages.

use ddic_engine::Status;
use meld_hosts::{Claude, Host};
use serde_json::value::RawValue;

use super::messages;
use crate::json::{self, Object, Result};
use crate::step::{Call, Step, Surroundings, user_says};

/// Older versions mark their own text in a user's message only by how it starts.
const OWN_TEXT: &[&str] = &[
    "<bash-std",
    "<local-command-",
    "<system-reminder>",
    "<task-notification>",
    "<teammate-message",
    "[Request interrupted",
];

/// With one of these, a call without an error may be running still, or have had an exit status other than 0.
const UNSURE: &[&str] =
    &["backgroundTaskId", "backgroundedByUser", "exitMeaning", "interrupted", "returnCodeInterpretation"];

/// What earlier lines have said.
#[derive(Default)]
pub(super) struct Log {
    mode: Option<String>,
}

impl Log {
    pub(super) fn steps(&mut self, line: &Object<'_>) -> Result<Vec<Step>> {
        self.mode = line.find("permissionMode").or(self.mode.take());
        match &*line.text("type")? {
            "assistant" => self.calls(line),
            "user" => results_or_words(line),
            // What the user types during a turn.
            "attachment" => match line.find::<Object<'_>>("attachment") {
                Some(queued) if queued.word("commandMode") == "prompt" && is_from_user(line) => {
                    words(&queued, queued.require("prompt")?)
                }
                _ => Ok(Vec::new()),
            },
            // Each version brings new types of line. Those that are no part of the conversation have no folder.
            other if line.has("cwd") && line.find::<Object<'_>>("message").is_some() => {
                Err(format!("unknown type of message `{other}`"))
            }
            _ => Ok(Vec::new()),
        }
    }

    fn calls(&self, line: &Object<'_>) -> Result<Vec<Step>> {
        let (folder, role) = (line.word("cwd"), line.find("attributionAgent"));
        let surroundings =
            Surroundings { folder, role, mode: self.mode.clone(), ..Surroundings::of(&Claude) };
        let hosted = |step| match step {
            Step::Call { id, call: Call::Tool(tool) } => {
                Step::Call { id, call: Call::Hosted(tool, surroundings.clone()) }
            }
            other => other,
        };
        Ok(messages::blocks(line.object("message")?.require("content")?)?.into_iter().map(hosted).collect())
    }
}

fn results_or_words(line: &Object<'_>) -> Result<Vec<Step>> {
    let content = line.object("message")?.require("content")?;
    let mut steps = messages::blocks(content)?;
    if steps.is_empty() {
        return words(line, content);
    }
    let details = line.find::<Object<'_>>("toolUseResult");
    let has = |details: &Object<'_>, key: &str| details.has(key) && details.find(key) != Some(false);
    if details.is_some_and(|details| {
        UNSURE.iter().any(|key| has(&details, key)) || details.word("status").ends_with("_launched")
    }) {
        for step in &mut steps {
            if let Step::End { status, .. } = step {
                *status = Some(Status::Unknown);
            }
        }
    }
    Ok(steps)
}

/// A subagent's prompt is the model's, and a summary or a notice is the host's.
fn is_from_user(entry: &Object<'_>) -> bool {
    !["isMeta", "isSidechain", "isCompactSummary"].iter().any(|key| entry.find(key) == Some(true))
        && entry.find::<Object<'_>>("origin").is_none_or(|origin| origin.word("kind") == "human")
        && entry.word("promptSource") != "system"
}

fn words(entry: &Object<'_>, content: &RawValue) -> Result<Vec<Step>> {
    if !is_from_user(entry) {
        return Ok(Vec::new());
    }
    let mut texts = json::texts(content)?;
    texts.retain(|text| !OWN_TEXT.iter().any(|start| text.trim_start().starts_with(start)));
    Ok(if texts.is_empty() {
        Vec::new()
    } else {
        vec![Step::Event(user_says(Claude.name(), texts.join("\n")))]
    })
}
