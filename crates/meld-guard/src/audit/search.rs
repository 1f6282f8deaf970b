//! Finding records, a page at a time.

use serde::{Deserialize, Serialize};

use super::{Event, Record};
use crate::error::Result;
use crate::judgement::Outcome;
use crate::store::{Order, Store};

/// One search looks at so many records, so that it ends soon however long the trail is.
const MOST_SEARCHED: usize = 50_000;

/// Which records are wanted. Each part that is given must fit.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Filter {
    /// The agent concerned.
    pub agent: Option<String>,
    /// The action or tool.
    pub action: Option<String>,
    /// What the guard answered.
    pub outcome: Option<Outcome>,
    /// What happened.
    pub event: Option<Event>,
    /// A text that the record's JSON holds, in any case.
    pub text: Option<String>,
    /// Only records with a lower number.
    pub before: Option<u64>,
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
    fn accepts(&self, record: &Record) -> bool {
        #[derive(Deserialize)]
        struct Named {
            action: String,
        }
        let action = || Some(serde_json::from_str::<Named>(record.request.as_ref()?.get()).ok()?.action);
        (self.agent.is_none() || record.agent == self.agent)
            && (self.outcome.is_none() || record.outcome == self.outcome)
            && self.event.is_none_or(|event| record.event == event)
            && (self.action.is_none() || action() == self.action)
    }
}

impl Store {
    /// The latest records that fit. A page may be short, or empty, and still have a [`Page::next`].
    pub fn search(&mut self, filter: &Filter) -> Result<Page> {
        let limit = filter.limit.unwrap_or(20);
        let text = filter.text.as_deref().map(serde_json::to_string).transpose()?;
        let text = text.map(|quoted| quoted[1..quoted.len() - 1].to_lowercase());
        let before = filter.before.and_then(|number| number.try_into().ok()).unwrap_or(i64::MAX);
        let (mut page, mut searched) = (Page::default(), 0);
        self.read(|store| {
            store.links(Order::NewestBefore(before), &mut |link| {
                if page.records.len() == limit || searched == MOST_SEARCHED {
                    page.next = Some(link.number + 1);
                    return Ok(false);
                }
                searched += 1;
                if text.as_ref().is_none_or(|text| link.body.to_lowercase().contains(text)) {
                    page.records.extend(Some(Record::of_link(link)?).filter(|record| filter.accepts(record)));
                }
                Ok(true)
            })
        })?;
        Ok(page)
    }
}
