//! A session's last calls, without reading its whole log.

use std::collections::BTreeMap;

use ddic_engine::Status;

use super::log::{self, Head, Key};
use super::row::Row;
use crate::error::Result;
use crate::store::Transaction;

const PAGE: u64 = 32;
/// So many rows are read, from the end of the log.
const MAX_ROWS: u64 = 1_024;

/// The records of up to `limit` calls that came before the record `before`, the newest first, with how each ended. Also
/// gives whether those are all.
pub(crate) fn calls_before(
    store: &dyn Transaction,
    session: &str,
    before: u64,
    limit: usize,
) -> Result<(Vec<(u64, Status)>, bool)> {
    let key = Key::of(session);
    let Some(head) = Head::find(store, &key)? else { return Ok((Vec::new(), true)) };
    let (mut calls, mut endings) = (Vec::new(), BTreeMap::new());
    let (oldest, mut end) = (head.version.rows.saturating_sub(MAX_ROWS), head.version.rows);
    while end > oldest {
        let start = end.saturating_sub(PAGE).max(oldest);
        for body in log::rows(store, &key, start..end)?.into_iter().rev() {
            let Some(body) = body else { return Ok((calls, false)) };
            match serde_json::from_str(&body)? {
                Row::Report { record, status, .. } | Row::Resolve { record, status } => {
                    endings.entry(record).or_insert(status.0);
                }
                Row::Call(call) if call.record >= before => {}
                Row::Call(_) if calls.len() == limit => return Ok((calls, false)),
                Row::Call(call) if call.is_event => calls.push((call.record, Status::Ok)),
                Row::Call(call) => {
                    calls.push((call.record, endings.remove(&call.record).unwrap_or(Status::Unknown)));
                }
            }
        }
        end = start;
    }
    Ok((calls, oldest == 0 && !head.is_dropped))
}
