//! One connection to PostgreSQL, on which nothing waits for ever.

use std::cell::Cell;
use std::error::Error as _;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, NoTls, Row};

use super::tls::{Mode, Tls};
use crate::error::{Error, ErrorKind, Result};
use crate::store::Visit;

/// The time for an answer, beyond the wait for the lock.
const ANSWER_TIME: Duration = Duration::from_secs(2);
/// A scan fetches twice as many rows each time, up to this many.
const MOST_ROWS: usize = 128;

pub(super) type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);
type Read<T> = fn(&Row) -> std::result::Result<T, tokio_postgres::Error>;

pub(super) struct Server {
    config: Config,
    tls: Tls,
    /// The host and the database. The URL is never shown, since it may hold a password.
    name: String,
    patience: Duration,
}

impl Server {
    pub(super) fn new(url: &str, wait: Duration) -> Result<Server> {
        let invalid =
            |cause: &str| Error::new(ErrorKind::InvalidLocation, format!("the store's URL {cause}"));
        let (mut tls, url) = Tls::take_from(url).map_err(|cause| invalid(&cause))?;
        let mut config: Config =
            url.parse().map_err(|_| invalid("cannot be read: check its port and options"))?;
        // As in libpq, a local socket needs no TLS.
        if !config.get_hosts().iter().any(|host| matches!(host, Host::Tcp(_))) {
            tls.mode = Mode::Disable;
        }
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        let host = match config.get_hosts().first().ok_or_else(|| invalid("names no host"))? {
            Host::Tcp(host) => host.clone(),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string(),
        };
        // The library ends the password at the first `@`, so the rest of it would be shown as the host.
        if host.contains('@') || config.get_dbname().is_some_and(|name| name.contains('@')) {
            return Err(invalid("has an `@` in its user or password, which must be written `%40`"));
        }
        let name = format!("postgres://{host}/{}", config.get_dbname().unwrap_or_default());
        Ok(Server { config, tls, name, patience: wait + ANSWER_TIME })
    }

    pub(super) fn connect(&self) -> Result<Session> {
        let unavailable =
            |cause: &dyn ToString| Error::of_store(ErrorKind::Unavailable, &self.name, &cause.to_string());
        let runtime =
            Builder::new_current_thread().enable_all().build().map_err(|error| unavailable(&error))?;
        let driver = Driver(Some(runtime));
        let client = driver.finish(self.patience, async {
            let (first, second) = match self.tls.mode {
                Mode::Disable => (SslMode::Disable, None),
                Mode::Allow => (SslMode::Disable, Some(SslMode::Require)),
                Mode::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
                Mode::VerifyCa | Mode::VerifyFull => (SslMode::Require, None),
            };
            match (self.attempt(first).await, second) {
                (Err(error), Some(second)) => self.attempt(second).await.map_err(|_| error),
                (result, _) => result,
            }
        });
        let client = client.ok_or_else(|| silent(&self.name))??;
        Ok(Session {
            client,
            driver,
            name: self.name.clone(),
            patience: self.patience,
            is_lost: Cell::new(false),
        })
    }

    async fn attempt(&self, mode: SslMode) -> Result<Client> {
        let failed = |error: tokio_postgres::Error| explain(&error, &self.name);
        let mut config = self.config.clone();
        config.ssl_mode(mode);
        if mode == SslMode::Disable {
            let (client, connection) = config.connect(NoTls).await.map_err(failed)?;
            tokio::spawn(connection);
            return Ok(client);
        }
        let tls = self
            .tls
            .connector()
            .map_err(|cause| Error::of_store(ErrorKind::Unavailable, &self.name, &cause))?;
        let (client, connection) = config.connect(tls).await.map_err(failed)?;
        tokio::spawn(connection);
        Ok(client)
    }
}

/// Runs the connection on the caller's thread, while the caller waits for it.
struct Driver(Option<Runtime>);

impl Driver {
    fn finish<T>(&self, patience: Duration, work: impl Future<Output = T>) -> Option<T> {
        self.0.as_ref()?.block_on(async { timeout(patience, work).await.ok() })
    }
}

impl Drop for Driver {
    /// A plain drop would wait for a hanging name lookup, and panic within another runtime.
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

pub(super) struct Session {
    client: Client,
    driver: Driver,
    name: String,
    patience: Duration,
    /// An answer is overdue, so the state of the transaction is unknown.
    is_lost: Cell<bool>,
}

impl Session {
    pub(super) fn error(&self, kind: ErrorKind, detail: &str) -> Error {
        Error::of_store(kind, &self.name, detail)
    }

    pub(super) fn is_closed(&self) -> bool {
        // One more exchange lets the driver see a farewell that the server has sent.
        !self.is_lost.get() && self.run("").is_err() && self.client.is_closed()
    }

    fn ask<T>(&self, work: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>) -> Result<T> {
        let answer = if self.is_lost.get() { None } else { self.driver.finish(self.patience, work) };
        self.is_lost.set(answer.is_none());
        answer.ok_or_else(|| silent(&self.name))?.map_err(|error| explain(&error, &self.name))
    }

    /// Runs statements that have no parameters.
    pub(super) fn run(&self, statements: &str) -> Result<()> {
        self.ask(self.client.batch_execute(statements))
    }

    pub(super) fn execute(&self, statement: &str, parameters: &[Parameter<'_>]) -> Result<()> {
        self.ask(self.client.execute_typed(statement, parameters)).map(drop)
    }

    fn read<T>(&self, row: &Row, read: Read<T>) -> Result<T> {
        read(row).map_err(|error| self.error(ErrorKind::Damaged, &error.to_string()))
    }

    pub(super) fn every<T>(
        &self,
        query: &str,
        parameters: &[Parameter<'_>],
        read: Read<T>,
    ) -> Result<Vec<T>> {
        self.ask(self.client.query_typed(query, parameters))?.iter().map(|row| self.read(row, read)).collect()
    }

    pub(super) fn first<T>(
        &self,
        query: &str,
        parameters: &[Parameter<'_>],
        read: Read<T>,
    ) -> Result<Option<T>> {
        Ok(self.every(query, parameters, read)?.into_iter().next())
    }

    /// Visits rows in batches. The query's first column orders them, and it goes on after the value `$1`.
    pub(super) fn scan<T>(
        &self,
        query: &str,
        mut after: i64,
        others: &[Parameter<'_>],
        read: Read<T>,
        visit: Visit<'_, T>,
    ) -> Result<()> {
        let mut count = 1;
        loop {
            let parameters = [&[(&after as &(dyn ToSql + Sync), Type::INT8)], others].concat();
            let rows = self.ask(self.client.query_typed(&format!("{query} LIMIT {count}"), &parameters))?;
            for row in &rows {
                after = self.read(row, |row| row.try_get(0))?;
                if !visit(self.read(row, read)?)? {
                    return Ok(());
                }
            }
            if rows.len() < count {
                return Ok(());
            }
            count = MOST_ROWS.min(2 * count);
        }
    }
}

fn silent(name: &str) -> Error {
    Error::of_store(ErrorKind::Unavailable, name, "the server does not answer")
}

fn explain(error: &tokio_postgres::Error, name: &str) -> Error {
    let Some(refusal) = error.as_db_error() else {
        let cause = error.source().map_or(String::new(), |cause| format!(": {cause}"));
        return Error::of_store(ErrorKind::Unavailable, name, &format!("{error}{cause}"));
    };
    let kind = match *refusal.code() {
        SqlState::DISK_FULL => ErrorKind::Full,
        SqlState::READ_ONLY_SQL_TRANSACTION => ErrorKind::ReadOnly,
        SqlState::LOCK_NOT_AVAILABLE => ErrorKind::Locked,
        // Our statements are fixed, so a missing table or a clash is damage.
        SqlState::UNDEFINED_TABLE
        | SqlState::UNDEFINED_COLUMN
        | SqlState::DUPLICATE_TABLE
        | SqlState::UNIQUE_VIOLATION
        | SqlState::DATA_CORRUPTED
        | SqlState::INDEX_CORRUPTED => ErrorKind::Damaged,
        _ => ErrorKind::Unavailable,
    };
    Error::of_store(kind, name, refusal.message())
}
