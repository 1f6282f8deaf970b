//! For those who own rules and do not program: a filled JSON form as MELD, any rule in English, and an edit as a patch.
//! The crate serves `meldc`, and is not a stable interface.
//!
//! ```
//! use meld_author::{Form, Names, Vocabulary};
//! use meld_compile::{RuleBase, compile_program};
//!
//! let rules = RuleBase::from_texts([("ward.meld", "(genls intern nurse) (permittedToDo-WRT Ward nurse read)")]);
//! let vocabulary = Vocabulary::new(&compile_program(&rules).1);
//! let json = br#"{"modality": "forbidden", "code": "Ward", "agent": "intern", "action": "read"}"#;
//! let form = Form::read(json, &vocabulary, Names::Known)?;
//! assert_eq!(form.to_string(), "(forbiddenToDo-WRT Ward intern read)\n");
//! # Ok::<(), meld_author::FormError>(())
//! ```

mod english;
mod fields;
mod form;
mod patch;
mod read;
mod schema;
mod vocabulary;
mod write;

pub use english::{Clause, Glossary, Purpose, Wording};
pub use fields::FormError;
pub use form::Form;
pub use patch::patch;
pub use schema::schema;
pub use vocabulary::{Kind, Parameter, Vocabulary};

/// Which roles, actions, codes and typed values a form may name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Names {
    /// Those that the rules know. Where they know none of a kind, any.
    Known,
    /// New ones too.
    Any,
}

impl Form {
    /// What to add to the end of `existing` so that the norm starts a line, with that text's line ends.
    pub fn appendix(&self, existing: &str) -> String {
        let existing = existing.strip_prefix('\u{feff}').unwrap_or(existing);
        let last_line = existing.lines().next_back().unwrap_or_default();
        let line_break = if existing.is_empty() || existing.ends_with('\n') { "" } else { "\n" };
        // A comment just above a norm would be read as being about it.
        let gap = if last_line.trim_start().starts_with(';') { "\n" } else { "" };
        let text = format!("{line_break}{gap}{self}");
        let uses_crlf = existing.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        if uses_crlf { text.replace('\n', "\r\n") } else { text }
    }
}
