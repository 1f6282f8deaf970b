//! The files whose contents git throws away.

use std::path::Path;

use git2::Status;

use super::repository::Repository;
use crate::files::view::{FileView, Kind};
use crate::limit::Step;
use crate::programs::table::Invocation;
use crate::text::{below, join, known};
use crate::tracer::Tracer;
use crate::work::ledger::Witness;
use crate::work::saved::Saved;
use crate::work::{Way, git};

/// What takes the place of the files.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// What is staged, or one side of a conflict.
    Index,
    Revision(&'a str),
}

impl Tracer<'_> {
    /// Notes what is lost when tracked files at or below `paths` are put back.
    pub(super) fn lose_changes(
        &mut self,
        view: &FileView,
        repository: Option<&Repository>,
        paths: &[String],
        source: Source<'_>,
    ) {
        let Some((top, paths)) = self.within_checkout(view, repository, paths) else { return };
        if self.lose_changes_in(&top, &paths, source).is_err() {
            self.lose_unknown(&paths);
        }
    }

    fn lose_changes_in(
        &mut self,
        top: &str,
        paths: &[String],
        source: Source<'_>,
    ) -> Result<(), git2::Error> {
        let repository = git::open(top)?;
        let relative: Vec<&str> = paths.iter().filter_map(|path| below(top, path)).collect();
        // After `git add` or `git reset`, any change may be staged or not.
        let has_staged = self.ledger.earlier_git.has_staged;
        let mut lost = Status::WT_MODIFIED | Status::WT_TYPECHANGE | Status::WT_UNREADABLE;
        if has_staged || matches!(source, Source::Revision(_)) {
            lost |= Status::INDEX_NEW | Status::INDEX_MODIFIED | Status::INDEX_TYPECHANGE;
            lost |= Status::CONFLICTED | Status::WT_NEW;
        }
        let with_untracked = has_staged && matches!(source, Source::Revision(_));
        for (path, status) in git::changes(&repository, &relative, with_untracked)? {
            let path = join(top, &path);
            if status.intersects(lost) {
                self.ledger.destroy(&path, Way::Discard, Witness::Status);
            } else if status.contains(Status::INDEX_DELETED) && matches!(source, Source::Revision(_)) {
                self.ledger.destroy(&path, Way::Discard, Witness::Disk);
            }
        }
        if let Source::Revision(revision) = source
            && revision != "HEAD"
        {
            // Unchanged and untracked files also make way for the revision's own.
            let revision = known(revision).ok_or_else(|| git2::Error::from_str("unknown revision"))?;
            for path in git::changed_by(&repository, revision)? {
                if relative.iter().any(|start| start.is_empty() || below(start, &path).is_some()) {
                    self.ledger.destroy(&join(top, &path), Way::Discard, Witness::Disk);
                }
            }
        }
        Ok(())
    }

    /// Notes what `git clean` removes at or below `paths`.
    pub(super) fn lose_untracked(
        &mut self,
        view: &FileView,
        run: &Invocation<'_>,
        repository: Option<&Repository>,
        paths: &[String],
    ) -> Step {
        let line = &run.line;
        let (takes_ignored, takes_others) = (line.has("ignored") || line.has("only"), !line.has("only"));
        let takes_folders = line.has("folders") || !line.operands.is_empty();
        let takes_repositories = line.values("force").count() > 1;
        let mut saved = Saved::new(self.environment);
        let Some((top, paths)) = self.within_checkout(view, repository, paths) else { return Ok(()) };
        let Ok(index) = git::open(&top).and_then(|repository| repository.index()) else {
            self.lose_unknown(&paths);
            return Ok(());
        };
        let has_staged = self.ledger.earlier_git.has_staged;
        let holds_tracked =
            |path: &str| below(&top, path).is_some_and(|path| index.find_prefix(format!("{path}/")).is_ok());
        let mut visit = |tracer: &mut Tracer<'_>, path: &str, kind: Option<Kind>| {
            let Some(relative) = below(&top, path).filter(|path| *path != ".git") else { return false };
            if kind == Some(Kind::Folder) {
                if relative.is_empty() || holds_tracked(path) {
                    return true;
                }
                let is_spared = !takes_repositories && view.exists(&join(path, ".git"));
                // Without `-d`, `-X` still looks into untracked folders.
                return (takes_folders || !takes_others || has_staged)
                    && !is_spared
                    && (takes_ignored || !saved.ignores_folder(path));
            }
            let is_tracked = (0..4).any(|stage| index.get_path(Path::new(relative), stage).is_some());
            if has_staged || !is_tracked {
                let ignored = saved.state(path).ignored;
                if takes_ignored && ignored != Some(false) || takes_others && ignored != Some(true) {
                    tracer.ledger.destroy(path, Way::Discard, Witness::Disk);
                }
            }
            false
        };
        for path in &paths {
            if visit(self, path, view.kind(path)) {
                self.walk(view, path, false, &mut |tracer, entry| {
                    Ok(visit(tracer, entry.real, Some(entry.kind)))
                })?;
            }
        }
        Ok(())
    }

    /// Notes what is lost if the submodules are forced to their commits, or emptied.
    pub(super) fn lose_submodules(
        &mut self,
        view: &FileView,
        run: &Invocation<'_>,
        repository: Option<&Repository>,
    ) {
        let is_forced = run.words.iter().any(|word| word == "-f" || word == "--force");
        let Some(repository) = repository.filter(|_| is_forced && self.follows_work()) else { return };
        let named: Vec<String> =
            run.line.operands[1..].iter().filter_map(|path| view.resolve(path, true)).collect();
        let is_named = |top: &String| named.is_empty() || named.iter().any(|path| below(path, top).is_some());
        let Ok(paths) = git::open(&repository.top).and_then(|opened| git::submodules(&opened)) else {
            return self.lose_unknown(std::slice::from_ref(&repository.top));
        };
        let tops = paths.iter().map(|path| join(&repository.top, path)).filter(is_named);
        for top in tops.filter(|top| view.exists(&join(top, ".git"))) {
            match git::open(&top).and_then(|opened| git::changes(&opened, &[""], true)) {
                Ok(changes) => changes.iter().for_each(|(path, _)| {
                    self.ledger.destroy(&join(&top, path), Way::Discard, Witness::Disk);
                }),
                Err(_) => self.lose_unknown(&[top]),
            }
        }
    }

    /// The working tree's top with the resolved paths in it, if its state on disk tells what would be lost.
    fn within_checkout(
        &mut self,
        view: &FileView,
        repository: Option<&Repository>,
        paths: &[String],
    ) -> Option<(String, Vec<String>)> {
        if !self.follows_work() {
            return None;
        }
        // One that cannot be resolved is in doubt as `discardChanges`.
        let mut paths: Vec<String> = paths.iter().filter_map(|path| view.resolve(path, false)).collect();
        paths.iter().for_each(|path| self.ledger.discard_moved(path));
        let Some(repository) = repository.filter(|_| !self.ledger.earlier_git.has_unsettled) else {
            self.lose_unknown(&paths);
            return None;
        };
        paths.retain(|path| below(&repository.top, path).is_some());
        (!paths.is_empty()).then(|| (repository.top.clone(), paths))
    }

    fn lose_unknown(&mut self, paths: &[String]) {
        paths.iter().for_each(|path| self.ledger.destroy(path, Way::Discard, Witness::Nobody));
    }
}
