//! What a call asks of its rates and budgets. A rate is a budget in which each call costs 1.

use std::collections::BTreeMap;

use bigdecimal::BigDecimal;
use ddic_engine::{Check, CheckKind, Number, Request};

use crate::objection::{CheckResult, Limit, Source};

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
pub(crate) struct Charge {
    /// The tightest of the checks that share the counter.
    pub(crate) source: Source,
    pub(crate) limit: Limit,
    pub(crate) amount: BigDecimal,
    /// The limit's, ready to reckon with.
    pub(crate) max: BigDecimal,
}

impl Charge {
    pub(crate) fn of(check: &Check<'_>, request: &Request<'_>) -> Result<Charge, CheckResult> {
        let limit = limit_of(check).ok_or(CheckResult::Unsupported)?;
        let cost =
            if limit.is_rate { 1u64.into() } else { check.cost(request).ok_or(CheckResult::NoCost)? };
        if cost < Number::ZERO {
            return Err(CheckResult::NegativeCost);
        }
        let decimal = |number: Number| match number.to_i64() {
            Some(whole) => Ok(whole.into()),
            None => number.to_string().parse().map_err(|_| CheckResult::NoCost),
        };
        Ok(Charge { source: Source::of(check), limit, amount: decimal(cost)?, max: decimal(limit.max)? })
    }
}

/// By the counter's name.
#[derive(Default)]
pub(crate) struct Charges<'rules>(pub(crate) BTreeMap<&'rules str, Charge>);

impl<'rules> Charges<'rules> {
    /// Notes what a check asks for one request. Checks that share a counter charge it once.
    pub(crate) fn add_check(&mut self, name: &'rules str, charge: Charge) {
        self.merge(name, charge, false);
    }

    /// Adds what one more effect of the same call asks. Costs add up, but a rate counts the call once.
    pub(crate) fn add_effect(&mut self, effect: Charges<'rules>) {
        for (name, charge) in effect.0 {
            let adds_up = !charge.limit.is_rate;
            self.merge(name, charge, adds_up);
        }
    }

    fn merge(&mut self, name: &'rules str, mut new: Charge, adds_up: bool) {
        if let Some(old) = self.0.remove(name) {
            new.amount = if adds_up { old.amount + new.amount } else { old.amount.max(new.amount) };
            if old.limit.max <= new.limit.max {
                (new.source, new.limit, new.max) = (old.source, old.limit, old.max);
            }
        }
        self.0.insert(name, new);
    }
}
