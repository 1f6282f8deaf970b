//! Dogwood's durable engine, which flushes each event to its log.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use anyhow::{Error, Result, bail, ensure};
use dogwood_language::EventBuilder;
use dogwood_local_engine::{Clock, DurableConfig, DurableTemporalEngine, Outcome};
use meld_benches::{Monitor, Step};

use crate::rules;

/// No snapshots, which only shorten a restart.
const SNAPSHOT_INTERVAL: u64 = 0;

pub fn open(folder: &Path) -> Result<Box<dyn Monitor>> {
    let clock = TraceClock::default();
    let config = DurableConfig::new(SNAPSHOT_INTERVAL).with_clock(Box::new(clock.clone()));
    let engine =
        DurableTemporalEngine::open_with_config(folder.join("store.redb"), config).map_err(Error::msg)?;
    Ok(Box::new(Durable { engine, clock }))
}

/// The time of the event in hand, in seconds.
#[derive(Clone, Default)]
struct TraceClock(Arc<AtomicI64>);

impl Clock for TraceClock {
    fn now_nanos(&self) -> i64 {
        self.0.load(Ordering::Relaxed) * 1_000_000_000
    }
}

struct Durable {
    engine: DurableTemporalEngine,
    clock: TraceClock,
}

impl Durable {
    fn submit(&mut self, event: EventBuilder, time: i64) -> Result<Outcome> {
        self.clock.0.store(time, Ordering::Relaxed);
        Ok(self.engine.submit(event).map_err(Error::msg)?.outcome)
    }
}

impl Monitor for Durable {
    /// Policies that are installed anew start with no history.
    fn restart(&mut self) -> Result<()> {
        self.engine
            .install(&rules::policies(), rules::ACTIONS, Some(rules::EVENTS), None)
            .map_err(Error::msg)?;
        Ok(())
    }

    fn admit(&mut self, step: &Step) -> Result<bool> {
        let Outcome::Decision(response) = self.submit(rules::request(step), step.time)? else {
            bail!("a request got no verdict");
        };
        ensure!(response.diagnostics().errors().next().is_none(), "{response:?}");
        Ok(response.allowed())
    }

    fn report(&mut self, step: &Step) -> Result<()> {
        self.submit(rules::ending(step), step.time + 1).map(drop)
    }

    /// No rule reads a request, and deciding each would take minutes.
    fn fill(&mut self, step: &Step) -> Result<()> {
        if step.is_permitted { self.report(step) } else { Ok(()) }
    }
}
