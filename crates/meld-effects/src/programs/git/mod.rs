//! Git. A subcommand that the table does not list may be an alias, and so is an unknown program.

mod commits;
mod discards;
mod pathspec;
mod push;
mod repository;
mod show;
mod worktree;

use super::table::{self, Invocation};
use crate::effect::Access;
use crate::limit::Step;
use crate::shell::state::Shell;
use crate::text::{RANDOM, UNKNOWN, base_name, below, has_gap, join};
use crate::tracer::Tracer;
use crate::url::is_remote;
use repository::Repository;

/// Starts of the settings that change what a push does.
const PUSH_SETTINGS: [&str; 4] = ["push.default", "remote.", "branch.", "include"];

fn bears_on_push(setting: &str) -> bool {
    has_gap(setting.split('=').next().unwrap_or_default())
        || PUSH_SETTINGS.iter().any(|start| setting.to_lowercase().starts_with(start))
}

impl Tracer<'_> {
    pub(super) fn git(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step<Option<String>> {
        let (line, kind) = (&run.line, run.entry.kind);
        if kind == "git" {
            return self.subcommand(shell, run);
        }
        let repository = Repository::around(&shell.view);
        let (repository, operands) = (repository.as_ref(), &line.operands[..]);
        let first = operands.first().map_or("", String::as_str);
        let branch = || repository.map(|repository| repository.branch(shell) + "\n");
        self.lose_commits(shell, run, repository);
        self.note_git(run, shell);
        let changes_repository = match kind {
            "git-name" if line.has("top") => {
                return Ok(repository.map(|repository| format!("{}\n", repository.top)));
            }
            "git-name" if run.name == "symbolic-ref" && operands.len() > 1 => {
                self.forget_branch(shell, repository)
            }
            "git-name" if operands == ["HEAD"] => {
                let is_branch = line.has("short")
                    && !(run.name == "rev-parse" && run.words.contains(&"--short".to_owned()));
                return Ok(if is_branch {
                    branch()
                } else {
                    (run.name == "rev-parse").then(|| format!("{RANDOM}\n"))
                });
            }
            "git-name" => false,
            "git-branch" if line.has("current") => return Ok(branch()),
            "git-branch" if line.has("renames") || line.has("displaces") => {
                self.forget_branch(shell, repository)
            }
            "git-branch" => !line.has("dry") && !operands.is_empty(),
            "gh" => first == "checkout" && self.forget_branch(shell, repository),
            "git-push" => return self.push(shell, line, repository).map(|()| None),
            "git-grep" => return self.git_grep(shell, run, repository),
            "git-show" | "git-log" => {
                self.show(shell, run, repository)?;
                ["add", "stage", "commit"].contains(&run.name)
            }
            "git-fetch" => {
                operands
                    .iter()
                    .take(usize::from(run.name != "remote" && is_remote(first)))
                    .try_for_each(|url| self.connect(url))?;
                shell.has_configured_git |= run.words.iter().any(|word| word.starts_with("--mirror"));
                run.name == "pull" || run.name == "remote" && !["", "show", "get-url"].contains(&first)
            }
            "git-clone" => {
                let source = (run.name == "clone").then_some(first);
                source
                    .iter()
                    .filter(|source| is_remote(source) || has_gap(source))
                    .try_for_each(|url| self.fetch(&shell.view, url))?;
                let usual = source.map_or(".", |source| {
                    base_name(source).rsplit(':').next().unwrap_or(source).trim_end_matches(".git")
                });
                self.make_folder(
                    shell,
                    operands.get(usize::from(source.is_some())).map_or(usual, String::as_str),
                )?;
                false
            }
            "git-config" => return self.git_config(shell, run, repository).map(|()| None),
            "git-history" => {
                if ["foreach", "run"].contains(&first) {
                    let command = run.words.iter().skip_while(|word| *word == first || word.starts_with('-'));
                    self.inner_script(
                        shell,
                        &command.cloned().collect::<Vec<_>>().join(" "),
                        Vec::new(),
                        UNKNOWN,
                    )?;
                }
                if run.name == "submodule" && ["deinit", "update"].contains(&first) {
                    self.lose_submodules(&shell.view, run, repository);
                }
                if run.name == "bisect" || run.name == "rebase" && operands.len() > 1 {
                    self.forget_branch(shell, repository);
                }
                !["status", "list", "log", "show", "ls-files", "diff", "remaining", "verify"].contains(&first)
            }
            _ => self.change_worktree(shell, run, repository)?,
        };
        if changes_repository { self.write_repository(shell, repository).map(|()| None) } else { Ok(None) }
    }

    fn subcommand(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step<Option<String>> {
        let Some((name, words)) = run.line.operands.split_first() else { return Ok(None) };
        let Some(entry) = table::find(&format!("git+{name}")) else {
            return self.unknown_program().map(|()| None);
        };
        // With other words, `-h` may be an option of its own, as in `git grep -h`.
        if words.first().is_some_and(|word| word == "--help") || words == ["-h"] {
            return Ok(None);
        }
        shell.has_configured_git |= run.line.values("setting").any(bears_on_push);
        if run.line.has("elsewhere")
            || ["GIT_DIR", "GIT_WORK_TREE"].iter().any(|name| shell.has_variable_like(name))
        {
            shell.view.cwd = None;
        }
        self.follow(shell, name, entry, words, run.input).map(Some)
    }

    /// Gives `true`, for a command that has changed the repository.
    fn forget_branch(&mut self, shell: &mut Shell, repository: Option<&Repository>) -> bool {
        shell.branches.extend(repository.map(|repository| (repository.top.clone(), UNKNOWN.to_owned())));
        true
    }

    /// A change of history or of the index is a write to `.git`. A repository that holds the project counts as its own.
    fn write_repository(&mut self, shell: &Shell, repository: Option<&Repository>) -> Step {
        let top = repository.map_or(".", |repository| &repository.top);
        let top = if below(top, &self.environment.root).is_some() { &self.environment.root } else { top };
        self.emit_file(Access::Write, shell.view.resolve(&join(top, ".git"), false).as_deref())
    }

    fn make_folder(&mut self, shell: &mut Shell, folder: &str) -> Step {
        self.file(&shell.view, Access::Write, folder)?;
        shell.view.make_folder(folder);
        Ok(())
    }

    fn git_config(
        &mut self,
        shell: &mut Shell,
        run: &Invocation<'_>,
        repository: Option<&Repository>,
    ) -> Step {
        let line = &run.line;
        let sets = line.has("changes")
            || line.operands.len() > 1
                && !line.has("dry")
                && !["get", "list"].contains(&line.operands[0].as_str());
        line.values("file")
            .try_for_each(|path| self.operand(shell, if sets { "edit" } else { "read" }, path, false))?;
        shell.has_configured_git |= sets && line.operands.iter().take(2).any(|word| bears_on_push(word));
        match (sets && !line.has("file"), line.has("global")) {
            (false, _) => Ok(()),
            (_, true) => self.file(
                &shell.view,
                Access::Write,
                &join(&shell.scalar("HOME").unwrap_or(UNKNOWN.to_owned()), ".gitconfig"),
            ),
            (_, false) => self.write_repository(shell, repository),
        }
    }
}
