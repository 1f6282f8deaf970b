//! The store in PostgreSQL. Writers take turns by one lock, as they do in SQLite.

mod session;
mod tls;

use tokio_postgres::types::Type;

use super::{Access, Counter, Database, Link, Options, Order, Shelf, Transaction, Usage, Visit};
use crate::digest::{Fingerprint, sha256};
use crate::error::{ErrorKind, Result};
use crate::time::Time;
use session::{Parameter, Server, Session};

/// Each entry takes the schema to the next version. Add to the end, and never edit one.
///
/// An index cannot hold a long text, nor any text a zero byte. So rows are found by hashes, and names are bytes.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE meld_seal (version BIGINT NOT NULL);
    INSERT INTO meld_seal VALUES (0);
    CREATE TABLE meld_audit (number BIGINT PRIMARY KEY, body TEXT NOT NULL, hash TEXT NOT NULL);
    CREATE TABLE meld_documents (shelf TEXT, key TEXT, body TEXT NOT NULL,
        position BIGINT GENERATED ALWAYS AS IDENTITY, PRIMARY KEY (shelf, key));
    CREATE INDEX ON meld_documents (shelf, position);
    CREATE TABLE meld_usage (key TEXT, time BIGINT, before TEXT NOT NULL, after TEXT NOT NULL,
        agent BYTEA NOT NULL, counter BYTEA NOT NULL, PRIMARY KEY (key, time));
"];

/// The advisory lock under which instances that start together make the tables: `meld` in ASCII.
const MIGRATION_LOCK: i64 = 0x6d65_6c64;

pub(super) struct Postgres {
    server: Server,
    session: Session,
    /// In milliseconds.
    wait: u128,
}

/// Whether the database has the store's tables.
pub(super) fn has_been_made(url: &str, options: Options) -> Result<bool> {
    has_seal(&Server::new(url, options.wait)?.connect()?)
}

fn has_seal(session: &Session) -> Result<bool> {
    let query = "SELECT 1 FROM pg_class WHERE relname = 'meld_seal' AND pg_table_is_visible(oid)";
    Ok(session.first(query, &[], |_| Ok(()))?.is_some())
}

/// How many migrations the tables have had, and the time on the server's clock.
fn version(session: &Session) -> Result<(usize, Time)> {
    let query = "SELECT version, (extract(epoch FROM clock_timestamp()) * 1000)::bigint FROM meld_seal";
    let found = session.first(query, &[], |row| Ok((row.try_get::<_, i64>(0)?, Time(row.try_get(1)?))))?;
    let (found, time) = found.unwrap_or((0, Time(0)));
    match usize::try_from(found).ok() {
        None | Some(0) => Err(session.error(ErrorKind::Damaged, "it is not a MELD store")),
        Some(found) if found > MIGRATIONS.len() => {
            let detail = format!("its schema is {found}, and this one knows {}", MIGRATIONS.len());
            Err(session.error(ErrorKind::TooNew, &detail))
        }
        Some(found) => Ok((found, time)),
    }
}

impl Postgres {
    pub(super) fn open(url: &str, options: Options) -> Result<Postgres> {
        let server = Server::new(url, options.wait)?;
        let session = server.connect()?;
        session.run(&format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"
        ))?;
        let done = if has_seal(&session)? { version(&session)?.0 } else { 0 };
        for (done, migration) in MIGRATIONS.iter().enumerate().skip(done) {
            session.run(&format!("{migration} UPDATE meld_seal SET version = {}", done + 1))?;
        }
        session.run("COMMIT")?;
        // To the server, 0 means no limit.
        Ok(Postgres { server, session, wait: options.wait.as_millis().max(1) })
    }
}

impl Database for Postgres {
    fn begin(&mut self, access: Access) -> Result<Box<dyn Transaction + '_>> {
        let statement = match access {
            Access::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY".to_owned(),
            // The server ends the transaction of an instance that freezes, or the whole fleet would wait for it.
            Access::Write => format!(
                "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {}; \
                 SET LOCAL idle_in_transaction_session_timeout = {}; LOCK meld_seal IN EXCLUSIVE MODE",
                self.wait,
                self.wait.max(2_000)
            ),
        };
        let mut begun = self.session.run(&statement);
        // The server may have restarted since the last call. Nothing has been done yet, so this is safe to repeat.
        if begun.is_err() && self.session.is_closed() {
            self.session = self.server.connect()?;
            begun = self.session.run(&statement);
        }
        let mut open = Open { session: &self.session, is_over: false, locked_at: Time(0) };
        begun?;
        // A later version may have migrated the tables while this one was running.
        open.locked_at = version(open.session)?.1;
        Ok(Box::new(open))
    }
}

struct Open<'a> {
    session: &'a Session,
    is_over: bool,
    locked_at: Time,
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        if !self.is_over {
            // If this fails the session is closed, which undoes the changes too.
            let _ = self.session.run("ROLLBACK");
        }
    }
}

fn key_of(counter: &Counter) -> String {
    Fingerprint::default().text(&counter.agent).text(&counter.name).finish()
}

fn text<'a>(text: &'a &str) -> Parameter<'a> {
    (text, Type::TEXT)
}

fn integer(number: &i64) -> Parameter<'_> {
    (number, Type::INT8)
}

fn usage(row: &tokio_postgres::Row) -> std::result::Result<Usage, tokio_postgres::Error> {
    Ok(Usage { time: row.try_get(0)?, before: row.try_get(1)?, after: row.try_get(2)? })
}

impl Transaction for Open<'_> {
    fn locked_at(&self) -> Time {
        self.locked_at
    }

    fn append(&self, link: &Link) -> Result<()> {
        let (number, body, hash) = (link.number as i64, &*link.body, &*link.hash);
        self.session.execute(
            "INSERT INTO meld_audit VALUES ($1, $2, $3)",
            &[integer(&number), text(&body), text(&hash)],
        )
    }

    fn links(&self, order: Order, visit: Visit<'_, Link>) -> Result<()> {
        let (start, clause) = match order {
            Order::OldestFirst => (i64::MIN, "> $1 ORDER BY number"),
            Order::NewestBefore(number) => (number, "< $1 ORDER BY number DESC"),
        };
        let query = format!("SELECT number, body, hash FROM meld_audit WHERE number {clause}");
        let link =
            |row: &tokio_postgres::Row| Ok(Link::new(row.try_get(0)?, row.try_get(1)?, row.try_get(2)?));
        self.session.scan(&query, start, &[], link, visit)
    }

    fn document(&self, shelf: Shelf, key: &str) -> Result<Option<String>> {
        let query = "SELECT body FROM meld_documents WHERE shelf = $1 AND key = $2";
        self.session.first(query, &[text(&shelf.name()), text(&&*sha256(&[key]))], |row| row.try_get(0))
    }

    fn set_document(&self, shelf: Shelf, key: &str, body: Option<&str>) -> Result<()> {
        let (shelf, key) = (shelf.name(), &*sha256(&[key]));
        let Some(body) = body else {
            let statement = "DELETE FROM meld_documents WHERE shelf = $1 AND key = $2";
            return self.session.execute(statement, &[text(&shelf), text(&key)]);
        };
        let statement = "INSERT INTO meld_documents VALUES ($1, $2, $3)
            ON CONFLICT (shelf, key) DO UPDATE SET body = excluded.body";
        self.session.execute(statement, &[text(&shelf), text(&key), text(&body)])
    }

    fn documents(&self, shelf: Shelf, visit: Visit<'_, String>) -> Result<()> {
        let query = "SELECT position, body FROM meld_documents WHERE position < $1 AND shelf = $2 ORDER BY position DESC";
        self.session.scan(query, i64::MAX, &[text(&shelf.name())], |row| row.try_get(1), visit)
    }

    fn counters(&self) -> Result<Vec<Counter>> {
        let query = "SELECT DISTINCT agent, counter FROM meld_usage ORDER BY agent, counter";
        self.session.every(query, &[], |row| {
            let name =
                |column: usize| row.try_get(column).map(|bytes| String::from_utf8_lossy(bytes).into_owned());
            Ok(Counter { agent: name(0)?, name: name(1)? })
        })
    }

    fn last_usage(&self, counter: &Counter) -> Result<Option<Usage>> {
        let query = "SELECT time, before, after FROM meld_usage WHERE key = $1 ORDER BY time DESC LIMIT 1";
        self.session.first(query, &[text(&&*key_of(counter))], usage)
    }

    fn usage_after(&self, counter: &Counter, time: i64, visit: Visit<'_, Usage>) -> Result<()> {
        let query = "SELECT time, before, after FROM meld_usage WHERE time > $1 AND key = $2 ORDER BY time";
        self.session.scan(query, time, &[text(&&*key_of(counter))], usage, visit)
    }

    fn set_usage(&self, counter: &Counter, usage: &Usage) -> Result<()> {
        let statement = "INSERT INTO meld_usage VALUES ($1, $2, $3, $4, $5, $6)
            ON CONFLICT (key, time) DO UPDATE SET after = excluded.after";
        self.session.execute(
            statement,
            &[
                text(&&*key_of(counter)),
                integer(&usage.time),
                text(&&*usage.before),
                text(&&*usage.after),
                (&counter.agent.as_bytes(), Type::BYTEA),
                (&counter.name.as_bytes(), Type::BYTEA),
            ],
        )
    }

    fn forget_usage(&self, counter: &Counter, until: i64) -> Result<()> {
        let statement = "DELETE FROM meld_usage WHERE key = $1 AND time <= $2";
        self.session.execute(statement, &[text(&&*key_of(counter)), integer(&until)])
    }

    /// The server looks after its own files. What is left to see is that every table is there.
    fn check_integrity(&self) -> Result<()> {
        self.session.run("SELECT 1 FROM meld_audit, meld_documents, meld_usage LIMIT 0")
    }

    fn commit(mut self: Box<Self>) -> Result<()> {
        self.is_over = true;
        self.session.run("COMMIT")
    }
}
