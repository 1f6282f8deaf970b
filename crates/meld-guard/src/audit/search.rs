//! Finding records, a page at a time.

use serde::{Deserialize, Serialize};

use super::read::{BRIEF_WAIT, PAGE};
use crate::error::Result;
use crate::judgement::Outcome;
use crate::record::{Event, Record};
use crate::redact::cut;
use crate::store::{Index, Selection, Store};
use crate::time::Time;

/// One search looks at so many records, so that it ends soon however long the trail is.
const MAX_SEARCHED: usize = 50_000;

/// Which records are wanted. Each part that is given must fit.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Filter {
    /// The agent concerned.
    pub agent: Option<String>,
    /// The action or tool.
    pub action: Option<String>,
    /// The session concerned.
    pub session: Option<String>,
    /// What the guard answered.
    pub outcome: Option<Outcome>,
    /// What happened.
    pub event: Option<Event>,
    /// A text that the record's JSON holds, in any case.
    pub text: Option<String>,
    /// Only records from this time on.
    pub since: Option<Time>,
    /// Only records from before this time.
    pub until: Option<Time>,
    /// Only records with a lower number.
    pub before: Option<u64>,
    /// Only records with a higher number.
    pub after: Option<u64>,
    /// The most records to give. The default is 20.
    pub limit: Option<usize>,
}

/// What one search found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Page {
    /// The newest first.
    pub records: Vec<Record>,
    /// The `before` with which the search goes on, unless it has reached the start of the trail.
    pub next: Option<u64>,
}

impl Filter {
    /// The index that is likely to leave the fewest records.
    fn index(&self) -> Index<'_> {
        match (self.outcome, self.event, &self.agent, &self.action) {
            (None, Some(event), ..) if event != Event::Call => Index::Kind(event.as_str()),
            (_, _, Some(agent), _) => Index::Agent(agent),
            (Some(outcome), ..) if outcome != Outcome::Allow => Index::Kind(outcome.as_str()),
            (.., Some(action)) => Index::Action(action),
            _ => Index::Number,
        }
    }

    fn accepts(&self, record: &Record) -> bool {
        // Older records have a long name whole.
        let is_agent =
            |agent: &str| record.agent.as_ref().is_some_and(|it| it == agent || *it == cut(agent.into()));
        self.agent.as_deref().is_none_or(is_agent)
            && (self.outcome.is_none() || record.outcome == self.outcome)
            && self.event.is_none_or(|event| record.event == event)
            && self.since.is_none_or(|since| record.time >= since)
            && self.until.is_none_or(|until| record.time < until)
            && self.accepts_call(record)
    }

    pub(crate) fn accepts_call(&self, record: &Record) -> bool {
        (self.session.is_none() || record.session == self.session)
            && (self.action.is_none() || record.action() == self.action)
    }
}

impl Store {
    /// The latest records that fit. A page may be short, or empty, and still have a [`Page::next`].
    pub fn search(&mut self, filter: &Filter) -> Result<Page> {
        self.search_where(filter, |_| true)
    }

    /// The same, among the records that are `wanted`.
    pub(crate) fn search_where(&mut self, filter: &Filter, wanted: impl Fn(&Record) -> bool) -> Result<Page> {
        let limit = filter.limit.unwrap_or(20);
        let text = filter.text.as_deref().map(serde_json::to_string).transpose()?;
        let text = text.map(|quoted| quoted[1..quoted.len() - 1].to_lowercase());
        let (first, last) = self.numbers(filter.since, filter.until, BRIEF_WAIT)?.into_inner();
        let first = first.max(filter.after.map_or(0, |after| after.saturating_add(1)));
        let mut before = filter.before.unwrap_or(u64::MAX).min(last.saturating_add(1));
        let (mut page, mut searched) = (Page::default(), 0);
        while before > first {
            // Most searches want few records, and find them at once.
            let size = PAGE.min(limit.saturating_add(searched + 1));
            let selection = Selection {
                first,
                last: before - 1,
                index: Some(filter.index()),
                limit: size,
                is_checked: false,
            };
            let links = self.read(|store| store.links(selection))?;
            let is_last_page = links.len() < size;
            for link in links {
                if page.records.len() == limit || searched == MAX_SEARCHED {
                    return Ok(Page { next: Some(before), ..page });
                }
                (before, searched) = (link.number, searched + 1);
                // A record that has yet to join the chain has no hash to show.
                if link.hash.is_some()
                    && text.as_ref().is_none_or(|text| link.body.to_lowercase().contains(text))
                {
                    let record = link.into_record()?;
                    if filter.accepts(&record) && wanted(&record) {
                        page.records.push(record);
                    }
                }
            }
            if is_last_page {
                break;
            }
        }
        Ok(page)
    }
}
