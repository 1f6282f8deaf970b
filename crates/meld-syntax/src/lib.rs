//! MELD text to a spanned tree, and the diagnostics that point back into it.

mod ast;
mod diagnostic;
mod source;

pub use ast::{Kind, Node, Tree};
pub use diagnostic::{Diagnostic, Fix, Label, Severity, closest};
pub use source::{FileId, Source, Sources, Span};
