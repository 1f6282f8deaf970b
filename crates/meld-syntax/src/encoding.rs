//! Bytes to text.

use crate::{Diagnostic, FileId, Sources, Span};

/// The size of the largest file that is read: 256 MiB.
pub const MAX_FILE_BYTES: usize = 256 << 20;

impl Sources {
    /// Adds a file that must be UTF-8 and at most [`MAX_FILE_BYTES`] long.
    ///
    /// # Errors
    ///
    /// `not-utf8` or `file-too-large`. The diagnostic points into a stand-in for the file, which
    /// is added so that it can be rendered, and must not be compiled.
    #[allow(clippy::result_large_err, reason = "returned once for a whole file")]
    pub fn add_bytes(&mut self, path: impl Into<String>, bytes: Vec<u8>) -> Result<FileId, Diagnostic> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(self.add_too_large(path));
        }
        if let Some(encoding) = wide_encoding(&bytes) {
            let span = Span::new(self.add(path, ""), 0, 0);
            return Err(not_utf8(span, format!("this file is {encoding}, not UTF-8")));
        }
        let error = match String::from_utf8(bytes) {
            Ok(text) => return Ok(self.add(path, text)),
            Err(error) => error,
        };
        const CONTEXT: usize = 200;
        let (bytes, offset) = (error.as_bytes(), error.utf8_error().valid_up_to());
        let file = self.add(path, String::from_utf8_lossy(&bytes[..bytes.len().min(offset + CONTEXT)]));
        let start = offset - if bytes.starts_with("\u{feff}".as_bytes()) { '\u{feff}'.len_utf8() } else { 0 };
        let span = Span::new(file, start, start + char::REPLACEMENT_CHARACTER.len_utf8());
        Err(not_utf8(span, "this file is not UTF-8".to_owned())
            .label(span, format!("byte 0x{:02X} is not valid here", bytes[offset])))
    }

    /// The error for a file that is refused unread, being longer than [`MAX_FILE_BYTES`].
    pub fn add_too_large(&mut self, path: impl Into<String>) -> Diagnostic {
        too_large(Span::new(self.add(path, ""), 0, 0))
    }
}

pub(crate) fn too_large(span: Span) -> Diagnostic {
    Diagnostic::error(
        "file-too-large",
        span,
        format!("this file is larger than {} MiB", MAX_FILE_BYTES >> 20),
    )
    .help("split it into several files")
}

fn not_utf8(span: Span, message: String) -> Diagnostic {
    Diagnostic::error("not-utf8", span, message).help("save the file as UTF-8")
}

/// Names UTF-16 and UTF-32. Without a byte order mark, their ASCII is valid UTF-8 full of NULs.
fn wide_encoding(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0xff, 0xfe, 0, 0, ..]
        | [0, 0, 0xfe, 0xff, ..]
        | [1..=0x7f, 0, 0, 0, ..]
        | [0, 0, 0, 1..=0x7f, ..] => Some("UTF-32"),
        // Every kind of file that is read starts with an ASCII character.
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=0x7f, 0, ..] | [0, 1..=0x7f, ..] => Some("UTF-16"),
        _ => None,
    }
}
