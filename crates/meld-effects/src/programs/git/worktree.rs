//! The subcommands that change or discard what is in the working tree.

use super::discards::Source;
use super::repository::Repository;
use crate::effect::Access;
use crate::files::pattern::is_wild;
use crate::limit::Step;
use crate::programs::table::Invocation;
use crate::shell::state::Shell;
use crate::text::{UNKNOWN, below, has_gap};
use crate::tracer::Tracer;
use crate::work::ledger::Manner;

impl Tracer<'_> {
    /// Gives whether the repository itself changes too.
    pub(super) fn change_worktree(
        &mut self,
        shell: &mut Shell,
        run: &Invocation<'_>,
        repository: Option<&Repository>,
    ) -> Step<bool> {
        let (line, operands) = (&run.line, &run.line.operands[..]);
        let first = operands.first().map_or("", String::as_str);
        // A repository that holds the project is known to the rules as the project.
        let top = repository.map_or(".", |repository| &repository.top);
        let whole = [if below(top, &self.environment.root).is_some() {
            self.environment.root.clone()
        } else {
            top.to_owned()
        }];
        let paths = match run.entry.kind {
            "git-clean" | "git-restore" | "git-rm" => self.all_selected(shell, repository, operands)?,
            _ => Vec::new(),
        };
        // `--patch` prints each change to ask about it.
        for operand in operands {
            if line.has("patches") && (line.before_dashes.is_some() || is_pathspec(shell, operand)) {
                self.read_tracked(shell, run, repository, operand)?;
            }
        }
        match run.entry.kind {
            "git-apply" if !line.has("dry") || line.has("applies") => {
                let strip = line.value("strip").map_or(Some(1), |count| count.parse().ok());
                for source in
                    operands.iter().map(|path| Some(path.as_str())).chain(operands.is_empty().then_some(None))
                {
                    let diff = self.patch_text(shell, source, run.input)?;
                    self.diff(&shell.view, &diff, "", strip)?;
                }
            }
            _ if line.has("dry") => return Ok(run.words.iter().any(|word| word == "--cached")),
            "git-reset" if line.has("discards") => {
                self.discard(shell, &whole)?;
                let revision = if first.is_empty() || run.name == "checkout-index" { "HEAD" } else { first };
                self.lose_changes(&shell.view, repository, &[top.to_owned()], Source::Revision(revision));
            }
            // An unknown word may be `--hard`.
            "git-reset"
                if operands.iter().any(|word| word.contains(crate::text::ANY_WORDS))
                    && line.given.is_empty() =>
            {
                self.discard(shell, &[UNKNOWN.to_owned()])?
            }
            "git-clean" if operands.is_empty() => {
                self.discard(shell, &[".".to_owned()])?;
                self.lose_untracked(&shell.view, run, repository, &[".".to_owned()])?;
            }
            "git-clean" => {
                self.discard(shell, &paths)?;
                // Which of these git removes depends on its index.
                self.in_manner(Manner { moves: true, ..Manner::default() }, |tracer| {
                    paths.iter().try_for_each(|path| tracer.file(&shell.view, Access::Delete, path))
                })?;
                self.lose_untracked(&shell.view, run, repository, &paths)?;
            }
            "git-restore" if !line.has("staged") || line.has("worktree") => {
                self.restore(shell, &paths, line.has("source"))?;
                let revision = line.value("source").or(line.has("staged").then_some("HEAD"));
                self.lose_changes(
                    &shell.view,
                    repository,
                    &paths,
                    revision.map_or(Source::Index, Source::Revision),
                );
            }
            "git-checkout" => self.checkout(shell, run, repository, &whole)?,
            "git-stash" if ["drop", "clear"].contains(&first) => self.discard(shell, &whole)?,
            "git-stash" if first == "branch" => _ = self.forget_branch(shell, repository),
            "git-stash" => return Ok(!["list", "show"].contains(&first)),
            "git-rm" => paths.iter().try_for_each(|path| self.remove(&mut shell.view, path))?,
            "git-worktree" => match (first, operands.get(1)) {
                ("add", Some(folder)) => self.make_folder(shell, folder)?,
                ("remove" | "move", Some(name)) => {
                    let manner = Manner { moves: first == "move", ..Manner::within(&shell.view) };
                    // Git also takes the last parts of a worktree's path for it.
                    let named = repository.map(|repository| repository.worktrees_ending(name));
                    let folders =
                        named.filter(|named| named.len() == 1).unwrap_or_else(|| vec![name.clone()]);
                    self.in_manner(manner, |tracer| tracer.remove(&mut shell.view, &folders[0]))?;
                }
                _ => return Ok(first != "list"),
            },
            _ => {}
        }
        Ok(true)
    }

    fn discard(&mut self, shell: &Shell, paths: &[String]) -> Step {
        paths.iter().try_for_each(|path| self.file(&shell.view, Access::DiscardChanges, path))
    }

    /// Taking a file from another revision writes it too.
    fn restore(&mut self, shell: &Shell, paths: &[String], has_source: bool) -> Step {
        self.discard(shell, paths)?;
        paths.iter().filter(|_| has_source).try_for_each(|path| self.file(&shell.view, Access::Write, path))
    }

    fn checkout(
        &mut self,
        shell: &mut Shell,
        run: &Invocation<'_>,
        repository: Option<&Repository>,
        whole: &[String],
    ) -> Step {
        let (line, operands) = (&run.line, &run.line.operands[..]);
        let is_checkout = run.name == "checkout" && !line.has("branch");
        let branches = repository
            .filter(|_| is_checkout)
            .map_or(Ok(Vec::new()), |repository| repository.branches(self, shell))?;
        let is_path = |word: &String| !branches.contains(word) && is_pathspec(shell, word);
        let revisions =
            line.before_dashes.unwrap_or(usize::from(operands.first().is_some_and(|first| !is_path(first))));
        if is_checkout && (revisions < operands.len() || line.has("paths") || line.has("patches")) {
            let pathspecs = if revisions < operands.len() { &operands[revisions..] } else { whole };
            let paths = self.all_selected(shell, repository, pathspecs)?;
            let source = operands[..revisions].first().map_or(Source::Index, |name| Source::Revision(name));
            let is_whole = revisions == operands.len();
            let top = repository.filter(|_| is_whole).map(|repository| vec![repository.top.clone()]);
            self.lose_changes(&shell.view, repository, top.as_ref().unwrap_or(&paths), source);
            return self.restore(
                shell,
                &paths,
                operands[..revisions].iter().any(|revision| revision != "HEAD"),
            );
        }
        if line.has("discards") {
            self.discard(shell, whole)?;
            let top = repository.map_or(".", |repository| &repository.top).to_owned();
            let revision = operands.first().map_or("HEAD", |name| if name == "-" { "@{-1}" } else { name });
            self.lose_changes(&shell.view, repository, &[top], Source::Revision(revision));
        }
        let target = match (line.value("branch"), operands.first()) {
            (Some(branch), _) => branch,
            (_, Some(name)) if line.has("tracks") => {
                name.split_once('/').map_or(name.as_str(), |(_, branch)| branch)
            }
            (_, Some(name))
                if !line.has("detaches")
                    && name != "-"
                    && !name.contains(['@', '~', '^'])
                    && name != "HEAD" =>
            {
                name
            }
            (_, None) => return Ok(()),
            _ => UNKNOWN,
        };
        shell.branches.extend(repository.map(|repository| (repository.top.clone(), target.to_owned())));
        Ok(())
    }

    /// A pattern that selects nothing on disk may still name what the index holds, and so stays as it is.
    /// Exclusions alone select all else.
    fn all_selected(
        &mut self,
        shell: &Shell,
        repository: Option<&Repository>,
        pathspecs: &[String],
    ) -> Step<Vec<String>> {
        let mut paths = Vec::new();
        for pathspec in pathspecs {
            paths.extend(self.selected(&shell.view, repository, pathspec, true)?);
        }
        if paths.is_empty() {
            let unmatched =
                |pathspec: &String| if pathspec.starts_with(':') { UNKNOWN } else { pathspec }.to_owned();
            paths.extend(pathspecs.iter().map(unmatched));
        }
        Ok(paths)
    }
}

/// Whether an operand that could be a revision looks more like a path.
fn is_pathspec(shell: &Shell, word: &str) -> bool {
    shell.view.exists(word) || is_wild(word) || has_gap(word) || word.starts_with(':')
}
