//! Reading files, and telling streams from them.

use std::io::Read;

use crate::limit::Limit;

/// What a process substitution expands to.
pub(crate) const PIPE: &str = "/dev/fd/63";

/// Whether a path is one of the process's own streams, or a device that keeps nothing.
pub(crate) fn is_stream(path: &str) -> bool {
    const DEVICES: [&str; 13] = [
        "null", "zero", "full", "random", "urandom", "tty", "stdin", "stdout", "stderr", "fd/0", "fd/1",
        "fd/2", "fd/63",
    ];
    path.strip_prefix("/dev/").is_some_and(|name| DEVICES.contains(&name))
}

/// The bytes of a regular file of moderate size. Opening a pipe could block for ever.
pub(crate) fn read_bytes(path: &str) -> Option<Vec<u8>> {
    let maximum = Limit::Text.maximum() as u64;
    let size = std::fs::metadata(path).ok().filter(|file| file.is_file() && file.len() < maximum)?.len();
    let mut bytes = Vec::with_capacity(size as usize + 1);
    std::fs::File::open(path).ok()?.take(maximum).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

pub(crate) fn read_text(path: &str) -> Option<String> {
    read_bytes(path).map(|bytes| String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}
