//! Rules out most of a large set of norms by one value.
//!
//! A branch files each norm under a key that the value must have for the norm to apply: a name that it is under,
//! the text or number that it equals, or a token of a glob that it fits. Keys are hashes, and a collision only
//! brings more norms to the groups, which test them in full.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::Candidate;
use super::group::{Group, MAX_NORMS};
use super::shortcut::{Kind, Shortcut, Test};
use super::subject::Subject;
use crate::decide::{EvalContext, Match, Matches, Run};
use crate::names::Symbol;
use crate::search::for_each_token;
use crate::text::is_nfc;
use crate::{Bundle, TextType};

/// A branch must spare a request so many norms to be worth its own cost.
const MIN_SPARED_NORMS: usize = 24;
/// Names with few norms share a child, up to this size.
const MAX_NORMS_OF_SEVERAL_NAMES: usize = 16;
const MAX_DEPTH: u32 = 16;

pub(super) enum Node {
    Group(Group),
    Groups(Box<[Group]>),
    Branch(Box<Branch>),
}

pub(super) struct Branch {
    selector: Selector,
    /// Each key's place among the children.
    keys: HashMap<u64, u32>,
    children: Box<[Child]>,
    /// The norms that have no key here.
    rest: Node,
    depth: u32,
}

/// The value that a branch reads, and how it gets keys from it.
type Selector = (Kind, Subject);

struct Child {
    candidates: Vec<Candidate>,
    /// Built when a request first gets here.
    node: OnceLock<Node>,
}

impl Node {
    #[inline(always)]
    pub(super) fn find_matches(
        &self,
        context: &mut EvalContext<'_>,
        vocabularies: u32,
        matches: &mut Matches,
    ) {
        match self {
            Node::Group(group) => group.find_matches(context, vocabularies, matches),
            _ => self.descend(context, vocabularies, matches),
        }
    }

    #[inline(never)]
    fn descend(&self, context: &mut EvalContext<'_>, vocabularies: u32, matches: &mut Matches) {
        let groups = match self {
            Node::Group(group) => std::slice::from_ref(group),
            Node::Groups(groups) => groups,
            Node::Branch(branch) => return branch.find_matches(context, vocabularies, matches),
        };
        for group in groups {
            group.find_matches(context, vocabularies, matches);
        }
    }

    pub(super) fn new(bundle: &Bundle, candidates: &[Candidate], depth: u32) -> Node {
        if candidates.len() > MIN_SPARED_NORMS
            && depth < MAX_DEPTH
            && let Some(branch) = Branch::new(bundle, candidates, depth)
        {
            return Node::Branch(Box::new(branch));
        }
        let mut norms: Vec<Match> = Vec::new();
        for &Candidate { index, vocabularies } in candidates {
            let norm = bundle.norm(index);
            let layer = if index < bundle.norm_count() { norm.layer_index() as u32 } else { Run::CHECKS };
            for vocabulary in norm.vocabularies().filter(|vocabulary| vocabularies >> vocabulary & 1 != 0) {
                norms.push(Match::new(index, &norm.record, Run::new(layer, vocabulary)));
            }
        }
        // The matches of one group then need no sorting.
        norms.sort_by_key(|norm| norm.run);
        if norms.len() <= MAX_NORMS {
            return Node::Group(Group::new(bundle, &norms));
        }
        Node::Groups(norms.chunks(MAX_NORMS).map(|norms| Group::new(bundle, norms)).collect())
    }
}

impl Branch {
    fn find_matches(&self, context: &mut EvalContext<'_>, vocabularies: u32, matches: &mut Matches) {
        let mut selected: SmallVec<[u32; 16]> = SmallVec::new();
        let select = |key: u64| {
            if let Some(&child) = self.keys.get(&key)
                && selected.last() != Some(&child)
            {
                selected.push(child);
            }
        };
        if self.for_each_key(context, vocabularies, select).is_none() {
            selected = (0..self.children.len() as u32).collect();
        }
        selected.sort_unstable();
        selected.dedup();
        for child in selected.iter().filter_map(|&child| self.children.get(child as usize)) {
            let node =
                child.node.get_or_init(|| Node::new(context.bundle, &child.candidates, self.depth + 1));
            node.descend(context, vocabularies, matches);
        }
        self.rest.descend(context, vocabularies, matches);
    }

    /// Visits the keys of the request's value. Gives `None` if it is not an ordinary one, and so rules nothing out.
    fn for_each_key(
        &self,
        context: &EvalContext<'_>,
        vocabularies: u32,
        mut visit: impl FnMut(u64),
    ) -> Option<()> {
        let (bundle, (kind, subject)) = (context.bundle, &self.selector);
        let mut visit_names = |symbol: Symbol| {
            visit(symbol.name.into());
            // The last vocabulary has the edges of all before it.
            let profile = bundle.profile(symbol, bundle.catalog.vocabulary_count() - 1);
            bundle.for_each_kind(&profile, |kind| visit(kind.into()));
        };
        match kind {
            Kind::Name if *subject == Subject::Roles => context.agent_and_roles().for_each(visit_names),
            Kind::Name => visit_names(subject.symbol(context, vocabularies.trailing_zeros())?),
            Kind::Range => visit(subject.number(context)? as u64),
            Kind::Texts => visit(key_of_text(subject.plain_text(context).filter(|text| is_nfc(text))?)),
            Kind::Glob => for_each_token(subject.path(context)?.0, visit),
        }
        Some(())
    }

    /// The branch that spares a request the most norms, if any is worth it.
    fn new(bundle: &Bundle, candidates: &[Candidate], depth: u32) -> Option<Branch> {
        // For each selector, each key that a candidate could be filed under, and that candidate's position.
        let mut offers: HashMap<Selector, Vec<(usize, u64)>> = HashMap::default();
        for (position, candidate) in candidates.iter().enumerate() {
            for shortcut in
                bundle.open_atoms(&bundle.image.get(candidate.index)).flat_map(|atom| bundle.shortcuts(atom))
            {
                let keys = keys_of(bundle, &shortcut).into_iter().map(|key| (position, key));
                offers.entry((shortcut.test.kind(), shortcut.subject)).or_default().extend(keys);
            }
        }
        let filings = offers.into_iter().map(|(selector, offers)| (Filing::new(&offers), selector));
        let (filing, selector) =
            filings.max_by(|one, other| (one.0.spared, &one.1).cmp(&(other.0.spared, &other.1)))?;
        if filing.spared < MIN_SPARED_NORMS {
            return None;
        }
        let mut is_filed = vec![false; candidates.len()];
        let (mut keys, mut children): (HashMap<u64, u32>, Vec<Child>) = Default::default();
        // An agent may have a thousand roles, and a group tests many names about as fast as one.
        let shared_size = if selector.0 == Kind::Name { MAX_NORMS_OF_SEVERAL_NAMES } else { 0 };
        for filed in filing.filed.chunk_by(|one, other| one.0 == other.0) {
            if children.last().is_none_or(|last| last.candidates.len() + filed.len() > shared_size) {
                children.push(Child { candidates: Vec::with_capacity(filed.len()), node: OnceLock::new() });
            }
            keys.insert(filed.first()?.0, children.len() as u32 - 1);
            for &(_, position) in filed {
                *is_filed.get_mut(position)? = true;
                children.last_mut()?.candidates.push(*candidates.get(position)?);
            }
        }
        let rest: Vec<Candidate> =
            candidates.iter().zip(is_filed).filter(|(_, is_filed)| !is_filed).map(|(it, _)| *it).collect();
        Some(Branch {
            selector,
            keys,
            children: children.into(),
            rest: Node::new(bundle, &rest, depth + 1),
            depth,
        })
    }
}

/// Candidates, each under the rarest of its keys for one selector.
struct Filing {
    /// Keys and positions, sorted.
    filed: Vec<(u64, usize)>,
    /// How many are not under the most common key.
    spared: usize,
}

impl Filing {
    /// `offers` are positions and keys, sorted by position.
    fn new(offers: &[(usize, u64)]) -> Filing {
        let mut counts: HashMap<u64, usize> = HashMap::default();
        for &(_, key) in offers {
            *counts.entry(key).or_default() += 1;
        }
        let by_candidate = offers.chunk_by(|one, other| one.0 == other.0);
        let rarest = by_candidate.filter_map(|offers| offers.iter().min_by_key(|(_, key)| counts.get(key)));
        let mut filed: Vec<(u64, usize)> = rarest.map(|&(position, key)| (key, position)).collect();
        filed.sort_unstable();
        let largest = filed.chunk_by(|one, other| one.0 == other.0).map(<[_]>::len).max().unwrap_or(0);
        Filing { spared: filed.len() - largest, filed }
    }
}

/// Keys that an ordinary value has, all of them, if it passes a shortcut.
fn keys_of(bundle: &Bundle, shortcut: &Shortcut) -> SmallVec<[u64; 2]> {
    let mut keys = SmallVec::new();
    match &shortcut.test {
        _ if shortcut.is_negated => {}
        Test::Name(name) => keys.push(u64::from(*name)),
        Test::Range(low, high) if low == high => keys.push(*low as u64),
        Test::Range(..) => {}
        Test::Texts(texts) => {
            if let [text] = texts.as_slice() {
                keys.push(key_of_text(text));
            }
        }
        Test::Glob(glob) => {
            // A shared tree serves parameters of every type.
            let mut tokens = None;
            for text_type in [TextType::Plain, TextType::Path, TextType::Host] {
                let Some(glob) = bundle.glob(bundle.canonical_glob(text_type, *glob)) else { return keys };
                glob.narrow_tokens(&mut tokens);
            }
            keys.extend(tokens.into_iter().flatten());
        }
    }
    keys
}

fn key_of_text(text: &str) -> u64 {
    FixedState::default().hash_one(text)
}
