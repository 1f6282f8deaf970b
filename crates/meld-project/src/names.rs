//! The names that a bundle keeps for its files. They must not depend on where the rules lie, nor
//! on how their paths were spelt.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::search::Found;

/// A different name for each file. Files that share one get as many of their folders' names in
/// front as tell them apart.
pub(crate) fn unique_names(files: &[&Found]) -> Vec<String> {
    let mut names: Vec<String> = files.iter().map(|file| with_slashes(&file.name)).collect();
    for extra in 1.. {
        let mut changed = false;
        for index in shared(&names) {
            let Found { entry, name } = files[index];
            let folder = entry.real.ancestors().nth(name.components().count() + extra - 1);
            if let Some(folder) = folder.and_then(Path::file_name) {
                names[index] = format!("{}/{}", with_slashes(Path::new(folder)), names[index]);
                changed = true;
            }
        }
        if !changed {
            break;
        }
    }
    // What is left differs only in Unicode normalization, or in bytes that are not text.
    for (number, index) in (1..).zip(shared(&names)) {
        names[index] = format!("{} ({number})", names[index]);
    }
    names
}

/// The indexes of the names that occur more than once.
fn shared(names: &[String]) -> Vec<usize> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for name in names {
        *counts.entry(name).or_default() += 1;
    }
    (0..names.len()).filter(|&index| counts[names[index].as_str()] > 1).collect()
}

/// In NFC, because macOS may store a name decomposed.
fn with_slashes(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/").nfc().collect()
}

/// A relative path without `.`, and with `..` only at its start.
pub(crate) fn tidied(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            other => tidy.push(other),
        }
    }
    tidy
}
