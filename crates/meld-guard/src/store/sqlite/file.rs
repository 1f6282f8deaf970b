//! The SQLite file as the file system sees it.
//!
//! SQLite takes an empty file for a new database, and goes on writing to a file that has been removed.
//! Both would lose records in silence, so they are caught here. The file is never opened except through
//! SQLite: closing any other handle on it would drop this process's locks.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rusqlite::ErrorCode;

use crate::error::{Error, ErrorKind, Result};

const NAME: &str = "guard.db";
const NOTICE: &str =
    "This folder holds MELD's audit trail, approvals and counts. Copy or move it only as a whole.\n";

/// SQLite's smallest page.
const MIN_LENGTH: u64 = 512;

pub(super) struct StoreFile {
    pub(super) path: PathBuf,
    log: PathBuf,
    notice: PathBuf,
}

/// What tells one state of the file from another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    pub(super) identity: u64,
    pub(super) length: u64,
    pub(super) is_read_only: bool,
    modified: Option<SystemTime>,
}

impl StoreFile {
    pub(super) fn in_folder(folder: &Path) -> StoreFile {
        // An absolute path is never taken for a `file:` URI, and survives a change of folder.
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        StoreFile {
            path: folder.join(NAME),
            log: folder.join(format!("{NAME}-wal")),
            notice: folder.join("README"),
        }
    }

    /// Makes the file if there has never been one. `fill` works on a draft, which gets the name only
    /// when complete; so a file of that name that is not a whole store is a damaged one.
    pub(super) fn ensure(&self, fill: impl FnOnce(&Path) -> rusqlite::Result<()>) -> Result<()> {
        if self.has_been_made() {
            return Ok(());
        }
        let folder = self.path.parent().unwrap_or(Path::new("."));
        let draft = (|| {
            fs::create_dir_all(folder)?;
            if fs::read_dir(folder)?.next().is_none() {
                fs::write(folder.join(".gitignore"), "*\n")?;
            }
            tempfile::Builder::new().prefix("draft-").tempfile_in(folder)
        })();
        let draft = draft.map_err(|error| self.system_error(&error))?.into_temp_path();
        fill(&draft).map_err(|error| self.sqlite_error(&error))?;
        match draft.persist_noclobber(&self.path) {
            Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => {
                Err(self.system_error(&lost.error))
            }
            _ => fs::write(&self.notice, NOTICE).map_err(|error| self.system_error(&error)),
        }
    }

    /// The notice and the log are made after the file, so either shows that there should be one.
    pub(super) fn has_been_made(&self) -> bool {
        [&self.path, &self.notice, &self.log].iter().any(|path| path.symlink_metadata().is_ok())
    }

    pub(super) fn stamp(&self) -> Result<Stamp> {
        let metadata = fs::metadata(&self.path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => self.damaged("the file is gone"),
            _ => self.system_error(&error),
        })?;
        if !metadata.is_file() {
            return Err(self.damaged("it is not a file"));
        }
        if metadata.len() < MIN_LENGTH {
            return Err(self.damaged("the file is cut short"));
        }
        Ok(Stamp {
            identity: identity(&metadata),
            length: metadata.len(),
            is_read_only: metadata.permissions().readonly(),
            modified: metadata.modified().ok(),
        })
    }

    pub(super) fn log_length(&self) -> u64 {
        fs::metadata(&self.log).map_or(0, |metadata| metadata.len())
    }

    pub(super) fn damaged(&self, detail: &str) -> Error {
        self.error(ErrorKind::Damaged, detail)
    }

    pub(super) fn error(&self, kind: ErrorKind, detail: &str) -> Error {
        Error::of_store(kind, &self.path.to_string_lossy(), detail)
    }

    fn system_error(&self, error: &io::Error) -> Error {
        use io::ErrorKind::{FileTooLarge, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        let kind = match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => ErrorKind::Full,
            PermissionDenied | ReadOnlyFilesystem => ErrorKind::ReadOnly,
            _ => ErrorKind::Unavailable,
        };
        self.error(kind, &error.to_string())
    }

    pub(super) fn sqlite_error(&self, error: &rusqlite::Error) -> Error {
        use rusqlite::ffi::{SQLITE_IOERR_SHMSIZE, SQLITE_IOERR_WRITE};
        let kind = match error.sqlite_error().map(|error| (error.code, error.extended_code.get())) {
            Some((ErrorCode::DiskFull, _)) => ErrorKind::Full,
            // SQLite reports a quota, a limit on file size and a disk that is full at the start like this.
            Some((_, SQLITE_IOERR_WRITE | SQLITE_IOERR_SHMSIZE)) => {
                return self.error(ErrorKind::Full, "its files cannot grow, or the disk fails");
            }
            Some((ErrorCode::ReadOnly | ErrorCode::PermissionDenied, _)) => ErrorKind::ReadOnly,
            Some((ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked, _)) => ErrorKind::Locked,
            // Our statements are fixed, so a missing table, a clash or a value of the wrong type is damage too.
            Some((
                ErrorCode::DatabaseCorrupt
                | ErrorCode::NotADatabase
                | ErrorCode::Unknown
                | ErrorCode::ConstraintViolation,
                _,
            ))
            | None => ErrorKind::Damaged,
            Some(_) => ErrorKind::Unavailable,
        };
        self.error(kind, &error.to_string())
    }
}

#[cfg(unix)]
fn identity(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

/// Elsewhere an open file cannot be replaced.
#[cfg(not(unix))]
fn identity(_metadata: &Metadata) -> u64 {
    0
}
