//! Text to tokens, with no regard for nesting.

use logos::Logos;

/// A token. Its text is found through its offsets.
// Byte order marks and bidi controls separate tokens: the first are harmless, and the second are
// reported once, by `characters::hidden`. A byte order mark inside a word must not split it.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(subpattern letter = r#"[^\s\p{Bidi_Control}\u{feff}()";]"#)]
#[logos(subpattern word = r"(?&letter)(\u{feff}*(?&letter))*")]
#[logos(skip r"[\s\p{Bidi_Control}\u{feff}]+")]
pub(crate) enum Token {
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("*", priority = 10)]
    Wildcard,
    #[regex(r"-?[0-9]+(\.[0-9]+)?", priority = 10)]
    Number,
    #[regex(r"\?(?&word)", priority = 10)]
    Variable,
    #[regex(r"(?&word)", priority = 1)]
    Name,
    #[regex(r#""([^"\\]|\\(?s:.))*""#)]
    String,
    #[token("\"")]
    UnclosedString,
    #[regex(r";[^\n]*", allow_greedy = true)]
    Comment,
    /// Stands for a list past the nesting limit.
    TooDeep,
    /// Stands for a missing `)`.
    Cut,
}

/// A token between its offsets, as LALRPOP takes it.
pub(crate) type Spanned = (u32, Token, u32);

/// The tokens of a text. After a string that was left open, it resumes at the next form.
pub(crate) struct Lexer<'text> {
    text: &'text str,
    /// Where `inner`'s text starts.
    base: usize,
    inner: logos::Lexer<'text, Token>,
    is_broken: Option<bool>,
    searched_to_end: bool,
}

impl<'text> Lexer<'text> {
    pub(crate) fn new(text: &'text str) -> Lexer<'text> {
        Lexer { text, base: 0, inner: Token::lexer(text), is_broken: None, searched_to_end: false }
    }

    /// Whether quotes or brackets fail to pair up when the text is read as it stands.
    fn is_broken(&mut self) -> bool {
        *self.is_broken.get_or_insert_with(|| {
            let mut depth = 0_usize;
            for token in Token::lexer(self.text) {
                match token {
                    Ok(Token::Open) => depth += 1,
                    Ok(Token::Close) => depth = depth.saturating_sub(1),
                    Ok(Token::UnclosedString) | Err(()) => return true,
                    Ok(_) => {}
                }
            }
            depth > 0
        })
    }

    #[cold]
    fn give_up_string(&mut self, start: usize, resume: bool) -> Spanned {
        let next_form = self.text[start..].find("\n(").filter(|_| resume);
        self.base = next_form.map_or(self.text.len(), |offset| start + offset);
        self.inner = Token::lexer(&self.text[self.base..]);
        (start as u32, Token::UnclosedString, start as u32 + 1)
    }
}

impl Iterator for Lexer<'_> {
    type Item = Spanned;

    #[inline]
    fn next(&mut self) -> Option<Spanned> {
        // Every character starts some token, so only a string can fail to match.
        let token = self.inner.next()?.unwrap_or(Token::UnclosedString);
        let span = self.inner.span();
        let (start, end) = (self.base + span.start, self.base + span.end);
        match token {
            Token::UnclosedString => {
                // Each of these costs a search to the end of the text, so only the first resumes.
                let resume = !std::mem::replace(&mut self.searched_to_end, true);
                Some(self.give_up_string(start, resume))
            }
            Token::String if runs_away(self.text, start, end) && self.is_broken() => {
                Some(self.give_up_string(start, true))
            }
            _ => Some((start as u32, token, end as u32)),
        }
    }
}

/// Whether the string at `start..end` seems to have lost its closing quote: it runs into another
/// form, and ends at what looks like the opening quote of another string.
pub(crate) fn runs_away(text: &str, start: usize, end: usize) -> bool {
    let touches_text =
        text[end..].starts_with(|next: char| !next.is_whitespace() && !"();\u{feff}".contains(next));
    touches_text && text[start..end].contains("\n(")
}
