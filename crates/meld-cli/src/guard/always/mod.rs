//! `meldc approvals approve --always`.
//!
//! Nothing outranks a check, so the exception goes into the `:when` of each `requireApproval` that holds the call.

mod edit;
mod exception;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use ddic_engine::{Bundle, Check, CheckKind, Request};
use meld_guard::{Approval, ApprovalState};
use meld_project::{Project, Rules, load_with, write_atomically};

use crate::outcome::Failure;
use crate::output::{print_error, printable_lines};
use crate::rules::load_sources;
use edit::{Edit, Form};
use exception::Held;

const FORM: &str = "requireApproval";
const ONCE: &str = "approve it once, without `--always`";

/// Edits of the rules that are known to compile, and to let the call pass them.
pub(super) struct Proposal {
    edits: Vec<Edit>,
    /// The checks of another rule base that hold it too, as `FILE:LINE`.
    foreign: BTreeSet<String>,
}

fn cannot(why: impl std::fmt::Display) -> Failure {
    Failure::new(format!("no rule is written, since {why}"))
}

fn holding<'a>(bundle: &'a Bundle, request: &Request<'_>) -> Vec<Check<'a>> {
    let mut checks = bundle.checks_for(request);
    checks.retain(|check| *check.kind() == CheckKind::Approval);
    checks
}

impl Proposal {
    pub(super) fn new(approval: &Approval, rules: &[PathBuf]) -> Result<Proposal, Failure> {
        if approval.state != ApprovalState::Pending {
            let (id, state) = (&approval.id, approval.state.as_str());
            return Err(Failure::new(format!("approval `{id}` is already {state}")));
        }
        if let Some(finding) = approval.findings.iter().find(|finding| finding.cause != FORM) {
            let why = format!("the call is not held by a `{FORM}` alone: {}", finding.message);
            return Err(cannot(why)
                .help(format!("an exception could let through what a prohibition forbids; {ONCE}")));
        }
        let project = load_sources(rules)?;
        let bundle = project.bundle()?;
        let held = Held::all_of(approval, &project)?;

        let is_cited = |check: &Check<'_>| approval.norms.iter().any(|norm| norm.source == check.to_string());
        let mut lifted: BTreeMap<usize, (Check<'_>, Vec<String>)> = BTreeMap::new();
        let mut still_matching = Vec::new();
        for effect in &held {
            // The others only match here, where the history and the records are unknown.
            let (cited, others): (Vec<_>, Vec<_>) =
                holding(&bundle, &effect.request).into_iter().partition(is_cited);
            still_matching.push(others.len());
            for check in cited {
                let tests = &mut lifted.entry(check.index()).or_insert((check, Vec::new())).1;
                let test = effect.exception(&Form::of(&check, &project)?.action)?;
                if !tests.contains(&test) {
                    tests.push(test);
                }
            }
        }
        let is_lifted = |source: &str| lifted.values().any(|(check, _)| check.to_string() == source);
        let mut cited = approval.norms.iter().filter(|norm| norm.source.starts_with(&format!("({FORM} ")));
        if let Some(missing) = cited.find(|norm| !is_lifted(&norm.source)) {
            let why = format!("these rules do not hold the call by `{}` as it was then", missing.rule);
            return Err(
                cannot(why).help("have the call made again, or name the rules that hold it with `-r`")
            );
        }

        let edits = edit::add_exceptions(&project, lifted.into_values())?;
        let after = edited(rules, &edits)?
            .bundle()
            .map_err(|error| cannot(format!("it would not compile: {error}")))?;
        let is_let_through =
            |(effect, others): (&Held, usize)| holding(&after, &effect.request).len() == others;
        if edits.is_empty() || !held.iter().zip(still_matching).all(is_let_through) {
            return Err(cannot("MELD has no way to spell this very call").help(ONCE));
        }
        let places = approval.findings.iter().filter_map(|finding| finding.rule.clone());
        let foreign = places.filter(|place| approval.norms.iter().all(|norm| norm.rule != *place)).collect();
        Ok(Proposal { edits, foreign })
    }

    /// Each changed rule, whole.
    pub(super) fn describe(&self) -> String {
        let forms = self.edits.iter().flat_map(|edit| &edit.forms);
        let mut text: String = forms.map(|(place, form)| format!("{place} becomes:\n{form}\n")).collect();
        for place in &self.foreign {
            text += &format!(
                "{place} is of other rules, and will hold the call again: answer that in the same way\n"
            );
        }
        printable_lines(&text)
    }

    pub(super) fn write(&self) -> Result<(), Failure> {
        let mut texts = Vec::new();
        for Edit { path, before, after, .. } in &self.edits {
            let now = std::fs::read_to_string(path).map_err(Failure::cannot("read", path))?;
            let mark = now.strip_suffix(before.as_str()).filter(|mark| ["", "\u{feff}"].contains(mark));
            let mark = mark.ok_or_else(|| cannot(format!("`{}` has changed meanwhile", path.display())))?;
            texts.push((path, format!("{mark}{after}")));
        }
        texts.into_iter().try_for_each(|(path, text)| {
            write_atomically(path, text.as_bytes()).map_err(Failure::cannot("write", path))
        })
    }
}

fn edited(rules: &[PathBuf], edits: &[Edit]) -> Result<Project, Failure> {
    match load_with(rules, edits.iter().map(|edit| (edit.path.as_path(), edit.after.as_str())))? {
        Rules::Sources(project) => Ok(project),
        Rules::Bundle(_) => Err(cannot("the rules have become a bundle")),
    }
}

/// Asks the person at the terminal. With none, the answer is no.
pub(super) fn is_confirmed() -> bool {
    if !io::stdin().is_terminal() {
        return false;
    }
    print_error("Write this? [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).is_ok() && ["y", "yes"].contains(&&*answer.trim().to_lowercase())
}
