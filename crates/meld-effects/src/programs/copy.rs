//! Copying, moving and linking.

use super::Run;
use crate::Access;
use crate::files::{Kind, Node, View, pattern};
use crate::limit::Step;
use crate::shell::Shell;
use crate::text::{UNKNOWN, WORDS, below, join};
use crate::tracer::Tracer;
use crate::url::is_remote;

impl Tracer<'_> {
    pub(super) fn copy(&mut self, shell: &mut Shell, run: &Run<'_>) -> Step {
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
            (_, Some((only, []))) if only.contains(WORDS) => (&line.operands[..], UNKNOWN),
            (_, Some((_, []))) if kind == "link" => (&line.operands[..], "."),
            (_, Some((target, sources))) => (sources, target.as_str()),
            _ => return Ok(()),
        };
        let is_far = |operand: &str| kind == "rsync" && is_remote(operand);
        let is_link = view.resolve(target, false).is_some_and(|path| view.kind(&path) == Some(Kind::Link));
        let is_exact = line.has("exact") || line.has("at-link") && is_link && !line.has("target");
        for source in sources {
            let path = source.rsplit(':').next().filter(|_| is_far(source)).unwrap_or(source);
            let landing = if line.has("parents") {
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
                Tracer::landing(view, path, target, is_folder)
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
                self.link(view, &landing, pointed)?;
                // `cp -rs` makes a link for each file below.
                if line.has("deep") {
                    self.emit_file(Access::Link, None)?;
                }
            } else if is_far(source) {
                match line.has("deep") || source.contains(['*', '?']) {
                    true => self.unpack(view, &landing)?,
                    false => self.file(view, Access::Write, &landing)?,
                }
            } else {
                self.carry(view, run, source, Some(landing.as_str()).filter(|_| !is_far(target)))?;
            }
        }
        Ok(())
    }

    /// The link itself is written, and not what an old one of that name leads to.
    fn link(&mut self, view: &mut View, path: &str, pointed: String) -> Step {
        let place = view.resolve(path, false);
        self.emit_file(Access::Link, place.as_deref())?;
        // No link takes the place of a folder.
        if let Some(place) = place.filter(|place| view.kind(place) != Some(Kind::Folder)) {
            view.put(place, Node::Link(pointed));
        }
        Ok(())
    }

    /// Reads `source`, with what it holds, and writes the same below `landing`.
    fn carry(&mut self, view: &mut View, run: &Run<'_>, source: &str, landing: Option<&str>) -> Step {
        let (line, moves) = (&run.line, run.entry.kind == "move");
        let pointed = view.resolve(source, false).and_then(|path| view.link_target(&path));
        if let Some((pointed, landing)) = pointed.clone().zip(landing).filter(|_| moves) {
            self.remove(view, source)?;
            return self.link(view, landing, pointed);
        }
        let top = self.named(view, Access::Read, source)?;
        // A second name for a file is a way to change it.
        if run.entry.kind == "link" || line.has("hard") {
            self.tree(view, Access::Write, source, false)?;
        }
        landing.iter().try_for_each(|landing| self.file(view, Access::Write, landing))?;
        // `install -s` removes a copy that cannot be stripped.
        if let Some(landing) = landing
            && line.has("strips")
        {
            self.file(view, Access::Read, landing)?;
            self.file(view, Access::Delete, landing)?;
        }
        // All but a plain `cp` put the file in the place of a link, which they do not follow.
        let replaced = landing.and_then(|landing| view.resolve(landing, false));
        if let Some(link) = replaced.filter(|path| view.kind(path) == Some(Kind::Link)) {
            self.emit_file(Access::Write, Some(&link))?;
        }
        if line.has("prunes") {
            landing.iter().try_for_each(|landing| self.pruned(view, top.as_deref(), landing))?;
        }
        if let Some(top) = top.filter(|top| (moves || line.has("deep")) && view.is_folder(top)) {
            let excluded: Vec<&str> = line.values("exclude").filter(|_| !line.has("include")).collect();
            // Only a folder that is there already can hold a link that leads elsewhere.
            let target = landing.and_then(|landing| view.resolve(landing, true));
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
            landing.into_iter().for_each(|landing| _ = view.make_folder(landing));
            nodes.into_iter().for_each(|(path, node)| view.put(path, node));
        }
        // Whether a link is copied as a link depends on the program and on several options.
        let may_keep_link = line.has("deep") || line.has("keeps-links") || run.entry.kind == "link";
        if let Some((_, landing)) = pointed.zip(landing).filter(|_| may_keep_link) {
            self.link(view, landing, UNKNOWN.to_owned())?;
        }
        if moves || line.has("consumes") { self.remove(view, source) } else { Ok(()) }
    }

    /// Deletes what `landing` holds and `source` does not.
    fn pruned(&mut self, view: &View, source: Option<&str>, landing: &str) -> Step {
        let Some(top) = view.resolve(landing, true) else { return self.emit_file(Access::Delete, None) };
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
