//! What a call asks of its rates and budgets. A rate is a budget in which each call costs 1.

use std::collections::BTreeMap;

use bigdecimal::BigDecimal;
use ddic_engine::{Check, CheckKind, Evaluation, Number};

use crate::objection::{CheckResult, Limit, Source};
use crate::session::log::short_hash;

pub(crate) fn limit_of(check: &Check<'_>) -> Option<Limit> {
    match *check.kind() {
        CheckKind::Rate { max, per } => {
            Some(Limit { is_rate: true, max: u64::from(max).into(), seconds: Some(per) })
        }
        CheckKind::Budget { max, per } => Some(Limit { is_rate: false, max, seconds: per }),
        _ => None,
    }
}

/// What a call asks of one counter.
#[derive(Clone)]
pub(crate) struct Charge {
    /// The tightest of the checks that share the counter.
    pub(crate) source: Source,
    pub(crate) limit: Limit,
    /// What the counter belongs to in place of the agent, if the limit has a `:key`.
    pub(crate) key: Option<String>,
    pub(crate) amount: BigDecimal,
    /// The limit's, ready to reckon with.
    pub(crate) max: BigDecimal,
}

impl Charge {
    pub(crate) fn of<'a>(
        check: &Check<'a>,
        evaluation: &Evaluation<'a, '_>,
        source: Source,
    ) -> Result<Charge, CheckResult> {
        let limit = limit_of(check).ok_or(CheckResult::Unsupported)?;
        let cost =
            if limit.is_rate { 1u64.into() } else { evaluation.cost(check).ok_or(CheckResult::NoCost)? };
        if cost < Number::ZERO {
            return Err(CheckResult::NegativeCost);
        }
        let decimal = |number: Number| match number.to_i64() {
            Some(whole) => Ok(whole.into()),
            None => number.to_string().parse().map_err(|_| CheckResult::NoCost),
        };
        let key = check
            .is_keyed()
            .then(|| evaluation.limit_key(check).as_deref().map(holder).ok_or(CheckResult::NoKey));
        Ok(Charge { source, limit, key: key.transpose()?, amount: decimal(cost)?, max: decimal(limit.max)? })
    }
}

/// A key as the store keeps it. It may be personal data, so only its hash is kept. This must never change.
pub(crate) fn holder(key: &str) -> String {
    format!(":key {}", short_hash(key))
}

/// By the counter's name, and the value of its `:key`.
#[derive(Clone, Default)]
pub(crate) struct Charges<'rules>(pub(crate) BTreeMap<(&'rules str, Option<String>), Charge>);

impl<'rules> Charges<'rules> {
    /// Notes what a check asks for one request. Checks that share a counter charge it once.
    pub(crate) fn add_check(&mut self, name: &'rules str, charge: Charge) {
        self.merge(name, charge, false);
    }

    /// Adds what one more effect of the same call asks. Costs add up, but a rate counts the call once.
    pub(crate) fn add_effect(&mut self, effect: Charges<'rules>) {
        for ((name, _), charge) in effect.0 {
            let adds_up = !charge.limit.is_rate;
            self.merge(name, charge, adds_up);
        }
    }

    fn merge(&mut self, name: &'rules str, mut new: Charge, adds_up: bool) {
        let name = (name, new.key.clone());
        if let Some(old) = self.0.remove(&name) {
            new.amount = if adds_up { old.amount + new.amount } else { old.amount.max(new.amount) };
            if old.limit.max <= new.limit.max {
                (new.source, new.limit, new.max) = (old.source, old.limit, old.max);
            }
        }
        self.0.insert(name, new);
    }
}
