//! The statements. What has not been read ahead takes a round trip, which first sends the writes made so far.

mod begin;

pub(super) use begin::PostgresTransaction;
use begin::usage_at;
use tokio_postgres::Row;

use super::cache::DocumentKey;
use super::columns::{RecordColumns, index_key};
use super::session::{Step, query};
use super::{chain, locks};
use crate::digest::sha256;
use crate::error::Result;
use crate::head::{ChainFault, Head};
use crate::record::Record;
use crate::store::database::{
    ApprovalRow, Approvals, Collection, Counter, Index, Link, Selection, Transaction, Usage, signed, unsigned,
};
use crate::time::Time;

/// A query for one page of records, between the numbers `$1` and `$2`.
macro_rules! select_links {
    ($condition:literal) => {
        concat!(
            "SELECT number, body, (SELECT hash FROM meld_chain WHERE number = meld_audit.number), hash, time, kind, agent, action
             FROM meld_audit WHERE number BETWEEN $1 AND $2 ",
            $condition,
            " LIMIT $3"
        )
    };
}

fn document_key(collection: Collection, key: &str) -> DocumentKey {
    (collection.name().to_owned(), sha256(&[key]))
}

impl PostgresTransaction<'_> {
    fn rows(&self, step: Step) -> Result<Vec<Row>> {
        let mut steps = self.cache.borrow_mut().take_writes();
        steps.push(step);
        self.session.rows(&steps)
    }

    fn number(&self, step: Step) -> Result<Option<u64>> {
        Ok(self.session.single::<Option<i64>>(&self.rows(step)?, 0)?.map(unsigned))
    }

    fn text(&self, step: Step) -> Result<Option<String>> {
        self.rows(step)?.first().map(|row| self.session.column(row, 0)).transpose()
    }

    fn usage(&self, step: Step) -> Result<Option<Usage>> {
        self.rows(step)?.first().map_or(Ok(None), |row| usage_at(self.session, row, 0))
    }

    /// Whether a row of [`select_links`] has the columns that its body calls for.
    fn is_intact(&self, row: &Row) -> Result<bool> {
        let (session, body): (_, &str) = (self.session, self.session.column(row, 1)?);
        let (Ok(record), Some(time), Some(kind)) =
            (serde_json::from_str(body), session.column(row, 4)?, session.column(row, 5)?)
        else {
            return Ok(false);
        };
        let mut expected = RecordColumns::default();
        expected.push(0, sha256(&[body]), &record);
        let found = RecordColumns {
            numbers: vec![0],
            digests: vec![session.column(row, 3)?],
            times: vec![time],
            kinds: vec![kind],
            agents: vec![session.column(row, 6)?],
            actions: vec![session.column(row, 7)?],
        };
        Ok(found == expected)
    }
}

impl Transaction for PostgresTransaction<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn is_locked(&self, scope: usize) -> bool {
        self.locked.contains(&scope)
    }

    fn lock_trail(&self) -> Result<()> {
        // The writes wait until the lock is held, or their rows could be what its holder waits for.
        self.session.rows(&[locks::wait_for(vec![locks::TRAIL])])?;
        let mut cache = self.cache.borrow_mut();
        cache.documents.retain(|(shelf, _), _| shelf != Collection::Trail.name());
        cache.last_time = None;
        Ok(())
    }

    fn next_number(&self) -> Result<u64> {
        let mut numbers = self.numbers.borrow_mut();
        if numbers.is_empty() {
            numbers
                .push_back(unsigned(self.session.single(&self.session.rows(&[locks::draw_numbers(1)])?, 1)?));
        }
        Ok(numbers[0])
    }

    fn append(&self, record: &Record) -> Result<()> {
        self.numbers.borrow_mut().pop_front();
        let mut cache = self.cache.borrow_mut();
        cache.last_time = Some(Some(record.time));
        cache.new_records.push(record).map(drop)
    }

    fn last_time(&self) -> Result<Option<Time>> {
        if let Some(known) = self.cache.borrow().last_time {
            return Ok(known);
        }
        let time =
            self.number(query!("SELECT (SELECT time FROM meld_audit ORDER BY number DESC LIMIT 1)"))?;
        Ok(time.map(|time| Time(signed(time))))
    }

    fn last_number(&self) -> Result<u64> {
        let query =
            "SELECT greatest((SELECT max(number) FROM meld_audit), (SELECT max(last) FROM meld_receipts))";
        Ok(self.number(query!(query))?.unwrap_or(0))
    }

    fn links(&self, selection: Selection<'_>) -> Result<Vec<Link>> {
        let (first, last, limit) = (signed(selection.first), signed(selection.last), selection.limit as i64);
        let rows = self.rows(match selection.index {
            None => query!(select_links!("ORDER BY number"), first, last, limit),
            Some(Index::Number) => query!(select_links!("ORDER BY number DESC"), first, last, limit),
            Some(Index::Agent(agent)) => {
                let query = select_links!("AND agent = $4 ORDER BY number DESC");
                query!(query, first, last, limit, index_key(agent))
            }
            Some(Index::Action(action)) => {
                let query = select_links!("AND action = $4 ORDER BY number DESC");
                query!(query, first, last, limit, index_key(action))
            }
            Some(Index::Kind(kind)) => {
                let query = select_links!("AND kind <> 'allow' AND kind = $4 ORDER BY number DESC");
                query!(query, first, last, limit, kind.to_owned())
            }
        })?;
        let link = |row: &Row| {
            Ok(Link {
                number: unsigned(self.session.column(row, 0)?),
                body: self.session.column(row, 1)?,
                hash: self.session.column(row, 2)?,
                is_intact: !selection.is_checked || self.is_intact(row)?,
            })
        };
        rows.iter().map(link).collect()
    }

    fn numbers_between(&self, since: Time, until: Time) -> Result<Option<(u64, u64)>> {
        // `+ 0` keeps the planner from walking the index of numbers until a time fits.
        let query = "SELECT min(number + 0), max(number + 0) FROM meld_audit WHERE time >= $1 AND time < $2";
        let rows = self.rows(query!(query, since.0, until.0))?;
        let (first, last): (Option<i64>, Option<i64>) =
            (self.session.single(&rows, 0)?, self.session.single(&rows, 1)?);
        Ok(first.map(unsigned).zip(last.map(unsigned)))
    }

    fn fault_after(&self, head: &Head) -> Result<Option<ChainFault>> {
        chain::fault_after(self.session, head)
    }

    fn remove_records(&self, last: u64) -> Result<bool> {
        let statement = "WITH old AS (SELECT least($1, min(number) + 999) AS last FROM meld_audit),
            hashes AS (DELETE FROM meld_chain WHERE number <= (SELECT last FROM old)),
            records AS (DELETE FROM meld_audit WHERE number <= (SELECT last FROM old) RETURNING 1)
            SELECT count(*) FROM records";
        Ok(self.number(query!(statement, signed(last)))? > Some(0))
    }

    fn document(&self, collection: Collection, key: &str) -> Result<Option<String>> {
        let key = document_key(collection, key);
        if let Some(known) = self.cache.borrow().documents.get(&key) {
            return Ok(known.clone());
        }
        self.text(query!("SELECT body FROM meld_documents WHERE shelf = $1 AND key = $2", key.0, key.1))
    }

    fn documents_at(&self, collection: Collection, keys: &[String]) -> Result<Vec<Option<String>>> {
        let hashes: Vec<String> = keys.iter().map(|key| sha256(&[key])).collect();
        let query = "SELECT (SELECT body FROM meld_documents WHERE shelf = $1 AND key = wanted.key)
            FROM unnest($2::text[]) WITH ORDINALITY AS wanted (key, place) ORDER BY place";
        self.rows(query!(query, collection.name(), hashes))?
            .iter()
            .map(|row| self.session.column(row, 0))
            .collect()
    }

    fn set_document(&self, collection: Collection, key: &str, text: Option<&str>) -> Result<()> {
        self.cache.borrow_mut().set_document(document_key(collection, key), text.map(str::to_owned));
        Ok(())
    }

    fn documents(&self, collection: Collection) -> Result<Vec<String>> {
        let query = "SELECT body FROM meld_documents WHERE shelf = $1 ORDER BY position";
        self.rows(query!(query, collection.name()))?.iter().map(|row| self.session.column(row, 0)).collect()
    }

    fn remove_documents(&self, collection: Collection, is_stale: &dyn Fn(&str) -> bool) -> Result<()> {
        let (mut keys, mut bodies): (Vec<String>, Vec<String>) = Default::default();
        for row in
            self.rows(query!("SELECT key, body FROM meld_documents WHERE shelf = $1", collection.name()))?
        {
            let body: String = self.session.column(&row, 1)?;
            if is_stale(&body) {
                keys.push(self.session.column(&row, 0)?);
                bodies.push(body);
            }
        }
        // One that a call has changed since, or is changing, stays.
        let statement = "DELETE FROM meld_documents WHERE ctid = ANY (ARRAY(
            SELECT old.ctid FROM unnest($2::text[], $3::text[]) AS stale (key, body), LATERAL (SELECT ctid FROM meld_documents
                WHERE shelf = $1 AND key = stale.key AND body = stale.body FOR UPDATE SKIP LOCKED) AS old))";
        self.rows(query!(statement, collection.name(), keys, bodies)).map(drop)
    }

    fn approval(&self, number: u64) -> Result<Option<String>> {
        self.text(query!("SELECT body FROM meld_approvals WHERE number = $1", signed(number)))
    }

    fn set_approval(&self, row: ApprovalRow) -> Result<()> {
        self.cache.borrow_mut().new_approvals.insert(row.number, row);
        Ok(())
    }

    fn approvals(&self, which: Approvals, before: u64, limit: usize) -> Result<Vec<(u64, String)>> {
        let (before, limit) = (signed(before), limit as i64);
        let rows = self.rows(match which {
            Approvals::All => {
                let query = "SELECT number, body FROM meld_approvals WHERE number < $1 ORDER BY number DESC LIMIT $2";
                query!(query, before, limit)
            }
            Approvals::Waiting { now, first } => {
                let query = "SELECT number, body FROM meld_approvals
                    WHERE state = 'pending' AND number < $1 AND number >= $3 AND expires > $4 ORDER BY number DESC LIMIT $2";
                query!(query, before, limit, signed(first), now.0)
            }
            Approvals::Unexpired(now) => {
                let query = "SELECT number, body FROM meld_approvals
                    WHERE state <> 'used' AND number < $1 AND expires > $3 ORDER BY number DESC LIMIT $2 FOR UPDATE";
                query!(query, before, limit, now.0)
            }
        })?;
        rows.iter()
            .map(|row| Ok((unsigned(self.session.column(row, 0)?), self.session.column(row, 1)?)))
            .collect()
    }

    fn first_waiting(&self, now: Time) -> Result<Option<u64>> {
        self.number(query!(
            "SELECT min(number + 0) FROM meld_approvals WHERE state = 'pending' AND expires > $1",
            now.0
        ))
    }

    fn waiting_among(&self, numbers: &[u64], now: Time) -> Result<Vec<u64>> {
        let query = "SELECT number FROM meld_approvals WHERE state = 'pending' AND number = ANY ($1) AND expires > $2";
        let rows =
            self.rows(query!(query, numbers.iter().copied().map(signed).collect::<Vec<_>>(), now.0))?;
        rows.iter().map(|row| self.session.column(row, 0).map(unsigned)).collect()
    }

    fn count_waiting(&self, agent: &str, now: Time) -> Result<u64> {
        let query =
            "SELECT count(*) FROM meld_approvals WHERE state = 'pending' AND agent = $1 AND expires > $2";
        Ok(self.number(query!(query, index_key(agent), now.0))?.unwrap_or(0))
    }

    fn remove_approvals(&self, before: Time, last: u64) -> Result<bool> {
        let statement = "WITH removed AS (DELETE FROM meld_approvals WHERE number = ANY (ARRAY(
                SELECT number FROM meld_approvals WHERE number <= $2 AND (expires < $1 OR state = 'used') LIMIT 500))
            RETURNING 1) SELECT count(*) FROM removed";
        Ok(self.number(query!(statement, before.0, signed(last)))? > Some(0))
    }

    fn counters(&self) -> Result<Vec<Counter>> {
        // This steps from key to key, and reads one row of each.
        let query = "WITH RECURSIVE found AS ((SELECT key, agent, counter FROM meld_usage ORDER BY key LIMIT 1)
            UNION ALL SELECT next.* FROM found,
                LATERAL (SELECT key, agent, counter FROM meld_usage WHERE key > found.key ORDER BY key LIMIT 1) AS next)
            SELECT agent, counter FROM found ORDER BY agent, counter";
        let name = |row: &Row, index: usize| {
            self.session.column(row, index).map(|it| String::from_utf8_lossy(it).into_owned())
        };
        self.rows(query!(query))?
            .iter()
            .map(|row| Ok(Counter { agent: name(row, 0)?, name: name(row, 1)? }))
            .collect()
    }

    fn last_usage(&self, counter: &Counter) -> Result<Option<Usage>> {
        let key = counter.key();
        if let Some(known) = self.cache.borrow().usage.get(&key) {
            return Ok(known.last.clone());
        }
        self.usage(query!(
            "SELECT time, before, after FROM meld_usage WHERE key = $1 ORDER BY time DESC LIMIT 1",
            key
        ))
    }

    fn first_usage_after(&self, counter: &Counter, time: i64) -> Result<Option<Usage>> {
        let key = counter.key();
        if let Some(known) = self.cache.borrow().first_usage_after(&key, time) {
            return Ok(known);
        }
        let query =
            "SELECT time, before, after FROM meld_usage WHERE key = $1 AND time > $2 ORDER BY time LIMIT 1";
        self.usage(query!(query, key, time))
    }

    fn set_usage(&self, counter: &Counter, usage: Usage) -> Result<()> {
        self.cache.borrow_mut().set_usage(counter, usage);
        Ok(())
    }

    fn remove_usage(&self, counter: &Counter, until: i64) -> Result<()> {
        self.cache.borrow_mut().remove_usage(counter.key(), until);
        Ok(())
    }

    /// The server looks after its own files. What is left to see is that every table is there.
    fn check_integrity(&self) -> Result<()> {
        self.session.run("SELECT FROM meld_audit, meld_chain, meld_receipts, meld_approvals, meld_documents, meld_usage LIMIT 0")
    }

    fn commit(self: Box<Self>) -> Result<()> {
        self.rows(Step::Script("COMMIT".to_owned()))?;
        self.is_over.set(true);
        Ok(())
    }
}
