//! From a file to its JSON values, each with its line.

use std::io::{self, BufRead, Read};

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

/// The longest line, and the largest file that is not JSON Lines.
const MAX_BYTES: usize = 256 << 20;

const BOM: &[u8] = "\u{feff}".as_bytes();

/// Finds the line of any value within one piece of a file.
pub(crate) struct Lines {
    first: usize,
    /// The address of each line break.
    breaks: Vec<usize>,
}

impl Lines {
    fn new(first: usize, text: &[u8]) -> Lines {
        let breaks = text.iter().filter(|&&byte| byte == b'\n').map(|byte| std::ptr::from_ref(byte).addr());
        Lines { first, breaks: breaks.collect() }
    }

    pub(crate) fn of(&self, value: &RawValue) -> usize {
        self.first + self.breaks.partition_point(|&address| address < value.get().as_ptr().addr())
    }
}

/// What a file holds at one place.
pub(crate) enum Piece<'a> {
    Value(&'a RawValue, &'a Lines),
    Unreadable(usize, String),
}

/// Shows `visit` each value. Of JSON Lines it holds one line at a time. A file whose first value goes on past its line
/// is read whole.
pub(crate) fn read(mut input: impl BufRead, visit: &mut dyn FnMut(Piece<'_>)) -> io::Result<()> {
    let (mut bytes, mut is_first) = (Vec::new(), true);
    for number in 1.. {
        bytes.clear();
        if input.by_ref().take(MAX_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        if bytes.len() > MAX_BYTES {
            if !bytes.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            is_first = false;
            visit(Piece::Unreadable(number, format!("the line is longer than {} MiB", MAX_BYTES >> 20)));
            continue;
        }
        // Files that were joined may each have brought one.
        if bytes.starts_with(BOM) {
            bytes.drain(..BOM.len());
        }
        if bytes.trim_ascii().is_empty() {
            continue;
        }
        let is_first = std::mem::take(&mut is_first);
        if is_first && bytes.iter().take(4).any(|&byte| byte == 0) {
            return Err(io::Error::other("it is not text in UTF-8"));
        }
        if is_first && serde_json::from_slice::<IgnoredAny>(&bytes).is_err_and(|error| error.is_eof()) {
            input.take(MAX_BYTES as u64).read_to_end(&mut bytes)?;
            if bytes.len() > MAX_BYTES {
                let limit = MAX_BYTES >> 20;
                return Err(io::Error::other(format!("it is over {limit} MiB, and not one value a line")));
            }
            values(number, &bytes, "; the rest of the file is not read", visit);
            break;
        }
        values(number, bytes.trim_ascii_end(), "", visit);
    }
    if is_first {
        return Err(io::Error::other("it is empty"));
    }
    Ok(())
}

fn values(first_line: usize, text: &[u8], consequence: &str, visit: &mut dyn FnMut(Piece<'_>)) {
    let lines = Lines::new(first_line, text);
    for value in serde_json::Deserializer::from_slice(text).into_iter::<&RawValue>() {
        match value {
            Ok(value) => visit(Piece::Value(value, &lines)),
            Err(error) => {
                let (cause, column) = (crate::json::cause(&error), error.column());
                let message = format!("not valid JSON: {cause} at column {column}{consequence}");
                return visit(Piece::Unreadable(first_line + error.line().saturating_sub(1), message));
            }
        }
    }
}
