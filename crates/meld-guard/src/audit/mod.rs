//! The audit trail: a chain in which each record's hash covers all before it.

mod record;
mod replay;
mod search;

use std::fmt;
use std::ops::ControlFlow;
use std::str::FromStr;

use ddic_engine::Bundle;
use serde::{Deserialize, Serialize};

pub(crate) use record::deciding_norms;
pub use record::{Effect, Event, Record, Ruling};
pub use replay::Change;
pub use search::{Filter, Page};

use crate::digest::sha256;
use crate::error::{Error, ErrorKind, Result};
use crate::store::{Link, Order, Shelf, Store, Transaction};
use crate::time::Time;
use crate::{Finding, Guard};

/// A record's number and hash, written `NUMBER:HASH`. Kept elsewhere, it vouches for the trail up to there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    number: u64,
    hash: String,
}

impl Head {
    /// How many records the trail has up to here.
    pub fn number(&self) -> u64 {
        self.number
    }
}

impl fmt::Display for Head {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.number, self.hash)
    }
}

impl FromStr for Head {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Head, &'static str> {
        let read = |(number, hash): (&str, &str)| {
            Some(Head { number: number.parse().ok()?, hash: hash.to_lowercase() })
        };
        let is_whole = |head: &Head| head.hash.len() == if head.number == 0 { 0 } else { 64 };
        text.trim()
            .split_once(':')
            .and_then(read)
            .filter(is_whole)
            .ok_or("a head is a number, a colon and 64 digits")
    }
}

/// The end of the chain. It is kept apart from the records, so that removing the last of them leaves a gap.
#[derive(Default, Serialize, Deserialize)]
struct End {
    head: Head,
    /// The digest of the rules that judged the last call.
    rules: String,
    is_shadow: bool,
    /// Of the last record.
    #[serde(default)]
    time: Option<Time>,
    /// The SHA-256 of those rules. Version 0.1.0 leaves it out.
    #[serde(default)]
    sha256: Option<String>,
    #[serde(default)]
    upgrade: Option<Upgrade>,
}

/// The last rules that version 0.1.0 used this store with, and the first that a later version did.
///
/// The same sources compile to other bytes now, so this is all that links the approvals of then to the rules of now.
#[derive(Serialize, Deserialize)]
struct Upgrade {
    digest: String,
    sha256: String,
}

fn end(store: &dyn Transaction) -> Result<End> {
    Ok(store.get(Shelf::Head, "")?.unwrap_or_default())
}

/// Adds records within a transaction.
pub(crate) struct Chain<'a> {
    store: &'a dyn Transaction,
    end: End,
    now: Time,
}

impl<'a> Chain<'a> {
    pub(crate) fn open(store: &'a dyn Transaction, now: Time) -> Result<Chain<'a>> {
        let mut end = end(store)?;
        if let Some(last) = end.time.filter(|last| last.is_well_after(now)) {
            crate::approval::follow_clock_back(store, last, now)?;
            end.time = Some(now);
            store.put(Shelf::Head, "", &end)?;
        }
        Ok(Chain { store, end, now })
    }

    pub(crate) fn next_number(&self) -> u64 {
        self.end.head.number.saturating_add(1)
    }

    /// The digest under which version 0.1.0 may have filed approvals for these rules.
    pub(crate) fn former_digest(&self, rules: &Bundle) -> Option<&str> {
        let upgrade = self.end.upgrade.as_ref()?;
        (upgrade.sha256 == rules.sha256()).then_some(upgrade.digest.as_str())
    }

    /// Records the rules and the mode, unless the last call had the same.
    pub(crate) fn note_rules(&mut self, rules: &Bundle, is_shadow: bool) -> Result<()> {
        let digest = rules.digest();
        if self.end.sha256.is_none() && !self.end.rules.is_empty() {
            self.end.upgrade =
                Some(Upgrade { digest: self.end.rules.clone(), sha256: rules.sha256().to_owned() });
        }
        self.end.sha256 = Some(rules.sha256().to_owned());
        if self.end.rules != digest || self.end.is_shadow != is_shadow {
            (self.end.rules, self.end.is_shadow) = (digest.clone(), is_shadow);
            self.append(Record {
                rules: Some(digest),
                shadow: is_shadow,
                findings: Guard::notice(rules).map(|text| Finding::new("notice", text)).into_iter().collect(),
                ..Record::new(Event::Rules)
            })?;
        }
        Ok(())
    }

    /// Gives the record its number and time, and returns the number.
    pub(crate) fn append(&mut self, record: Record) -> Result<u64> {
        let number = self.next_number();
        // Escaped as it is for a terminal, so that an export shows the very bytes that were hashed.
        let body = meld_json::to_string(&Record { number, time: self.now, ..record }).map_err(|error| {
            Error::new(ErrorKind::Unavailable, format!("the record cannot be written: {error}"))
        })?;
        let link = Link { number, hash: sha256(&[&self.end.head.hash, &body]), body };
        self.store.append(&link)?;
        self.end.head = Head { number, hash: link.hash };
        self.end.time = Some(self.now);
        self.store.put(Shelf::Head, "", &self.end)?;
        Ok(number)
    }
}

/// What [`Store::verify`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// The last record that is sound.
    pub head: Head,
    /// The first thing that is wrong.
    pub fault: Option<String>,
}

impl Store {
    /// The last record's number and hash, unchecked.
    pub fn head(&mut self) -> Result<Head> {
        self.read(|store| Ok(end(store)?.head))
    }

    /// Shows `visit` each record, the oldest first, until it breaks off.
    pub fn records(&mut self, mut visit: impl FnMut(Record) -> ControlFlow<()>) -> Result<()> {
        self.read(|store| {
            store.links(Order::OldestFirst, &mut |link| Ok(visit(Record::of_link(link)?).is_continue()))
        })
    }

    /// Checks the whole chain. With an `earlier` head, it also finds a trail that was cut or written anew.
    pub fn verify(&mut self, earlier: Option<&Head>) -> Result<Verification> {
        self.read(|store| {
            store.check_integrity()?;
            let end = end(store)?.head;
            let (mut head, mut fault) = (Head::default(), None);
            store.links(Order::OldestFirst, &mut |Link { number, body, hash }| {
                let next = Head { number: head.number + 1, hash };
                let differs = |known: &Head| known.number == number && *known != next;
                let problem = if number != next.number {
                    "is missing"
                } else if next.hash != sha256(&[&head.hash, &body]) || differs(&end) {
                    "has been changed"
                } else if number > end.number {
                    "lies past the end of the trail"
                } else if earlier.is_some_and(differs) {
                    "does not have the given hash, so it or one before it has been changed"
                } else {
                    head = next;
                    return Ok(true);
                };
                fault = Some(format!("record {} {problem}", next.number));
                Ok(false)
            })?;
            let is_cut = head.number < end.number.max(earlier.map_or(0, Head::number));
            let fault = fault.or_else(|| is_cut.then(|| format!("record {} is missing", head.number + 1)));
            Ok(Verification { head, fault })
        })
    }
}
