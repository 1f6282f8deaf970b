//! What a host adds to a session: how a call ended, and what it saw.

use std::time::{Duration, SystemTime};

use ddic_engine::{Bundle, Known, Pii, Request, Status, Value};

use super::log::{Head, Key, Running, short_hash};
use super::row::{CallRow, EffectRow, Ending, MAX_KEPT_BYTES, Row, Stored, StoredStatus};
use crate::call::Call;
use crate::error::{Error, ErrorKind, Result};
use crate::judgement::Outcome;
use crate::record::{Event, Record};
use crate::redact::{Hidden, Redactor};
use crate::secrets::Secrets;
use crate::store::{Collection, Scope, Selection, Store, Transaction};
use crate::trail;

/// Which call a report is about.
#[derive(Clone, Copy)]
pub enum Reported<'a> {
    /// The number of its record, and the gateway that reports it.
    Record(u64, Option<&'a str>),
    /// Its session, and the host's own id for it.
    Ticket(&'a str, &'a str),
}

/// The record with this number, unless it is pruned.
pub(super) fn find_record(store: &dyn Transaction, number: u64) -> Result<Option<Record>> {
    let links =
        store.links(Selection { first: number, last: number, index: None, limit: 1, is_checked: false })?;
    links.into_iter().next().map(|link| link.into_record()).transpose()
}

/// Why a call has no note that it is running.
fn not_running(store: &dyn Transaction, call: Reported<'_>) -> Result<Error> {
    let Reported::Record(number, _) = call else {
        return Ok(Error::new(ErrorKind::NotFound, "no running call of this session has that id"));
    };
    let may_have_run =
        |record: &Record| record.shadow || matches!(record.outcome, Some(Outcome::Allow | Outcome::Ask));
    Ok(match find_record(store, number)?.filter(|record| record.session.is_some() && may_have_run(record)) {
        Some(_) => Error::new(
            ErrorKind::Settled,
            format!("the call in record {number} has been reported already, or its session is dropped"),
        ),
        None => Error::new(ErrorKind::NotFound, format!("record {number} is no call that ran in a session")),
    })
}

impl CallRow {
    pub(super) fn of_event(rules: Option<&Bundle>, event: &Request<'_>) -> CallRow {
        let ok = StoredStatus(Status::Ok);
        let effect = EffectRow {
            action: event.action().to_owned(),
            args: Stored::cut(rules.map_or(Known::Nothing, |rules| rules.kept_call(event).arguments), &mut {
                MAX_KEPT_BYTES
            }),
            times: 1,
            ending: Ending { on_success: ok, on_failure: ok, over_at: Some(0) },
        };
        CallRow {
            agent: event.agent().to_owned(),
            is_event: true,
            effects: vec![effect],
            ..CallRow::default()
        }
    }
}

#[doc(hidden)]
impl Store {
    /// Says how a call ended, once. Of `result`, only what `rules` can read is kept.
    pub fn report(
        &mut self,
        rules: &Bundle,
        call: Reported<'_>,
        (status, result): (Status, Option<&Value<'_>>),
        now: SystemTime,
    ) -> Result<()> {
        let (place, session) = match call {
            Reported::Ticket(session, ticket) => {
                (Key::of(session).ticket(&short_hash(ticket)), Some(Key::of(session)))
            }
            // PostgreSQL must know which session to lock. SQLite has one lock.
            Reported::Record(number, _) if self.folder().is_none() => {
                let running =
                    self.read(|store| store.get::<Running>(Collection::Running, &number.to_string()))?;
                (number.to_string(), running.map(|running| running.session))
            }
            Reported::Record(number, _) => (number.to_string(), None),
        };
        let is_locked = session.is_some() || self.folder().is_some();
        let scope = Scope { documents: vec![(Collection::Running, place.clone())], ..Scope::default() };
        let scope = session.iter().fold(scope, |scope, key| key.add_to(scope));
        let appended = self.command(&scope, now, |store| {
            let Some(running) = store.get::<Running>(Collection::Running, &place)?.filter(|_| is_locked)
            else {
                return Err(not_running(store, call)?);
            };
            if let Reported::Record(number, gateway) = call
                && running.owner.as_deref() != gateway
            {
                return Err(Error::new(
                    ErrorKind::NotFound,
                    format!("record {number} is no call of this gateway"),
                ));
            }
            store.set_document(Collection::Running, &place, None)?;
            let Some(head) = Head::find(store, &running.session)?.filter(|_| !running.is_ambiguous) else {
                return Ok(None);
            };
            let mut room = MAX_KEPT_BYTES;
            let kept = running.actions.into_iter().filter_map(|action| {
                let result = Stored::cut(rules.kept_result(&action, result?), &mut room);
                (result.0 != Known::Nothing).then_some((action, result))
            });
            let row =
                Row::Report { record: running.record, status: StoredStatus(status), results: kept.collect() };
            head.append(store, &running.session, row)
        })?;
        appended.into_iter().for_each(|row| self.sessions.advance(row));
        Ok(())
    }

    /// Adds what the host saw to the session that `event` names, as `ok` and unjudged. Gives its record's number.
    /// The record has its agent and action alone. With no `rules`, its arguments are unknown.
    pub fn add_event(
        &mut self,
        rules: Option<&Bundle>,
        event: &Request<'_>,
        lifetime: Duration,
        now: SystemTime,
    ) -> Result<u64> {
        let invalid = |cause: &str| Error::new(ErrorKind::InvalidEvent, cause);
        Call::fault_in(event).map_or(Ok(()), |fault| Err(invalid(fault)))?;
        let id = event
            .facts()
            .and_then(|it| it.session.as_deref())
            .ok_or_else(|| invalid("an event needs a `session`"))?;
        let row = CallRow::of_event(rules, event);
        let secrets = Secrets::default();
        let mut redactor = Redactor::cutting(Hidden {
            kinds: rules.map_or(Pii::ALL, Bundle::screened_kinds),
            secrets: &secrets,
        });
        let request = Some(redactor.json(&Request::new(event.agent(), event.action()))?);
        let record =
            Record { request, session: Some(id.to_owned()), ..Record::new(Event::Seen).about(event.agent()) };
        let key = Key::of(id);
        let (number, appended) = self.command(&key.add_to(Scope::default()), now, |store| {
            trail::follow_clock(store)?;
            let (head, record) = (Head::open(store, id, &key)?, trail::append(store, record)?);
            Ok((record, head.append_call(store, &key, CallRow { record, ..row }, (None, lifetime))?))
        })?;
        appended.into_iter().for_each(|row| self.sessions.advance(row));
        Ok(number)
    }
}
