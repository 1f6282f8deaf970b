//! Searching the trail for rows. An answer's record names no action or session, so it is found by its call's.

use std::cmp::Reverse;

use ddic_engine::Bundle;
use serde::Serialize;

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

#[doc(hidden)]
impl Store {
    /// The latest records that fit, as rows. With a `span`, the search for a session leaves out the rest of the trail.
    pub fn trail(&mut self, filter: &Filter, span: Option<SessionSpan>, rules: &Bundle) -> Result<TrailPage> {
        let (latest, limit) = (self.settled_head()?.number, filter.limit.unwrap_or(20));
        let filter = between(filter, span.map_or(0, |span| span.after), latest.saturating_add(1));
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
            let filter = between(&filter, reached.saturating_sub(1), u64::MAX);
            for event in ANSWERS.into_iter().filter(|event| filter.event.is_none_or(|it| it == *event)) {
                pages.push(self.answers_by_call(&filter, event)?);
            }
        }
        let Page { records, next } = merge(pages, limit);
        let rows = self.read(|store| records.into_iter().map(|it| Row::of(store, it, rules)).collect())?;
        Ok(TrailPage { rows, next, latest })
    }

    fn answers_by_call(&mut self, filter: &Filter, event: Event) -> Result<Page> {
        let any_call = Filter {
            action: None,
            session: None,
            event: Some(event),
            limit: Some(MAX_ANSWERS),
            ..filter.clone()
        };
        let Page { records: answers, next } = self.search(&any_call)?;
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
