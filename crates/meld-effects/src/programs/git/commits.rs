//! The subcommands that take a name away from commits.

use super::repository::Repository;
use crate::programs::table::Invocation;
use crate::shell::state::Shell;
use crate::text::{UNKNOWN, has_gap, known};
use crate::tracer::Tracer;
use crate::work::git;
use crate::work::ledger::Dropped;

const STASH: &str = "refs/stash";

/// What a command does to one name.
enum Change {
    /// A reference, by its full name, is removed, or set to a revision.
    Reference(String, Option<String>),
    /// The last way back to commits that no reference has.
    Record(&'static str),
}

fn branch(name: &str, target: Option<&str>) -> Change {
    Change::Reference(format!("refs/heads/{name}"), target.map(str::to_owned))
}

fn changes(run: &Invocation<'_>, current: impl Fn() -> String) -> Vec<Change> {
    let (line, operands) = (&run.line, &run.line.operands[..]);
    let operand = |at: usize| operands.get(at).map(String::as_str);
    let or_head = |at: usize| operand(at).or(Some("HEAD"));
    let first = operand(0).unwrap_or_default();
    let is_forced = line.has("force");
    let tag = |name: &str, target: Option<&str>| {
        Change::Reference(format!("refs/tags/{name}"), target.map(str::to_owned))
    };
    let is_sooner = |date: &str| !["never", "false", ""].contains(&date);
    match run.name {
        _ if line.has("dry") => Vec::new(),
        "branch" if line.has("drops") || line.has("deletes") && is_forced => {
            operands.iter().map(|name| branch(name, None)).collect()
        }
        "branch"
            if line.has("replaces")
                || line.has("displaces")
                || is_forced && (line.has("renames") || line.has("copies")) =>
        {
            match operands {
                [new] => vec![branch(new, Some("HEAD"))],
                [old, new] => vec![branch(new, Some(old))],
                _ => Vec::new(),
            }
        }
        "branch" if is_forced && !operands.is_empty() => vec![branch(first, or_head(1))],
        "tag" if line.has("deletes") => operands.iter().map(|name| tag(name, None)).collect(),
        "tag" if is_forced && !operands.is_empty() => vec![tag(first, or_head(1))],
        "checkout" | "switch" | "worktree" if line.has("resets") => {
            let start = or_head(if run.name == "worktree" { 2 } else { 0 });
            line.values("branch").map(|name| branch(name, start)).collect()
        }
        // The other modes leave the commits' changes in the working tree.
        "reset" if (line.has("discards") || line.has("rewinds")) && !["", "HEAD"].contains(&first) => {
            vec![branch(&current(), Some(first))]
        }
        "update-ref" if line.has("listed") => vec![branch(UNKNOWN, None)],
        "update-ref" if !operands.is_empty() => {
            let target = operand(1).filter(|_| !line.has("deletes"));
            match first {
                "HEAD" => vec![branch(&current(), target)],
                name => vec![Change::Reference(name.to_owned(), target.map(str::to_owned))],
            }
        }
        "fetch" | "pull" => {
            let forced = operands.iter().skip(1).filter(|word| is_forced || word.starts_with('+'));
            let pairs = forced.filter_map(|word| word.trim_start_matches('+').split_once(':'));
            let local = pairs.map(|(_, name)| name.strip_prefix("refs/heads/").unwrap_or(name));
            let names = local.filter(|name| !name.is_empty() && !name.starts_with("refs/"));
            names.map(|name| branch(if name.contains('*') { UNKNOWN } else { name }, None)).collect()
        }
        "stash" if ["drop", "clear"].contains(&first) => vec![Change::Reference(STASH.to_owned(), None)],
        "reflog" if ["expire", "delete", "drop"].contains(&first) => {
            let is_trial = run.words.iter().any(|word| word == "-n" || word == "--dry-run");
            if is_trial { Vec::new() } else { vec![Change::Record("reflog")] }
        }
        "gc" if line.values("expiry").any(is_sooner) => vec![Change::Record("unreachable")],
        "prune" if !run.words.iter().any(|word| word == "-n") => vec![Change::Record("unreachable")],
        _ => Vec::new(),
    }
}

impl Tracer<'_> {
    /// Comes before the command's other effects, which may change the current branch.
    pub(super) fn lose_commits(
        &mut self,
        shell: &Shell,
        run: &Invocation<'_>,
        repository: Option<&Repository>,
    ) {
        if !self.follows_work() {
            return;
        }
        let current = || repository.map_or(UNKNOWN.to_owned(), |repository| repository.branch(shell));
        let changes = changes(run, current);
        if changes.is_empty() {
            return;
        }
        let top =
            repository.map(|repository| repository.top.clone()).or_else(|| shell.view.resolve(".", true));
        let top = top.unwrap_or_else(|| self.environment.root.clone());
        let opened = repository.and_then(|repository| git::open(&repository.top).ok());
        for change in changes {
            let (name, reference, unsaved) = match change {
                Change::Record(name) => (Some(name.to_owned()), None, Some(true)),
                Change::Reference(full, target) => {
                    // After a switch of branches, `HEAD` is not what it is on disk.
                    let target = target.map(|target| match shell.branches.get(&top) {
                        Some(branch) => from_branch(&target, branch),
                        None => target,
                    });
                    let unsaved =
                        opened.as_ref().and_then(|it| self.is_only_way(it, &full, target.as_deref()));
                    let short = ["refs/heads/", "refs/"].iter().find_map(|start| full.strip_prefix(start));
                    (known(short.unwrap_or(&full)).map(str::to_owned), Some(full), unsaved)
                }
            };
            self.ledger.dropped.push(Dropped { top: top.clone(), name, reference, unsaved });
        }
    }

    /// Whether some commit is left without a branch or tag, if a reference is removed or set to `target`.
    fn is_only_way(
        &self,
        repository: &git2::Repository,
        reference: &str,
        target: Option<&str>,
    ) -> Option<bool> {
        let earlier = &self.ledger.earlier_git;
        if reference == STASH {
            return git::has_stash(repository).ok().map(|has_stash| has_stash || earlier.has_stashed);
        }
        if has_gap(reference) || earlier.has_committed || earlier.is_elsewhere {
            return None;
        }
        let tip = match git::commit(repository, reference) {
            Ok(tip) => tip,
            // `-` and `@{-1}` stand for some branch.
            Err(_) if reference.contains('@') || reference.ends_with("/-") => return None,
            Err(error) => return (error.code() == git2::ErrorCode::NotFound).then_some(false),
        };
        let is_dropped =
            |name: &str| self.ledger.dropped.iter().any(|it| it.reference.as_deref() == Some(name));
        let mut kept = git::tips(repository, |name| name != reference && !is_dropped(name)).ok()?;
        kept.extend(target.and_then(known).and_then(|target| git::commit(repository, target).ok()));
        git::leads_further(repository, &[tip], &kept).ok()
    }

    /// Notes what a command leaves for later ones of the call to find.
    pub(super) fn note_git(&mut self, run: &Invocation<'_>, shell: &Shell) {
        let (line, earlier) = (&run.line, &mut self.ledger.earlier_git);
        let first = line.operands.first().map_or("", String::as_str);
        match run.name {
            "add" | "stage" | "update-index" | "mv" => earlier.has_staged = true,
            "rm" | "restore" => earlier.has_staged |= line.has("dry") || line.has("staged"),
            "submodule" if first == "foreach" => (earlier.has_unsettled, earlier.is_elsewhere) = (true, true),
            "commit" => earlier.has_committed = true,
            "stash" if ["pop", "apply", "branch"].contains(&first) => earlier.has_unsettled = true,
            "stash" => earlier.has_stashed |= !["list", "show", "drop", "clear"].contains(&first),
            "reset" if !line.has("discards") => {
                let is_path = line.before_dashes == Some(0) || shell.view.exists(first);
                earlier.has_staged = true;
                earlier.has_unsettled |= !["", "HEAD"].contains(&first) && !is_path;
            }
            _ => {}
        }
    }
}

/// A revision that starts from `HEAD`, as one that starts from a branch.
fn from_branch(revision: &str, branch: &str) -> String {
    let (start, rest) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
    if ["HEAD", "@"].contains(&start) { format!("{branch}{rest}") } else { revision.to_owned() }
}
