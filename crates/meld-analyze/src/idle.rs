//! Norms that add nothing: duplicates, and those that another norm always beats.

use ddic_engine::{Modality, Norm, Request, Value};
use foldhash::{HashMap, HashSet};
use meld_compile::MAX_DIAGNOSTICS;
use meld_compile::program::{self, Pattern};
use meld_syntax::Diagnostic;

use crate::allow::Allowed;
use crate::space::{FRESH, Space};
use crate::{Finding, Rules};

/// How many other norms are looked at, in all: so many, and so many more for each norm.
const WORK: (usize, usize) = (2_000_000, 200);

pub(crate) fn find<'a>(rules: &Rules<'a>, space: &Space<'a>, allowed: &Allowed<'_>) -> Vec<Finding> {
    let mut by_action: HashMap<Option<u32>, Vec<usize>> = HashMap::default();
    for (place, norm) in rules.program.norms.iter().enumerate() {
        by_action.entry(name_of(norm.target.action)).or_default().push(place);
    }
    let left = WORK.0 + WORK.1 * rules.norms.len();
    let mut search = Search { rules, space, by_action, usual_arguments: HashMap::default(), left };
    let beaten = (0..rules.norms.len()).filter_map(|place| search.beaten(place));
    let all = duplicates(rules).chain(beaten);
    all.filter(|found| !allowed.silences(found.diagnostic.span, found.diagnostic.code))
        .take(MAX_DIAGNOSTICS)
        .collect()
}

fn name_of(pattern: Pattern) -> Option<u32> {
    if let Pattern::Name(name) = pattern { Some(name) } else { None }
}

fn sorted<T: Clone + Ord>(items: Option<&Vec<T>>) -> Vec<T> {
    let mut items = items.cloned().unwrap_or_default();
    items.sort_unstable();
    items
}

fn duplicates<'a>(rules: &Rules<'a>) -> impl Iterator<Item = Finding> {
    let norms = &rules.program.norms;
    // Two norms that are alike, but of which one is overridden, fare differently.
    let overridden: HashSet<usize> = norms
        .iter()
        .flat_map(|norm| &norm.target.details)
        .flat_map(|details| &details.overrides)
        .map(|&at| at as usize)
        .collect();
    let mut first = HashMap::default();
    norms.iter().enumerate().filter(move |(place, _)| !overridden.contains(place)).filter_map(
        move |(place, norm)| {
            let details = norm.target.details.as_deref();
            let key = (
                (
                    norm.target.layer,
                    norm.modality,
                    norm.is_axiom,
                    norm.code,
                    norm.target.agent,
                    norm.target.action,
                    &norm.target.arguments,
                ),
                (details.and_then(|details| details.situation), details.and_then(|details| details.time)),
                (
                    sorted(details.map(|details| &details.conjuncts)),
                    sorted(details.map(|details| &details.overrides)),
                ),
            );
            let earlier =
                norms[Some(*first.entry(key).or_insert(place)).filter(|&first| first != place)?].span;
            let warning = Diagnostic::warning("duplicate-norm", norm.span, "this rule is stated twice")
                .label(earlier, "first here")
                .label(norm.span, "and again here");
            Some(warning.help("remove one, or change it to what you meant").into())
        },
    )
}

/// With one side, the space numbers names as the program does.
struct Search<'a, 'run> {
    rules: &'run Rules<'a>,
    space: &'run Space<'a>,
    /// Under `None` are the norms whose action is not a name.
    by_action: HashMap<Option<u32>, Vec<usize>>,
    usual_arguments: HashMap<Option<u32>, Vec<&'a str>>,
    left: usize,
}

impl<'a> Search<'a, '_> {
    fn beaten(&mut self, place: usize) -> Option<Finding> {
        if self.left == 0 {
            return None;
        }
        let (rules, norm) = (self.rules, self.rules.norms[place]);
        let written = &rules.program.norms[place];
        // Whatever applies wherever this norm does, applies to this request.
        let request = self.broadest_request(written);
        let others = rules.bundle.applicable(&request);
        self.left = self.left.saturating_sub(others.len());
        let is_ban = |norm: &Norm<'_>| norm.modality() == Modality::Forbidden;
        let opposing = others.iter().filter(|other| is_ban(other) != is_ban(&norm) && other.covers(&norm));
        for winner in opposing {
            let layer = rules.program.norms[rules.place(winner)].target.layer;
            let beats_it = winner.beats(&norm).is_some();
            let finding = if is_ban(&norm) {
                (beats_it
                    && (winner.is_axiom() || !self.meets(place, layer, |other| norm.beats(other).is_some())))
                .then_some(("never-wins", "this prohibition can never win"))
            } else {
                let is_obligation = norm.modality() == Modality::Obligatory;
                // A later layer may well take back a permission. That is what layers are for.
                let may_be_final = (beats_it || layer != written.target.layer)
                    && (is_obligation || layer < written.target.layer);
                let is_final = may_be_final
                    && !self.meets(place, layer, |other| !is_ban(other) && winner.beats(other).is_none());
                match (is_final, is_obligation) {
                    (true, true) => {
                        Some(("forbidden-obligation", "what this rule demands is always forbidden"))
                    }
                    _ => (is_final || beats_it).then_some(("never-wins", "this permission can never win")),
                }
            };
            if let Some((code, message)) = finding {
                let (loser, winning) = (rules.span(&norm), rules.span(winner));
                let diagnostic = Diagnostic::warning(code, loser, message)
                    .label(loser, "wherever this applies")
                    .label(winning, "this applies too, and wins")
                    .help(match (layer == written.target.layer, winner.is_axiom()) {
                        (false, _) => "no layer can lift another's prohibition; remove this rule, or narrow that one",
                        (_, true) => "an axiom has no exceptions; remove this rule, or narrow the axiom",
                        _ => "remove this rule, narrow the other, or let this one win by `:overrides` or by its code",
                    });
                let shows_it = norm.applies_to(&request) == Some(true);
                return Some(Finding { diagnostic, witness: shows_it.then(|| request.into_owned()) });
            }
        }
        None
    }

    /// Whether a norm of `layer` that passes `test` may apply together with the norm at `place`. Extra roles
    /// can bring any two agents together, so agents are not compared.
    fn meets(&mut self, place: usize, layer: u32, test: impl Fn(&Norm<'a>) -> bool) -> bool {
        let (norms, names) = (&self.rules.program.norms, &self.space.names);
        let overlapping =
            |pattern: Pattern| Some(names.all_above(names.below(name_of(pattern)?, false).keys().copied()));
        let arguments: Vec<_> =
            norms[place].target.arguments.iter().map(|&pattern| overlapping(pattern)).collect();
        let candidates: Vec<usize> = match overlapping(norms[place].target.action) {
            Some(actions) => {
                let keys = actions.keys().map(|&action| Some(action)).chain([None]);
                keys.filter_map(|key| self.by_action.get(&key)).flatten().copied().collect()
            }
            None => (0..norms.len()).collect(),
        };
        let work = candidates.len() + arguments.iter().flatten().map(|names| names.len()).sum::<usize>();
        self.left = self.left.saturating_sub(work);
        candidates.into_iter().any(|other| {
            let may_overlap = arguments.iter().zip(&norms[other].target.arguments).all(|(own, &pattern)| {
                own.as_ref().zip(name_of(pattern)).is_none_or(|(own, name)| own.contains_key(&name))
            });
            norms[other].target.layer == layer && may_overlap && test(&self.rules.norms[other])
        })
    }

    fn broadest_request(&mut self, norm: &program::Norm) -> Request<'a> {
        let (program, names) = (self.rules.program, &self.space.names);
        let text = |pattern: Pattern| match self.value(pattern, &Value::Null) {
            Value::Text(text) => text,
            _ => FRESH.into(),
        };
        let mut request = Request::new(text(norm.target.agent), text(norm.target.action));
        let usual = self.usual_arguments.entry(name_of(norm.target.action)).or_insert_with(|| {
            let action = name_of(norm.target.action).map_or(FRESH, |action| program.text(action));
            let signature = self.space.declarations.signature(names, action);
            (0..signature.types.len())
                .map(|position| signature.known_value(names, position).unwrap_or(FRESH))
                .collect()
        });
        let (usual, details) = (usual.clone(), norm.target.details.as_deref());
        // A made-up value could fail a condition that the other norm shares.
        let has_conditions = details.is_some_and(|details| !details.conjuncts.is_empty());
        for position in 0..usual.len().max(norm.target.arguments.len()) {
            let anything =
                Value::from((!has_conditions).then(|| usual.get(position).copied().unwrap_or(FRESH)));
            request = request.arg(
                self.value(norm.target.arguments.get(position).copied().unwrap_or(Pattern::Any), &anything),
            );
        }
        match details.and_then(|details| details.situation) {
            Some(situation) => request.context("ddic_context", program.text(situation)),
            None => request,
        }
    }

    fn value(&self, pattern: Pattern, anything: &Value<'a>) -> Value<'a> {
        let program = self.rules.program;
        match pattern {
            Pattern::Any => anything.clone(),
            Pattern::Name(name) => program.text(name).into(),
            Pattern::Number(number) => program.numbers[number.index()].into(),
            Pattern::Glob(glob) => {
                program.globs[glob.index()].iter().flat_map(|glob| glob.examples()).next().into()
            }
            Pattern::List(list) => Value::List(
                program.lists[list.index()].iter().map(|&item| self.value(item, anything)).collect(),
            ),
        }
    }
}
