//! Which requests get another verdict from new rules.

mod edits;
mod safeguards;
mod writer;

use std::collections::BTreeMap;

use ddic_engine::{Decision, Explanation, Norm, Reason, Request, Value};
use meld_compile::program::Table;

use crate::Rules;
use crate::space::{Gap, Region, Rule, Space, Visitor, walk};
use edits::Edits;
use writer::Writer;

const MOST_CHANGES: usize = 1_000;
/// Among more norms than this, nobody looks for one that settles a whole region.
const FEW_NORMS: usize = 128;

/// How new rules differ from old ones.
#[derive(Debug)]
pub struct Diff<'a> {
    /// An example of each kind of change, newly permitted first.
    pub changes: Vec<Change<'a>>,
    /// The checks and plan constraints that are gone or may be weaker, each with its old place.
    pub weakened: Vec<String>,
    /// Where changes may have been missed.
    pub uncertainties: Vec<String>,
    /// Whether the edits are all of a kind that cannot permit more, whatever was missed.
    only_tightens: bool,
}

/// A request, and its two verdicts.
#[derive(Debug)]
pub struct Change<'a> {
    /// The example.
    pub request: Request<'static>,
    /// What the old rules say.
    pub before: Explanation<'a>,
    /// What the new rules say.
    pub after: Explanation<'a>,
}

/// How far a verdict is from letting an agent act. A matching check leaves the guard to say yes.
fn strictness(explanation: &Explanation<'_>) -> (Decision, Decision) {
    (explanation.before_checks.decision(), explanation.verdict.decision())
}

impl Change<'_> {
    /// Whether the request is newly permitted, with checks or without.
    pub fn is_newly_permitted(&self) -> bool {
        self.after.before_checks.is_permitted() && strictness(&self.after) < strictness(&self.before)
    }

    /// Whether it is newly permitted, or no longer forbidden so that a person could approve it. A request that
    /// has only become incomplete is not counted.
    pub fn widens(&self) -> bool {
        strictness(&self.after) < strictness(&self.before)
            && self.after.verdict.reason() != Reason::IncompleteRequest
    }
}

impl Diff<'_> {
    /// Whether the new rules let more through, or may do so for all that is known.
    pub fn may_widen(&self) -> bool {
        self.changes.iter().any(Change::widens)
            || !self.weakened.is_empty()
            || !self.uncertainties.is_empty() && !self.only_tightens
    }
}

impl<'a> Rules<'a> {
    /// Compares these rules with `new` ones.
    pub fn diff(&self, new: &Rules<'a>) -> Diff<'a> {
        let sides = [self, new];
        let space = Space::new(&sides);
        let writers = Writer::pair(sides.map(|side| side.program));
        let mut search = Search { sides, edits: Edits::new(sides, &writers, &space), found: BTreeMap::new() };
        let mut gaps = walk(&space, &mut search);
        // Of the opaque conditions, each edited one is named, or else the first that the walk met.
        let is_opaque = |rule: usize| space.rules[rule].demands.is_opaque;
        let met = gaps.extract_if(.., |(gap, _)| matches!(*gap, Gap::Condition(rule) if is_opaque(rule)));
        let mut met: Vec<(Gap, String)> = met.collect();
        let edited = (0..space.rules.len()).filter(|&rule| search.edits.is_changed[rule] && is_opaque(rule));
        let edited: Vec<(Gap, String)> = edited.map(|rule| (Gap::Condition(rule), String::new())).collect();
        met.truncate(usize::from(edited.is_empty()));
        let gaps = [edited, met, gaps].concat();
        let uncertainties: Table<String> = gaps.iter().map(|gap| describe(gap, &space, sides)).collect();
        let mut uncertainties: Vec<String> = uncertainties.into_iter().collect();
        if search.found.len() >= MOST_CHANGES {
            uncertainties.push(format!("the search stopped after {MOST_CHANGES} kinds of change"));
        }

        // Taking an allowance away can make its layer abstain, and so leave the word to a laxer one.
        let has_layers = sides.iter().any(|side| side.rule_base.layers.len() > 1);
        let mut changed =
            space.rules.iter().zip(&search.edits.is_changed).filter(|&(_, &is_changed)| is_changed);
        let only_tightens = search.edits.is_vocabulary_same
            && changed
                .all(|(rule, _)| if rule.side == 1 { rule.is_ban() } else { !rule.is_ban() && !has_layers });
        let weakened = safeguards::weakened(sides, &writers, &search.edits, &space.names);
        Diff { changes: search.into_changes(), weakened, uncertainties, only_tightens }
    }
}

fn describe((gap, action): &(Gap, String), space: &Space<'_>, sides: [&Rules<'_>; 2]) -> String {
    let subject = if action.is_empty() { "actions".to_owned() } else { format!("`{action}`") };
    match *gap {
        Gap::Size => format!("there are too many kinds of request to try them all, first for {subject}"),
        Gap::Patterns => {
            format!("the globs and regular expressions cannot all be compared, first for {subject}")
        }
        Gap::Parameters => {
            format!("parameters have changed, and not all requests by name were tried, first for {subject}")
        }
        Gap::Roles => format!("not every set of extra roles was tried, first for {subject}"),
        Gap::Condition(rule) => {
            let Rule { side, span, demands, .. } = &space.rules[rule];
            let source = sides[*side].rule_base.sources.get(span.file);
            let cause = if demands.reads_facts {
                "reads earlier calls, records, the session or the time; none were tried"
            } else if demands.is_opaque {
                "computes a value or uses a definition; only some requests were tried"
            } else {
                "compares two values of the request, or whole lists; only some were tried"
            };
            format!("the condition at {}:{} {cause}", source.path(), source.line(span.start))
        }
    }
}

/// The verdicts and the action of a change.
type Kind = ([(Decision, Decision); 2], bool, String);
/// How unusual its request is, and for a plain one the norms that decide it before and after.
type Variety<'a> = (u8, [Option<Norm<'a>>; 2]);

struct Search<'a, 'run> {
    sides: [&'run Rules<'a>; 2],
    edits: Edits,
    found: BTreeMap<(Kind, Variety<'a>), Change<'a>>,
}

impl<'a> Search<'a, '_> {
    /// An unusual request is shown only where no plainer one changes in the same way.
    fn into_changes(self) -> Vec<Change<'a>> {
        let mut plainest: BTreeMap<Kind, u8> = BTreeMap::new();
        let mut changes: Vec<(u8, Change<'a>)> = Vec::new();
        for ((kind, (oddness, _)), change) in self.found {
            if *plainest.entry(kind).or_insert(oddness) == oddness {
                changes.push((oddness, change));
            }
        }
        changes.sort_by_key(|(oddness, change)| (!change.is_newly_permitted(), !change.widens(), *oddness));
        changes.into_iter().map(|(_, change)| change).collect()
    }

    fn is_redeclared(&self, region: &Region<'a, '_>) -> bool {
        let action = region.texts().next().and_then(|action| region.space.names.find(action));
        action.is_some_and(|action| self.edits.is_redeclared(action))
    }
}

/// Whether a ban of one side applies throughout the region, and beats every allowance of its layer there.
fn is_forbidden<'a>(region: &Region<'a, '_>, side: usize) -> bool {
    let rules = || {
        region
            .members
            .iter()
            .map(|member| (member, region.rule(member)))
            .filter(|(_, rule)| rule.side == side)
    };
    rules().filter(|(member, ban)| ban.is_ban() && region.open(member).is_empty()).any(|(member, ban)| {
        let mut allowances =
            rules().filter(|(_, rule)| !rule.is_ban() && rule.target.layer == ban.target.layer);
        allowances.all(|(_, allowance)| {
            ban.norm.zip(allowance.norm).is_some_and(|(ban, other)| ban.beats(&other).is_some())
        }) && region.always_applies(member)
    })
}

fn has_null(value: &Value<'_>) -> bool {
    match value {
        Value::Null => true,
        Value::List(items) => items.iter().any(has_null),
        _ => false,
    }
}

impl<'a> Visitor<'a> for Search<'a, '_> {
    const WITH_ROLES: bool = true;
    const WORK: (usize, usize) = (5_000_000, 2_000);

    fn wants(&mut self, region: &Region<'a, '_>) -> bool {
        if self.found.len() >= MOST_CHANGES {
            return false;
        }
        if !region.has_action() && !self.edits.is_vocabulary_same || self.is_redeclared(region) {
            return true;
        }
        let mut chosen = region.texts().filter_map(|text| region.space.names.find(text));
        let may_differ = chosen.any(|name| self.edits.has_moved(name))
            || region.members.iter().any(|member| {
                self.edits.is_changed[member.rule]
                    || region.open(member).iter().any(|demand| self.edits.may_differ(demand))
            });
        may_differ
            && !(region.members.len() <= FEW_NORMS && is_forbidden(region, 0) && is_forbidden(region, 1))
    }

    fn visit(&mut self, region: &Region<'a, '_>) {
        for request in region.requests(self.is_redeclared(region)) {
            let verdicts = self.sides.map(|side| side.bundle.decide(&request));
            if verdicts[0] == verdicts[1] {
                continue;
            }
            let [before, after] = self.sides.map(|side| side.bundle.explain(&request));
            if strictness(&before) == strictness(&after) {
                continue;
            }
            let is_malformed = !before.doubts.is_empty()
                || !after.doubts.is_empty()
                || request.arguments().iter().any(has_null);
            let oddness = 2 * u8::from(is_malformed) + u8::from(!request.roles().is_empty());
            let deciding =
                [&before, &after].map(|side| side.winning.first().or(side.conflicting.first()).copied());
            let change = Change { request: request.into_owned(), before, after };
            let verdicts = [&change.before, &change.after].map(strictness);
            let kind = (verdicts, change.widens(), change.request.action().to_owned());
            self.found
                .entry((kind, (oddness, if oddness == 0 { deciding } else { [None; 2] })))
                .or_insert(change);
        }
    }
}
