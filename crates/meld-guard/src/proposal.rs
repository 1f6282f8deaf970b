//! Corrections of settings that an agent asks for, and a person decides.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::approval::Answer;
use crate::error::{Error, ErrorKind, Result};
use crate::record::{Event, Record};
use crate::store::{Collection, Scope, Store, Transaction};
use crate::time::Time;
use crate::trail;

/// A wish that a setting had another value.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Proposal {
    /// The number of the audit record that holds it.
    pub id: String,
    /// How far it has come.
    pub state: ProposalState,
    /// The setting's dotted key.
    pub key: String,
    /// The value, in JSON.
    pub value: String,
    /// The proposer's reason.
    pub because: String,
    /// When it was made.
    pub proposed: Time,
    /// Who answered.
    pub by: Option<String>,
    /// Their reason.
    pub answer: Option<String>,
}

/// How far a [`Proposal`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProposalState {
    /// It waits for a person.
    Pending,
    /// It has been written to the overlay.
    Accepted,
    /// It is turned down, and stays so.
    Rejected,
}

impl ProposalState {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            ProposalState::Pending => "pending",
            ProposalState::Accepted => "accepted",
            ProposalState::Rejected => "rejected",
        }
    }
}

impl Proposal {
    fn keep(self, store: &dyn Transaction, record: Record) -> Result<Proposal> {
        store.put(Collection::Proposals, &self.id, &self)?;
        trail::follow_clock(store)?;
        trail::append(store, Record { correction: Some(format!("{}: {}", self.key, self.value)), ..record })?;
        Ok(self)
    }
}

fn find(store: &dyn Transaction, id: &str) -> Result<Proposal> {
    store
        .get(Collection::Proposals, id)?
        .ok_or_else(|| Error::new(ErrorKind::NotFound, format!("there is no proposal `{id}`")))
}

#[doc(hidden)]
impl Store {
    /// Stores a proposal. If the same one waits or was rejected, that is given in its place.
    pub fn propose(&mut self, key: &str, value: &str, because: &str, now: SystemTime) -> Result<Proposal> {
        self.command(&Scope::default(), now, |store| {
            store.lock_trail()?;
            let is_same = |earlier: &Proposal| {
                earlier.key == key && earlier.value == value && earlier.state != ProposalState::Accepted
            };
            if let Some(earlier) = store.all(Collection::Proposals)?.into_iter().find(is_same) {
                return Ok(earlier);
            }
            let record = Record { by: None, ..Record::new(Event::Proposed).signed("", Some(because)) };
            let proposal = Proposal {
                id: store.next_number()?.to_string(),
                state: ProposalState::Pending,
                key: key.to_owned(),
                value: value.to_owned(),
                because: record.because.clone().unwrap_or_default(),
                proposed: store.now(),
                by: None,
                answer: None,
            };
            proposal.keep(store, record)
        })
    }

    /// Every proposal, oldest first.
    pub fn proposals(&mut self) -> Result<Vec<Proposal>> {
        self.read(|store| store.all(Collection::Proposals))
    }

    /// Answers a proposal, on record. `apply` runs last within the transaction, and its failure undoes the answer.
    pub fn settle(
        &mut self,
        id: &str,
        answer: Answer,
        (by, because): (&str, Option<&str>),
        now: SystemTime,
        apply: impl FnOnce(&Proposal) -> std::result::Result<(), String>,
    ) -> Result<Proposal> {
        self.command(&Scope::default(), now, |store| {
            store.lock_trail()?;
            let proposal = find(store, id)?;
            if proposal.state != ProposalState::Pending {
                return Err(Error::new(
                    ErrorKind::Settled,
                    format!("proposal `{id}` is already {}", proposal.state.as_str()),
                ));
            }
            let (state, event) = match answer {
                Answer::Approve => (ProposalState::Accepted, Event::Accepted),
                Answer::Deny => (ProposalState::Rejected, Event::Rejected),
            };
            let record = Record::new(event).signed(by, because);
            let answered =
                Proposal { state, by: record.by.clone(), answer: record.because.clone(), ..proposal };
            let answered = answered.keep(store, record)?;
            apply(&answered).map_err(|cause| Error::new(ErrorKind::Unavailable, cause))?;
            Ok(answered)
        })
    }
}
