//! Allowances and prohibitions that tie, and axioms that contradict each other.

use std::collections::{BTreeMap, BTreeSet};

use ddic_engine::{Modality, Norm, Quoted, Reason, Request};
use foldhash::HashSet;
use meld_compile::MAX_DIAGNOSTICS;
use meld_compile::program::{Expr, Operator};
use meld_syntax::Diagnostic;

use crate::allow::Allowed;
use crate::space::{Gap, Member, Region, Space, Visitor, walk};
use crate::{Finding, Rules};

/// With more pairs than this for each norm, it is cheaper to split a region than to look at its pairs.
const PAIRS_PER_NORM: usize = 16;
/// Among more norms than this, nobody looks for one that settles a whole region.
const FEW_NORMS: usize = 64;

pub(crate) fn find<'a>(rules: &Rules<'a>, space: &Space<'a>, allowed: &Allowed<'_>) -> Vec<Finding> {
    let (found, suspects, findings) = Default::default();
    let mut search = Search { rules, allowed, found, suspects, findings };
    let gaps = walk(space, &mut search);
    search.report_suspects();
    let mut findings = search.findings;
    let is_cut_short = findings.len() >= MAX_DIAGNOSTICS;
    let unfinished = gaps.iter().find(|(gap, _)| *gap == Gap::Size).map(|(_, action)| action.as_str());
    let message = match unfinished {
        _ if is_cut_short => format!("the search for conflicts stopped after {MAX_DIAGNOSTICS}"),
        Some("") => "the rules are too tangled to be searched for conflicts".to_owned(),
        Some(action) => format!("the search for conflicts was cut short, first at the action `{action}`"),
        None => return findings,
    };
    if let Some(span) =
        rules.program.norms.first().map(|norm| norm.span).filter(|&span| !allowed.silences(span, UNFINISHED))
    {
        let warning = Diagnostic::warning(UNFINISHED, span, message).label(span, "this is the first rule");
        findings.push(warning.help("there may be more conflicts than are shown").into());
    }
    findings
}

const UNFINISHED: &str = "analysis-incomplete";

struct Search<'a, 'run> {
    rules: &'run Rules<'a>,
    allowed: &'run Allowed<'run>,
    /// The pairs that have a witness, by the engine's index.
    found: HashSet<(usize, usize)>,
    /// The pairs that tie unless an opaque condition keeps them apart, or settles the request.
    suspects: BTreeSet<(Norm<'a>, Norm<'a>)>,
    findings: Vec<Finding>,
}

impl<'a> Visitor<'a> for Search<'a, '_> {
    const WITH_ROLES: bool = false;
    const WORK: (usize, usize) = (500_000, 1_000);

    /// A tie among norms in doubt is also one among those beyond doubt, so only those count.
    fn wants(&mut self, region: &Region<'a, '_>) -> bool {
        if self.findings.len() >= MAX_DIAGNOSTICS {
            return false;
        }
        // Only norms of one layer and one rank can tie.
        let mut groups: BTreeMap<(u32, bool, u32), [Vec<Norm<'a>>; 2]> = BTreeMap::new();
        for rule in
            region.members.iter().filter(|member| !member.is_doubtful).map(|member| region.rule(member))
        {
            let Some(norm) = rule.norm else { continue };
            let rank = self.rules.program.codes
                [self.rules.program.norms[self.rules.place(&norm)].code as usize]
                .rank;
            groups.entry((rule.target.layer, norm.is_axiom(), rank)).or_default()[usize::from(rule.is_ban())]
                .push(norm);
        }
        groups.iter().any(|(&(layer, ..), [allowances, bans])| {
            if allowances.len() * bans.len() > PAIRS_PER_NORM * region.members.len() {
                return true;
            }
            let is_open = |allowance: &Norm<'a>| {
                bans.iter().any(|ban| self.is_open(region, allowance, ban))
                    && !is_moot(region, layer, allowance)
            };
            allowances.iter().any(is_open)
        })
    }

    fn visit(&mut self, region: &Region<'a, '_>) {
        for request in region.requests(false) {
            let reason = self.rules.bundle.decide(&request).reason();
            let is_tie = matches!(reason, Reason::UnresolvedConflict | Reason::ContradictoryAxioms);
            let is_unsettled = is_tie || reason == Reason::IncompleteRequest;
            let mut demands = region.members.iter().map(|member| &member.demands);
            if demands.any(|demands| demands.is_guessed || demands.reads_facts && is_unsettled) {
                self.suspect(region, &request);
            }
            if !is_tie {
                continue;
            }
            let mut conflicting = self.rules.bundle.explain(&request).conflicting;
            conflicting.retain(|norm| norm.applies_to(&request) == Some(true));
            let (bans, allowances): (Vec<_>, Vec<_>) =
                conflicting.into_iter().partition(|norm| norm.modality() == Modality::Forbidden);
            for allowance in &allowances {
                for ban in bans.iter().filter(|ban| allowance.ties(ban)) {
                    if self.findings.len() < MAX_DIAGNOSTICS
                        && self.found.insert((allowance.index(), ban.index()))
                    {
                        self.report(allowance, ban, &request);
                    }
                }
            }
        }
    }
}

/// Whether, throughout the region, a third norm keeps any tie of `allowance` from mattering.
fn is_moot<'a>(region: &Region<'a, '_>, layer: u32, allowance: &Norm<'a>) -> bool {
    let in_layer = || {
        let norms = region.members.iter().filter_map(|member| Some((member, region.rule(member).norm?)));
        norms.filter(|(member, _)| region.rule(member).target.layer == layer)
    };
    let settles = |(member, norm): (&Member<'a>, Norm<'a>)| {
        let wins = match region.rule(member).is_ban() {
            true => norm.beats(allowance).is_some(),
            false => {
                in_layer().all(|(other, ban)| !region.rule(other).is_ban() || norm.beats(&ban).is_some())
            }
        };
        wins && region.always_applies(member)
    };
    region.members.len() <= FEW_NORMS && in_layer().any(settles)
}

/// Whether one test is written as the denial of the other.
fn denies(one: &Expr, other: &Expr) -> bool {
    use Operator::{AtLeast, AtMost, Equal, Greater, Less, Not, Unequal};
    match (one.as_call(), other.as_call()) {
        (Some((Not, [denied])), _) => denied == other,
        (Some((first, these)), Some((second, those))) => {
            these == those
                && [(Equal, Unequal), (Less, AtLeast), (Greater, AtMost)].contains(&(first, second))
        }
        _ => false,
    }
}

impl<'a> Search<'a, '_> {
    /// Whether the two tie, and a witness is still worth looking for.
    fn is_open(&self, region: &Region<'a, '_>, allowance: &Norm<'a>, ban: &Norm<'a>) -> bool {
        // No request that is tried makes a norm about the history apply beyond doubt.
        let reads_facts = |norm: &Norm<'a>| region.space.rules[self.rules.place(norm)].demands.reads_facts;
        allowance.ties(ban)
            && !self.found.contains(&(allowance.index(), ban.index()))
            && !((reads_facts(allowance) || reads_facts(ban)) && self.suspects.contains(&(*allowance, *ban)))
            && !self.exclude_each_other(allowance, ban)
    }

    fn exclude_each_other(&self, one: &Norm<'a>, other: &Norm<'a>) -> bool {
        let program = self.rules.program;
        let tests = |norm: &Norm<'a>| program.conditions_of(&program.norms[self.rules.place(norm)].target);
        tests(one).any(|one| tests(other).any(|other| denies(one, other) || denies(other, one)))
    }

    /// Notes the pairs that would tie here, if the opaque conditions came out so.
    fn suspect(&mut self, region: &Region<'a, '_>, request: &Request<'_>) {
        let rules =
            region.members.iter().filter(|member| !member.is_doubtful).map(|member| region.rule(member));
        let rules = rules.filter_map(|rule| Some((rule, rule.norm?)));
        let (bans, allowances): (Vec<_>, Vec<_>) = rules
            .filter(|(rule, norm)| rule.demands.is_opaque || norm.applies_to(request) == Some(true))
            .partition(|(rule, _)| rule.is_ban());
        for (rule, allowance) in allowances {
            for &(_, ban) in &bans {
                if self.suspects.len() < MAX_DIAGNOSTICS
                    && self.is_open(region, &allowance, &ban)
                    && !is_moot(region, rule.target.layer, &allowance)
                {
                    self.suspects.insert((allowance, ban));
                }
            }
        }
    }

    fn report_suspects(&mut self) {
        const CODE: &str = "possible-conflict";
        for (allowance, ban) in &self.suspects {
            let [allowing, banning] = [allowance, ban].map(|norm| self.rules.span(norm));
            let is_silenced =
                |code: &str| [allowing, banning].iter().any(|&it| self.allowed.silences(it, code));
            if self.found.contains(&(allowance.index(), ban.index()))
                || is_silenced(CODE)
                || is_silenced(code_of_tie(allowance))
            {
                continue;
            }
            let message =
                "neither rule wins if both apply, and the analysis cannot tell whether that can happen";
            let warning =
                Diagnostic::warning(CODE, if allowance > ban { allowing } else { banning }, message)
                    .label(allowing, "this allows it")
                    .label(banning, "this forbids it");
            self.findings.push(warning.help(ways_out(allowance, ban)).into());
        }
    }

    fn report(&mut self, allowance: &Norm<'a>, ban: &Norm<'a>, request: &Request<'_>) {
        let [allowing, banning] = [allowance, ban].map(|norm| self.rules.span(norm));
        let code = code_of_tie(allowance);
        let message = match allowance.is_axiom() {
            true => format!("two axioms contradict each other for `{request}`"),
            false => format!("neither rule wins for `{request}`"),
        };
        if self.allowed.silences(allowing, code) || self.allowed.silences(banning, code) {
            return;
        }
        let later = if allowance > ban { allowing } else { banning };
        let diagnostic = Diagnostic::warning(code, later, message)
            .label(allowing, "this allows it")
            .label(banning, "this forbids it")
            .help(ways_out(allowance, ban));
        self.findings.push(Finding { diagnostic, witness: Some(request.clone().into_owned()) });
    }
}

fn code_of_tie(allowance: &Norm<'_>) -> &'static str {
    if allowance.is_axiom() { "contradictory-axioms" } else { "unresolved-conflict" }
}

fn ways_out(allowance: &Norm<'_>, ban: &Norm<'_>) -> String {
    let first = match (ban.code(), allowance.code()) {
        _ if allowance.is_axiom() => {
            return "for the prohibition to win, write the permission with `-WRT` and a code; or narrow one"
                .to_owned();
        }
        (Some(one), Some(other)) if one != other => {
            format!("rank the codes, as in `(codePrevalence {} {})`", Quoted(one), Quoted(other))
        }
        (Some(_), Some(_)) => "put them in two codes and rank those with `codePrevalence`".to_owned(),
        (None, None) => "give them times that `before` orders".to_owned(),
        (Some(code), None) | (None, Some(code)) => {
            format!("rank the code, as in `(codePrevalence {})`", Quoted(code))
        }
    };
    format!("{first}; or give one an `:id`, and the other `:overrides`; or narrow one")
}
