//! The file system, with an editor's unsaved texts laid over it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::LoadError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    /// A pipe, a socket or a device. Opening one may block for ever.
    Special,
}

impl From<FileType> for Kind {
    fn from(file_type: FileType) -> Kind {
        match file_type {
            _ if file_type.is_file() => Kind::File,
            _ if file_type.is_dir() => Kind::Folder,
            _ => Kind::Special,
        }
    }
}

/// Something that exists.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// The way it was reached, which messages show.
    pub(crate) path: PathBuf,
    /// Its one absolute path without links, which tells whether two entries are the same.
    pub(crate) real: PathBuf,
    pub(crate) kind: Kind,
}

pub(crate) struct Disk<'a> {
    /// By real path.
    unsaved: BTreeMap<PathBuf, &'a str>,
}

impl<'a> Disk<'a> {
    pub(crate) fn new(unsaved: impl IntoIterator<Item = (&'a Path, &'a str)>) -> Disk<'a> {
        Disk { unsaved: unsaved.into_iter().map(|(path, text)| (real_path(path), text)).collect() }
    }

    /// What is at `path`, following links.
    pub(crate) fn entry(&self, path: &Path) -> Result<Entry, LoadError> {
        let real = real_path(path);
        let kind = match fs::metadata(path) {
            Ok(metadata) => metadata.file_type().into(),
            Err(_) if self.unsaved.contains_key(&real) => Kind::File,
            Err(error) if error.kind() != io::ErrorKind::PermissionDenied && path.is_symlink() => {
                return Err(LoadError::BrokenLink(path.to_owned()));
            }
            Err(error) => return Err(LoadError::unreadable(path)(error)),
        };
        Ok(Entry { path: path.to_owned(), real, kind })
    }

    /// What `folder` holds, in order of name.
    pub(crate) fn list(
        &self,
        folder: &Entry,
    ) -> Result<BTreeMap<OsString, Result<Entry, LoadError>>, LoadError> {
        let mut children = BTreeMap::new();
        let child = |name: &OsString, kind| Entry {
            path: folder.path.join(name),
            real: folder.real.join(name),
            kind,
        };
        let unsaved = self.unsaved.keys().filter(|path| path.parent() == Some(&folder.real));
        for name in unsaved.filter_map(|path| path.file_name()).map(OsString::from) {
            let entry = child(&name, Kind::File);
            children.insert(name, Ok(entry));
        }
        for item in fs::read_dir(&folder.path).map_err(LoadError::unreadable(&folder.path))? {
            let item = item.map_err(LoadError::unreadable(&folder.path))?;
            let entry = match item.file_type() {
                Ok(file_type) if !file_type.is_symlink() => Ok(child(&item.file_name(), file_type.into())),
                _ => self.entry(&item.path()),
            };
            children.insert(item.file_name(), entry);
        }
        Ok(children)
    }

    /// The content of a regular file, or `None` if it is longer than `limit`.
    pub(crate) fn read(&self, entry: &Entry, limit: u64) -> Result<Option<Vec<u8>>, LoadError> {
        if entry.kind != Kind::File {
            return Err(LoadError::NotAFile(entry.path.clone()));
        }
        if let Some(text) = self.unsaved.get(&entry.real) {
            return Ok((text.len() as u64 <= limit).then(|| text.as_bytes().to_vec()));
        }
        read_up_to(&entry.path, limit).map_err(LoadError::unreadable(&entry.path))
    }
}

fn read_up_to(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    if length > limit {
        return Ok(None);
    }
    // The file may grow while it is read.
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= limit).then_some(bytes))
}

/// The absolute path without links, also for a file that is not saved yet.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let unsaved = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(unsaved).unwrap_or_else(|| path.to_owned())
}

/// The folder that holds `file`.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
