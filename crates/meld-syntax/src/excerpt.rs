//! The few lines of a file that one diagnostic shows, cropped and made safe for a terminal.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::Source;
use crate::characters::needs_escape;

/// Lines of up to this many bytes are shown whole.
const LONGEST_LINE: usize = 160;
/// How many bytes of a longer line are shown on each side of a mark.
const CONTEXT: usize = 40;

/// Part of a file, as a small text of its own.
pub(crate) struct Excerpt {
    pub(crate) text: String,
    /// For each line of `text`, its number in the file. `None` stands for lines left out.
    pub(crate) line_numbers: Vec<Option<u32>>,
    /// For each marked offset in the file, the characters of `text` that show it.
    marks: BTreeMap<usize, Range<usize>>,
    characters: usize,
}

impl Excerpt {
    /// The lines on which the `spans` start and end.
    pub(crate) fn new(source: &Source, spans: impl Iterator<Item = Range<usize>>) -> Excerpt {
        let mut lines: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for offset in spans.flat_map(|span| ends(source, span)) {
            lines.entry(source.line(offset as u32)).or_default().push(offset);
        }
        let mut excerpt =
            Excerpt { text: String::new(), line_numbers: Vec::new(), marks: BTreeMap::new(), characters: 0 };
        for (number, mut marks) in lines {
            if excerpt.line_numbers.last().is_some_and(|&previous| previous != Some(number - 1)) {
                excerpt.line_numbers.push(None);
                excerpt.push('\n');
            }
            marks.sort_unstable();
            excerpt.line_numbers.push(Some(number));
            excerpt.push_line(source, number, &marks);
        }
        excerpt
    }

    /// The characters of the excerpt that show `span`, which was given to [`Excerpt::new`].
    pub(crate) fn locate(&self, source: &Source, span: Range<usize>) -> Range<usize> {
        let [first, last] = ends(source, span).map(|offset| self.marks.get(&offset).cloned().unwrap_or(0..0));
        first.start..last.end
    }

    fn push_line(&mut self, source: &Source, number: u32, marks: &[usize]) {
        let text = source.text();
        let start = source.line_starts()[number as usize - 1] as usize;
        let next = source.line_starts().get(number as usize).map_or(text.len(), |&next| next as usize);
        let line = &text[start..next];
        let end = start + line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line).len();
        let context = if end - start <= LONGEST_LINE { LONGEST_LINE } else { CONTEXT };
        let mut shown = start;
        for &mark in marks {
            let from = text.floor_char_boundary(mark.saturating_sub(context)).clamp(shown, end);
            let to = text.ceil_char_boundary(mark + context).clamp(from, end);
            if from > shown {
                self.push('…');
            }
            for (offset, character) in text[from..to].char_indices() {
                let before = self.characters;
                let is_marked = marks.binary_search(&(from + offset)).is_ok();
                self.push_visibly(character, is_marked);
                if is_marked {
                    self.marks.insert(from + offset, before..self.characters);
                }
            }
            shown = to;
        }
        if shown < end {
            self.push('…');
        }
        // A mark on the end of the line needs a character to point at.
        for &mark in marks.iter().filter(|&&mark| mark >= end) {
            self.marks.insert(mark, self.characters..self.characters + 1);
        }
        self.push(' ');
        self.push('\n');
    }

    fn push_visibly(&mut self, character: char, is_marked: bool) {
        let is_joiner = matches!(character, '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}');
        if character != '\t' && (needs_escape(character) || (is_marked && is_joiner)) {
            character.escape_default().for_each(|part| self.push(part));
        } else {
            self.push(character);
        }
    }

    fn push(&mut self, character: char) {
        self.text.push(character);
        self.characters += 1;
    }
}

/// The offsets of the first and the last character of `span`, wherever it points.
fn ends(source: &Source, span: Range<usize>) -> [usize; 2] {
    let first = source.text().floor_char_boundary(span.start);
    [first, source.text().floor_char_boundary(span.end.saturating_sub(1)).max(first)]
}
