//! The grammar's actions: they build nodes, and keep forms with an error from leaving the parser.

use std::borrow::Cow;

use crate::characters::{first_invisible, is_typographic_quote, next_hidden, normalized};
use crate::lexer::runs_away;
use crate::{Diagnostic, FileId, Kind, MAX_DIAGNOSTICS, Node, Source, Span, faults};

/// Ends the parse early.
#[derive(Debug)]
pub(crate) struct TooManyErrors;

/// A list that is being read.
#[derive(Clone, Copy)]
pub(crate) struct Opened {
    start: u32,
    /// Where its items start on the stack.
    first_item: u32,
}

/// What is wrong with the form that is being read.
#[derive(Default)]
struct Damage {
    /// It has an error that also explains any missing brackets.
    reported: bool,
    /// Brackets left open, the innermost first.
    left_open: Vec<Span>,
    /// Where its last token ends, and where the next form starts.
    cut: (u32, u32),
}

pub(crate) struct Builder<'text, 'sink> {
    source: &'text Source,
    text: &'text str,
    file: FileId,
    sink: &'sink mut dyn FnMut(Node<'text>),
    /// The items of all open lists. Sharing one stack gives each list one exact allocation.
    stack: Vec<Node<'text>>,
    depth: usize,
    damage: Option<Damage>,
    previous_form: Option<Span>,
    /// After an atom outside any form: the indentation of its line.
    debris_indent: Option<usize>,
    inside_typographic_quotes: bool,
    next_hidden: Option<(usize, char)>,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
}

impl<'text, 'sink> Builder<'text, 'sink> {
    pub(crate) fn new(source: &'text Source, file: FileId, sink: &'sink mut dyn FnMut(Node<'text>)) -> Self {
        Builder {
            source,
            text: source.text(),
            file,
            sink,
            stack: Vec::new(),
            depth: 0,
            damage: None,
            previous_form: None,
            debris_indent: None,
            inside_typographic_quotes: false,
            next_hidden: next_hidden(source.text(), 0),
            diagnostics: Vec::new(),
            errors: 0,
            warnings: 0,
        }
    }

    pub(crate) fn finish(mut self) -> Vec<Diagnostic> {
        self.report_hidden(self.span(0, self.text.len() as u32));
        let is_last = |diagnostic: &Diagnostic| diagnostic.code == "too-many-errors";
        self.diagnostics.sort_by_key(|diagnostic| (is_last(diagnostic), diagnostic.span.start));
        self.diagnostics
    }

    pub(crate) fn may_continue(&self) -> Result<(), TooManyErrors> {
        if self.errors > MAX_DIAGNOSTICS { Err(TooManyErrors) } else { Ok(()) }
    }

    pub(crate) fn name(&mut self, start: u32, end: u32) {
        let name = self.word(start, end);
        self.push(Kind::Name(name), start, end);
    }

    pub(crate) fn variable(&mut self, start: u32, end: u32) {
        let name = self.word(start, end);
        self.push(Kind::Variable(name), start, end);
    }

    pub(crate) fn number(&mut self, start: u32, end: u32) {
        self.push(Kind::Number(&self.text[start as usize..end as usize]), start, end);
    }

    pub(crate) fn wildcard(&mut self, start: u32, end: u32) {
        self.push(Kind::Wildcard, start, end);
    }

    pub(crate) fn string(&mut self, start: u32, end: u32) {
        if runs_away(self.text, start as usize, end as usize) {
            self.report(faults::runaway_string(self.span(start, end)));
        }
        let content = unescaped(&self.text[start as usize + 1..end as usize - 1]);
        self.push(Kind::String(normalized(content)), start, end);
    }

    pub(crate) fn open(&mut self, start: u32) -> Opened {
        self.depth += 1;
        Opened { start, first_item: self.stack.len() as u32 }
    }

    pub(crate) fn close(&mut self, opened: Opened, end: u32) {
        self.depth -= 1;
        let items = self.stack.drain(opened.first_item as usize..).collect();
        self.push(Kind::List(items), opened.start, end);
    }

    pub(crate) fn leave_open(&mut self, opened: Opened, last: u32, next: u32) {
        let bracket = self.span(opened.start, opened.start + 1);
        let damage = self.damage.get_or_insert_default();
        damage.left_open.push(bracket);
        damage.cut = (last, next);
        self.stack.truncate(opened.first_item as usize);
        self.close(opened, last);
    }

    pub(crate) fn too_deep(&mut self, start: u32) {
        if !std::mem::replace(&mut self.damage.get_or_insert_default().reported, true) {
            self.report(faults::too_deep(self.span(start, start + 1)));
        }
    }

    pub(crate) fn unclosed_string(&mut self, start: u32) {
        if self.depth > 0 {
            self.damage.get_or_insert_default().reported = true;
        }
        self.report(faults::unclosed_string(self.span(start, start + 1), &self.text[start as usize + 1..]));
    }

    pub(crate) fn stray_bracket(&mut self, start: u32) {
        let previous_form = self.previous_form.take();
        self.report(faults::stray_bracket(self.span(start, start + 1), previous_form));
    }

    pub(crate) fn atom_outside_form(&mut self) {
        let Some(Node { span, .. }) = self.stack.pop() else { return };
        self.report_hidden(span);
        if !self.is_debris(span.start) {
            let line_start = self.source.line_starts()[self.source.line(span.start) as usize - 1];
            let line = &self.text[line_start as usize..];
            self.debris_indent = Some(line.len() - line.trim_start_matches([' ', '\t']).len());
            self.report(faults::atom_outside_form(span, &self.text[span.range()]));
        }
    }

    /// Hands on the list that just ended at the top level, unless it has an error.
    pub(crate) fn form(&mut self) {
        let Some(form) = self.stack.pop() else { return };
        self.inside_typographic_quotes = false;
        let has_hidden = self.report_hidden(form.span);
        let is_debris = self.is_debris(form.span.start);
        self.previous_form = (self.damage.is_none() && !is_debris).then_some(form.span);
        if let Some(damage) = self.damage.take() {
            self.report_left_open(&damage);
        } else if is_debris {
            // Reported with the atom before it.
        } else if form.list().is_some_and(<[Node]>::is_empty) {
            self.report(faults::empty_form(form.span));
        } else if !has_hidden {
            (self.sink)(form);
        }
    }

    /// Whether the top-level item at `start` continues text that began outside any form: it is on
    /// the same line, or indented under it. Such a list was meant to be nested, and is not a form.
    fn is_debris(&mut self, start: u32) -> bool {
        let Some(indent) = self.debris_indent else { return false };
        let before = self.text[..start as usize].trim_end_matches('\u{feff}');
        let line_start = before.trim_end_matches(|space: char| space != '\n' && space.is_whitespace());
        if line_start.ends_with('\n') && before.len() - line_start.len() <= indent {
            self.debris_indent = None;
        }
        self.debris_indent.is_some()
    }

    fn report_left_open(&mut self, damage: &Damage) {
        let Some((&outermost, inner)) = damage.left_open.split_last().filter(|_| !damage.reported) else {
            return;
        };
        let (last, next) = damage.cut;
        let last = self.span(self.text.floor_char_boundary(last as usize - 1) as u32, last);
        let next_form = ((next as usize) < self.text.len()).then(|| self.span(next, next + 1));
        self.report(faults::unclosed_list(outermost, inner, last, next_form));
    }

    /// Reports the hidden characters up to the end of `span`, and says whether any lies inside it.
    fn report_hidden(&mut self, span: Span) -> bool {
        let mut inside = false;
        while let Some((offset, character)) =
            self.next_hidden.filter(|&(offset, _)| offset < span.end as usize)
        {
            if self.may_continue().is_err() {
                return true;
            }
            let end = offset + character.len_utf8();
            self.report(faults::hidden_character(Span::new(self.file, offset, end), character));
            inside |= offset >= span.start as usize;
            self.next_hidden = next_hidden(self.text, end);
        }
        inside
    }

    #[inline]
    fn word(&mut self, start: u32, end: u32) -> Cow<'text, str> {
        let word = &self.text[start as usize..end as usize];
        if word.bytes().fold(true, |plain, byte| plain & byte.is_ascii_graphic()) {
            return Cow::Borrowed(word);
        }
        // Outside a form it is an error already.
        if self.depth > 0 {
            self.warn_about_word(word, self.span(start, end));
        }
        normalized(Cow::Borrowed(word))
    }

    fn warn_about_word(&mut self, word: &str, span: Span) {
        if let Some((offset, character)) = first_invisible(word) {
            let start = span.start as usize + offset;
            let place = Span::new(self.file, start, start + character.len_utf8());
            self.report(faults::invisible_character(place, character, word));
        }
        // After the start of a word, `’` is an apostrophe.
        let opens = word.starts_with(is_typographic_quote);
        let is_quoted = opens || word.contains(|mark| mark != '’' && is_typographic_quote(mark));
        if opens || (is_quoted && !self.inside_typographic_quotes) {
            self.report(faults::typographic_quote(span, word));
        }
        if is_quoted {
            self.inside_typographic_quotes = word.matches(is_typographic_quote).count() == 1 && opens;
        }
    }

    #[cold]
    pub(crate) fn report(&mut self, diagnostic: Diagnostic) {
        let count = if diagnostic.is_error() { &mut self.errors } else { &mut self.warnings };
        *count += 1;
        if *count <= MAX_DIAGNOSTICS {
            self.diagnostics.push(diagnostic);
        } else if *count == MAX_DIAGNOSTICS + 1 {
            self.diagnostics.push(faults::too_many(&diagnostic));
        }
    }

    #[inline]
    fn push(&mut self, kind: Kind<'text>, start: u32, end: u32) {
        self.stack.push(Node { kind, span: self.span(start, end) });
    }

    fn span(&self, start: u32, end: u32) -> Span {
        Span { file: self.file, start, end }
    }
}

/// A string's content with `\"` and `\\` resolved, and CRLF as LF.
fn unescaped(written: &str) -> Cow<'_, str> {
    if !written.bytes().any(|byte| matches!(byte, b'\\' | b'\r')) {
        return Cow::Borrowed(written);
    }
    let mut content = String::with_capacity(written.len());
    let mut characters = written.chars().peekable();
    while let Some(character) = characters.next() {
        let replacement =
            characters.next_if(|next| matches!((character, next), ('\\', '"' | '\\') | ('\r', '\n')));
        content.push(replacement.unwrap_or(character));
    }
    Cow::Owned(content)
}
