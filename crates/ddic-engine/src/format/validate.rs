//! Checks every count, offset and id of a bundle before any of it is used.

use super::catalog::{Catalog, Inner, MAX_LAYERS};
use super::ids::MatcherId;
use super::records::{
    Block, Conjunct, Details, List, ListItem, NONE, NameRecord, NormRecord, Override, Parent, Pattern,
    Profile, Record,
};
use super::{Image, Section};
use crate::BundleError;
use crate::expr::{Expr, MAX_EXPANDED_DEPTH, Named, Type};
use crate::history::query::{Query, Selector};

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

    catalog: &'a Catalog,
    text: &'a str,
    /// For each pattern tag, the number of things that it can refer to.
    pattern_limits: [u32; 8],
}

pub(crate) fn validate(image: &Image, catalog: &Catalog) -> Checked {
    let text = std::str::from_utf8(image.section(Section::Text))
        .map_err(|_| BundleError::Damaged("its text is not UTF-8"))?;
    let (numbers, matchers) = (catalog.numbers.len() as u32, catalog.matchers.len() as u32);
    let pattern_limits = [1, image.count::<NameRecord>(), numbers, matchers, image.count::<List>(), 0, 0, 0];
    let validator = Validator { image, catalog, text, pattern_limits };
    validator.layers()?;
    validator.definitions()?;
    validator.catalog()?;
    validator.queries()?;
    validator.names()?;
    validator.lists()?;
    validator.norms()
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
        self.is_pattern(word) & matches!(Pattern::from_word(word), Pattern::Any | Pattern::Name(_))
    }

    fn layers(&self) -> Checked {
        let Catalog { layers, files, .. } = self.catalog;
        let vocabularies = || layers.iter().map(|layer| layer.vocabulary);
        let rises_by_steps =
            vocabularies().zip(vocabularies().skip(1)).all(|(one, next)| next.wrapping_sub(one) <= 1);
        require(
            layers.len() <= MAX_LAYERS && vocabularies().next() == Some(0) && rises_by_steps,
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
        let Catalog { layers, signatures, matchers, containments, conditions, times, checks, .. } =
            self.catalog;
        let is_kind = |kind: u32| kind < self.catalog.kind_count;
        let is_matcher = |id: MatcherId| id.index() < matchers.len();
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
        require(
            conditions.iter().all(|condition| self.has_type(condition, Type::Test)),
            "a condition is malformed",
        )?;
        require(
            checks.len() <= self.image.count::<NormRecord>() as usize
                && checks
                    .iter()
                    .flat_map(|check| check.values())
                    .all(|value| self.has_type(value, Type::Any)),
            "a check is malformed",
        )?;
        require(
            self.catalog
                .reasons
                .iter()
                .flat_map(|(_, parts)| parts)
                .all(|part| self.has_type(part, Type::Any)),
            "a reason is malformed",
        )?;
        require(
            times.len().is_multiple_of(self.catalog.vocabulary_count() as usize)
                && times.iter().all(|&(start, length)| fits(start, length, self.image.count::<Block>())),
            "its table of times is malformed",
        )
    }

    fn queries(&self) -> Checked {
        let is_sound = |selector: &Selector| {
            !matches!(selector.action, Pattern::Number(_) | Pattern::List(_))
                && selector.arguments.iter().chain([&selector.action]).all(|it| self.is_pattern(it.to_word()))
                && selector.compared.iter().all(|it| matches!(it, Expr::Position(..) | Expr::Argument(_)))
                && selector.statuses < 8
        };
        require(self.catalog.queries.iter().flat_map(Query::selectors).all(is_sound), "a query is malformed")
    }

    fn definitions(&self) -> Checked {
        const FAULT: &str = "a definition is malformed";
        // One that uses itself or a later one has no depth yet, and so counts as too deep.
        let mut depths: Vec<u32> = Vec::new();
        for named in &self.catalog.definitions {
            let depth = named.body.depth(&depths);
            require(depth <= MAX_EXPANDED_DEPTH, FAULT)?;
            depths.push(depth);
        }
        let is_sound =
            |named: &Named| self.has_type(&named.body, Type::Test) || self.has_type(&named.body, Type::Any);
        let is_shallow = |expr: &Expr| depths.is_empty() || expr.depth(&depths) <= MAX_EXPANDED_DEPTH;
        require(
            self.catalog.expressions().all(is_shallow) && self.catalog.definitions.iter().all(is_sound),
            FAULT,
        )
    }

    /// Whether an expression can stand where `wanted` is due. The kinds of values are left to each decision.
    fn has_type(&self, expr: &Expr, wanted: Type) -> bool {
        let wants_value = !matches!(wanted, Type::Test | Type::Keys | Type::Matcher);
        match expr {
            Expr::Constant(index) => wants_value && index.index() < self.catalog.constants.len(),
            Expr::Agent | Expr::Position(..) | Expr::Argument(_) | Expr::Context(_) | Expr::Variable(_) => {
                wants_value
            }
            Expr::Use(id, arguments) => {
                let definitions = &self.catalog.definitions;
                let gives_it = if expr.is_test(definitions) { wanted == Type::Test } else { wants_value };
                gives_it
                    && id.index() < definitions.len()
                    && arguments.iter().all(|argument| self.has_type(argument, Type::Any))
            }
            Expr::Calls(id, operands) | Expr::Called(id, operands) => {
                let Some(query) = self.catalog.queries.get(id.index()) else { return false };
                let compared: usize = query.selectors().map(|selector| selector.compared.len()).sum();
                let gives_it =
                    if matches!(expr, Expr::Called(..)) { wanted == Type::Test } else { wants_value };
                gives_it
                    && (compared..=compared + 1).contains(&operands.len())
                    && operands.iter().all(|operand| self.has_type(operand, Type::Any))
            }
            Expr::Name(_) => wanted == Type::Name,
            Expr::Keys(_) => wanted == Type::Keys,
            Expr::Matcher(index) => wanted == Type::Matcher && index.index() < self.catalog.matchers.len(),
            Expr::Call(operator, operands) => {
                let Some(types) = operator.definition().operands.types(operands.len()) else { return false };
                let gives_it = if operator.is_test() { wanted == Type::Test } else { wants_value };
                gives_it && operands.iter().zip(types).all(|(operand, wanted)| self.has_type(operand, wanted))
            }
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

        require(self.catalog.kind_count <= names && profiles >= vocabularies, FAULT)?;
        // Names that shared their text would make hashing them all take quadratic time.
        let spelt: u64 = image.all().map(|name: NameRecord| u64::from(name.text_length)).sum();
        require(spelt <= self.text.len() as u64, FAULT)?;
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
        let words = self.catalog.kind_count.max(self.time_count()).div_ceil(32);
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
                    let Some(&(inner_depth, inner_items)) = shapes.get(inner.index()) else { return false };
                    depth = depth.max(inner_depth + 1);
                    items = items.saturating_add(inner_items);
                }
            }
            shapes.push((depth, items));
            depth <= MAX_PATTERN_DEPTH && items <= MAX_PATTERN_ITEMS
        })
    }

    fn norms(&self) -> Checked {
        const FAULT: &str = "a rule is malformed";
        let image = self.image;
        let (details_count, lists) = (image.count::<Details>(), image.count::<List>());
        self.table(FAULT, |overridden: Override| overridden.details < details_count)?;
        self.table(FAULT, |conjunct: Conjunct| {
            (conjunct.condition as usize) < self.catalog.conditions.len()
        })?;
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
        let (mut left, mut previous) = (image.count::<NormRecord>(), 0);
        self.table(FAULT, |norm: NormRecord| {
            // The last records are checks, which have their entry's number in place of a code.
            let codes = if left > checks { codes } else { checks };
            let is_in_order = (previous <= norm.sort_key()) | (left == checks);
            (left, previous) = (left - 1, norm.sort_key());
            is_in_order
                & !matches!(Pattern::from_word(norm.action), Pattern::Number(_) | Pattern::List(_))
                & self.is_name_or_any(norm.agent)
                & self.is_pattern(norm.action)
                & self.is_pattern(norm.first)
                & (norm.rest < lists)
                & (norm.traits & 3 != 3)
                & (norm.code() < codes)
                & (norm.details < details_count)
        })
    }
}
