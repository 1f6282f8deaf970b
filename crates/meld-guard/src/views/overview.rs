//! Outcomes over time, and who and what they are owed to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::time::SystemTime;

use ddic_engine::Bundle;
use serde::Serialize;

use super::tally::{Counts, Coverage, Range, Tally};
use crate::time::Time;

const MAX_LISTED: usize = 10;

/// The calls of a range of time.
#[derive(Debug, Serialize)]
pub struct Overview {
    since: Time,
    /// In seconds.
    step: i64,
    steps: Vec<Step>,
    totals: Outcomes,
    shadow: u64,
    rules: Vec<RefusingRule>,
    agents: Vec<RefusedAgent>,
    coverage: Coverage,
}

#[derive(Debug, Serialize)]
struct Step {
    time: Time,
    #[serde(flatten)]
    outcomes: Outcomes,
}

#[derive(Debug, Serialize)]
struct Outcomes {
    allow: u64,
    ask: u64,
    hold: u64,
    deny: u64,
}

impl From<[u64; 4]> for Outcomes {
    fn from([allow, ask, hold, deny]: [u64; 4]) -> Outcomes {
        Outcomes { allow, ask, hold, deny }
    }
}

#[derive(Debug, Serialize)]
struct RefusingRule {
    rule: String,
    /// `None` if it is a line of earlier rules.
    source: Option<String>,
    held: u64,
    denied: u64,
}

#[derive(Debug, Serialize)]
struct RefusedAgent {
    agent: String,
    held: u64,
    denied: u64,
}

/// How often each rule in force has decided.
#[derive(Debug, Serialize)]
pub struct RuleCounts {
    rules: String,
    since: Time,
    counts: BTreeMap<String, Counts>,
    coverage: Coverage,
}

fn start_of(range: Range, now: Time) -> Time {
    Time(range.steps(now).start() * range.step())
}

fn most_refusals<K: Copy + Ord + Hash>(counts: impl Iterator<Item = (K, Counts)>) -> Vec<(K, Counts)> {
    let mut sums: HashMap<K, Counts> = HashMap::new();
    for (key, counts) in counts.filter(|(_, counts)| counts.held + counts.denied > 0) {
        sums.entry(key).or_default().add(counts);
    }
    let mut sums: Vec<(K, Counts)> = sums.into_iter().collect();
    sums.sort_by_key(|(key, counts)| (Reverse(counts.held + counts.denied), *key));
    sums.truncate(MAX_LISTED);
    sums
}

/// The rules and checks that start at each of these places.
fn sources<'a>(rules: &Bundle, places: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, String> {
    let (norms, checks) = (rules.norms(), rules.checks());
    let source = |place: &'a str| {
        let (file, line) = place.rsplit_once(':')?;
        let wanted = (file, line.parse().ok()?);
        let norms = norms.iter().filter(|it| (it.file(), it.line()) == wanted).map(ToString::to_string);
        let checks = checks.iter().filter(|it| (it.file(), it.line()) == wanted).map(ToString::to_string);
        Some((place, norms.chain(checks).collect::<Vec<_>>().join("\n")))
    };
    places.filter_map(source).collect()
}

impl Tally {
    /// `rules` are those in force.
    pub fn overview(&self, range: Range, rules: &Bundle, now: SystemTime) -> Overview {
        let (now, digest) = (Time::from(now), rules.digest());
        let buckets = || self.buckets(range, now).map(|(_, bucket)| bucket);
        let by_step: BTreeMap<i64, [u64; 4]> =
            self.buckets(range, now).map(|(step, bucket)| (*step, bucket.outcomes)).collect();
        let steps = range.steps(now).map(|step| Step {
            time: Time(step * range.step()),
            outcomes: by_step.get(&step).copied().unwrap_or_default().into(),
        });

        let by_digest = buckets().flat_map(|bucket| &bucket.rules);
        let top_rules = most_refusals(by_digest.flat_map(|(digest, counts)| {
            counts.iter().map(move |(rule, counts)| ((rule.as_str(), digest.as_str()), *counts))
        }));
        let sources = sources(rules, top_rules.iter().map(|((rule, _), _)| *rule));
        let top_rules = top_rules.iter().map(|&((rule, own_digest), Counts { held, denied, .. })| {
            let source = sources.get(rule).filter(|_| own_digest == digest).cloned();
            RefusingRule { rule: rule.to_owned(), source, held, denied }
        });
        let agents = buckets().flat_map(|bucket| &bucket.agents).map(|(agent, counts)| (agent, *counts));
        let agents = most_refusals(agents)
            .into_iter()
            .map(|(agent, Counts { held, denied, .. })| RefusedAgent { agent: agent.clone(), held, denied });

        let since = start_of(range, now);
        let mut coverage = self.coverage(since);
        coverage.complete &= buckets().all(|bucket| !bucket.lacks_agents);
        Overview {
            since,
            step: range.step() / 1000,
            steps: steps.collect(),
            totals: [0, 1, 2, 3]
                .map(|kind| buckets().map(|bucket| bucket.outcomes[kind]).sum::<u64>())
                .into(),
            shadow: buckets().map(|bucket| bucket.shadow).sum(),
            rules: top_rules.collect(),
            agents: agents.collect(),
            coverage,
        }
    }

    /// Lines move with an edit, so only the calls that these very `rules` judged are counted.
    pub fn rule_counts(&self, range: Range, rules: &Bundle, now: SystemTime) -> RuleCounts {
        let (now, digest) = (Time::from(now), rules.digest());
        let mut sums: BTreeMap<String, Counts> = BTreeMap::new();
        for (rule, counts) in self.buckets(range, now).filter_map(|(_, it)| it.rules.get(&digest)).flatten() {
            sums.entry(rule.clone()).or_default().add(*counts);
        }
        let since = start_of(range, now);
        RuleCounts { rules: digest, since, counts: sums, coverage: self.coverage(since) }
    }
}
