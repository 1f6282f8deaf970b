//! Where the approvers' page is, for every process that holds calls in this store.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::judgement::{Judgement, Outcome};
use crate::store::{Collection, PAGE_ADDRESS, Scope, Store, Transaction};
use crate::time::Time;

/// A service renews it while it runs, so one that was killed is soon no longer named.
#[derive(Serialize, Deserialize)]
struct PageAddress {
    url: String,
    until: Time,
}

/// A note that cannot be read only costs the link.
fn find(store: &dyn Transaction) -> Result<Option<PageAddress>> {
    Ok(store.document(Collection::Trail, PAGE_ADDRESS)?.and_then(|text| serde_json::from_str(&text).ok()))
}

/// The address of a page that is being served.
pub(crate) fn current(store: &dyn Transaction) -> Result<Option<String>> {
    Ok(find(store)?.filter(|page| store.now() < page.until).map(|page| page.url))
}

#[doc(hidden)]
impl Store {
    /// Has holds link to the page at `url`, for so long.
    pub fn announce_page(&mut self, url: &str, lifetime: Duration, now: SystemTime) -> Result<()> {
        self.command(&Scope::default(), now, |store| {
            let page = PageAddress { url: url.to_owned(), until: store.now().after(lifetime) };
            store.put(Collection::Trail, PAGE_ADDRESS, &page)
        })
    }

    /// Ends that, unless another page has been announced since.
    pub fn withdraw_page(&mut self, url: &str, now: SystemTime) -> Result<()> {
        self.command(&Scope::default(), now, |store| {
            if find(store)?.is_some_and(|page| page.url == url) {
                store.set_document(Collection::Trail, PAGE_ADDRESS, None)?;
            }
            Ok(())
        })
    }
}

impl Judgement {
    /// Gives a hold the link to its card on the page at `url`.
    #[doc(hidden)]
    pub fn link_to_page(&mut self, url: &str) {
        if let (Outcome::Hold, Some(id)) = (self.outcome, &self.approval) {
            self.link = Some(format!("{url}/#approval={id}"));
        }
    }
}
