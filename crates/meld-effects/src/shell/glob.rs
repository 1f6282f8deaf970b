//! Patterns, expanded against the files that are there.

use super::state::Shell;
use crate::files::pattern::{is_wild, matches, unescape};
use crate::files::view::Kind;
use crate::limit::Step;
use crate::order::Mark;
use crate::text::{ANY_WORDS, as_path, below};
use crate::tracer::Tracer;

impl Tracer<'_> {
    /// `**` spans folders, as in zsh. That finds all that bash would, and more.
    pub(super) fn glob(&mut self, shell: &Shell, pattern: &str) -> Step<Vec<String>> {
        let (view, plain) = (&shell.view, unescape(pattern));
        if ["!(", "@(", "+(", "*(", "?("].iter().any(|extended| pattern.contains(extended)) {
            return Ok(vec![format!("{ANY_WORDS}{plain}")]);
        }
        // If the tool names no folder, the pattern is one for other files.
        if let Some(bare) = super::tools::installed_path(pattern).filter(|bare| is_wild(bare))
            && self.glob(shell, &bare)?.iter().any(|path| *path != unescape(&bare))
        {
            return Ok(vec![format!("{ANY_WORDS}{plain}")]);
        }
        let Some(pattern) = as_path(pattern).filter(|pattern| is_wild(pattern)) else {
            return Ok(vec![plain]);
        };
        let options = shell.options;
        if view.absolute(&pattern).is_none() || options.are_unknown {
            return Ok(vec![format!("{ANY_WORDS}{plain}")]);
        }
        if options.has_no_globs {
            return Ok(vec![plain]);
        }
        // More may be found here than the shell will find.
        if !self.written.is_empty() || pattern.contains("**") || shell.scalar("GLOBIGNORE").is_some() {
            self.outline.mark(Mark::Guesses);
        }
        // To set `GLOBIGNORE` turns on `dotglob`. What it leaves out is kept here.
        let globs_dots =
            options.globs_dots || shell.scalar("GLOBIGNORE").is_some_and(|list| !list.is_empty());
        let fits = |segment: &str, name: &str| {
            matches(segment, name)
                || options.globs_any_case && matches(&segment.to_lowercase(), &name.to_lowercase())
        };
        // Each ends with the slash before the next segment.
        let mut found = vec![String::new()];
        for segment in pattern.split('/') {
            let has_dot = segment.trim_start_matches('\\').starts_with('.');
            let is_shown = |name: &str| !name.starts_with('.') || has_dot || globs_dots;
            let mut next = Vec::new();
            for start in found {
                if !is_wild(segment) {
                    next.push(format!("{start}{}/", unescape(segment)));
                    continue;
                }
                let Some(folder) = view.resolve(&format!("{start}."), true) else { continue };
                let names = self.list(view, &folder)?.into_iter().map(|(name, _)| name);
                let parents = [".", ".."].into_iter().filter(|_| options.globs_parent && has_dot);
                let names = names.chain(parents.map(str::to_owned));
                next.extend(
                    names
                        .filter(|name| is_shown(name) && fits(segment, name))
                        .map(|name| format!("{start}{name}/")),
                );
                if segment == "**" {
                    next.extend((!pattern.ends_with("**")).then(|| start.clone()));
                    self.walk(view, &folder, false, &mut |_, entry| {
                        let is_wanted = entry.kind != Kind::File || pattern.ends_with("**");
                        let is_deeper = entry.depth > 1 && is_wanted && is_shown(entry.name);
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
            let is_created = || view.resolve(path, false).is_some_and(|path| self.created.contains(&path));
            is_last_listed
                || if path.ends_with('/') { view.is_folder(path) } else { view.exists(path) || is_created() }
        });
        found.sort_unstable();
        if options.drops_unmatched {
            return Ok(found);
        }
        if found.is_empty() {
            return Ok(vec![plain]);
        }
        // Bash's `**` is one name, so it may find none of these. One more word would shift the operands' roles.
        let depth = pattern.matches('/').count();
        if !found.iter().any(|path| path.matches('/').count() == depth) {
            self.kept_patterns.push(plain);
        }
        Ok(found)
    }
}
