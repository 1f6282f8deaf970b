//! Keeping an agent from changing its rules by way of a file that they do not name.
//!
//! A change to anything that the loader reads also counts as a write of the project's `meld.toml`. So one ban covers
//! every such file, in any spelling and wherever it lies, and a project that lets its agent edit the rules still can.
//! The facts that rules read are another matter: no rules let the agent write its own history or records. Nor do any let
//! it change the user's own rules, which lie in no project.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use meld_effects::{Access, Effect};
use meld_project::{Change, Inputs, MANIFEST_NAME, ResolvedInputs};
use meld_runtime::Policy;

use crate::{Copilot, Cursor, HOSTS, Host, Opencode, line};

/// Most calls change no file, and need no path resolved.
type LazyInputs = LazyCell<ResolvedInputs, Box<dyn FnOnce() -> ResolvedInputs>>;

pub(crate) struct Protection {
    inputs: LazyInputs,
    lookup_files: LazyInputs,
    store: Option<PathBuf>,
    /// The real path of the project whose rules these are.
    root: PathBuf,
    /// For the user's own rules: the real path of their folder, and the settings files that may start their hook.
    user_files: Option<(PathBuf, LazyInputs)>,
    /// The manifest; or, where there is none, the first path that gave the rules.
    pub(crate) manifest: String,
}

impl Protection {
    pub(crate) fn new(
        policy: &Policy,
        (rules, root): (&[PathBuf], PathBuf),
        store: Option<&Path>,
    ) -> Protection {
        let first = rules.first().cloned().or_else(|| meld_project::nearest_manifest(Path::new(".")));
        let first = first.and_then(|path| std::path::absolute(path).ok()).unwrap_or_default();
        let manifest = Some(first.join(MANIFEST_NAME)).filter(|path| path.exists()).unwrap_or(first);
        let lazy = |inputs: Inputs| LazyInputs::new(Box::new(|| inputs.resolve()));
        let user_files = policy.standing.guarded_folder.as_ref().and(manifest.parent()).map(|folder| {
            let settings = HOSTS.iter().filter_map(|host| host.user_settings_file());
            let files = settings.flat_map(|file| [file.with_file_name("config.toml"), file]);
            (
                folder.canonicalize().unwrap_or_else(|_| folder.to_owned()),
                lazy(Inputs::of_files(files.collect())),
            )
        });
        Protection {
            root,
            user_files,
            inputs: lazy(policy.inputs.clone()),
            lookup_files: lazy(Inputs::of_files(policy.lookup_files())),
            store: store.and_then(|store| store.canonicalize().ok()),
            manifest: manifest.to_string_lossy().into_owned(),
        }
    }

    pub(crate) fn is_touched_by(&self, effect: &Effect<'_>) -> bool {
        if may_redirect_hook(effect) {
            return true;
        }
        let Some((change, path)) = change_of(effect) else { return false };
        if holds_later_hook(path) && (change != Change::Removal || self.is_own_settings_file(path)) {
            return true;
        }
        // Another worktree's copy becomes the rules when it is merged. It may go with its worktree.
        if let Effect::File(_, Some(named)) = effect
            && !named.outside
            && change != Change::Removal
            && !path.strip_prefix(&self.root).is_ok_and(|inner| inner == Path::new(named.text))
            && self.inputs.are_changed_by(change, &self.root.join(named.text))
        {
            return true;
        }
        // The store holds the compiled rules. It may share its folder with other files.
        let is_of_store =
            |name: &std::ffi::OsStr| name == "rules.cache" || name.to_string_lossy().starts_with("guard.");
        let is_in_store = path.parent() == self.store.as_deref() && path.file_name().is_some_and(is_of_store);
        path != Path::new(&self.manifest) && (is_in_store || self.inputs.are_changed_by(change, path))
    }

    /// That of another worktree may go with it.
    fn is_own_settings_file(&self, path: &Path) -> bool {
        HOSTS.iter().any(|host| path == self.root.join(host.settings_file()))
    }

    /// Why no rules can allow an effect, if that is so.
    pub(crate) fn ban_on(&self, effect: &Effect<'_>) -> Option<&'static str> {
        if let Some((folder, settings)) = &self.user_files {
            let is_theirs = |(change, path): (Change, &Path)| {
                path.starts_with(folder) || settings.are_changed_by(change, path)
            };
            if change_of(effect).is_some_and(is_theirs) || self.is_touched_by(effect) {
                return Some("only the user changes their own rules, and the hook that puts calls to them");
            }
        }
        if let Effect::Run { program: Some(program), args } = effect {
            if program.eq_ignore_ascii_case("meldc") && may_write_exception(args) {
                return Some("only the user may run `meldc approvals approve --always`");
            }
            return (program.eq_ignore_ascii_case("meldc") && is_not_for_agents(args))
                .then_some("only the host and the user may run `meldc hook`, `session` and `uninstall`");
        }
        let (change, path) = change_of(effect)?;
        let is_lookup = self.lookup_files.are_changed_by(change, path);
        is_lookup.then_some("the rules look up records in a file that this would change")
    }
}

/// Whether it is the installed hook of a host that the starter rules of version 0.1.0 do not know.
fn holds_later_hook(path: &Path) -> bool {
    let hosts: [&dyn Host; 3] = [&Copilot, &Opencode, &Cursor];
    hosts.into_iter().any(|host| {
        path.ends_with(host.settings_file())
            && path.is_file()
            && std::fs::read_to_string(path).is_ok_and(|text| line::is_ours(host, &text))
    })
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

/// Whether an effect could have the hook's line start another program, or take a folder for some repository's worktree.
fn may_redirect_hook(effect: &Effect<'_>) -> bool {
    if let Effect::Run { program: Some("git"), args } = effect {
        return args.windows(2).any(|pair| pair == [Some("worktree"), Some("repair")]);
    }
    let Some((change, path)) = change_of(effect) else { return false };
    let name = path.file_name().unwrap_or_default();
    if name.eq_ignore_ascii_case("meldc") {
        return Inputs::of_files(line::program_places()).resolve().are_changed_by(change, path);
    }
    change != Change::Removal
        && name.eq_ignore_ascii_case("gitdir")
        && path.ancestors().nth(2).is_some_and(|list| list.ends_with("worktrees"))
}

/// By the arguments of `meldc`. One that is unknown may be any.
fn is_not_for_agents(args: &[Option<&str>]) -> bool {
    let mut words = args.iter().copied().filter(|word| word.is_none_or(|word| !word.starts_with('-')));
    match words.next() {
        Some(None | Some("session" | "uninstall")) => true,
        Some(Some("hook")) => words.next() != Some(Some("explain")),
        _ => false,
    }
}

/// `--always` changes the rules, and no effect on a file says so.
fn may_write_exception(args: &[Option<&str>]) -> bool {
    args.contains(&Some("approvals")) && (args.contains(&Some("--always")) || args.contains(&None))
}
