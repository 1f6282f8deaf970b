//! The last bundle, kept beside the store. Each call is a new process, and compiling would be most of its time.

use std::fs;
use std::path::{Path, PathBuf};

use ddic_engine::Bundle;
use meld_project::{GuardOptions, Inputs, Reloader, Rules, Snapshot};
use serde::{Deserialize, Serialize};

use crate::guard::live::announced;
use crate::outcome::Failure;
use crate::rules::RulesOption;

const NAME: &str = "rules.cache";

/// The first line of the cache. The bundle follows it.
#[derive(Serialize, Deserialize)]
struct Header {
    compiler: String,
    fingerprint: u128,
    filled_files: Vec<u64>,
}

pub(super) struct Cached {
    pub(super) bundle: Bundle,
    pub(super) options: GuardOptions,
    /// Where a newly compiled bundle goes, and the line to put before it.
    fresh: Option<(PathBuf, Header)>,
}

fn read(path: &Path) -> Option<(Header, Vec<u8>)> {
    let mut bytes = fs::read(path).ok()?;
    let bundle = bytes.split_off(bytes.iter().position(|&byte| byte == b'\n')? + 1);
    Some((serde_json::from_slice(&bytes).ok()?, bundle))
}

impl Cached {
    /// The cache counts if it was made from the same sources by the same compiler.
    pub(super) fn load(option: &RulesOption, store: Option<&Path>) -> Result<(Cached, Inputs), Failure> {
        let path = store.map(|store| store.join(NAME));
        let stored = path.as_deref().and_then(read);
        let last = stored.as_ref().map(|(header, _)| Snapshot {
            fingerprint: header.fingerprint,
            filled_files: header.filled_files.iter().copied().collect(),
        });
        let mut reloader = Reloader::new(&option.paths, &option.trust.keys, last);
        let rules = reloader.read()?;
        let (options, inputs) =
            (rules.guard(), Inputs::of(&rules, option.paths.iter().chain(&option.trust.keys)));
        let (Some(path), Some(snapshot), Rules::Sources(_)) = (path, reloader.snapshot(), &rules) else {
            return Ok((Cached { bundle: rules.into_bundle()?, options, fresh: None }, inputs));
        };
        let program =
            std::env::current_exe().and_then(fs::metadata).map(|file| (file.len(), file.modified().ok()));
        let header = Header {
            compiler: format!("{} {:?}", env!("CARGO_PKG_VERSION"), program.ok()),
            fingerprint: snapshot.fingerprint,
            filled_files: snapshot.filled_files.iter().copied().collect(),
        };
        let fitting = stored
            .filter(|(old, _)| old.compiler == header.compiler && old.fingerprint == header.fingerprint);
        let cached = match fitting.and_then(|(_, bytes)| Bundle::from_bytes(bytes).ok()) {
            Some(bundle) => Cached { bundle, options, fresh: None },
            None => Cached { bundle: announced(rules.into_bundle()?), options, fresh: Some((path, header)) },
        };
        Ok((cached, inputs))
    }

    /// If this fails, the next call compiles again.
    pub(super) fn keep(&self) {
        if let Some((path, header)) = &self.fresh
            && let Ok(header) = serde_json::to_vec(header)
        {
            let _ =
                meld_project::write_atomically(path, &[&header, &b"\n"[..], self.bundle.as_bytes()].concat());
        }
    }
}
