//! Replacing a file in one step.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use crate::disk::folder_of;

/// Writes a file so that a reader, or a crash, finds either the old content or all of the new.
///
/// A file keeps its permissions, and a link stays a link. A device such as `/dev/null` is written
/// to, not replaced.
///
/// # Errors
///
/// When the file is read-only or cannot be written. It is then as it was.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => return fs::write(path, bytes),
        Ok(metadata) if metadata.permissions().readonly() => {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(metadata) => Some(metadata.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    // A circle of links has already failed above.
    if path.is_symlink() {
        return write_atomically(&folder_of(path).join(fs::read_link(path)?), bytes);
    }
    // Opened by hand, a new file gets the usual permissions and not a temporary file's private ones.
    let mut temporary = tempfile::Builder::new()
        .make_in(folder_of(path), |path| OpenOptions::new().write(true).create_new(true).open(path))?;
    if let Some(permissions) = existing {
        temporary.as_file().set_permissions(permissions)?;
    }
    temporary.as_file_mut().write_all(bytes)?;
    temporary.as_file().sync_all()?;
    temporary.persist(path)?;
    Ok(())
}
