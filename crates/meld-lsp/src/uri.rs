//! Paths as URIs, and back.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A `file:` URI for an absolute path, and a relative reference for any other.
pub fn uri_of(path: &Path) -> String {
    let text = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    let scheme = match text.as_bytes() {
        _ if !path.is_absolute() => "",
        [b'/', b'/', ..] if cfg!(windows) => "file:",
        [b'/', ..] => "file://",
        _ => "file:///",
    };
    format!("{scheme}{}", utf8_percent_encode(&text, ESCAPED))
}

/// The file that a URI names, if it names one.
pub(crate) fn path_of(uri: &str) -> Option<PathBuf> {
    let (_, rest) = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let local = ["//localhost", "//"].iter().find_map(|host| rest.strip_prefix(host)?.strip_prefix('/'));
    let path = match local {
        // There a path starts at its drive.
        Some(path) if cfg!(windows) => path.to_owned(),
        Some(path) => format!("/{path}"),
        None if rest.starts_with("//") && !cfg!(windows) => return None,
        None => rest.to_owned(),
    };
    Some(PathBuf::from(&*percent_decode_str(&path).decode_utf8().ok()?)).filter(|path| path.is_absolute())
}
