//! What every format is turned into.

use ddic_engine::{Request, Status, Value};
use meld_hosts::Host;

/// One thing that happened in a conversation.
pub(crate) enum Step {
    /// What the host saw, and nobody judges.
    Event(Box<Request<'static>>),
    /// The user's words in a list of messages.
    Says(String),
    /// A call begins. It runs until an [`Step::End`] has its id.
    Call { id: String, call: Call },
    /// A call is answered. Some formats have no place for a status.
    End { id: String, status: Option<Status>, result: Option<Value<'static>> },
}

pub(crate) enum Call {
    /// In MELD's own terms.
    Request(Box<Request<'static>>),
    /// As a model asked for it.
    Tool(Tool),
    /// A coding agent's, which is judged by its effects.
    Hosted(Tool, Surroundings),
}

pub(crate) struct Tool {
    pub(crate) name: String,
    /// The MCP server, where the format names it apart from the tool.
    pub(crate) server: Option<String>,
    /// JSON, unless the model got it wrong.
    pub(crate) arguments: String,
}

impl Tool {
    pub(crate) fn new(name: impl Into<String>, arguments: impl ToString) -> Tool {
        Tool { name: name.into(), server: None, arguments: arguments.to_string() }
    }
}

/// What a hook would have been told beside the tool.
#[derive(Clone)]
pub(crate) struct Surroundings {
    pub(crate) host: &'static dyn Host,
    pub(crate) folder: String,
    pub(crate) mode: Option<String>,
    pub(crate) role: Option<String>,
}

impl Surroundings {
    pub(crate) fn of(host: &'static dyn Host) -> Surroundings {
        Surroundings { host, folder: String::new(), mode: None, role: None }
    }
}

/// The event that a hook sends for a prompt.
pub(crate) fn user_says(agent: &str, text: String) -> Box<Request<'static>> {
    Request::new(agent.to_owned(), "userSays").named("text", text).into()
}

pub(crate) fn ok_if(has_succeeded: bool) -> Status {
    if has_succeeded { Status::Ok } else { Status::Failed }
}
