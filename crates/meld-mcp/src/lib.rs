//! A proxy between MCP clients and a server, which puts each `tools/call` to the guard.
//!
//! A transport only carries messages. Each one from a client passes [`Gate`], and so does each answer.
//!
//! This crate's items serve `meldc` alone, and are not a stable interface.

mod answer;
mod child;
mod error;
mod gate;
mod http;
mod incoming;
mod ledger;
mod lookup;
mod message;
mod stdio;

use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

pub use child::serve;
pub use error::Error;
pub use gate::{Gate, Options};
pub use http::{Remote, list_tools, listen, serve_remote};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// 128 bits that differ each time. The standard library seeds its hashers from the system.
fn random_name() -> String {
    let half = || RandomState::new().hash_one((SystemTime::now(), std::process::id()));
    format!("{:016x}{:016x}", half(), half())
}
