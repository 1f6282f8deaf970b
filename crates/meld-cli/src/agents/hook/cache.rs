//! The last bundle, kept beside the store. Each call is a new process, and compiling would be most of its time.

use std::fs;
use std::path::{Path, PathBuf};

use ddic_engine::Bundle;
use xxhash_rust::xxh3::Xxh3Default;

use crate::guard::live::{compile, texts};
use crate::outcome::Failure;
use crate::rules::Loaded;

const NAME: &str = "rules.cache";

pub(super) struct Cached {
    pub(super) bundle: Bundle,
    /// Where a newly compiled bundle goes, and the key to put before it.
    fresh: Option<(PathBuf, [u8; 16])>,
}

impl Cached {
    /// The key covers the content of every source, and the compiler. A cache that does not fit is passed over.
    pub(super) fn new(loaded: Loaded, store: &Path) -> Result<Cached, Failure> {
        let project = match loaded {
            Loaded::Bundle(bundle) => return Ok(Cached { bundle, fresh: None }),
            Loaded::Sources(project) => project,
        };
        let program =
            std::env::current_exe().and_then(fs::metadata).map(|file| (file.len(), file.modified().ok()));
        let compiler = format!("{} {:?}", env!("CARGO_PKG_VERSION"), program.ok());
        let mut hash = Xxh3Default::new();
        for text in texts(&project).chain([compiler.as_str()]) {
            hash.update(&text.len().to_le_bytes());
            hash.update(text.as_bytes());
        }
        let (path, key) = (store.join(NAME), hash.digest128().to_le_bytes());
        let stored = fs::read(&path)
            .ok()
            .and_then(|bytes| Bundle::from_bytes(bytes.strip_prefix(&key)?.to_vec()).ok());
        Ok(match stored {
            Some(bundle) => Cached { bundle, fresh: None },
            None => Cached { bundle: compile(&project)?, fresh: Some((path, key)) },
        })
    }

    /// If this fails, the next call compiles again.
    pub(super) fn keep(&self) {
        for (path, key) in self.fresh.iter() {
            let _ = meld_project::write_atomically(path, &[key, self.bundle.as_bytes()].concat());
        }
    }
}
