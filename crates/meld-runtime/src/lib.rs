//! Opens a project, reloads it, and builds its guard. Hooks, the MCP proxy, the service and Python all start here.
//!
//! This crate's items serve those alone, and are not a stable interface.

mod cache;
mod loader;
mod policy;
mod runtime;
mod shared;

pub use loader::{LoadFailure, Loader};
pub use policy::Policy;
pub use runtime::Runtime;
pub use shared::SharedGuard;
