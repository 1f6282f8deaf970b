//! The commands that look at rules as a whole.

mod author;
mod diff;
mod findings;
mod lsp;
mod lsp_history;
