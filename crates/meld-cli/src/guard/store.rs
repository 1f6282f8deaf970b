//! Finding the guard's store, and the options that the commands on it share.

use std::path::{Path, PathBuf};

use clap::Args;
use meld_guard::{STORE_FOLDER, Store};
use meld_project::nearest_manifest;

use crate::outcome::Failure;

// `--store`.
#[derive(Args, Clone, Debug, Default)]
pub(crate) struct StoreOption {
    /// The store's folder [default: .meld beside the project's meld.toml]
    #[arg(long, value_name = "FOLDER", global = true)]
    store: Option<PathBuf>,
}

impl StoreOption {
    /// The store for `rules`: beside the `meld.toml` that they lie under, or else beside the first of them.
    /// With no rules named, it is the nearest one to the current folder.
    pub(crate) fn folder(&self, rules: &[PathBuf]) -> Result<PathBuf, Failure> {
        if let Some(folder) = &self.store {
            return Ok(folder.clone());
        }
        let start = rules.first().map_or(Path::new("."), PathBuf::as_path);
        let start = std::fs::canonicalize(start).map_err(Failure::cannot("read", start))?;
        let is_manifest = start.is_file() && start.extension().is_some_and(|ending| ending == "toml");
        let beside = match (nearest_manifest(&start).filter(|_| !is_manifest), rules) {
            (Some(manifest), _) => manifest,
            (None, []) => {
                let mut folders = start.ancestors().map(|folder| folder.join(STORE_FOLDER));
                folders.find(|folder| folder.is_dir()).ok_or_else(|| absent(&start.join(STORE_FOLDER)))?
            }
            (None, _) => start,
        };
        Ok(beside.with_file_name(STORE_FOLDER))
    }

    /// Only the guard makes a store. An empty one, made by mistake, would pass every check.
    pub(crate) fn open(&self, rules: &[PathBuf]) -> Result<Store, Failure> {
        let store = Store::new(self.folder(rules)?);
        if store.exists() { Ok(store) } else { Err(absent(store.folder())) }
    }
}

fn absent(folder: &Path) -> Failure {
    Failure::new(format!("there is no store in `{}`", folder.display()))
        .help("the guard makes one on its first call; name another with `--store`")
}

// `-r` and `--store`, for a command that needs the rules only to find their store.
#[derive(Args, Clone, Debug)]
pub(crate) struct ProjectStore {
    /// The rules whose store is meant [default: the nearest meld.toml]
    #[arg(short = 'r', long = "rules", value_name = "RULES", global = true)]
    pub(crate) rules: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) store: StoreOption,
}

impl ProjectStore {
    pub(crate) fn open(&self) -> Result<Store, Failure> {
        self.store.open(&self.rules)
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
