//! The entry points of the parser.

use lalrpop_util::{ParseError, lalrpop_mod};

use crate::builder::Builder;
use crate::tokens::Tokens;
use crate::{Diagnostic, FileId, MAX_FILE_BYTES, Node, Sources, Span, Tree};

lalrpop_mod!(
    #[allow(clippy::all, clippy::unwrap_used, clippy::panic, unreachable_pub, unused)]
    grammar
);

/// How deep lists may nest. A form is level 1.
pub const MAX_NESTING: usize = 64;

/// How many errors, and how many warnings, the parser reports for one file.
pub const MAX_DIAGNOSTICS: usize = 500;

/// Parses a file. Forms with an error are left out of the tree and reported in it.
///
/// ```
/// let mut sources = meld_syntax::Sources::default();
/// let file = sources.add("ward.meld", "(genls nurse staff) ; roles");
/// let tree = meld_syntax::parse(&sources, file);
/// assert!(tree.diagnostics.is_empty());
/// assert_eq!(tree.forms[0].call().map(|(head, _)| head), Some("genls"));
/// ```
pub fn parse(sources: &Sources, file: FileId) -> Tree<'_> {
    let mut forms = Vec::new();
    let tree = parse_each(sources, file, |form| forms.push(form));
    Tree { forms, ..tree }
}

/// Like [`parse`], but hands over each form as it completes, and leaves [`Tree::forms`] empty.
///
/// A form that was handed over may be followed by errors: check the diagnostics before acting on it.
pub fn parse_each<'text>(
    sources: &'text Sources,
    file: FileId,
    mut each: impl FnMut(Node<'text>),
) -> Tree<'text> {
    run(sources, file, &mut each)
}

fn run<'text>(sources: &'text Sources, file: FileId, each: &mut dyn FnMut(Node<'text>)) -> Tree<'text> {
    let source = sources.get(file);
    let start = Span::new(file, 0, 0);
    if source.text().len() > MAX_FILE_BYTES {
        return Tree { diagnostics: vec![crate::encoding::too_large(start)], ..Tree::default() };
    }
    let mut tokens = Tokens::new(source.text(), file);
    let mut builder = Builder::new(source, file, each);
    match grammar::FileParser::new().parse(&mut builder, &mut tokens) {
        Ok(()) | Err(ParseError::User { .. }) => {}
        // The grammar takes every token sequence. Should that ever fail, the file must not pass.
        Err(error) => builder.report(Diagnostic::error("syntax", start, format!("cannot parse: {error:?}"))),
    }
    Tree { forms: Vec::new(), comments: tokens.comments, diagnostics: builder.finish() }
}
