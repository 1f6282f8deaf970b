//! The tracer against the real bash, git and other programs. They run under `bwrap` in a throwaway folder, with no
//! network, so these tests are ignored by default and `.ci/run shell` runs them.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::panic)]

mod differential;
mod generate;
mod help;
mod options;
mod places;
mod sandbox;
mod table;
