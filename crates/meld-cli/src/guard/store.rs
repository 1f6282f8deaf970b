//! Finding the guard's store, and the options that the commands on it share.

use std::path::PathBuf;

use clap::Args;
use meld_guard::Store;

use crate::outcome::Failure;

// `--store`.
#[derive(Args, Clone, Debug)]
pub(crate) struct StoreOption {
    /// The store's folder, or a postgres:// URL [default: .meld beside the project's meld.toml]
    #[arg(long, value_name = "STORE", global = true)]
    store: Option<PathBuf>,
}

impl StoreOption {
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

// `-r` and `--store`, for a command that needs the rules only to find their store.
#[derive(Args, Clone, Debug)]
pub(crate) struct ProjectStore {
    /// The rules, beside which the store lies [default: the nearest meld.toml]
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
