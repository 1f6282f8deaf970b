//! Finding the guard's store, and the options that the commands on it share.

use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use meld_guard::Store;
use meld_project::{nearest_manifest, ruling_manifest, user_manifest};

use crate::outcome::Failure;

// `--store`.
#[derive(Args, Clone, Debug)]
pub(crate) struct StoreOption {
    /// The store's folder, or a postgres:// URL [default: .meld beside the project's meld.toml]
    #[arg(long, value_name = "STORE", global = true)]
    store: Option<PathBuf>,
}

impl StoreOption {
    pub(crate) fn is_given(&self) -> bool {
        self.store.is_some()
    }

    pub(crate) fn location(&self, rules: &[PathBuf]) -> Result<PathBuf, Failure> {
        Ok(self.store.clone().map_or_else(|| meld_project::store_folder(rules), Ok)?)
    }

    /// The store for `rules`, which its first use makes.
    pub(crate) fn locate(&self, rules: &[PathBuf]) -> Result<Store, Failure> {
        self.location(rules).map(Store::new)
    }

    /// Only the guard makes a store. An empty one, made by mistake, would pass every check.
    pub(crate) fn open(&self, rules: &[PathBuf]) -> Result<Store, Failure> {
        let store = self.locate(rules)?;
        if store.exists()? {
            return Ok(store);
        }
        let place =
            store.folder().map_or("that database".to_owned(), |folder| format!("`{}`", folder.display()));
        Err(Failure::new(format!("there is no store in {place}"))
            .help("the guard makes one on its first call; name another with `--store`"))
    }
}

// `-r`, `--user` and `--store`, as they are written.
#[derive(Args)]
struct ProjectStoreOptions {
    /// The rules, beside which the store lies [default: the nearest meld.toml, or else your own]
    #[arg(short = 'r', long = "rules", value_name = "RULES", global = true)]
    rules: Vec<PathBuf>,
    /// Take your own rules, from `meldc init --user`, and their store
    #[arg(long, global = true, conflicts_with = "rules")]
    user: bool,
    #[command(flatten)]
    store: StoreOption,
}

/// For a command that needs the rules only to find their store.
#[derive(Clone, Debug)]
pub(crate) struct ProjectStore {
    pub(crate) rules: Vec<PathBuf>,
    pub(crate) store: StoreOption,
    is_named: bool,
}

impl ProjectStore {
    pub(crate) fn open(&self) -> Result<Store, Failure> {
        self.store.open(&self.rules)
    }

    /// The user's own store, if this one is a project's only because the command named none.
    pub(crate) fn or_users(&self) -> Option<ProjectStore> {
        let rules = vec![user_manifest().filter(|_| !self.is_named)?];
        let users = ProjectStore { rules, store: self.store.clone(), is_named: true };
        (users.store.location(&users.rules).ok() != self.store.location(&self.rules).ok()).then_some(users)
    }
}

/// The rules that a hook would take here, where those are not the nearest.
fn unnamed_rules() -> Option<PathBuf> {
    let Some(nearest) = nearest_manifest(Path::new(".")) else {
        let has_store = meld_project::store_folder(&[]).is_ok_and(|folder| folder.is_dir());
        return user_manifest().filter(|manifest| !has_store && manifest.exists());
    };
    let folder = nearest.parent()?.canonicalize().ok()?;
    Some(ruling_manifest(&folder)).filter(|ruling| ruling.parent() != Some(&folder))
}

impl FromArgMatches for ProjectStore {
    fn from_arg_matches(matches: &ArgMatches) -> Result<ProjectStore, clap::Error> {
        let ProjectStoreOptions { mut rules, user, store } = ProjectStoreOptions::from_arg_matches(matches)?;
        let is_named = user || !rules.is_empty() || store.is_given();
        if user {
            let unknown = || clap::Error::raw(ErrorKind::InvalidValue, "your home folder is unknown");
            rules = vec![user_manifest().ok_or_else(unknown)?];
        } else if !is_named {
            rules.extend(unnamed_rules());
        }
        Ok(ProjectStore { rules, store, is_named })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        ProjectStore::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl Args for ProjectStore {
    fn augment_args(command: Command) -> Command {
        ProjectStoreOptions::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        ProjectStoreOptions::augment_args_for_update(command)
    }
}

// `--by` and `--because`.
#[derive(Args, Clone, Debug)]
pub(crate) struct Signature {
    /// Who decides, for the record [default: your user name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    pub(crate) because: Option<String>,
}

impl Signature {
    pub(crate) fn by(&self) -> Result<String, Failure> {
        let name = self.by.clone().or_else(|| whoami::username().ok());
        name.ok_or_else(|| Failure::new("your user name is unknown").help("give one with `--by`"))
    }
}

impl From<meld_guard::Error> for Failure {
    fn from(error: meld_guard::Error) -> Failure {
        error.help().into_iter().fold(Failure::new(&error), Failure::help)
    }
}
