//! What differs between two rule bases, and so where a verdict can differ.

use std::collections::BTreeSet;

use ddic_engine::Quoted;
use foldhash::{HashMap, HashSet};
use meld_compile::program::{self, Expr, Matcher, MatcherId, Pattern, Program, Target};

use crate::Rules;
use crate::space::{Demand, Path, Root, Space, differ};

pub(super) struct Edits {
    /// For each of the space's rules, whether the other side has none that behaves alike.
    pub(super) is_changed: Vec<bool>,
    /// The names that have other ancestors.
    moved: HashSet<u32>,
    /// Those, and all that are above them on either side.
    above_moved: HashSet<u32>,
    /// The actions that take or need something else.
    redeclared: HashSet<u32>,
    has_moved_values: bool,
    pub(super) is_vocabulary_same: bool,
}

impl Edits {
    pub(super) fn new(sides: [&Rules<'_>; 2], space: &Space<'_>) -> Edits {
        let names = &space.names;
        let relinked =
            (0..names.count()).filter(|&name| names.parents(name).iter().any(|&(_, views)| differ(views)));
        let moved: HashSet<u32> = names.all_below(relinked).into_keys().collect();
        let above_moved: HashSet<u32> = names.all_above(moved.iter().copied()).into_keys().collect();

        let (mut redeclared, mut has_moved_values) = (Vec::new(), false);
        for (&action, [old, new]) in &space.declarations.0 {
            let [old_form, new_form] = [old, new].map(|side| {
                let parameters =
                    side.parameters.iter().map(|(parameter, kind)| (&parameter.name, parameter.layer, *kind));
                (parameters.collect::<Vec<_>>(), side.required.iter().collect::<BTreeSet<_>>())
            });
            let mut kinds =
                old.parameters.iter().map(|&(_, kind)| kind).filter(|kind| above_moved.contains(kind));
            has_moved_values |= kinds.clone().next().is_some();
            // A type's first value makes strangers of all other texts.
            let is_filled_anew =
                |kind: u32| differ(names.children(kind).iter().fold(0, |all, (_, views)| all | views));
            if old_form != new_form || kinds.any(is_filled_anew) {
                redeclared.push(action);
            }
        }
        let redeclared: HashSet<u32> = names.all_below(redeclared).into_keys().collect();

        let keys = [0, 1].map(|side| behaviours(sides[side].program, sides[1 - side].program));
        let known = keys.each_ref().map(|keys| keys.iter().collect::<HashSet<_>>());
        let has_globs = sides.iter().any(|side| side.program.globs.iter().any(Option::is_some));
        let unmatched = [0, 1].into_iter().flat_map(|side| keys[side].iter().map(move |key| (side, key)));
        let is_changed = unmatched.zip(&space.rules).map(|((side, key), rule)| {
            // The hierarchy also says which of two norms is deeper, and which is inside which.
            let is_reordered = rule.demands.all.iter().any(|(path, demand)| match demand {
                Demand::Name(name) if has_globs && path.root != Root::Agent => above_moved.contains(name),
                Demand::Name(name) => moved.contains(name),
                _ => false,
            });
            is_reordered || !known[1 - side].contains(key)
        });
        Edits {
            is_changed: is_changed.collect(),
            is_vocabulary_same: moved.is_empty() && redeclared.is_empty(),
            moved,
            above_moved,
            redeclared,
            has_moved_values,
        }
    }

    pub(super) fn has_moved(&self, name: u32) -> bool {
        self.moved.contains(&name)
    }

    pub(super) fn is_redeclared(&self, action: u32) -> bool {
        self.redeclared.contains(&action) || self.has_moved(action)
    }

    /// Whether some value could meet this demand on one side only.
    pub(super) fn may_differ(&self, (path, demand): &(Path<'_>, Demand<'_>)) -> bool {
        match demand {
            Demand::Name(_) if self.has_moved_values && matches!(path.root, Root::Argument(_)) => true,
            Demand::Name(name) | Demand::Under(name) => self.above_moved.contains(name),
            _ => false,
        }
    }
}

/// For each norm and then each check, a text that is the same for rules that behave alike on both sides.
fn behaviours(program: &Program<'_>, other: &Program<'_>) -> Vec<String> {
    let (writer, ranks) = (Writer(program), ranks(program, other));
    let times: BTreeSet<_> = program
        .time_edges
        .iter()
        .map(|edge| (&program.times[edge.child as usize], &program.times[edge.parent as usize], edge.layer))
        .collect();
    let order = std::hash::BuildHasher::hash_one(&foldhash::quality::FixedState::default(), &times);
    let own = |norm: &program::Norm| {
        let code = &program.codes[norm.code as usize].name;
        let time = norm
            .target
            .details
            .as_ref()
            .and_then(|details| Some((&program.times[details.time? as usize], order)));
        let rank = ranks.get(&(norm.target.layer, code.as_str()));
        format!("{:?} {}", (norm.modality, norm.is_axiom, code, rank, time), writer.scope(&norm.target))
    };
    let plain: Vec<String> = program.norms.iter().map(own).collect();
    let mut keys = plain.clone();
    for (place, details) in
        program.norms.iter().enumerate().filter_map(|(at, norm)| Some((at, norm.target.details.as_ref()?)))
    {
        for &loser in &details.overrides {
            let id = program.norms[loser as usize].target.details.as_ref().map(|details| &details.id);
            keys[place] += &format!(" beats {id:?}");
            keys[loser as usize] += &format!(" is {id:?}");
        }
    }
    keys.extend(
        program
            .checks
            .iter()
            .map(|check| format!("{} {}", check.entry.kind.as_str(), writer.scope(&check.target))),
    );
    keys
}

/// For each code, how many of those that both sides use it outranks. A new code then moves no other.
fn ranks<'a>(program: &'a Program<'_>, other: &Program<'_>) -> HashMap<(u32, &'a str), usize> {
    fn used<'a>(program: &'a Program<'_>) -> HashMap<(u32, &'a str), u32> {
        let codes = program.norms.iter().map(|norm| (norm.target.layer, &program.codes[norm.code as usize]));
        codes.map(|(layer, code)| ((layer, code.name.as_str()), code.rank)).collect()
    }
    let (own, others) = (used(program), used(other));
    let mut shared: Vec<(u32, u32)> = own
        .iter()
        .filter(|(key, _)| others.contains_key(key))
        .map(|(&(layer, _), &rank)| (layer, rank))
        .collect();
    shared.sort_unstable();
    let below = |layer: u32, rank: u32| shared.partition_point(|&entry| entry < (layer, rank));
    own.iter().map(|(&(layer, name), &rank)| ((layer, name), below(layer, rank) - below(layer, 0))).collect()
}

/// Writes rules without the numbers that each compilation gives to texts.
pub(super) struct Writer<'a>(pub(super) &'a Program<'a>);

impl Writer<'_> {
    /// Where a norm or check applies.
    pub(super) fn scope(&self, target: &Target) -> String {
        let situation =
            target.details.as_ref().and_then(|details| details.situation).map_or(Pattern::Any, Pattern::Name);
        let tests: BTreeSet<String> = self.0.conditions_of(target).map(|test| self.expr(test)).collect();
        let patterns =
            [target.agent, target.action, situation].into_iter().chain(target.arguments.iter().copied());
        format!("{} {} {tests:?}", target.layer, list(patterns.map(|pattern| self.pattern(pattern))))
    }

    fn pattern(&self, pattern: Pattern) -> String {
        match pattern {
            Pattern::Any => "*".to_owned(),
            Pattern::Name(name) => Quoted(self.0.text(name)).to_string(),
            Pattern::Number(number) => self.0.numbers[number.index()].to_string(),
            Pattern::Glob(glob) => self.matcher(glob),
            Pattern::List(items) => list(self.0.lists[items.index()].iter().map(|&item| self.pattern(item))),
        }
    }

    fn matcher(&self, index: MatcherId) -> String {
        match &self.0.matchers[index.index()] {
            Matcher::Glob(_, regex, _) => format!("glob[{regex:?}]"),
            Matcher::Regex(regex) => format!("regex[{regex:?}]"),
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        match expr {
            // Conditions are compared as written, so a setting differs from a literal of its value.
            Expr::Constant(index) => {
                format!("{:?}{:?}", self.0.constant_settings[index.index()], self.0.constants[index.index()])
            }
            Expr::Matcher(index) => self.matcher(*index),
            Expr::Call(operator, operands) => {
                format!("{operator:?}{}", list(operands.iter().map(|operand| self.expr(operand))))
            }
            // Its text may be far too long to write out, so each definition that it comes to stands in it once.
            Expr::Use(..) => {
                let part = |part: &Expr| match part {
                    Expr::Call(operator, operands) => format!("{operator:?}/{}", operands.len()),
                    Expr::Use(id, arguments) => {
                        format!("{:?}/{}", self.0.definitions[id.index()].name, arguments.len())
                    }
                    leaf => self.expr(leaf),
                };
                list(expr.walk(&self.0.definitions).map(part))
            }
            _ => format!("{expr:?}"),
        }
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("({})", items.into_iter().collect::<Vec<_>>().join(" "))
}
