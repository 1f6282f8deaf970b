//! The files that a patch changes.

use crate::effect::Access;
use crate::files::view::FileView;
use crate::limit::Step;
use crate::text::{ANY_TEXT, has_gap, join};
use crate::tracer::Tracer;
use crate::work::ledger::Manner;

impl Tracer<'_> {
    /// A patch in the format of Codex's `apply_patch`.
    pub(crate) fn codex_patch(&mut self, view: &FileView, patch: &str) -> Step {
        let mut updated = None;
        let mut understood = false;
        let whole = || Manner { replaces: true, ..Manner::within(view) };
        for line in patch.lines() {
            let header = line.trim().strip_prefix("*** ").and_then(|header| header.split_once(':'));
            let Some((kind, path)) = header else { continue };
            let path = path.trim();
            match kind {
                "Add File" => self.in_manner(whole(), |tracer| tracer.file(view, Access::Write, path))?,
                "Delete File" => self.file(view, Access::Delete, path)?,
                "Update File" => {
                    self.editing_if(true, |tracer| tracer.file(view, Access::Write, updated.insert(path)))?
                }
                "Move to" => self.in_manner(Manner { moves: true, ..Manner::within(view) }, |tracer| {
                    let source = updated.take();
                    if let Some(source) = source {
                        tracer.file(view, Access::Read, source)?;
                        tracer.file(view, Access::Delete, source)?;
                    }
                    let to = tracer.named(view, Access::Write, path)?;
                    if let Some((from, to)) = source.and_then(|source| view.resolve(source, false)).zip(to) {
                        tracer.enter_move(&from, &to);
                    }
                    Ok(())
                })?,
                _ => continue,
            }
            understood = true;
        }
        if understood && !has_gap(patch) { Ok(()) } else { self.emit_file(Access::Write, None) }
    }

    /// A unified diff applied in `folder`. `strip` leading components are dropped from each name, or all but
    /// the last if it is `None`.
    pub(crate) fn diff(&mut self, view: &FileView, diff: &str, folder: &str, strip: Option<usize>) -> Step {
        let path = |name: &str, strip: Option<usize>| {
            let name = name.split('\t').next().unwrap_or(name).trim_end();
            let kept = match strip {
                _ if name == "/dev/null" => return None,
                _ if name.starts_with('"') => None,
                Some(count) => name.splitn(count.saturating_add(1), '/').last(),
                None => name.rsplit('/').next(),
            };
            Some(kept.map_or(ANY_TEXT.into(), |kept| join(folder, kept)))
        };
        let bare = strip.map(|count| count.saturating_sub(1));
        let mut changes: Vec<(Access, String)> = Vec::new();
        let mut previous = "";
        for line in diff.lines().map(str::trim_start) {
            let after = |prefix: &str| line.strip_prefix(prefix);
            if let (Some(old), Some(new)) = (previous.strip_prefix("--- "), after("+++ ")) {
                let (old, new) = (path(old, strip), path(new, strip));
                // A reversed patch swaps making and removing, so a removal counts as a write too.
                changes.extend(old.clone().filter(|_| new.is_none()).map(|old| (Access::Delete, old)));
                changes.extend(old.into_iter().chain(new).map(|name| (Access::Write, name)));
            } else if let Some(names) = after("diff --git ") {
                let new =
                    names.rfind(" b/").or_else(|| names.rfind(' ')).map_or(names, |at| &names[at + 1..]);
                changes.extend(path(new, strip).map(|name| (Access::Write, name)));
            } else if line.starts_with("deleted file mode") {
                changes.extend(changes.last().map(|(_, name)| (Access::Delete, name.clone())));
            } else if line.starts_with("new ") && line.trim_end().ends_with("mode 120000") {
                changes.extend(changes.last().map(|(_, name)| (Access::Link, name.clone())));
            } else if let Some(name) = after("rename from ").and_then(|name| path(name, bare)) {
                changes.extend([(Access::Read, name.clone()), (Access::Delete, name)]);
            } else if let Some(name) = after("copy from ").and_then(|name| path(name, bare)) {
                changes.push((Access::Read, name));
            } else if let Some(name) = after("rename to ").or(after("copy to ")) {
                changes.extend(path(name, bare).map(|name| (Access::Write, name)));
            }
            previous = line;
        }
        if changes.is_empty() || has_gap(diff) {
            changes.push((Access::Write, ANY_TEXT.into()));
        }
        changes.dedup();
        // A diff removes only a file whose lines it holds.
        let manner = Manner { edits: true, ..Manner::within(view) };
        changes.iter().try_for_each(|(access, path)| {
            let moves = *access == Access::Delete;
            self.in_manner(Manner { moves, ..manner.clone() }, |tracer| tracer.file(view, *access, path))
        })
    }
}
