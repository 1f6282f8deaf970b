//! `meldc` as its users run it.

// A helper that cannot set up a test should stop it.
#![allow(clippy::unwrap_used, clippy::panic)]

mod agents;
mod analysis;
mod commands;
mod guard;
mod import;
mod replay;
mod scratch;
mod service;
