//! Keeping the very values of known secrets out of the store, wherever a call has them.

use std::borrow::Cow;

use aho_corasick::AhoCorasick;

use crate::error::{Error, ErrorKind, Result};

const MARK: &str = "[secret]";

/// Values that no record or approval may hold. Case does not count, since a host name loses it.
#[derive(Clone, Default)]
pub struct Secrets(Option<AhoCorasick>);

impl Secrets {
    /// These values. An empty one is left out.
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Result<Secrets> {
        let values: Vec<&str> = values.into_iter().filter(|value| !value.is_empty()).collect();
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).match_kind(aho_corasick::MatchKind::LeftmostLongest);
        let finder = (!values.is_empty()).then(|| builder.build(values)).transpose();
        finder
            .map(Secrets)
            .map_err(|_| Error::new(ErrorKind::Unavailable, "the secrets are too large to mask"))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// `text`, with a mark in place of each.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let Some(finder) = self.0.as_ref().filter(|finder| finder.is_match(text)) else { return text.into() };
        let mut masked = String::new();
        finder.replace_all_with(text, &mut masked, |_, _, masked| {
            masked.push_str(MARK);
            true
        });
        masked.into()
    }
}
