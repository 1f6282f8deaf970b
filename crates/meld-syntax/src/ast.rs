//! The tree that the parser builds. It knows lists and atoms, not what forms mean.

use std::borrow::Cow;

use crate::{Diagnostic, Span};

/// A parsed file.
#[derive(Clone, Debug, Default)]
pub struct Tree<'text> {
    /// The top-level lists that parsed without error. Each is non-empty.
    pub forms: Vec<Node<'text>>,
    /// Every comment, from its `;` to the end of its line, in order.
    pub comments: Vec<Span>,
    /// What is wrong with the text. With an error here, `forms` is incomplete.
    pub diagnostics: Vec<Diagnostic>,
}

/// An atom or a list, and where it stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Node<'text> {
    /// What it is.
    pub kind: Kind<'text>,
    /// Its text, brackets and quotes included.
    pub span: Span,
}

/// The kinds of [`Node`]. All text is in Unicode NFC.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind<'text> {
    /// A bare name. Options such as `:when` are names too.
    Name(Cow<'text, str>),
    /// A string's content, with escapes resolved and CRLF as LF.
    String(Cow<'text, str>),
    /// A number as written.
    Number(&'text str),
    /// A named variable, with its `?`.
    Variable(Cow<'text, str>),
    /// `*`.
    Wildcard,
    /// A list.
    List(Box<[Node<'text>]>),
}

impl<'text> Node<'text> {
    /// The text of a bare name.
    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            Kind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The text of a name or a string, which are the same as values.
    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Name(text) | Kind::String(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list.
    pub fn list(&self) -> Option<&[Node<'text>]> {
        match &self.kind {
            Kind::List(items) => Some(items),
            _ => None,
        }
    }

    /// The bare name that starts a list, and the items after it.
    pub fn call(&self) -> Option<(&str, &[Node<'text>])> {
        let (head, rest) = self.list()?.split_first()?;
        Some((head.name()?, rest))
    }
}
