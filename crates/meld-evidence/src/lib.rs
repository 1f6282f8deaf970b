//! Evidence that the engine decides as the language says.
//!
//! A [`Generator`] makes rule bases and requests from a seed. The [`Reference`] is a second, slow
//! evaluator. [`differential::run`] sets it against the engine.
//!
//! ```
//! use meld_evidence::{Generator, Reference};
//!
//! let mut generator = Generator::new(7);
//! let rules = generator.rules();
//! let request = generator.request();
//! let reference = Reference::read(&rules)?;
//! let expected = reference.decide(&request);
//! assert_eq!(rules.compile()?.decide(&request).decision(), expected.decision);
//! # Ok::<(), String>(())
//! ```

pub mod differential;
mod generator;
mod outcome;
mod parts;
mod prepared;
mod rare;
mod record;
mod reference;
mod rule_text;
mod shrink;

pub use generator::{Generator, Options};
pub use outcome::{Outcome, Place, PlanOutcome};
pub use parts::RequestParts;
pub use prepared::prepared_histories;
pub use rare::rare_cases;
pub use record::record;
pub use reference::Reference;
pub use rule_text::{FileText, LayerText, RuleText};
pub use shrink::shrink;
