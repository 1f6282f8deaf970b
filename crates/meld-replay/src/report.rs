//! What would have been refused, by rule.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ddic_engine::Decision;
use meld_guard::{Finding, Rehearsal, Rehearsed};
use serde::Serialize;

use crate::conversation::Spot;

const MAX_EXAMPLES: usize = 3;
/// So many characters of a call are shown.
const MAX_CALL_CHARS: usize = 200;

/// The counts. All its texts are masked, but not yet printable.
#[derive(Default)]
pub struct Report {
    /// Over all rules.
    pub totals: Totals,
    refusals: BTreeMap<(Decision, Option<String>), Refusals>,
    checks: BTreeMap<usize, CheckCount>,
}

/// How many calls fared how.
#[derive(Default, Serialize)]
pub struct Totals {
    /// All that were judged.
    pub calls: usize,
    /// The norms permit these.
    pub permitted: usize,
    /// A guard denies these.
    pub forbidden: usize,
    /// A guard holds these.
    pub undecidable: usize,
    /// The things that could not be read or judged.
    pub unreadable: usize,
    /// The calls whose answer says nothing of success.
    pub without_status: usize,
    /// A coding agent's calls from outside the project's folder.
    pub elsewhere: usize,
}

/// The calls that one rule stands against in one way.
#[derive(Serialize)]
pub struct Refusals {
    /// FORBIDDEN or UNDECIDABLE.
    pub decision: &'static str,
    /// As `FILE:LINE`. With none, no rule allows the calls, or no guard takes them.
    pub rule: Option<String>,
    /// How many.
    pub calls: usize,
    /// The first few.
    pub examples: Vec<Example>,
}

/// One refused call.
#[derive(Serialize)]
pub struct Example {
    /// The file that it is recorded in.
    pub file: String,
    /// Its line there.
    pub line: usize,
    /// Its id there.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// The action, and the start of its arguments.
    pub call: String,
    /// What a guard would have said.
    pub message: String,
    /// The rule's own reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub because: Option<String>,
}

/// A check that was not carried out.
#[derive(Serialize)]
pub struct CheckCount {
    /// The name of its form.
    pub check: &'static str,
    /// As `FILE:LINE`.
    pub rule: String,
    /// How many calls would have had to pass it.
    pub calls: usize,
}

impl Report {
    /// The forbidden first, and then the most calls first. A call counts under each rule that stands against it.
    pub fn refusals(&self) -> Vec<&Refusals> {
        let mut all: Vec<_> = self.refusals.iter().collect();
        all.sort_by_key(|((decision, _), refusals)| Reverse((*decision, refusals.calls)));
        all.into_iter().map(|(_, refusals)| refusals).collect()
    }

    /// The checks that some call matched.
    pub fn checks(&self) -> impl Iterator<Item = &CheckCount> {
        self.checks.values()
    }

    pub(crate) fn add(&mut self, judged: Rehearsed<'_>, id: &str, spot: Spot<'_>) {
        let Rehearsed { decision, findings, call, checks } = judged;
        self.totals.calls += 1;
        match decision {
            Decision::Permitted => self.totals.permitted += 1,
            Decision::Forbidden => self.totals.forbidden += 1,
            Decision::Undecidable => self.totals.undecidable += 1,
        }
        for check in checks {
            let rule = || format!("{}:{}", check.file(), check.line());
            let first = || CheckCount { check: check.kind().as_str(), rule: rule(), calls: 0 };
            self.checks.entry(check.index()).or_insert_with(first).calls += 1;
        }
        let mut counted = BTreeSet::new();
        for Finding { rule, message, because, .. } in findings {
            if !counted.insert(rule.clone()) {
                continue;
            }
            let first =
                Refusals { decision: decision.as_str(), rule: rule.clone(), calls: 0, examples: Vec::new() };
            let refusals = self.refusals.entry((decision, rule)).or_insert(first);
            refusals.calls += 1;
            if refusals.examples.len() < MAX_EXAMPLES {
                let (file, id) = (spot.file.to_owned(), cut(&Rehearsal::masked(id)));
                refusals.examples.push(Example {
                    file,
                    line: spot.line,
                    id,
                    call: cut(&call),
                    message,
                    because,
                });
            }
        }
    }
}

fn cut(text: &str) -> String {
    match text.char_indices().nth(MAX_CALL_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
