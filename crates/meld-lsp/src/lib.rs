//! A language server for MELD. Start at [`serve`].
//!
//! It holds no rule logic: it shows what the compiler, the analyser and the engine say.
//! The crate serves `meldc`, and is not a stable interface.

mod analysis;
mod completion;
mod diagnostics;
mod document;
mod hover;
mod index;
mod navigation;
mod position;
mod rename;
mod server;
mod shapes;
mod slot;
mod transport;
mod uri;
mod workspace;

pub use server::{Ending, serve};
pub use uri::uri_of;
