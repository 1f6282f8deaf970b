//! The files of a rule base, and places in them.

use std::sync::OnceLock;

/// One file in a [`Sources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(crate) u32);

/// A range of bytes in a file's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    /// The bytes `start..end` of `file`.
    pub fn new(file: FileId, start: usize, end: usize) -> Span {
        let narrow = |offset: usize| u32::try_from(offset).unwrap_or(u32::MAX);
        Span { file, start: narrow(start), end: narrow(end) }
    }

    /// The span as an index into its file's text.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// One file's text.
#[derive(Clone, Debug)]
pub struct Source {
    path: String,
    text: String,
    line_starts: OnceLock<Vec<u32>>,
    /// How many characters start before each [`BLOCK`] of bytes.
    block_characters: OnceLock<Vec<u32>>,
}

/// Columns further into a line than this are found through an index, so that a file of one huge
/// line is not counted again for each diagnostic.
const BLOCK: usize = 4096;

impl Source {
    /// The path that diagnostics show.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The text, without a leading byte order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The offset at which each line starts.
    pub fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices('\n').map(|(offset, _)| offset as u32 + 1);
            std::iter::once(0).chain(breaks).collect()
        })
    }

    /// The line that holds `offset`, counted from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    /// The column of `offset` in characters, counted from 1.
    pub fn column(&self, offset: u32) -> u32 {
        let start = self.line_starts()[self.line(offset) as usize - 1];
        let end = self.text.floor_char_boundary(offset as usize);
        if end - start as usize <= BLOCK {
            return count_characters(&self.text.as_bytes()[start as usize..end]) + 1;
        }
        self.characters_before(end) - self.characters_before(start as usize) + 1
    }

    fn characters_before(&self, offset: usize) -> u32 {
        let bytes = self.text.as_bytes();
        let blocks = self.block_characters.get_or_init(|| {
            let totals = bytes.chunks(BLOCK).scan(0, |total, block| {
                *total += count_characters(block);
                Some(*total)
            });
            std::iter::once(0).chain(totals).collect()
        });
        blocks[offset / BLOCK] + count_characters(&bytes[offset / BLOCK * BLOCK..offset])
    }
}

/// Counts the bytes that are not UTF-8 continuation bytes.
fn count_characters(bytes: &[u8]) -> u32 {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count() as u32
}

/// Every file that a diagnostic may point into: rules, settings and `meld.toml`.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Source>,
}

impl Sources {
    /// Adds a file. `path` is only shown, never opened.
    pub fn add(&mut self, path: impl Into<String>, text: impl Into<String>) -> FileId {
        let mut text: String = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        self.files.push(Source {
            path: path.into(),
            text,
            line_starts: OnceLock::new(),
            block_characters: OnceLock::new(),
        });
        FileId(self.files.len() as u32 - 1)
    }

    /// The file behind an id that this collection gave out.
    pub fn get(&self, file: FileId) -> &Source {
        &self.files[file.0 as usize]
    }

    /// Every file, in the order added.
    pub fn iter(&self) -> impl Iterator<Item = (FileId, &Source)> {
        (0..).map(FileId).zip(&self.files)
    }

    /// The text under a span.
    pub fn text(&self, span: Span) -> &str {
        self.get(span.file).text.get(span.range()).unwrap_or_default()
    }
}
