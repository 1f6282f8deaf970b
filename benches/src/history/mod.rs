//! Five rules about history, and what an engine provides in order to be measured on them.

mod meld;
mod trace;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};

pub use meld::{Guarded, InMemory};
pub(crate) use trace::Trace;
pub use trace::{Argument, Limits, Step};

/// An engine with the five rules loaded, and one session open.
pub trait Monitor {
    /// Opens a new session, with no earlier calls.
    fn restart(&mut self) -> Result<()>;

    /// Builds the engine's own request, decides it and appends it. Says whether the call may run.
    fn admit(&mut self, step: &Step) -> Result<bool>;

    /// Says how the call that was just admitted ended.
    fn report(&mut self, step: &Step) -> Result<()>;

    /// Admits a call, fails on a wrong answer, and reports the call if it ran.
    fn run(&mut self, step: &Step) -> Result<()> {
        ensure!(self.admit(step)? == step.is_permitted, "wrong answer to {step:?}");
        if step.is_permitted { self.report(step) } else { Ok(()) }
    }

    /// Makes a call part of the history, before the timing starts.
    fn fill(&mut self, step: &Step) -> Result<()> {
        self.run(step)
    }
}

/// Another engine with rules about history. Its rules have [`Limits::SHORT`].
pub struct HistoryPeer {
    /// Its name in tables.
    pub name: &'static str,
    /// Its version.
    pub version: &'static str,
    /// Its set-ups without a disk, by name. MELD is held against the fastest.
    pub in_memory: Vec<(&'static str, OpenMonitor)>,
    /// A part of it that is no whole engine, by name. It is timed beside those, and is in no ratio.
    pub in_part: (&'static str, OpenMonitor),
    /// Its set-up that outlives the process, with its files in this folder.
    pub durable: fn(&Path) -> Result<Box<dyn Monitor>>,
}

/// Loads the rules into one set-up.
pub type OpenMonitor = fn() -> Result<Box<dyn Monitor>>;

/// Fails unless `monitor` gives every right answer in ten random sessions, in which each rule both permits and
/// refuses. The sessions are the same for all engines, so those that pass agree on every verdict.
pub fn check_monitor(monitor: &mut dyn Monitor) -> Result<()> {
    let (mut time, mut outcomes) = (Trace::START, HashSet::new());
    for seed in 0..10 {
        monitor.restart()?;
        let mut trace = Trace::new(Limits::SHORT, seed, time);
        for step in (0..15).flat_map(|_| trace.deal()) {
            monitor.run(&step)?;
            outcomes.insert((step.action, step.is_permitted));
        }
        time = trace.time();
    }
    for action in trace::RULED {
        let has_both = outcomes.contains(&(action, true)) && outcomes.contains(&(action, false));
        ensure!(has_both, "the rule for `{action}` always gave the same answer");
    }
    Ok(())
}
