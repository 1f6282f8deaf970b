//! The subcommands that print what files hold, or put it into the repository or an archive.

use super::pathspec::is_pattern;
use super::repository::Repository;
use crate::effect::Access;
use crate::files::pattern::matches;
use crate::files::search::Search;
use crate::limit::Step;
use crate::programs::table::Invocation;
use crate::shell::spelling::KnownPlace;
use crate::shell::state::Shell;
use crate::text::{ANY_WORDS, RANDOM, base_name, below, has_gap, join, known};
use crate::tracer::Tracer;

impl Tracer<'_> {
    pub(super) fn show(
        &mut self,
        shell: &mut Shell,
        run: &Invocation<'_>,
        repository: Option<&Repository>,
    ) -> Step {
        let line = &run.line;
        // `-L START,END:FILE` prints those lines, whatever else is asked for.
        for range in line.values("lines") {
            self.file(&shell.view, Access::Read, range.rsplit(':').next().unwrap_or(range))?;
        }
        if run.name == "format-patch" && !line.has("dry") && !line.has("write") {
            let patch = format!("{RANDOM}.patch");
            self.file(&shell.view, Access::Write, &join(line.value("into").unwrap_or_default(), &patch))?;
        }
        let shows_content = line.has("patches")
            || line.has_unknown_flag
            || run.entry.kind == "git-show" && !line.has("names");
        for (position, operand) in line.operands.iter().enumerate() {
            let is_after_dashes = line.before_dashes.is_some_and(|count| position >= count);
            let is_on_disk = shell.view.exists(operand);
            let is_blamed = ["blame", "annotate"].contains(&run.name) && position + 1 == line.operands.len();
            if !is_after_dashes
                && !is_on_disk
                && let Some(path) = path_in_revision(operand)
            {
                let is_relative = path.starts_with("./") || path.starts_with("../");
                let top = repository.filter(|_| !is_relative).map_or("", |repository| &repository.top);
                // `git show` lists a folder, and the others print its files.
                match run.name {
                    "show" | "cat-file" if has_gap(path) && known_name(operand).is_some() => {
                        let bare = join(top, known_name(operand).unwrap_or_default());
                        self.read_by_name(&shell.view, (operand, &bare), KnownPlace::Revision)?
                    }
                    "show" | "cat-file" => self.file(&shell.view, Access::Read, &join(top, path))?,
                    _ => self.read_tracked(shell, run, repository, &join(top, path))?,
                }
            // An unknown operand is far more often a revision than a path.
            } else if shows_content
                && (is_after_dashes
                    || is_blamed
                    || is_on_disk
                    || is_pattern(operand)
                    || base_name(operand).starts_with('.'))
            {
                self.read_tracked(shell, run, repository, operand)?;
            }
        }
        Ok(())
    }

    /// Reads what a pathspec selects. `.` and `:/` for the whole repository are as no pathspec: what that
    /// shows is not looked into.
    pub(super) fn read_tracked(
        &mut self,
        shell: &mut Shell,
        run: &Invocation<'_>,
        repository: Option<&Repository>,
        pathspec: &str,
    ) -> Step {
        let (view, ignored) = (&shell.view, run.line.has("ignored"));
        // Given a path outside the repository, `git diff` compares folders as if with `--no-index`.
        let is_outside = |path: &String| {
            let top = repository.map(|repository| &repository.top);
            top.zip(view.resolve(path, false)).is_none_or(|(top, path)| below(top, &path).is_none())
        };
        if run.line.has("deep") || run.name == "diff" && run.line.operands.iter().any(is_outside) {
            self.tree(view, Access::Read, pathspec, false)?;
        }
        for path in self.selected(view, repository, pathspec, ignored)? {
            let resolved = self.named(view, Access::Read, &path)?;
            let is_whole = |repository: &Repository| {
                Some(&repository.top) == resolved.as_ref()
                    && ([".", "./"].contains(&pathspec) || pathspec.starts_with(':'))
            };
            if ignored || repository.is_some_and(|repository| !is_whole(repository)) {
                self.walk_search(view, &path, &Search::of_git(ignored), &[], &mut |tracer, entry, _| {
                    tracer.emit_file(Access::Read, Some(entry.real))
                })?;
            }
        }
        Ok(())
    }

    pub(super) fn git_grep(
        &mut self,
        shell: &mut Shell,
        run: &Invocation<'_>,
        repository: Option<&Repository>,
    ) -> Step<Option<String>> {
        let (line, is_listing) = (&run.line, run.name == "ls-files");
        if is_listing && (self.printed.is_none() || line.has_unknown_flag || line.has("other")) {
            return Ok(None);
        }
        let skipped = usize::from(!is_listing && !line.has("given")).min(line.operands.len());
        let operands = line.operands.iter().enumerate().skip(skipped);
        let is_path = |&(at, word): &(usize, &String)| {
            line.before_dashes
                .map_or(is_pattern(word) || has_gap(word) || shell.view.exists(word), |count| at >= count)
        };
        let (globs, paths): (Vec<String>, Vec<String>) =
            operands.filter(is_path).map(|(_, word)| word.clone()).partition(|word| is_pattern(word));
        let ignored = line.has("ignored") && !line.has("standard");
        let search = Search::of_git(ignored);
        // These may reach above the working folder, or match in ways of their own.
        let is_far =
            |glob: &&String| glob.starts_with([':', '/']) || glob.contains("./") || glob.contains("//");
        for glob in globs.iter().filter(is_far).filter(|_| !is_listing) {
            for path in self.selected(&shell.view, repository, glob, ignored)? {
                self.search(&shell.view, &path, &search, &[])?;
            }
        }
        let is_wanted = |path: &str| {
            let selecting = || globs.iter().filter(|glob| !glob.starts_with(':'));
            let excluded =
                globs.iter().filter_map(|glob| glob.strip_prefix(":!").or(glob.strip_prefix(":^")));
            let is_named = paths.iter().any(|named| below(named, path).is_some());
            (selecting().next().is_none() || is_named || selecting().any(|glob| matches(glob, path)))
                && !excluded.into_iter().any(|glob| matches(glob, path))
        };
        let here = [String::new()];
        let tops =
            if paths.is_empty() || !globs.is_empty() { [&here, &paths[..]].concat() } else { paths.clone() };
        for top in tops.iter().filter(|_| !is_listing) {
            let folder = if top.is_empty() { "." } else { top };
            if !shell.view.is_folder(folder) {
                self.file(&shell.view, Access::Read, folder)?;
            }
            self.walk_search(
                &shell.view,
                folder,
                &search,
                &[],
                &mut |tracer, entry, relative| match is_wanted(&join(top, relative)) {
                    true => tracer.emit_file(Access::Read, Some(entry.real)),
                    false => Ok(()),
                },
            )?;
        }
        if self.printed.is_some() && (is_listing || line.has("names")) {
            self.listing(shell, &tops, &search, &[], &is_wanted)
        } else {
            Ok(None)
        }
    }
}

/// The file's name in `REVISION:FOLDER/NAME`, if that is one word. Git follows no link there, and stays in the repository.
fn known_name(operand: &str) -> Option<&str> {
    let (_, name) = operand.rsplit_once('/').filter(|_| !operand.contains(ANY_WORDS))?;
    known(name).filter(|name| !name.is_empty() && !name.contains(':'))
}

/// The path of `REVISION:PATH`, `:PATH` or `:STAGE:PATH`. `:/TEXT` and `:(MAGIC)` are something else.
fn path_in_revision(operand: &str) -> Option<&str> {
    if let Some(path) = operand.strip_prefix(':') {
        let staged = path.strip_prefix(['0', '1', '2', '3']).and_then(|rest| rest.strip_prefix(':'));
        return staged.or(Some(path).filter(|path| !path.starts_with(['/', '(', '!', '^'])));
    }
    // A colon in braces, as in `main@{10:30}`, is part of the revision.
    let mut depth = 0_usize;
    let (_, path) = operand.split_once(|character: char| {
        match character {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ':' && depth == 0
    })?;
    Some(path)
}
