//! Showing and resetting what agents have spent.

use std::time::SystemTime;

use ddic_engine::{Bundle, normalize};
use serde::Serialize;

use crate::charge::{holder, limit_of};
use crate::error::{Error, ErrorKind, Result};
use crate::limit::{Pause, SHADOW, pause_of, spent};
use crate::record::{Event, Record};
use crate::store::{Collection, Scope, Store};
use crate::trail;

/// How much of one rate or budget an agent has used. Amounts are exact decimals.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Spending {
    /// The agent; or for a limit with a `:key`, that word and a hash of the value.
    pub agent: String,
    /// `limitRate` or `limitBudget`.
    pub check: &'static str,
    /// Where the check stands, as `FILE:LINE`.
    pub rule: String,
    /// What counts now.
    pub spent: String,
    /// Its `:max`.
    pub max: String,
    /// Its `:per`, or `None` for life.
    pub per: Option<u32>,
}

impl Store {
    /// What agents have used of the limits in `rules`.
    pub fn spending(&mut self, rules: &Bundle, now: SystemTime) -> Result<Vec<Spending>> {
        let checks = rules.checks();
        self.read(|store| {
            let mut spending = Vec::new();
            for counter in store.counters()? {
                for check in checks.iter().filter(|check| check.key() == counter.name) {
                    let Some(limit) = limit_of(check) else { continue };
                    spending.push(Spending {
                        agent: counter.agent.clone(),
                        check: check.kind().as_str(),
                        rule: format!("{}:{}", check.file(), check.line()),
                        spent: spent(store, &counter, limit, now.into())?,
                        max: limit.max.to_string(),
                        per: limit.seconds,
                    });
                }
            }
            Ok(spending)
        })
    }

    /// The agents that are paused.
    pub fn pauses(&mut self) -> Result<Vec<Pause>> {
        self.read(|store| store.all(Collection::Pauses))
    }

    /// Ends an agent's pause and sets its budgets back to zero, on record. Its rates stay as they are.
    /// The name `:key VALUE` stands for the budgets that count by that value.
    pub fn reset_budget(
        &mut self,
        agent: &str,
        by: &str,
        because: Option<&str>,
        now: SystemTime,
    ) -> Result<()> {
        let agent = normalize(agent);
        let mut counters = self.read(|store| store.counters())?;
        let keyed = agent.strip_prefix(":key ").map(holder);
        counters.retain(|counter| {
            (counter.agent == agent || Some(&counter.agent) == keyed.as_ref())
                && counter.name.trim_start_matches(SHADOW).starts_with("limitBudget ")
        });
        let scope = Scope { counters, ..Scope::default() };
        self.command(&scope, now, |store| {
            if scope.counters.is_empty() && pause_of(store, &agent)?.is_none() {
                return Err(Error::new(
                    ErrorKind::NotFound,
                    format!("`{agent}` has spent nothing, and is not paused"),
                ));
            }
            trail::follow_clock(store)?;
            scope.counters.iter().try_for_each(|counter| store.remove_usage(counter, i64::MAX))?;
            store.set_document(Collection::Pauses, &agent, None)?;
            trail::append(store, Record::new(Event::BudgetReset).about(&agent).signed(by, because)).map(drop)
        })
    }
}
