//! Following what files hold through one call.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use super::Way;
use crate::effect::Access;
use crate::files::disk::read_text;
use crate::files::view::{FileView, Kind};
use crate::files::walk::Entry;
use crate::text::{below, join, parent};
use crate::tracer::Tracer;

/// Each note is kept in the session. Files past so many do not count as made or seen.
pub(super) const MAX_NOTES: usize = 1000;

/// What the running program's effects mean for the files' contents.
#[derive(Clone, Default)]
pub(crate) struct Manner {
    /// Its writes build on what is there.
    pub(crate) edits: bool,
    /// What it deletes lives on elsewhere.
    pub(crate) moves: bool,
    /// What it reads is put before the agent.
    pub(crate) shows: bool,
    /// It is a file tool, and its write is of a whole new text.
    pub(crate) replaces: bool,
    /// What it reads may be another revision's.
    pub(crate) is_git: bool,
    /// See [`FileView::vacated`].
    pub(crate) vacated: Rc<BTreeSet<String>>,
}

/// Who says whether a destroyed file has unsaved work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Witness {
    /// The file is to be compared with the last commit.
    Disk,
    /// Nobody can.
    Nobody,
    /// Git's status has said that it has.
    Status,
}

pub(super) enum Note {
    Make(String),
    Relocate(Option<String>, String),
    View(String),
}

/// A name that no longer leads to its commits.
pub(crate) struct Dropped {
    /// The top of the working tree.
    pub(crate) top: String,
    pub(crate) name: Option<String>,
    /// The full name, if it is a reference.
    pub(crate) reference: Option<String>,
    pub(crate) unsaved: Option<bool>,
}

/// What earlier git commands of the call have done, which the disk does not show yet.
#[derive(Default)]
pub(crate) struct EarlierGit {
    pub(crate) has_staged: bool,
    pub(crate) has_committed: bool,
    pub(crate) has_stashed: bool,
    /// There may be changes in any file.
    pub(crate) has_unsettled: bool,
    /// Git may be at work in a submodule, and not where it seems to be.
    pub(crate) is_elsewhere: bool,
}

/// All paths are resolved.
#[derive(Default)]
pub(crate) struct Ledger {
    pub(crate) manner: Manner,
    pub(crate) earlier_git: EarlierGit,
    pub(crate) dropped: Vec<Dropped>,
    /// By where the contents are on disk now. Some of these paths have no file.
    pub(super) destroyed: BTreeMap<String, (Way, Witness)>,
    pub(super) wiped: Vec<String>,
    /// How many paths outside the project have been visited to change them.
    pub(super) visited_outside: usize,
    pub(super) notes: Vec<Note>,
    /// There were more moves than notes.
    pub(super) has_untold_moves: bool,
    /// For a path that something was moved to, where that is on disk now.
    origins: BTreeMap<String, BTreeSet<String>>,
    /// The files that were read by name.
    read: HashSet<String>,
    /// The linked worktree that is being removed whole.
    pub(crate) worktree: Option<String>,
}

pub(super) fn is_on_disk(path: &str) -> bool {
    std::fs::symlink_metadata(path).is_ok()
}

impl Ledger {
    fn is_vacated(&self, path: &str) -> bool {
        let vacated = &self.manner.vacated;
        !vacated.is_empty()
            && (vacated.contains(path)
                || path.match_indices('/').any(|(at, _)| vacated.contains(&path[..at])))
    }

    /// Notes the end of what is at a path by now.
    pub(crate) fn destroy(&mut self, path: &str, way: Way, witness: Witness) {
        let moved =
            self.origins.get(path).into_iter().flatten().map(|origin| (origin.clone(), Witness::Disk));
        let own = (!self.is_vacated(path)).then(|| (path.to_owned(), witness));
        for (path, witness) in moved.chain(own) {
            let known = self.destroyed.entry(path).or_insert((way, witness));
            *known = (known.0.min(way), known.1.max(witness));
        }
    }

    /// Notes the end of all that the call has moved to a path, or below it.
    pub(crate) fn discard_moved(&mut self, top: &str) {
        let moved = self.origins.iter().filter(|(path, _)| below(top, path).is_some());
        for origin in moved.flat_map(|(_, origins)| origins) {
            self.destroyed.entry(origin.clone()).or_insert((Way::Discard, Witness::Disk));
        }
    }

    fn note(&mut self, note: Note) {
        if self.notes.len() < MAX_NOTES {
            self.notes.push(note);
        } else if matches!(note, Note::Relocate(..)) {
            self.has_untold_moves = true;
        }
    }

    fn write(&mut self, path: &str) {
        if !self.manner.edits {
            self.destroy(
                path,
                if self.manner.replaces { Way::Replace } else { Way::Overwrite },
                Witness::Disk,
            );
        }
        let may_be_new =
            !self.manner.moves && self.notes.len() < MAX_NOTES && !self.origins.contains_key(path);
        if may_be_new && !is_on_disk(path) {
            self.note(Note::Make(path.to_owned()));
        }
    }
}

impl Tracer<'_> {
    pub(crate) fn follows_work(&self) -> bool {
        !self.environment.work_actions.is_empty()
    }

    /// Does `work` in another manner.
    pub(crate) fn in_manner<T>(&mut self, manner: Manner, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.ledger.manner, manner);
        let result = work(self);
        self.ledger.manner = outer;
        result
    }

    /// Does `work` with writes that are edits, if `edits` says so.
    pub(crate) fn editing_if<T>(&mut self, edits: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let manner = self.ledger.manner.clone();
        self.in_manner(Manner { edits: edits || manner.edits, ..manner }, work)
    }

    #[inline]
    pub(crate) fn enter_change(&mut self, access: Access, path: &str) {
        match access {
            Access::Read | Access::DiscardChanges => {}
            _ if !self.follows_work() => {}
            Access::Write | Access::Link => self.ledger.write(path),
            Access::Delete if self.ledger.manner.moves => {}
            Access::Delete => self.ledger.destroy(path, Way::Delete, Witness::Disk),
        }
    }

    /// For a file that is read by its name, and not in a search.
    pub(crate) fn enter_read(&mut self, path: &str) {
        if !self.follows_work() || self.ledger.manner.is_git {
            return;
        }
        self.ledger.read.insert(path.to_owned());
        if self.ledger.manner.shows && is_on_disk(path) {
            self.ledger.note(Note::View(path.to_owned()));
        }
    }

    /// Whether moving `source` to `destination` ends an edit, as in `sort list > new && mv new list`.
    pub(crate) fn ends_edit(&self, source: &str, destination: &str) -> bool {
        let is_new = self.created.contains(source) && !self.ledger.origins.contains_key(source);
        is_new && !is_on_disk(source) && self.ledger.read.contains(destination)
    }

    /// Notes that what is at one path goes to another.
    pub(crate) fn enter_move(&mut self, from: &str, to: &str) {
        if !self.follows_work() {
            return;
        }
        let ledger = &mut self.ledger;
        let mut origins = ledger.origins.get(from).cloned().unwrap_or_default();
        origins.extend((!ledger.is_vacated(from)).then(|| from.to_owned()));
        ledger.origins.entry(to.to_owned()).or_default().extend(origins);
        // The history cannot show that a move took place, so one onto a file proves nothing of that file.
        ledger.note(Note::Relocate((!is_on_disk(to)).then(|| from.to_owned()), to.to_owned()));
    }

    /// While a tree is removed, keeps track of the linked worktrees in it.
    pub(crate) fn enter_folder(&mut self, entry: &Entry<'_>) {
        self.ledger.worktree.take_if(|top| below(top, entry.real).is_none());
        let is_marker = |(name, kind): &(String, Kind)| name == ".git" && *kind == Kind::File;
        if self.ledger.worktree.is_none() && entry.listing.is_some_and(|all| all.iter().any(is_marker)) {
            let top = parent(entry.real);
            // Only a worktree's own folder in the repository has this file. A submodule's does not.
            let own = read_text(&join(top, ".git"))
                .and_then(|text| Some(join(top, text.strip_prefix("gitdir:")?.trim())));
            if own.is_some_and(|own| is_on_disk(&join(&own, "commondir"))) {
                self.ledger.worktree = Some(top.to_owned());
            }
        }
    }
}

impl Manner {
    /// That of a program whose writes and deletions destroy.
    pub(crate) fn within(view: &FileView) -> Manner {
        Manner { vacated: view.vacated.clone(), ..Manner::default() }
    }
}
