//! `meldc diff`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;
use ddic_engine::{Explanation, Request, printable};
use meld_analyze::Change;
use meld_json::Json;
use meld_project::{LookupSource, Project};
use serde::Serialize;

use super::with_rules;
use crate::outcome::{Outcome, Status};
use crate::output::{Format, FormatOption, print, print_error, print_json};
use crate::rules::load_sources;

const EXAMPLES: &str = "\
Examples:
  meldc diff old.meld new.meld
  git worktree add ../before origin/main && meldc diff ../before . --deny-widening

Exit status: 0 done, 1 (with --deny-widening) the new rules allow more or may do so,
2 one side does not compile.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Diff {
    /// The rules as they were: a file, a folder or a meld.toml
    old: PathBuf,
    /// The rules as they would be
    new: PathBuf,
    /// Fail if the new rules allow more, or if that cannot be ruled out
    #[arg(long)]
    deny_widening: bool,
    #[command(flatten)]
    output: FormatOption,
}

impl Diff {
    pub(crate) fn run(self) -> Outcome {
        let format = self.output.format;
        let (old, new) = (load_sources(&[self.old])?, load_sources(&[self.new])?);
        let laxer = laxer_options(&old, &new);
        let may_widen = with_rules(&old, format, |old| {
            with_rules(&new, format, |new| {
                let mut diff = old.diff(new);
                diff.weakened.extend(laxer);
                match format {
                    Format::Text => print(&describe(&diff))?,
                    Format::Json => print_json([to_json(&diff)])?,
                }
                Ok(diff.may_widen())
            })
        })?;
        if self.deny_widening && may_widen && format == Format::Text {
            print_error("failed: the new rules allow more, or may do so\n");
        }
        Ok(Status::yes_if(!(self.deny_widening && may_widen)))
    }
}

/// What has changed in `meld.toml` that may let more through.
fn laxer_options(old: &Project, new: &Project) -> Vec<String> {
    let mut lines = Vec::new();
    if new.guard.shadow && !old.guard.shadow {
        lines.push("the guard's mode is now `shadow`".to_owned());
    }
    if old.guard.deny_undecidable && !new.guard.deny_undecidable {
        lines.push("the guard no longer denies what is undecidable".to_owned());
    }
    let tables: BTreeSet<&str> =
        old.lookups.iter().chain(&new.lookups).map(|lookup| &*lookup.table).collect();
    let moved = tables.into_iter().filter(|table| source_of(old, table) != source_of(new, table));
    lines.extend(moved.map(|table| format!("the source of the table `{table}` has changed")));
    lines
}

/// A file is known by its place in the project, as the two sides are in different folders.
fn source_of(project: &Project, table: &str) -> Option<LookupSource> {
    let manifest = std::path::absolute(project.manifest.as_ref()?).unwrap_or_default();
    let folder = manifest.parent().unwrap_or(Path::new(""));
    Some(match &project.lookups.iter().find(|lookup| lookup.table == table)?.source {
        LookupSource::File(path) => LookupSource::File(path.strip_prefix(folder).unwrap_or(path).to_owned()),
        other => other.clone(),
    })
}

fn heading(change: &Change<'_>) -> &'static str {
    match (change.is_newly_permitted(), change.widens()) {
        (true, _) => "newly permitted",
        (_, true) => "no longer forbidden",
        _ => "other changes",
    }
}

pub(crate) fn describe(diff: &meld_analyze::Diff<'_>) -> String {
    let mut sections: Vec<(&str, Vec<String>)> = Vec::new();
    for changes in diff.changes.chunk_by(|one, other| heading(one) == heading(other)) {
        let lines = changes.iter().flat_map(|Change { request, before, after }| {
            [request.to_string(), format!("  was {}", verdict(before)), format!("  now {}", verdict(after))]
        });
        sections.push((heading(&changes[0]), lines.collect()));
    }
    sections.push(("checks and constraints that are gone or may be weaker", diff.weakened.clone()));
    sections.push(("not sure", diff.uncertainties.clone()));
    let mut blocks: Vec<String> = Vec::new();
    if diff.changes.is_empty() {
        let found = if diff.uncertainties.is_empty() { "changes" } else { "was found to change" };
        blocks.push(format!("no verdict {found}\n"));
    }
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        blocks.push(
            lines.iter().fold(format!("{title}:\n"), |text, line| text + "  " + &printable(line) + "\n"),
        );
    }
    blocks.join("\n")
}

fn verdict(explanation: &Explanation<'_>) -> String {
    let norms = explanation.winning.iter().chain(&explanation.conflicting).take(3);
    let places: Vec<String> = norms.map(|norm| format!("{}:{}", norm.file(), norm.line())).collect();
    format!("{}{}{}", explanation.verdict, if places.is_empty() { "" } else { " by " }, places.join(", "))
}

#[derive(Serialize)]
struct ChangeReport<'a> {
    request: Json<&'a Request<'static>>,
    before: Json<&'a Explanation<'a>>,
    after: Json<&'a Explanation<'a>>,
    widens: bool,
}

#[derive(Serialize)]
pub(crate) struct DiffReport<'a> {
    changes: Vec<ChangeReport<'a>>,
    weakened: &'a [String],
    uncertain: &'a [String],
    widening: bool,
}

pub(crate) fn to_json<'a>(diff: &'a meld_analyze::Diff<'a>) -> DiffReport<'a> {
    let report = |change: &'a Change<'a>| ChangeReport {
        request: Json(&change.request),
        before: Json(&change.before),
        after: Json(&change.after),
        widens: change.widens(),
    };
    DiffReport {
        changes: diff.changes.iter().map(report).collect(),
        weakened: &diff.weakened,
        uncertain: &diff.uncertainties,
        widening: diff.may_widen(),
    }
}
