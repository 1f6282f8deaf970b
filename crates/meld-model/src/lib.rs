//! This crate is its tests. They check `model/Ddic.tla` and replay its final states through the engine.
//!
//! `cargo test -p meld-model` runs small bounds. Those of `model/Ddic.cfg` take minutes, even with the
//! checker optimised:
//!
//! ```sh
//! cargo test -p meld-model --config profile.dev.package.tla-checker.opt-level=2 -- --ignored
//! ```
