//! Key files: one line, holding a label and 32 bytes in hexadecimal.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use ddic_engine::{Bundle, BundleError};

use crate::LoadError;

const MAX_FILE_BYTES: usize = 4096;

/// One half of an Ed25519 key pair. Both are 32 bytes, so only the label keeps them from being swapped.
#[derive(Clone, Copy)]
pub enum Half {
    /// The one that signs.
    Private,
    /// The one that verifies.
    Public,
}

impl Half {
    fn name(self) -> &'static str {
        match self {
            Half::Private => "private",
            Half::Public => "public",
        }
    }

    fn label(self) -> String {
        format!("meld-ed25519-{}", self.name())
    }

    /// The content of a key file.
    pub fn to_text(self, key: &[u8; 32]) -> String {
        format!("{} {}\n", self.label(), hex::encode(key))
    }

    /// Reads a key file. No message quotes the content, which may be secret.
    pub fn read(self, path: &Path) -> Result<[u8; 32], LoadError> {
        let refuse = |cause: &str| LoadError::BadKey {
            path: path.to_owned(),
            cause: format!("is not a {} key: {cause}", self.name()),
        };
        let mut bytes = Vec::new();
        let read =
            File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.map_err(LoadError::unreadable(path))?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(refuse("it is too long"));
        }
        let text = str::from_utf8(&bytes).map_err(|_| refuse("it is not UTF-8 text"))?;
        let words: Vec<&str> = text.trim_start_matches('\u{feff}').split_whitespace().collect();
        let is_labelled = |half: &Half| words.first().is_some_and(|&word| word == half.label());
        let mut key = [0; 32];
        match ([Half::Private, Half::Public].into_iter().find(is_labelled), words.as_slice()) {
            (None, _) => Err(refuse(&format!("it does not start with `{}`", self.label()))),
            (Some(half), _) if half.name() != self.name() => {
                Err(refuse(&format!("it is the {} one", half.name())))
            }
            (_, [_, digits]) if hex::decode_to_slice(digits, &mut key).is_ok() => Ok(key),
            _ => Err(refuse("its label must be followed by 64 hexadecimal digits and nothing else")),
        }
    }
}

/// The public keys of which one must have signed a bundle. With none, no signature is asked for.
#[derive(Default)]
pub struct TrustedKeys(Vec<[u8; 32]>);

impl TrustedKeys {
    /// Reads a key from each file.
    pub fn read(files: &[PathBuf]) -> Result<TrustedKeys, LoadError> {
        files.iter().map(|path| Half::Public.read(path)).collect::<Result<_, _>>().map(TrustedKeys)
    }

    pub(crate) fn demand_signature(&self) -> bool {
        !self.0.is_empty()
    }

    /// Opens a bundle that these keys accept.
    pub fn open(&self, bytes: Vec<u8>) -> Result<Bundle, BundleError> {
        if self.demand_signature() {
            Bundle::from_signed_bytes(bytes, &self.0)
        } else {
            Bundle::from_bytes(bytes)
        }
    }
}
