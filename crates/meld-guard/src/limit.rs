//! Rates and budgets. A rate is a budget in which each request costs 1.

use std::collections::BTreeMap;
use std::time::SystemTime;

use bigdecimal::{BigDecimal, Zero};
use ddic_engine::{Bundle, Check, CheckKind, Number, Request, normalize};
use serde::{Deserialize, Serialize};

use crate::audit::{Chain, Event, Record};
use crate::digest::Fingerprint;
use crate::error::{Error, ErrorKind, Result};
use crate::judgement::Finding;
use crate::store::{Counter, Shelf, Store, Transaction, Usage};
use crate::time::Time;

/// Starts the names of the counters that shadow mode keeps.
const SHADOW: &str = "shadow ";

/// What a call asks of each counter, by the counter's name.
pub(crate) type Demands<'rules> = BTreeMap<&'rules str, Demand<'rules>>;

pub(crate) struct Demand<'rules> {
    /// The tightest of the checks that share the counter.
    check: Check<'rules>,
    limit: Limit,
    amount: BigDecimal,
}

#[derive(Clone, Copy)]
struct Limit {
    max: Number,
    seconds: Option<u32>,
}

impl Limit {
    fn of(check: &Check<'_>) -> Option<Limit> {
        match *check.kind() {
            CheckKind::Rate { max, per } => Some(Limit { max: u64::from(max).into(), seconds: Some(per) }),
            CheckKind::Budget { max, per } => Some(Limit { max, seconds: per }),
            _ => None,
        }
    }
}

fn decimal(text: &str) -> Result<BigDecimal> {
    text.parse().map_err(|_| Error::new(ErrorKind::Damaged, "the store is damaged: a count is not a number"))
}

fn plain(amount: &BigDecimal) -> String {
    amount.normalized().to_plain_string()
}

/// Notes what one request asks of a limit. Checks that share a counter charge it once.
#[allow(clippy::result_large_err, reason = "it ends the call")]
pub(crate) fn demand<'rules>(
    demands: &mut Demands<'rules>,
    check: &Check<'rules>,
    request: &Request<'_>,
) -> std::result::Result<(), Finding> {
    let cost =
        if matches!(check.kind(), CheckKind::Rate { .. }) { Some(1u64.into()) } else { check.cost(request) };
    if cost.is_some_and(|cost| cost < Number::ZERO) {
        return Err(Finding::of_check(check, "the call's cost is negative"));
    }
    let Some((amount, limit)) = cost.and_then(|cost| decimal(&cost.to_string()).ok()).zip(Limit::of(check))
    else {
        return Err(Finding::of_check(check, "the call's cost is missing, or is not a number"));
    };
    merge(demands, Demand { check: *check, limit, amount }, BigDecimal::max);
    Ok(())
}

/// Adds what one more request asks.
pub(crate) fn add<'rules>(demands: &mut Demands<'rules>, more: Demands<'rules>) {
    more.into_values().for_each(|demand| merge(demands, demand, |one, other| one + other));
}

fn merge<'rules>(
    demands: &mut Demands<'rules>,
    mut new: Demand<'rules>,
    join: fn(BigDecimal, BigDecimal) -> BigDecimal,
) {
    if let Some(old) = demands.remove(new.check.key()) {
        new.amount = join(old.amount, new.amount);
        if old.limit.max <= new.limit.max {
            (new.check, new.limit) = (old.check, old.limit);
        }
    }
    demands.insert(new.check.key(), new);
}

/// How far a counter's times lie ahead of a clock that has been set back. Its window moves on from there at the
/// clock's pace, so the jump neither frees anything nor locks the agent out.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Lead {
    milliseconds: i64,
    /// The time of the counter's last use. If it has been used since by a clock that was not behind, this is stale.
    last: i64,
}

fn lead_key(counter: &Counter) -> String {
    Fingerprint::default().text(&counter.agent).text(&counter.name).finish()
}

/// A counter at one moment.
struct Reading {
    counter: Counter,
    /// Never before the last use, so that a clock that is set back frees nothing. Always 0 for a lifetime.
    time: i64,
    lead: Option<Lead>,
    /// The last moment that has left the window.
    expired: Option<i64>,
    /// Expired rows count for nothing, so they are removed only once in a window's length.
    is_sweep_due: bool,
    total: BigDecimal,
    spent: BigDecimal,
}

impl Reading {
    fn take(store: &dyn Transaction, counter: Counter, limit: Limit, now: Time) -> Result<Reading> {
        let last = store.last_usage(&counter)?;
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
            let known = store.get::<Lead>(Shelf::Leads, &lead_key(&counter))?.filter(fits);
            lead = Some(known.unwrap_or(Lead { milliseconds: last - now.0, last }));
        }
        let now = now.0 + lead.map_or(0, |lead| lead.milliseconds);
        let time = last.as_ref().map_or(now, |last| last.time.max(now));
        let is_sweep_due = last.is_some_and(|last| last.time / window != time / window);
        let expired = time - window;
        let mut spent = BigDecimal::zero();
        store.usage_after(&counter, expired, &mut |first| {
            spent = &total - decimal(&first.before)?;
            Ok(false)
        })?;
        Ok(Reading { counter, time, lead, expired: Some(expired), is_sweep_due, total, spent })
    }

    /// In how many seconds `excess` will have left the window.
    fn wait(&self, store: &dyn Transaction, excess: &BigDecimal, now: Time) -> Result<Option<u64>> {
        let Some(expired) = self.expired.filter(|_| *excess <= self.spent) else { return Ok(None) };
        let now = now.0 + self.lead.map_or(0, |lead| lead.milliseconds);
        let (wanted, mut free_at) = (&self.total - &self.spent + excess, now);
        store.usage_after(&self.counter, expired, &mut |row| {
            free_at = row.time + (self.time - expired);
            Ok(decimal(&row.after)? < wanted)
        })?;
        Ok(Some((free_at - now).unsigned_abs().div_ceil(1000)))
    }
}

/// What a call would use of all its limits. It is paid as a whole or not at all.
pub(crate) struct Bill<'a> {
    store: &'a dyn Transaction,
    items: Vec<(Reading, &'a BigDecimal)>,
    pub(crate) excesses: Vec<Finding>,
    pause: Option<Pause>,
}

impl<'a> Bill<'a> {
    pub(crate) fn draw_up(
        store: &'a dyn Transaction,
        agent: &str,
        demands: &'a Demands<'_>,
        is_shadow: bool,
        now: Time,
    ) -> Result<Bill<'a>> {
        let mut bill = Bill { store, items: Vec::new(), excesses: Vec::new(), pause: None };
        for (key, Demand { check, limit, amount }) in demands {
            let name = if is_shadow { format!("{SHADOW}{key}") } else { (*key).to_owned() };
            let reading = Reading::take(store, Counter { agent: agent.to_owned(), name }, *limit, now)?;
            if let Some(lead) = &reading.lead {
                store.put(Shelf::Leads, &lead_key(&reading.counter), lead)?;
            }
            let excess = &reading.spent + amount - decimal(&limit.max.to_string())?;
            if excess > BigDecimal::zero() {
                let finding = exceeded(check, *limit, &reading.spent, reading.wait(store, &excess, now)?);
                if limit.seconds.is_none() {
                    bill.pause =
                        Some(Pause { agent: agent.to_owned(), since: now, rule: finding.rule.clone() });
                }
                bill.excesses.push(finding);
            }
            bill.items.push((reading, amount));
        }
        Ok(bill)
    }

    pub(crate) fn pay(self) -> Result<()> {
        for (Reading { counter, time, lead, expired, is_sweep_due, total, .. }, amount) in self.items {
            if let Some(lead) = lead {
                self.store.put(Shelf::Leads, &lead_key(&counter), &Lead { last: time, ..lead })?;
            }
            if let Some(expired) = expired.filter(|_| is_sweep_due) {
                self.store.forget_usage(&counter, expired)?;
            }
            self.store.set_usage(
                &counter,
                &Usage { time, before: plain(&total), after: plain(&(total + amount)) },
            )?;
        }
        Ok(())
    }

    pub(crate) fn refuse(mut self, may_pause: bool) -> Result<Vec<Finding>> {
        if let Some(pause) = self.pause.filter(|_| may_pause) {
            self.store.put(Shelf::Pauses, &pause.agent, &pause)?;
            self.excesses.push(pause.finding());
        }
        Ok(self.excesses)
    }
}

/// The cost is not named: it may be any argument, and so a screened value.
fn exceeded(check: &Check<'_>, limit: Limit, spent: &BigDecimal, wait: Option<u64>) -> Finding {
    let (max, spent) = (limit.max, plain(spent));
    let window = limit.seconds.map_or(String::new(), |seconds| format!(" in {seconds} seconds"));
    let message = match check.kind() {
        CheckKind::Rate { .. } => {
            format!("the call would pass the limit of {max}{window}, with {spent} used")
        }
        _ => format!("the call would pass the budget of {max}{window}, with {spent} spent"),
    };
    let finding = Finding { retry_after: wait, ..Finding::of_check(check, message) };
    match wait {
        Some(seconds) => finding.help(format!("try again in {seconds} seconds")),
        None => finding.help("waiting will not help; tell the user"),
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
    fn finding(&self) -> Finding {
        let finding =
            Finding::new("paused", format!("`{}` is paused, since its budget is spent", self.agent));
        Finding { rule: self.rule.clone(), ..finding }.help("stop, and ask the user for `meldc budget reset`")
    }
}

pub(crate) fn pause_of(store: &dyn Transaction, agent: &str) -> Result<Option<Finding>> {
    Ok(store.get::<Pause>(Shelf::Pauses, agent)?.as_ref().map(Pause::finding))
}

/// How much of one rate or budget an agent has used. Amounts are exact decimals.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Spending {
    /// The agent.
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
                    let Some(limit) = Limit::of(check) else { continue };
                    spending.push(Spending {
                        agent: counter.agent.clone(),
                        check: check.kind().as_str(),
                        rule: format!("{}:{}", check.file(), check.line()),
                        spent: plain(&Reading::take(store, counter.clone(), limit, now.into())?.spent),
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
        self.read(|store| store.all(Shelf::Pauses))
    }

    /// Ends an agent's pause and sets its budgets back to zero, on record. Its rates stay as they are.
    pub fn reset_budget(
        &mut self,
        agent: &str,
        by: &str,
        because: Option<&str>,
        now: SystemTime,
    ) -> Result<()> {
        let agent = normalize(agent);
        self.write_at(now, |store, now| {
            let mut budgets = store.counters()?;
            budgets.retain(|counter| {
                counter.agent == agent && counter.name.trim_start_matches(SHADOW).starts_with("limitBudget ")
            });
            if budgets.is_empty() && pause_of(store, &agent)?.is_none() {
                return Err(Error::new(
                    ErrorKind::NotFound,
                    format!("`{agent}` has spent nothing, and is not paused"),
                ));
            }
            budgets.iter().try_for_each(|counter| store.forget_usage(counter, i64::MAX))?;
            store.set_document(Shelf::Pauses, &agent, None)?;
            let record = Record::new(Event::BudgetReset).about(&agent).signed(by, because);
            Chain::open(store, now)?.append(record).map(drop)
        })
    }
}
