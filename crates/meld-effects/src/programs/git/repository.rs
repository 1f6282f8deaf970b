//! The little that is read of a repository: where it is, its branches, and whether pushing is as by default.

use crate::files::disk::read_text;
use crate::files::view::{FileView, Kind};
use crate::limit::Step;
use crate::shell::state::Shell;
use crate::text::{UNKNOWN, below, join, known, parent};
use crate::tracer::Tracer;

pub(super) struct Repository {
    /// The top of the working tree.
    pub(super) top: String,
    /// Where `HEAD` is.
    own: String,
    /// Where the branches and settings are. Worktrees share it.
    common: String,
}

impl Repository {
    pub(super) fn around(view: &FileView) -> Option<Repository> {
        let cwd = view.resolve(".", true)?;
        let mut folders =
            std::iter::successors(Some(cwd.as_str()), |&folder| (folder != "/").then(|| parent(folder)));
        let top = folders.find(|folder| view.exists(&join(folder, ".git")))?.to_owned();
        let (marker, trimmed) = (join(&top, ".git"), |text: String| text.trim().to_owned());
        let pointed =
            read_text(&marker).and_then(|text| Some(join(&top, text.strip_prefix("gitdir:")?.trim())));
        let own = pointed.unwrap_or(marker);
        let common =
            read_text(&join(&own, "commondir")).map(trimmed).map_or(own.clone(), |path| join(&own, &path));
        Some(Repository { top, own, common })
    }

    /// The branch that is checked out. It may have gaps.
    pub(super) fn branch(&self, shell: &Shell) -> String {
        let on_disk =
            || Some(read_text(&join(&self.own, "HEAD"))?.trim().strip_prefix("ref: refs/heads/")?.to_owned());
        // A repository in the reftable format names a placeholder here.
        let branch =
            shell.branches.get(&self.top).cloned().or_else(on_disk).filter(|name| name != ".invalid");
        branch.unwrap_or(UNKNOWN.to_owned())
    }

    pub(super) fn branches(&self, tracer: &mut Tracer<'_>, shell: &Shell) -> Step<Vec<String>> {
        let packed = read_text(&join(&self.common, "packed-refs")).unwrap_or_default();
        let packed = packed.lines().filter_map(|line| Some(line.split_once(" refs/heads/")?.1.to_owned()));
        let mut names: Vec<String> = packed.chain([self.branch(shell)]).collect();
        let folder = shell.view.resolve(&join(&self.common, "refs/heads"), true).unwrap_or_default();
        tracer.walk(&shell.view, &folder, false, &mut |_, entry| {
            names.extend(below(&folder, entry.path).filter(|_| entry.kind == Kind::File).map(str::to_owned));
            Ok(true)
        })?;
        Ok(names)
    }

    /// The linked worktrees whose paths end with these names.
    pub(super) fn worktrees_ending(&self, names: &str) -> Vec<String> {
        let entries = std::fs::read_dir(join(&self.common, "worktrees")).into_iter().flatten().flatten();
        let tops = entries.filter_map(|entry| {
            let own = entry.path().into_os_string().into_string().ok()?;
            Some(parent(&join(&own, read_text(&join(&own, "gitdir"))?.trim())).to_owned())
        });
        tops.filter(|top| top.ends_with(&format!("/{names}"))).collect()
    }

    /// The name of the remote, if there is just one.
    pub(super) fn only_remote(&self) -> Option<String> {
        let settings = read_text(&join(&self.common, "config"))?;
        let mut names =
            settings.lines().filter_map(|line| line.trim().strip_prefix("[remote \"")?.strip_suffix("\"]"));
        names.next().filter(|_| names.next().is_none()).map(str::to_owned)
    }

    /// Whether a setting may send a branch to another name, or force it there. Settings are only searched for
    /// such words, and included files are not read.
    pub(super) fn pushes_otherwise(&self, shell: &Shell) -> bool {
        let variable = |name: &str| {
            shell.scalar(name).filter(|value| known(value).is_some_and(|value| !value.is_empty()))
        };
        let home = variable("HOME").unwrap_or_default();
        let files = [
            join(&self.common, "config"),
            variable("GIT_CONFIG_GLOBAL").unwrap_or_else(|| join(&home, ".gitconfig")),
            join(&variable("XDG_CONFIG_HOME").unwrap_or_else(|| join(&home, ".config")), "git/config"),
        ];
        let is_unusual = |line: &str| {
            let line: String = line.to_lowercase().split_whitespace().collect();
            ["push=", "mirror=true", "default=upstream", "default=tracking", "default=matching"]
                .iter()
                .any(|start| line.starts_with(start))
        };
        shell.has_configured_git
            || ["GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"].iter().any(|name| shell.has_variable_like(name))
            || files.iter().filter_map(|path| read_text(path)).any(|text| text.lines().any(is_unusual))
    }
}
