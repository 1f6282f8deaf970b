//! Counting against rates and budgets.

use bigdecimal::{BigDecimal, ToPrimitive, Zero};
use serde::{Deserialize, Serialize};

use crate::charge::Charge;
use crate::error::{Error, ErrorKind, Result};
use crate::objection::{CheckResult, Limit, Objection};
use crate::store::{Collection, Counter, Transaction, Usage};
use crate::time::Time;

/// Starts the names of the counters that shadow mode keeps.
pub(crate) const SHADOW: &str = "shadow ";

fn decimal(text: &str) -> Result<BigDecimal> {
    // Most totals are whole numbers, which are much quicker to read and write.
    if let Ok(whole) = text.parse::<u64>() {
        return Ok(whole.into());
    }
    text.parse().map_err(|_| Error::new(ErrorKind::Damaged, "the store is damaged: a count is not a number"))
}

pub(crate) fn plain(amount: &BigDecimal) -> String {
    match amount.to_u64() {
        Some(whole) if amount.fractional_digit_count() == 0 => whole.to_string(),
        _ => amount.normalized().to_plain_string(),
    }
}

/// How far a counter's times lie ahead of a clock that has been set back. Its window moves on from there at the
/// clock's pace, so the jump neither frees anything nor locks the agent out.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Lead {
    milliseconds: i64,
    /// The time of the counter's last use. If it has been used since by a clock that was not behind, this is stale.
    last: i64,
}

/// A counter at one moment.
struct Reading<'a> {
    counter: &'a Counter,
    /// Never before the last use, so that a clock that is set back frees nothing. Always 0 for a lifetime.
    time: i64,
    lead: Option<Lead>,
    /// The last moment that has left the window.
    expired: Option<i64>,
    /// Expired rows count for nothing, so they are removed only once a minute, or once in a shorter window.
    is_sweep_due: bool,
    total: BigDecimal,
    spent: BigDecimal,
}

impl<'a> Reading<'a> {
    fn take(store: &dyn Transaction, counter: &'a Counter, limit: Limit, now: Time) -> Result<Reading<'a>> {
        let last = store.last_usage(counter)?;
        let total = last.as_ref().map_or(Ok(BigDecimal::zero()), |last| decimal(&last.after))?;
        let Some(seconds) = limit.seconds else {
            let spent = total.clone();
            return Ok(Reading {
                counter,
                time: 0,
                lead: None,
                expired: None,
                is_sweep_due: false,
                spent,
                total,
            });
        };
        let window = i64::from(seconds.max(1)) * 1000;
        let mut lead = None;
        if let Some(last) = last.as_ref().map(|last| last.time).filter(|&last| Time(last).is_well_after(now))
        {
            let fits =
                |lead: &Lead| lead.last == last && !Time(last).is_well_after(Time(now.0 + lead.milliseconds));
            let known = store.get::<Lead>(Collection::Leads, &counter.key())?.filter(fits);
            lead = Some(known.unwrap_or(Lead { milliseconds: last - now.0, last }));
        }
        let now = now.0 + lead.map_or(0, |lead| lead.milliseconds);
        let time = last.as_ref().map_or(now, |last| last.time.max(now));
        let period = window.min(60_000);
        let is_sweep_due = last.is_some_and(|last| last.time / period != time / period);
        let expired = time - window;
        let spent = match store.first_usage_after(counter, expired)? {
            Some(first) => &total - decimal(&first.before)?,
            None => BigDecimal::zero(),
        };
        Ok(Reading { counter, time, lead, expired: Some(expired), is_sweep_due, total, spent })
    }

    /// In how many seconds `excess` will have left the window.
    fn wait(&self, store: &dyn Transaction, excess: &BigDecimal, now: Time) -> Result<Option<u64>> {
        let Some(expired) = self.expired else { return Ok(None) };
        if *excess > self.spent {
            return Ok(None);
        }
        // A window may have millions of rows, so the first that reaches `wanted` is found by halving: it is the
        // first row after `low`, once `low` and `high` meet. Most often it is the window's very first.
        let wanted = &self.total - &self.spent + excess;
        let (mut low, mut high, mut probe) = (expired, self.time, expired);
        while low < high {
            match store.first_usage_after(self.counter, probe)? {
                Some(row) if decimal(&row.after)? < wanted => low = row.time,
                _ => high = probe,
            }
            probe = low + (high - low) / 2;
        }
        let Some(row) = store.first_usage_after(self.counter, low)? else { return Ok(None) };
        let now = now.0 + self.lead.map_or(0, |lead| lead.milliseconds);
        Ok(Some((row.time + (self.time - expired) - now).unsigned_abs().div_ceil(1000)))
    }
}

/// What counts against a limit now.
pub(crate) fn spent(store: &dyn Transaction, counter: &Counter, limit: Limit, now: Time) -> Result<String> {
    Ok(plain(&Reading::take(store, counter, limit, now)?.spent))
}

/// What a limit still has room for.
pub(crate) fn left(limit: Limit, spent: &str) -> Result<String> {
    Ok(plain(&(decimal(&limit.max.to_string())? - decimal(spent)?).max(BigDecimal::zero())))
}

/// What a call would use of all its limits. It is counted as a whole or not at all.
pub(crate) struct LimitCheck<'a> {
    store: &'a dyn Transaction,
    items: Vec<(Reading<'a>, &'a BigDecimal)>,
    exceeded: Vec<Objection>,
    pause: Option<Pause>,
}

impl<'a> LimitCheck<'a> {
    /// `charges` has one for each counter.
    pub(crate) fn run(
        store: &'a dyn Transaction,
        counters: &'a [Counter],
        charges: &'a [Charge],
    ) -> Result<LimitCheck<'a>> {
        let (mut check, now) =
            (LimitCheck { store, items: Vec::new(), exceeded: Vec::new(), pause: None }, store.now());
        for (counter, Charge { source, limit, key, amount, max }) in counters.iter().zip(charges) {
            let reading = Reading::take(store, counter, *limit, now)?;
            if let Some(lead) = &reading.lead {
                store.put(Collection::Leads, &counter.key(), lead)?;
            }
            let excess = &reading.spent + amount - max;
            if excess > BigDecimal::zero() {
                let (spent, wait) = (plain(&reading.spent), reading.wait(store, &excess, now)?);
                check.exceeded.push(Objection::Check(
                    source.clone(),
                    CheckResult::OverLimit { limit: *limit, spent, wait },
                ));
                if limit.seconds.is_none() && key.is_none() {
                    check.pause = Some(Pause {
                        agent: counter.agent.clone(),
                        since: now,
                        rule: Some(source.rule.clone()),
                    });
                }
            }
            check.items.push((reading, amount));
        }
        Ok(check)
    }

    pub(crate) fn has_room(&self) -> bool {
        self.exceeded.is_empty()
    }

    pub(crate) fn count(self) -> Result<()> {
        for (Reading { counter, time, lead, expired, is_sweep_due, total, .. }, amount) in self.items {
            if let Some(lead) = lead {
                self.store.put(Collection::Leads, &counter.key(), &Lead { last: time, ..lead })?;
            }
            if is_sweep_due && let Some(expired) = expired {
                self.store.remove_usage(counter, expired)?;
            }
            self.store
                .set_usage(counter, Usage { time, before: plain(&total), after: plain(&(total + amount)) })?;
        }
        Ok(())
    }

    pub(crate) fn refuse(mut self, may_pause: bool) -> Result<Vec<Objection>> {
        if may_pause && let Some(pause) = self.pause {
            self.store.put(Collection::Pauses, &pause.agent, &pause)?;
            self.exceeded.push(pause.into_objection());
        }
        Ok(self.exceeded)
    }
}

/// An agent that tried to pass a lifetime budget. All its calls are denied.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pause {
    /// The agent.
    pub agent: String,
    /// When it was paused.
    pub since: Time,
    /// The budget, as `FILE:LINE`.
    pub rule: Option<String>,
}

impl Pause {
    fn into_objection(self) -> Objection {
        Objection::Paused { agent: self.agent, rule: self.rule }
    }
}

pub(crate) fn pause_of(store: &dyn Transaction, agent: &str) -> Result<Option<Objection>> {
    Ok(store.get::<Pause>(Collection::Pauses, agent)?.map(Pause::into_objection))
}
