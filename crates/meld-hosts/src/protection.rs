//! Keeping an agent from changing its rules by way of a file that they do not name.
//!
//! A change to anything that the loader reads also counts as a write of the project's `meld.toml`. So one ban covers
//! every such file, in any spelling and wherever it lies, and a project that lets its agent edit the rules still can.
//! The facts that rules read are another matter: no rules let the agent write its own history or records.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use meld_effects::{Access, Effect};
use meld_project::{Change, Inputs, MANIFEST_NAME, ResolvedInputs};
use meld_runtime::Policy;

/// Most calls change no file, and need no path resolved.
type LazyInputs = LazyCell<ResolvedInputs, Box<dyn FnOnce() -> ResolvedInputs>>;

pub(crate) struct Protection {
    inputs: LazyInputs,
    lookup_files: LazyInputs,
    store: Option<PathBuf>,
    /// The manifest; or, where there is none, the first path that gave the rules.
    pub(crate) manifest: String,
}

impl Protection {
    pub(crate) fn new(policy: &Policy, rules: &[PathBuf], store: Option<&Path>) -> Protection {
        let first = rules.first().cloned().or_else(|| meld_project::nearest_manifest(Path::new(".")));
        let first = first.and_then(|path| std::path::absolute(path).ok()).unwrap_or_default();
        let manifest = Some(first.join(MANIFEST_NAME)).filter(|path| path.exists()).unwrap_or(first);
        let lazy = |inputs: Inputs| LazyInputs::new(Box::new(|| inputs.resolve()));
        Protection {
            inputs: lazy(policy.inputs.clone()),
            lookup_files: lazy(Inputs::of_files(policy.lookup_files())),
            store: store.and_then(|store| store.canonicalize().ok()),
            manifest: manifest.to_string_lossy().into_owned(),
        }
    }

    pub(crate) fn is_touched_by(&self, effect: &Effect<'_>) -> bool {
        let Some((change, path)) = change_of(effect) else { return false };
        // The store holds the compiled rules. It may share its folder with other files.
        let is_of_store =
            |name: &std::ffi::OsStr| name == "rules.cache" || name.to_string_lossy().starts_with("guard.");
        let is_in_store = path.parent() == self.store.as_deref() && path.file_name().is_some_and(is_of_store);
        path != Path::new(&self.manifest) && (is_in_store || self.inputs.are_changed_by(change, path))
    }

    /// Why no rules can allow an effect, if that is so.
    pub(crate) fn ban_on(&self, effect: &Effect<'_>) -> Option<&'static str> {
        if let Effect::Run { program: Some(program), args } = effect {
            return (program.eq_ignore_ascii_case("meldc") && may_write_history(args))
                .then_some("only the host and the user may run `meldc hook` and `meldc session`");
        }
        let (change, path) = change_of(effect)?;
        let is_lookup = self.lookup_files.are_changed_by(change, path);
        is_lookup.then_some("the rules look up records in a file that this would change")
    }
}

fn change_of<'a>(effect: &Effect<'a>) -> Option<(Change, &'a Path)> {
    let Effect::File(access, Some(path)) = effect else { return None };
    let change = match access {
        Access::Read => return None,
        Access::Write | Access::DiscardChanges => Change::Content,
        Access::Link => Change::Link,
        Access::Delete => Change::Removal,
    };
    Some((change, Path::new(path.absolute)))
}

/// By the arguments of `meldc`. One that is unknown may be any.
fn may_write_history(args: &[Option<&str>]) -> bool {
    let mut words = args.iter().copied().filter(|word| word.is_none_or(|word| !word.starts_with('-')));
    match words.next() {
        Some(None | Some("session")) => true,
        Some(Some("hook")) => words.next() != Some(Some("explain")),
        _ => false,
    }
}
