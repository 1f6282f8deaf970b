//! Finding the calls on which no verdict can depend any more, so that a new process need not read them all.
//!
//! A call that no query can match is one. So is a call that only `called` and `:since` can match, if a later call
//! matches them all in the same way: whatever the first would show, the second shows too.

use foldhash::HashMap;

use super::History;
use super::call::{EarlierCall, Known, Part, Status};
use super::query::Candidate;
use crate::decide::Truth;
use crate::{Bundle, TextType, Value};

/// All that `called` and `:since` can tell of a call, but for when it began and ended.
#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    status: Status,
    is_unproven: bool,
    /// For each vocabulary and selector.
    matches: Vec<Truth>,
    compared: Vec<(Known, TextType)>,
}

impl History {
    /// For each call, whether a verdict under these rules may depend on it, now or after more calls. One for which
    /// `may_change` holds is not taken to stand for others.
    #[doc(hidden)]
    pub fn needed_calls(&self, rules: &Bundle, may_change: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut needed = vec![true; self.calls.len()];
        let mut latest: HashMap<Likeness, (usize, &EarlierCall)> = HashMap::default();
        for ((position, call), is_needed) in self.calls.iter().enumerate().zip(&mut needed).rev() {
            let Some(likeness) = likeness(rules, call) else { continue };
            if likeness.matches.iter().all(|&truth| truth == Truth::No) {
                *is_needed = false;
            } else if may_change(position) {
                continue;
            } else if latest.get(&likeness).is_some_and(|&later| stands_for(later, call)) {
                *is_needed = false;
            } else {
                latest.entry(likeness).or_insert((position, call));
            }
        }
        needed
    }
}

/// A call that was still running when the later one began may put a `:since` in doubt by itself, so it stays.
fn stands_for((position, later): (usize, &EarlierCall), call: &EarlierCall) -> bool {
    let is_recent = call.time.zip(later.time).is_some_and(|(first, second)| first <= second);
    is_recent && call.end as usize <= position
}

/// `None` if the call may be an item of a `calls`, where each one counts.
fn likeness(rules: &Bundle, call: &EarlierCall) -> Option<Likeness> {
    let (status, is_unproven) = (call.status, call.is_unproven);
    let mut likeness = Likeness { status, is_unproven, matches: Vec::new(), compared: Vec::new() };
    for vocabulary in 0..rules.catalog.vocabulary_count() {
        rules.with_candidate(call, vocabulary, |candidate| likeness.add(rules, candidate))?;
    }
    Some(likeness)
}

impl Likeness {
    fn add(&mut self, rules: &Bundle, candidate: &Candidate<'_>) -> Option<()> {
        for (query, reads) in rules.catalog.queries.iter().zip(rules.reads()) {
            if reads.is_listed && candidate.fits(&query.calls) != Truth::No {
                return None;
            }
            for selector in query.selectors() {
                let matches = candidate.fits(selector);
                self.matches.push(matches);
                for place in selector.compared.iter().filter(|_| matches != Truth::No) {
                    let (part, text_type) = candidate.call.at(place, candidate.signature());
                    let known = match part {
                        Part::Absent => Known::Whole(Value::Null),
                        Part::Unknown => Known::Nothing,
                        Part::Value(value) => Known::Whole(value.clone().into_owned()),
                        Part::Entries(entries) => Known::Entries(entries.to_vec()),
                        Part::Items(items) => Known::Items(items.to_vec()),
                    };
                    self.compared.push((known, text_type));
                }
            }
        }
        Some(())
    }
}
