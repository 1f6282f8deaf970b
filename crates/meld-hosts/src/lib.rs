//! Coding agents: their settings files, what their tools do, and how they want to be answered.
//!
//! This crate's items serve `meldc` alone, and are not a stable interface.

mod caller;
mod deny_list;
mod ending;
mod error;
mod event;
mod hook;
mod hosts;
mod idle;
mod input;
mod layers;
pub mod line;
mod mcp;
mod own_files;
mod process;
mod prompt;
mod protection;
mod settings;
mod shell_context;
mod table;
mod tool;
mod traced;

pub use caller::Caller;
pub use deny_list::{Converted, Origin};
pub use ending::{Ending, of_exit_code};
pub use error::Error;
pub use event::Event;
pub use hook::{call, report};
pub use hosts::{Claude, Codex, Copilot, Cursor, Gemini, HOSTS, Host, Layout, Opencode};
pub use idle::{Idleness, Installed};
pub use input::Input;
pub use layers::{Found, Layer, Relay, hooked_folders, installed_user_manifest, judge, session_folder};
pub use mcp::McpName;
pub use own_files::OwnFile;
pub use prompt::Prompt;
pub use settings::HostSettings;
pub use shell_context::{COMMAND_KEY, FOLDER_KEY};
pub use table::{Does, Kind, ToolTable};
pub use tool::Tool;
pub use traced::Traced;
