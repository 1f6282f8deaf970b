//! What each action takes and needs, inherited down the hierarchy.

use ddic_engine::TextType;
use ddic_engine::write::{self, Signature};
use foldhash::{HashMap, HashSet};
use meld_syntax::Diagnostic;

use super::Graph;
use crate::problems::Problems;
use crate::program::{ACTION_TYPES, Parameter, Program, Table, intern};

/// The most parameters and context keys in all signatures together.
const MAX_ENTRIES: usize = 16 << 20;

/// A signature, before its parts are spelt out.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Traits {
    declared_by: Option<u32>,
    /// The action whose own parameters count.
    owner: Option<u32>,
    /// The required keys, among the key sets.
    required: u32,
}

pub(super) struct Signatures<'run> {
    program: &'run Program<'run>,
    graph: &'run Graph<'run>,
    bits: &'run [Option<u32>],
    /// Each name's traits in the last vocabulary that was resolved.
    traits: Vec<Traits>,
    key_sets: Table<Vec<&'run str>>,
    /// Pairs of actions whose parameters have been compared.
    compared: HashSet<(u32, u32)>,
    entries: usize,
    pub(super) table: Table<Signature>,
}

impl<'run> Signatures<'run> {
    pub(super) fn new(
        program: &'run Program<'run>,
        graph: &'run Graph<'run>,
        bits: &'run [Option<u32>],
    ) -> Self {
        Signatures {
            program,
            graph,
            bits,
            traits: vec![Traits::default(); program.names.len()],
            key_sets: Table::from_iter([Vec::new()]),
            compared: HashSet::default(),
            entries: 0,
            table: Table::from_iter([Signature::default()]),
        }
    }

    /// Each name's signature in the vocabulary up to `layer`, or `None` past the limit.
    /// Vocabularies are resolved in order.
    pub(super) fn resolve(&mut self, layer: u32, problems: &mut Problems) -> Option<Vec<u32>> {
        let Signatures { program, graph, .. } = *self;
        let action_types = ACTION_TYPES.map(|name| program.names.get_index_of(name));
        let mut own_keys: HashMap<u32, Vec<&str>> = HashMap::default();
        for requirement in program.requirements.iter().filter(|requirement| requirement.layer <= layer) {
            own_keys.entry(requirement.action).or_default().push(&requirement.key);
        }
        let mut spelt: HashMap<Traits, u32> = HashMap::default();
        let mut signature_of = vec![0; self.traits.len()];
        for &name in &graph.downward {
            let has_own = program
                .parameters
                .get(&name)
                .and_then(|list| list.first())
                .is_some_and(|first| first.layer <= layer);
            let (mut owner, mut is_declared) = (has_own.then_some(name), has_own);
            let mut key_sets: Vec<u32> = Vec::new();
            for parent in graph.parents(name, layer) {
                let above = self.traits[parent as usize];
                is_declared |= above.declared_by.is_some() || action_types.contains(&Some(parent as usize));
                owner = match (owner, above.owner) {
                    (Some(one), Some(other)) => Some(self.longer(one, other, name, problems)),
                    (one, other) => one.or(other),
                };
                key_sets.extend((above.required != 0).then_some(above.required));
            }
            let required = self.join(key_sets, own_keys.remove(&name))?;
            let declared_by = self.traits[name as usize].declared_by.or(is_declared.then_some(layer));
            let traits = Traits { declared_by, owner, required };
            self.traits[name as usize] = traits;
            if traits != Traits::default() {
                signature_of[name as usize] =
                    *spelt.entry(traits).or_insert_with(|| self.spell(traits, layer));
            }
        }
        (self.entries <= MAX_ENTRIES).then_some(signature_of)
    }

    /// An action's parameters in the last vocabulary that was resolved.
    pub(super) fn parameters(&self, action: u32) -> &'run [Parameter] {
        self.traits[action as usize].owner.map_or(&[], |owner| &self.program.parameters[&owner])
    }

    fn join(&mut self, mut inherited: Vec<u32>, own: Option<Vec<&'run str>>) -> Option<u32> {
        inherited.sort_unstable();
        inherited.dedup();
        if own.is_none() && inherited.len() <= 1 {
            return Some(inherited.pop().unwrap_or(0));
        }
        let mut keys = own.unwrap_or_default();
        keys.extend(inherited.iter().flat_map(|&set| &self.key_sets[set as usize]));
        keys.sort();
        keys.dedup();
        self.entries += keys.len();
        (self.entries <= MAX_ENTRIES).then(|| intern(&mut self.key_sets, keys))
    }

    /// Of two actions whose parameters `heir` has, the one with more. The other's must be their start.
    fn longer(&mut self, one: u32, other: u32, heir: u32, problems: &mut Problems) -> u32 {
        let program = self.program;
        let (own, others) = (&program.parameters[&one], &program.parameters[&other]);
        if one != other && self.compared.insert((one.min(other), one.max(other))) {
            let mut pairs = own.iter().zip(others).zip(1..);
            if let Some(((left, right), position)) =
                pairs.find(|((left, right), _)| (&left.name, left.kind) != (&right.name, right.kind))
            {
                let message =
                    format!("`{}` has two different parameters in place {position}", program.text(heir));
                problems.report(
                    Diagnostic::error("conflicting-parameters", left.span, message)
                        .label(left.span, format!("`{}` has `{}` there", program.text(one), left.name))
                        .label(right.span, format!("`{}` has `{}` there", program.text(other), right.name))
                        .help("an action inherits the parameters of those above it; repeat them before adding more"),
                );
            }
        }
        if others.len() > own.len() { other } else { one }
    }

    fn spell(&mut self, traits: Traits, layer: u32) -> u32 {
        let own = traits.owner.map_or(&[][..], |owner| &self.program.parameters[&owner]);
        let parameters = own.iter().map(|parameter| write::Parameter {
            name: parameter.name.clone(),
            kind: self.bits[parameter.kind as usize]
                .filter(|_| self.graph.children(parameter.kind, layer).next().is_some()),
            text_type: TextType::named(self.program.text(parameter.kind)),
        });
        let required = self.key_sets[traits.required as usize].iter().map(|&key| key.to_owned()).collect();
        self.entries += own.len();
        intern(
            &mut self.table,
            Signature { declared_by: traits.declared_by, parameters: parameters.collect(), required },
        )
    }
}
