//! What an import does about each tool.

use serde::Serialize;

use crate::existing::Existing;
use crate::lock::{Lock, Seen};
use crate::tool::{Tool, Tools, is_writable};
use crate::write::{HEADER, PLAIN_TYPES, Writer};

/// What became of a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The first import permits it, since it is marked read-only.
    Permitted,
    /// The first import holds it for a person.
    Held,
    /// A later import declares it, and does not permit it.
    Added,
    /// It differs from what the last import saw, and is held.
    Changed,
    /// It is no longer listed, and is held.
    Removed,
    /// It is as the last import saw it.
    Unchanged,
    /// Nothing is written for it.
    Skipped,
}

/// What became of a tool, and why.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The tool's name. It must be escaped before it is shown, and so must the notes.
    pub tool: String,
    /// What became of it.
    pub change: Change,
    /// What changed, or what could not be read.
    pub notes: Vec<String>,
}

/// What to append to the rules, and the new lock.
pub(crate) struct Addition {
    pub(crate) text: String,
    pub(crate) lock: Lock,
    pub(crate) reports: Vec<Report>,
}

/// Without an `earlier` lock, this is the first import.
pub(crate) fn plan(tools: &Tools, existing: Existing, earlier: Option<&Lock>) -> Addition {
    let (mut lock, mut reports, mut taken) = (Lock::default(), Vec::new(), Vec::new());
    for (name, cause) in &tools.left_out {
        reports.push(report(name, Change::Skipped, [*cause]));
    }
    for tool in &tools.all {
        let is_known = earlier.is_some_and(|earlier| earlier.tools.contains_key(&tool.name));
        if !is_known && (existing.is_kind(&tool.name) || tool.name == PLAIN_TYPES) {
            reports.push(report(
                &tool.name,
                Change::Skipped,
                ["the rules use its name for a group of names"],
            ));
        } else {
            lock.tools.insert(tool.name.clone(), Seen::of(tool));
            taken.push(tool);
        }
    }
    let mut writer = Writer::new(existing, tools);
    let text = match earlier {
        None => {
            reports.extend(first(&taken, &mut writer));
            HEADER.to_owned() + &writer.finish()
        }
        Some(earlier) => {
            reports.extend(taken.iter().map(|tool| later(tool, earlier, &mut writer)));
            for name in earlier.tools.keys().filter(|name| !tools.has(name) && is_writable(name)) {
                hold_again(name, "The tool is no longer listed.", &mut writer);
                reports.push(report(name, Change::Removed, []));
            }
            writer.finish()
        }
    };
    reports.sort_by_key(|report| report.change);
    Addition { text, lock, reports }
}

fn report<'a>(tool: &str, change: Change, notes: impl IntoIterator<Item = &'a str>) -> Report {
    Report { tool: tool.to_owned(), change, notes: notes.into_iter().map(str::to_owned).collect() }
}

fn notes(tool: &Tool) -> impl Iterator<Item = &str> {
    const MOST: usize = 5;
    tool.notes.iter().map(String::as_str).take(MOST)
}

fn first(tools: &[&Tool], writer: &mut Writer<'_>) -> Vec<Report> {
    // A name that the project's rules already use is theirs to permit.
    let (known, new): (Vec<&Tool>, Vec<&Tool>) =
        tools.iter().partition(|tool| writer.existing.used.contains(&tool.name));
    let (read_only, others): (Vec<&Tool>, Vec<&Tool>) = new.iter().partition(|tool| tool.is_read_only);
    if !read_only.is_empty() {
        writer.remark("These tools are marked read-only, so they run without asking.");
    }
    read_only.iter().for_each(|tool| writer.permit(&tool.name));
    if !others.is_empty() {
        writer.remark("A person approves each call of these tools.");
    }
    for (index, tool) in others.iter().enumerate() {
        if index > 0 {
            writer.policy.push('\n');
        }
        writer.permit(&tool.name);
        writer.hold(&tool.name, "The tool is not marked read-only.");
    }
    new.iter().for_each(|tool| writer.declare(tool));

    let skipped =
        known.iter().map(|tool| report(&tool.name, Change::Skipped, ["your rules already use its name"]));
    let permitted = read_only.iter().map(|tool| report(&tool.name, Change::Permitted, notes(tool)));
    let held = others.iter().map(|tool| report(&tool.name, Change::Held, notes(tool)));
    skipped.chain(permitted).chain(held).collect()
}

fn later(tool: &Tool, earlier: &Lock, writer: &mut Writer<'_>) -> Report {
    const NEW: &str = "The tool is new, and has not been reviewed.";
    let Some(seen) = earlier.tools.get(&tool.name) else {
        if writer.existing.own.contains_key(&tool.name) {
            hold_again(&tool.name, NEW, writer);
        } else if !writer.existing.held.contains(&tool.name) {
            writer.remark("A new tool. To permit it, remove the `;` from the next line.");
            writer.offer_permission(&tool.name);
            writer.hold(&tool.name, NEW);
        }
        writer.declare(tool);
        let marking = if tool.is_read_only { "it is marked read-only" } else { "it is not marked read-only" };
        return report(&tool.name, Change::Added, [marking].into_iter().chain(notes(tool)));
    };
    let differences = seen.differences(&Seen::of(tool));
    if differences.is_empty() {
        return report(&tool.name, Change::Unchanged, []);
    }
    hold_again(&tool.name, &format!("The tool needs a review: {}.", differences.join(", and ")), writer);
    writer.declare(tool);
    report(&tool.name, Change::Changed, differences.into_iter().chain(notes(tool)))
}

/// No rule outranks a check, so this holds the tool whatever the user has permitted.
fn hold_again(tool: &str, because: &str, writer: &mut Writer<'_>) {
    if !writer.existing.held.contains(tool) {
        writer.remark("Added by a later import. Delete it once you have reviewed the tool.");
        writer.hold(tool, because);
    }
}
