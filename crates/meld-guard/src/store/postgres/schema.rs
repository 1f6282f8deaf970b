//! The tables.

use std::time::Duration;

use serde::Deserialize;

use super::columns::{RecordColumns, index_key};
use super::session::{Session, query};
use crate::digest::sha256;
use crate::error::{ErrorKind, Result};
use crate::time::Time;

/// Each entry takes the schema to the next version. Add to the end, and never edit one.
///
/// An index cannot hold a long text, nor any text a zero byte. So rows are found by hashes, and names are bytes.
///
/// In schema 2 a record's `hash` is of its body alone, and its hash in the chain comes later, in `meld_chain`.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE meld_seal (version BIGINT NOT NULL);
    INSERT INTO meld_seal VALUES (0);
    CREATE TABLE meld_audit (number BIGINT PRIMARY KEY, body TEXT NOT NULL, hash TEXT NOT NULL);
    CREATE TABLE meld_documents (shelf TEXT, key TEXT, body TEXT NOT NULL,
        position BIGINT GENERATED ALWAYS AS IDENTITY, PRIMARY KEY (shelf, key));
    CREATE INDEX ON meld_documents (shelf, position);
    CREATE TABLE meld_usage (key TEXT, time BIGINT, before TEXT NOT NULL, after TEXT NOT NULL,
        agent BYTEA NOT NULL, counter BYTEA NOT NULL, PRIMARY KEY (key, time));
", concat!("
    LOCK meld_seal;
    CREATE TABLE meld_chain (number BIGINT PRIMARY KEY, hash TEXT NOT NULL);
    INSERT INTO meld_chain SELECT number, hash FROM meld_audit;
    CREATE TABLE meld_receipts (last BIGINT PRIMARY KEY, numbers BIGINT[] NOT NULL);
    CREATE SEQUENCE meld_numbers MINVALUE 0;
    SELECT setval('meld_numbers', coalesce(max((body::json #>> '{head,number}')::bigint), 0))
        FROM meld_documents WHERE shelf = 'head';
    ALTER TABLE meld_audit ADD time BIGINT, ADD kind TEXT, ADD agent BYTEA, ADD action BYTEA;
    CREATE INDEX ON meld_audit (time) INCLUDE (number);
    CREATE INDEX ON meld_audit (kind, number) WHERE kind <> 'allow';
    CREATE INDEX ON meld_audit (agent, number);
    CREATE INDEX ON meld_audit (action, number);

    CREATE TABLE meld_approvals (number BIGINT PRIMARY KEY, state TEXT NOT NULL, agent BYTEA NOT NULL,
        expires BIGINT NOT NULL, body TEXT NOT NULL);
    CREATE INDEX ON meld_approvals (number, expires) WHERE state = 'pending';
    CREATE INDEX ON meld_approvals (expires, number) WHERE state = 'pending';
    CREATE INDEX ON meld_approvals (agent, expires) WHERE state = 'pending';
    INSERT INTO meld_documents SELECT shelf, encode(sha256('rules'), 'hex'), body FROM meld_documents WHERE shelf = 'head';
", include_str!("functions-2.sql"))];

/// The advisory lock under which instances that start together make the tables: `meld` in ASCII.
const MIGRATION_LOCK: i64 = 0x6d65_6c64;

/// For one statement of a migration, which may copy the whole trail.
const MIGRATION_TIMEOUT: Duration = Duration::from_secs(600);

pub(super) fn has_seal(session: &Session) -> Result<bool> {
    let query = "SELECT 1 FROM pg_class WHERE relname = 'meld_seal' AND pg_table_is_visible(oid)";
    Ok(!session.rows(&[query!(query)])?.is_empty())
}

/// How many migrations the tables have had, if this version can use them.
pub(super) fn check_version(session: &Session, found: Option<i64>) -> Result<usize> {
    match found.and_then(|found| usize::try_from(found).ok()) {
        None | Some(0) => Err(session.error(ErrorKind::Damaged, "it is not a MELD store")),
        Some(found) if found > MIGRATIONS.len() => {
            let detail = format!("its schema is {found}, and this one knows {}", MIGRATIONS.len());
            Err(session.error(ErrorKind::TooNew, &detail))
        }
        Some(found) => Ok(found),
    }
}

fn version(session: &Session) -> Result<usize> {
    if !has_seal(session)? {
        return Ok(0);
    }
    check_version(
        session,
        session.single(&session.rows(&[query!("SELECT max(version) FROM meld_seal")])?, 0)?,
    )
}

/// Makes the tables or brings them up to date, in one transaction.
pub(super) fn migrate(session: &Session) -> Result<()> {
    if version(session)? == MIGRATIONS.len() {
        return Ok(());
    }
    session.run(&format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 60000;
         SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"
    ))?;
    let done = version(session)?;
    let usual_timeout = session.timeout.replace(MIGRATION_TIMEOUT);
    for (done, migration) in MIGRATIONS.iter().enumerate().skip(done) {
        session.run(&format!("{migration} UPDATE meld_seal SET version = {}", done + 1))?;
    }
    // The server's JSON cannot hold a zero byte, so the bodies are read here.
    if done == 1 {
        fill_record_columns(session)?;
        move_approvals(session)?;
    }
    session.run("COMMIT")?;
    session.timeout.set(usual_timeout);
    Ok(())
}

fn fill_record_columns(session: &Session) -> Result<()> {
    let mut last: i64 = 0;
    loop {
        let page = "SELECT number, body FROM meld_audit WHERE number > $1 ORDER BY number LIMIT 1000";
        let (rows, first) = (session.rows(&[query!(page, last)])?, last);
        if rows.is_empty() {
            return Ok(());
        }
        let mut columns = RecordColumns::default();
        for row in &rows {
            last = session.column(row, 0)?;
            let body: &str = session.column(row, 1)?;
            // `verify` reports a body that is no record.
            if let Ok(record) = serde_json::from_str(body) {
                columns.push(last, sha256(&[body]), &record);
            }
        }
        let RecordColumns { numbers, digests, times, kinds, agents, actions } = columns;
        let update = "UPDATE meld_audit SET (hash, time, kind, agent, action) = (new.hash, new.time, new.kind, new.agent, new.action)
            FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::text[], $5::bytea[], $6::bytea[])
                AS new (number, hash, time, kind, agent, action)
            WHERE meld_audit.number = new.number AND meld_audit.number BETWEEN $7 AND $8";
        session.rows(&[query!(update, numbers, digests, times, kinds, agents, actions, first, last)])?;
    }
}

fn move_approvals(session: &Session) -> Result<()> {
    #[derive(Deserialize)]
    struct Columns {
        id: String,
        state: String,
        agent: String,
        expires: Time,
    }
    let mut position: i64 = 0;
    loop {
        let page = "SELECT position, body FROM meld_documents WHERE shelf = 'approvals' AND position > $1
            ORDER BY position LIMIT 100";
        let rows = session.rows(&[query!(page, position)])?;
        if rows.is_empty() {
            return session.run("DELETE FROM meld_documents WHERE shelf = 'approvals'");
        }
        let (mut ids, mut states, mut agents, mut times, mut bodies) =
            (vec![], vec![], vec![], vec![], vec![]);
        for row in &rows {
            position = session.column(row, 0)?;
            let body: String = session.column(row, 1)?;
            let Columns { id, state, agent, expires } = serde_json::from_str(&body)?;
            ids.push(id);
            states.push(state);
            agents.push(index_key(&agent));
            times.push(expires.0);
            bodies.push(body);
        }
        let insert = "INSERT INTO meld_approvals
            SELECT * FROM unnest($1::text[]::bigint[], $2::text[], $3::bytea[], $4::bigint[], $5::text[])";
        session.rows(&[query!(insert, ids, states, agents, times, bodies)])?;
    }
}
