//! This crate is its tests. They check `model/Ddic.tla` and replay its final states through the engine.
//!
//! `cargo test -p meld-model` runs small bounds. Those of `model/Ddic.cfg` take minutes: `.ci/run model`.
