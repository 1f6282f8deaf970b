//! Opens a project, reloads it, and builds its guard. Hooks, the MCP proxy, the service and the packages all start here.
//!
//! This crate's items serve those alone, and are not a stable interface.

mod cache;
mod client;
mod loader;
mod policy;
mod runtime;
mod shared;
mod signal;
mod sources;
mod standing;

pub use client::http_client;
pub use loader::{LoadFailure, Loader};
pub use policy::Policy;
pub use runtime::{Runtime, ToolCaller};
pub use shared::SharedGuard;
pub use signal::{on_stop_signal, stop_signal};
pub use standing::Standing;
