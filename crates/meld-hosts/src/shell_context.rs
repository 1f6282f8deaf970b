//! What the rules are told of the shell command behind an effect.

use ddic_engine::{Request, Value};
use meld_effects::{Call, Environment, KnownPlace, Spelling};
use meld_guard::UNRESOLVED;

/// The context key for the whole command: its text, or a program with its arguments.
pub const COMMAND_KEY: &str = "command";
/// The context key for the folder in which the command starts, named as a path is.
pub const FOLDER_KEY: &str = "folder";

pub(crate) struct ShellContext<'a> {
    call: Call<'a>,
    folder: Option<String>,
    gives_command: bool,
}

impl<'a> ShellContext<'a> {
    /// A command may be long, and would be stored with each effect. So it is given only if `is_command_read`.
    pub(crate) fn new(
        call: Call<'a>,
        environment: &Environment,
        is_command_read: impl FnOnce() -> bool,
    ) -> Self {
        let is_shell = matches!(call, Call::Shell(_) | Call::Program(_));
        let folder = if is_shell { environment.names_of(".").into_iter().next().flatten() } else { None };
        ShellContext { call, folder, gives_command: is_shell && is_command_read() }
    }

    #[inline]
    pub(crate) fn add_to<'request>(&'request self, request: &mut Request<'request>, spelling: &Spelling) {
        if let Some(folder) = &self.folder {
            request.push_context(FOLDER_KEY, folder.as_str());
        }
        match self.call {
            Call::Shell(text) if self.gives_command => request.push_context(COMMAND_KEY, text),
            Call::Program(words) if self.gives_command => request.push_context(
                COMMAND_KEY,
                Value::List(words.iter().map(|word| word.as_str().into()).collect()),
            ),
            _ => {}
        }
        if request.arguments().iter().any(has_null) {
            request.push_context(UNRESOLVED, spelling.words());
            match spelling.place() {
                Some(KnownPlace::ToolFolder) => request.push_context("toolFolder", true),
                Some(KnownPlace::Revision) => request.push_context("inRevision", true),
                None => {}
            }
        }
    }
}

fn has_null(value: &Value<'_>) -> bool {
    *value == Value::Null || value.as_list().is_some_and(|items| items.contains(&Value::Null))
}
