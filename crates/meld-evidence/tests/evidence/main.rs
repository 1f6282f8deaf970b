//! Evidence that the engine decides as the language says. See `docs/trust.md`.

#![expect(clippy::unwrap_used, reason = "a test's helpers may fail as the test does")]

mod bundles;
mod cases;
mod dense;
mod differential;
mod facts;
mod laws;
mod pairs;
