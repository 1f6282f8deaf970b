//! What a transaction has read ahead, and the writes that it has yet to send.
//!
//! With these, a group of calls takes two round trips: one to lock and read, and one to write and commit.

use std::collections::{BTreeMap, HashMap};
use std::mem::take;

use super::columns::{NewRecords, index_key};
use super::session::{Step, query};
use crate::store::database::{ApprovalRow, Counter, Usage, signed};
use crate::time::Time;

/// A collection's name, and the SHA-256 of a key.
pub(super) type DocumentKey = (String, String);

/// The two rows that a limit needs.
pub(super) struct KnownUsage {
    pub(super) last: Option<Usage>,
    /// No row lies between this time and `first`.
    pub(super) after: i64,
    pub(super) first: Option<Usage>,
}

#[derive(Default)]
pub(super) struct Cache {
    pub(super) documents: HashMap<DocumentKey, Option<String>>,
    /// By the counter's key.
    pub(super) usage: HashMap<String, KnownUsage>,
    pub(super) last_time: Option<Option<Time>>,

    pub(super) new_records: NewRecords,
    pub(super) new_approvals: BTreeMap<u64, ApprovalRow>,
    // In order, so that two transactions that write the same rows cannot deadlock.
    new_documents: BTreeMap<DocumentKey, Option<String>>,
    new_usage: BTreeMap<(String, i64), (Counter, Usage)>,
    removed_usage: BTreeMap<String, i64>,
}

impl Cache {
    /// The outer `None` says that the database must be asked.
    pub(super) fn first_usage_after(&self, key: &str, time: i64) -> Option<Option<Usage>> {
        let known = self.usage.get(key)?;
        let is_answer = known.after <= time && known.first.as_ref().is_none_or(|first| first.time > time);
        is_answer.then(|| known.first.clone())
    }

    pub(super) fn set_document(&mut self, key: DocumentKey, body: Option<String>) {
        self.documents.insert(key.clone(), body.clone());
        self.new_documents.insert(key, body);
    }

    pub(super) fn set_usage(&mut self, counter: &Counter, mut usage: Usage) {
        let key = counter.key();
        if let Some((_, unsent)) = self.new_usage.get(&(key.clone(), usage.time)) {
            usage.before.clone_from(&unsent.before);
        }
        if let Some(known) = self.usage.get_mut(&key) {
            if let Some(same) = known.last.take_if(|last| last.time == usage.time) {
                usage.before = same.before;
            }
            known.last = Some(usage.clone());
            if usage.time > known.after && known.first.as_ref().is_none_or(|first| first.time == usage.time) {
                known.first = Some(usage.clone());
            }
        }
        self.new_usage.insert((key, usage.time), (counter.clone(), usage));
    }

    pub(super) fn remove_usage(&mut self, key: String, until: i64) {
        if let Some(known) = self.usage.get_mut(&key) {
            known.last.take_if(|last| last.time <= until);
            if known.first.as_ref().is_some_and(|first| first.time <= until) {
                self.usage.remove(&key);
            }
        }
        self.new_usage.retain(|(other, time), _| *other != key || *time > until);
        let earlier = self.removed_usage.entry(key).or_insert(until);
        *earlier = until.max(*earlier);
    }

    /// The statements for all that has not been sent.
    pub(super) fn take_writes(&mut self) -> Vec<Step> {
        let mut steps = Vec::new();
        if !self.removed_usage.is_empty() {
            let (keys, times): (Vec<String>, Vec<i64>) = take(&mut self.removed_usage).into_iter().unzip();
            let statement = "DELETE FROM meld_usage WHERE ctid = ANY (ARRAY(
                SELECT old.ctid FROM unnest($1::text[], $2::bigint[]) AS removed (key, until),
                LATERAL (SELECT ctid FROM meld_usage WHERE key = removed.key AND time <= until OFFSET 0) AS old))";
            steps.push(query!(statement, keys, times));
        }
        if !self.new_usage.is_empty() {
            let (mut keys, mut times, mut befores, mut afters) = (vec![], vec![], vec![], vec![]);
            let (mut agents, mut names) = (vec![], vec![]);
            for ((key, time), (counter, usage)) in take(&mut self.new_usage) {
                keys.push(key);
                times.push(time);
                befores.push(usage.before);
                afters.push(usage.after);
                agents.push(counter.agent.into_bytes());
                names.push(counter.name.into_bytes());
            }
            let statement = "SELECT meld_write_usage($1, $2, $3, $4, $5, $6)";
            steps.push(query!(statement, keys, times, befores, afters, agents, names));
        }
        if !self.new_approvals.is_empty() {
            let (mut numbers, mut states, mut agents, mut times, mut bodies) =
                (vec![], vec![], vec![], vec![], vec![]);
            for row in take(&mut self.new_approvals).into_values() {
                numbers.push(signed(row.number));
                states.push(row.state);
                agents.push(index_key(&row.agent));
                times.push(row.expires.0);
                bodies.push(row.body);
            }
            let statement = "INSERT INTO meld_approvals
                SELECT * FROM unnest($1::bigint[], $2::text[], $3::bytea[], $4::bigint[], $5::text[])
                ON CONFLICT (number) DO UPDATE SET (state, expires, body) = (excluded.state, excluded.expires, excluded.body)";
            steps.push(query!(statement, numbers, states, agents, times, bodies));
        }
        if !self.new_documents.is_empty() {
            let (places, bodies): (Vec<DocumentKey>, Vec<Option<String>>) =
                take(&mut self.new_documents).into_iter().unzip();
            let (shelves, keys): (Vec<String>, Vec<String>) = places.into_iter().unzip();
            let statement = "WITH new AS (SELECT * FROM unnest($1::text[], $2::text[], $3::text[]) AS new (shelf, key, body)),
                removed AS (DELETE FROM meld_documents WHERE ctid = ANY (ARRAY(
                    SELECT (SELECT ctid FROM meld_documents WHERE shelf = new.shelf AND key = new.key)
                    FROM new WHERE body IS NULL)))
                INSERT INTO meld_documents SELECT * FROM new WHERE body IS NOT NULL
                ON CONFLICT (shelf, key) DO UPDATE SET body = excluded.body";
            steps.push(query!(statement, shelves, keys, bodies));
        }
        steps.extend(take(&mut self.new_records).into_step());
        steps
    }
}
