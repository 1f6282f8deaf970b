//! Where records, approvals and counts are kept. A database needs to offer only [`Transaction`].

mod file;
#[cfg(feature = "postgres")]
mod postgres;
mod sqlite;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, ErrorKind, Result};
use crate::time::Time;

/// A smaller shift, in milliseconds, is left out. So a call that does not wait has just the time that it was given.
const LEAST_SHIFT: i64 = 50;

/// The words that start the parts of libpq's `host=… dbname=…`, and of its like in .NET.
const CONNECTION_KEYS: [&str; 11] = [
    "host", "hostaddr", "port", "dbname", "user", "password", "sslmode", "service", "server", "database",
    "username",
];

/// The guard's memory. Any number of processes may share one.
///
/// It is opened, and made if need be, on first use; so a store that cannot be opened is one more
/// reason to deny a call, and is tried again for the next.
pub struct Store {
    location: Location,
    options: Options,
    database: Option<Box<dyn Database>>,
}

enum Location {
    Folder(PathBuf),
    #[cfg(feature = "postgres")]
    Postgres(String),
    /// Some other way to name a database. Taken for a folder, it would give each machine of a fleet limits of its own.
    Refused(Error),
}

impl Location {
    fn of(location: PathBuf) -> Location {
        let text = location.to_str().unwrap_or_default();
        let is_key = |part: &str| {
            part.split_once('=')
                .is_some_and(|(key, _)| CONNECTION_KEYS.iter().any(|it| key.trim().eq_ignore_ascii_case(it)))
        };
        if !text.starts_with(['/', '.'])
            && !text.contains("://")
            && (is_key(text) || text.split([' ', ';']).any(is_key))
        {
            // The text is not quoted, since it may hold a password.
            let message = "the store is named by `KEY=VALUE` pairs, which is neither a folder nor a URL";
            return Location::Refused(Error::new(ErrorKind::InvalidLocation, message));
        }
        let is_scheme =
            |scheme: &&str| scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
        // `pathlib` and its like fold the two slashes into one.
        let scheme = text.trim_start().split_once(":/").map(|(scheme, _)| scheme).filter(is_scheme);
        match scheme.or(text.starts_with("jdbc:").then_some("jdbc")) {
            None => Location::Folder(location),
            #[cfg(feature = "postgres")]
            Some("postgres" | "postgresql") => Location::Postgres(text.trim().to_owned()),
            Some(scheme) => Location::Refused(Error::new(
                ErrorKind::InvalidLocation,
                format!("this build has no store for a `{scheme}:` URL"),
            )),
        }
    }

    fn open(&self, options: Options) -> Result<Box<dyn Database>> {
        Ok(match self {
            Location::Folder(folder) => Box::new(sqlite::Sqlite::open(folder, options)?),
            #[cfg(feature = "postgres")]
            Location::Postgres(url) => Box::new(postgres::Postgres::open(url, options)?),
            Location::Refused(error) => return Err(error.clone()),
        })
    }
}

#[derive(Clone, Copy)]
struct Options {
    is_quick: bool,
    has_own_clock: bool,
    wait: Duration,
}

impl Store {
    /// The store in a folder, or with the feature `postgres` at a `postgres://` URL. Each commit is flushed to
    /// the disk. Using it blocks the thread, so async code must do so on one that may block.
    pub fn new(location: impl Into<PathBuf>) -> Store {
        let options = Options { is_quick: false, has_own_clock: true, wait: Duration::from_secs(5) };
        Store { location: Location::of(location.into()), options, database: None }
    }

    /// Flushes a folder only now and then, which suits a process that lives for one call. Commits still outlive
    /// a killed process, but the last ones may not outlive a power cut.
    #[must_use]
    pub fn quick(mut self) -> Store {
        self.options.is_quick = true;
        self
    }

    /// Takes each call's time as it is given, however long the store took. For tests that move a clock by hand.
    #[doc(hidden)]
    #[must_use]
    pub fn with_given_times(mut self) -> Store {
        self.options.has_own_clock = false;
        self
    }

    /// Sets how long to wait for another process's transaction. The default is 5 seconds.
    #[must_use]
    pub fn wait(mut self, wait: Duration) -> Store {
        self.options.wait = wait;
        self
    }

    /// The folder, if it is in one.
    pub fn folder(&self) -> Option<&Path> {
        if let Location::Folder(folder) = &self.location { Some(folder) } else { None }
    }

    /// Whether the store has ever been used. It may be damaged all the same.
    pub fn exists(&self) -> Result<bool> {
        match &self.location {
            Location::Folder(folder) => Ok(file::StoreFile::in_folder(folder).has_been_made()),
            #[cfg(feature = "postgres")]
            Location::Postgres(url) => postgres::has_been_made(url, self.options),
            Location::Refused(error) => Err(error.clone()),
        }
    }

    /// Runs `work` while no other process writes, and keeps either all of its changes or none.
    pub(crate) fn write<T>(&mut self, work: impl FnOnce(&dyn Transaction) -> Result<T>) -> Result<T> {
        self.run(Access::Write, work)
    }

    /// Like [`Store::write`], for work that its caller has timed `now`. `work` gets that time moved on by the wait for
    /// the lock, and by how far the database's clock is from this machine's, so that a fleet has one clock.
    pub(crate) fn write_at<T>(
        &mut self,
        now: SystemTime,
        work: impl FnOnce(&dyn Transaction, Time) -> Result<T>,
    ) -> Result<T> {
        let (entered, has_own_clock) = (Time::from(SystemTime::now()), self.options.has_own_clock);
        self.write(|store| {
            let shift = store.locked_at().0 - entered.0;
            let shift = if !has_own_clock || shift.abs() < LEAST_SHIFT { 0 } else { shift };
            work(store, Time((Time::from(now).0 + shift).max(0)).after(Duration::ZERO))
        })
    }

    /// Runs `work` on one state of the store, without holding up writers.
    pub(crate) fn read<T>(&mut self, work: impl FnOnce(&dyn Transaction) -> Result<T>) -> Result<T> {
        self.run(Access::Read, work)
    }

    fn run<T>(&mut self, access: Access, work: impl FnOnce(&dyn Transaction) -> Result<T>) -> Result<T> {
        let database = match &mut self.database {
            Some(database) => database,
            closed => closed.insert(self.location.open(self.options)?),
        };
        let result = database.begin(access).and_then(|transaction| {
            let result = work(&*transaction)?;
            transaction.commit().map(|()| result)
        });
        // The next use then sees a store that has been mended in the meantime.
        if result.as_ref().is_err_and(|error| {
            matches!(error.kind(), ErrorKind::Damaged | ErrorKind::ReadOnly | ErrorKind::Unavailable)
        }) {
            self.database = None;
        }
        result
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
}

trait Database: Send {
    fn begin(&mut self, access: Access) -> Result<Box<dyn Transaction + '_>>;
}

/// A family of documents.
#[derive(Clone, Copy)]
pub(crate) enum Shelf {
    /// The end of the audit chain.
    Head,
    /// Held calls, by id.
    Approvals,
    /// The id of the latest approval that is not used up, by the call's fingerprint.
    Held,
    /// Paused agents, by name.
    Pauses,
    /// How often the style gate has denied, by agent, task and action.
    StyleDenials,
    /// Proposed corrections, by id.
    Proposals,
    /// How far a counter is ahead of the clock, by counter.
    Leads,
}

impl Shelf {
    fn name(self) -> &'static str {
        match self {
            Shelf::Head => "head",
            Shelf::Approvals => "approvals",
            Shelf::Held => "held",
            Shelf::Pauses => "pauses",
            Shelf::StyleDenials => "style-denials",
            Shelf::Proposals => "proposals",
            Shelf::Leads => "leads",
        }
    }
}

/// One link of the audit chain.
pub(crate) struct Link {
    pub(crate) number: u64,
    pub(crate) body: String,
    pub(crate) hash: String,
}

impl Link {
    fn new(number: i64, body: String, hash: String) -> Link {
        // A negative number can only be an edit, and reads as a gap in the chain.
        Link { number: number.max(0).unsigned_abs(), body, hash }
    }
}

/// How a scan goes through the chain.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    OldestFirst,
    /// Down from below this number.
    NewestBefore(i64),
}

/// What one check counts for one agent.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Counter {
    pub(crate) agent: String,
    pub(crate) name: String,
}

/// A counter's running total before and after one millisecond, as decimals. The sum of any window
/// is then the difference of two rows, however many lie between them.
pub(crate) struct Usage {
    pub(crate) time: i64,
    pub(crate) before: String,
    pub(crate) after: String,
}

/// Says whether a scan should go on.
pub(crate) type Visit<'a, T> = &'a mut dyn FnMut(T) -> Result<bool>;

/// All that the guard asks of a database. Dropping it undoes its changes.
pub(crate) trait Transaction {
    /// The time on the database's clock at which a writer got its lock.
    fn locked_at(&self) -> Time {
        SystemTime::now().into()
    }

    fn append(&self, link: &Link) -> Result<()>;
    fn links(&self, order: Order, visit: Visit<'_, Link>) -> Result<()>;

    fn document(&self, shelf: Shelf, key: &str) -> Result<Option<String>>;
    /// `None` removes it.
    fn set_document(&self, shelf: Shelf, key: &str, text: Option<&str>) -> Result<()>;
    /// The one that was added last comes first.
    fn documents(&self, shelf: Shelf, visit: Visit<'_, String>) -> Result<()>;

    fn counters(&self) -> Result<Vec<Counter>>;
    fn last_usage(&self, counter: &Counter) -> Result<Option<Usage>>;
    /// Oldest first.
    fn usage_after(&self, counter: &Counter, time: i64, visit: Visit<'_, Usage>) -> Result<()>;
    /// Adds a row, or moves the `after` of the row that has this time.
    fn set_usage(&self, counter: &Counter, usage: &Usage) -> Result<()>;
    fn forget_usage(&self, counter: &Counter, until: i64) -> Result<()>;

    /// Reads all of the database's own structure.
    fn check_integrity(&self) -> Result<()>;
    fn commit(self: Box<Self>) -> Result<()>;
}

impl dyn Transaction + '_ {
    pub(crate) fn get<T: DeserializeOwned>(&self, shelf: Shelf, key: &str) -> Result<Option<T>> {
        Ok(self.document(shelf, key)?.map(|text| serde_json::from_str(&text)).transpose()?)
    }

    pub(crate) fn put(&self, shelf: Shelf, key: &str, value: &impl Serialize) -> Result<()> {
        self.set_document(shelf, key, Some(&serde_json::to_string(value)?))
    }

    /// In the order in which they were added.
    pub(crate) fn all<T: DeserializeOwned>(&self, shelf: Shelf) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.documents(shelf, &mut |text| {
            all.push(serde_json::from_str(&text)?);
            Ok(true)
        })?;
        all.reverse();
        Ok(all)
    }
}
