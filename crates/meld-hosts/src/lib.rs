//! Coding agents: their settings files, what their tools do, and how they want to be answered.
//!
//! This crate's items serve `meldc` alone, and are not a stable interface.

mod caller;
mod error;
mod hook;
mod host;
mod protection;
mod settings;
mod tool;

pub use caller::Caller;
pub use error::Error;
pub use hook::judge;
pub use host::{Claude, Codex, Gemini, Host};
pub use settings::HostSettings;
pub use tool::Input;
