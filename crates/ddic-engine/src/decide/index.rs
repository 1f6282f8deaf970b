//! Walking a layer's index to the norms that can apply.
//!
//! The index only rules norms out, and only those that would surely say no. Each norm that it
//! reaches is tested in full.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{Given, Match, Matches, Scene, Truth};
use crate::format::Section;
use crate::format::hashing::{hash_edge, loose_key};
use crate::format::records::{
    Edge, Keys, NONE, Node, NodeKind, NormRecord, Profile, Selector, Subject, Target,
};
use crate::names::Term;
use crate::text::has_empty_segment;
use crate::{Bundle, TextType, Value, has_dot_segment};

/// The targets that are still to be visited.
type Pending = SmallVec<[u32; 32]>;

impl Bundle {
    /// Where a node's edge with this key leads. Without such an edge it is 0, the target with no norms.
    #[inline(always)]
    pub(super) fn edge(&self, node: u32, key: u32) -> u32 {
        let edge = self.image.probe::<Edge>(Section::EdgePilots, hash_edge(node, key, self.layout.edge_seed));
        edge.filter(|edge| (edge.node == node) & (edge.key == key)).map_or(0, |edge| edge.target)
    }

    /// Visits the kinds that a profile is under, or at least those for which a node has an edge.
    #[inline(always)]
    pub(super) fn for_each_kind_of(&self, node: &Node, profile: u32, mut visit: impl FnMut(u32)) {
        if node.kinds_length == 0 {
            return;
        }
        // Either list finds the same edges. The shorter one finds them sooner.
        let row: Profile = self.image.get(profile);
        if row.kind_count <= node.kinds_length {
            return self.for_each_kind(&row, visit);
        }
        for NodeKind { name } in self.image.run(node.kinds_start, node.kinds_length) {
            if self.has_kind(profile, name) {
                visit(name);
            }
        }
    }
}

impl Scene<'_> {
    /// Collects the norms below a root that apply or are in doubt. Gives `false` if the index is not a tree.
    #[inline]
    pub(super) fn gather(&self, root: u32, matches: &mut Matches) -> bool {
        let image = &self.bundle.image;
        let mut pending = Pending::new();
        let mut visits_left = image.count::<Node>();
        let mut next = self.bundle.layout.roots.get(root as usize).copied();
        while let Some(target) = next {
            let (start, length) = match Target::from_word(target) {
                Target::Norms { start, length } => (start, length),
                Target::Node(_) if visits_left == 0 => return false,
                Target::Node(id) => {
                    visits_left -= 1;
                    let node: Node = image.get(id);
                    if node.rest != 0 {
                        pending.push(node.rest);
                    }
                    (node.start, if self.branch(id, &node, &mut pending) { 0 } else { node.keyed })
                }
            };
            for (index, norm) in (start..).zip(image.run::<NormRecord>(start, length)) {
                let truth = self.applies(&norm);
                if truth != Truth::No {
                    matches.push(Match::new(index, &norm, truth));
                }
            }
            next = pending.pop();
        }
        true
    }

    /// Follows the edges that fit the request. Gives `false` if doubt means that none can be ruled out.
    #[inline(always)]
    fn branch(&self, id: u32, node: &Node, pending: &mut Pending) -> bool {
        let Selector { subject, keys } = Selector::from_word(node.selector);
        let given = match subject {
            Subject::Action => Given::Text(self.action),
            Subject::Agent => Given::Text(self.agent),
            Subject::Argument(position) => self.argument(position.into()),
            Subject::Item(position, item) => self.item(self.argument(position.into()), item.into()),
        };
        let text_type = match subject {
            Subject::Argument(position) => self.signature.text_type(position.into()),
            _ => TextType::Plain,
        };
        let already = pending.len();
        match (keys, given) {
            (Keys::Names, Given::Text(term)) if text_type != TextType::Plain => {
                if !self
                    .bundle
                    .for_each_alias(text_type, term, |alias, _| self.follow_name(id, node, alias, pending))
                {
                    pending.truncate(already);
                    return false;
                }
                drop_repeats(pending, already);
            }
            (Keys::Names, Given::Text(term)) => {
                self.follow_name(id, node, term, pending);
                if subject == Subject::Agent && !self.roles.is_empty() {
                    self.follow_roles(id, node, pending);
                    drop_repeats(pending, already);
                }
            }
            (Keys::Numbers, Given::Other(Value::Number(number))) => {
                self.follow(id, loose_key(&number.to_bytes()), pending);
            }
            (Keys::Tokens, Given::Text(term) | Given::Stranger(term)) => {
                let is_clear = |text: &Cow<'_, str>| !has_dot_segment(text) && !has_empty_segment(text);
                let Some(text) = text_type.canonical(term.text).filter(is_clear) else { return false };
                self.follow_tokens(id, &text, pending);
                drop_repeats(pending, already);
            }
            _ => return false,
        }
        true
    }

    #[inline(always)]
    fn follow(&self, id: u32, key: u32, pending: &mut Pending) {
        let target = self.bundle.edge(id, key);
        if target != 0 {
            pending.push(target);
        }
    }

    #[inline(always)]
    fn follow_name(&self, id: u32, node: &Node, term: Term<'_>, pending: &mut Pending) {
        // A kind has its own bit, so it is found among its ancestors below.
        if (self.bundle.layout.kind_count..NONE).contains(&term.name) {
            self.follow(id, term.name, pending);
        }
        self.bundle
            .for_each_kind_of(node, term.profile + self.vocabulary, |kind| self.follow(id, kind, pending));
    }

    #[inline(never)]
    fn follow_roles(&self, id: u32, node: &Node, pending: &mut Pending) {
        self.roles.iter().for_each(|&role| self.follow_name(id, node, role, pending));
    }

    #[inline(never)]
    fn follow_tokens(&self, id: u32, text: &str, pending: &mut Pending) {
        let is_gap = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
        for token in text.as_bytes().split(is_gap).filter(|token| !token.is_empty()) {
            self.follow(id, loose_key(token), pending);
        }
    }
}

/// Keeps one of each target from `start` on, as two roles or two words can lead to the same edge.
#[inline(never)]
fn drop_repeats(pending: &mut Pending, start: usize) {
    pending.get_mut(start..).unwrap_or_default().sort_unstable();
    pending.dedup();
}
