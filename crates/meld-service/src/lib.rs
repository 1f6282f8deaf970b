//! What `meldc serve` runs: the HTTP routes, the approvers' page, the secrets broker and the egress proxy.
//!
//! The routes are the stable interface, and `assets/openapi.json` describes them. This crate's items are not.

mod caller;
mod connections;
mod error;
mod fair;
mod follower;
mod grant;
mod host;
mod listen;
mod masking;
mod metrics;
mod options;
mod proxy;
mod reply;
mod routes;
mod rulebook;
mod run;
mod service;
mod tls;
mod tokens;
mod vault;
mod views;
mod waits;
mod watch;
mod webhooks;

pub use caller::Caller;
pub use error::Error;
pub use options::{Options, TlsFiles, public_url};
pub use run::serve;
pub use tokens::issue_token;
