//! An explanation in words.

use super::{Defeat, Explanation};
use crate::format::records::Pattern;
use crate::{Decision, Modality, Norm, Quoted, Reason, Request, printable};

/// A longer list of norms is cut, with a count of the rest.
const MOST_NORMS: usize = 10;
/// A longer path shows only its ends.
const LONGEST_PATH: usize = 8;

impl<'a> Explanation<'a> {
    /// Tells a person why `request`, the one that was explained, got its verdict.
    /// The first line is the verdict. Control characters are escaped, so the text is safe for a terminal.
    pub fn describe(&self, request: &Request<'_>) -> String {
        let obligatory = if self.verdict.is_obligatory() { ", and obligatory" } else { "" };
        let layer = self.layer.map(|layer| format!(" in layer `{layer}`")).unwrap_or_default();
        let mut lines =
            vec![format!("{}{obligatory}{layer}", self.verdict), format!("  {}", self.summary(request))];

        let winning = self.winning.iter().map(|norm| (norm, None));
        self.list(&mut lines, "winning", winning, request);
        let defeated = self.defeated.iter().map(|defeat| {
            let how = self.how_beaten(&defeat.norm, &defeat.by, defeat.reason);
            (&defeat.norm, Some(format!("loses to {}: {how}", place(&defeat.by))))
        });
        self.list(&mut lines, "defeated", defeated, request);
        self.list(&mut lines, "conflicting", self.conflicting.iter().map(|norm| (norm, None)), request);
        if !self.checks.is_empty() {
            lines.extend([String::new(), "checks:".to_owned()]);
        }
        for check in self.checks.iter().take(MOST_NORMS) {
            lines.push(format!("  {}:{}  {check}", check.file(), check.line()));
        }
        if !self.doubts.is_empty() {
            lines.extend([String::new(), "in doubt:".to_owned()]);
        }
        for doubt in self.doubts.iter().take(MOST_NORMS) {
            lines.push(format!("  {} {}", doubt.value, doubt.problem));
            lines.extend(doubt.norm.map(|norm| format!("    tested by {}  {norm}", place(&norm))));
        }
        if !self.needs.is_empty() {
            lines.extend([String::new(), "needs:".to_owned()]);
        }
        for need in self.needs.iter().take(MOST_NORMS) {
            lines.push(format!("  the record `{}` in `{}`", need.key, need.table));
        }
        if let Some(remedy) = self.remedy(request) {
            lines.extend([String::new(), format!("to settle it: {remedy}")]);
        }
        lines.iter().map(|line| format!("{}\n", printable(line))).collect()
    }

    fn evidence_for(&self, norm: &Norm<'a>) -> impl Iterator<Item = String> {
        let own = self.evidence.iter().filter(move |evidence| evidence.norm == *norm);
        own.map(|evidence| format!("    found {}", evidence.text))
    }

    fn list<'list>(
        &self,
        lines: &mut Vec<String>,
        heading: &str,
        norms: impl ExactSizeIterator<Item = (&'list Norm<'a>, Option<String>)>,
        request: &Request<'_>,
    ) where
        'a: 'list,
    {
        let count = norms.len();
        if count > 0 {
            lines.extend([String::new(), format!("{heading}:")]);
        }
        for (norm, fate) in norms.take(MOST_NORMS) {
            lines.push(format!("  {}  {norm}", place(norm)));
            for mut path in self.paths(norm, request) {
                if path.len() > LONGEST_PATH {
                    path.splice(LONGEST_PATH / 2..path.len() - LONGEST_PATH / 2 + 1, ["…"]);
                }
                lines.push(format!("    through {}", path.join(" → ")));
            }
            lines.extend(self.evidence_for(norm));
            if !self.is_certain(norm) {
                lines.push("    it is only in doubt".to_owned());
            }
            let because =
                self.because(norm).map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
            lines.extend(because.map(|because| format!("    because: {because}")));
            lines.extend(fate.map(|fate| format!("    {fate}")));
        }
        if count > MOST_NORMS {
            lines.push(format!("  and {} more", count - MOST_NORMS));
        }
    }

    fn summary(&self, request: &Request<'_>) -> String {
        let action = request.action();
        let (winner, loser) = match self.verdict.decision {
            Decision::Permitted => ("permission", "prohibition"),
            _ => ("prohibition", "permission"),
        };
        match self.verdict.reason {
            Reason::Override | Reason::Testimony | Reason::Specificity | Reason::Prevalence => {
                match self.defeated.as_slice() {
                    [only] => self.sole_defeat(only, winner, loser),
                    _ => format!("a {winner} wins against each {loser} that applies"),
                }
            }
            Reason::Uncontested => format!("a {winner} applies, and no {loser} does"),
            Reason::MoralAxiom => "an axiom applies, and an axiom has no exceptions".to_owned(),
            Reason::ClosedWorld => {
                format!("`{action}` is a declared action, and no rule allows this request")
            }
            Reason::NoApplicableNorm => format!("no rule applies, and `{action}` is not a declared action"),
            Reason::ContradictoryAxioms => "one axiom allows this, and another forbids it".to_owned(),
            Reason::UnresolvedConflict => "a permission and a prohibition apply, and neither wins".to_owned(),
            Reason::IncompleteRequest => "the verdict depends on a value that cannot be tested".to_owned(),
            Reason::TooManySteps => "the conditions take too many steps for this request".to_owned(),
            Reason::InvalidRequest => "the request cannot be read".to_owned(),
            Reason::CheckRequired => "the rules permit this, and a check must pass first".to_owned(),
        }
    }

    fn sole_defeat(&self, defeat: &Defeat<'a>, winner: &str, loser: &str) -> String {
        match defeat.reason {
            Reason::Override => format!("the {winner} overrides the {loser}"),
            Reason::Specificity if self.is_for_narrower_role(&defeat.by, &defeat.norm) => format!(
                "the rule for {} is more specific than the rule for {}",
                self.role(&defeat.by),
                self.role(&defeat.norm)
            ),
            Reason::Specificity => format!("the {winner} is more specific than the {loser}"),
            Reason::Prevalence => format!("the {winner}'s code outranks the {loser}'s"),
            _ => format!("the {winner} wins against the {loser}"),
        }
    }

    fn role(&self, norm: &Norm<'a>) -> String {
        match Pattern::from_word(norm.record.agent) {
            name @ Pattern::Name(_) => self.bundle.show(name).to_string(),
            _ => "everyone".to_owned(),
        }
    }

    fn is_for_narrower_role(&self, winner: &Norm<'a>, loser: &Norm<'a>) -> bool {
        let depth = |norm: &Norm<'a>| self.bundle.contender(norm.index() as u32, self.vocabulary).depth;
        depth(winner) > depth(loser)
    }

    fn how_beaten(&self, loser: &Norm<'a>, winner: &Norm<'a>, reason: Reason) -> String {
        let is_ban = winner.modality() == Modality::Forbidden;
        match reason {
            Reason::Override => "it is overridden".to_owned(),
            Reason::Testimony if is_ban => "it is not a later exception to that prohibition".to_owned(),
            Reason::Testimony => "that is a later exception to it".to_owned(),
            Reason::Specificity if self.is_for_narrower_role(winner, loser) => {
                "that rule is for a more specific role".to_owned()
            }
            Reason::Specificity => "that is a more specific rule of the same code".to_owned(),
            Reason::Prevalence => format!("{} outranks {}", code(winner), code(loser)),
            _ => "that is an axiom".to_owned(),
        }
    }

    /// What would turn an UNDECIDABLE into an answer.
    pub fn remedy(&self, request: &Request<'_>) -> Option<String> {
        Some(match self.verdict.reason {
            Reason::NoApplicableNorm => format!(
                "write a rule that covers this request, or declare the action with `(isa {} ActionType)` \
                 so that it is forbidden unless allowed",
                Quoted(request.action())
            ),
            Reason::ContradictoryAxioms => {
                "for the prohibition to win, write the permission with `-WRT` and a code; or narrow one"
                    .to_owned()
            }
            Reason::UnresolvedConflict => {
                let is_ban = |norm: &&Norm<'a>| norm.modality() == Modality::Forbidden;
                let ban = self.conflicting.iter().find(is_ban)?;
                let allowance = self.conflicting.iter().find(|norm| !is_ban(norm))?;
                let by_hand = "give one rule an `:id` and the other `:overrides`, or narrow one of them";
                match (ban.code(), allowance.code()) {
                    (Some(first), Some(second)) if first != second => format!(
                        "rank the codes, as in `(codePrevalence {} {})`, or {by_hand}",
                        Quoted(first),
                        Quoted(second)
                    ),
                    (None, None) => format!("order their times with `before`, or {by_hand}"),
                    _ => by_hand.to_owned(),
                }
            }
            Reason::IncompleteRequest if !self.needs.is_empty() => {
                "ask again with those records under `lookups`".to_owned()
            }
            Reason::IncompleteRequest => {
                let mut values: Vec<&str> = self.doubts.iter().map(|doubt| doubt.value.as_str()).collect();
                values.sort_unstable();
                values.dedup();
                values.truncate(MOST_NORMS);
                format!("ask again with a value that the rules can test for {}", values.join(" and "))
            }
            Reason::TooManySteps => "make the request's lists and texts shorter".to_owned(),
            Reason::InvalidRequest => "give the arguments all by position or all by name".to_owned(),
            Reason::CheckRequired => "send the request through a guard, which carries out checks".to_owned(),
            _ => return None,
        })
    }
}

fn place(norm: &Norm<'_>) -> String {
    format!("{}:{}", norm.file(), norm.line())
}

fn code(norm: &Norm<'_>) -> String {
    norm.code().map_or("the code of dated rules".to_owned(), |code| format!("`{code}`"))
}
