//! The store in SQLite, with a write-ahead log.

use std::cell::Cell;
use std::path::Path;

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, OpenFlags, Params, Row, TransactionBehavior};

use super::file::{Stamp, StoreFile};
use super::{Access, Counter, Database, Link, Options, Order, Shelf, Transaction, Usage, Visit};
use crate::error::{Error, ErrorKind, Result};

/// Each entry takes the schema to the next version. Add to the end, and never edit one.
///
/// `seal` is written once, so its page always comes from the main file: reading it shows damage there
/// that newer pages in the log would hide.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE audit (number INTEGER PRIMARY KEY, body TEXT NOT NULL, hash TEXT NOT NULL);
    CREATE TABLE documents (shelf TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (shelf, key));
    CREATE TABLE usage (agent TEXT, counter TEXT, time INTEGER, before TEXT NOT NULL, after TEXT NOT NULL,
        PRIMARY KEY (agent, counter, time)) WITHOUT ROWID;
    CREATE TABLE seal (product TEXT NOT NULL);
    INSERT INTO seal VALUES ('meld');
"];

/// A process that opens the store alone reads the whole log, so a quick store folds it in at this size.
const LONGEST_LOG: u64 = 256 << 10;

pub(super) struct Sqlite {
    connection: Connection,
    file: StoreFile,
    stamp: Stamp,
    is_quick: bool,
    is_damaged: Cell<bool>,
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)
}

fn version(connection: &Connection) -> rusqlite::Result<usize> {
    connection
        .query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0))
        .map(|version| version as usize)
}

fn migrate(connection: &mut Connection) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for (done, migration) in MIGRATIONS.iter().enumerate().skip(version(&transaction)?) {
        transaction.execute_batch(&format!("{migration} PRAGMA user_version = {};", done + 1))?;
    }
    transaction.commit()
}

impl Sqlite {
    pub(super) fn open(folder: &Path, options: Options) -> Result<Sqlite> {
        let file = StoreFile::in_folder(folder);
        file.ensure(|draft| {
            let mut connection = connect(draft)?;
            // A call changes about six pages, and each is written and flushed whole.
            connection.execute_batch("PRAGMA page_size = 1024; PRAGMA journal_mode = MEMORY")?;
            migrate(&mut connection)?;
            connection.execute_batch("PRAGMA journal_mode = WAL")
        })?;
        let stamp = file.stamp()?;
        let failed = |error: rusqlite::Error| file.sqlite_error(&error);
        let mut connection = connect(&file.path).map_err(failed)?;
        // Until the file is known to be sound, closing must not write to it.
        connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map_err(failed)?;
        connection.busy_timeout(options.wait).map_err(failed)?;
        let flushing =
            if options.is_quick { "PRAGMA synchronous = NORMAL" } else { "PRAGMA synchronous = FULL" };
        connection.execute_batch(flushing).map_err(failed)?;
        match version(&connection).map_err(failed)? {
            0 => return Err(file.damaged("it is not a MELD store")),
            found if found > MIGRATIONS.len() => {
                let detail = format!("its schema is {found}, and this one knows {}", MIGRATIONS.len());
                return Err(file.error(ErrorKind::TooNew, &detail));
            }
            found if found < MIGRATIONS.len() => migrate(&mut connection).map_err(failed)?,
            _ => {}
        }
        let sqlite =
            Sqlite { connection, file, stamp, is_quick: options.is_quick, is_damaged: Cell::new(false) };
        sqlite.check_seal()?;
        Ok(sqlite)
    }

    fn note(&self, error: Error) -> Error {
        self.is_damaged.set(self.is_damaged.get() || error.kind() == ErrorKind::Damaged);
        error
    }

    fn failed(&self, error: &rusqlite::Error) -> Error {
        self.note(self.file.sqlite_error(error))
    }

    fn check_seal(&self) -> Result<()> {
        let seal: Option<String> = self.first("SELECT product FROM seal", [], |row| row.get(0))?;
        seal.map(drop).ok_or_else(|| self.note(self.file.damaged("it is not a MELD store")))
    }

    /// Notices what has happened to the file since the last transaction.
    fn check_file(&mut self) -> Result<()> {
        let stamp = self.file.stamp().map_err(|error| self.note(error))?;
        if stamp.identity != self.stamp.identity || stamp.length < self.stamp.length {
            return Err(self.note(self.file.damaged("the file was cut or replaced while in use")));
        }
        if stamp != self.stamp {
            self.connection.release_memory().map_err(|error| self.failed(&error))?;
            self.check_seal()?;
            self.stamp = stamp;
        }
        Ok(())
    }

    fn execute(&self, statement: &str, parameters: impl Params) -> Result<()> {
        let done = self.connection.prepare_cached(statement).and_then(|mut ready| ready.execute(parameters));
        done.map(drop).map_err(|error| self.failed(&error))
    }

    fn scan<T>(
        &self,
        query: &str,
        parameters: impl Params,
        read: fn(&Row<'_>) -> rusqlite::Result<T>,
        visit: Visit<'_, T>,
    ) -> Result<()> {
        let mut ready = self.connection.prepare_cached(query).map_err(|error| self.failed(&error))?;
        for row in ready.query_map(parameters, read).map_err(|error| self.failed(&error))? {
            if !visit(row.map_err(|error| self.failed(&error))?)? {
                break;
            }
        }
        Ok(())
    }

    fn first<T>(
        &self,
        query: &str,
        parameters: impl Params,
        read: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        let mut first = None;
        self.scan(query, parameters, read, &mut |row| {
            first = Some(row);
            Ok(false)
        })?;
        Ok(first)
    }

    fn every<T>(
        &self,
        query: &str,
        parameters: impl Params,
        read: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.scan(query, parameters, read, &mut |row| {
            rows.push(row);
            Ok(true)
        })?;
        Ok(rows)
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        let is_due = !self.is_quick || self.file.log_length() > LONGEST_LOG;
        if is_due && !self.is_damaged.get() && self.check_file().is_ok() {
            // If this fails the log stays, and nothing is lost.
            let _ = self.connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false);
        }
    }
}

impl Database for Sqlite {
    fn begin(&mut self, access: Access) -> Result<Box<dyn Transaction + '_>> {
        self.check_file()?;
        // The system would let root, or a handle that is already open, write all the same.
        if access == Access::Write && self.stamp.is_read_only {
            return Err(self.file.error(ErrorKind::ReadOnly, "nobody has permission to write it"));
        }
        self.execute(if access == Access::Write { "BEGIN IMMEDIATE" } else { "BEGIN" }, [])?;
        Ok(Box::new(Open(self)))
    }
}

struct Open<'a>(&'a Sqlite);

impl Drop for Open<'_> {
    fn drop(&mut self) {
        if !self.0.connection.is_autocommit() {
            // If this fails, so does the next `BEGIN`.
            let _ = self.0.execute("ROLLBACK", []);
        }
    }
}

fn usage(row: &Row<'_>) -> rusqlite::Result<Usage> {
    Ok(Usage { time: row.get(0)?, before: row.get(1)?, after: row.get(2)? })
}

impl Transaction for Open<'_> {
    fn append(&self, link: &Link) -> Result<()> {
        self.0.execute("INSERT INTO audit VALUES (?, ?, ?)", (link.number as i64, &link.body, &link.hash))
    }

    fn links(&self, order: Order, visit: Visit<'_, Link>) -> Result<()> {
        let (bound, clause) = match order {
            Order::OldestFirst => (i64::MIN, ">= ? ORDER BY number"),
            Order::NewestBefore(number) => (number, "< ? ORDER BY number DESC"),
        };
        let query = format!("SELECT number, body, hash FROM audit WHERE number {clause}");
        self.0.scan(&query, [bound], |row| Ok(Link::new(row.get(0)?, row.get(1)?, row.get(2)?)), visit)
    }

    fn document(&self, shelf: Shelf, key: &str) -> Result<Option<String>> {
        let query = "SELECT body FROM documents WHERE shelf = ? AND key = ?";
        self.0.first(query, (shelf.name(), key), |row| row.get(0))
    }

    fn set_document(&self, shelf: Shelf, key: &str, text: Option<&str>) -> Result<()> {
        let Some(text) = text else {
            return self.0.execute("DELETE FROM documents WHERE shelf = ? AND key = ?", (shelf.name(), key));
        };
        let statement =
            "INSERT INTO documents VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body";
        self.0.execute(statement, (shelf.name(), key, text))
    }

    fn documents(&self, shelf: Shelf, visit: Visit<'_, String>) -> Result<()> {
        // The `+` keeps SQLite from the index on shelves, after which it would sort all the bodies.
        let query = "SELECT body FROM documents WHERE +shelf = ? ORDER BY rowid DESC";
        self.0.scan(query, [shelf.name()], |row| row.get(0), visit)
    }

    fn counters(&self) -> Result<Vec<Counter>> {
        let query = "SELECT DISTINCT agent, counter FROM usage ORDER BY agent, counter";
        self.0.every(query, [], |row| Ok(Counter { agent: row.get(0)?, name: row.get(1)? }))
    }

    fn last_usage(&self, counter: &Counter) -> Result<Option<Usage>> {
        let query = "SELECT time, before, after FROM usage WHERE agent = ? AND counter = ? ORDER BY time DESC LIMIT 1";
        self.0.first(query, (&counter.agent, &counter.name), usage)
    }

    fn usage_after(&self, counter: &Counter, time: i64, visit: Visit<'_, Usage>) -> Result<()> {
        let query = "SELECT time, before, after FROM usage WHERE agent = ? AND counter = ? AND time > ? ORDER BY time";
        self.0.scan(query, (&counter.agent, &counter.name, time), usage, visit)
    }

    fn set_usage(&self, counter: &Counter, usage: &Usage) -> Result<()> {
        let statement =
            "INSERT INTO usage VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET after = excluded.after";
        self.0.execute(statement, (&counter.agent, &counter.name, usage.time, &usage.before, &usage.after))
    }

    fn forget_usage(&self, counter: &Counter, until: i64) -> Result<()> {
        let statement = "DELETE FROM usage WHERE agent = ? AND counter = ? AND time <= ?";
        self.0.execute(statement, (&counter.agent, &counter.name, until))
    }

    fn check_integrity(&self) -> Result<()> {
        let report: Option<String> = self.0.first("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        match report.as_deref() {
            Some("ok") => Ok(()),
            fault => Err(self.0.note(self.0.file.damaged(&fault.unwrap_or_default().replace('\n', " ")))),
        }
    }

    fn commit(self: Box<Self>) -> Result<()> {
        self.0.execute("COMMIT", [])
    }
}
