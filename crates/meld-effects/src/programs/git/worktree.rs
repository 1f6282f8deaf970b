//! The subcommands that change or discard what is in the working tree.

use super::repository::Repository;
use crate::Access;
use crate::files::pattern::{is_wild, matches};
use crate::limit::Step;
use crate::programs::Run;
use crate::shell::Shell;
use crate::text::{UNKNOWN, below, has_gap};
use crate::tracer::Tracer;

impl Tracer<'_> {
    /// Gives whether the repository itself changes too.
    pub(super) fn change_worktree(
        &mut self,
        shell: &mut Shell,
        run: &Run<'_>,
        repository: Option<&Repository>,
    ) -> Step<bool> {
        let (line, operands) = (&run.line, &run.line.operands[..]);
        let first = operands.first().map_or("", String::as_str);
        // A repository that holds the project is known to the rules as the project.
        let top = repository.map_or(".", |repository| &repository.top);
        let whole =
            [if below(top, &self.place.root).is_some() { self.place.root.clone() } else { top.to_owned() }];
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
            "git-reset" if line.has("discards") => self.discard(shell, &whole)?,
            // An unknown word may be `--hard`.
            "git-reset"
                if operands.iter().any(|word| word.contains(crate::text::WORDS)) && line.given.is_empty() =>
            {
                self.discard(shell, &[UNKNOWN.to_owned()])?
            }
            "git-clean" if operands.is_empty() => self.discard(shell, &[".".to_owned()])?,
            "git-clean" => {
                self.discard(shell, operands)?;
                operands.iter().try_for_each(|path| self.file(&shell.view, Access::Delete, path))?;
            }
            "git-restore" if !line.has("staged") || line.has("worktree") => {
                self.restore(shell, operands, line.has("source"))?
            }
            "git-checkout" => self.checkout(shell, run, repository, &whole)?,
            "git-stash" if ["drop", "clear"].contains(&first) => self.discard(shell, &whole)?,
            "git-stash" if first == "branch" => _ = self.lose_branch(shell, repository),
            "git-stash" => return Ok(!["list", "show"].contains(&first)),
            "git-rm" => operands.iter().try_for_each(|path| self.remove_matching(shell, path))?,
            "git-worktree" => match (first, operands.get(1)) {
                ("add", Some(folder)) => self.make_folder(shell, folder)?,
                ("remove" | "move", Some(folder)) => self.remove(&mut shell.view, folder)?,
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
        run: &Run<'_>,
        repository: Option<&Repository>,
        whole: &[String],
    ) -> Step {
        let (line, operands) = (&run.line, &run.line.operands[..]);
        let is_checkout = run.name == "checkout" && !line.has("branch");
        let branches = repository
            .filter(|_| is_checkout)
            .map_or(Ok(Vec::new()), |repository| repository.branches(self, shell))?;
        let is_path = |word: &String| {
            !branches.contains(word)
                && (shell.view.exists(word) || is_wild(word) || has_gap(word) || word.starts_with(':'))
        };
        let revisions =
            line.before_dashes.unwrap_or(usize::from(operands.first().is_some_and(|first| !is_path(first))));
        if is_checkout && (revisions < operands.len() || line.has("paths")) {
            let paths = if revisions < operands.len() { &operands[revisions..] } else { whole };
            return self.restore(
                shell,
                paths,
                operands[..revisions].iter().any(|revision| revision != "HEAD"),
            );
        }
        if line.has("discards") {
            self.discard(shell, whole)?;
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

    /// Git expands a pattern itself, and its `*` crosses folders.
    fn remove_matching(&mut self, shell: &mut Shell, pattern: &str) -> Step {
        let Some(top) = shell.view.resolve(".", true).filter(|_| is_wild(pattern) && !has_gap(pattern))
        else {
            return self.remove(&mut shell.view, if pattern.starts_with(':') { UNKNOWN } else { pattern });
        };
        self.walk(&shell.view, &top, false, &mut |tracer, entry| {
            if below(&top, entry.path).is_some_and(|path| matches(pattern, path)) {
                tracer.emit_file(Access::Delete, Some(entry.real))?;
            }
            Ok(entry.name != ".git")
        })
    }
}
