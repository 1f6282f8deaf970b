//! The values by which records are found.

use super::session::{Step, query};
use crate::digest::sha256;
use crate::error::Result;
use crate::record::Record;
use crate::store::database::signed;

/// An index holds only the start of a name.
pub(super) fn index_key(name: &str) -> Vec<u8> {
    name.bytes().take(200).collect()
}

/// Several records, column by column.
#[derive(Default, PartialEq)]
pub(super) struct RecordColumns {
    pub(super) numbers: Vec<i64>,
    pub(super) digests: Vec<String>,
    pub(super) times: Vec<i64>,
    pub(super) kinds: Vec<String>,
    pub(super) agents: Vec<Option<Vec<u8>>>,
    pub(super) actions: Vec<Option<Vec<u8>>>,
}

impl RecordColumns {
    pub(super) fn push(&mut self, number: i64, digest: String, record: &Record) {
        self.numbers.push(number);
        self.digests.push(digest);
        self.times.push(record.time.0);
        self.kinds.push(record.kind().to_owned());
        self.agents.push(record.agent.as_deref().map(index_key));
        self.actions.push(record.action().as_deref().map(index_key));
    }
}

/// Records that have yet to be written.
#[derive(Default)]
pub(super) struct NewRecords {
    columns: RecordColumns,
    bodies: Vec<String>,
}

impl NewRecords {
    /// Gives the record's body.
    pub(super) fn push(&mut self, record: &Record) -> Result<&str> {
        let body = record.body()?;
        self.columns.push(signed(record.number), sha256(&[&body]), record);
        self.bodies.push(body);
        Ok(self.bodies.last().map_or("", String::as_str))
    }

    /// The statement that writes them with their receipt, if there are any.
    pub(super) fn into_step(self) -> Option<Step> {
        let RecordColumns { numbers, digests, times, kinds, agents, actions } = self.columns;
        if numbers.is_empty() {
            return None;
        }
        let insert = "SELECT meld_write_records($1, $2, $3, $4, $5, $6, $7)";
        Some(query!(insert, numbers, self.bodies, digests, times, kinds, agents, actions))
    }
}
