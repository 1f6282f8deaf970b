//! Judging a call once, where a host starts both the user's hook and a project's.
//!
//! Neither hook can rely on the other, which the host may have left idle. So each judges under all the rules, unless it
//! finds the other's answer to the very same input. Any fault here means that the call is judged again.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use sha2::{Digest, Sha256};

/// A host may run its hooks one after another, and each may take a minute.
const LIFETIME: Duration = Duration::from_secs(120);
/// So often, on average, the answers that nobody came for are removed.
const SWEEP_PERIOD: u8 = 32;

/// The right to answer one input. The other hook waits until this is dropped.
pub struct Relay {
    file: File,
    path: PathBuf,
    is_users_hook: bool,
}

fn is_old(file: &fs::Metadata) -> bool {
    file.modified().ok().and_then(|time| time.elapsed().ok()).is_none_or(|age| age > LIFETIME)
}

impl Relay {
    /// `store` is the user's, and `key` all that the answer depends on.
    pub fn take(store: &Path, key: &[&[u8]], is_users_hook: bool) -> Option<Relay> {
        let hash = key.iter().fold(Sha256::new(), |hash, part| hash.chain_update(Sha256::digest(part)));
        let (hash, folder) = (hash.finalize(), store.join("answers"));
        fs::create_dir_all(&folder).ok()?;
        if hash[0] % SWEEP_PERIOD == 0 {
            let entries = fs::read_dir(&folder).ok()?.flatten();
            entries
                .filter(|it| it.metadata().is_ok_and(|it| is_old(&it)))
                .for_each(|it| _ = fs::remove_file(it.path()));
        }
        let path = folder.join(hash.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path).ok()?;
        file.lock().ok()?;
        Some(Relay { file, path, is_users_hook })
    }

    /// What the other hook has printed for this input. It serves once.
    pub fn other_answer(&mut self) -> Option<Vec<Value>> {
        let mut text = String::new();
        self.file.read_to_string(&mut text).ok()?;
        let (is_users_hook, answer): (bool, Vec<Value>) = serde_json::from_str(&text).ok()?;
        if is_users_hook == self.is_users_hook || is_old(&self.file.metadata().ok()?) {
            return None;
        }
        self.file.set_len(0).and_then(|()| fs::remove_file(&self.path)).ok()?;
        Some(answer)
    }

    /// Leaves what this hook prints for the other.
    pub fn leave(mut self, answer: &[Value]) {
        if let Ok(bytes) = serde_json::to_vec(&(self.is_users_hook, answer)) {
            let _ = self
                .file
                .set_len(0)
                .and_then(|()| self.file.rewind())
                .and_then(|()| self.file.write_all(&bytes));
        }
    }
}
