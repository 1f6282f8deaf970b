//! The parser's input: tokens in which every list ends and none is too deep.

use crate::lexer::{Lexer, Spanned, Token};
use crate::{FileId, MAX_NESTING, Span};

/// Sets comments aside, hides what is nested too deeply, and ends open lists with [`Token::Cut`].
pub(crate) struct Tokens<'text> {
    text: &'text str,
    file: FileId,
    lexer: Lexer<'text>,
    pub(crate) comments: Vec<Span>,
    /// The offset of each bracket that is open now.
    open: Vec<u32>,
    /// The brackets that nothing closes. Finding them takes a pass that few files need.
    never_closed: Option<Vec<u32>>,
    previous_end: u32,
    cuts_due: usize,
    /// The bracket that starts the next form, once the cuts are out.
    held: Option<u32>,
}

impl<'text> Tokens<'text> {
    pub(crate) fn new(text: &'text str, file: FileId) -> Tokens<'text> {
        Tokens {
            text,
            file,
            lexer: Lexer::new(text),
            comments: Vec::new(),
            open: Vec::new(),
            never_closed: None,
            previous_end: 0,
            cuts_due: 0,
            held: None,
        }
    }

    /// Whether the bracket at `start` begins a new form although lists are open: it stands in
    /// column 1, and nothing later in the file closes the list around it.
    fn interrupts_form(&mut self, start: u32) -> bool {
        let Some(innermost) = self.open.last() else { return false };
        self.text[..start as usize].trim_end_matches('\u{feff}').ends_with('\n')
            && self
                .never_closed
                .get_or_insert_with(|| never_closed(self.text))
                .binary_search(innermost)
                .is_ok()
    }

    fn abandon_form(&mut self) {
        self.cuts_due = self.open.len().min(MAX_NESTING);
        self.open.clear();
    }
}

impl Iterator for Tokens<'_> {
    type Item = Spanned;

    #[inline]
    fn next(&mut self) -> Option<Spanned> {
        loop {
            if self.cuts_due > 0 {
                self.cuts_due -= 1;
                return Some((self.previous_end, Token::Cut, self.held.unwrap_or(self.text.len() as u32)));
            }
            if let Some(start) = self.held.take() {
                self.open.push(start);
                self.previous_end = start + 1;
                return Some((start, Token::Open, start + 1));
            }
            let Some((start, mut token, end)) = self.lexer.next() else {
                if self.open.is_empty() {
                    return None;
                }
                self.abandon_form();
                continue;
            };
            let mut visible = self.open.len() <= MAX_NESTING;
            match token {
                Token::Comment => {
                    let length = self.text[start as usize..end as usize].trim_end_matches('\r').len();
                    self.comments.push(Span { file: self.file, start, end: start + length as u32 });
                    continue;
                }
                Token::Open if self.interrupts_form(start) => {
                    self.abandon_form();
                    self.held = Some(start);
                    continue;
                }
                Token::Open => {
                    self.open.push(start);
                    if self.open.len() > MAX_NESTING {
                        token = Token::TooDeep;
                    }
                }
                Token::Close => drop(self.open.pop()),
                Token::UnclosedString => {
                    self.abandon_form();
                    visible = true;
                }
                _ => {}
            }
            self.previous_end = end;
            if visible {
                return Some((start, token, end));
            }
        }
    }
}

/// The offsets of the opening brackets that have no closing one, in order.
fn never_closed(text: &str) -> Vec<u32> {
    let mut open = Vec::new();
    // An unclosed string ends its form, so no later bracket closes what was open before it.
    let mut abandoned = 0;
    for (start, token, _) in Lexer::new(text) {
        match token {
            Token::Open => open.push(start),
            Token::Close if open.len() > abandoned => drop(open.pop()),
            Token::UnclosedString => abandoned = open.len(),
            _ => {}
        }
    }
    open
}
