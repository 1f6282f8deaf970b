//! Key files: one line, holding a label and 32 bytes in hexadecimal.

use std::path::Path;

use crate::input;
use crate::outcome::Failure;

const MAX_FILE_BYTES: usize = 4096;

/// One half of an Ed25519 key pair. Both are 32 bytes, so only the label keeps them from being swapped.
#[derive(Clone, Copy)]
pub(crate) enum Half {
    Private,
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
    pub(crate) fn to_text(self, key: &[u8; 32]) -> String {
        format!("{} {}\n", self.label(), hex::encode(key))
    }

    /// Reads a key file. No message quotes the content, which may be secret.
    pub(crate) fn read(self, path: &Path) -> Result<[u8; 32], Failure> {
        let refuse = |cause: &str| {
            Failure::new(format!("`{}` is not a {} key: {cause}", path.display(), self.name())).help(
                "`meldc keygen FILE` writes FILE, which is for `--sign`, and FILE.pub, which is for `--trust`",
            )
        };
        let bytes = input::read(path, MAX_FILE_BYTES)?;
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
