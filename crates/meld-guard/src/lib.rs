//! Enforces MELD verdicts: approvals, limits, content screens, style gates and an audit trail.
//!
//! Every entry point calls [`Guard::judge`]. Whatever fails on the way denies.
//!
//! ```
//! use std::time::SystemTime;
//!
//! use ddic_engine::Request;
//! use meld_guard::{Call, Guard, Store};
//!
//! # let source = meld_compile::RuleBase::from_texts([("mail.meld", "(permittedToDo ada sendMail)")]);
//! # let rules = meld_compile::compile(&source).bundle.ok_or("errors")?;
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path();
//! let mut guard = Guard::new(Store::new(folder));
//! let request = Request::new("ada", "sendMail").named("to", "bo@example.org");
//! let judgement = guard.judge(Call::new(&rules, &request), SystemTime::now());
//! if !judgement.is_allowed() {
//!     eprintln!("{judgement}");
//! }
//! # assert!(judgement.is_allowed());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod admission;
mod answer;
mod approval;
mod assessment;
mod audit;
mod budget;
mod call;
mod charge;
mod citation;
mod customers;
mod digest;
mod dry_run;
mod error;
mod feed;
mod guard;
mod head;
mod judgement;
mod judging;
mod left_out;
mod limit;
mod lookup;
mod objection;
mod page_address;
mod pool;
mod proposal;
mod queue;
mod record;
mod redact;
mod screen;
mod secrets;
mod session;
mod store;
mod style;
mod time;
mod trail;
mod unresolved;
mod views;
mod wording;

#[doc(hidden)]
pub use answer::{Choice, Conflict, Shown};
pub use approval::{Answer, Approval, ApprovalState};
#[doc(hidden)]
pub use assessment::{Assessment, Settings};
pub use audit::{Change, Filter, Page, Verification};
#[doc(hidden)]
pub use audit::{Pruning, Retention, verify_archives};
pub use budget::Spending;
pub use call::Call;
#[doc(hidden)]
pub use call::Placement;
pub use citation::Citation;
#[doc(hidden)]
pub use dry_run::dry_run;
pub use error::{Error, ErrorKind};
#[doc(hidden)]
pub use feed::{ApprovalEvent, FeedPosition, FeedRetry, Lease};
pub use guard::Guard;
pub use head::Head;
pub use judgement::{Finding, Judgement, Outcome};
#[doc(hidden)]
pub use judging::{StoreAccess, judge};
pub use limit::Pause;
#[doc(hidden)]
pub use lookup::{Source, Sources};
#[doc(hidden)]
pub use pool::{Pool, Waiter};
#[doc(hidden)]
pub use proposal::{Proposal, ProposalState};
pub use record::{Effect, Event, Lookup, Record, Ruling};
pub use secrets::Secrets;
#[doc(hidden)]
pub use session::{Rehearsal, Rehearsed, Reported, SessionCall, SessionSummary, Unreported};
pub use store::Store;
#[doc(hidden)]
pub use style::{Level, Measurement, StyleReport};
pub use time::Time;
#[doc(hidden)]
pub use unresolved::{UNRESOLVED, doubt_in_words, spelt};
#[doc(hidden)]
pub use views::{
    Card, Names, Overview, Queue, QueueFilter, QueuePage, Range, RuleCounts, SessionSpan, Tally, TrailPage,
};
