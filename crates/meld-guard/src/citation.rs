//! The rules that an approver is shown.

use serde::{Deserialize, Serialize};

use crate::audit::deciding_norms;
use crate::call::{Call, Decided, Severity};
use crate::judgement::MOST_FINDINGS;

/// A norm or a check, quoted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Citation {
    /// Where it stands, as `FILE:LINE`.
    pub rule: String,
    /// Its form.
    pub source: String,
}

/// What applies to the effects that need a person, or is in doubt.
pub(crate) fn citations(call: &Call<'_>) -> Vec<Citation> {
    let mut citations = Vec::new();
    let mut cite = |file: &str, line: u32, form: &dyn ToString| {
        let citation = Citation { rule: format!("{file}:{line}"), source: form.to_string() };
        if citations.len() < 2 * MOST_FINDINGS && !citations.contains(&citation) {
            citations.push(citation);
        }
    };
    for Decided { explanation, .. } in call.decided(Severity::Held) {
        deciding_norms(explanation).for_each(|norm| cite(norm.file(), norm.line(), norm));
        explanation.checks.iter().for_each(|check| cite(check.file(), check.line(), check));
    }
    citations
}
