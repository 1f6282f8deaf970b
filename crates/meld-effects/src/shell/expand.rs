//! From a word as it is written to the words that a program gets.

use brush_parser::ParserOptions;
use brush_parser::word::{
    self, BraceExpressionMember, BraceExpressionOrText, TildeExpr, WordPiece, WordPieceWithSource,
};

use super::state::Shell;
use crate::limit::{Limit, Step};
use crate::order::Mark;
use crate::text::{ANY_TEXT, ANY_WORDS, RANDOM, UNKNOWN, has_gap, without_escapes};
use crate::tracer::Tracer;

/// Words in the making. Each is a pattern, in which a backslash disarms what was quoted.
#[derive(Default)]
pub(super) struct Fields {
    done: Vec<String>,
    open: Option<String>,
    /// Whether unquoted results are split, and at what.
    separators: Option<String>,
}

impl Fields {
    fn raw(&mut self, text: &str) {
        self.open.get_or_insert_default().push_str(text);
    }

    fn quoted(&mut self, text: &str) {
        self.raw(&crate::files::pattern::escape(text));
    }

    fn end(&mut self) {
        self.done.extend(self.open.take());
    }

    /// Adds the result of an expansion. Several values make several words even in quotes.
    pub(super) fn values(&mut self, values: &[String], is_quoted: bool) {
        for (position, value) in values.iter().enumerate() {
            match (position, &self.separators) {
                (0, _) => {}
                (_, Some(_)) => self.end(),
                (_, None) => self.raw(" "),
            }
            match self.separators.clone() {
                Some(separators) if !is_quoted && has_gap(&separators) => self.raw(&ANY_WORDS.to_string()),
                Some(separators) if !is_quoted => {
                    for character in value.chars() {
                        match character {
                            ANY_TEXT => self.raw(&ANY_WORDS.to_string()),
                            _ if separators.contains(character) => self.end(),
                            '\\' | '(' => self.quoted(&character.to_string()),
                            _ => self.raw(character.encode_utf8(&mut [0; 4])),
                        }
                    }
                }
                _ if is_quoted => self.quoted(value),
                _ => self.raw(&value.replace('\\', "\\\\")),
            }
        }
    }
}

impl Tracer<'_> {
    /// With braces, splitting and globs.
    pub(super) fn words(&mut self, shell: &mut Shell, written: &str) -> Step<Vec<String>> {
        let may_have_braces = written.contains('{') && (written.contains(',') || written.contains(".."));
        let braces =
            may_have_braces.then(|| word::parse_brace_expansions(written, &ParserOptions::default()));
        let variants = match braces {
            // The parser drops the zeros of `{01..10}`.
            Some(Ok(Some(parts))) => self.braces(&parts, padded_width(written))?,
            Some(Err(_)) => vec![format!("{ANY_WORDS}{written}")],
            _ => vec![written.to_owned()],
        };
        let mut words = Vec::new();
        for variant in variants {
            let separators = shell.scalar("IFS").unwrap_or_else(|| " \t\n".to_owned());
            let splits_at_blanks = separators == " \t\n";
            let mut fields = Fields { separators: Some(separators), ..Fields::default() };
            self.word(shell, &variant, &mut fields, false)?;
            fields.end();
            for pattern in fields.done {
                let pattern = if splits_at_blanks { super::tools::as_one_word(pattern) } else { pattern };
                words.extend(self.glob(shell, &pattern)?);
            }
        }
        self.spend(Limit::Words, words.len())?;
        self.spelling.note_word(written, &words);
        Ok(words)
    }

    /// As in an assignment: one text, whatever it holds.
    pub(super) fn one_word(&mut self, shell: &mut Shell, written: &str) -> Step<String> {
        Ok(crate::files::pattern::unescape(&self.pattern(shell, written)?).replace(ANY_WORDS, UNKNOWN))
    }

    pub(super) fn pattern(&mut self, shell: &mut Shell, written: &str) -> Step<String> {
        let mut fields = Fields::default();
        self.word(shell, written, &mut fields, false)?;
        Ok(fields.open.unwrap_or_default())
    }

    /// As in a here-document, where quotes are plain text.
    pub(super) fn document(&mut self, shell: &mut Shell, written: &str) -> Step<String> {
        let mut fields = Fields::default();
        match word::parse_heredoc(written, &ParserOptions::default()) {
            Ok(pieces) => self.nested(|tracer| tracer.pieces(shell, written, &pieces, &mut fields, true))?,
            Err(_) => return self.unknown_program().map(|()| UNKNOWN.to_owned()),
        }
        Ok(crate::files::pattern::unescape(&fields.open.unwrap_or_default()))
    }

    /// Follows the commands in an expression. The variables that it may set become numbers.
    pub(super) fn arithmetic(&mut self, shell: &mut Shell, written: &str) -> Step {
        // An error in it drops the rest of the line.
        self.outline.mark(Mark::Stops);
        let expanded = self.document(shell, written)?;
        self.check_subscripts(&expanded)?;
        if ["=", "++", "--"].iter().any(|operator| written.contains(operator)) {
            let names = written.split(|character: char| !character.is_alphanumeric() && character != '_');
            names
                .filter(|name| name.starts_with(char::is_alphabetic))
                .for_each(|name| shell.set(name, Some(vec![RANDOM.into()])));
        }
        Ok(())
    }

    /// Where bash takes a text for a number or a variable, it runs the commands in a subscript such as `a[$(…)]`,
    /// however well that was quoted.
    pub(super) fn check_subscripts(&mut self, text: &str) -> Step {
        let is_name_end = |character: char| character.is_ascii_alphanumeric() || character == '_';
        let Some((at, _)) = text.match_indices('[').find(|&(at, _)| text[..at].ends_with(is_name_end)) else {
            return Ok(());
        };
        let mut subscripts = text[at..].split(']').filter_map(|part| Some(part.split_once('[')?.1));
        if subscripts.any(|subscript| subscript.contains("$(") || subscript.contains('`')) {
            self.unknown_program()?;
        }
        Ok(())
    }

    pub(super) fn word(
        &mut self,
        shell: &mut Shell,
        written: &str,
        fields: &mut Fields,
        is_quoted: bool,
    ) -> Step {
        if !written.contains(['$', '`', '\\', '\'', '"', '~']) && !is_quoted {
            fields.raw(written);
            return Ok(());
        }
        match super::documents::parse_word(written) {
            Some(pieces) => self.nested(|tracer| tracer.pieces(shell, written, &pieces, fields, is_quoted)),
            None => {
                fields.raw(&ANY_WORDS.to_string());
                self.unknown_program()
            }
        }
    }

    fn pieces(
        &mut self,
        shell: &mut Shell,
        written: &str,
        pieces: &[WordPieceWithSource],
        fields: &mut Fields,
        is_quoted: bool,
    ) -> Step {
        for WordPieceWithSource { piece, start_index, end_index } in pieces {
            match piece {
                // The parser passes over a substitution that it cannot read.
                WordPiece::Text(text)
                    if text.ends_with('$') && written[*end_index..].starts_with('(')
                        || text.contains("$(")
                        || text.contains('`') =>
                {
                    fields.raw(&ANY_WORDS.to_string());
                    self.unknown_program()?;
                }
                WordPiece::Text(text)
                    if text.contains("${")
                        || text.ends_with('$') && written[*end_index..].starts_with('{') =>
                {
                    fields.raw(&ANY_WORDS.to_string())
                }
                WordPiece::Text(text) if !is_quoted => fields.raw(text),
                WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => fields.quoted(text),
                WordPiece::AnsiCQuotedText(text) => fields.quoted(&without_escapes(text)),
                WordPiece::EscapeSequence(text) if text == "\\\n" => {}
                WordPiece::EscapeSequence(text) => fields.quoted(text.strip_prefix('\\').unwrap_or(text)),
                WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    if inner.is_empty() {
                        fields.quoted("");
                    }
                    self.pieces(shell, written, inner, fields, true)?;
                }
                WordPiece::TildeExpansion(tilde) => {
                    let variable = match tilde {
                        TildeExpr::Home => shell.scalar("HOME"),
                        TildeExpr::WorkingDir => shell.scalar("PWD"),
                        TildeExpr::OldWorkingDir => shell.scalar("OLDPWD"),
                        _ => None,
                    };
                    fields.quoted(variable.as_deref().unwrap_or(UNKNOWN));
                }
                WordPiece::ParameterExpansion(expression) => {
                    let source = written.get(*start_index..*end_index).unwrap_or_default();
                    self.parameter(shell, expression, source, fields, is_quoted)?;
                }
                WordPiece::CommandSubstitution(text) | WordPiece::BackquotedCommandSubstitution(text) => {
                    let output = self.captured(shell, |tracer, shell| tracer.script(shell, text, UNKNOWN))?;
                    // `$(< file)` prints the file.
                    let output = if text.trim_start().starts_with('<') {
                        UNKNOWN
                    } else {
                        output.trim_end_matches('\n')
                    };
                    let folder = super::tools::folder_or_fallback(text, output);
                    fields.values(&[folder.unwrap_or_else(|| output.to_owned())], is_quoted);
                }
                WordPiece::ArithmeticExpression(expression) if !is_balanced(&expression.value) => {
                    // `$((a) | (b))` is a command that starts with a subshell.
                    let text = format!("({})", expression.value);
                    let output =
                        self.captured(shell, |tracer, shell| tracer.script(shell, &text, UNKNOWN))?;
                    fields.values(&[output.trim_end_matches('\n').to_owned()], is_quoted);
                }
                WordPiece::ArithmeticExpression(expression) => {
                    self.arithmetic(shell, &expression.value)?;
                    fields.raw(&RANDOM.to_string());
                }
            }
            let length = fields.open.as_ref().map_or(0, String::len);
            Limit::Length.check(length)?;
        }
        self.spend(Limit::Text, fields.open.as_ref().map_or(0, String::len))
    }

    fn braces(&mut self, parts: &[BraceExpressionOrText], width: usize) -> Step<Vec<String>> {
        let mut words = vec![String::new()];
        for part in parts {
            let mut endings = Vec::new();
            match part {
                BraceExpressionOrText::Text(text) => endings.push(text.clone()),
                BraceExpressionOrText::Expr(members) => {
                    for member in members {
                        match *member {
                            BraceExpressionMember::Child(ref inner) => {
                                endings.extend(self.nested(|tracer| tracer.braces(inner, width))?)
                            }
                            BraceExpressionMember::CharSequence { start, end, increment } => {
                                let codes =
                                    sequence(u32::from(start).into(), u32::from(end).into(), increment);
                                let letters = codes.filter_map(|code| char::from_u32(code.try_into().ok()?));
                                endings.extend(letters.take(256).map(String::from));
                            }
                            BraceExpressionMember::NumberSequence { start, end, increment }
                                if start.abs_diff(end) < 100 =>
                            {
                                endings
                                    .extend(sequence(start, end, increment).map(|n| format!("{n:0width$}")));
                            }
                            BraceExpressionMember::NumberSequence { .. } => endings.push(RANDOM.into()),
                        }
                    }
                }
            }
            self.spend(Limit::Words, words.len().saturating_mul(endings.len()))?;
            let bytes = |texts: &[String]| texts.iter().map(String::len).sum::<usize>();
            self.spend(Limit::Text, bytes(&words) * endings.len() + bytes(&endings) * words.len())?;
            words = words
                .iter()
                .flat_map(|start| endings.iter().map(move |ending| format!("{start}{ending}")))
                .collect();
        }
        Ok(words)
    }
}

/// From `start` to `end`, up or down.
fn sequence(start: i64, end: i64, increment: i64) -> impl Iterator<Item = i64> {
    let step = usize::try_from(increment.unsigned_abs().max(1)).unwrap_or(usize::MAX);
    let direction = if start <= end { 1 } else { -1 };
    (0..=start.abs_diff(end) as i64).step_by(step).map(move |distance| start + direction * distance)
}

/// How many digits the numbers of a range such as `{01..10}` have. It is 0 if neither end starts with a zero.
fn padded_width(word: &str) -> usize {
    let ranges = word.split('{').filter_map(|part| part.split_once('}')?.0.split_once(".."));
    let ends = ranges.map(|(start, rest)| [start, rest.split("..").next().unwrap_or(rest)]);
    let is_padded = |end: &&str| end.len() > 1 && end.starts_with('0');
    let padded = ends.filter(|ends| ends.iter().any(is_padded));
    padded.flatten().map(str::len).max().unwrap_or(0).min(32)
}

/// Whether no `)` comes before its `(`.
fn is_balanced(text: &str) -> bool {
    let step = |depth: usize, character: char| match character {
        '(' => Some(depth + 1),
        ')' => depth.checked_sub(1),
        _ => Some(depth),
    };
    text.chars().try_fold(0, step).is_some()
}
