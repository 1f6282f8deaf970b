//! The rules that an approver is shown.

use serde::{Deserialize, Serialize};

use crate::call::{Call, Decided, Severity};
use crate::judgement::MAX_FINDINGS;
use crate::record::deciding_norms;

/// A norm or a check, quoted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Citation {
    /// Where it stands, as `FILE:LINE`.
    pub rule: String,
    /// Its form.
    pub source: String,
}

fn quote(file: &str, line: u32, form: &dyn ToString) -> Citation {
    Citation { rule: format!("{file}:{line}"), source: form.to_string() }
}

/// The prohibitions that might apply.
pub(crate) fn doubts(call: &Call<'_>) -> Vec<Citation> {
    call.bans_in_doubt.iter().map(|ban| quote(ban.file(), ban.line(), ban)).collect()
}

/// What an approver must have been shown: the bans in doubt, and the checks that ask for a person.
pub(crate) fn grounds(call: &Call<'_>) -> Vec<Citation> {
    let checks = call.holding_checks.iter().map(|check| quote(check.file(), check.line(), check));
    doubts(call).into_iter().chain(checks).collect()
}

/// What applies to the effects that need a person, or is in doubt. None of its [`grounds`] is left out, however many there are.
pub(crate) fn citations(call: &Call<'_>) -> Vec<Citation> {
    let mut others = Vec::new();
    for Decided { explanation, .. } in call.decided(Severity::Held) {
        others.extend(deciding_norms(explanation).map(|norm| quote(norm.file(), norm.line(), norm)));
        others.extend(explanation.checks.iter().map(|check| quote(check.file(), check.line(), check)));
    }
    others.extend(call.tool_checks.iter().map(|check| quote(check.file(), check.line(), check)));
    let mut citations: Vec<Citation> = Vec::new();
    for citation in others {
        if citations.len() < 2 * MAX_FINDINGS && !citations.contains(&citation) {
            citations.push(citation);
        }
    }
    let rest: Vec<Citation> =
        grounds(call).into_iter().filter(|ground| !citations.contains(ground)).collect();
    [citations, rest].concat()
}
