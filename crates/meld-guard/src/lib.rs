//! Enforces MELD verdicts: approvals, limits, content screens, style gates and an audit trail.
//!
//! Every entry point calls [`Guard::judge`]. Whatever fails on the way denies.
//!
//! ```no_run
//! use std::time::SystemTime;
//!
//! use ddic_engine::{Bundle, Request};
//! use meld_guard::{Call, Guard, Store};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let rules = Bundle::from_bytes(std::fs::read("rules.meldb")?)?;
//! let mut guard = Guard::new(Store::new(".meld"));
//! let request = Request::new("ada", "sendMail").named("to", "bo@example.org");
//! let judgement = guard.judge(Call::new(&rules, &request), SystemTime::now());
//! if !judgement.is_allowed() {
//!     eprintln!("{judgement}");
//! }
//! # Ok(()) }
//! ```

mod approval;
mod audit;
mod call;
mod citation;
mod conceal;
mod digest;
mod error;
mod guard;
mod judgement;
mod limit;
mod proposal;
mod redact;
mod screen;
mod store;
mod style;
mod time;
mod wording;

pub use approval::{Answer, Approval, ApprovalState};
pub use audit::{Change, Effect, Event, Filter, Head, Page, Record, Ruling, Verification};
pub use call::Call;
pub use citation::Citation;
pub use conceal::Secrets;
pub use error::{Error, ErrorKind};
pub use guard::Guard;
pub use judgement::{Finding, Judgement, Outcome};
pub use limit::{Pause, Spending};
#[doc(hidden)]
pub use proposal::{Proposal, ProposalState};
pub use store::Store;
#[doc(hidden)]
pub use style::{Level, Measurement, StyleReport};
pub use time::Time;
