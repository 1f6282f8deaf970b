//! Advisory locks. They last until the transaction ends, and need no row to exist.
//!
//! Each key is mixed with the table's id, so that stores in other schemas of one database stay apart. Two keys that
//! collide only make one call wait for another.

use std::time::Duration;

use super::session::{Step, query};
use crate::digest::Fingerprint;
use crate::store::database::Scope;

/// For what is rare and concerns the whole fleet. Its holder waits for no other advisory lock.
pub(super) const TRAIL: i64 = 1;
/// For whoever adds records to the chain. No call waits for it.
pub(super) const CHAIN: i64 = 2;

/// Starts a transaction that waits for each lock for at most `wait`.
///
/// The server ends the transaction of an instance that freezes, so its locks come free.
pub(super) fn begin(wait: Duration) -> String {
    // To the server, 0 means no limit.
    let wait = wait.as_millis().max(1);
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {wait}; \
         SET LOCAL idle_in_transaction_session_timeout = {}",
        wait.max(2_000)
    )
}

fn keys_of(scope: &Scope) -> impl Iterator<Item = i64> {
    let counters =
        scope.counters.iter().map(|it| Fingerprint::default().text(&it.agent).text(&it.name).number());
    let names = scope.approvals_of.iter().chain(&scope.session);
    counters.chain(names.map(|name| Fingerprint::default().text(name).number()))
}

/// Takes them in one order, so that no two transactions wait for each other.
pub(super) fn wait_for(mut keys: Vec<i64>) -> Step {
    keys.sort_unstable();
    keys.dedup();
    query!(
        "SELECT pg_advisory_xact_lock(key # 'meld_seal'::regclass::bigint) FROM unnest($1::bigint[]) AS key",
        keys
    )
}

pub(super) fn wait_for_scopes(scopes: &[&Scope]) -> Step {
    wait_for(scopes.iter().flat_map(|scope| keys_of(scope)).collect())
}

/// Gives a row for each scope whose locks were free: its place, and a new record number.
pub(super) fn try_scopes(scopes: &[&Scope]) -> Step {
    let (mut places, mut keys): (Vec<i32>, Vec<Option<i64>>) = Default::default();
    for (place, scope) in (0..).zip(scopes) {
        keys.extend(keys_of(scope).map(Some));
        // A scope without locks needs a row too.
        if keys.len() == places.len() {
            keys.push(None);
        }
        places.resize(keys.len(), place);
    }
    query!("SELECT * FROM meld_try_locks($1, $2)", places, keys)
}

/// Gives the same rows for the first `count` scopes, whose locks are held.
pub(super) fn draw_numbers(count: usize) -> Step {
    query!(
        "SELECT place, nextval('meld_numbers') FROM generate_series(0, $1::int - 1) AS place",
        count as i32
    )
}
