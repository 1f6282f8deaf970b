//! The tables.

use rusqlite::{Connection, TransactionBehavior};

/// Each entry takes the schema to the next version. Add to the end, and never edit one.
///
/// `seal` is written once, so its page always comes from the main file: reading it shows damage there
/// that newer pages in the log would hide.
///
/// Schema 2 only adds columns that SQLite derives from each body, and indexes on them. So they cannot disagree with
/// what is hashed, and a process that opened schema 1 can go on writing. A body that is not JSON has no values there.
pub(super) const MIGRATIONS: &[&str] = &["
    CREATE TABLE audit (number INTEGER PRIMARY KEY, body TEXT NOT NULL, hash TEXT NOT NULL);
    CREATE TABLE documents (shelf TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (shelf, key));
    CREATE TABLE usage (agent TEXT, counter TEXT, time INTEGER, before TEXT NOT NULL, after TEXT NOT NULL,
        PRIMARY KEY (agent, counter, time)) WITHOUT ROWID;
    CREATE TABLE seal (product TEXT NOT NULL);
    INSERT INTO seal VALUES ('meld');
", "
    ALTER TABLE audit ADD time TEXT AS (iif(json_valid(body), json_extract(body, '$.time'), NULL));
    ALTER TABLE audit ADD kind TEXT AS
        (iif(time IS NULL, NULL, coalesce(json_extract(body, '$.outcome'), json_extract(body, '$.event'))));
    ALTER TABLE audit ADD agent TEXT AS (iif(time IS NULL, NULL, substr(json_extract(body, '$.agent'), 1, 200)));
    ALTER TABLE audit ADD action TEXT AS
        (iif(time IS NULL, NULL, substr(json_extract(body, '$.request.action'), 1, 200)));
    CREATE INDEX audit_time ON audit (time);
    CREATE INDEX audit_kind ON audit (kind) WHERE kind <> 'allow';
    CREATE INDEX audit_agent ON audit (agent);
    CREATE INDEX audit_action ON audit (action);

    ALTER TABLE documents ADD number INTEGER AS
        (iif(shelf = 'approvals' AND json_valid(body), CAST(key AS INTEGER), NULL));
    ALTER TABLE documents ADD state TEXT AS (iif(number IS NULL, NULL, json_extract(body, '$.state')));
    ALTER TABLE documents ADD agent TEXT AS (iif(number IS NULL, NULL, substr(json_extract(body, '$.agent'), 1, 200)));
    ALTER TABLE documents ADD expires TEXT AS (iif(number IS NULL, NULL, json_extract(body, '$.expires')));
    CREATE INDEX approvals ON documents (number) WHERE number IS NOT NULL;
    CREATE INDEX waiting ON documents (number, expires) WHERE state = 'pending';
    CREATE INDEX waiting_until ON documents (expires, number) WHERE state = 'pending';
    CREATE INDEX waiting_agent ON documents (agent, expires) WHERE state = 'pending';
    INSERT INTO documents SELECT shelf, 'rules', body FROM documents WHERE shelf = 'head' AND key = '';
"];

pub(super) fn version(connection: &Connection) -> rusqlite::Result<usize> {
    connection
        .query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0))
        .map(|version| version as usize)
}

pub(super) fn migrate(connection: &mut Connection) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for (done, migration) in MIGRATIONS.iter().enumerate().skip(version(&transaction)?) {
        transaction.execute_batch(&format!("{migration} PRAGMA user_version = {};", done + 1))?;
    }
    transaction.commit()
}
