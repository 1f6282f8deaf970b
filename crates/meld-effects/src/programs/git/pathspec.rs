//! Pathspecs: git's own patterns for paths, in which `*` crosses folders and matches a leading dot.

use super::repository::Repository;
use crate::files::pattern::{is_wild, matches};
use crate::files::search::Search;
use crate::files::view::FileView;
use crate::limit::Step;
use crate::text::{UNKNOWN, below, join, known, tidy};
use crate::tracer::Tracer;

pub(super) fn is_pattern(pathspec: &str) -> bool {
    is_wild(pathspec) || pathspec.starts_with(':') || pathspec.contains('\\')
}

/// The long names of a pathspec's magic, and its pattern.
fn magic(pathspec: &str) -> (Vec<&str>, &str) {
    if let Some((names, pattern)) = pathspec.strip_prefix(":(").and_then(|rest| rest.split_once(')')) {
        return (names.split(',').collect(), pattern);
    }
    let Some(rest) = pathspec.strip_prefix(':') else { return (Vec::new(), pathspec) };
    let (signs, pattern) = rest.split_at(rest.len() - rest.trim_start_matches(['/', '!', '^']).len());
    let names = signs.chars().map(|sign| if sign == '/' { "top" } else { "exclude" });
    (names.collect(), pattern.strip_prefix(':').unwrap_or(pattern))
}

impl Search {
    /// The index is not read, so every file that git does not ignore counts as tracked.
    pub(super) fn of_git(ignored: bool) -> Search {
        Search { hidden: true, ignored, globs: vec!["!.git".to_owned()], ..Search::default() }
    }
}

impl Tracer<'_> {
    /// The files and folders that a pathspec selects. One that excludes selects none.
    pub(super) fn selected(
        &mut self,
        view: &FileView,
        repository: Option<&Repository>,
        pathspec: &str,
        ignored: bool,
    ) -> Step<Vec<String>> {
        if !is_pattern(pathspec) {
            return Ok(vec![pathspec.to_owned()]);
        }
        let (names, pattern) = magic(pathspec);
        if names.contains(&"exclude") {
            return Ok(Vec::new());
        }
        let (Some(cwd), Some(pattern)) = (view.resolve(".", true), known(pattern)) else {
            return Ok(vec![UNKNOWN.to_owned()]);
        };
        let top = repository.map_or(&cwd, |repository| &repository.top);
        let absolute = tidy(&join(if names.contains(&"top") { top } else { &cwd }, pattern));
        if !is_pattern(pattern) && !names.contains(&"icase") {
            return Ok(vec![absolute]);
        }
        let folder = if below(&cwd, &absolute).is_some() { &cwd } else { top };
        let fold = |text: &str| if names.contains(&"icase") { text.to_lowercase() } else { text.to_owned() };
        let Some(pattern) = below(folder, &absolute).map(fold) else { return Ok(vec![UNKNOWN.to_owned()]) };
        let patterns = [pattern.replace("**/", "*"), format!("{pattern}/*")];
        let mut found = Vec::new();
        self.walk_search(view, folder, &Search::of_git(ignored), &[], &mut |_, entry, relative| {
            let relative = fold(relative);
            if relative == pattern || patterns.iter().any(|pattern| matches(pattern, &relative)) {
                found.push(entry.path.to_owned());
            }
            Ok(())
        })?;
        Ok(found)
    }
}
