//! The terms of a `mentions`.

use regex_automata::util::prefilter::Prefilter;
use regex_automata::{MatchKind, Span};

use crate::Value;
use crate::decide::Truth;
use crate::text::fold_case;

/// So many terms are searched for one by one. Terms from a request would otherwise cost an automaton for each
/// decision.
const FEW_TERMS: usize = 8;

/// The terms of a `mentions`, searched for in time linear in the text.
pub(super) struct Terms {
    /// The terms, if they are too few to need a searcher.
    few: Vec<String>,
    /// Built from whole literals, a prefilter finds exactly those.
    searcher: Option<Prefilter>,
    /// The answer when the searcher finds nothing.
    otherwise: Truth,
}

impl Terms {
    pub(super) fn new(terms: &Value<'_>) -> Terms {
        let terms = terms.as_list().unwrap_or(std::slice::from_ref(terms));
        let folded: Vec<_> = terms.iter().filter_map(Value::as_text).map(fold_case).collect();
        if folded.len() <= FEW_TERMS {
            let otherwise = if folded.len() < terms.len() { Truth::Doubt } else { Truth::No };
            return Terms { few: folded.into_iter().map(String::from).collect(), searcher: None, otherwise };
        }
        let needles: Vec<&[u8]> = folded.iter().map(|term| term.as_bytes()).collect();
        let searcher = Prefilter::new(MatchKind::LeftmostFirst, &needles);
        let otherwise = if needles.iter().any(|needle| needle.is_empty()) {
            Truth::Yes
        } else if needles.len() < terms.len() || searcher.is_none() {
            Truth::Doubt
        } else {
            Truth::No
        };
        Terms { few: Vec::new(), searcher, otherwise }
    }

    /// `text` has its case folded.
    pub(super) fn occur_in(&self, text: &str) -> Truth {
        let found = self
            .searcher
            .as_ref()
            .and_then(|searcher| searcher.find(text.as_bytes(), Span::from(0..text.len())));
        let is_found = found.is_some() || self.few.iter().any(|term| text.contains(term.as_str()));
        if is_found { Truth::Yes } else { self.otherwise }
    }
}
