//! The section that times the guard.

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use ddic_engine::{Bundle, Request};
use meld_guard::{Call, Guard, Store};
use rusqlite::Connection;
use tempfile::TempDir;

use super::report::{Report, Target, seconds};
use crate::meld::compile_text;
use crate::timing::{Repeat, interleave, time};

const RULES: &str = "
(permittedToDo-WRT Work bot send)
(limitRate bot send :max 100000 :per 3600)
(limitBudget bot send :max 1000000000 :cost 0.25)
(screenContent bot send :pii (iban card))";
const BODY: &str =
    "Hello Kim, the parcel with order 48213 left our store on Monday. It should be with you by Friday.";
const CALLS: usize = 200;

/// A guarded call beside a bare commit, and with a short and a long trail.
pub(super) fn calls(rounds: usize, report: &mut Report) -> Result<()> {
    let (rules, folder) = (compile_text(RULES)?, TempDir::new_in(crate::command::checkout().join("target"))?);
    let [short, long, quick] = ["short", "long", "quick"].map(|name| folder.path().join(name));
    for (store, records) in [(&short, 1_000), (&long, 1_000_000), (&quick, 1_000)] {
        fill(store, &rules, records)?;
    }
    let mut repeats = [
        commits(&folder.path().join("flushed.db"), "FULL")?,
        guarded(Store::new(short), &rules),
        guarded(Store::new(long), &rules),
        commits(&folder.path().join("unflushed.db"), "NORMAL")?,
        guarded(Store::new(quick).quick(), &rules),
    ];
    let timings: Vec<_> =
        interleave(rounds, &mut repeats)?.into_iter().map(|timing| timing.per(CALLS)).collect();
    let names = [
        "a bare SQLite commit",
        "a guarded call, 1,000 records stored",
        "a guarded call, 1,000,000 records stored",
        "a bare SQLite commit, not flushed",
        "a guarded call, not flushed",
    ];
    names.iter().zip(&timings).for_each(|(name, timing)| report.time(*name, *timing));
    let [bare, short, long] = [0, 1, 2].map(|index| timings[index].median);
    report.ratio("a guarded call, against a bare SQLite commit", [short, bare], seconds, Target::AtMost(2.0));
    report.ratio(
        "a guarded call at 1,000,000 records, against 1,000",
        [long, short],
        seconds,
        Target::AtMost(1.5),
    );
    Ok(())
}

fn judge(guard: &mut Guard, rules: &Bundle, now: SystemTime) -> Result<()> {
    let request = Request::new("bot", "send").named("to", "kim").named("body", BODY);
    let judgement = guard.judge(Call::new(rules, &request), now);
    ensure!(judgement.is_allowed(), "{judgement}");
    Ok(())
}

/// Copies one real record. The copies do not chain, which no call looks at.
fn fill(folder: &Path, rules: &Bundle, records: u32) -> Result<()> {
    judge(&mut Guard::new(Store::new(folder)), rules, SystemTime::now())?;
    Ok(Connection::open(folder.join("guard.db"))?.execute_batch(&format!(
        "WITH RECURSIVE numbers(n) AS (SELECT 3 UNION ALL SELECT n + 1 FROM numbers WHERE n < {records})
         INSERT INTO audit SELECT n, body, hash FROM numbers, audit WHERE number = 2;
         UPDATE documents SET body = json_set(body, '$.head.number', {records}) WHERE shelf = 'head';"
    ))?)
}

fn guarded(store: Store, rules: &Bundle) -> Repeat<'_> {
    let (mut guard, mut now) = (Guard::new(store), SystemTime::now());
    Box::new(move || {
        time(|| {
            (0..CALLS).try_for_each(|_| {
                now += Duration::from_secs(5);
                judge(&mut guard, rules, now)
            })
        })
    })
}

/// One small row a transaction, with the same log as the store.
fn commits(path: &Path, flushing: &str) -> Result<Repeat<'static>> {
    let database = Connection::open(path)?;
    database.execute_batch(&format!(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = {flushing}; CREATE TABLE rows (body)"
    ))?;
    Ok(Box::new(move || {
        let mut insert = database.prepare("INSERT INTO rows VALUES (?)")?;
        time(|| Ok((0..CALLS).try_for_each(|_| insert.execute([BODY]).map(drop))?))
    }))
}
