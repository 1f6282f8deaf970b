//! Opens a project, reloads it, and builds its guard. Hooks, the MCP proxy, the service and Python all start here.
//!
//! This crate's items serve those alone, and are not a stable interface.

mod cache;
mod client;
mod loader;
mod policy;
mod runtime;
mod shared;
mod sources;
mod standing;

pub use client::http_client;
pub use loader::{LoadFailure, Loader};
pub use policy::Policy;
pub use runtime::{Runtime, ToolCaller};
pub use shared::SharedGuard;
pub use standing::Standing;
