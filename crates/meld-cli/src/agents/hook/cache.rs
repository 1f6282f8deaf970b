//! The last bundle, kept beside the store. Each call is a new process, and compiling would be most of its time.

use std::fs;
use std::path::{Path, PathBuf};

use ddic_engine::Bundle;
use meld_project::Rules;

use crate::outcome::Failure;

const NAME: &str = "rules.cache";

pub(super) struct Cached {
    pub(super) bundle: Bundle,
    /// Where a newly compiled bundle goes, and the key to put before it.
    fresh: Option<(PathBuf, String)>,
}

impl Cached {
    /// The key covers the content of every source, and the compiler. A cache that does not fit is passed over.
    pub(super) fn new(rules: Rules, store: Option<&Path>) -> Result<Cached, Failure> {
        let Some(path) = store.filter(|_| matches!(rules, Rules::Sources(_))).map(|store| store.join(NAME))
        else {
            return Ok(Cached { bundle: rules.into_bundle()?, fresh: None });
        };
        let program =
            std::env::current_exe().and_then(fs::metadata).map(|file| (file.len(), file.modified().ok()));
        let key = format!("{} {:?} {:032x}", env!("CARGO_PKG_VERSION"), program.ok(), rules.fingerprint());
        let stored = fs::read(&path)
            .ok()
            .and_then(|bytes| Bundle::from_bytes(bytes.strip_prefix(key.as_bytes())?.to_vec()).ok());
        Ok(match stored {
            Some(bundle) => Cached { bundle, fresh: None },
            None => Cached { bundle: rules.into_bundle()?, fresh: Some((path, key)) },
        })
    }

    /// If this fails, the next call compiles again.
    pub(super) fn keep(&self) {
        for (path, key) in self.fresh.iter() {
            let _ = meld_project::write_atomically(path, &[key.as_bytes(), self.bundle.as_bytes()].concat());
        }
    }
}
