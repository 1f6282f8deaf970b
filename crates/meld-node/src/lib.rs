//! The addon behind the npm package `meld-rules`. `lib/native.ts` has its types.
//!
//! Values cross as JSON text, since one string costs far less than a call into N-API for each field.

pub mod gate;
pub mod lookup;
pub mod rules;

use meld_bindings::{Error, Written};
use napi::Either;
use napi_derive::napi;
use serde_json::json;

/// Why a JavaScript value has no JSON.
#[napi(object)]
pub struct Unreadable {
    /// It names the value by its path.
    pub problem: String,
}

/// A value as `lib/json.ts` has written it.
pub type Json = Either<String, Unreadable>;

fn written(json: Json) -> Written {
    match json {
        Either::A(text) => Ok(text.into_bytes()),
        Either::B(unreadable) => Err(meld_json::Error::new(unreadable.problem)),
    }
}

/// The message is JSON, from which `lib/errors.ts` makes an error of the right class.
fn thrown(error: Error) -> napi::Error {
    let (kind, diagnostics) = match &error {
        Error::Compile { diagnostics, .. } => ("compile", diagnostics.as_str()),
        Error::Load(_) => ("load", "[]"),
        Error::Invalid(_) => ("invalid", "[]"),
        Error::Unavailable(_) => ("unavailable", "[]"),
    };
    let fields = json!({ "kind": kind, "message": error.to_string(), "diagnostics": diagnostics });
    napi::Error::from_reason(fields.to_string())
}

/// The most bytes and levels that a request may have.
#[napi]
pub fn limits() -> Vec<f64> {
    vec![meld_json::MAX_BYTES as f64, meld_json::MAX_DEPTH as f64]
}
