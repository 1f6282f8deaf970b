//! A session's history as one process knows it.

use std::collections::BTreeMap;

use ddic_engine::{Bundle, EarlierCall, History, Known, Status};
use serde::{Deserialize, Serialize};

use super::log::{self, Head, Key, Version};
use super::row::{CallRow, Ending, Row, Stored, StoredStatus};
use crate::error::{Error, ErrorKind, Result};
use crate::store::{Collection, Transaction};

/// So many rows are read at once.
const PAGE: u64 = 1_000;
/// About what a call takes in memory, beside its texts.
const BYTES_PER_CALL: u64 = 400;

#[derive(Default)]
pub(crate) struct State {
    history: History,
    version: Version,
    is_dropped: bool,
    /// Whether it has been compared with the store at all.
    pub(crate) is_read: bool,
    /// By record, the effects of the calls that have not been reported.
    running: BTreeMap<u64, Vec<RunningEffect>>,
    /// The SHA-256 of the rules, if calls that they do not need are left out.
    condensed_for: Option<String>,
    pub(super) bytes: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct RunningEffect {
    position: u32,
    /// Here `over_at` is a position in the history.
    ending: Ending,
}

/// The calls that some rules still need. A process that starts anew reads this, and only the rows after it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshot {
    rules: String,
    version: Version,
    calls: Vec<SnapshotCall>,
    running: Vec<(u64, Vec<RunningEffect>)>,
}

#[derive(Serialize, Deserialize)]
struct SnapshotCall {
    record: Option<u64>,
    time: Option<i64>,
    agent: String,
    action: String,
    args: Stored,
    result: Stored,
    status: StoredStatus,
    end: u32,
    is_unproven: bool,
}

impl State {
    /// `None` if the session is dropped.
    pub(crate) fn version(&self) -> Option<Version> {
        (!self.is_dropped).then_some(self.version)
    }

    /// `None` if the session is dropped.
    pub(crate) fn history(&mut self) -> Option<&mut History> {
        (!self.is_dropped).then_some(&mut self.history)
    }

    pub(crate) fn serves(&self, rules: &Bundle) -> bool {
        self.is_read && self.condensed_for.as_deref().is_none_or(|known| known == rules.sha256())
    }

    /// Catches up with the store, and gives how many rows it read. With no `rules`, no call is left out.
    pub(crate) fn refresh(
        &mut self,
        store: &dyn Transaction,
        key: &Key,
        rules: Option<&Bundle>,
    ) -> Result<u64> {
        let head = Head::find(store, key)?;
        let Some(version) = head.map_or(Some(Version::default()), |head| head.version()) else {
            *self = State { is_dropped: true, is_read: true, ..State::default() };
            return Ok(0);
        };
        // If reading fails, nothing of it stays.
        let mut state = std::mem::take(self);
        if state.is_dropped || !rules.is_some_and(|rules| state.serves(rules)) {
            let snapshot = store.get::<Snapshot>(Collection::SessionRows, &key.snapshot())?;
            let snapshot =
                snapshot.filter(|snapshot| rules.is_some_and(|rules| rules.sha256() == snapshot.rules));
            state = snapshot.map(Snapshot::into_state).unwrap_or_default();
        }
        let mut count = version.rows.saturating_sub(state.version.rows);
        // The session may have been reset, or the store replaced.
        if !state.read_rows(store, key, version)? {
            (state, count) = (State::default(), version.rows);
            if !state.read_rows(store, key, version)? {
                return Err(Error::new(
                    ErrorKind::Damaged,
                    "the store is damaged: a session's history has changed",
                ));
            }
        }
        *self = State { is_read: true, ..state };
        Ok(count)
    }

    /// Gives whether the rows lead to `version`.
    fn read_rows(&mut self, store: &dyn Transaction, key: &Key, version: Version) -> Result<bool> {
        while self.version.rows < version.rows {
            for body in log::rows(store, key, self.version.rows..version.rows.min(self.version.rows + PAGE))?
            {
                let Some(body) = body else { return Ok(false) };
                if !self.apply(serde_json::from_str(&body)?, self.version.then(&body), body.len() as u64) {
                    return Ok(false);
                }
            }
        }
        Ok(self.version == version)
    }

    /// Takes in the next row. Gives `false` if that needs calls which were left out.
    pub(super) fn apply(&mut self, row: Row, version: Version, bytes: u64) -> bool {
        match row {
            Row::Call(call) => self.begin(call),
            Row::Report { record, status, results } => self.finish(record, status.0, &results),
            Row::Resolve { .. } if self.condensed_for.is_some() => return false,
            Row::Resolve { record, status } => self.resolve(record, status.0),
        }
        (self.version, self.bytes) = (version, self.bytes + bytes);
        true
    }

    fn length(&self) -> u32 {
        self.history.calls().len() as u32
    }

    fn begin(&mut self, row: CallRow) {
        let (first, mut running) = (self.length(), Vec::new());
        for effect in row.effects {
            let mut call = EarlierCall::of(&*row.agent, effect.action);
            (call.arguments, call.time, call.record) = (effect.args.0, Some(row.time), Some(row.record));
            if !row.is_event {
                (call.status, call.end) = (Status::Unknown, EarlierCall::RUNNING);
            }
            let ending =
                Ending { over_at: effect.ending.over_at.map(|index| first + index), ..effect.ending };
            for call in std::iter::repeat_n(call, effect.times as usize) {
                running.push(RunningEffect { position: self.length(), ending });
                self.history.push(call);
            }
        }
        self.bytes += running.len() as u64 * BYTES_PER_CALL;
        if !row.is_event {
            self.running.insert(row.record, running);
        }
    }

    fn finish(&mut self, record: u64, status: Status, results: &[(String, Stored)]) {
        let (effects, length) = (self.running.remove(&record).unwrap_or_default(), self.length());
        let has_company = effects.last().is_some_and(|last| last.position + 1 < length);
        for RunningEffect { position, ending } in effects {
            let own = match status {
                Status::Ok => ending.on_success.0,
                Status::Failed => ending.on_failure.0,
                // After a timeout it may still be running.
                Status::Unknown => continue,
            };
            let Some(call) = self.history.finish(position as usize, own, Known::Nothing) else { continue };
            let result = results.iter().find(|(action, _)| *action == call.action && own != Status::Unknown);
            call.result = result.map_or(Known::Nothing, |(_, result)| result.0.clone());
            call.is_unproven = status == Status::Ok && own == Status::Unknown;
            if let Some(over_at) = ending.over_at {
                call.end = if has_company { length } else { over_at.min(length) };
            }
        }
    }

    fn resolve(&mut self, record: u64, status: Status) {
        self.running.remove(&record);
        let length = self.length();
        let is_open = |call: &EarlierCall| call.record == Some(record) && call.status == Status::Unknown;
        let open: Vec<usize> =
            self.history.calls().enumerate().filter(|it| is_open(it.1)).map(|it| it.0).collect();
        for position in open {
            if let Some(call) = self.history.finish(position, status, Known::Nothing) {
                (call.end, call.is_unproven) = (call.end.min(length), false);
            }
        }
    }

    pub(crate) fn snapshot(&self, rules: &Bundle) -> Snapshot {
        let mut is_running = vec![false; self.length() as usize];
        self.running.values().flatten().for_each(|effect| is_running[effect.position as usize] = true);
        let needed = self.history.needed_calls(rules, |position| is_running[position]);
        // For each position, how many calls before it are kept.
        let mut kept_before: Vec<u32> = vec![0];
        needed.iter().for_each(|&is_needed| {
            kept_before.push(kept_before[kept_before.len() - 1] + u32::from(is_needed))
        });
        let renumber =
            |position: u32| kept_before.get(position as usize).copied().unwrap_or(EarlierCall::RUNNING);

        let calls =
            self.history.calls().zip(&needed).filter(|(_, is_needed)| **is_needed).map(|(call, _)| {
                SnapshotCall {
                    record: call.record,
                    time: call.time,
                    agent: call.agent.clone(),
                    action: call.action.clone(),
                    args: Stored(call.arguments.clone()),
                    result: Stored(call.result.clone()),
                    status: StoredStatus(call.status),
                    end: renumber(call.end),
                    is_unproven: call.is_unproven,
                }
            });
        let running = self.running.iter().map(|(&record, effects)| {
            let kept = effects.iter().filter(|effect| needed[effect.position as usize]).map(|effect| {
                RunningEffect {
                    position: renumber(effect.position),
                    ending: Ending { over_at: effect.ending.over_at.map(renumber), ..effect.ending },
                }
            });
            (record, kept.collect::<Vec<_>>())
        });
        Snapshot {
            rules: rules.sha256().to_owned(),
            version: self.version,
            calls: calls.collect(),
            running: running.filter(|(_, effects)| !effects.is_empty()).collect(),
        }
    }
}

impl Snapshot {
    fn into_state(self) -> State {
        let bytes = self.calls.len() as u64 * BYTES_PER_CALL;
        let calls = self.calls.into_iter().map(|stored| {
            let mut call = EarlierCall::of(stored.agent, stored.action).status(stored.status.0);
            (call.record, call.time, call.end) = (stored.record, stored.time, stored.end);
            (call.arguments, call.result, call.is_unproven) =
                (stored.args.0, stored.result.0, stored.is_unproven);
            call
        });
        State {
            history: calls.collect(),
            version: self.version,
            running: self.running.into_iter().collect(),
            condensed_for: Some(self.rules),
            bytes,
            ..State::default()
        }
    }

    /// Stores it, unless the session has been dropped. One that does not fit the log is never used.
    pub(crate) fn save(&self, store: &dyn Transaction, key: &Key) -> Result<()> {
        if Head::find(store, key)?.is_none_or(|head| head.is_dropped) {
            return Ok(());
        }
        store.put(Collection::SessionRows, &key.snapshot(), self)
    }
}
