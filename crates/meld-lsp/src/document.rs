//! The files that the editor has open.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::position::{Encoding, Lines, Range};

/// By URI, as the editor spells it.
pub(crate) type Documents = BTreeMap<String, Document>;

pub(crate) struct Document {
    /// A buffer that was never given a name has none.
    pub(crate) path: Option<PathBuf>,
    pub(crate) text: String,
    pub(crate) version: Option<i64>,
    /// Whether it is MELD, and not settings or a manifest.
    pub(crate) is_rules: bool,
}

/// Without a range, it replaces the whole text.
#[derive(Deserialize)]
pub(crate) struct Change {
    range: Option<Range>,
    text: String,
}

impl Document {
    pub(crate) fn apply(&mut self, change: Change, encoding: Encoding) {
        let Some(range) = change.range else { return self.text = change.text };
        let lines = Lines::new(&self.text, encoding, false);
        let (start, end) = (lines.offset(&self.text, range.start), lines.offset(&self.text, range.end));
        self.text.replace_range(start..end.max(start), &change.text);
    }
}
