//! The part of a bundle that is decoded when it is opened.

use super::codec::{MALFORMED, Reader, codec};
use super::ids::MatcherId;
use super::{COMPUTING, HISTORY, Image, KEYED_LIMITS, REASON_VALUES, Section, TEXT_TYPES, version_1};
use crate::expr::{Expr, Named};
use crate::history::query::Query;
use crate::{BundleError, CheckKind, Entry, Number, TextType, Value};

/// The most layers, and so vocabularies, in a bundle.
pub const MAX_LAYERS: usize = 16;

/// The tables that the compiler fills and the engine reads as they are.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// Names numbered below this are kinds: they have names under them, and a bit in the bitsets.
    pub kind_count: u32,
    /// The layers, first to last.
    pub layers: Vec<Layer>,
    /// The rule files, by rising `first_place`.
    pub files: Vec<File>,
    /// The codes of all layers.
    pub codes: Vec<Code>,
    /// What actions take and need. The first is empty.
    pub signatures: Vec<Signature>,
    /// The numbers in patterns.
    pub numbers: Vec<Number>,
    /// Globs and regular expressions.
    pub matchers: Vec<Matcher>,
    /// Which globs and kinds are under which globs. Sorted.
    pub containments: Vec<Containment>,
    /// The literals and settings in conditions.
    pub constants: Vec<Value<'static>>,
    /// The conjuncts of all conditions.
    pub conditions: Vec<Expr>,
    /// For each time and then each vocabulary, the start and length of the bitset of the times up to it.
    pub times: Vec<(u32, u32)>,
    /// The constraints on plans.
    pub constraints: Vec<Constraint>,
    /// What the checks ask. Their patterns are the last of the norm records.
    pub checks: Vec<CheckEntry>,
    /// The merged settings.
    pub settings: Vec<Entry<'static>>,
    /// For each matcher, the ones that stand for it at a `Path` and at a `Host`. Empty if none differs.
    pub canonical_globs: Vec<(MatcherId, MatcherId)>,
    /// What `define` forms say.
    pub definitions: Vec<Named>,
    /// What `calls` and `called` ask.
    pub queries: Vec<Query>,
    /// The parts of each `:because` that has values, by the index of its norm's details. The writer fills this.
    pub reasons: Vec<(u32, Vec<Expr>)>,
}

/// One owner's rules.
#[derive(Clone, Debug)]
pub struct Layer {
    /// Its name in `meld.toml`, or nothing.
    pub name: String,
    /// The vocabulary of the layers up to it. A layer that adds none shares the one before.
    pub vocabulary: u32,
}

/// A rule file. A place is a line number, counted through all files.
#[derive(Clone, Debug)]
pub struct File {
    /// Its relative path.
    pub name: String,
    /// The place of its first line.
    pub first_place: u32,
    /// The layer that it belongs to.
    pub layer: u32,
}

/// A code of conduct in one layer.
#[derive(Clone, Debug)]
pub struct Code {
    /// Its name. Axioms and dated norms have a code without one.
    pub name: String,
    /// Higher outranks lower; unlisted codes have 0.
    pub rank: u32,
}

/// What an action takes and needs, inherited parts included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The first layer that declares the action.
    pub declared_by: Option<u32>,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// The context keys that it needs.
    pub required: Vec<String>,
}

impl Signature {
    /// How the argument at a position is spelt.
    #[inline]
    pub(crate) fn text_type(&self, position: usize) -> TextType {
        self.parameters.get(position).map_or(TextType::Plain, |parameter| parameter.text_type)
    }

    /// How the argument with a name is spelt.
    #[inline]
    pub(crate) fn text_type_of(&self, name: &str) -> TextType {
        // Few parameters have a type, so this compares few names.
        let mut typed = self.parameters.iter().filter(|parameter| parameter.text_type != TextType::Plain);
        typed
            .find(|parameter| parameter.name == name)
            .map_or(TextType::Plain, |parameter| parameter.text_type)
    }
}

/// One parameter of an action.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its type's bit among the kinds, if the type has names under it.
    pub kind: Option<u32>,
    /// How its values are spelt.
    pub text_type: TextType,
}

/// A pattern for text.
#[derive(Clone, Debug)]
pub enum Matcher {
    /// A regular expression, which searches anywhere.
    Regex(String),
    /// A glob: its MELD source, its anchored regular expression, and a text that every match holds.
    Glob(String, String, String),
}

/// Says that something is under a glob.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Containment {
    /// The glob, among the matchers.
    pub outer: MatcherId,
    /// What is under it.
    pub inner: Inner,
    /// A bit for each vocabulary in which that holds.
    pub vocabularies: u32,
}

/// What a [`Containment`] puts under a glob.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Inner {
    /// Another glob.
    Glob(MatcherId),
    /// A name with names under it, by its bit.
    Kind(u32),
}

/// A constraint on plans.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// The action that it binds.
    pub action: String,
    /// What it asks.
    pub demand: Demand,
    /// Its form.
    pub source: String,
    /// Its place.
    pub place: u32,
}

/// What a [`Constraint`] asks of the steps with its action.
#[derive(Clone, Debug)]
pub enum Demand {
    /// Each comes after a step with this action.
    After(String),
    /// There are at most so many.
    AtMost(Number),
    /// The first starts within so many seconds.
    Within(Number),
    /// The first is the plan's first step.
    First,
    /// Each finds this value under this key of the state.
    State(String, Value<'static>),
}

/// What a check asks of the requests that it matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckEntry {
    /// Its form and options.
    pub kind: CheckKind,
    /// What it counts.
    pub key: String,
    /// A budget's cost.
    pub cost: Option<Expr>,
    /// A limit's `:key`.
    pub limit_key: Option<Expr>,
}

impl CheckEntry {
    pub(crate) fn values(&self) -> impl Iterator<Item = &Expr> {
        self.cost.iter().chain(&self.limit_key)
    }
}

codec!(struct Catalog {
    kind_count, layers, files, codes, signatures, numbers, matchers, containments, constants, conditions, times,
    constraints, checks, settings; canonical_globs, definitions, queries, reasons
});
codec!(struct CheckEntry { kind, key, cost; limit_key });
codec!(struct Layer { name, vocabulary });
codec!(struct File { name, first_place, layer });
codec!(struct Code { name, rank });
codec!(struct Signature { declared_by, parameters, required });
codec!(struct Parameter { name, kind; text_type });
codec!(enum TextType { 0 => Plain, 1 => Path, 2 => Host });
codec!(enum Matcher { 0 => Regex(regex), 1 => Glob(source, regex, literal) });
codec!(struct Containment { outer, inner, vocabularies });
codec!(enum Inner { 0 => Glob(glob), 1 => Kind(kind) });
codec!(struct Constraint { action, demand, source, place });
codec!(enum Demand { 0 => After(action), 1 => AtMost(count), 2 => Within(seconds), 3 => First, 4 => State(key, value) });

impl Catalog {
    /// Reads a bundle's catalog, whose end depends on the bundle's features.
    pub(crate) fn of(image: &Image) -> Result<Catalog, BundleError> {
        let mut reader = Reader::new(image.section(Section::Catalog));
        let mut catalog: Catalog =
            if image.version == 1 { version_1::read_catalog(&mut reader)? } else { reader.read()? };
        if image.features & TEXT_TYPES != 0 {
            let mut types = reader.read::<Vec<TextType>>()?.into_iter();
            for parameter in catalog.signatures.iter_mut().flat_map(|signature| &mut signature.parameters) {
                parameter.text_type = types.next().ok_or(MALFORMED)?;
            }
            if types.next().is_some() {
                return Err(MALFORMED);
            }
            catalog.canonical_globs = reader.read()?;
        }
        if image.features & COMPUTING != 0 {
            catalog.definitions = reader.read()?;
        }
        if image.features & HISTORY != 0 {
            catalog.queries = reader.read()?;
        }
        if image.features & KEYED_LIMITS != 0 {
            for check in &mut catalog.checks {
                check.limit_key = reader.read()?;
            }
        }
        if image.features & REASON_VALUES != 0 {
            catalog.reasons = reader.read()?;
        }
        reader.finish()?;
        Ok(catalog)
    }

    /// Writes a catalog's section, and gives the features that it needs.
    #[cfg(feature = "write")]
    pub(crate) fn write_section(&self, output: &mut Vec<u8>) -> u32 {
        use super::codec::Codec;
        self.write(output);
        let parameters = self.signatures.iter().flat_map(|signature| &signature.parameters);
        let types: Vec<TextType> = parameters.map(|parameter| parameter.text_type).collect();
        let mut features = 0;
        if types.iter().any(|&text_type| text_type != TextType::Plain) {
            types.write(output);
            self.canonical_globs.write(output);
            features |= TEXT_TYPES;
        }
        if self.expressions().any(Expr::computes) {
            self.definitions.write(output);
            features |= COMPUTING;
        }
        // An unused definition needs no feature, unless it is stored along with others.
        let stored = self.definitions.iter().filter(|_| features & COMPUTING != 0).map(|named| &named.body);
        for part in
            self.expressions().chain(stored).collect::<Vec<_>>().into_iter().flat_map(|it| it.walk(&[]))
        {
            features |= match part {
                Expr::Calls(..) | Expr::Called(..) => HISTORY,
                Expr::Call(crate::expr::Operator::Lookup, _) => super::LOOKUPS,
                _ => 0,
            };
        }
        if features & HISTORY != 0 {
            self.queries.write(output);
        }
        if self.checks.iter().any(|check| check.limit_key.is_some()) {
            self.checks.iter().for_each(|check| check.limit_key.write(output));
            features |= KEYED_LIMITS;
        }
        if !self.reasons.is_empty() {
            self.reasons.write(output);
            features |= REASON_VALUES;
        }
        features
    }

    /// All conditions, costs, keys and parts of reasons.
    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let reasons = self.reasons.iter().flat_map(|(_, parts)| parts);
        self.conditions.iter().chain(self.checks.iter().flat_map(CheckEntry::values)).chain(reasons)
    }

    #[inline]
    pub(crate) fn vocabulary_count(&self) -> u32 {
        self.layers.last().map_or(1, |layer| layer.vocabulary.saturating_add(1))
    }

    /// The file that holds a place, and the line in it.
    pub(crate) fn locate(&self, place: u32) -> Option<(&File, u32)> {
        let after = self.files.partition_point(|file| file.first_place <= place);
        let file = self.files.get(after.checked_sub(1)?)?;
        Some((file, (place - file.first_place).saturating_add(1)))
    }
}
