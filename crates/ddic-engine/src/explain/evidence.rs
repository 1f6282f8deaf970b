//! The earlier calls and records behind a verdict, and the records that it still needs.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::Explanation;
use crate::decide::{EvalContext, Note};
use crate::facts::Need;
use crate::format::LOOKUPS;
use crate::format::records::Pattern;
use crate::{Decision, Evaluation, Norm};

/// So many calls and records are named for one norm.
const MAX_EVIDENCE: usize = 8;

/// An earlier call or a record that a norm's condition read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evidence<'a> {
    /// The norm.
    pub norm: Norm<'a>,
    /// What it read, such as ``earlier call 3 (`refund`, ok)``. The only value in it is the key of a record.
    pub text: String,
}

impl<'rules> Evaluation<'rules, '_> {
    /// Whether a time, a session, a history or a record could change the verdict, a check or a reason.
    #[doc(hidden)]
    pub fn depends_on_facts(&self) -> bool {
        let catalog = &self.bundle.catalog;
        let reads_facts = |norm: Norm<'rules>| {
            let entry = crate::Check::of(norm).filter(|_| norm.index() >= self.bundle.norm_count() as usize);
            let values = entry.into_iter().flat_map(|check| check.entry.values());
            let mut parts =
                values.chain(self.bundle.reason_of(&norm)).flat_map(|it| it.walk(&catalog.definitions));
            parts.any(|part| part.reads_facts())
        };
        self.has_read_facts
            || self.bundle.computes()
                && self.matches.iter().any(|found| reads_facts(self.bundle.norm(found.index)))
    }

    /// Whether knowing more could change the decision, or which checks apply.
    #[doc(hidden)]
    pub fn is_open(&self) -> bool {
        match self.before_checks().decision() {
            Decision::Forbidden => self.may_yet_abstain(),
            Decision::Undecidable => self.matches.iter().any(|found| found.in_doubt),
            Decision::Permitted => {
                self.matches.iter().any(|found| found.in_doubt && found.run.is_for_checks())
            }
        }
    }

    /// The records that could settle the verdict or a check, or that a cost, a key or a reason reads.
    /// With these there may be more.
    #[doc(hidden)]
    pub fn needs(&self) -> Vec<Need> {
        let (notes, bundle, decision) =
            (RefCell::new(Vec::new()), self.bundle, self.before_checks().decision());
        let context =
            EvalContext::new(bundle, &self.request).filter(|_| bundle.image.features & LOOKUPS != 0);
        let Some(mut context) = context else { return Vec::new() };
        context.notes = Some(&notes);
        let mut needs: BTreeSet<Need> = BTreeSet::new();
        let mut collect = |context: &EvalContext<'_>| {
            context.forget_uses();
            needs.extend(notes.take().into_iter().filter_map(|note| match note {
                Note::Record { table, key, exists: None } => Some(Need { table, key }),
                _ => None,
            }));
            needs.is_empty()
        };
        let may_abstain = self.may_yet_abstain();
        for found in self.matches.iter().filter(|found| found.in_doubt) {
            let is_open = if found.run.is_for_checks() { Decision::Permitted } else { Decision::Undecidable };
            let may_abstain = may_abstain && Some(found.run) == self.deciding_run();
            if decision == Decision::Undecidable || decision == is_open || may_abstain {
                context.set_vocabulary(found.run.vocabulary());
                context.applies(&bundle.norm(found.index).record);
                collect(&context);
            }
        }
        // Until then it is open which rules apply.
        if collect(&context) {
            for check in self.checks().filter(|_| decision != Decision::Forbidden) {
                context.set_vocabulary(check.norm.vocabularies().start);
                check.entry.values().for_each(|value| _ = context.key_of(value));
                context.reason(&check.norm);
                collect(&context);
            }
            context.set_vocabulary(self.scope().vocabulary);
            for found in self.deciding_matches().iter().filter(|_| decision != Decision::Permitted) {
                if !found.in_doubt && found.side() == crate::decide::Side::Prohibition {
                    context.reason(&bundle.norm(found.index));
                    collect(&context);
                }
            }
        }
        needs.into_iter().collect()
    }

    /// Tests the norms that decide again, this time noting what they read.
    pub(super) fn evidence(&self, explanation: &Explanation<'rules>) -> Vec<Evidence<'rules>> {
        let (notes, mut evidence) = (RefCell::new(Vec::new()), Vec::new());
        let Some(mut context) = EvalContext::new(self.bundle, &self.request) else { return evidence };
        context.set_vocabulary(explanation.vocabulary);
        context.notes = Some(&notes);
        let in_doubt = explanation.doubts.iter().flat_map(|doubt| &doubt.norm);
        let mut norms: Vec<&Norm<'rules>> =
            explanation.winning.iter().chain(&explanation.conflicting).chain(in_doubt).collect();
        norms.sort_unstable();
        norms.dedup();
        for &norm in norms {
            context.forget_uses();
            context.applies(&norm.record);
            let mut texts: Vec<String> = Vec::new();
            for note in notes.take() {
                let text = context.word_note(&note);
                if texts.len() < MAX_EVIDENCE && !texts.contains(&text) {
                    texts.push(text);
                }
            }
            evidence.extend(texts.into_iter().map(|text| Evidence { norm, text }));
        }
        evidence
    }
}

impl EvalContext<'_> {
    fn word_note(&self, note: &Note) -> String {
        match note {
            Note::Call(position) => self.name_call(*position),
            Note::Count(query, count, since) => {
                let query = self.bundle.catalog.queries.get(query.index());
                let action = self.bundle.show(query.map_or(Pattern::Any, |query| query.calls.action));
                let since =
                    since.map(|position| format!(" since {}", self.name_call(position))).unwrap_or_default();
                match count {
                    0 => format!("no matching call of `{action}`{since}"),
                    1 => format!("1 matching call of `{action}`{since}"),
                    _ => format!("{count} matching calls of `{action}`{since}"),
                }
            }
            Note::Record { table, key, exists: Some(true) } => format!("the record `{key}` in `{table}`"),
            Note::Record { table, key, exists: Some(false) } => format!("no record `{key}` in `{table}`"),
            Note::Record { table, key, exists: None } => {
                format!("nothing about the record `{key}` in `{table}`")
            }
        }
    }
}
