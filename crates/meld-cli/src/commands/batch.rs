//! `meldc decide --batch`: a line of JSON out for each line in.

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use ddic_engine::Bundle;
use meld_json::{Error, Json, MAX_BYTES, read_request, write_line};

use crate::input;
use crate::outcome::{Failure, Outcome, Status};

const BUFFER_BYTES: usize = 64 << 10;

pub(super) fn run(bundle: &Bundle, path: &Path) -> Outcome {
    let mut input = BufReader::with_capacity(BUFFER_BYTES, input::open(path)?);
    let mut output = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
    // The start of a line whose end has not been read yet.
    let mut unfinished: Vec<u8> = Vec::new();
    loop {
        let chunk = match input.fill_buf() {
            Ok([]) => break,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            chunk => chunk.map_err(Failure::cannot("read", path))?,
        };
        answer_chunk(bundle, chunk, &mut unfinished, &mut output).map_err(Failure::output)?;
        let length = chunk.len();
        input.consume(length);
    }
    answer(bundle, &unfinished, &mut output).and_then(|()| output.flush()).map_err(Failure::output)?;
    Ok(Status::Yes)
}

/// Answers the lines that end in `chunk`. The next read may wait, so the answers are flushed: one at a
/// time for a caller that waits for each, and many at a time from a file.
fn answer_chunk(
    bundle: &Bundle,
    chunk: &[u8],
    unfinished: &mut Vec<u8>,
    output: &mut impl Write,
) -> io::Result<()> {
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', chunk) {
        let line = &chunk[start..end];
        if unfinished.is_empty() {
            answer(bundle, line, output)?;
        } else {
            keep(unfinished, line);
            answer(bundle, unfinished, output)?;
            unfinished.clear();
        }
        start = end + 1;
    }
    keep(unfinished, &chunk[start..]);
    output.flush()
}

/// Keeps no more of a line than it takes to show that it is too long.
fn keep(unfinished: &mut Vec<u8>, more: &[u8]) {
    let room = MAX_BYTES + 1 - unfinished.len();
    unfinished.extend_from_slice(&more[..more.len().min(room)]);
}

fn answer(bundle: &Bundle, line: &[u8], output: &mut impl Write) -> io::Result<()> {
    // This comes first, because the part that was kept of a long line may be blank.
    if line.len() > MAX_BYTES {
        return write_line(output, &Json(&Error::too_large()));
    }
    if line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_start().is_empty() {
        return Ok(());
    }
    match read_request(line) {
        Ok(request) => write_line(output, &Json(&bundle.explain(&request))),
        Err(error) => write_line(output, &Json(&error)),
    }
}
