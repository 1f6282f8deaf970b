//! Searching the trail for rows. An answer's record names no action or session, so it is found by its call's.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ddic_engine::Bundle;
use serde::Serialize;

use super::approval_number;
use super::row::{Row, answered_call};
use super::tally::SessionSpan;
use crate::audit::{Filter, Page};
use crate::error::Result;
use crate::record::Event;
use crate::store::Store;

/// One search looks up the calls of so many approvals, and of so many denials.
const MAX_ANSWERS: usize = 200;
const ANSWERS: [Event; 2] = [Event::Approved, Event::Denied];

/// What one search found.
#[derive(Debug, Serialize)]
pub struct TrailPage {
    rows: Vec<Row>,
    next: Option<u64>,
    latest: u64,
}

/// The same filter, for the numbers between `after` and `before` alone.
fn between(filter: &Filter, after: u64, before: u64) -> Filter {
    Filter {
        after: filter.after.max(Some(after)),
        before: Some(filter.before.map_or(before, |own| own.min(before))),
        ..filter.clone()
    }
}

/// Joins searches that began at the same number. The result ends where the one that got least far did.
fn merge(pages: Vec<Page>, limit: usize) -> Page {
    let mut next = pages.iter().filter_map(|page| page.next).max();
    let mut records: Vec<_> = pages.into_iter().flat_map(|page| page.records).collect();
    records.retain(|record| Some(record.number) >= next);
    records.sort_by_key(|record| Reverse(record.number));
    if records.len() > limit {
        records.truncate(limit);
        next = records.last().map(|record| record.number);
    }
    Page { records, next }
}

/// What a search for calls has shown: above `floor`, no call fits but those that were `found`.
struct Searched {
    floor: u64,
    found: BTreeSet<u64>,
}

impl Searched {
    /// `reached` is the lowest number that all `pages` cover.
    fn new(filter: &Filter, pages: &[Page], reached: u64) -> Searched {
        // These parts may leave out a call whose answer fits.
        let is_narrowed =
            filter.text.is_some() || filter.event.is_some() || filter.since.or(filter.until).is_some();
        let floor = filter.after.unwrap_or(0).max(reached.saturating_sub(1));
        let found = pages.iter().flat_map(|page| &page.records).map(|record| record.number);
        Searched { floor: if is_narrowed { u64::MAX } else { floor }, found: found.collect() }
    }

    fn may_fit(&self, call: u64) -> bool {
        call <= self.floor || self.found.contains(&call)
    }
}

#[doc(hidden)]
impl Store {
    /// The latest records that fit, as rows. With a `span`, the search for a session leaves out the rest of the trail.
    pub fn trail(&mut self, asked: &Filter, span: Option<SessionSpan>, rules: &Bundle) -> Result<TrailPage> {
        let latest = self.settled_head()?.number;
        let filter = between(asked, span.map_or(0, |span| span.after), latest.saturating_add(1));
        let is_by_call = filter.action.is_some() || filter.session.is_some();
        let mut pages = Vec::new();
        if !is_by_call || filter.event.is_none_or(|event| !ANSWERS.contains(&event)) {
            match span {
                Some(SessionSpan { last, known, .. }) => {
                    pages.push(self.search(&between(&filter, known, u64::MAX))?);
                    pages.push(self.search(&between(&filter, 0, last + 1))?);
                }
                None => pages.push(self.search(&filter)?),
            }
        }
        if is_by_call && filter.outcome.is_none() {
            let reached = pages.iter().filter_map(|page| page.next).max().unwrap_or(0);
            let searched = Searched::new(asked, &pages, reached);
            let may_fit = |call: u64| searched.may_fit(call) && span.is_none_or(|span| span.may_have(call));
            let filter = between(&filter, reached.saturating_sub(1), u64::MAX);
            for event in ANSWERS.into_iter().filter(|event| filter.event.is_none_or(|it| it == *event)) {
                pages.push(self.answers_by_call(&filter, event, may_fit)?);
            }
        }
        let Page { records, next } = merge(pages, filter.limit.unwrap_or(20));
        let rows = self.read(|store| records.into_iter().map(|it| Row::of(store, it, rules)).collect())?;
        Ok(TrailPage { rows, next, latest })
    }

    /// Only the calls that `may_fit` are looked up.
    fn answers_by_call(
        &mut self,
        filter: &Filter,
        event: Event,
        may_fit: impl Fn(u64) -> bool,
    ) -> Result<Page> {
        let (event, limit) = (Some(event), Some(MAX_ANSWERS));
        let any_call = Filter { action: None, session: None, event, limit, ..filter.clone() };
        let Page { records: answers, next } =
            self.search_where(&any_call, |answer| approval_number(answer).is_some_and(&may_fit))?;
        self.read(|store| {
            let mut records = Vec::new();
            for answer in answers {
                if answered_call(store, &answer)?.is_some_and(|call| filter.accepts_call(&call)) {
                    records.push(answer);
                }
            }
            Ok(Page { records, next })
        })
    }
}
