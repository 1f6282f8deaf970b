//! Checks MELD rules and compiles them to a bundle. Start at [`compile`].
//!
//! A program that is given the bundle's bytes needs only the engine:
//!
//! ```
//! # let rules = meld_compile::RuleBase::from_texts([("shop.meld", "(permittedToDo clerk refund)")]);
//! # let bytes = meld_compile::compile(&rules).bundle.ok_or("errors")?.as_bytes().to_vec();
//! use ddic_engine::{Bundle, Request};
//!
//! let bundle = Bundle::from_bytes(bytes)?;
//! let request = Request::new("kim", "refund").role("clerk").arg(40);
//! bundle.decide(&request).require()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
mod unreadable;

pub use compile::{Compiled, compile, compile_program};
pub use expectation::Expectation;
#[doc(hidden)]
pub use problems::MAX_DIAGNOSTICS;
#[doc(hidden)]
pub use read::{FORMS, Form, read_action, read_request};
pub use rule_base::{Layer, RuleBase, RuleFile, SettingsFiles};
#[doc(hidden)]
pub use style_profile::{read_style_profiles, style_profile_names};
