//! Whether git could bring a file back.
//!
//! A file is compared with the last commit, by way of the trees above it. So the cost does not grow with the repository.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::rc::Rc;

use git2::{FileMode, ObjectType, Oid, Repository};

use super::FileState;
use super::git::{has_unpushed_commits, last_tree, open};
use super::ignores::Ignores;
use super::ledger::is_on_disk;
use crate::environment::Environment;
use crate::text::{base_name, below, join, parent};

/// Answers for many files, and reads each folder's state once.
pub(crate) struct Saved<'a> {
    environment: &'a Environment,
    folders: HashMap<String, Rc<Folder>>,
}

struct Checkout {
    repository: Repository,
    top: String,
    has_unpushed_commits: OnceCell<Option<bool>>,
}

enum Folder {
    /// No repository holds it.
    Loose,
    /// Its repository cannot be read.
    Unreadable,
    /// It is a `.git`, or lies in one. With whether that has commits of which there is no copy.
    History(Option<bool>),
    Working(Working),
}

struct Working {
    checkout: Rc<Checkout>,
    /// What the last commit has here, by name, with each mode.
    committed: HashMap<Vec<u8>, (Oid, i32)>,
    /// `None` if the folder itself is ignored.
    ignores: Option<Ignores>,
}

impl<'a> Saved<'a> {
    pub(crate) fn new(environment: &'a Environment) -> Saved<'a> {
        Saved { environment, folders: HashMap::new() }
    }

    /// For a resolved path that is no folder.
    pub(crate) fn state(&mut self, path: &str) -> FileState {
        let uncommitted = |unsaved| FileState { committed: Some(false), ignored: Some(false), unsaved };
        match &*self.folder(parent(path)) {
            Folder::Loose => uncommitted(Some(true)),
            Folder::Unreadable => FileState::default(),
            Folder::History(unsaved) => uncommitted(*unsaved),
            Folder::Working(folder) if base_name(path) == ".git" => {
                uncommitted(self.is_history_unsaved(&folder.checkout))
            }
            Folder::Working(folder) => match folder.committed.get(base_name(path).as_bytes()) {
                Some(&(id, mode)) if mode != i32::from(FileMode::Tree) => {
                    let unsaved = folder.checkout.differs(path, id, mode);
                    FileState { committed: Some(true), ignored: Some(false), unsaved }
                }
                _ => {
                    let ignored = folder.ignores.as_ref().is_none_or(|ignores| ignores.has(path, false));
                    FileState { ignored: Some(ignored), ..uncommitted(Some(!ignored)) }
                }
            },
        }
    }

    /// Whether git ignores a resolved folder as a whole.
    pub(crate) fn ignores_folder(&mut self, path: &str) -> bool {
        matches!(&*self.folder(path), Folder::Working(Working { ignores: None, .. }))
    }

    /// The project's own repository always counts, with its settings, hooks and reflogs.
    fn is_history_unsaved(&self, checkout: &Checkout) -> Option<bool> {
        let holds = |project: &String| below(&checkout.top, project).is_some();
        let is_main = !checkout.repository.is_worktree() && self.environment.worktrees.iter().any(holds);
        if is_main || holds(&self.environment.root) {
            return Some(true);
        }
        *checkout.has_unpushed_commits.get_or_init(|| has_unpushed_commits(&checkout.repository).ok())
    }

    fn folder(&mut self, path: &str) -> Rc<Folder> {
        if let Some(known) = self.folders.get(path) {
            return known.clone();
        }
        let folder = Rc::new(self.read_folder(path).unwrap_or(Folder::Unreadable));
        self.folders.insert(path.to_owned(), folder.clone());
        folder
    }

    fn read_folder(&mut self, path: &str) -> Result<Folder, git2::Error> {
        if is_on_disk(&join(path, ".git")) {
            let repository = open(path)?;
            let ignores = Some(Ignores::of_repository(&repository, path).within(path));
            let committed = entries(&repository, last_tree(&repository)?.map(|tree| tree.id()))?;
            let checkout =
                Checkout { repository, top: path.to_owned(), has_unpushed_commits: OnceCell::new() };
            return Ok(Folder::Working(Working { checkout: Rc::new(checkout), committed, ignores }));
        }
        if path == "/" {
            return Ok(Folder::Loose);
        }
        let name = base_name(path);
        Ok(match &*self.folder(parent(path)) {
            Folder::Loose => Folder::Loose,
            Folder::Unreadable => Folder::Unreadable,
            Folder::History(unsaved) => Folder::History(*unsaved),
            Folder::Working(outer) if name == ".git" => {
                Folder::History(self.is_history_unsaved(&outer.checkout))
            }
            Folder::Working(outer) => {
                let tree =
                    outer.committed.get(name.as_bytes()).filter(|it| it.1 == i32::from(FileMode::Tree));
                let ignores = outer.ignores.as_ref().filter(|ignores| !ignores.has(path, true));
                Folder::Working(Working {
                    checkout: outer.checkout.clone(),
                    committed: entries(&outer.checkout.repository, tree.map(|it| it.0))?,
                    ignores: ignores.map(|ignores| ignores.within(path)),
                })
            }
        })
    }
}

fn entries(repository: &Repository, tree: Option<Oid>) -> Result<HashMap<Vec<u8>, (Oid, i32)>, git2::Error> {
    let Some(tree) = tree else { return Ok(HashMap::new()) };
    let tree = repository.find_tree(tree)?;
    Ok(tree.iter().map(|entry| (entry.name_bytes().to_vec(), (entry.id(), entry.filemode()))).collect())
}

impl Checkout {
    /// Whether a file holds something else than the committed one. A change of permissions alone is no work.
    fn differs(&self, path: &str, id: Oid, mode: i32) -> Option<bool> {
        let format = self.repository.object_format();
        let target = fs::read_link(path).ok();
        let found = match &target {
            Some(target) => {
                Oid::hash_object_ext(ObjectType::Blob, target.as_os_str().as_encoded_bytes(), format)
            }
            None if !Path::new(path).is_file() => return Some(true),
            None => Oid::hash_file_ext(ObjectType::Blob, path, format),
        };
        if found.ok()? == id {
            return Some(target.is_some() != (mode == i32::from(FileMode::Link)));
        }
        let relative = Path::new(below(&self.top, path)?);
        if !self.may_be_converted(path, relative) {
            return Some(true);
        }
        // Only the index knows what such a file looked like when it was checked out.
        let changes = super::git::changes(&self.repository, &[relative.to_str()?], false).ok()?;
        Some(!changes.is_empty())
    }

    /// Whether a checkout may give other bytes than are committed: other line ends, or a large file for its pointer.
    fn may_be_converted(&self, path: &str, relative: &Path) -> bool {
        let has_attribute = |name: &str| {
            let value = self.repository.get_attr_bytes(relative, name, git2::AttrCheckFlags::FILE_THEN_INDEX);
            value.is_ok_and(|value| value.is_some())
        };
        let bytes = crate::files::disk::read_bytes(path);
        let is_plain_text = bytes.is_some_and(|bytes| !bytes.contains(&b'\r') && !bytes.contains(&0));
        !is_plain_text && (has_attribute("filter") || has_attribute("eol") || self.converts_line_ends())
    }

    fn converts_line_ends(&self) -> bool {
        self.repository.config().and_then(|config| config.get_bool("core.autocrlf")).unwrap_or(false)
    }
}
