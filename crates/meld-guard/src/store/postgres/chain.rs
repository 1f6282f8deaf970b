//! Adding committed records to the hash chain, after their calls have been answered.
//!
//! A chain has one head, and calls that extended it would have to take turns. So a call only draws a number from a
//! sequence, and commits its record with two proofs: the SHA-256 of its body, and a *receipt*, a row in another table
//! that lists the numbers of its transaction. Until the record is in the chain, those show an edit or a removal.
//!
//! One process at a time then walks on from the head. For each number it finds:
//!
//! | Record | Receipt | So |
//! |---|---|---|
//! | sound | yes | It joins the chain |
//! | none | none | Its transaction is still running, and is waited for; or has failed, and a `skipped` record fills the gap |
//! | edited, or none | yes | The chain gets a hash that fits nothing, so that `verify` reports it from then on |
//! | any | none | The same, since no call wrote it |

use std::collections::{BTreeMap, BTreeSet};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use super::cache::Cache;
use super::locks;
use super::schema::check_version;
use super::session::{Session, Step, query};
use crate::digest::sha256;
use crate::error::Result;
use crate::head::{ChainFault, Head};
use crate::record::{Event, Record};
use crate::store::database::{Collection, END, End, signed, unsigned};

/// So many records join the chain in one transaction.
const PAGE: u64 = 1_000;

enum Found {
    Sound(String),
    Nothing,
    Fault(ChainFault),
}

/// What there is for each number from `first` to `last`. One statement reads records and receipts, so that it sees
/// either both or neither.
fn read_page(session: &Session, first: u64, last: u64) -> Result<Vec<Found>> {
    let page = "SELECT number, body, hash FROM meld_audit WHERE number BETWEEN $1 AND $2
        UNION ALL SELECT unnest(numbers), NULL, NULL FROM meld_receipts WHERE last >= $1 AND numbers[1] <= $2";
    let (mut records, mut receipts) = (BTreeMap::new(), BTreeSet::new());
    for row in session.rows(&[query!(page, signed(first), signed(last))])? {
        let number = unsigned(session.column(&row, 0)?);
        match session.column::<Option<String>>(&row, 1)? {
            Some(body) => _ = records.insert(number, (body, session.column::<String>(&row, 2)?)),
            None => _ = receipts.insert(number),
        }
    }
    let find = |number: u64| match (records.remove(&number), receipts.contains(&number)) {
        (Some((body, digest)), true) if sha256(&[&body]) == digest => Found::Sound(body),
        (Some(_), true) => Found::Fault(ChainFault::Changed(number)),
        (Some(_), false) => Found::Fault(ChainFault::PastTheEnd(number)),
        (None, true) => Found::Fault(ChainFault::Missing(number)),
        (None, false) => Found::Nothing,
    };
    Ok((first..=last).map(find).collect())
}

/// The first fault among the records that are not in the chain yet.
pub(super) fn fault_after(session: &Session, head: &Head) -> Result<Option<ChainFault>> {
    let mut done = head.number;
    loop {
        let next = "SELECT least((SELECT min(number) FROM meld_audit WHERE number > $1),
            (SELECT min(number) FROM meld_receipts, unnest(numbers) AS number WHERE last > $1 AND number > $1))";
        let Some(first) =
            session.single::<Option<i64>>(&session.rows(&[query!(next, signed(done))])?, 0)?.map(unsigned)
        else {
            return Ok(None);
        };
        done = first + PAGE;
        for found in read_page(session, first, done)? {
            if let Found::Fault(fault) = found {
                return Ok(Some(fault));
            }
        }
    }
}

/// How far one transaction got.
enum Progress {
    Done,
    More,
    /// A number has no record yet.
    Gap,
}

/// Adds the records up to `last` to the chain. It stops short if a writer takes longer than `timeout`.
pub(super) fn extend(session: &Session, last: u64, timeout: Duration) -> Result<()> {
    let mut are_gaps_final = false;
    loop {
        match extend_by_page(session, last, timeout, are_gaps_final)? {
            Progress::Done => return Ok(()),
            Progress::More => {}
            Progress::Gap if wait_for_writers(session, timeout)? => are_gaps_final = true,
            Progress::Gap => return Ok(()),
        }
    }
}

fn extend_by_page(session: &Session, last: u64, timeout: Duration, are_gaps_final: bool) -> Result<Progress> {
    let key = (Collection::Trail.name().to_owned(), sha256(&[END]));
    let state = "SELECT (SELECT max(version) FROM meld_seal), (SELECT last_value FROM meld_numbers),
        (SELECT body FROM meld_documents WHERE shelf = $1 AND key = $2)";
    let begin = Step::Script(locks::begin(timeout));
    let rows = session.rows(&[
        begin,
        locks::wait_for(vec![locks::CHAIN]),
        query!(state, key.0.clone(), key.1.clone()),
    ])?;
    check_version(session, session.single(&rows, 0)?)?;
    // A number that was never drawn is no gap.
    let last = last.min(unsigned(session.single(&rows, 1)?));
    let end: Option<End> = session.single::<Option<&str>>(&rows, 2)?.map(serde_json::from_str).transpose()?;
    let mut head = end.unwrap_or_default().head;
    if head.number >= last {
        return session.run("COMMIT").map(|()| Progress::Done);
    }

    let (first, mut hashes, mut writes) = (head.number + 1, Vec::new(), Cache::default());
    let mut progress = if head.number + PAGE < last { Progress::More } else { Progress::Done };
    for found in read_page(session, first, last.min(head.number + PAGE))? {
        head = match found {
            Found::Sound(body) => head.then(&body),
            Found::Nothing if are_gaps_final => {
                let (number, time) = (head.number + 1, SystemTime::now().into());
                head.then(writes.new_records.push(&Record { number, time, ..Record::new(Event::Skipped) })?)
            }
            Found::Nothing => {
                progress = Progress::Gap;
                break;
            }
            Found::Fault(_) => Head { number: head.number + 1, hash: "0".repeat(64) },
        };
        hashes.push(head.hash.clone());
    }
    let number = signed(head.number);
    writes.set_document(key, Some(serde_json::to_string(&End { head, time: None })?));
    let mut steps = writes.take_writes();
    // A hash that is there already stays, so that a chain whose head was removed is not written anew.
    let insert = "INSERT INTO meld_chain SELECT $1::bigint + place - 1, hash
        FROM unnest($2::text[]) WITH ORDINALITY AS new (hash, place) ON CONFLICT DO NOTHING";
    steps.push(query!(insert, signed(first), hashes));
    steps.push(query!("DELETE FROM meld_receipts WHERE last BETWEEN $1 AND $2", signed(first), number));
    steps.push(Step::Script("COMMIT".to_owned()));
    session.round_trip(&steps).map(|_| progress)
}

/// Waits for the end of each transaction that may have drawn a number by now. Each holds a shared lock on
/// `meld_seal`. They are only watched, so no call waits in turn.
fn wait_for_writers(session: &Session, timeout: Duration) -> Result<bool> {
    let running = "SELECT ARRAY(SELECT virtualtransaction FROM pg_locks
        WHERE relation = 'meld_seal'::regclass AND mode = 'RowShareLock' AND granted
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND ($1::text[] IS NULL OR virtualtransaction = ANY ($1)))";
    let (start, mut writers): (Instant, Option<Vec<String>>) = (Instant::now(), None);
    loop {
        let left: Vec<String> = session.single(&session.rows(&[query!(running, writers)])?, 0)?;
        if left.is_empty() || start.elapsed() >= timeout {
            return Ok(left.is_empty());
        }
        writers = Some(left);
        sleep((start.elapsed() / 4).max(Duration::from_millis(2)));
    }
}
