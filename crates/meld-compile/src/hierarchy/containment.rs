//! Which globs, and which names with names under them, lie under which globs.

use std::collections::BTreeMap;

use ddic_engine::write::{Containment, Inner};
use ddic_engine::{Modality, is_unclear_to_glob};

use super::Graph;
use crate::glob::{Glob, GlobSet};
use crate::program::{MatcherId, Pattern, Program};

const ALLOWED: u8 = 1;
const BANNED: u8 = 2;

/// Only opposing norms are ever compared, so this notes on which sides each glob and name is used.
struct Sides {
    matchers: Vec<u8>,
    names: Vec<u8>,
}

impl Sides {
    fn note(&mut self, program: &Program<'_>, pattern: Pattern, side: u8) {
        match pattern {
            Pattern::Glob(glob) => {
                let (path, host) = program.canonical_globs.get(glob.index()).copied().unwrap_or((glob, glob));
                [glob, path, host].into_iter().for_each(|glob| self.matchers[glob.index()] |= side);
            }
            Pattern::Name(name) => self.names[name as usize] |= side,
            Pattern::List(list) => {
                program.lists[list.index()].iter().for_each(|&item| self.note(program, item, side))
            }
            Pattern::Any | Pattern::Number(_) => {}
        }
    }
}

fn oppose(one: u8, other: u8) -> bool {
    one != 0 && other != 0 && one | other == ALLOWED | BANNED
}

/// `layers` holds the last layer of each vocabulary.
pub(super) fn containments(
    program: &Program<'_>,
    graph: &Graph<'_>,
    bits: &[Option<u32>],
    layers: &[u32],
) -> Vec<Containment> {
    if program.globs.is_empty() {
        return Vec::new();
    }
    let mut sides = Sides { matchers: vec![0; program.globs.len()], names: vec![0; program.names.len()] };
    for norm in &program.norms {
        let side = if norm.modality == Modality::Forbidden { BANNED } else { ALLOWED };
        norm.target
            .arguments
            .iter()
            .chain([&norm.target.action])
            .for_each(|&pattern| sides.note(program, pattern, side));
    }
    let used =
        (0..).map(MatcherId).zip(&program.globs).filter(|&(matcher, _)| sides.matchers[matcher.index()] != 0);
    let (matchers, all_globs): (Vec<MatcherId>, Vec<Glob>) =
        used.filter_map(|(matcher, glob)| Some((matcher, glob.clone()?))).unzip();
    let side_of = |glob: usize| sides.matchers[matchers[glob].index()];
    let set = GlobSet::new(&all_globs);

    let pairs = set.containments(|inner, outer| oppose(side_of(inner), side_of(outer)));
    let mut found: BTreeMap<(MatcherId, Inner), u32> = pairs
        .into_iter()
        .map(|(inner, outer)| ((matchers[outer], Inner::Glob(matchers[inner])), u32::MAX))
        .collect();

    // A name with nothing under it is tested by the engine. The others need every name below them.
    let bit_of = |name: u32| bits[name as usize].filter(|_| sides.names[name as usize] != 0);
    let mut is_needed = vec![false; bits.len()];
    for &name in &graph.downward {
        is_needed[name as usize] =
            bit_of(name).is_some() || graph.parents(name, u32::MAX).any(|parent| is_needed[parent as usize]);
    }
    for (vocabulary, &layer) in layers.iter().enumerate() {
        // For each name, the globs that accept it and all under it.
        let mut covering: Vec<Vec<usize>> = vec![Vec::new(); bits.len()];
        for &name in graph.downward.iter().rev().filter(|&&name| is_needed[name as usize]) {
            let mut globs = set.accepting(program.text(name));
            globs.retain(|&glob| !is_unclear_to_glob(all_globs[glob].regex(), program.text(name)));
            for child in graph.children(name, layer) {
                globs.retain(|glob| covering[child as usize].binary_search(glob).is_ok());
            }
            if let Some(bit) = bit_of(name) {
                for &glob in globs.iter().filter(|&&glob| oppose(sides.names[name as usize], side_of(glob))) {
                    *found.entry((matchers[glob], Inner::Kind(bit))).or_default() |= 1 << vocabulary;
                }
            }
            covering[name as usize] = globs;
        }
    }
    found
        .into_iter()
        .map(|((outer, inner), vocabularies)| Containment { outer, inner, vocabularies })
        .collect()
}
