//! Checks and plan constraints. Weakening one lets more through, and may change no single verdict.

use ddic_engine::CheckKind;
use foldhash::{HashMap, HashSet};
use meld_compile::program::{Check, CheckEntry, Program};

use super::edits::Writer;
use crate::Rules;

/// A line for each of the old ones that the new rules lack, or have only in a form that may be weaker.
pub(super) fn weakened(old: &Rules<'_>, new: &Rules<'_>) -> Vec<String> {
    let mut kept: HashMap<String, Vec<&CheckEntry>> = HashMap::default();
    scoped(new.program).for_each(|(scope, entry)| kept.entry(scope).or_default().push(entry));
    let lost = scoped(old.program).zip(&old.program.checks).filter(|((scope, before), _)| {
        !kept.get(scope).into_iter().flatten().any(|after| is_as_strict(after, before))
    });
    let sources = &old.rule_base.sources;
    let mut lines: Vec<String> = lost
        .map(|(_, &Check { span, .. })| {
            let (source, form) = (sources.get(span.file), sources.text(span).split_whitespace());
            format!("{}:{}  {}", source.path(), source.line(span.start), form.collect::<Vec<_>>().join(" "))
        })
        .collect();

    let demand = |constraint: &ddic_engine::write::Constraint| {
        format!("{:?}", (&constraint.action, &constraint.demand))
    };
    let kept: HashSet<String> = new.program.constraints.iter().map(demand).collect();
    let constraints = old.program.constraints.iter().zip(old.bundle.plan_constraints());
    let lost = constraints.filter(|(constraint, _)| !kept.contains(&demand(constraint)));
    lines.extend(lost.map(|(_, shown)| format!("{}:{}  {}", shown.file, shown.line, shown.source)));
    lines
}

fn scoped<'a>(program: &'a Program<'a>) -> impl Iterator<Item = (String, &'a CheckEntry)> {
    program.checks.iter().map(|check| (Writer(program).scope(&check.target), &check.entry))
}

fn is_as_strict(after: &CheckEntry, before: &CheckEntry) -> bool {
    // A limit with another key starts a new count.
    let counts_on = after.key == before.key;
    match (&after.kind, &before.kind) {
        (CheckKind::Rate { max, .. }, CheckKind::Rate { max: old, .. }) => counts_on && max <= old,
        (CheckKind::Budget { max, .. }, CheckKind::Budget { max: old, .. }) => counts_on && max <= old,
        (CheckKind::Screen { kinds }, CheckKind::Screen { kinds: old }) => {
            old.iter().all(|kind| kinds.contains(kind))
        }
        (after, before) => after == before,
    }
}
