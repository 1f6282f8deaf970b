//! Copying, moving and linking.

use std::rc::Rc;

use super::table::Invocation;
use crate::effect::Access;
use crate::files::disk::is_stream;
use crate::files::pattern;
use crate::files::view::{FileView, Kind, Node};
use crate::limit::Step;
use crate::shell::state::Shell;
use crate::text::{ANY_WORDS, UNKNOWN, below, join, parent};
use crate::tracer::Tracer;
use crate::url::is_remote;
use crate::work::Way;
use crate::work::ledger::{Manner, Witness};

impl Tracer<'_> {
    pub(super) fn copy(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step {
        let (line, view, kind) = (&run.line, &mut shell.view, run.entry.kind);
        // rsync prints the first line of a merged file that is not a rule.
        for (rule, path) in line.values("include").filter_map(|filter| filter.split_once([' ', '_'])) {
            if rule.starts_with(['.', ':']) || rule.contains("merge") {
                self.file(view, Access::Read, path)?;
            }
        }
        if line.has("dry") {
            return Ok(());
        }
        if line.has("folders") {
            return line.operands.iter().try_for_each(|folder| self.file(view, Access::Write, folder));
        }
        let (sources, target) = match (line.value("target"), line.operands.split_last()) {
            (Some(target), _) => (&line.operands[..], target),
            (_, Some((only, []))) if only.contains(ANY_WORDS) => (&line.operands[..], UNKNOWN),
            (_, Some((_, []))) if kind == "link" => (&line.operands[..], "."),
            (_, Some((target, sources))) => (sources, target.as_str()),
            _ => return Ok(()),
        };
        let is_far = |operand: &str| kind == "rsync" && is_remote(operand);
        let is_link = view.resolve(target, false).is_some_and(|path| view.kind(&path) == Some(Kind::Link));
        let is_exact = line.has("exact") || line.has("at-link") && is_link && !line.has("target");
        for source in sources {
            let path = source.rsplit(':').next().filter(|_| is_far(source)).unwrap_or(source);
            let destination = if line.has("parents") {
                // rsync keeps only the folders after a `/./`.
                let kept = match path.split_once("/./") {
                    Some((_, kept)) if kind == "rsync" => kept,
                    _ => path,
                };
                join(target, kept.trim_start_matches('/'))
            } else if is_exact || kind == "rsync" && source.ends_with('/') {
                target.to_owned()
            } else {
                let is_folder =
                    sources.len() > 1 || line.has("target") || run.name == "rsync" && view.is_folder(source);
                Tracer::destination(view, path, target, is_folder)
            };
            [source.as_str(), target]
                .into_iter()
                .filter(|side| is_far(side))
                .try_for_each(|side| self.connect(side))?;
            if line.has("symbolic") {
                let pointed = if line.has("relative") {
                    view.absolute(source).unwrap_or(UNKNOWN.to_owned())
                } else {
                    source.clone()
                };
                self.link(view, &destination, pointed)?;
                // `cp -rs` makes a link for each file below.
                if line.has("deep") {
                    self.emit_file(Access::Link, None)?;
                }
            } else if is_far(source) {
                match line.has("deep") || source.contains(['*', '?']) {
                    true => self.unpack(view, &destination)?,
                    false => self.file(view, Access::Write, &destination)?,
                }
            } else {
                self.transfer(view, run, source, Some(destination.as_str()).filter(|_| !is_far(target)))?;
            }
        }
        Ok(())
    }

    /// The link itself is written, and not what an old one of that name leads to.
    fn link(&mut self, view: &mut FileView, path: &str, pointed: String) -> Step {
        let link = view.resolve(path, false);
        self.emit_file(Access::Link, link.as_deref())?;
        // No link takes the place of a folder.
        if let Some(link) = link.filter(|link| view.kind(link) != Some(Kind::Folder)) {
            view.put(link, Node::Link(pointed));
        }
        Ok(())
    }

    /// Copies or moves, and keeps track of where that leaves the contents.
    fn transfer(
        &mut self,
        view: &mut FileView,
        run: &Invocation<'_>,
        source: &str,
        destination: Option<&str>,
    ) -> Step {
        let from = view.resolve(source, false).filter(|_| self.ledger.manner.moves && self.follows_work());
        let Some((from, to)) = from.zip(destination.and_then(|path| view.resolve(path, false))) else {
            return self.copy_tree(view, run, source, destination);
        };
        if self.wipes(Access::Delete, &from)? {
            return Ok(());
        }
        if is_stream(&to) {
            self.ledger.destroy(&from, Way::Delete, Witness::Disk);
        }
        if self.ends_edit(&from, &to) {
            return self.editing_if(true, |tracer| tracer.copy_tree(view, run, source, destination));
        }
        let mut files = Vec::new();
        files.extend((view.kind(&from) != Some(Kind::Folder)).then(|| (from.clone(), to.clone())));
        self.walk(view, &from, false, &mut |_, entry| {
            let relative = below(&from, entry.real).filter(|_| entry.kind != Kind::Folder);
            files.extend(relative.map(|relative| (entry.real.to_owned(), join(&to, relative))));
            Ok(true)
        })?;
        // A move that may be skipped, or has nowhere to go, leaves its source where it is.
        let is_sure = run.entry.kind == "move"
            && run
                .words
                .iter()
                .all(|word| !word.starts_with('-') || ["-f", "-v", "--"].contains(&word.as_str()))
            && view.is_folder(parent(&to))
            && view.kind(&to) != Some(Kind::Folder)
            && below(&from, &to).is_none();
        self.copy_tree(view, run, source, destination)?;
        files.iter().for_each(|(from, to)| self.enter_move(from, to));
        if is_sure {
            Rc::make_mut(&mut view.vacated).insert(from);
        }
        Ok(())
    }

    /// Reads `source`, with what it holds, and writes the same below `destination`.
    fn copy_tree(
        &mut self,
        view: &mut FileView,
        run: &Invocation<'_>,
        source: &str,
        destination: Option<&str>,
    ) -> Step {
        let (line, moves) = (&run.line, run.entry.kind == "move");
        let pointed = view.resolve(source, false).and_then(|path| view.link_target(&path));
        if moves && let Some((pointed, destination)) = pointed.clone().zip(destination) {
            self.remove(view, source)?;
            return self.link(view, destination, pointed);
        }
        let top = self.named(view, Access::Read, source)?;
        // A second name for a file is a way to change it.
        if run.entry.kind == "link" || line.has("hard") {
            self.editing_if(true, |tracer| tracer.tree(view, Access::Write, source, false))?;
        }
        destination.iter().try_for_each(|destination| self.file(view, Access::Write, destination))?;
        // `install -s` removes a copy that cannot be stripped.
        if let Some(destination) = destination
            && line.has("strips")
        {
            self.file(view, Access::Read, destination)?;
            self.file(view, Access::Delete, destination)?;
        }
        // All but a plain `cp` put the file in the place of a link, which they do not follow.
        let replaced = destination.and_then(|destination| view.resolve(destination, false));
        if let Some(link) = replaced.filter(|path| view.kind(path) == Some(Kind::Link)) {
            self.emit_file(Access::Write, Some(&link))?;
        }
        if line.has("prunes") {
            self.in_manner(Manner::within(view), |tracer| {
                destination
                    .iter()
                    .try_for_each(|destination| tracer.pruned(view, top.as_deref(), destination))
            })?;
        }
        if let Some(top) = top.filter(|top| (moves || line.has("deep")) && view.is_folder(top)) {
            let excluded: Vec<&str> = line.values("exclude").filter(|_| !line.has("include")).collect();
            // Only a folder that is there already can hold a link that leads elsewhere.
            let target = destination.and_then(|destination| view.resolve(destination, true));
            let is_new = target.as_ref().is_some_and(|target| view.kind(target).is_none());
            // A copy that lies within its source may be copied again.
            let is_within = target.as_ref().is_some_and(|target| below(&top, target).is_some());
            let goes_on = !is_new || line.has("follow") || line.has("backs-up") || run.name == "rsync";
            if is_within && goes_on && excluded.is_empty() {
                self.emit_file(Access::Write, None)?;
            }
            let mut nodes: Vec<(String, Node)> = Vec::new();
            self.walk(view, &top, line.has("follow"), &mut |tracer, entry| {
                let relative = below(&top, entry.path).unwrap_or(entry.name);
                if is_excluded(&excluded, relative) {
                    return Ok(false);
                }
                if entry.kind == Kind::File {
                    tracer.emit_file(Access::Read, Some(entry.real))?;
                }
                let Some(path) = target.as_ref().map(|target| join(target, relative)) else {
                    return Ok(true);
                };
                if is_new {
                    tracer.emit_file(Access::Write, Some(&path))?;
                } else {
                    tracer.file(view, Access::Write, &path)?;
                }
                match entry.kind {
                    Kind::File => _ = tracer.created.insert(path),
                    Kind::Folder if !is_new && view.kind(&path).is_some() => {}
                    Kind::Folder => nodes.push((path, Node::Folder)),
                    Kind::Link => {
                        tracer.emit_file(Access::Link, Some(&path))?;
                        nodes.extend(view.link_target(entry.real).map(|pointed| (path, Node::Link(pointed))));
                    }
                }
                Ok(true)
            })?;
            destination.into_iter().for_each(|destination| _ = view.make_folder(destination));
            nodes.into_iter().for_each(|(path, node)| view.put(path, node));
        }
        // Whether a link is copied as a link depends on the program and on several options.
        let may_keep_link = line.has("deep") || line.has("keeps-links") || run.entry.kind == "link";
        if may_keep_link && let Some((_, destination)) = pointed.zip(destination) {
            self.link(view, destination, UNKNOWN.to_owned())?;
        }
        if moves || line.has("consumes") { self.remove(view, source) } else { Ok(()) }
    }

    /// Deletes what `destination` holds and `source` does not.
    fn pruned(&mut self, view: &FileView, source: Option<&str>, destination: &str) -> Step {
        let Some(top) = view.resolve(destination, true) else { return self.emit_file(Access::Delete, None) };
        if self.wipes(Access::Delete, &top)? {
            return Ok(());
        }
        self.walk(view, &top, false, &mut |tracer, entry| {
            let twin = source.zip(below(&top, entry.path)).map(|(source, relative)| join(source, relative));
            if twin.is_none_or(|twin| view.kind(&twin).is_none()) {
                tracer.emit_file(Access::Delete, Some(entry.real))?;
            }
            Ok(true)
        })
    }
}

/// Whether a pattern of `tar` or `rsync` leaves out a path: by its last name, or as a whole.
pub(super) fn is_excluded(patterns: &[&str], path: &str) -> bool {
    let names = [path, crate::text::base_name(path)];
    let tidied = patterns.iter().map(|pattern| pattern.trim_start_matches("./").trim_end_matches('/'));
    tidied.into_iter().any(|pattern| names.iter().any(|name| pattern::matches(pattern, name)))
}
