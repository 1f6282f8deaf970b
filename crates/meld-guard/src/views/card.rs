//! A held call, with what a person needs in order to answer it.

use std::collections::BTreeSet;
use std::time::SystemTime;

use ddic_engine::{Bundle, Check, normalize};
use serde::Serialize;

use super::arguments::{self, Argument};
use super::row::Row;
use super::{answers, approval_number, record};
use crate::approval::{Approval, Cost};
use crate::charge::limit_of;
use crate::citation::Citation;
use crate::error::Result;
use crate::limit::{left, spent};
use crate::record::Lookup;
use crate::session::calls_before;
use crate::store::{Counter, Store, Transaction};
use crate::time::Time;
use crate::trail::RulesInForce;

const MAX_EARLIER_CALLS: usize = 10;

/// One held call.
#[derive(Debug, Serialize)]
pub struct Card {
    #[serde(flatten)]
    approval: Approval,
    shown: String,
    stale: bool,
    arguments: Vec<Argument>,
    doubts: Vec<Citation>,
    /// `None` if the call's record is pruned.
    lookups: Option<Vec<Lookup>>,
    budgets: Vec<Budget>,
    in_session: Option<String>,
    /// The outer `None` says that they were not asked for, and the inner one that there is no session.
    #[serde(skip_serializing_if = "Option::is_none")]
    earlier_calls: Option<Option<EarlierCalls>>,
}

#[derive(Debug, Serialize)]
struct Budget {
    check: &'static str,
    rule: String,
    max: String,
    spent: String,
    left: String,
    cost: String,
    per: Option<u32>,
}

#[derive(Debug, Serialize)]
struct EarlierCalls {
    calls: Vec<EarlierCall>,
    complete: bool,
}

#[derive(Debug, Serialize)]
struct EarlierCall {
    #[serde(flatten)]
    row: Row,
    status: &'static str,
}

/// Makes cards from one state of the store.
pub(super) struct CardReader<'a> {
    store: &'a dyn Transaction,
    rules: &'a Bundle,
    checks: Vec<Check<'a>>,
    pub(super) in_force: RulesInForce,
    now: Time,
}

impl<'a> CardReader<'a> {
    pub(super) fn new(store: &'a dyn Transaction, rules: &'a Bundle, now: Time) -> Result<CardReader<'a>> {
        Ok(CardReader {
            store,
            rules,
            checks: rules.checks(),
            in_force: RulesInForce::read(store, rules)?,
            now,
        })
    }

    pub(super) fn card(&self, approval: Approval) -> Result<Card> {
        let call = record(self.store, approval.id.parse().unwrap_or_default())?;
        let own_rules = (approval.rules == self.rules.digest()).then_some(self.rules);
        let budgets = approval.filing.costs.iter().map(|cost| self.budget(&approval.agent, cost).transpose());
        Ok(Card {
            shown: approval.digest(),
            stale: !self.in_force.cover(&approval.rules, approval.filing.sha256.as_deref()),
            arguments: arguments::of(&approval.request, own_rules)?,
            doubts: approval.filing.doubts.clone(),
            budgets: budgets.flatten().collect::<Result<_>>()?,
            in_session: approval.session.clone().or_else(|| call.as_ref()?.session.clone()),
            lookups: call.map(|call| call.lookups),
            earlier_calls: None,
            approval,
        })
    }

    /// The tightest of the checks that share the counter. `None` if the rules no longer have one.
    fn budget(&self, agent: &str, cost: &Cost) -> Result<Option<Budget>> {
        let sharing = self.checks.iter().filter(|check| check.key() == cost.counter);
        let limits = sharing.filter_map(|check| Some((check, limit_of(check)?)));
        let tightest = limits.reduce(|one, other| if other.1.max < one.1.max { other } else { one });
        let Some((check, limit)) = tightest else { return Ok(None) };
        let agent = cost.holder.clone().unwrap_or_else(|| normalize(agent).into_owned());
        let spent = spent(self.store, &Counter { agent, name: cost.counter.clone() }, limit, self.now)?;
        Ok(Some(Budget {
            check: check.kind().as_str(),
            rule: format!("{}:{}", check.file(), check.line()),
            max: limit.max.to_string(),
            left: left(limit, &spent)?,
            spent,
            cost: cost.amount.clone(),
            per: limit.seconds,
        }))
    }

    /// The cards of those that the store has.
    fn cards(&self, numbers: impl IntoIterator<Item = u64>) -> Result<Vec<Card>> {
        let mut cards = Vec::new();
        for number in numbers {
            if let Some(approval) = Approval::find(self.store, &number.to_string(), self.now)? {
                cards.push(self.card(approval)?);
            }
        }
        Ok(cards)
    }

    fn earlier_calls(&self, session: &str, hold: u64) -> Result<EarlierCalls> {
        let (found, mut complete) = calls_before(self.store, session, hold, MAX_EARLIER_CALLS)?;
        let mut calls = Vec::new();
        for (number, status) in found.into_iter().rev() {
            match record(self.store, number)? {
                Some(record) => calls.push(EarlierCall {
                    row: Row::of(self.store, record, self.rules)?,
                    status: status.as_str(),
                }),
                None => complete = false,
            }
        }
        Ok(EarlierCalls { calls, complete })
    }
}

#[doc(hidden)]
impl Store {
    /// One card, with its session's earlier calls.
    pub fn card(&mut self, id: &str, rules: &Bundle, now: SystemTime) -> Result<Card> {
        self.read(|store| {
            let reader = CardReader::new(store, rules, now.into())?;
            let card = reader.card(Approval::require(store, id, now.into())?)?;
            let hold = id.parse().unwrap_or_default();
            let calls = card.in_session.as_ref().map(|session| reader.earlier_calls(session, hold));
            Ok(Card { earlier_calls: Some(calls.transpose()?), ..card })
        })
    }

    /// The cards with these ids, as far as the store has them.
    pub fn cards(&mut self, ids: &[u64], rules: &Bundle, now: SystemTime) -> Result<Vec<Card>> {
        self.read(|store| CardReader::new(store, rules, now.into())?.cards(ids.iter().copied()))
    }

    /// The cards of the last `limit` answers, the newest first, and whether those are all answers on record.
    pub fn answered_cards(
        &mut self,
        limit: usize,
        rules: &Bundle,
        now: SystemTime,
    ) -> Result<(Vec<Card>, bool)> {
        self.read(|store| {
            let answers = answers(store, (1, u64::MAX), limit + 1)?;
            let mut seen = BTreeSet::new();
            let numbers =
                answers.iter().take(limit).filter_map(approval_number).filter(|it| seen.insert(*it));
            Ok((CardReader::new(store, rules, now.into())?.cards(numbers)?, answers.len() <= limit))
        })
    }
}
