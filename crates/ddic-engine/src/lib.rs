//! Decides what an agent may do.

mod number;
mod text;
mod value;

pub use number::{Number, NumberError};
pub use text::{Quoted, has_dot_segment, normalize};
pub use value::{Entry, Value};
