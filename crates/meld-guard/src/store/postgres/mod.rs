//! The store in PostgreSQL. Writers lock only the counters and approvals that they touch.

mod cache;
mod chain;
mod columns;
mod locks;
mod schema;
mod server;
mod session;
mod tls;
mod transaction;

use std::sync::Arc;
use std::time::Duration;

pub(super) use server::Server;
use session::{Session, Step};
use tokio_postgres::Row;
use transaction::PostgresTransaction;

use super::database::{Database, Options, Transaction, Write};
use crate::error::{ErrorKind, Result};

pub(super) struct Postgres {
    server: Arc<Server>,
    session: Session,
    /// Which of the server's hosts the session is with.
    host: usize,
    wait: Duration,
}

/// Whether the database has the store's tables.
pub(super) fn has_been_made(server: &Server, options: Options) -> Result<bool> {
    schema::has_seal(&server.connect(options.wait)?.0)
}

impl Postgres {
    pub(super) fn open(server: Arc<Server>, options: Options) -> Result<Postgres> {
        let (session, host) = server.connect(options.wait)?;
        let postgres = Postgres { server, session, host, wait: options.wait };
        schema::migrate(&postgres.session).map(|()| postgres)
    }

    /// Sends the first round trip of a transaction, and undoes it if it fails.
    fn begin(&mut self, steps: &[Step]) -> Result<Vec<Vec<Row>>> {
        if self.server.is_current(self.host) {
            let begun = self.session.round_trip(steps);
            // The server may have restarted since the last call. Nothing has been done yet, so this is safe to repeat.
            if begun.is_ok() || !self.session.is_closed() {
                return self.undo_on_error(begun);
            }
        }
        (self.session, self.host) = self.server.connect(self.wait)?;
        schema::migrate(&self.session)?;
        self.undo_on_error(self.session.round_trip(steps))
    }

    fn undo_on_error<T>(&self, result: Result<T>) -> Result<T> {
        if result.is_err() {
            // If this fails the session is closed, which undoes the changes too.
            let _ = self.session.run("ROLLBACK");
        }
        result
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if self.session.has_unfit_host() {
            self.server.pass_over(self.host);
        }
    }
}

impl Database for Postgres {
    fn begin_read(&mut self) -> Result<Box<dyn Transaction + '_>> {
        let rows = self.begin(&PostgresTransaction::start_of_read())?;
        Ok(Box::new(PostgresTransaction::for_read(&self.session, &rows)?))
    }

    fn begin_write(&mut self, write: &Write<'_>) -> Result<Box<dyn Transaction + '_>> {
        let rows = self.begin(&PostgresTransaction::start_of_write(write, self.wait))?;
        Ok(Box::new(PostgresTransaction::for_write(&self.session, write, &rows)?))
    }

    fn extend_chain(&mut self, last: u64, timeout: Duration) -> Result<()> {
        match self.undo_on_error(chain::extend(&self.session, last, timeout)) {
            Err(error) if matches!(error.kind(), ErrorKind::Locked | ErrorKind::ReadOnly) => Ok(()),
            result => result,
        }
    }
}
