//! Finding personal data and secrets in text. Each search takes time linear in the text.

mod arguments;
mod digits;
mod plain;
mod secrets;
mod text;
mod words;

pub(crate) use arguments::each_piece;
pub(crate) use secrets::names_a_secret;
pub(crate) use text::{kinds_in, mask};
