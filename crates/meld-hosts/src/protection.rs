//! Keeping an agent from changing its rules by way of a file that they do not name.
//!
//! A change to anything that the loader reads also counts as a write of the project's `meld.toml`. So one ban covers
//! every such file, in any spelling and wherever it lies, and a project that lets its agent edit the rules still can.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use meld_effects::{Access, Effect};
use meld_project::{Change, Inputs, MANIFEST_NAME, ResolvedInputs};

pub(crate) struct Protection {
    /// Most calls change no file, and need no path resolved.
    inputs: LazyCell<ResolvedInputs, Box<dyn FnOnce() -> ResolvedInputs>>,
    store: Option<PathBuf>,
    /// The manifest; or, where there is none, the first path that gave the rules.
    pub(crate) manifest: String,
}

impl Protection {
    pub(crate) fn new(inputs: Inputs, rules: &[PathBuf], store: Option<&Path>) -> Protection {
        let first = rules.first().cloned().or_else(|| meld_project::nearest_manifest(Path::new(".")));
        let first = first.and_then(|path| std::path::absolute(path).ok()).unwrap_or_default();
        let manifest = Some(first.join(MANIFEST_NAME)).filter(|path| path.exists()).unwrap_or(first);
        Protection {
            inputs: LazyCell::new(Box::new(|| inputs.resolve())),
            store: store.and_then(|store| store.canonicalize().ok()),
            manifest: manifest.to_string_lossy().into_owned(),
        }
    }

    pub(crate) fn is_touched_by(&self, effect: &Effect<'_>) -> bool {
        let Effect::File(access, Some(path)) = effect else { return false };
        let change = match access {
            Access::Read => return false,
            Access::Write | Access::DiscardChanges => Change::Content,
            Access::Link => Change::Link,
            Access::Delete => Change::Removal,
        };
        let path = Path::new(path.absolute);
        // The store holds the compiled rules. It may share its folder with other files.
        let is_of_store =
            |name: &std::ffi::OsStr| name == "rules.cache" || name.to_string_lossy().starts_with("guard.");
        let is_in_store = path.parent() == self.store.as_deref() && path.file_name().is_some_and(is_of_store);
        path != Path::new(&self.manifest) && (is_in_store || self.inputs.are_changed_by(change, path))
    }
}
