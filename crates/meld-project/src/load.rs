//! What the paths of a `RULES` argument stand for.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use crate::disk::{Disk, Entry, Kind, real_path};
use crate::layers::read_project;
use crate::project::Reader;
use crate::search::{Found, ends_with, search};
use crate::{LoadError, MANIFEST_NAME, Project, Rules, TrustedKeys};

/// The size of the largest bundle that is read: 2 GiB.
pub const MAX_BUNDLE_BYTES: u64 = 2 << 30;

/// Reads rule files and folders, or one `meld.toml`, or one `.meldb` bundle.
///
/// A folder that holds a `meld.toml` stands for that file. No paths at all stand for the
/// nearest one to the current folder.
///
/// # Errors
///
/// When the paths do not make one rule base, or something that may hold rules cannot be read.
pub fn load(paths: &[PathBuf]) -> Result<Rules, LoadError> {
    load_trusted(paths, &[])
}

/// Like [`load`]. If any `key_files` are given, it accepts only a bundle that one of these public keys signed.
///
/// # Errors
///
/// As for [`load`], and when a key cannot be read or the signature is lacking.
pub fn load_trusted(paths: &[PathBuf], key_files: &[PathBuf]) -> Result<Rules, LoadError> {
    read(paths, Disk::new([]), &TrustedKeys::read(key_files)?)
}

/// Like [`load`], but takes an editor's `unsaved` texts in place of those on disk. A file that has
/// never been saved counts as lying in its folder.
///
/// # Errors
///
/// As for [`load`].
pub fn load_with<'a>(
    paths: &[PathBuf],
    unsaved: impl IntoIterator<Item = (&'a Path, &'a str)>,
) -> Result<Rules, LoadError> {
    read(paths, Disk::new(unsaved), &TrustedKeys::default())
}

fn read(paths: &[PathBuf], disk: Disk<'_>, keys: &TrustedKeys) -> Result<Rules, LoadError> {
    let mut reader = Reader { disk, project: Project::default(), shown_from: ".".into() };
    let mut entries = paths.iter().map(|path| resolve(&reader.disk, path)).collect::<Result<Vec<_>, _>>()?;
    if entries.is_empty() {
        let current = std::env::current_dir().map_err(LoadError::unreadable(Path::new(".")))?;
        let manifest = nearest_manifest(&current).ok_or_else(|| LoadError::NoManifest(current.clone()))?;
        entries.push(reader.disk.entry(&manifest)?);
        reader.shown_from = current;
    }
    // Outer folders name a file first, in whatever order the paths were given.
    entries.sort_by_cached_key(|entry| (entry.kind != Kind::Folder, entry.real.clone()));
    entries.dedup_by(|left, right| left.real == right.real);

    match entries.iter().find(|entry| is_bundle(entry) || is_manifest(entry)) {
        Some(whole) if entries.len() > 1 => return Err(LoadError::NotAlone(whole.path.clone())),
        Some(bundle) if is_bundle(bundle) => {
            let path = bundle.path.clone();
            let Some(bytes) = reader.disk.read(bundle, MAX_BUNDLE_BYTES)? else {
                return Err(LoadError::BundleTooLarge(path));
            };
            return keys.open(bytes).map(Rules::Bundle).map_err(|error| LoadError::BadBundle { path, error });
        }
        _ if keys.demand_signature() => return Err(LoadError::NotABundle(entries[0].path.clone())),
        Some(manifest) => read_project(&mut reader, manifest)?,
        None => read_one_layer(&mut reader, entries)?,
    }
    Ok(Rules::Sources(reader.project))
}

/// The absolute path of the `meld.toml` in the folder `start`, or beside the file `start`, or in
/// the nearest folder above.
pub fn nearest_manifest(start: &Path) -> Option<PathBuf> {
    let mut start = std::path::absolute(start).ok()?;
    if start.components().any(|component| component == Component::ParentDir) {
        start = real_path(&start);
    }
    // One that cannot be examined is still the nearest: other rules must not take its place.
    start.ancestors().map(|folder| folder.join(MANIFEST_NAME)).find(|manifest| {
        let error = manifest.symlink_metadata().err();
        !error.is_some_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
    })
}

/// What `path` stands for: itself, or the `meld.toml` in it.
fn resolve(disk: &Disk, path: &Path) -> Result<Entry, LoadError> {
    let entry = disk.entry(path)?;
    if entry.kind != Kind::Folder {
        return Ok(entry);
    }
    match disk.entry(&path.join(MANIFEST_NAME)) {
        Err(error) if error.is_absent() => Ok(entry),
        Ok(manifest) if manifest.kind == Kind::Folder => Err(LoadError::NotAFile(manifest.path)),
        manifest => manifest,
    }
}

pub(crate) fn is_bundle(entry: &Entry) -> bool {
    is_file_of_type(entry, ".meldb")
}

pub(crate) fn is_manifest(entry: &Entry) -> bool {
    is_file_of_type(entry, ".toml")
}

fn is_file_of_type(entry: &Entry, ending: &str) -> bool {
    entry.kind != Kind::Folder && (ends_with(&entry.path, ending) || ends_with(&entry.real, ending))
}

fn read_one_layer(reader: &mut Reader, entries: Vec<Entry>) -> Result<(), LoadError> {
    let mut files = Vec::new();
    for entry in entries {
        if entry.kind == Kind::Folder {
            let findings = search(&reader.disk, &entry, Path::new(""), None)?;
            files.extend(reader.adopt(findings));
        } else {
            files.push(Found { name: entry.real.file_name().unwrap_or_default().into(), entry });
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.entry.real.clone()));
    reader.read_layers(vec![(String::new(), files)])
}
