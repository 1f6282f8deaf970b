//! Checks every count, offset and id of a bundle before any of it is used.

use super::catalog::{Catalog, Inner, Layout, MAX_LAYERS};
use super::condition::{Operand, Test};
use super::records::{
    Block, Conjunct, Details, Edge, List, ListItem, NONE, NameRecord, NameSlot, Node, NodeKind, NormRecord,
    Override, Parent, Pattern, Profile, Record, Selector, Target,
};
use super::{Image, Section};
use crate::BundleError;

const MAX_PATTERN_DEPTH: u32 = 64;
/// Lists share their parts, so this bounds the time that comparing two patterns takes.
pub const MAX_PATTERN_ITEMS: u32 = 65_536;

type Checked = Result<(), BundleError>;

fn require(holds: bool, fault: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(BundleError::Damaged(fault)) }
}

#[inline]
fn fits(start: u32, length: u32, size: u32) -> bool {
    u64::from(start) + u64::from(length) <= u64::from(size)
}

struct Validator<'a> {
    image: &'a Image,
    layout: &'a Layout,
    catalog: &'a Catalog,
    text: &'a str,
    /// For each pattern tag, the number of things that it can refer to.
    pattern_limits: [u32; 8],
}

pub(crate) fn validate(image: &Image, layout: &Layout, catalog: &Catalog) -> Checked {
    let text = std::str::from_utf8(image.section(Section::Text))
        .map_err(|_| BundleError::Damaged("its text is not UTF-8"))?;
    let (numbers, matchers) = (catalog.numbers.len() as u32, catalog.matchers.len() as u32);
    let pattern_limits = [1, image.count::<NameRecord>(), numbers, matchers, image.count::<List>(), 0, 0, 0];
    let validator = Validator { image, layout, catalog, text, pattern_limits };
    validator.layers()?;
    validator.catalog()?;
    validator.names()?;
    validator.lists()?;
    validator.norms()?;
    validator.index()
}

impl Validator<'_> {
    /// Checks that a table is whole records, and that each passes. There is no early exit, which is faster.
    #[inline]
    fn table<R: Record>(&self, fault: &'static str, mut passes: impl FnMut(R) -> bool) -> Checked {
        let is_whole = self.image.section(R::SECTION).len().is_multiple_of(R::BYTES);
        require(self.image.all::<R>().fold(is_whole, |all, record| all & passes(record)), fault)
    }

    #[inline]
    fn is_text(&self, start: u32, length: u32) -> bool {
        self.text.get(start as usize..(start as usize).saturating_add(length as usize)).is_some()
    }

    #[inline]
    fn is_pattern(&self, word: u32) -> bool {
        self.pattern_limits.get(word as usize & 7).is_some_and(|&limit| word >> Pattern::TAG_BITS < limit)
    }

    #[inline]
    fn is_name_or_any(&self, word: u32) -> bool {
        self.is_pattern(word) & Pattern::is_name_or_any(word)
    }

    /// A node leads only to later nodes, so the index has no cycle.
    #[inline]
    fn is_target(&self, word: u32, first_node: u32) -> bool {
        match Target::from_word(word) {
            Target::Norms { start, length } => start + length <= self.image.count::<NormRecord>(),
            Target::Node(node) => (first_node <= node) & (node < self.image.count::<Node>()),
        }
    }

    fn is_hash_table<R: Record>(&self, pilots: Section) -> bool {
        let pilots = self.image.section(pilots).len();
        self.image.count::<R>() > 0 && pilots > 0 && pilots.is_multiple_of(2)
    }

    fn layers(&self) -> Checked {
        let Catalog { layers, files, .. } = self.catalog;
        let vocabularies = || layers.iter().map(|layer| layer.vocabulary);
        let rises_by_steps =
            vocabularies().zip(vocabularies().skip(1)).all(|(one, next)| next.wrapping_sub(one) <= 1);
        require(
            layers.len() <= MAX_LAYERS
                && vocabularies().next() == Some(0)
                && rises_by_steps
                && self.layout.roots.len() == 2 * layers.len(),
            "its layers are malformed",
        )?;
        require(
            files.is_sorted_by_key(|file| file.first_place)
                && files.first().is_none_or(|file| file.first_place == 0)
                && files.iter().all(|file| (file.layer as usize) < layers.len()),
            "its list of files is malformed",
        )
    }

    fn catalog(&self) -> Checked {
        let Catalog { layers, signatures, matchers, containments, tests, times, checks, .. } = self.catalog;
        let is_kind = |kind: u32| kind < self.layout.kind_count;
        let is_matcher = |matcher: u32| (matcher as usize) < matchers.len();
        require(
            signatures.iter().all(|signature| {
                signature.declared_by.is_none_or(|layer| (layer as usize) < layers.len())
                    && signature.parameters.iter().all(|parameter| parameter.kind.is_none_or(is_kind))
            }),
            "an action's signature is malformed",
        )?;
        require(
            containments.is_sorted()
                && containments.iter().all(|containment| {
                    is_matcher(containment.outer)
                        && match containment.inner {
                            Inner::Glob(glob) => is_matcher(glob),
                            Inner::Kind(kind) => is_kind(kind),
                        }
                }),
            "its table of globs is malformed",
        )?;
        require(
            self.catalog.canonical_globs.iter().all(|&(path, host)| is_matcher(path) && is_matcher(host)),
            "its table of globs is malformed",
        )?;
        require(tests.iter().all(|test| self.is_test(test)), "a condition is malformed")?;
        require(
            checks.len() <= self.image.count::<NormRecord>() as usize
                && checks.iter().flat_map(|check| &check.cost).all(|cost| self.is_operand(cost)),
            "a check is malformed",
        )?;
        require(
            times.len().is_multiple_of(self.catalog.vocabulary_count() as usize)
                && times.iter().all(|&(start, length)| fits(start, length, self.image.count::<Block>())),
            "its table of times is malformed",
        )
    }

    fn is_test(&self, test: &Test) -> bool {
        match test {
            Test::All(tests) | Test::Any(tests) => tests.iter().all(|test| self.is_test(test)),
            Test::Not(test) => self.is_test(test),
            Test::Compare(_, left, right) | Test::In(left, right) | Test::Mentions(left, right) => {
                self.is_operand(left) && self.is_operand(right)
            }
            Test::Under(value, _) | Test::Present(value) => self.is_operand(value),
            Test::Matches(text, matcher) => {
                self.is_operand(text) && (*matcher as usize) < self.catalog.matchers.len()
            }
        }
    }

    fn is_operand(&self, operand: &Operand) -> bool {
        match operand {
            Operand::Constant(index) => (*index as usize) < self.catalog.constants.len(),
            Operand::Field(inner, _) | Operand::Count(inner) => self.is_operand(inner),
            Operand::List(items) => items.iter().all(|item| self.is_operand(item)),
            Operand::Agent | Operand::Position(..) | Operand::Argument(_) | Operand::Context(_) => true,
        }
    }

    fn time_count(&self) -> u32 {
        self.catalog.times.len() as u32 / self.catalog.vocabulary_count()
    }

    fn names(&self) -> Checked {
        const FAULT: &str = "its table of names is malformed";
        let image = self.image;
        let names = image.count::<NameRecord>();
        let (profiles, vocabularies) = (image.count::<Profile>(), self.catalog.vocabulary_count());
        require(self.is_hash_table::<NameSlot>(Section::NamePilots), FAULT)?;
        require(self.layout.kind_count <= names && profiles >= vocabularies, FAULT)?;
        self.table(FAULT, |slot: NameSlot| {
            ((slot.name < names) | (slot.name == NONE))
                & fits(slot.profile, vocabularies, profiles)
                & self.is_target(slot.entry, 0)
        })?;
        self.table(FAULT, |name: NameRecord| {
            self.is_text(name.text_start, name.text_length) & fits(name.profile, vocabularies, profiles)
        })?;

        const HIERARCHY: &str = "its hierarchy is malformed";
        self.table(HIERARCHY, |edge: Parent| {
            (edge.child < names) & (edge.parent < names) & (edge.vocabulary < vocabularies)
        })?;
        self.table(HIERARCHY, |profile: Profile| {
            fits(profile.row_start, profile.row_length, image.count::<Block>())
                & ((profile.signature as usize) < self.catalog.signatures.len())
        })?;
        let words = self.layout.kind_count.max(self.time_count()).div_ceil(32);
        self.table(HIERARCHY, |block: Block| (block.first <= block.last) & (block.last < words))
    }

    fn lists(&self) -> Checked {
        const FAULT: &str = "a list of patterns is malformed";
        self.table(FAULT, |item: ListItem| self.is_pattern(item.pattern))?;
        // The depth and the number of items, nested ones included, of each list so far.
        let mut shapes: Vec<(u32, u32)> = Vec::with_capacity(self.image.count::<List>() as usize);
        let mut end = 0;
        self.table(FAULT, |list: List| {
            if list.start != end || !fits(list.start, list.length, self.image.count::<ListItem>()) {
                return false;
            }
            end += list.length;
            let (mut depth, mut items) = (1u32, list.length);
            for item in self.image.run::<ListItem>(list.start, list.length) {
                if let Pattern::List(inner) = Pattern::from_word(item.pattern) {
                    let Some(&(inner_depth, inner_items)) = shapes.get(inner as usize) else { return false };
                    depth = depth.max(inner_depth + 1);
                    items = items.saturating_add(inner_items);
                }
            }
            shapes.push((depth, items));
            depth <= MAX_PATTERN_DEPTH && items <= MAX_PATTERN_ITEMS
        })
    }

    fn norms(&self) -> Checked {
        const FAULT: &str = "a norm is malformed";
        let image = self.image;
        let (details_count, lists) = (image.count::<Details>(), image.count::<List>());
        self.table(FAULT, |overridden: Override| overridden.details < details_count)?;
        self.table(FAULT, |conjunct: Conjunct| (conjunct.test as usize) < self.catalog.tests.len())?;
        self.table(FAULT, |details: Details| {
            self.is_text(details.source_start, details.source_length)
                & self.is_text(details.id_start, details.id_length)
                & self.is_text(details.because_start, details.because_length)
                & self.is_name_or_any(details.situation)
                & ((details.time < self.time_count()) | (details.time == NONE))
                & fits(details.overrides_start, details.overrides_length, image.count::<Override>())
                & fits(details.conjuncts_start, details.conjuncts_length, image.count::<Conjunct>())
        })?;
        let (codes, checks) = (self.catalog.codes.len() as u32, self.catalog.checks.len() as u32);
        let mut left = image.count::<NormRecord>();
        self.table(FAULT, |norm: NormRecord| {
            // The last records are checks, which have their entry's number in place of a code.
            let codes = if left > checks { codes } else { checks };
            left -= 1;
            self.is_name_or_any(norm.agent)
                & self.is_pattern(norm.action)
                & self.is_pattern(norm.first)
                & (norm.rest < lists)
                & (norm.traits & 3 != 3)
                & (norm.code() < codes)
                & (norm.details < details_count)
        })
    }

    fn index(&self) -> Checked {
        const FAULT: &str = "its index is malformed";
        let image = self.image;
        let (nodes, norms) = (image.count::<Node>(), image.count::<NormRecord>());
        require(self.is_hash_table::<Edge>(Section::EdgePilots), FAULT)?;
        require(self.layout.roots.iter().all(|&root| self.is_target(root, 0)), FAULT)?;
        self.table(FAULT, |kind: NodeKind| kind.name < self.layout.kind_count)?;
        let mut next = 0;
        self.table(FAULT, |node: Node| {
            next += 1;
            (Selector::from_word(node.selector).to_word() == node.selector)
                & fits(node.start, node.keyed, norms)
                & self.is_target(node.rest, next)
                & fits(node.kinds_start, node.kinds_length, image.count::<NodeKind>())
        })?;
        self.table(FAULT, |edge: Edge| {
            let first_node = edge.node.wrapping_add(1);
            (first_node <= nodes) & self.is_target(edge.target, first_node)
        })
    }
}
