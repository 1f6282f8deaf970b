//! What a person does with sessions: look at them, and clear doubt.

use std::time::SystemTime;

use ddic_engine::{EarlierCall, Known, Pii, Status, Value};
use meld_json::Json;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::State;
use super::log::{Head, Key};
use super::report::find_record;
use super::row::{Row, StoredStatus};
use crate::error::{Error, ErrorKind, Result};
use crate::record::{Event, Record};
use crate::redact::{Hidden, Redactor};
use crate::secrets::Secrets;
use crate::store::{Collection, Scope, Store};
use crate::time::Time;
use crate::trail;

const UNKNOWN: &str = "[unknown]";

/// A session, without its calls.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct SessionSummary {
    /// Its id.
    pub id: String,
    /// How many calls, effects and events it has had.
    pub calls: u64,
    /// When the last began.
    pub last: Time,
    /// Whether its history is unknown to the rules.
    pub dropped: bool,
}

/// One entry of a history, masked.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct SessionCall {
    /// The number of its record. The effects of one call share it.
    pub record: u64,
    /// When it began.
    pub time: Time,
    /// Who made it.
    pub agent: String,
    /// What it was.
    pub action: String,
    /// As far as they are kept.
    pub args: Box<RawValue>,
    /// `ok`, `failed` or `unknown`.
    pub status: &'static str,
    /// As far as it is kept.
    pub result: Box<RawValue>,
}

fn shown(known: &Known) -> Value<'_> {
    match known {
        Known::Nothing => UNKNOWN.into(),
        Known::Whole(value) => value.clone(),
        Known::Entries(entries) => {
            Value::Map(entries.iter().map(|(key, it)| (key.into(), shown(it))).collect())
        }
        Known::Items(items) => Value::List(items.iter().map(shown).collect()),
    }
}

impl SessionCall {
    fn of(call: &EarlierCall, secrets: &Secrets) -> Result<SessionCall> {
        let redactor = || Redactor::cutting(Hidden { kinds: Pii::ALL, secrets });
        let json = |known: &Known| to_raw_value(&Json(&redactor().value(&shown(known))));
        Ok(SessionCall {
            record: call.record.unwrap_or_default(),
            time: Time(call.time.unwrap_or_default() * 1000),
            agent: call.agent.clone(),
            action: redactor().text(&call.action).into_owned(),
            args: json(&call.arguments)?,
            status: call.status.as_str(),
            result: json(&call.result)?,
        })
    }
}

fn summary(head: Head, now: Time) -> SessionSummary {
    SessionSummary {
        dropped: head.is_dropped || now > head.expires,
        id: head.id,
        calls: head.calls,
        last: head.last,
    }
}

fn no_session(id: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("there is no session `{id}`"))
}

#[doc(hidden)]
impl Store {
    /// Every session, the one with the latest call first.
    pub fn sessions(&mut self, now: SystemTime) -> Result<Vec<SessionSummary>> {
        let heads: [Vec<Head>; 2] = self
            .read(|store| Ok([store.all(Collection::Sessions)?, store.all(Collection::DroppedSessions)?]))?;
        let mut sessions: Vec<SessionSummary> =
            heads.into_iter().flatten().map(|it| summary(it, now.into())).collect();
        sessions.sort_by_key(|session| std::cmp::Reverse(session.last));
        Ok(sessions)
    }

    /// A session and its history, oldest first.
    pub fn session(
        &mut self,
        id: &str,
        secrets: &Secrets,
        now: SystemTime,
    ) -> Result<(SessionSummary, Vec<SessionCall>)> {
        let (key, mut state) = (Key::of(id), State::default());
        let head =
            self.read(|store| state.refresh(store, &key, None).and_then(|_| Head::find(store, &key)))?;
        let calls = state.history().into_iter().flat_map(|history| history.calls());
        let calls = calls.map(|call| SessionCall::of(call, secrets)).collect::<Result<_>>()?;
        Ok((summary(head.ok_or_else(|| no_session(id))?, now.into()), calls))
    }

    /// Says how a call ended whose status is unknown, on record. Gives its session.
    pub fn resolve_call(
        &mut self,
        record: u64,
        status: Status,
        (by, because): (&str, Option<&str>),
        now: SystemTime,
    ) -> Result<String> {
        let no_call =
            || Error::new(ErrorKind::NotFound, format!("record {record} is no call in a session's history"));
        let id =
            self.read(|store| find_record(store, record))?.and_then(|it| it.session).ok_or_else(no_call)?;
        let (key, mut state) = (Key::of(&id), State::default());
        // Most of the reading is done before the lock is taken.
        self.read(|store| state.refresh(store, &key, None))?;
        self.command(&key.add_to(Scope::default()), now, |store| {
            state.refresh(store, &key, None)?;
            let calls = state.history().into_iter().flat_map(|history| history.calls());
            let statuses: Vec<Status> =
                calls.filter(|it| it.record == Some(record)).map(|it| it.status).collect();
            let head = Head::find(store, &key)?.filter(|_| !statuses.is_empty()).ok_or_else(no_call)?;
            if !statuses.contains(&Status::Unknown) {
                return Err(Error::new(
                    ErrorKind::Settled,
                    format!("the call in record {record} is not in doubt"),
                ));
            }
            trail::follow_clock(store)?;
            head.append(store, &key, Row::Resolve { record, status: StoredStatus(status) })?;
            store.set_document(Collection::Running, &record.to_string(), None)?;
            let resolved = Some(format!("{record}: {}", status.as_str()));
            let entry = Record { session: Some(id.clone()), resolved, ..Record::new(Event::Resolved) };
            trail::append(store, entry.signed(by, because))
        })?;
        Ok(id)
    }

    /// Empties a session's history, on record.
    pub fn reset_session(
        &mut self,
        id: &str,
        (by, because): (&str, Option<&str>),
        now: SystemTime,
    ) -> Result<()> {
        let key = Key::of(id);
        // Until the last step the history is unknown, so a reset that is cut short permits nothing.
        while self.remove_rows(&key, |_| true, now)? {}
        self.command(&key.add_to(Scope::default()), now, |store| {
            store.document(Collection::DroppedSessions, key.as_str())?.ok_or_else(|| no_session(id))?;
            trail::follow_clock(store)?;
            store.set_document(Collection::DroppedSessions, key.as_str(), None)?;
            let record = Record { session: Some(id.to_owned()), ..Record::new(Event::SessionReset) };
            trail::append(store, record.signed(by, because)).map(drop)
        })
    }
}
