//! What differs between two rule bases, and so where a verdict can differ.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use meld_compile::program::{self, Expr, Operator, Pattern, Program, Selector};

use super::writer::Writer;
use crate::Rules;
use crate::space::{Demand, Names, Path, Root, Space, differ};

pub(super) struct Edits {
    /// For each of the space's rules, whether the other side has none that behaves alike.
    pub(super) is_changed: Vec<bool>,
    /// The names that have other ancestors.
    moved: HashSet<u32>,
    /// Those, and all that are above them on either side.
    above_moved: HashSet<u32>,
    /// The actions that take or need something else.
    redeclared: HashSet<u32>,
    /// Those, and all that are above them on either side.
    above_redeclared: HashSet<u32>,
    has_moved_values: bool,
    pub(super) is_vocabulary_same: bool,
}

impl Edits {
    pub(super) fn new(sides: [&Rules<'_>; 2], writers: &[Writer<'_>; 2], space: &Space<'_>) -> Edits {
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
        let mut edits = Edits {
            is_changed: Vec::new(),
            is_vocabulary_same: moved.is_empty() && redeclared.is_empty(),
            moved,
            above_moved,
            above_redeclared: names.all_above(redeclared.iter().copied()).into_keys().collect(),
            redeclared,
            has_moved_values,
        };

        let keys = [0, 1].map(|side| behaviours(&writers[side], sides[1 - side].program));
        let known = keys.each_ref().map(|keys| keys.iter().collect::<HashSet<_>>());
        let has_globs = sides.iter().any(|side| side.program.globs.iter().any(Option::is_some));
        let unmatched = [0, 1].into_iter().flat_map(|side| keys[side].iter().map(move |key| (side, key)));
        let is_changed = unmatched.zip(&space.rules).map(|((side, key), rule)| {
            // The hierarchy also says which of two norms is deeper, and which is inside which.
            let is_reordered = rule.demands.all.iter().any(|(path, demand)| match demand {
                Demand::Name(name) if has_globs && path.root != Root::Agent => {
                    edits.above_moved.contains(name)
                }
                Demand::Name(name) => edits.moved.contains(name),
                _ => false,
            });
            let program = sides[side].program;
            let mut opaque = program.conditions_of(rule.target).filter(|test| test.computes());
            is_reordered
                || !known[1 - side].contains(key)
                || opaque.any(|test| edits.bears_on(test, program, names))
        });
        edits.is_changed = is_changed.collect();
        edits
    }

    /// Whether the new vocabulary may change what `expr` makes of an earlier call, or of a value that it computes.
    pub(super) fn bears_on(&self, expr: &Expr, program: &Program<'_>, names: &Names<'_>) -> bool {
        !self.is_vocabulary_same
            && expr.walk(&program.definitions).any(|part| match part {
                Expr::Calls(query, _) | Expr::Called(query, _) => {
                    let mut selectors = program.queries[query.index()].selectors();
                    selectors.any(|selector| self.bears_on_calls(selector, program, names))
                }
                Expr::Call(Operator::Under, operands) => match operands.last() {
                    Some(Expr::Name(kind)) => {
                        names.find(kind).is_none_or(|kind| self.above_moved.contains(&kind))
                    }
                    _ => !self.moved.is_empty(),
                },
                _ => false,
            })
    }

    fn bears_on_calls(&self, selector: &Selector, program: &Program<'_>, names: &Names<'_>) -> bool {
        let Pattern::Name(action) = selector.action else { return true };
        let is_among =
            |name: u32, all: &HashSet<u32>| names.find(program.text(name)).is_none_or(|it| all.contains(&it));
        let mut pending = selector.arguments.clone();
        while let Some(pattern) = pending.pop() {
            match pattern {
                Pattern::Name(name) if self.has_moved_values || is_among(name, &self.above_moved) => {
                    return true;
                }
                Pattern::List(list) => pending.extend(&program.lists[list.index()]),
                _ => {}
            }
        }
        is_among(action, &self.above_moved) || is_among(action, &self.above_redeclared)
    }

    /// Whether a request for `action` may have its arguments read in another way.
    pub(super) fn bears_on_arguments(
        &self,
        action: Pattern,
        program: &Program<'_>,
        names: &Names<'_>,
    ) -> bool {
        match action {
            Pattern::Name(action) => {
                names.find(program.text(action)).is_none_or(|action| self.above_redeclared.contains(&action))
            }
            _ => !self.redeclared.is_empty(),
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
fn behaviours(writer: &Writer<'_>, other: &Program<'_>) -> Vec<String> {
    let (program, ranks) = (writer.program, ranks(writer.program, other));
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
