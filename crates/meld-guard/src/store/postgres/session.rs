//! One connection to PostgreSQL, on which nothing waits for ever.

use std::cell::Cell;
use std::error::Error as _;
use std::io;
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{FromSql, ToSql, Type};
use tokio_postgres::{Client, Row};

use crate::error::{Error, ErrorKind, Result};

/// Runs the connection on the caller's thread, while the caller waits for it.
pub(super) struct Driver(Option<Runtime>);

impl Driver {
    pub(super) fn new() -> io::Result<Driver> {
        Builder::new_current_thread().enable_all().build().map(|runtime| Driver(Some(runtime)))
    }

    pub(super) fn finish<T>(&self, timeout: Duration, work: impl Future<Output = T>) -> Option<T> {
        self.0.as_ref()?.block_on(async { tokio::time::timeout(timeout, work).await.ok() })
    }
}

impl Drop for Driver {
    /// A plain drop would wait for a hanging name lookup, and panic within another runtime.
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// One part of a round trip.
pub(super) enum Step {
    /// Statements that have no parameters, and give no rows.
    Script(String),
    /// One statement. It is not prepared, since a pooler may give each transaction another connection.
    Query(&'static str, Vec<Box<dyn Parameter>>),
}

/// A value that knows its type in PostgreSQL, so that no round trip is needed to ask for it.
pub(super) trait Parameter: ToSql + Sync {
    fn sql_type(&self) -> Type;
}

macro_rules! parameters {
    ($($sql:ident: $($rust:ty),+;)+) => {
        $($(impl Parameter for $rust {
            fn sql_type(&self) -> Type {
                Type::$sql
            }
        })+)+
    };
}

parameters! {
    INT4: i32;
    INT8: i64;
    TEXT: String, &'static str;
    BYTEA: Vec<u8>;
    INT4_ARRAY: Vec<i32>;
    INT8_ARRAY: Vec<i64>, Vec<Option<i64>>;
    TEXT_ARRAY: Vec<String>, Vec<&'static str>, Vec<Option<String>>, Option<Vec<String>>;
    BYTEA_ARRAY: Vec<Vec<u8>>, Vec<Option<Vec<u8>>>;
}

/// A [`Step::Query`] with these parameters.
macro_rules! query {
    ($text:expr $(, $parameter:expr)* $(,)?) => {
        $crate::store::postgres::session::Step::Query($text, vec![$(Box::new($parameter)),*])
    };
}
pub(super) use query;

pub(super) struct Session {
    client: Client,
    driver: Driver,
    name: String,
    /// For each round trip.
    pub(super) timeout: Cell<Duration>,
    /// An answer is overdue, so the state of the transaction is unknown.
    is_lost: Cell<bool>,
    /// The server has refused a write, as a standby does.
    is_read_only: Cell<bool>,
}

impl Session {
    pub(super) fn new(client: Client, driver: Driver, name: String, timeout: Duration) -> Session {
        let (is_lost, is_read_only) = Default::default();
        Session { client, driver, name, timeout: timeout.into(), is_lost, is_read_only }
    }

    pub(super) fn error(&self, kind: ErrorKind, detail: &str) -> Error {
        Error::of_store(kind, &self.name, detail)
    }

    pub(super) fn is_closed(&self) -> bool {
        // One more exchange lets the driver see that the server has ended the connection.
        !self.is_lost.get() && self.run("").is_err() && self.client.is_closed()
    }

    /// Whether another host might do better.
    pub(super) fn has_unfit_host(&self) -> bool {
        self.is_lost.get() || self.is_read_only.get()
    }

    fn ask<T>(&self, work: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>) -> Result<T> {
        let answer = if self.is_lost.get() { None } else { self.driver.finish(self.timeout.get(), work) };
        self.is_lost.set(answer.is_none());
        answer.ok_or_else(|| silent(&self.name))?.map_err(|error| {
            if error.code() == Some(&SqlState::READ_ONLY_SQL_TRANSACTION) {
                self.is_read_only.set(true);
            }
            explain(&error, &self.name)
        })
    }

    /// Runs statements that have no parameters.
    pub(super) fn run(&self, statements: &str) -> Result<()> {
        self.ask(self.client.batch_execute(statements))
    }

    /// Sends all steps before it waits for an answer, and gives the rows of each.
    ///
    /// They go out in order, since each is sent when it is first polled. If one cannot be sent, no later one is; and
    /// once one has failed, the server takes a `COMMIT` for a `ROLLBACK`.
    pub(super) fn round_trip(&self, steps: &[Step]) -> Result<Vec<Vec<Row>>> {
        let client = &self.client;
        self.ask(try_join_all(steps.iter().map(|step| async move {
            match step {
                Step::Script(text) => client.batch_execute(text).await.map(|()| Vec::new()),
                Step::Query(text, parameters) => {
                    let typed: Vec<(&(dyn ToSql + Sync), Type)> =
                        parameters.iter().map(|value| (&**value as _, value.sql_type())).collect();
                    client.query_typed(text, &typed).await
                }
            }
        })))
    }

    /// The rows of the last step.
    pub(super) fn rows(&self, steps: &[Step]) -> Result<Vec<Row>> {
        Ok(self.round_trip(steps)?.pop().unwrap_or_default())
    }

    pub(super) fn column<'row, T: FromSql<'row>>(&self, row: &'row Row, index: usize) -> Result<T> {
        row.try_get(index).map_err(|error| self.error(ErrorKind::Damaged, &error.to_string()))
    }

    /// A column of a query that gives one row.
    pub(super) fn single<'row, T: FromSql<'row>>(&self, rows: &'row [Row], index: usize) -> Result<T> {
        self.column(rows.first().ok_or_else(|| self.error(ErrorKind::Damaged, "a row is missing"))?, index)
    }
}

pub(super) fn silent(name: &str) -> Error {
    Error::of_store(ErrorKind::Unavailable, name, "the server does not answer")
}

pub(super) fn explain(error: &tokio_postgres::Error, name: &str) -> Error {
    let Some(refusal) = error.as_db_error() else {
        let cause = error.source().map_or(String::new(), |cause| format!(": {cause}"));
        return Error::of_store(ErrorKind::Unavailable, name, &format!("{error}{cause}"));
    };
    let kind = match *refusal.code() {
        SqlState::DISK_FULL => ErrorKind::Full,
        SqlState::READ_ONLY_SQL_TRANSACTION | SqlState::INSUFFICIENT_PRIVILEGE => ErrorKind::ReadOnly,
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
