//! Why rules could not be read at all.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use ddic_engine::BundleError;
use meld_syntax::printable;

use crate::MAX_BUNDLE_BYTES;

/// A fault in the paths, the file system, a bundle or a key. Those in source files are diagnostics instead.
#[derive(Debug)]
#[non_exhaustive]
pub enum LoadError {
    /// No path was given, and there is no `meld.toml` in this folder or above it.
    NoManifest(PathBuf),
    /// A file or folder is absent or cannot be read.
    Unreadable {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// A link leads nowhere.
    BrokenLink(PathBuf),
    /// A pipe, a socket, a device or a folder stands where a file is needed.
    NotAFile(PathBuf),
    /// A folder holds no rule files.
    NoRules(PathBuf),
    /// A bundle or a `meld.toml` was given together with other paths.
    NotAlone(PathBuf),
    /// A folder of rules holds a `meld.toml`, whose layers would be lost.
    NestedManifest(PathBuf),
    /// A bundle is longer than 2 GiB.
    BundleTooLarge(PathBuf),
    /// A bundle is damaged, or lacks a trusted signature.
    BadBundle {
        /// The file.
        path: PathBuf,
        /// What the engine said.
        error: BundleError,
    },
    /// A key file does not hold the key that is needed.
    BadKey {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A signature was asked for, and these are source files.
    NotABundle(PathBuf),
    /// A file has been in the middle of a save for longer than a guard waits.
    BeingWritten(PathBuf),
    /// A file that held rules when a guard last read it is now empty.
    Emptied(PathBuf),
    /// A project that the user has not said to trust leads to a file outside its folder.
    NotTrusted(PathBuf),
    /// The rules have errors.
    NotCompiled {
        /// The file with the first of them.
        path: PathBuf,
        /// Its line, its column and its message.
        first: String,
    },
}

impl LoadError {
    pub(crate) fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> LoadError {
        move |error| LoadError::Unreadable { path: path.to_owned(), error }
    }

    pub(crate) fn is_absent(&self) -> bool {
        matches!(self, LoadError::Unreadable { error, .. } if error.kind() == io::ErrorKind::NotFound)
    }

    /// The path at fault.
    pub fn path(&self) -> &Path {
        match self {
            LoadError::NoManifest(path)
            | LoadError::Unreadable { path, .. }
            | LoadError::BrokenLink(path)
            | LoadError::NotAFile(path)
            | LoadError::NoRules(path)
            | LoadError::NotAlone(path)
            | LoadError::NestedManifest(path)
            | LoadError::BundleTooLarge(path)
            | LoadError::BadBundle { path, .. }
            | LoadError::BadKey { path, .. }
            | LoadError::NotABundle(path)
            | LoadError::BeingWritten(path)
            | LoadError::Emptied(path)
            | LoadError::NotTrusted(path)
            | LoadError::NotCompiled { path, .. } => path,
        }
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&'static str> {
        Some(match self {
            LoadError::NoManifest(_) => "name a `.meld` file, a folder of them, a `meld.toml` or a bundle",
            LoadError::Unreadable { .. } | LoadError::BundleTooLarge(_) => return None,
            LoadError::BrokenLink(_) => "it may have led to rules: restore its target, or remove the link",
            LoadError::NotAFile(_) => "save the text in an ordinary file",
            LoadError::NoRules(_) => "the names of rule files end in `.meld`",
            LoadError::NotAlone(_) => "give it alone; to combine rules, list them in one `meld.toml`",
            LoadError::NestedManifest(_) => "give that file itself, or name only folders that do not hold it",
            LoadError::BadBundle { error: BundleError::Unsigned, .. } => {
                "sign it with `meldc build --sign KEY`"
            }
            LoadError::BadBundle { error: BundleError::Untrusted, .. } => {
                "check the public key, and get the bundle from its signer again"
            }
            LoadError::BadBundle { .. } => "build it again from its rules with `meldc build`",
            LoadError::BadKey { .. } => {
                "`meldc keygen FILE` writes FILE, which is for `--sign`, and FILE.pub, which is for `--trust`"
            }
            LoadError::NotABundle(_) => "make one with `meldc build RULES -o FILE.meldb --sign KEY`",
            LoadError::BeingWritten(_) => "try again when the program that writes it has finished",
            LoadError::Emptied(_) => "if that is meant, delete the file or write a comment in it",
            LoadError::NotTrusted(_) => {
                "the user can add the project's path to `trusted-projects.txt`, beside their own `meld.toml`"
            }
            LoadError::NotCompiled { .. } => "run `meldc check`",
        })
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path().to_string_lossy();
        let path = printable(&path);
        let message = match self {
            LoadError::NoManifest(_) => format!("there is no `meld.toml` in `{path}` or above it"),
            LoadError::Unreadable { .. } if self.is_absent() => format!("`{path}` does not exist"),
            LoadError::Unreadable { error, .. } => {
                format!("cannot read `{path}`: {}", error.to_string().to_lowercase())
            }
            LoadError::BrokenLink(_) => format!("the link `{path}` leads nowhere"),
            LoadError::NotAFile(_) => format!("`{path}` is not a regular file"),
            LoadError::NoRules(_) => format!("there are no rule files in `{path}`"),
            LoadError::NotAlone(_) => {
                format!("`{path}` is a whole rule base and cannot be mixed with other paths")
            }
            LoadError::NestedManifest(_) => {
                format!("`{path}` lies inside a folder of rules, and its layers and settings would be lost")
            }
            LoadError::BundleTooLarge(_) => {
                format!("the bundle `{path}` is larger than {} GiB", MAX_BUNDLE_BYTES >> 30)
            }
            LoadError::BadBundle { error, .. } => format!("cannot use `{path}`: {error}"),
            LoadError::BadKey { cause, .. } => format!("`{path}` {cause}"),
            LoadError::NotABundle(_) => {
                format!("`{path}` cannot be trusted: it is no bundle, and source files are not signed")
            }
            LoadError::BeingWritten(_) => format!("`{path}` is still being written"),
            LoadError::Emptied(_) => format!("`{path}` has become empty, which may be a save that failed"),
            LoadError::NotTrusted(_) => format!("`{path}` leads out of a project that is not trusted"),
            LoadError::NotCompiled { first, .. } => {
                format!("the rules do not compile: {path}:{}", printable(first))
            }
        };
        formatter.write_str(&message)
    }
}

impl std::error::Error for LoadError {}
