//! Workloads and measurements for MELD, shared by the criterion benchmarks, the `speed` program and the
//! comparison in `peers`. The method is in `docs/speed.md`.

mod command;
mod contender;
mod meld;
mod policies;
mod scenarios;
mod speed;
mod timing;
mod workload;

pub use command::Meldc;
pub use contender::{Contender, Judge, Peer, Peers};
pub use meld::{Meld, compile_text};
pub use policies::{Call, CompiledPolicy, Condition, Field, POLICIES, Policy};
pub use scenarios::{Prepared, SCENARIOS, Scenario};
pub use speed::run;
pub use timing::time;
pub use workload::{Answer, Query, REGO_POLICY, REQUESTS, SIZES, Workload, count_different};
