//! Checks MELD rules and compiles them to a bundle. Start at [`compile`].

mod compile;
mod expectation;
#[doc(hidden)]
pub mod glob;
mod hierarchy;
mod near_miss;
mod problems;
#[doc(hidden)]
pub mod program;
mod read;
mod rule_base;
pub mod settings;
mod style_profile;

pub use compile::{Compiled, compile, compile_program};
pub use expectation::Expectation;
pub use problems::MAX_DIAGNOSTICS;
pub use read::{FORMS, Form, read_action, read_request};
pub use rule_base::{Layer, RuleBase, RuleFile, SettingsFiles};
pub use style_profile::{read_style_profiles, style_profile_names};
