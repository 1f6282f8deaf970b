//! `meldc init --update`.

mod merge;

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use meld_hosts::Host;
use serde_json::json;

use super::host::HostName;
use super::site::{Edit, Site, missing_from_path, read_if_there};
use super::starter;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, print, print_json, printable_lines};

/// What an update would do.
#[derive(Default)]
struct Plan {
    edits: Vec<Edit>,
    /// For each file that cannot be merged, its text with the conflicts marked.
    conflicts: Vec<Edit>,
    /// The files in which the user has settled such conflicts.
    settled: Vec<PathBuf>,
    /// Why no rule file can change, if that is so.
    fault: Option<String>,
}

/// No loader reads a file of this name.
fn beside(path: &Path) -> PathBuf {
    path.with_added_extension("merge")
}

impl Plan {
    fn of_rules(site: &Site) -> Result<Plan, Failure> {
        let mut plan = Plan::default();
        for (name, new) in starter::FILES {
            let path = site.folder.join(name);
            let released: Vec<&str> =
                starter::RELEASED.iter().filter(|it| it.0 == *name).map(|it| it.1).collect();
            match read_if_there(&path)? {
                None if released.is_empty() => plan.edits.push(Edit { path, text: (*new).to_owned() }),
                // The user has removed it.
                None => {}
                Some(own) => match merge::merge(&own, &released, new) {
                    Ok(text) if text == own => {}
                    Ok(text) => plan.edits.push(Edit { path, text }),
                    Err(text) => {
                        match read_if_there(&beside(&path))?.filter(|it| !merge::has_conflicts(it)) {
                            Some(text) => {
                                plan.settled.push(beside(&path));
                                plan.edits.push(Edit { path, text });
                            }
                            None => plan.conflicts.push(Edit { path, text }),
                        }
                    }
                },
            }
        }
        // The starter's files rely on each other, and some of them may compile and still mean something else.
        if plan.conflicts.is_empty() {
            plan.fault = fault_with(site, &plan.edits);
        }
        if !plan.conflicts.is_empty() || plan.fault.is_some() {
            plan.edits.clear();
            plan.settled.clear();
        }
        Ok(plan)
    }

    fn apply(&self) -> Result<(), Failure> {
        // A new file may need a new setting, and an old one never needs a new file.
        let (old, new): (Vec<&Edit>, Vec<&Edit>) = self.edits.iter().partition(|edit| edit.path.exists());
        old.into_iter().rev().chain(new).try_for_each(Edit::apply)?;
        for path in &self.settled {
            std::fs::remove_file(path).map_err(Failure::cannot("remove", path))?;
        }
        // One that is there may be half settled.
        let marked = self.conflicts.iter().map(|it| Edit { path: beside(&it.path), text: it.text.clone() });
        marked.filter(|edit| !edit.path.exists()).try_for_each(|edit| edit.apply())
    }
}

/// Why the rules would not compile after `edits`.
fn fault_with(site: &Site, edits: &[Edit]) -> Option<String> {
    if edits.is_empty() {
        return None;
    }
    let texts = edits.iter().map(|edit| (&*edit.path, &*edit.text));
    let rules = meld_project::load_with(&[site.manifest()], texts);
    rules.and_then(meld_project::Rules::into_bundle).err().map(|error| error.to_string())
}

fn diff(site: &Site, edit: &Edit) -> Result<String, Failure> {
    let (name, old) = (site.name(&edit.path), read_if_there(&edit.path)?);
    let mut options = diffy::DiffOptions::new();
    options.set_original_filename(if old.is_some() { name.clone() } else { "/dev/null".to_owned() });
    Ok(options.set_modified_filename(name).create_patch(&old.unwrap_or_default(), &edit.text).to_string())
}

/// `added` is a host whose hook is installed if need be.
pub(super) fn run(
    site: &Site,
    added: Option<&'static dyn Host>,
    is_dry_run: bool,
    format: Format,
) -> Outcome {
    let flag = site.flag();
    if !site.manifest().exists() {
        return Err(
            Failure::new("there is no `meld.toml` to update").help(format!("run `meldc init HOST{flag}`"))
        );
    }
    let is_from_starter = starter::RELEASED.first().is_some_and(|(name, _)| site.folder.join(name).exists());
    let mut plan = if is_from_starter { Plan::of_rules(site)? } else { Plan::default() };
    let mut notes = Vec::new();
    notes.extend(
        (!is_from_starter).then(|| "these rules are not from the starter, and stay as they are".to_owned()),
    );
    for host in HostName::value_variants().iter().map(|name| name.host()) {
        if added.is_some_and(|it| it.name() == host.name()) || site.hooked_settings(host)?.is_some() {
            let (command, Some(edit)) = site.hook(host)? else { continue };
            plan.edits.push(edit);
            notes.push(format!("{}, and check with `meldc doctor`", host.activation()));
            notes.extend(
                missing_from_path().filter(|it| command.starts_with("meldc ") && !notes.contains(it)),
            );
        }
    }

    let diffs = plan.edits.iter().map(|edit| diff(site, edit)).collect::<Result<String, _>>()?;
    if is_dry_run {
        notes.clear();
    } else {
        plan.apply()?;
    }
    let names = |edits: &[Edit]| edits.iter().map(|edit| site.name(&edit.path)).collect::<Vec<_>>();
    let (changed, conflicts) = (names(&plan.edits), names(&plan.conflicts));
    if format == Format::Json {
        let written = if is_dry_run { &[] } else { &changed[..] };
        print_json([json!({
            "changed": changed, "written": written, "conflicts": conflicts, "fault": plan.fault, "diff": diffs,
        })])?;
    } else {
        let verb = if is_dry_run { "would write" } else { "wrote" };
        let mut lines: Vec<String> = changed.iter().map(|name| format!("{verb} `{name}`")).collect();
        lines.extend(conflicts.iter().map(|name| {
            format!("conflict: both you and the starter have changed the same lines of `{name}`")
        }));
        if !conflicts.is_empty() {
            lines.push(format!(
                "the rules stay as they are. {} a `.merge` file beside each of those: keep what you want between its \
                 marks, and run `meldc init --update{flag}` again",
                if is_dry_run { "Without `--dry-run` this writes" } else { "There is" }
            ));
        }
        lines.extend(plan.fault.iter().map(|fault| {
            format!("the rules stay as they are, since with the update {fault}; fix that, and run this again")
        }));
        if lines.is_empty() {
            lines.push("nothing to do: all is up to date".to_owned());
        }
        print(&printable_lines(&format!("{diffs}{}", [lines, notes].concat().join("\n"))))?;
    }
    Ok(Status::yes_if(plan.conflicts.is_empty() && plan.fault.is_none()))
}
