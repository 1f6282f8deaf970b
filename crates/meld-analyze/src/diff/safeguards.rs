//! Checks and plan constraints. Weakening one lets more through, and may change no single verdict.

use ddic_engine::CheckKind;
use foldhash::{HashMap, HashSet};
use meld_compile::program::{Check, CheckEntry, Expr};

use super::edits::Edits;
use super::writer::Writer;
use crate::Rules;
use crate::space::Names;

/// A line for each of the old ones that the new rules lack, or have only in a form that may be weaker.
pub(super) fn weakened(
    [old, new]: [&Rules<'_>; 2],
    [old_writer, new_writer]: &[Writer<'_>; 2],
    edits: &Edits,
    names: &Names<'_>,
) -> Vec<String> {
    let mut kept: HashMap<String, Vec<&CheckEntry>> = HashMap::default();
    for check in &new.program.checks {
        kept.entry(counted(new_writer, check)).or_default().push(&check.entry);
    }
    // A new vocabulary can give a cost or a key another value, though its text is the same.
    let is_read_anew = |Check { entry, target, .. }: &Check| {
        entry.cost.iter().chain(&entry.limit_key).any(|value| {
            let mut parts = value.walk(&old.program.definitions);
            edits.bears_on(value, old.program, names)
                || parts.any(|part| matches!(part, Expr::Position(..) | Expr::Argument(_)))
                    && edits.bears_on_arguments(target.action, old.program, names)
        })
    };
    let lost = old.program.checks.iter().filter(|before| {
        let mut alike = kept.get(&counted(old_writer, before)).into_iter().flatten();
        !alike.any(|after| is_as_strict(after, &before.entry)) || is_read_anew(before)
    });
    let sources = &old.rule_base.sources;
    let mut lines: Vec<String> = lost
        .map(|&Check { span, .. }| {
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

/// Where a check applies, and what it counts there, with all definitions and settings.
fn counted(writer: &Writer<'_>, Check { target, entry, .. }: &Check) -> String {
    let values = [&entry.cost, &entry.limit_key].map(|value| value.as_ref().map(|value| writer.expr(value)));
    format!("{} {values:?}", writer.scope(target))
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
