//! `meldc keygen`.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use ddic_engine::printable;
use ed25519_dalek::SigningKey;

use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print, print_json};
use meld_project::Half;

const EXAMPLES: &str = "\
Examples:
  meldc keygen release.key
  meldc build rules/ -o rules.meldb --sign release.key
  meldc decide -r rules.meldb --trust release.key.pub ada '(readRecord patientFile)'

Exit status: 0, or 2 if either file exists or cannot be written.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Keygen {
    /// Where to write the private key. The public key goes to FILE.pub
    #[arg(default_value = "meld.key")]
    file: PathBuf,
    #[command(flatten)]
    output: FormatOption,
}

impl Keygen {
    pub(crate) fn run(self) -> Outcome {
        let private = self.file;
        let public = private.with_added_extension("pub");
        let mut secret = [0; 32];
        getrandom::fill(&mut secret)
            .map_err(|error| Failure::new(format!("the system gives no random bytes: {error}")))?;
        create(&private, Half::Private, &secret)?;
        create(&public, Half::Public, SigningKey::from_bytes(&secret).verifying_key().as_bytes())
            .inspect_err(|_| drop(fs::remove_file(&private)))?;

        let (private, public) = (private.to_string_lossy(), public.to_string_lossy());
        match self.output.format {
            Format::Text => print(&format!(
                "wrote the private key `{}`, for `--sign`; keep it secret\nwrote the public key `{}`, for `--trust`\n",
                printable(&private),
                printable(&public)
            ))?,
            Format::Json => print_json([serde_json::json!({"private": private, "public": public})])?,
        }
        Ok(Status::Yes)
    }
}

/// Writes a key to a file that must not exist yet, and leaves no half-written one behind.
fn create(path: &Path, half: Half, key: &[u8; 32]) -> Result<(), Failure> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    if matches!(half, Half::Private) {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let mut file = options.write(true).create_new(true).open(path).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Failure::new(format!("`{}` already exists", path.display()))
            .help("a key is never overwritten: choose another name"),
        _ => Failure::cannot("write", path)(error),
    })?;
    let written = file.write_all(half.to_text(key).as_bytes()).and_then(|()| file.sync_all());
    written.inspect_err(|_| drop(fs::remove_file(path))).map_err(Failure::cannot("write", path))
}
