//! Building each layer's index: a tree that branches on the action, then on whatever tells norms apart best.
//!
//! The norms are put in the tree's order, so that those below any node lie together.

use std::collections::{BTreeSet, HashMap};

use super::{Draft, Norm};
use crate::format::hashing::loose_key;
use crate::format::records::{Edge, Keys, Node, NodeKind, Pattern, Selector, Subject, Target};

/// So few norms are tested sooner than another branch is followed.
const SMALL_RUN: usize = 4;
const MAX_DEPTH: usize = 12;
/// Arguments, and items within them, past this many are not indexed.
const POSITIONS: u8 = 8;
/// Sorts after every key, so the norms that a node has no edge for come last.
const UNKEYED: u64 = u64::MAX;

#[derive(Default)]
pub(super) struct Index {
    pub(super) roots: Vec<u32>,
    pub(super) order: Vec<u32>,
    pub(super) nodes: Vec<Node>,
    pub(super) node_kinds: Vec<NodeKind>,
    pub(super) edges: Vec<Edge>,
}

struct Builder<'a> {
    draft: &'a Draft<'a>,
    numbers: &'a [u32],
    /// For each glob, the key of the token that the fewest globs share.
    token_keys: Vec<Option<u32>>,
    /// The selectors of the nodes above the one being built.
    path: Vec<Selector>,
    index: Index,
}

/// A norm's key under the selector being tried, and its place in the draft.
type Keyed = (u64, u32);

impl Index {
    pub(super) fn build(draft: &Draft<'_>, numbers: &[u32]) -> Index {
        let mut uses: HashMap<&str, u32> = HashMap::new();
        draft.tokens.iter().flatten().for_each(|token| *uses.entry(token).or_default() += 1);
        let rarest = |tokens: &Vec<String>| {
            tokens
                .iter()
                .min_by_key(|token| uses.get(token.as_str()))
                .map(|token| loose_key(token.as_bytes()))
        };
        let token_keys = draft.tokens.iter().map(rarest).collect();
        let mut builder = Builder { draft, numbers, token_keys, path: Vec::new(), index: Index::default() };
        for (first, records) in [(0, draft.norms), (draft.norms.len() as u32, draft.checks)] {
            for layer in 0..draft.catalog.layers.len() as u32 {
                let in_layer = (first..).zip(records).filter(|(_, norm)| norm.layer == layer);
                let mut norms: Vec<Keyed> = in_layer.map(|(index, _)| (UNKEYED, index)).collect();
                let root = builder.grow(&mut norms);
                builder.index.roots.push(root);
            }
        }
        builder.index
    }

    /// For each name, a target that leads to all the first layer's norms for it as an action.
    /// Where the root has only edges for single actions, that is the edge's, which saves a probe.
    pub(super) fn entries(&self, name_count: usize) -> Vec<u32> {
        let root = self.roots.first().copied().unwrap_or(0);
        let by_action = Selector { subject: Subject::Action, keys: Keys::Names }.to_word();
        let Target::Node(id) = Target::from_word(root) else { return vec![root; name_count] };
        let Node { selector, rest, kinds_length, .. } = self.nodes[id as usize];
        if (selector, rest, kinds_length) != (by_action, 0, 0) {
            return vec![root; name_count];
        }
        let mut entries = vec![0; name_count];
        for edge in self.edges.iter().filter(|edge| edge.node == id) {
            entries[edge.key as usize] = edge.target;
        }
        entries
    }
}

impl Builder<'_> {
    /// Appends `norms` to the order, and gives the target that leads to them.
    fn grow(&mut self, norms: &mut [Keyed]) -> u32 {
        let (start, length) = (self.index.order.len() as u32, norms.len() as u32);
        let id = self.index.nodes.len() as u32;
        let Some(selector) = self.choose(norms) else {
            self.index.order.extend(norms.iter().map(|&(_, norm)| norm));
            if length < Target::NODE_MARK {
                return Target::Norms { start, length }.to_word();
            }
            let selector = Selector { subject: Subject::Action, keys: Keys::Nothing }.to_word();
            self.index.nodes.push(Node { selector, start, keyed: length, ..Node::default() });
            return Target::Node(id).to_word();
        };
        self.sort(norms, selector);
        let (keyed, rest) = norms.split_at_mut(norms.partition_point(|&(key, _)| key != UNKEYED));

        let kinds_start = self.index.node_kinds.len() as u32;
        if selector.keys == Keys::Names {
            let keys = keyed.chunk_by(|left, right| left.0 == right.0).map(|group| group[0].0 as u32);
            let kinds = keys.take_while(|&name| (name as usize) < self.draft.hierarchy.kinds.len());
            self.index.node_kinds.extend(kinds.map(|name| NodeKind { name }));
        }
        self.index.nodes.push(Node {
            selector: selector.to_word(),
            start,
            keyed: keyed.len() as u32,
            rest: 0,
            kinds_start,
            kinds_length: self.index.node_kinds.len() as u32 - kinds_start,
        });

        self.path.push(selector);
        for group in keyed.chunk_by_mut(|left, right| left.0 == right.0) {
            let key = group[0].0 as u32;
            let target = self.grow(group);
            self.index.edges.push(Edge { node: id, key, target });
        }
        self.index.nodes[id as usize].rest = self.grow(rest);
        self.path.pop();
        Target::Node(id).to_word()
    }

    /// The selector that leaves a request the fewest norms to test, if any is worth a node.
    fn choose(&self, norms: &mut [Keyed]) -> Option<Selector> {
        if norms.len() <= SMALL_RUN || self.path.len() == MAX_DEPTH {
            return None;
        }
        let mut selectors = BTreeSet::new();
        let mut previous: Option<&Norm> = None;
        for &(_, norm) in norms.iter() {
            let norm = self.draft.record(norm);
            if previous.is_none_or(|previous| !has_same_shape(previous, norm)) {
                selectors.extend(self.selectors(norm).filter(|selector| !self.path.contains(selector)));
            }
            previous = Some(norm);
        }
        // The action goes first. It is never in doubt, so a doubt lower down costs only one action's norms.
        let first = *selectors.first()?;
        if first.subject == Subject::Action || selectors.len() == 1 {
            return Some(first);
        }
        selectors.into_iter().min_by_key(|&selector| self.cost(norms, selector))
    }

    /// The norms that a request like one of these would meet, summed over them all.
    fn cost(&self, norms: &mut [Keyed], selector: Selector) -> usize {
        self.sort(norms, selector);
        let groups = norms.chunk_by(|left, right| left.0 == right.0);
        let met =
            |group: &[Keyed]| group.len() * if group[0].0 == UNKEYED { norms.len() } else { group.len() };
        // An agent is under several roles, and each takes a probe.
        groups.map(met).sum::<usize>() * if selector.subject == Subject::Agent { 3 } else { 1 }
    }

    fn sort(&self, norms: &mut [Keyed], selector: Selector) {
        for (key, norm) in norms.iter_mut() {
            let pattern = self.pattern(self.draft.record(*norm), selector.subject);
            *key = self
                .key(pattern)
                .filter(|&(keys, _)| keys == selector.keys)
                .map_or(UNKEYED, |(_, key)| key.into());
        }
        norms.sort_unstable();
    }

    /// Every selector that has a key for a norm.
    fn selectors(&self, norm: &Norm) -> impl Iterator<Item = Selector> {
        let arguments = (0..POSITIONS).zip(&norm.arguments).flat_map(|(position, pattern)| {
            let items = if matches!(pattern, Pattern::List(_)) { POSITIONS } else { 0 };
            (0..items).map(move |item| Subject::Item(position, item)).chain([Subject::Argument(position)])
        });
        let subjects = [Subject::Action, Subject::Agent].into_iter().chain(arguments);
        subjects
            .filter_map(|subject| Some(Selector { subject, keys: self.key(self.pattern(norm, subject))?.0 }))
    }

    fn pattern(&self, norm: &Norm, subject: Subject) -> Pattern {
        let at = |patterns: &[Pattern], position: u8| {
            patterns.get(usize::from(position)).copied().unwrap_or(Pattern::Any)
        };
        match subject {
            Subject::Action => norm.action,
            Subject::Agent => norm.agent,
            Subject::Argument(position) => at(&norm.arguments, position),
            Subject::Item(position, item) => match at(&norm.arguments, position) {
                Pattern::List(list) => at(self.draft.lists[list as usize], item),
                _ => Pattern::Any,
            },
        }
    }

    fn key(&self, pattern: Pattern) -> Option<(Keys, u32)> {
        match pattern {
            Pattern::Name(name) => Some((Keys::Names, self.numbers[name as usize])),
            Pattern::Number(number) => {
                Some((Keys::Numbers, loose_key(&self.draft.catalog.numbers[number as usize].to_bytes())))
            }
            Pattern::Glob(glob) => Some((Keys::Tokens, self.token_keys[glob as usize]?)),
            Pattern::Any | Pattern::List(_) => None,
        }
    }
}

/// Whether two norms surely have the same selectors, which is quicker to see than to list them.
fn has_same_shape(left: &Norm, right: &Norm) -> bool {
    let alike =
        |pair: (&Pattern, &Pattern)| pair.0 == pair.1 || matches!(pair, (Pattern::Name(_), Pattern::Name(_)));
    alike((&left.agent, &right.agent))
        && alike((&left.action, &right.action))
        && left.arguments.len() == right.arguments.len()
        && left.arguments.iter().zip(&right.arguments).all(alike)
}
