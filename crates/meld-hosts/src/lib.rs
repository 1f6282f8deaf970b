//! Coding agents: their settings files, what their tools do, and how they want to be answered.
//!
//! This crate's items serve `meldc` alone, and are not a stable interface.

mod caller;
mod ending;
mod error;
mod event;
mod hook;
mod host;
mod prompt;
mod protection;
mod settings;
mod tool;
mod traced;

pub use caller::Caller;
pub use ending::{Ending, of_exit_code};
pub use error::Error;
pub use event::Event;
pub use hook::{call, judge, report};
pub use host::{Claude, Codex, Gemini, Host};
pub use prompt::Prompt;
pub use settings::HostSettings;
pub use tool::Input;
pub use traced::Traced;
