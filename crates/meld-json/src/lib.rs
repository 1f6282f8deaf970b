//! The JSON of MELD: requests, plans and values in, verdicts out.
//!
//! Reading is strict. An unknown or repeated key, a value of the wrong kind and a number that
//! cannot be held exactly are errors, since a guess could drop the very value that a ban tests.
//!
//! ```
//! use meld_json::{Json, read_request, to_string};
//!
//! let request = read_request(br#"{"agent_id": "ada", "action": "pay", "args": [0.10]}"#)?;
//! assert_eq!(to_string(&Json(&request))?, r#"{"agent":"ada","action":"pay","args":[0.1]}"#);
//!
//! let error = read_request(br#"{"agent": "ada"}"#).unwrap_err();
//! assert!(to_string(&Json(&error))?.starts_with(r#"{"decision":"UNDECIDABLE","reason":"invalid_request""#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod aegis;
mod canonical;
mod error;
mod escape;
mod facts;
mod reader;
mod request;
mod tool_result;
mod value;
mod write;

#[doc(hidden)]
pub use aegis::{read_aegis_plan, read_aegis_request};
pub use canonical::canonical;
pub use error::Error;
pub use escape::{to_string, write_line};
#[doc(hidden)]
pub use facts::{Report, read_report};
pub use reader::{MAX_BYTES, MAX_DEPTH};
pub use request::{read_plan, read_plan_by, read_request, read_request_by};
#[doc(hidden)]
pub use tool_result::{read_tool_result, read_tool_text};
pub use value::read_value;
pub use write::{ExplainedPlan, Json};
