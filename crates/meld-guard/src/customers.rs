//! A refusal for a model that talks to customers. It may repeat any of it, so this names no file, command, approver
//! or record. A rule's own `:because` is shown.

use ddic_engine::printable;

use crate::judgement::{Finding, Judgement, Outcome};

/// Causes that are no fault of the call.
const OUTAGES: [&str; 3] = ["store", "lookup", "hold_limit"];

impl Judgement {
    /// The outcome in words that a model may pass on to a customer.
    pub fn for_customers(&self) -> String {
        let is_outage =
            !self.findings.is_empty() && self.findings.iter().all(|it| OUTAGES.contains(&it.cause.as_str()));
        let (start, end) = match self.outcome {
            Outcome::Allow => return "This is allowed.".to_owned(),
            Outcome::Ask | Outcome::Hold => (
                "This needs the approval of a member of staff. It has not been done yet.",
                "Tell the customer so. Once it is approved, make the same call again.",
            ),
            Outcome::Deny if is_outage => (
                "This cannot be done right now, and has not been done.",
                "Tell the customer to try again later.",
            ),
            Outcome::Deny => (
                "This is not allowed, and has not been done.",
                "Do not look for a way around this. If the call cannot be corrected, tell the customer.",
            ),
        };
        let mut lines = vec![start.to_owned()];
        for reason in self.findings.iter().flat_map(reasons) {
            let line = format!("- {}", printable(&reason));
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        lines.push(end.to_owned());
        lines.join("\n")
    }
}

fn reasons(finding: &Finding) -> Vec<String> {
    let mut reasons = Vec::new();
    match finding.cause.as_str() {
        // Here `because` is an approver's note.
        "refused" => return vec!["A member of staff has declined it.".to_owned()],
        // These are about the call's own arguments, which the model can correct.
        "invalid_request" | "screenContent" | "styleGate" => reasons.push(finding.message.clone()),
        _ => {}
    }
    reasons.extend(finding.because.clone());
    reasons.extend(finding.retry_after.map(|seconds| format!("It can be tried again in {seconds} seconds.")));
    reasons
}
