//! Puts recorded conversations to rules, and counts what would have been refused.
//!
//! `file` cuts a file into JSON values, `formats` turns each into `step`s, and a `conversation` has them judged.
//! Nothing that a log holds is run. This crate's items serve `meldc` alone, and are not a stable interface.

mod conversation;
mod file;
mod formats;
mod json;
mod judge;
mod report;
mod sessions;
mod step;

use std::io::{self, BufRead};

use serde::Serialize;

use crate::file::Piece;
use crate::formats::Reader;
pub use crate::judge::{Judge, Options};
pub use crate::report::{CheckCount, Example, Refusals, Report, Totals};

/// Something that could not be read or judged.
#[derive(Serialize)]
pub struct Problem<'a> {
    /// The name of its file.
    pub file: &'a str,
    /// Its line.
    pub line: usize,
    /// What is wrong. It is masked, but not yet printable.
    pub error: String,
}

impl Judge<'_> {
    /// Adds the calls of one file to the report. A conversation does not go on from one file to the next.
    pub fn replay(
        &mut self,
        file: &str,
        input: impl BufRead,
        complain: &mut dyn FnMut(Problem<'_>),
    ) -> io::Result<()> {
        let mut reader = Reader::new(self, file, complain);
        file::read(input, &mut |piece| match piece {
            Piece::Value(value, lines) => reader.value(value, lines, 0),
            Piece::Unreadable(line, error) => reader.unreadable(line, &error),
        })
    }
}
