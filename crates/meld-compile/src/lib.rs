//! Checks MELD rules and compiles them to a bundle.

pub mod glob;
mod rule_base;
pub mod settings;

pub use rule_base::{Layer, RuleBase, RuleFile, SettingsFiles};
