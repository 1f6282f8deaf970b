//! Visiting a tree with one directory listing for each folder and no other system call.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use super::view::{FileView, Kind, after};
use crate::effect::Access;
use crate::limit::{Limit, Step, Stop};
use crate::tracer::Tracer;

/// Deeper than any path that a system call takes.
const MAX_DEPTH: usize = 1024;
/// A file that the command would make is kept in memory, and so counts as this many on disk.
const MADE_FILE_COST: usize = 8;

/// Something below the top of a walk.
pub(crate) struct Entry<'a> {
    /// Its absolute path by way of the top.
    pub(crate) path: &'a str,
    /// Its absolute path with followed links resolved.
    pub(crate) real: &'a str,
    pub(crate) name: &'a str,
    pub(crate) kind: Kind,
    /// 1 for what lies directly in the top.
    pub(crate) depth: usize,
    /// All that its folder holds, given with the first entry of each folder.
    pub(crate) listing: Option<&'a [(String, Kind)]>,
}

/// Answers whether to go into the entry, if it is a folder.
pub(crate) type Visit<'v, 't> = dyn FnMut(&mut Tracer<'t>, &Entry<'_>) -> Step<bool> + 'v;

struct Walk<'w, 't> {
    view: &'w FileView,
    follow_links: bool,
    visit: &'w mut Visit<'w, 't>,
    path: String,
    followed: HashSet<String>,
}

impl<'t> Tracer<'t> {
    /// Visits all that lies below a resolved path.
    pub(crate) fn walk(
        &mut self,
        view: &FileView,
        top: &str,
        follow_links: bool,
        visit: &mut Visit<'_, 't>,
    ) -> Step {
        if view.kind(top) != Some(Kind::Folder) {
            return Ok(());
        }
        let path = top.trim_end_matches('/').to_owned();
        let mut real = path.clone();
        let followed = HashSet::from([top.to_owned()]);
        Walk { view, follow_links, visit, path, followed }.folder(self, &mut real, 1)
    }

    /// What a resolved folder holds.
    pub(crate) fn list(&mut self, view: &FileView, folder: &str) -> Step<Vec<(String, Kind)>> {
        let mut listing = Vec::new();
        let folder = if folder.is_empty() { "/" } else { folder };
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            self.spend(Limit::Files, 1)?;
            let kind = entry.file_type().map_or(Kind::File, Kind::from);
            let name = match entry.file_name().into_string() {
                Ok(name) => name,
                Err(name) => {
                    // Nothing can be looked up behind a name that is not text.
                    if kind != Kind::File {
                        self.emit_file(Access::Read, None)?;
                    }
                    name.to_string_lossy().into_owned()
                }
            };
            listing.push((name, kind));
        }
        let start = format!("{}/", folder.trim_end_matches('/'));
        // A path that is written may lie in folders that are made for it.
        let mut made: BTreeMap<String, Kind> = BTreeMap::new();
        let mut from = start.clone();
        while let Some(path) = self.created.range(from..).next().and_then(|path| path.strip_prefix(&start)) {
            let (name, kind) =
                path.split_once('/').map_or((path, Kind::File), |(name, _)| (name, Kind::Folder));
            made.insert(name.to_owned(), kind);
            from = after(&start, path);
        }
        listing.iter().for_each(|(name, _)| _ = made.remove(name.as_str()));
        made.extend(view.made_in(&start).into_iter().map(|(name, kind)| (name.to_owned(), kind)));
        // A folder that is copied into itself doubles each time, and its paths grow.
        self.spend(Limit::Files, made.len() * MADE_FILE_COST)?;
        self.spend(Limit::Text, made.len() * start.len())?;
        listing.retain(|(name, _)| !made.contains_key(name.as_str()));
        listing.extend(made);
        Ok(listing)
    }
}

impl<'t> Walk<'_, 't> {
    fn folder(&mut self, tracer: &mut Tracer<'t>, real: &mut String, depth: usize) -> Step {
        if depth > MAX_DEPTH {
            return Err(Stop::Limit(Limit::Nesting));
        }
        let listing = tracer.list(self.view, real)?;
        let lengths = (self.path.len(), real.len());
        for (position, (name, kind)) in listing.iter().enumerate() {
            for (text, length) in [(&mut self.path, lengths.0), (&mut *real, lengths.1)] {
                text.truncate(length);
                text.push('/');
                text.push_str(name);
            }
            let listing = (position == 0).then_some(&listing[..]);
            let entry = Entry { path: &self.path, real, name, kind: *kind, depth, listing };
            if *kind == Kind::Link && self.follow_links {
                let Some(mut target) = self.view.resolve(real, true) else {
                    (self.visit)(tracer, &entry)?;
                    tracer.emit_file(Access::Read, None)?;
                    continue;
                };
                let kind = self.view.kind(&target).unwrap_or(Kind::Link);
                let enter = (self.visit)(tracer, &Entry { real: &target, kind, ..entry })?;
                if enter && kind == Kind::Folder && self.followed.insert(target.clone()) {
                    target.truncate(target.trim_end_matches('/').len());
                    self.folder(tracer, &mut target, depth + 1)?;
                }
            } else if (self.visit)(tracer, &entry)? && *kind == Kind::Folder {
                self.folder(tracer, real, depth + 1)?;
            }
        }
        Ok(())
    }
}
