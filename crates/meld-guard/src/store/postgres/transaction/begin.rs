//! The first round trip of a transaction: it locks, draws record numbers, and reads ahead.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, SystemTime};

use tokio_postgres::Row;

use crate::digest::sha256;
use crate::error::Result;
use crate::store::database::{Collection, Locking, RULES, Usage, Write, unsigned};
use crate::store::postgres::cache::{Cache, KnownUsage};
use crate::store::postgres::locks;
use crate::store::postgres::schema::check_version;
use crate::store::postgres::session::{Session, Step, query};
use crate::time::{Clock, Time};

pub(in crate::store::postgres) struct PostgresTransaction<'a> {
    pub(super) session: &'a Session,
    pub(super) now: Time,
    pub(super) cache: RefCell<Cache>,
    /// Drawn and not yet used, the lowest first.
    pub(super) numbers: RefCell<VecDeque<u64>>,
    /// The places of the scopes that are locked.
    pub(super) locked: BTreeSet<usize>,
    pub(super) is_over: Cell<bool>,
}

impl<'a> PostgresTransaction<'a> {
    fn new(session: &'a Session) -> PostgresTransaction<'a> {
        let (cache, numbers, locked, is_over) = Default::default();
        PostgresTransaction { session, now: SystemTime::now().into(), cache, numbers, locked, is_over }
    }

    pub(in crate::store::postgres) fn start_of_read() -> [Step; 2] {
        let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
        [Step::Script(begin.to_owned()), query!("SELECT max(version) FROM meld_seal")]
    }

    /// `rows` are the answers to [`PostgresTransaction::start_of_read`].
    pub(in crate::store::postgres) fn for_read(
        session: &'a Session,
        rows: &[Vec<Row>],
    ) -> Result<PostgresTransaction<'a>> {
        let transaction = PostgresTransaction::new(session);
        check_version(session, session.single(&rows[1], 0)?)?;
        Ok(transaction)
    }

    /// All writers share the lock on `meld_seal`. It keeps a migration out, and shows who may have drawn a number.
    pub(in crate::store::postgres) fn start_of_write(write: &Write<'_>, wait: Duration) -> Vec<Step> {
        let Write { scopes, locking, clock: Clock { given, started, min_shift } } = *write;
        let mut steps =
            vec![Step::Script(format!("{}; LOCK meld_seal IN ROW SHARE MODE", locks::begin(wait)))];
        match locking {
            Locking::Command => steps.extend([locks::wait_for_scopes(scopes), locks::draw_numbers(0)]),
            Locking::Calls => {
                steps.extend([locks::wait_for_scopes(scopes), locks::draw_numbers(scopes.len())])
            }
            Locking::UncontendedCalls => steps.push(locks::try_scopes(scopes)),
        }
        let counters: BTreeSet<_> = scopes.iter().flat_map(|scope| &scope.counters).collect();
        let (keys, windows): (Vec<String>, Vec<Option<i64>>) =
            counters.iter().map(|it| (it.key(), it.window())).unzip();
        let documents =
            scopes.iter().flat_map(|scope| &scope.documents).map(|(collection, key)| (*collection, &**key));
        let documents: BTreeSet<(Collection, &str)> = documents.chain([(Collection::Trail, RULES)]).collect();
        let (shelves, hashes): (Vec<&str>, Vec<String>) =
            documents.iter().map(|(collection, key)| (collection.name(), sha256(&[key]))).unzip();
        steps.push(query!(
            "SELECT * FROM meld_read_usage($1, $2, $3, $4, $5)",
            keys,
            windows,
            given.0,
            started.0,
            min_shift
        ));
        steps.push(query!("SELECT * FROM meld_read_documents($1, $2)", shelves, hashes));
        steps
    }

    /// `rows` are the answers to [`PostgresTransaction::start_of_write`].
    pub(in crate::store::postgres) fn for_write(
        session: &'a Session,
        write: &Write<'_>,
        rows: &[Vec<Row>],
    ) -> Result<PostgresTransaction<'a>> {
        let mut transaction = PostgresTransaction::new(session);
        let [documents, usage, drawn] = [1, 2, 3].map(|back| &rows[rows.len() - back]);
        // A later version may have migrated the tables while this one was running.
        check_version(session, session.single(documents, 0)?)?;
        transaction.now = write.clock.at(Time(session.single(documents, 1)?));
        let (cache, numbers) = (transaction.cache.get_mut(), transaction.numbers.get_mut());
        cache.last_time = Some(session.single::<Option<i64>>(documents, 2)?.map(Time));
        for row in drawn {
            transaction.locked.insert(session.column::<i32>(row, 0)? as usize);
            numbers.push_back(unsigned(session.column(row, 1)?));
        }
        numbers.make_contiguous().sort_unstable();
        for row in documents {
            cache
                .documents
                .insert((session.column(row, 3)?, session.column(row, 4)?), session.column(row, 5)?);
        }
        for row in usage {
            let known = KnownUsage {
                after: session.column::<Option<i64>>(row, 1)?.unwrap_or(i64::MAX),
                last: usage_at(session, row, 2)?,
                first: usage_at(session, row, 5)?,
            };
            cache.usage.insert(session.column(row, 0)?, known);
        }
        Ok(transaction)
    }
}

/// The three columns from `start` on, unless they are null.
pub(super) fn usage_at(session: &Session, row: &Row, start: usize) -> Result<Option<Usage>> {
    let Some(time) = session.column(row, start)? else { return Ok(None) };
    Ok(Some(Usage { time, before: session.column(row, start + 1)?, after: session.column(row, start + 2)? }))
}

impl Drop for PostgresTransaction<'_> {
    fn drop(&mut self) {
        if !self.is_over.get() {
            // If this fails the session is closed, which undoes the changes too.
            let _ = self.session.run("ROLLBACK");
        }
    }
}
