//! The statements. Without statistics SQLite may pick a poor index, so the queries that matter name theirs.

use std::cell::{Cell, RefCell, RefMut};

use rusqlite::Row;

use super::connection::Sqlite;
use crate::error::Result;
use crate::head::{ChainFault, Head};
use crate::record::Record;
use crate::store::database::{
    ApprovalRow, Approvals, Collection, Counter, END, End, Index, Link, Selection, Transaction, Usage,
    signed, unsigned,
};
use crate::time::Time;

pub(super) struct SqliteTransaction<'a> {
    sqlite: &'a Sqlite,
    now: Time,
    /// It is read once and written once, however many records are appended.
    end: RefCell<Option<End>>,
    has_appended: Cell<bool>,
}

impl<'a> SqliteTransaction<'a> {
    pub(super) fn new(sqlite: &'a Sqlite, now: Time) -> SqliteTransaction<'a> {
        SqliteTransaction { sqlite, now, end: RefCell::new(None), has_appended: Cell::new(false) }
    }

    fn end(&self) -> Result<RefMut<'_, End>> {
        let mut end = self.end.borrow_mut();
        if end.is_none() {
            *end = (self as &dyn Transaction).get(Collection::Trail, END)?;
        }
        Ok(RefMut::map(end, Option::get_or_insert_default))
    }

    fn number(&self, query: &str, parameters: impl rusqlite::Params) -> Result<Option<u64>> {
        let found: Option<Option<i64>> = self.sqlite.first(query, parameters, |row| row.get(0))?;
        Ok(found.flatten().map(unsigned))
    }
}

impl Drop for SqliteTransaction<'_> {
    fn drop(&mut self) {
        if !self.sqlite.connection.is_autocommit() {
            // If this fails, so does the next `BEGIN`.
            let _ = self.sqlite.execute("ROLLBACK", []);
        }
    }
}

fn usage(row: &Row<'_>) -> rusqlite::Result<Usage> {
    Ok(Usage { time: row.get(0)?, before: row.get(1)?, after: row.get(2)? })
}

fn link(row: &Row<'_>) -> rusqlite::Result<Link> {
    Ok(Link { number: unsigned(row.get(0)?), body: row.get(1)?, hash: row.get(2)?, is_intact: true })
}

impl Transaction for SqliteTransaction<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn is_locked(&self, _scope: usize) -> bool {
        true
    }

    fn lock_trail(&self) -> Result<()> {
        Ok(())
    }

    fn next_number(&self) -> Result<u64> {
        Ok(self.end()?.head.number.saturating_add(1))
    }

    fn append(&self, record: &Record) -> Result<()> {
        let (body, mut end) = (record.body()?, self.end()?);
        *end = End { head: end.head.then(&body), time: Some(record.time) };
        self.has_appended.set(true);
        let row = (signed(end.head.number), &body, &end.head.hash);
        self.sqlite.execute("INSERT INTO audit VALUES (?, ?, ?)", row).map(drop)
    }

    fn last_time(&self) -> Result<Option<Time>> {
        Ok(self.end()?.time)
    }

    fn last_number(&self) -> Result<u64> {
        Ok(self.number("SELECT max(number) FROM audit", [])?.unwrap_or(0))
    }

    fn links(&self, Selection { first, last, index, limit, .. }: Selection<'_>) -> Result<Vec<Link>> {
        let (condition, key) = match index {
            None | Some(Index::Number) => ("WHERE ?3 = ''", ""),
            Some(Index::Agent(agent)) => ("INDEXED BY audit_agent WHERE agent = substr(?3, 1, 200)", agent),
            Some(Index::Action(action)) => {
                ("INDEXED BY audit_action WHERE action = substr(?3, 1, 200)", action)
            }
            Some(Index::Kind(kind)) => ("INDEXED BY audit_kind WHERE kind <> 'allow' AND kind = ?3", kind),
        };
        let order = if index.is_some() { "DESC" } else { "" };
        let query = format!(
            "SELECT number, body, hash FROM audit {condition} AND number BETWEEN ?1 AND ?2 ORDER BY number {order} LIMIT ?4"
        );
        self.sqlite.every(&query, (signed(first), signed(last), key, limit as i64), link)
    }

    fn numbers_between(&self, since: Time, until: Time) -> Result<Option<(u64, u64)>> {
        let query =
            "SELECT min(number), max(number) FROM audit INDEXED BY audit_time WHERE time >= ? AND time < ?";
        let times = (since.to_string(), until.to_string());
        let found = self.sqlite.first(query, times, |row| Ok((row.get(0)?, row.get(1)?)))?;
        let (first, last): (Option<i64>, Option<i64>) = found.unwrap_or_default();
        Ok(first.map(unsigned).zip(last.map(unsigned)))
    }

    fn fault_after(&self, head: &Head) -> Result<Option<ChainFault>> {
        let query = "SELECT number FROM audit WHERE number > ? OR number < 1 LIMIT 1";
        Ok(self.number(query, [signed(head.number)])?.map(ChainFault::PastTheEnd))
    }

    fn remove_records(&self, last: u64) -> Result<bool> {
        let statement =
            "DELETE FROM audit WHERE number IN (SELECT number FROM audit WHERE number <= ? LIMIT 1000)";
        Ok(self.sqlite.execute(statement, [signed(last)])? > 0)
    }

    fn document(&self, collection: Collection, key: &str) -> Result<Option<String>> {
        let query = "SELECT body FROM documents WHERE shelf = ? AND key = ?";
        self.sqlite.first(query, (collection.name(), key), |row| row.get(0))
    }

    fn set_document(&self, collection: Collection, key: &str, text: Option<&str>) -> Result<()> {
        let done = match text {
            Some(text) => self.sqlite.execute(SET_DOCUMENT, (collection.name(), key, text)),
            None => self
                .sqlite
                .execute("DELETE FROM documents WHERE shelf = ? AND key = ?", (collection.name(), key)),
        };
        done.map(drop)
    }

    fn documents(&self, collection: Collection) -> Result<Vec<String>> {
        let query = "SELECT body FROM documents WHERE shelf = ? ORDER BY rowid";
        self.sqlite.every(query, [collection.name()], |row| row.get(0))
    }

    fn remove_documents(&self, collection: Collection, is_stale: &dyn Fn(&str) -> bool) -> Result<()> {
        let query = "SELECT key, body FROM documents WHERE shelf = ?";
        let all: Vec<(String, String)> =
            self.sqlite.every(query, [collection.name()], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let mut stale = all.iter().filter(|(_, body)| is_stale(body));
        stale.try_for_each(|(key, _)| self.set_document(collection, key, None))
    }

    fn approval(&self, number: u64) -> Result<Option<String>> {
        let query = "SELECT body FROM documents WHERE shelf = 'approvals' AND key = ?";
        self.sqlite.first(query, [number.to_string()], |row| row.get(0))
    }

    fn set_approval(&self, row: ApprovalRow) -> Result<()> {
        self.sqlite.execute(SET_DOCUMENT, ("approvals", row.number.to_string(), row.body)).map(drop)
    }

    fn approvals(&self, which: Approvals, before: u64, limit: usize) -> Result<Vec<(u64, String)>> {
        let (condition, time, first) = match which {
            Approvals::All => ("approvals WHERE", Time::MIN, 0),
            Approvals::Waiting { now, first } => {
                ("waiting WHERE state = 'pending' AND expires > ?1 AND", now, first)
            }
            Approvals::Unexpired(now) => ("approvals WHERE state <> 'used' AND expires > ?1 AND", now, 0),
        };
        let query = format!(
            "SELECT number, body FROM documents INDEXED BY {condition} number >= ?2 AND number < ?3 ORDER BY number DESC LIMIT ?4"
        );
        let parameters = (time.to_string(), signed(first), signed(before), limit as i64);
        self.sqlite.every(&query, parameters, |row| Ok((unsigned(row.get(0)?), row.get(1)?)))
    }

    fn first_waiting(&self, now: Time) -> Result<Option<u64>> {
        let query = "SELECT min(number) FROM documents INDEXED BY waiting_until WHERE state = 'pending' AND expires > ?";
        self.number(query, [now.to_string()])
    }

    fn waiting_among(&self, numbers: &[u64], now: Time) -> Result<Vec<u64>> {
        let query = "SELECT number FROM documents INDEXED BY waiting
            WHERE state = 'pending' AND number IN (SELECT value FROM json_each(?)) AND expires > ?";
        self.sqlite
            .every(query, (serde_json::to_string(numbers)?, now.to_string()), |row| row.get(0).map(unsigned))
    }

    fn count_waiting(&self, agent: &str, now: Time) -> Result<u64> {
        let query = "SELECT count(*) FROM documents INDEXED BY waiting_agent
            WHERE state = 'pending' AND agent = substr(?, 1, 200) AND expires > ?";
        Ok(self.number(query, (agent, now.to_string()))?.unwrap_or(0))
    }

    fn remove_approvals(&self, before: Time, last: u64) -> Result<bool> {
        let statement =
            "DELETE FROM documents WHERE rowid IN (SELECT rowid FROM documents INDEXED BY approvals
            WHERE number <= ?2 AND (expires < ?1 OR state = 'used') LIMIT 500)";
        Ok(self.sqlite.execute(statement, (before.to_string(), signed(last)))? > 0)
    }

    fn counters(&self) -> Result<Vec<Counter>> {
        let query = "SELECT DISTINCT agent, counter FROM usage ORDER BY agent, counter";
        self.sqlite.every(query, [], |row| Ok(Counter { agent: row.get(0)?, name: row.get(1)? }))
    }

    fn last_usage(&self, counter: &Counter) -> Result<Option<Usage>> {
        let query = "SELECT time, before, after FROM usage WHERE agent = ? AND counter = ? ORDER BY time DESC LIMIT 1";
        self.sqlite.first(query, (&counter.agent, &counter.name), usage)
    }

    fn first_usage_after(&self, counter: &Counter, time: i64) -> Result<Option<Usage>> {
        let query = "SELECT time, before, after FROM usage WHERE agent = ? AND counter = ? AND time > ? ORDER BY time LIMIT 1";
        self.sqlite.first(query, (&counter.agent, &counter.name, time), usage)
    }

    fn set_usage(&self, counter: &Counter, usage: Usage) -> Result<()> {
        let statement =
            "INSERT INTO usage VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET after = excluded.after";
        let row = (&counter.agent, &counter.name, usage.time, usage.before, usage.after);
        self.sqlite.execute(statement, row).map(drop)
    }

    fn remove_usage(&self, counter: &Counter, until: i64) -> Result<()> {
        let statement = "DELETE FROM usage WHERE agent = ? AND counter = ? AND time <= ?";
        self.sqlite.execute(statement, (&counter.agent, &counter.name, until)).map(drop)
    }

    fn check_integrity(&self) -> Result<()> {
        self.sqlite.check_integrity()
    }

    fn commit(self: Box<Self>) -> Result<()> {
        if self.has_appended.get() {
            // A process that opened schema 1 has fields of its own there.
            let statement = "INSERT INTO documents VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET body = json_patch(body, excluded.body)";
            self.sqlite
                .execute(statement, (Collection::Trail.name(), END, serde_json::to_string(&*self.end()?)?))?;
        }
        self.sqlite.execute("COMMIT", []).map(drop)
    }
}

const SET_DOCUMENT: &str =
    "INSERT INTO documents VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body";
