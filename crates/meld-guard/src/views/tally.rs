//! Counts of the trail, in memory. New records are added as they come, and older ones from the newest backwards.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{continues, links};
use crate::error::Result;
use crate::head::Head;
use crate::judgement::Outcome;
use crate::store::{Index, Link, Store};
use crate::time::Time;

/// So many records are read in one transaction.
const PAGE: usize = 512;
/// So many of the records that were there at the start are counted.
const MAX_OLDER: u64 = 5_000_000;
/// A gateway may name any number of agents, actions and sessions. These bound the memory that they take.
const MAX_NAMES: usize = 1_000;
const MAX_SESSIONS: usize = 200_000;

/// How far back counts go.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Range {
    /// By the minute.
    Hour,
    /// By the hour.
    Day,
    /// In steps of six hours.
    Week,
    /// 30 days, by the day.
    Month,
}

impl Range {
    const ALL: [Range; 4] = [Range::Hour, Range::Day, Range::Week, Range::Month];

    /// The milliseconds of a step.
    pub(super) fn step(self) -> i64 {
        60_000 * [1, 60, 6 * 60, 24 * 60][self as usize]
    }

    /// Its steps, counted from 1970. The last is under way.
    pub(super) fn steps(self, now: Time) -> std::ops::RangeInclusive<i64> {
        let last = now.0 / self.step();
        (last + 1 - [60, 24, 28, 30][self as usize]).max(0)..=last
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(super) struct Counts {
    pub(super) decided: u64,
    pub(super) held: u64,
    pub(super) denied: u64,
}

impl Counts {
    pub(super) fn add(&mut self, other: Counts) {
        self.decided += other.decided;
        self.held += other.held;
        self.denied += other.denied;
    }
}

/// The calls of one step.
#[derive(Default)]
pub(super) struct Bucket {
    /// In the order of [`Outcome`].
    pub(super) outcomes: [u64; 4],
    pub(super) shadow: u64,
    /// By the digest of the rules, and then by `FILE:LINE`.
    pub(super) rules: HashMap<String, HashMap<String, Counts>>,
    /// Those that were refused.
    pub(super) agents: HashMap<String, Counts>,
    pub(super) lacks_agents: bool,
}

/// Like `entry`, but copies the key only if it is new.
fn change<T: Default>(map: &mut HashMap<String, T>, key: &str, change: impl FnOnce(&mut T)) {
    match map.get_mut(key) {
        Some(value) => change(value),
        None => change(map.entry(key.to_owned()).or_default()),
    }
}

impl Bucket {
    fn add(&mut self, call: &Entry<'_>, outcome: Outcome, rules: &[(&str, Counts)]) {
        self.outcomes[outcome as usize] += 1;
        self.shadow += u64::from(call.shadow);
        change(&mut self.rules, &call.rules.0, |counted| {
            rules.iter().for_each(|(rule, counts)| change(counted, rule, |it| it.add(*counts)));
        });
        if outcome == Outcome::Allow {
            return;
        }
        if self.agents.len() < MAX_NAMES || self.agents.contains_key(&*call.agent.0) {
            change(&mut self.agents, &call.agent.0, |it| it.add(counts_for(outcome)));
        } else {
            self.lacks_agents = true;
        }
    }
}

fn counts_for(outcome: Outcome) -> Counts {
    let is_held = matches!(outcome, Outcome::Hold | Outcome::Ask);
    Counts { decided: 1, held: is_held.into(), denied: (outcome == Outcome::Deny).into() }
}

/// As much of a record as is counted. Every record is read, so this copies as little as it can.
#[derive(Deserialize)]
struct Entry<'a> {
    time: Time,
    outcome: Option<Outcome>,
    #[serde(default)]
    shadow: bool,
    #[serde(borrow, default)]
    agent: Text<'a>,
    #[serde(borrow)]
    session: Option<Text<'a>>,
    #[serde(borrow, default)]
    rules: Text<'a>,
    #[serde(borrow)]
    request: Option<Named<'a>>,
    #[serde(borrow, default)]
    verdict: Verdict<'a>,
    #[serde(borrow, default)]
    effects: Vec<Effect<'a>>,
    #[serde(borrow, default)]
    findings: Vec<Ground<'a>>,
}

#[derive(Default, Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Named<'a> {
    #[serde(borrow)]
    action: Text<'a>,
}

#[derive(Default, Deserialize)]
struct Verdict<'a> {
    #[serde(borrow)]
    norms: Vec<Text<'a>>,
}

#[derive(Deserialize)]
struct Effect<'a> {
    #[serde(borrow)]
    verdict: Verdict<'a>,
}

#[derive(Deserialize)]
struct Ground<'a> {
    #[serde(borrow)]
    rule: Option<Text<'a>>,
}

impl Entry<'_> {
    /// Each rule once. Only the grounds of a refusal count as refusing, and not a permission that a check overrode.
    fn rules(&self, outcome: Outcome) -> Vec<(&str, Counts)> {
        let grounds = self.findings.iter().flat_map(|ground| &ground.rule).map(|rule| (rule, outcome));
        let verdicts = self.effects.iter().map(|effect| &effect.verdict).chain([&self.verdict]);
        let deciding = verdicts.flat_map(|verdict| &verdict.norms).map(|rule| (rule, Outcome::Allow));
        let mut rules: Vec<(&str, Counts)> = Vec::new();
        for (Text(rule), outcome) in grounds.chain(deciding) {
            if rules.iter().all(|(known, _)| *known != &**rule) {
                rules.push((rule, counts_for(outcome)));
            }
        }
        rules
    }
}

/// The agents and actions on record.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Names {
    agents: BTreeSet<String>,
    actions: BTreeSet<String>,
    complete: bool,
}

/// Up to the record `known`, all records of a session lie after `after` and up to `last`.
#[derive(Clone, Copy, Debug)]
pub struct SessionSpan {
    pub(super) after: u64,
    pub(super) last: u64,
    pub(super) known: u64,
}

impl SessionSpan {
    pub(super) fn may_have(self, number: u64) -> bool {
        number > self.known || self.after < number && number <= self.last
    }
}

/// Which records some counts rest on.
#[derive(Debug, Serialize)]
pub(super) struct Coverage {
    pub(super) complete: bool,
    counting: bool,
    from: Option<Time>,
    records: u64,
    /// How many of the newest records are still to be counted.
    behind: u64,
}

/// What is counted.
#[derive(Default)]
pub struct Tally {
    /// The head up to which the trail was pruned when counting began. `None` before that.
    start: Option<Head>,
    /// The records after `after`, and up to `known`, are counted. `after` goes down until it reaches `floor`.
    after: u64,
    floor: u64,
    known: Head,
    behind: u64,
    from: Option<Time>,
    /// For each range, by step.
    buckets: [BTreeMap<i64, Bucket>; 4],
    names: Names,
    lacks_names: bool,
    /// The first and last record of each, by a hash of its id. A collision only widens a search.
    sessions: HashMap<u64, (u64, u64)>,
    hasher: RandomState,
    lacks_sessions: bool,
}

impl Tally {
    /// Counts a page of new records and a page of older ones. Gives whether there are more.
    pub fn update(&mut self, store: &mut Store, now: SystemTime) -> Result<bool> {
        let (head, now) = (store.settled_head()?, Time::from(now));
        let (newer, older) = store.read(|store| {
            let start = store.start()?;
            if self.start.as_ref() != Some(&start) || !continues(store, &self.known, &head)? {
                let floor = start.number.max(head.number.saturating_sub(MAX_OLDER)).min(head.number);
                let (start, known) = (Some(start), head.clone());
                *self = Tally { start, after: head.number, floor, known, ..Tally::default() };
            }
            let newer = links(store, None, (self.known.number + 1, head.number), PAGE)?;
            Ok((newer, links(store, Some(Index::Number), (self.floor + 1, self.after), PAGE)?))
        })?;
        newer.iter().chain(&older).for_each(|link| self.count(link, now));
        self.after = if older.len() < PAGE { self.floor } else { older[PAGE - 1].number - 1 };
        self.known = match newer.last() {
            Some(Link { number, hash: Some(hash), .. }) if newer.len() == PAGE => {
                Head { number: *number, hash: hash.clone() }
            }
            _ => head.clone(),
        };
        self.behind = head.number - self.known.number;
        for range in Range::ALL {
            let first = *range.steps(now).start();
            self.buckets[range as usize].retain(|step, _| *step >= first);
        }
        Ok(self.behind > 0 || self.after > self.floor)
    }

    fn count(&mut self, link: &Link, now: Time) {
        // `meldc audit verify` reports a body that is no record.
        let Ok(entry) = serde_json::from_str::<Entry<'_>>(&link.body) else { return };
        self.from = Some(self.from.map_or(entry.time, |from| from.min(entry.time)));
        if let Some(Text(session)) = &entry.session {
            self.note_session(session, link.number);
        }
        if let Some(Named { action }) = &entry.request {
            self.lacks_names |= !note(&mut self.names.agents, &entry.agent.0);
            self.lacks_names |= !note(&mut self.names.actions, &action.0);
        }
        let Some(outcome) = entry.outcome else { return };
        let rules = entry.rules(outcome);
        for range in Range::ALL {
            let step = entry.time.0 / range.step();
            if step >= *range.steps(now).start() {
                self.buckets[range as usize].entry(step).or_default().add(&entry, outcome, &rules);
            }
        }
    }

    fn note_session(&mut self, session: &str, number: u64) {
        let key = self.hasher.hash_one(session);
        if self.sessions.len() < MAX_SESSIONS || self.sessions.contains_key(&key) {
            let (first, last) = self.sessions.entry(key).or_insert((number, number));
            (*first, *last) = (number.min(*first), number.max(*last));
        } else {
            self.lacks_sessions = true;
        }
    }

    fn has_whole_trail(&self) -> bool {
        self.start.as_ref().is_some_and(|start| self.after <= start.number)
    }

    /// `None` if only a search of the whole trail can tell.
    pub fn span_of(&self, session: &str) -> Option<SessionSpan> {
        let known = self.known.number;
        match self.sessions.get(&self.hasher.hash_one(session)) {
            _ if !self.has_whole_trail() => None,
            Some(&(first, last)) => Some(SessionSpan { after: first.saturating_sub(1), last, known }),
            None if self.lacks_sessions => None,
            None => Some(SessionSpan { after: known, last: known, known }),
        }
    }

    /// The names in the records that are counted.
    pub fn names(&self) -> Names {
        Names { complete: self.has_whole_trail() && !self.lacks_names, ..self.names.clone() }
    }

    /// Each step of a range that has calls.
    pub(super) fn buckets(&self, range: Range, now: Time) -> impl Iterator<Item = (&i64, &Bucket)> {
        self.buckets[range as usize].range(range.steps(now))
    }

    pub(super) fn coverage(&self, since: Time) -> Coverage {
        Coverage {
            complete: self.after == 0 || self.from.is_some_and(|from| from < since),
            counting: self.after > self.floor,
            from: self.from,
            records: self.known.number - self.after,
            behind: self.behind,
        }
    }
}

/// Gives whether there was room for it.
fn note(names: &mut BTreeSet<String>, name: &str) -> bool {
    names.contains(name) || names.len() < MAX_NAMES && names.insert(name.to_owned())
}
