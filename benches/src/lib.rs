//! Workloads and measurements for MELD, shared by the criterion benchmarks, the `speed` program and the
//! comparisons in `peers`. The method is in `docs/speed.md`.

mod command;
mod contender;
mod history;
mod meld;
mod policies;
mod scenarios;
mod speed;
mod timing;
mod workload;

pub use command::Meldc;
pub use contender::{Contender, Judge, Peer, Peers, locked_version};
pub use history::{
    Argument, Guarded, HistoryPeer, InMemory, Limits, Monitor, OpenMonitor, Step, check_monitor,
};
pub use meld::{Meld, compile_text};
pub use policies::{Call, CompiledPolicy, Condition, Field, POLICIES, Policy};
pub use scenarios::{Prepared, SCENARIOS, Scenario};
pub use speed::{run, run_on_history};
pub use timing::time;
pub use workload::{Answer, Query, REGO_POLICY, REQUESTS, SIZES, Workload, count_different};
