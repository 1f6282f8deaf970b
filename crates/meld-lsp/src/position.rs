//! Between byte offsets and the protocol's lines and columns.

use serde::{Deserialize, Serialize};

/// What columns count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    pub(crate) fn named(name: &str) -> Option<Encoding> {
        [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32].into_iter().find(|known| known.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Encoding::Utf8 => "utf-8",
            Encoding::Utf16 => "utf-16",
            Encoding::Utf32 => "utf-32",
        }
    }

    fn width(self, character: char) -> usize {
        match self {
            Encoding::Utf8 => character.len_utf8(),
            Encoding::Utf16 => character.len_utf16(),
            Encoding::Utf32 => 1,
        }
    }
}

/// Both parts are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(crate) struct Position {
    pub(crate) line: usize,
    pub(crate) character: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub(crate) struct Range {
    pub(crate) start: Position,
    pub(crate) end: Position,
}

/// A long line gets a mark this often, so that no conversion reads more of it.
const MARK_BYTES: usize = 256;

/// The positions in one text. As the protocol has it, a lone CR ends a line too.
pub(crate) struct Lines {
    encoding: Encoding,
    /// The offset and position of each line's start, and of some more places.
    marks: Vec<(usize, Position)>,
}

impl Lines {
    /// With `follows_mark`, the editor's text has a byte order mark that `text` has lost.
    pub(crate) fn new(text: &str, encoding: Encoding, follows_mark: bool) -> Lines {
        let mut here =
            Position { line: 0, character: if follows_mark { encoding.width('\u{feff}') } else { 0 } };
        let (mut marks, mut marked) = (vec![(0, here)], 0);
        for (offset, character) in text.char_indices() {
            let end = offset + character.len_utf8();
            let ends_line = character == '\n' || character == '\r' && !text[end..].starts_with('\n');
            here.character += encoding.width(character);
            if ends_line {
                here = Position { line: here.line + 1, character: 0 };
            }
            if ends_line || end - marked >= MARK_BYTES && character != '\r' {
                marks.push((end, here));
                marked = end;
            }
        }
        Lines { encoding, marks }
    }

    pub(crate) fn range(&self, text: &str, bytes: std::ops::Range<usize>) -> Range {
        Range { start: self.position(text, bytes.start), end: self.position(text, bytes.end) }
    }

    fn position(&self, text: &str, offset: usize) -> Position {
        let offset = text.floor_char_boundary(offset);
        let (start, mark) = self.marks[self.marks.partition_point(|&(start, _)| start <= offset) - 1];
        let width: usize = text[start..offset].chars().map(|character| self.encoding.width(character)).sum();
        Position { character: mark.character + width, ..mark }
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub(crate) fn offset(&self, text: &str, position: Position) -> usize {
        let (start, mark) = self.marks[self.marks.partition_point(|&(_, mark)| mark <= position).max(1) - 1];
        if mark.line < position.line {
            return text.len();
        }
        let mut column = mark.character;
        let reaches = |&(_, character): &(usize, char)| {
            column += self.encoding.width(character);
            column > position.character || matches!(character, '\r' | '\n')
        };
        text[start..].char_indices().find(reaches).map_or(text.len(), |(offset, _)| start + offset)
    }
}
