//! The store in SQLite, with a write-ahead log. Writers take turns, so each adds its records to the chain itself.

mod connection;
mod file;
mod schema;
mod transaction;

use std::path::Path;
use std::time::{Duration, SystemTime};

pub(super) use connection::Sqlite;
use transaction::SqliteTransaction;

use super::database::{Database, Transaction, Write};
use crate::error::Result;

pub(super) fn has_been_made(folder: &Path) -> bool {
    file::StoreFile::in_folder(folder).has_been_made()
}

impl Database for Sqlite {
    fn begin_read(&mut self) -> Result<Box<dyn Transaction + '_>> {
        self.begin(false)?;
        Ok(Box::new(SqliteTransaction::new(self, SystemTime::now().into())))
    }

    fn begin_write(&mut self, write: &Write<'_>) -> Result<Box<dyn Transaction + '_>> {
        self.begin(true)?;
        Ok(Box::new(SqliteTransaction::new(self, write.clock.at(SystemTime::now().into()))))
    }

    fn extend_chain(&mut self, _last: u64, _timeout: Duration) -> Result<()> {
        Ok(())
    }
}
