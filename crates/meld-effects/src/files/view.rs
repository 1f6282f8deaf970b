//! The file system as a command will find it: the disk, and what earlier parts of the command did to it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, FileType};
use std::rc::Rc;

use crate::text::{as_path, join, parent};

/// Linux gives up on a path after this many links.
const MAX_LINKS: usize = 40;
/// No system call takes a longer path.
const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    Link,
}

impl From<FileType> for Kind {
    fn from(file: FileType) -> Kind {
        match (file.is_dir(), file.is_symlink()) {
            (true, _) => Kind::Folder,
            (_, true) => Kind::Link,
            _ => Kind::File,
        }
    }
}

/// What the command has put at a path. It hides whatever the disk has there and below.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Node {
    Folder,
    /// A link, whose target may have gaps.
    Link(String),
    Gone,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FileView {
    /// The working folder as the shell's `$PWD` has it, links and all.
    pub(crate) cwd: Option<Rc<str>>,
    pub(crate) made: Rc<BTreeMap<String, Node>>,
    /// The paths from which the command has moved away what the disk has there.
    pub(crate) vacated: Rc<BTreeSet<String>>,
}

impl FileView {
    pub(crate) fn at(cwd: &str) -> FileView {
        FileView { cwd: Some(cwd.into()), made: Rc::default(), vacated: Rc::default() }
    }

    /// The view of a program that changes to `folder`.
    pub(crate) fn within(&self, folder: &str) -> FileView {
        FileView { cwd: self.resolve(folder, true).map(Rc::from), ..self.clone() }
    }

    /// The path from the top of the file system, as spelt.
    pub(crate) fn absolute(&self, path: &str) -> Option<String> {
        let path = as_path(path)?;
        if path.starts_with('/') { Some(path.into_owned()) } else { Some(join(self.cwd.as_ref()?, &path)) }
    }

    /// The path with every link, `.` and `..` taken as the kernel takes them. It need not exist.
    pub(crate) fn resolve(&self, path: &str, follow_last: bool) -> Option<String> {
        let mut pending = self.absolute(path)?;
        let mut resolved = String::new();
        'links: for _ in 0..MAX_LINKS {
            let mut rest = Some(pending.as_str());
            while let Some(text) = rest {
                let (name, after) = text.split_once('/').map_or((text, None), |(a, b)| (a, Some(b)));
                rest = after;
                match name {
                    "" | "." => continue,
                    ".." => {
                        resolved.truncate(resolved.rfind('/').unwrap_or(0));
                        continue;
                    }
                    _ => {}
                }
                let folder_length = resolved.len();
                resolved.extend(["/", name]);
                if resolved.len() > MAX_PATH_BYTES {
                    return None;
                }
                if rest.is_none() && !follow_last {
                    break;
                }
                let Some(target) = self.link_target(&resolved) else { continue };
                let target = as_path(&target)?;
                resolved.truncate(if target.starts_with('/') { 0 } else { folder_length });
                pending = rest.map_or_else(|| target.to_string(), |rest| format!("{target}/{rest}"));
                continue 'links;
            }
            return Some(if resolved.is_empty() { "/".into() } else { resolved });
        }
        None
    }

    /// Where the link at a resolved path points.
    pub(crate) fn link_target(&self, path: &str) -> Option<String> {
        let unknown = || crate::text::ANY_TEXT.to_string();
        // On disk these would tell of this process, not of the command.
        match path {
            "/proc/self" | "/proc/thread-self" | "/dev/fd" => return None,
            "/proc/self/cwd" | "/proc/thread-self/cwd" => {
                return Some(self.cwd.as_deref().map_or_else(unknown, str::to_owned));
            }
            _ if super::disk::is_stream(path) => return None,
            _ if path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/") => return Some(unknown()),
            _ => {}
        }
        match self.node(path) {
            Some(Node::Link(target)) => Some(target.clone()),
            Some(_) => None,
            None => Some(fs::read_link(path).ok()?.to_str().map_or_else(unknown, str::to_owned)),
        }
    }

    fn node(&self, path: &str) -> Option<&Node> {
        if self.made.is_empty() {
            return None;
        }
        let hidden = || path.match_indices('/').any(|(at, _)| self.made.contains_key(&path[..at]));
        self.made.get(path).or_else(|| hidden().then_some(&Node::Gone))
    }

    /// What is at a resolved path.
    pub(crate) fn kind(&self, path: &str) -> Option<Kind> {
        match self.node(path) {
            Some(Node::Folder) => Some(Kind::Folder),
            Some(Node::Link(_)) => Some(Kind::Link),
            Some(Node::Gone) => None,
            None => fs::symlink_metadata(path).ok().map(|file| file.file_type().into()),
        }
    }

    /// What a path leads to.
    pub(crate) fn kind_behind(&self, path: &str) -> Option<Kind> {
        self.kind(&self.resolve(path, true)?)
    }

    pub(crate) fn is_folder(&self, path: &str) -> bool {
        self.kind_behind(path) == Some(Kind::Folder)
    }

    pub(crate) fn exists(&self, path: &str) -> bool {
        self.resolve(path, false).is_some_and(|path| self.kind(&path).is_some())
    }

    /// Whether `cd` to a path is sure to succeed.
    pub(crate) fn can_enter(&self, path: &str) -> bool {
        self.resolve(path, true).is_some_and(|path| match self.node(&path) {
            Some(node) => *node == Node::Folder,
            None => fs::metadata(path + "/.").is_ok(),
        })
    }

    /// Notes what is now at a resolved path.
    pub(crate) fn put(&mut self, path: String, node: Node) {
        let made = Rc::make_mut(&mut self.made);
        let inner: Vec<String> =
            made.range(format!("{path}/")..format!("{path}0")).map(|(inner, _)| inner.clone()).collect();
        for path in inner {
            made.remove(&path);
        }
        made.insert(path, node);
    }

    /// Notes a folder, and those above it that are missing. False if something else is in the way.
    pub(crate) fn make_folder(&mut self, path: &str) -> bool {
        let Some(path) = self.resolve(path, true) else { return false };
        let mut missing = Vec::new();
        let mut folder = path.as_str();
        while self.kind(folder).is_none() && folder != "/" {
            missing.push(folder);
            folder = parent(folder);
        }
        let possible = self.kind(folder) == Some(Kind::Folder);
        for folder in missing.into_iter().rev().filter(|_| possible) {
            self.put(folder.to_owned(), Node::Folder);
        }
        possible
    }

    /// Notes that a folder or link is gone. Plain files do not bear on where a path leads.
    pub(crate) fn forget(&mut self, path: &str) {
        let path = self.resolve(path, false);
        if let Some(path) = path.filter(|path| matches!(self.kind(path), Some(Kind::Folder | Kind::Link))) {
            self.put(path, Node::Gone);
        }
    }

    /// The names that the command has made directly in a resolved folder, whose path ends with a slash.
    pub(crate) fn made_in(&self, folder: &str) -> Vec<(&str, Kind)> {
        let (mut names, mut from) = (Vec::new(), folder.to_owned());
        while let Some((path, node)) = self.made.range(from..).next() {
            let Some(name) = path.strip_prefix(folder) else { break };
            match node {
                _ if name.is_empty() || name.contains('/') => {}
                Node::Folder => names.push((name, Kind::Folder)),
                Node::Link(_) => names.push((name, Kind::Link)),
                Node::Gone => {}
            }
            from = after(folder, name);
        }
        names
    }

    /// Keeps only what this view and another agree on. A path that is a link in either leads nobody knows where.
    pub(crate) fn keep_common(&mut self, other: &FileView) {
        if self.cwd != other.cwd {
            self.cwd = None;
        }
        if self.vacated != other.vacated {
            self.vacated = Rc::new(self.vacated.intersection(&other.vacated).cloned().collect());
        }
        if self.made == other.made {
            return;
        }
        let mut made = BTreeMap::new();
        for (path, node) in self.made.iter().chain(other.made.iter()) {
            let node = if self.made.get(path) == other.made.get(path) {
                node.clone()
            } else if [&*self, other].iter().any(|view| view.kind(path) == Some(Kind::Link)) {
                Node::Link(crate::text::ANY_TEXT.into())
            } else {
                continue;
            };
            made.insert(path.clone(), node);
        }
        self.made = Rc::new(made);
    }
}

/// Where a search of sorted paths for the names in `folder` goes on after `inner`. It skips what a subfolder holds.
pub(super) fn after(folder: &str, inner: &str) -> String {
    match inner.split_once('/') {
        // `0` comes right after `/`.
        Some((name, _)) => format!("{folder}{name}0"),
        None => format!("{folder}{inner}\0"),
    }
}
