//! The calls that wait, in memory, so that counting and filtering them reads nothing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;
use std::time::SystemTime;

use ddic_engine::Bundle;
use serde::{Deserialize, Serialize};

use super::card::{Card, CardReader};
use super::{answers, approval_number, continues};
use crate::approval::{Approval, ApprovalState};
use crate::error::Result;
use crate::head::Head;
use crate::store::{Approvals, Store, Transaction};
use crate::time::Time;
use crate::trail::RulesInForce;

/// So many approvals, or answers, are read at once.
const PAGE: usize = 256;
/// A longer text is read from the store for each search.
const MAX_TEXT_BYTES: usize = 2 << 10;
const MAX_NAMES: usize = 200;

/// Which waiting calls are wanted. Each part that is given must fit.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct QueueFilter {
    agent: Option<String>,
    action: Option<String>,
    rule: Option<String>,
    text: Option<String>,
    stale: Option<bool>,
    after: u64,
    /// The most cards to give. The default is 20.
    pub limit: Option<usize>,
}

/// Some cards, the oldest first, and counts for the whole queue.
#[derive(Debug, Serialize)]
pub struct QueuePage {
    cards: Vec<Card>,
    next: Option<u64>,
    total: usize,
    stale: usize,
    matching: usize,
    agents: Vec<NameCount>,
    actions: Vec<NameCount>,
    rules: Vec<NameCount>,
    names_complete: bool,
}

#[derive(Debug, Serialize)]
struct NameCount {
    name: String,
    count: usize,
}

/// What filters see of a hold, but for its text. Many holds share one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    agent: String,
    action: String,
    rules: BTreeSet<String>,
    digest: String,
    sha256: Option<String>,
}

impl Group {
    fn is_stale(&self, in_force: &RulesInForce) -> bool {
        !in_force.cover(&self.digest, self.sha256.as_deref())
    }

    fn fits(&self, filter: &QueueFilter, in_force: &RulesInForce) -> bool {
        filter.agent.as_ref().is_none_or(|agent| *agent == self.agent)
            && filter.action.as_ref().is_none_or(|action| *action == self.action)
            && filter.rule.as_ref().is_none_or(|rule| self.rules.contains(rule))
            && filter.stale.is_none_or(|is_stale| is_stale == self.is_stale(in_force))
    }
}

struct Hold {
    group: Arc<Group>,
    expires: Time,
    text: Option<Box<str>>,
}

/// What a search looks through.
fn text_of(approval: &Approval) -> String {
    let mut parts = vec![&*approval.id, approval.request.get()];
    parts.extend(approval.session.as_deref());
    parts.extend(approval.effects.iter().map(|effect| effect.get()));
    for finding in &approval.findings {
        parts.push(&finding.message);
        parts.extend(finding.because.as_deref());
    }
    parts.join("\n").to_lowercase()
}

/// The calls that wait for an answer.
#[derive(Default)]
pub struct Queue {
    /// The end of the chain at the last update, and the time then.
    known: Option<(Head, Time)>,
    /// The end of the chain when all holds were last compared with the store.
    compared: Head,
    holds: BTreeMap<u64, Hold>,
    /// How many holds each has.
    groups: BTreeMap<Arc<Group>, usize>,
    deadlines: BTreeSet<(Time, u64)>,
}

impl Queue {
    /// Takes in the holds and answers since the last time, and drops what has expired.
    pub fn update(&mut self, store: &mut Store, now: SystemTime) -> Result<()> {
        let (head, now) = (store.settled_head()?, Time::from(now));
        let mut first = match self.known.take() {
            Some((known, then)) if !then.is_well_after(now) => {
                store.read(|store| self.drop_answered(store, &known, &head))?.then_some(known.number + 1)
            }
            _ => None,
        };
        if first.is_none() {
            *self = Queue { compared: head.clone(), ..Queue::default() };
            first = store.read(|store| store.first_waiting(now))?;
        }
        if let Some(first) = first {
            self.load(store, first, now)?;
        }
        while let Some(&(_, number)) = self.deadlines.first().filter(|(expires, _)| *expires <= now) {
            self.remove(number);
        }
        self.known = Some((head, now));
        Ok(())
    }

    /// Drops the holds that have ended with no answer: by new doubt, or since the host asked its own user.
    pub fn compare(&mut self, store: &mut Store, now: SystemTime) -> Result<()> {
        let Some((head, _)) = self.known.clone().filter(|(head, _)| *head != self.compared) else {
            return Ok(());
        };
        let numbers: Vec<u64> = self.holds.keys().copied().collect();
        let waiting = store.still_waiting(&numbers, now)?;
        numbers.into_iter().filter(|number| !waiting.contains(number)).for_each(|number| self.remove(number));
        self.compared = head;
        Ok(())
    }

    /// Gives `false` if the queue must be read anew.
    fn drop_answered(&mut self, store: &dyn Transaction, known: &Head, head: &Head) -> Result<bool> {
        let answers = answers(store, (known.number + 1, head.number), PAGE)?;
        answers.iter().filter_map(approval_number).for_each(|number| self.remove(number));
        Ok(answers.len() < PAGE && continues(store, known, head)?)
    }

    fn load(&mut self, store: &mut Store, first: u64, now: Time) -> Result<()> {
        let mut before = u64::MAX;
        loop {
            let page =
                store.read(|store| store.approvals(Approvals::Waiting { now, first }, before, PAGE))?;
            for (number, body) in &page {
                self.insert(*number, Approval::read(body, now)?);
                before = *number;
            }
            if page.len() < PAGE {
                return Ok(());
            }
        }
    }

    fn insert(&mut self, number: u64, approval: Approval) {
        self.remove(number);
        let text = Some(text_of(&approval)).filter(|text| text.len() <= MAX_TEXT_BYTES).map(Box::from);
        let group = Arc::new(Group {
            agent: approval.agent,
            action: approval.action,
            rules: approval.findings.into_iter().filter_map(|finding| finding.rule).collect(),
            digest: approval.rules,
            sha256: approval.filing.sha256,
        });
        let entry = self.groups.entry(group);
        self.holds.insert(number, Hold { group: entry.key().clone(), expires: approval.expires, text });
        *entry.or_default() += 1;
        self.deadlines.insert((approval.expires, number));
    }

    fn remove(&mut self, number: u64) {
        let Some(Hold { group, expires, .. }) = self.holds.remove(&number) else { return };
        self.deadlines.remove(&(expires, number));
        match self.groups.get_mut(&group) {
            Some(count) if *count > 1 => *count -= 1,
            _ => _ = self.groups.remove(&group),
        }
    }

    /// One page of the queue as it is now. Each card comes from the store.
    pub fn page(
        &mut self,
        store: &mut Store,
        filter: &QueueFilter,
        rules: &Bundle,
        now: SystemTime,
    ) -> Result<QueuePage> {
        self.update(store, now)?;
        let (limit, now) = (filter.limit.unwrap_or(20), Time::from(now));
        store.read(|store| {
            let reader = CardReader::new(store, rules, now)?;
            let found = filter.text.as_ref().map(|text| self.search(store, text, now)).transpose()?;
            let fits = |number: &u64, hold: &Hold| {
                found.as_ref().is_none_or(|found| found.contains(number))
                    && hold.group.fits(filter, &reader.in_force)
            };
            let (mut cards, mut ended, mut last, mut next) = (Vec::new(), Vec::new(), filter.after, None);
            let later = self.holds.range((Excluded(filter.after), Unbounded));
            for (&number, _) in later.filter(|(number, hold)| fits(number, hold)) {
                if cards.len() == limit {
                    next = Some(last);
                    break;
                }
                match Approval::find(store, &number.to_string(), now)? {
                    Some(approval) if approval.state == ApprovalState::Pending => {
                        cards.push(reader.card(approval)?)
                    }
                    _ => ended.push(number),
                }
                last = number;
            }
            ended.into_iter().for_each(|number| self.remove(number));
            let matching = match found {
                Some(_) => self.holds.iter().filter(|(number, hold)| fits(number, hold)).count(),
                None => self.count(|group| group.fits(filter, &reader.in_force)),
            };
            let [agents, actions, rules] = self.names();
            Ok(QueuePage {
                cards,
                next,
                total: self.holds.len(),
                stale: self.count(|group| group.is_stale(&reader.in_force)),
                matching,
                names_complete: [&agents, &actions, &rules].iter().all(|names| names.len() <= MAX_NAMES),
                agents: most_frequent(agents),
                actions: most_frequent(actions),
                rules: most_frequent(rules),
            })
        })
    }

    /// The holds that have this text, as it is or as JSON spells it.
    fn search(&self, store: &dyn Transaction, wanted: &str, now: Time) -> Result<BTreeSet<u64>> {
        let plain = wanted.to_lowercase();
        let quoted = serde_json::to_string(&plain)?;
        let escaped = Some(&quoted[1..quoted.len() - 1]).filter(|escaped| *escaped != plain);
        let has_it = |text: &str| text.contains(&plain) || escaped.is_some_and(|it| text.contains(it));
        let mut found = BTreeSet::new();
        for (&number, hold) in &self.holds {
            let is_found = match &hold.text {
                Some(text) => has_it(text),
                None => {
                    Approval::find(store, &number.to_string(), now)?.is_some_and(|it| has_it(&text_of(&it)))
                }
            };
            if is_found {
                found.insert(number);
            }
        }
        Ok(found)
    }

    fn count(&self, counts: impl Fn(&Group) -> bool) -> usize {
        self.groups.iter().filter(|(group, _)| counts(group)).map(|(_, count)| count).sum()
    }

    /// How many holds each agent, each action and each rule has.
    fn names(&self) -> [BTreeMap<&str, usize>; 3] {
        let [mut agents, mut actions, mut rules]: [BTreeMap<&str, usize>; 3] = Default::default();
        for (group, count) in &self.groups {
            *agents.entry(&group.agent).or_default() += count;
            *actions.entry(&group.action).or_default() += count;
            group.rules.iter().for_each(|rule| *rules.entry(rule).or_default() += count);
        }
        [agents, actions, rules]
    }
}

/// In the order of their names.
fn most_frequent(counts: BTreeMap<&str, usize>) -> Vec<NameCount> {
    let mut counts: Vec<(&str, usize)> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts.truncate(MAX_NAMES);
    counts.sort_unstable();
    counts.into_iter().map(|(name, count)| NameCount { name: name.to_owned(), count }).collect()
}
