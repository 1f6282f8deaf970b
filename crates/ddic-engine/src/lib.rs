//! Decides what an agent may do, from a bundle of compiled MELD rules.
//!
//! ```
//! use ddic_engine::{Bundle, Request};
//!
//! # let rules = meld_compile::RuleBase::from_texts([("ward.meld", "(permittedToDo ada readRecord)")]);
//! # let bytes = meld_compile::compile(&rules).bundle.ok_or("errors")?.as_bytes().to_vec();
//! let bundle = Bundle::from_bytes(bytes)?; // The file that `meldc build` writes.
//! let request = Request::new("ada", "readRecord").arg("patientFile");
//! bundle.decide(&request).require()?; // FORBIDDEN and UNDECIDABLE both stop here.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Nothing here reads a clock, a file or the network, and no bundle or request can make it panic.

#![warn(clippy::indexing_slicing, clippy::expect_used)]
// The format's types are public only for the compiler.
#![cfg_attr(not(feature = "write"), allow(unreachable_pub, dead_code))]

mod bundle;
mod canonical;
mod check;
mod context_reads;
mod decide;
mod explain;
mod expr;
mod facts;
mod format;
mod history;
mod index;
mod items;
mod key_case;
mod matrix;
mod names;
mod norm;
mod number;
mod plan;
mod probe;
mod request;
mod search;
mod spelling;
mod style;
mod text;
mod value;
mod verdict;
#[cfg(feature = "write")]
#[doc(hidden)]
#[expect(clippy::indexing_slicing, reason = "a draft is the compiler's own work, not input")]
pub mod write;

pub use bundle::{Bundle, BundleError};
#[doc(hidden)]
pub use canonical::TextType;
pub use check::{Check, CheckKind, Pii};
#[doc(hidden)]
pub use context_reads::ContextReads;
pub use decide::Evaluation;
#[doc(hidden)]
pub use decide::seconds_of;
#[doc(hidden)]
pub use explain::ReasonPart;
pub use explain::{Defeat, Doubt, Evidence, Explanation};
pub use facts::Need;
#[doc(hidden)]
pub use facts::{Facts, Lookups};
#[doc(hidden)]
pub use history::Known;
pub use history::{CallId, EarlierCall, History, Session, Status};
pub use names::Name;
pub use norm::Norm;
pub use number::{Number, NumberError};
pub use plan::{Plan, PlanConstraint, PlanError, PlanVerdict, Step, Violation};
pub use request::Request;
#[doc(hidden)]
pub use spelling::Spelling;
pub use style::{Band, Metric, StyleMode, StyleProfile};
pub use text::{Quoted, normalize, printable};
#[doc(hidden)]
pub use text::{has_dot_segment, is_unclear_to_glob};
pub use value::{Entry, Value};
pub use verdict::{Decision, Modality, Reason, Refusal, Verdict};

const _: () = {
    const fn can_be_shared<T: Send + Sync>() {}
    can_be_shared::<Bundle>();
};
