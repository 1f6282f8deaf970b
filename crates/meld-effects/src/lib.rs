//! Turns a coding agent's tool call into effects: reads, writes, deletions, programs, pushes and connections.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use meld_effects::{Call, Environment};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let project = tempfile::tempdir()?;
//! # let root = project.path();
//! let environment = Environment::new(root, root)?;
//! let mut seen = Vec::new();
//! environment.effects(Call::Shell("F=.env; grep KEY src/../$F"), &mut |effect| {
//!     seen.push(effect.to_string()); // or `bundle.decide(&effect.request("claude"))`
//!     ControlFlow::Continue(())
//! })?;
//! assert_eq!(seen, ["(run grep (KEY src/../.env))", "(read .env)"]);
//! # Ok(()) }
//! ```
//!
//! It reads the file system, but changes nothing, runs nothing and knows no rules. The crate serves `meldc`, and
//! is not a stable interface.

mod call;
mod commands;
mod effect;
mod environment;
mod files;
mod limit;
mod order;
mod patch;
mod programs;
mod shell;
mod text;
mod tracer;
mod url;
mod work;

pub use call::Call;
pub use effect::{Access, Effect, FilePath};
pub use environment::Environment;
pub use files::search::{IgnoreFiles, Search};
pub use limit::Limit;
pub use order::Place;
pub use shell::spelling::{KnownPlace, Spelling};
pub use work::{FileState, Way, Work};
