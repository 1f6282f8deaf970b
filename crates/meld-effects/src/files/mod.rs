//! Effects on files and trees.

pub(crate) mod disk;
pub(crate) mod pattern;
pub(crate) mod search;
pub(crate) mod view;
pub(crate) mod walk;

use std::rc::Rc;

use disk::{is_stream, read_text};
use view::{FileView, Kind};

use crate::effect::Access;
use crate::limit::Step;
use crate::text::{ANY_TEXT, OPTIONAL_LINE, PRINTED_ID, RANDOM, as_path, base_name, join, known, tidy};
use crate::tracer::Tracer;
use crate::work::ledger::Manner;

impl Tracer<'_> {
    /// An effect on one path. Deleting a link does not follow it; all else does.
    pub(crate) fn file(&mut self, view: &FileView, access: Access, path: &str) -> Step {
        self.named(view, access, path).map(drop)
    }

    /// As `file`, and gives the resolved path.
    pub(crate) fn named(&mut self, view: &FileView, access: Access, path: &str) -> Step<Option<String>> {
        if path.is_empty() || (is_stream(path) && access != Access::Delete) {
            return Ok(None);
        }
        // To read all that a filter may let through is to read no less than it does.
        let path = if access == Access::Read { &path.replace(OPTIONAL_LINE, "") } else { path };
        let resolved = view.resolve(path, access != Access::Delete);
        if resolved.as_deref().is_some_and(is_stream) && access != Access::Delete {
            return Ok(None);
        }
        if resolved.is_none() {
            if access == Access::Read && self.read_installed(view, path)? {
                return Ok(None);
            }
            self.spelling.blame_path(path);
        }
        self.emit_file(access, resolved.as_deref())?;
        if let Some(resolved) = &resolved {
            self.link_name(view, access, path, resolved)?;
            if access != Access::Read {
                self.written.insert(resolved.clone(), None);
            } else {
                self.enter_read(resolved);
            }
            if access == Access::Write {
                self.created.insert(resolved.clone());
            }
        }
        Ok(resolved)
    }

    /// A number that is not worked out, as in `part$((n + 1))`, may be the one in the name of a file that is there.
    /// And an id that a program prints may be missing.
    pub(crate) fn numbered(&mut self, view: &FileView, path: &str) -> Step<Vec<String>> {
        let Some(at) = path.find(RANDOM) else { return Ok(Vec::new()) };
        let (start, rest) = path.split_at(path[..at].rfind('/').map_or(0, |slash| slash + 1));
        let (name, end) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let folder = view.resolve(&format!("{start}."), true);
        let Some(folder) = folder.filter(|folder| !self.environment.locate(folder).temporary) else {
            return Ok(Vec::new());
        };
        // A digest may start with a letter.
        let numbered = ["[0-9]*", "[a-f][0-9a-f][0-9a-f][0-9a-f]*"]
            .map(|part| pattern::escape(name).replace(PRINTED_ID, part).replace(RANDOM, part));
        let names = self.list(view, &folder)?.into_iter().map(|(other, _)| other);
        let fitting = names
            .filter(|other| numbered.iter().any(|it| pattern::matches(it, other)) && known(other).is_some());
        let without_id =
            Some(path.replace(PRINTED_ID, "")).filter(|other| other != path && !other.is_empty());
        Ok(fitting.map(|other| [start, &other, end].concat()).chain(without_id).collect())
    }

    /// A rule on `.env` must hold when `.env` is a link, and one on `.claude/**` when that folder is kept
    /// outside the project. So such a path counts under the name it was given as well.
    fn link_name(&mut self, view: &FileView, access: Access, path: &str, resolved: &str) -> Step {
        let Some(spelt) = view.absolute(path).filter(|spelt| spelt != resolved) else { return Ok(()) };
        let inside = |path: &str| self.environment.top_of(path).is_some();
        let link = view.resolve(path, false).filter(|link| link != resolved);
        let name = link.filter(|link| access == Access::Read || inside(link)).or_else(|| {
            let name = tidy(&spelt);
            let leads_out = inside(&name) && !inside(resolved);
            (leads_out && view.resolve(&name, access != Access::Delete)? == resolved).then_some(name)
        });
        let Some(name) = name else { return Ok(()) };
        // What is destroyed is told under the real name alone.
        let manner = Manner { edits: true, moves: true, ..Manner::default() };
        self.in_manner(manner, |tracer| tracer.emit_file(access, Some(&name)))
    }

    /// An effect on a path and, if that is a folder, on all that it holds.
    pub(crate) fn tree(&mut self, view: &FileView, access: Access, path: &str, follow_links: bool) -> Step {
        let Some(top) = self.named(view, access, path)? else { return Ok(()) };
        if self.wipes(access, &top)? {
            return Ok(());
        }
        self.walk(view, &top, follow_links, &mut |tracer, entry| {
            if tracer.is_past_telling(access, entry.real)? {
                return Ok(false);
            }
            if access == Access::Delete {
                tracer.enter_folder(entry);
            }
            if access != Access::Read || entry.kind == Kind::File {
                tracer.emit_file(access, Some(entry.real))?;
            }
            Ok(true)
        })?;
        self.ledger.worktree = None;
        Ok(())
    }

    /// Removes a path with all that it holds.
    pub(crate) fn remove(&mut self, view: &mut FileView, path: &str) -> Step {
        self.tree(view, Access::Delete, path, false)?;
        view.forget(path);
        Ok(())
    }

    /// Where `source` lands when it is copied or moved to `target`, which may be a folder to put it in.
    pub(crate) fn destination(view: &FileView, source: &str, target: &str, is_folder: bool) -> String {
        if !(is_folder || target.ends_with('/') || view.is_folder(target)) {
            return target.to_owned();
        }
        match base_name(source) {
            "." | ".." => target.to_owned(),
            _ if as_path(source).is_none() => join(target, &ANY_TEXT.to_string()),
            name => join(target, name),
        }
    }

    /// The text of a small file as the command would find it, if that can be known.
    pub(crate) fn content(&self, view: &FileView, path: &str) -> Option<Rc<str>> {
        let path = view.resolve(path, true)?;
        match self.written.get(&path) {
            Some(text) => text.clone(),
            None => read_text(&path).map(Rc::from),
        }
    }
}
