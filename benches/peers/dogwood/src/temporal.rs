//! Dogwood's temporal engine without Cedar. It evaluates no policy, so this shows only where Dogwood's time goes.

use anyhow::{Error, Result};
use dogwood_language::TemporalEngine;
use dogwood_local_engine::LocalTemporalEngine;
use meld_benches::{Monitor, Step};

use crate::rules;

pub fn open() -> Result<Box<dyn Monitor>> {
    Ok(Box::new(Temporal(LocalTemporalEngine::new())))
}

struct Temporal(LocalTemporalEngine);

impl Monitor for Temporal {
    fn restart(&mut self) -> Result<()> {
        let policies = rules::lower(rules::EVENTS)?;
        let conditions: Vec<_> = policies.temporal_fields().cloned().collect();
        Ok(self.0.prepare(&conditions, policies.cedar_schema(), &[])?)
    }

    fn admit(&mut self, step: &Step) -> Result<bool> {
        self.0.observe(&rules::request(step).timestamp(step.time).build());
        // The conditions of other actions come back false.
        let holds = self.0.evaluate().map_err(Error::msg)?.values().any(|&holds| holds);
        Ok(match step.action {
            "logIn" | "edit" | "runTests" => true,
            "refund" => !holds,
            _ => holds,
        })
    }

    fn report(&mut self, step: &Step) -> Result<()> {
        self.0.observe(&rules::ending(step).timestamp(step.time + 1).build());
        Ok(())
    }

    /// No rule reads a request, and deciding each would take minutes.
    fn fill(&mut self, step: &Step) -> Result<()> {
        if step.is_permitted { self.report(step) } else { Ok(()) }
    }
}
