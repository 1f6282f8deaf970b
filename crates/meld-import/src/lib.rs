//! From the schemas of an agent's tools to declarations and a first policy.
//!
//! The first import writes a rule file and a lock file. A later one compares the tools with the lock file and only ever
//! appends to the rules: declarations and holds, never a permission.
//!
//! This crate's items serve `meldc` alone, and are not a stable interface.

mod document;
mod error;
mod existing;
mod import;
mod lock;
mod openapi;
mod schema;
mod server;
mod target;
mod tool;
mod tool_list;
mod write;

pub use document::{MAX_BYTES, Syntax, read_document};
pub use error::Error;
pub use import::{Change, Report};
pub use server::list_tools;
pub use target::Import;
pub use tool::Tools;
