//! A proxy between an MCP client and a server, which puts each `tools/call` to the guard.
//!
//! This crate's items serve `meldc` alone, and are not a stable interface.

mod answer;
mod error;
mod gate;
mod ledger;
mod message;
mod paths;
mod server;
mod stdio;

pub use error::Error;
pub use gate::Gate;
pub use stdio::serve;
