//! Patterns, expanded against the files that are there.

use super::Shell;
use crate::files::Kind;
use crate::files::pattern::{is_wild, matches, unescape};
use crate::limit::Step;
use crate::text::{WORDS, as_path, below};
use crate::tracer::Tracer;

impl Tracer<'_> {
    /// `**` spans folders, as in zsh. That finds all that bash would, and more.
    pub(super) fn glob(&mut self, shell: &Shell, pattern: &str) -> Step<Vec<String>> {
        let (view, plain) = (&shell.view, unescape(pattern));
        if ["!(", "@(", "+(", "*(", "?("].iter().any(|extended| pattern.contains(extended)) {
            return Ok(vec![format!("{WORDS}{plain}")]);
        }
        let Some(pattern) = as_path(pattern).filter(|pattern| is_wild(pattern)) else {
            return Ok(vec![plain]);
        };
        if view.absolute(&pattern).is_none() {
            return Ok(vec![format!("{WORDS}{plain}")]);
        }
        // Each ends with the slash before the next segment.
        let mut found = vec![String::new()];
        for segment in pattern.split('/') {
            let is_shown =
                |name: &str| !name.starts_with('.') || segment.starts_with('.') || shell.globs_dots;
            let mut next = Vec::new();
            for start in found {
                if !is_wild(segment) {
                    next.push(format!("{start}{}/", unescape(segment)));
                    continue;
                }
                let Some(folder) = view.resolve(&format!("{start}."), true) else { continue };
                let names = self.list(view, &folder)?.into_iter().map(|(name, _)| name);
                next.extend(
                    names
                        .filter(|name| is_shown(name) && matches(segment, name))
                        .map(|name| format!("{start}{name}/")),
                );
                if segment == "**" {
                    next.extend((!pattern.ends_with("**")).then(|| start.clone()));
                    self.walk(view, &folder, false, &mut |_, entry| {
                        let is_deeper = entry.depth > 1 && entry.kind == Kind::Folder && is_shown(entry.name);
                        next.extend(
                            below(&folder, entry.path)
                                .filter(|_| is_deeper)
                                .map(|path| format!("{start}{path}/")),
                        );
                        Ok(is_shown(entry.name))
                    })?;
                }
            }
            found = next;
        }
        found.iter_mut().for_each(|path| _ = path.pop());
        let is_last_listed = pattern.rsplit('/').next().is_some_and(is_wild);
        found.retain(|path| {
            is_last_listed || if path.ends_with('/') { view.is_folder(path) } else { view.exists(path) }
        });
        found.sort_unstable();
        Ok(if found.is_empty() { vec![plain] } else { found })
    }
}
