//! MELD text to a spanned tree, and the diagnostics that point back into it.

mod ast;
mod builder;
mod characters;
mod diagnostic;
mod encoding;
mod excerpt;
mod faults;
mod format;
mod lexer;
mod parser;
mod render;
mod report;
mod source;
mod tokens;

#[doc(hidden)]
pub use ast::{Kind, Node, Tree};
#[doc(hidden)]
pub use characters::printable;
#[doc(hidden)]
pub use diagnostic::closest;
pub use diagnostic::{Diagnostic, Fix, Label, Severity};
#[doc(hidden)]
pub use encoding::MAX_FILE_BYTES;
pub use format::format;
#[doc(hidden)]
pub use parser::{MAX_DIAGNOSTICS, MAX_NESTING, parse, parse_each};
pub use report::{Report, ReportLabel};
pub use source::{FileId, Source, Sources, Span};
