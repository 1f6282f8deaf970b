//! The last bundle, kept beside the store. A hook is a new process for each call, and compiling would be most of its time.

use std::fs;
use std::path::{Path, PathBuf};

use ddic_engine::Bundle;
use meld_project::Snapshot;
use serde::{Deserialize, Serialize};

const NAME: &str = "rules.cache";

/// The first line of the file. The bundle follows it.
#[derive(Serialize, Deserialize)]
struct Header {
    compiler: String,
    fingerprint: u128,
    filled_files: Vec<u64>,
}

pub(crate) struct Cache {
    path: PathBuf,
    stored: Option<(Header, Vec<u8>)>,
}

fn read(path: &Path) -> Option<(Header, Vec<u8>)> {
    let mut bytes = fs::read(path).ok()?;
    let bundle = bytes.split_off(bytes.iter().position(|&byte| byte == b'\n')? + 1);
    Some((serde_json::from_slice(&bytes).ok()?, bundle))
}

fn this_compiler() -> String {
    let program =
        std::env::current_exe().and_then(fs::metadata).map(|file| (file.len(), file.modified().ok()));
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), program.ok())
}

impl Cache {
    pub(crate) fn in_folder(folder: &Path) -> Cache {
        let path = folder.join(NAME);
        Cache { stored: read(&path), path }
    }

    /// What the process that wrote it knew of the rules.
    pub(crate) fn snapshot(&self) -> Option<Snapshot> {
        let (header, _) = self.stored.as_ref()?;
        Some(Snapshot {
            fingerprint: header.fingerprint,
            filled_files: header.filled_files.iter().copied().collect(),
        })
    }

    /// The bundle, if this compiler made it from the same sources.
    pub(crate) fn take(&mut self, fingerprint: u128) -> Option<Bundle> {
        let (header, bytes) = self.stored.take()?;
        if header.fingerprint != fingerprint || header.compiler != this_compiler() {
            return None;
        }
        Bundle::from_bytes(bytes).ok()
    }

    /// If this fails, the next call compiles again.
    pub(crate) fn write(&self, snapshot: &Snapshot, bundle: &Bundle) {
        let filled_files = snapshot.filled_files.iter().copied().collect();
        let header = Header { compiler: this_compiler(), fingerprint: snapshot.fingerprint, filled_files };
        if let Ok(header) = serde_json::to_vec(&header) {
            let _ = meld_project::write_atomically(
                &self.path,
                &[&header, &b"\n"[..], bundle.as_bytes()].concat(),
            );
        }
    }
}
