//! Carrying out the checks that need no store, and noting what the others ask.

use ddic_engine::{Check, CheckKind, Evaluation, Explanation, Request, StyleMode};

use super::{Call, Severity, content};
use crate::charge::{Charge, Charges};
use crate::judgement::note;
use crate::objection::{CheckResult, Objection, Source};

impl<'rules> Call<'rules> {
    pub(super) fn checks(
        &mut self,
        evaluation: &Evaluation<'rules, '_>,
        explanation: &Explanation<'rules>,
        request: &Request<'_>,
    ) -> Severity {
        let (mut severity, mut charges) = (Severity::Plain, Charges::default());
        for check in &explanation.checks {
            // A screen or a gate reads the arguments, and these are new.
            let is_done = !matches!(check.kind(), CheckKind::Screen { .. } | CheckKind::Style { .. })
                && self.carried_out.contains(check);
            if !is_done {
                let source = Source::of(check, explanation, self.rules.screened_kinds());
                severity = severity.max(self.check((check, source), evaluation, request, &mut charges));
            }
        }
        self.charges.add_effect(charges);
        severity
    }

    fn check(
        &mut self,
        (check, source): (&Check<'rules>, Source),
        evaluation: &Evaluation<'rules, '_>,
        request: &Request<'_>,
        charges: &mut Charges<'rules>,
    ) -> Severity {
        let objection = |result: CheckResult| Objection::Check(source.clone(), result);
        let mut found = Vec::new();
        let (objections, severity) = match check.kind() {
            CheckKind::Approval => {
                found.push(CheckResult::NeedsApproval(crate::unresolved::words(request).map(str::to_owned)));
                (&mut self.holds, Severity::Held)
            }
            CheckKind::Rate { .. } | CheckKind::Budget { .. } => {
                match Charge::of(check, evaluation, source.clone()) {
                    Ok(charge) => charges.add_check(check.key(), charge),
                    Err(result) => found.push(result),
                }
                (&mut self.denials, Severity::Refused)
            }
            CheckKind::Screen { kinds } => {
                self.screened.extend(kinds);
                self.screened.sort_unstable();
                self.screened.dedup();
                self.subjects(check, request, |subject| content::screen(kinds, subject, &mut found));
                (&mut self.denials, Severity::Refused)
            }
            CheckKind::Style { profiles, mode, .. } => {
                let mut skipped = Vec::new();
                self.subjects(check, request, |subject| {
                    content::measure(profiles, subject, &mut found, &mut skipped)
                });
                skipped.into_iter().for_each(|result| note(&mut self.notes, objection(result)));
                match mode {
                    StyleMode::Warn => (&mut self.notes, Severity::Checked),
                    StyleMode::Approval => (&mut self.holds, Severity::Held),
                    StyleMode::Deny => (&mut self.style_denials, Severity::Held),
                }
            }
            _ => {
                found.push(CheckResult::Unsupported);
                (&mut self.denials, Severity::Refused)
            }
        };
        let severity = if found.is_empty() { Severity::Checked } else { severity };
        found.into_iter().for_each(|result| note(objections, objection(result)));
        if severity == Severity::Held && !self.holding_checks.contains(check) {
            self.holding_checks.push(*check);
        }
        severity
    }

    /// Shows `read` the requests whose arguments a check must read now.
    fn subjects(&mut self, check: &Check<'rules>, effect: &Request<'_>, mut read: impl FnMut(&Request<'_>)) {
        read(effect);
        if !self.read_tool.insert(check.index()) {
            return;
        }
        if self.is_composite {
            read(&self.identity.tool);
        }
        if let Some(answers) = &self.answers {
            read(answers);
        }
    }
}
