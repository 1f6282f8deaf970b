//! The `[[secret]]` tables of a `meld.toml`: where a system's credential is to be had.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

/// The scope of a secret whose table, or whose request, names none.
pub const DEFAULT_SCOPE: &str = "default";

const MAX_BYTES: usize = 64 << 10;

/// One secret. It holds no value, only the way to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Secret {
    /// The system that it opens.
    pub system: String,
    /// What it may do there.
    pub scope: String,
    pub(crate) origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Variable(String),
    File(PathBuf),
}

impl Secret {
    /// Its value now, without a byte order mark or closing line breaks.
    ///
    /// # Errors
    ///
    /// The cause, in words that quote neither the value nor its origin, where a slip may have put the value.
    pub fn read(&self) -> Result<String, String> {
        let (origin, text) = match &self.origin {
            Origin::Variable(name) => {
                let value = std::env::var_os(name).ok_or("its environment variable is not set")?;
                ("environment variable", value.into_string().ok())
            }
            Origin::File(path) => {
                let unreadable = |error: std::io::Error| format!("its file cannot be read: {}", error.kind());
                // Opening a pipe would wait for its writer.
                if !path.metadata().map_err(unreadable)?.is_file() {
                    return Err("its file is not a regular file".to_owned());
                }
                let mut bytes = Vec::new();
                let file = File::open(path).map_err(unreadable)?;
                if file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)? > MAX_BYTES {
                    return Err(format!("its file is larger than {} KiB", MAX_BYTES >> 10));
                }
                ("file", String::from_utf8(bytes).ok())
            }
        };
        let text =
            text.filter(|text| !text.contains('\0')).ok_or(format!("its {origin} is not UTF-8 text"))?;
        match text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']) {
            "" => Err(format!("its {origin} is empty")),
            value => Ok(value.to_owned()),
        }
    }
}
