//! Verdicts in words for the model that made the call.

use ddic_engine::{Decision, Explanation, Modality, Norm, Pii, Quoted, Reason, Request};

use crate::judgement::Finding;
use crate::redact::{Hidden, Redactor};
use crate::screen::mask;

/// So many characters of a request are quoted.
const LONGEST_QUOTE: usize = 200;

/// The action with its positional arguments, such as `(read .env)`, and whether that is all as it came.
fn quote(request: &Request<'_>, hidden: Hidden<'_>) -> (String, bool) {
    let mut redactor = Redactor::cutting(hidden);
    let copy = redactor.request(request);
    let arguments: String = copy.arguments().iter().map(|value| format!(" {value}")).collect();
    let action = Quoted(copy.action());
    let text = if arguments.is_empty() { action.to_string() } else { format!("({action}{arguments})") };
    let cut = if text.chars().nth(LONGEST_QUOTE).is_some() { "…" } else { "" };
    (format!("`{text:.LONGEST_QUOTE$}{cut}`"), !redactor.has_altered)
}

/// Why the norms do not permit a request. It is empty if they do.
pub(crate) fn objections(
    request: &Request<'_>,
    explanation: &Explanation<'_>,
    hidden: Hidden<'_>,
) -> Vec<Finding> {
    let verdict = explanation.before_checks;
    if verdict.is_permitted() {
        return Vec::new();
    }
    let (subject, is_verbatim) = quote(request, hidden);
    let cite = |finding: Finding, norm: &Norm<'_>| finding.rule(norm.file(), norm.line(), norm.because());
    let undecidable =
        |why: &str| Finding::new("undecidable", format!("the rules cannot decide {subject}: {why}"));
    let findings: Vec<Finding> = match (verdict.decision(), verdict.reason()) {
        (_, Reason::InvalidRequest) => {
            vec![Finding::new(
                "invalid_request",
                "the arguments must be given all by position or all by name",
            )]
        }
        (Decision::Forbidden, _) if explanation.winning.is_empty() => {
            vec![
                Finding::new("forbidden", format!("no rule allows {subject} for this agent")).help(OTHERWISE),
            ]
        }
        (Decision::Forbidden, _) => {
            let forbidden = Finding::new("forbidden", format!("{subject} is forbidden"));
            let advise =
                |finding: Finding| if finding.because.is_none() { finding.help(OTHERWISE) } else { finding };
            explanation.winning.iter().map(|norm| advise(cite(forbidden.clone(), norm))).collect()
        }
        (_, Reason::NoApplicableNorm) => vec![undecidable("none of them covers it")],
        (_, Reason::IncompleteRequest) => {
            let findings = explanation.doubts.iter().map(|doubt| {
                // The engine may quote the start of a value, which a mask would no longer recognise.
                let is_safe = is_verbatim || !doubt.problem.starts_with("is `");
                let problem = if is_safe { &doubt.problem } else { "is not a known value" };
                // The rule may not apply at all, so its reason would mislead.
                let finding = undecidable(&format!("{} {problem}", doubt.value));
                let finding = doubt
                    .norm
                    .iter()
                    .fold(finding, |finding, norm| finding.rule(norm.file(), norm.line(), None));
                finding.help("if you can, give that value in a form that the rule can test")
            });
            findings.collect()
        }
        _ => {
            let bans = explanation.conflicting.iter().filter(|norm| norm.modality() == Modality::Forbidden);
            bans.map(|norm| cite(undecidable("one allows it, and another forbids it"), norm)).collect()
        }
    };
    if findings.is_empty() { vec![undecidable(verdict.reason().as_str())] } else { findings }
}

const OTHERWISE: &str = "do not try to get the same effect another way; tell the user what you needed";

/// A parser's message may quote a piece of its input, cut anywhere. Quotes that could be part of a
/// screened value are left out.
pub(crate) fn without_values(message: &str) -> String {
    let could_be_data =
        |quote: &str| quote.contains('@') || quote.chars().filter(|c| c.is_numeric()).count() >= 4;
    let parts = message.split('`').enumerate();
    let parts = parts.map(|(index, part)| if index % 2 == 1 && could_be_data(part) { "…" } else { part });
    mask(&parts.collect::<Vec<_>>().join("`"), Pii::ALL).into_owned()
}
