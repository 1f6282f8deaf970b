//! One connection to the file, which notices damage to it.

use std::cell::Cell;
use std::path::Path;

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row};

use super::file::{Stamp, StoreFile};
use super::schema::{MIGRATIONS, migrate, version};
use crate::error::{Error, ErrorKind, Result};
use crate::store::database::Options;

/// The log is folded into the file at so many pages. A busy agent changes the same few again and again, and each is
/// copied only once for each fold.
const LOG_PAGES: u64 = 8_192;
/// A log that a long read has let grow is cut back to this.
const MAX_IDLE_LOG: u64 = 10 << 20;
/// A process that opens the store alone reads the whole log, so a quick store folds it in at this size.
const MAX_QUICK_LOG: u64 = 256 << 10;

pub(in crate::store) struct Sqlite {
    pub(super) connection: Connection,
    file: StoreFile,
    stamp: Stamp,
    is_quick: bool,
    is_damaged: Cell<bool>,
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)
}

impl Sqlite {
    pub(in crate::store) fn open(folder: &Path, options: Options) -> Result<Sqlite> {
        let file = StoreFile::in_folder(folder);
        file.ensure(|draft| {
            let mut connection = connect(draft)?;
            // A call changes about nine pages, and each is written and flushed whole.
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
        let (flushing, pages) = if options.is_quick { ("NORMAL", 1_000) } else { ("FULL", LOG_PAGES) };
        let settings = format!(
            "PRAGMA synchronous = {flushing}; PRAGMA wal_autocheckpoint = {pages}; PRAGMA journal_size_limit = {MAX_IDLE_LOG}"
        );
        connection.execute_batch(&settings).map_err(failed)?;
        connection.set_prepared_statement_cache_capacity(64);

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

    pub(super) fn begin(&mut self, is_write: bool) -> Result<()> {
        self.check_file()?;
        // The system would let root, or a handle that is already open, write all the same.
        if is_write && self.stamp.is_read_only {
            return Err(self.file.error(ErrorKind::ReadOnly, "nobody has permission to write it"));
        }
        self.execute(if is_write { "BEGIN IMMEDIATE" } else { "BEGIN" }, []).map(drop)
    }

    pub(super) fn check_integrity(&self) -> Result<()> {
        let report: Option<String> = self.first("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        match report.as_deref() {
            Some("ok") => Ok(()),
            fault => Err(self.note(self.file.damaged(&fault.unwrap_or_default().replace('\n', " ")))),
        }
    }

    /// Gives how many rows it changed.
    pub(super) fn execute(&self, statement: &str, parameters: impl Params) -> Result<usize> {
        let done = self.connection.prepare_cached(statement).and_then(|mut ready| ready.execute(parameters));
        done.map_err(|error| self.failed(&error))
    }

    pub(super) fn first<T>(&self, query: &str, parameters: impl Params, read: Read<T>) -> Result<Option<T>> {
        let row =
            self.connection.prepare_cached(query).and_then(|mut ready| ready.query_row(parameters, read));
        row.optional().map_err(|error| self.failed(&error))
    }

    pub(super) fn every<T>(&self, query: &str, parameters: impl Params, read: Read<T>) -> Result<Vec<T>> {
        let ready = self.connection.prepare_cached(query);
        let rows = ready.and_then(|mut ready| ready.query_map(parameters, read)?.collect());
        rows.map_err(|error| self.failed(&error))
    }
}

type Read<T> = fn(&Row<'_>) -> rusqlite::Result<T>;

impl Drop for Sqlite {
    fn drop(&mut self) {
        let is_due = !self.is_quick || self.file.log_length() > MAX_QUICK_LOG;
        if is_due && !self.is_damaged.get() && self.check_file().is_ok() {
            // If these fail the log stays, and nothing is lost. Only the last connection to close removes it.
            let _ = self.connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
            let _ = self.connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false);
        }
    }
}
