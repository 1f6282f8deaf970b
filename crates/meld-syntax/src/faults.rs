//! The wording of the parser's diagnostics.

use crate::characters::{abridged, is_bidi_control, is_typographic_quote};
use crate::{Diagnostic, MAX_DIAGNOSTICS, MAX_NESTING, Severity, Span};

/// `inner` are the other brackets left open; `last` is the end of the last token of the form.
pub(crate) fn unclosed_list(
    outermost: Span,
    inner: &[Span],
    last: Span,
    next_form: Option<Span>,
) -> Diagnostic {
    const INNER_SHOWN: usize = 3;
    let mut diagnostic = Diagnostic::error("unclosed-list", outermost, "this `(` is never closed")
        .label(outermost, "left open");
    for &bracket in inner.iter().take(INNER_SHOWN) {
        diagnostic = diagnostic.label(bracket, "also left open");
    }
    diagnostic = match next_form {
        Some(next_form) => diagnostic.label(next_form, "the next form starts here"),
        None => diagnostic.label(last, "the file ends after this"),
    };
    match inner.len() {
        0 => diagnostic.help("add the missing `)`"),
        more => diagnostic.help(format!("add the {} missing `)`", more + 1)),
    }
}

pub(crate) fn stray_bracket(bracket: Span, previous_form: Option<Span>) -> Diagnostic {
    let diagnostic = Diagnostic::error("stray-bracket", bracket, "this `)` closes nothing")
        .label(bracket, "no list is open here")
        .help("remove it, or add the `(` that it was meant to close");
    match previous_form {
        Some(form) => diagnostic.label(Span { start: form.end - 1, ..form }, "the form before it ends here"),
        None => diagnostic,
    }
}

/// `rest` is the text after the quote.
pub(crate) fn unclosed_string(quote: Span, rest: &str) -> Diagnostic {
    const SEARCHED: usize = 500;
    let diagnostic = Diagnostic::error("unclosed-string", quote, "this string is never closed")
        .label(quote, "it starts here");
    let line = rest[..rest.floor_char_boundary(SEARCHED)].lines().next().unwrap_or_default();
    let at = |offset: usize, length: usize| {
        Span::new(quote.file, quote.end as usize + offset, quote.end as usize + offset + length)
    };
    if let Some((offset, mark)) = line.rmatch_indices(is_typographic_quote).next() {
        diagnostic
            .label(at(offset, mark.len()), "this does not end a string")
            .help("end it with a plain `\"`")
    } else if let Some(offset) = line.rfind("\\\"") {
        diagnostic
            .label(at(offset, 2), "this is an escaped quote")
            .help("add the closing `\"`; a backslash at the end of a string is written `\\\\`")
    } else {
        diagnostic.help("add the closing `\"`")
    }
}

pub(crate) fn runaway_string(string: Span) -> Diagnostic {
    let opening = Span { end: string.start + 1, ..string };
    Diagnostic::warning("runaway-string", opening, "this string runs on into another form")
        .label(opening, "it starts here")
        .label(Span { start: string.end - 1, ..string }, "and ends here, so all between is text")
        .help("add the closing `\"`, or put a space after the string if it is meant to be this long")
}

pub(crate) fn atom_outside_form(span: Span, written: &str) -> Diagnostic {
    let help = if written.starts_with(['#', '%']) || written.starts_with("//") || written.starts_with("/*") {
        "a comment starts with `;`"
    } else if written.starts_with(':') {
        "an option goes inside its norm: look for a `)` that comes too early"
    } else if written.starts_with("```") {
        "remove the Markdown fence"
    } else if written.starts_with("<<<<<<<") || written == "=======" || written.starts_with(">>>>>>>") {
        "resolve the merge conflict"
    } else {
        "a file is a series of lists such as `(genls nurse staff)`; a comment starts with `;`"
    };
    Diagnostic::error("atom-outside-form", span, format!("`{}` stands outside any form", abridged(written)))
        .label(span, "expected `(`")
        .help(help)
}

pub(crate) fn empty_form(span: Span) -> Diagnostic {
    Diagnostic::error("empty-form", span, "this form is empty")
        .label(span, "expected a name and its arguments")
        .help("remove it, or fill it in, as in `(genls nurse staff)`")
}

pub(crate) fn too_deep(bracket: Span) -> Diagnostic {
    Diagnostic::error("too-deep", bracket, format!("lists are nested more than {MAX_NESTING} deep"))
        .label(bracket, format!("this opens level {}", MAX_NESTING + 1))
        .help("look for missing `)` before this, or flatten the form")
}

pub(crate) fn hidden_character(span: Span, character: char) -> Diagnostic {
    let number = code_point(character);
    if is_bidi_control(character) {
        return Diagnostic::error("bidi-control", span, format!("bidi control character {number}"))
            .label(span, "this can make an editor show the text in another order")
            .help("remove it")
            .fix(span, "");
    }
    let message = match character {
        '\r' => "carriage return without a line feed".to_owned(),
        _ => format!("unusual line break {number}"),
    };
    Diagnostic::error("hidden-line-break", span, message)
        .label(span, "some editors start a new line here, and MELD does not")
        .help("end lines with LF or CRLF")
        .fix(span, "\n")
}

pub(crate) fn invisible_character(span: Span, character: char, name: &str) -> Diagnostic {
    let message = format!("`{}` contains the invisible character {}", abridged(name), code_point(character));
    Diagnostic::warning("invisible-character", span, message)
        .label(span, "this makes it differ from the name that it looks like")
        .help("remove the character")
        .fix(span, "")
}

pub(crate) fn typographic_quote(span: Span, name: &str) -> Diagnostic {
    let message = format!("`{}` is a name with a typographic quote in it, not a string", abridged(name));
    let diagnostic = Diagnostic::warning("typographic-quote", span, message)
        .label(span, "the quote is part of the name")
        .help("write strings between plain `\"` quotes");
    match name.strip_prefix(is_typographic_quote).and_then(|rest| rest.strip_suffix(is_typographic_quote)) {
        Some(content) if !content.contains('\\') => diagnostic.fix(span, format!("\"{content}\"")),
        _ => diagnostic,
    }
}

/// Stands in for `first_omitted` and all later diagnostics of its severity.
pub(crate) fn too_many(first_omitted: &Diagnostic) -> Diagnostic {
    let span = first_omitted.span;
    let diagnostic = match first_omitted.severity {
        Severity::Error => {
            let message =
                format!("more than {MAX_DIAGNOSTICS} syntax errors; the rest of the file is not read");
            Diagnostic::error("too-many-errors", span, message)
        }
        Severity::Warning => {
            let message = format!("more than {MAX_DIAGNOSTICS} syntax warnings; the rest are not shown");
            Diagnostic::warning("too-many-warnings", span, message)
        }
    };
    diagnostic.label(span, "the next one is here")
}

fn code_point(character: char) -> String {
    format!("U+{:04X}", u32::from(character))
}
