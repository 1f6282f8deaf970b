//! Writing bundles. This is the compiler's way into the format, and not a stable interface.

mod tables;

use smallvec::SmallVec;

pub use crate::expr::{Definition, Expr, MAX_EXPANDED_DEPTH, Named, Operands, Operator, Type};
pub use crate::format::catalog::{
    Catalog, CheckEntry, Code, Constraint, Containment, Demand, File, Inner, Layer, MAX_LAYERS, Matcher,
    Parameter, Signature,
};
pub use crate::search::{TextMatcher, can_build_regex};

pub use crate::decide::{is_network, seconds_of};
pub use crate::format::ids::{ConditionId, ConstantId, ListId, MatcherId, NamedId, NumberId, QueryId};
pub use crate::format::records::{Block, Pattern, Profile};
pub use crate::format::validate::MAX_PATTERN_ITEMS;
pub use crate::history::query::{Query, Selector};
use crate::{Bundle, BundleError, Modality};

/// The most norms in a bundle.
pub const MAX_NORMS: usize = 1 << 26;

/// All that goes into a bundle. Names are numbered by their place in `names`.
#[derive(Clone, Copy, Debug)]
pub struct Draft<'a> {
    /// The names, each once and in NFC.
    pub names: &'a [&'a str],
    /// What the vocabularies say of them.
    pub hierarchy: &'a Hierarchy,
    /// The nested lists of patterns. Each holds only lists that come before it.
    pub lists: &'a [&'a [Pattern]],
    /// The norms.
    pub norms: &'a [Norm<'a>],
    /// What each of the catalog's checks applies to.
    pub checks: &'a [&'a Target],
    /// Everything else.
    pub catalog: &'a Catalog,
}

/// The hierarchy under every vocabulary.
#[derive(Clone, Debug, Default)]
pub struct Hierarchy {
    /// The names that have a bit in the bitsets, in the order of their bits.
    pub kinds: Vec<u32>,
    /// For each name, where its profiles start.
    pub profile_of: Vec<u32>,
    /// Runs of profiles, one for each vocabulary. The first run is for texts that the rules do not name.
    pub profiles: Vec<Profile>,
    /// The bitsets of profiles and of times.
    pub blocks: Vec<Block>,
    /// The edges: child, parent, and the first vocabulary that has the edge.
    pub edges: Vec<(u32, u32, u32)>,
}

/// A norm, with its texts replaced by numbers.
#[derive(Clone, Copy, Debug)]
pub struct Norm<'a> {
    /// What it applies to.
    pub target: &'a Target,
    /// What it says.
    pub modality: Modality,
    /// Whether it is an axiom.
    pub is_axiom: bool,
    /// Its code, in the catalog.
    pub code: u32,
}

/// The requests that a norm or a check applies to, and where it is written.
#[derive(Clone, Debug)]
pub struct Target {
    /// Its layer.
    pub layer: u32,
    /// A name, or any agent.
    pub agent: Pattern,
    /// A name, a glob, or any action.
    pub action: Pattern,
    /// What it asks of each argument.
    pub arguments: SmallVec<[Pattern; 2]>,
    /// Its line, counted through all files.
    pub place: u32,
    /// What only some norms have.
    pub details: Option<Box<Details>>,
}

/// A norm's options, situation and time.
#[derive(Clone, Debug, Default)]
pub struct Details {
    /// Its form, on one line.
    pub source: String,
    /// Its `:id`, or nothing.
    pub id: String,
    /// Its `:because`, or nothing. A value in it reads `?`.
    pub because: String,
    /// The parts of its `:because`, if that has values.
    pub reason: Vec<Expr>,
    /// The name of its situation, unless that is `Top`.
    pub situation: Option<u32>,
    /// Its time, in the catalog.
    pub time: Option<u32>,
    /// The norms that it overrides, by their place in the draft. Each has details.
    pub overrides: Vec<u32>,
    /// Its conditions, among the catalog's conditions.
    pub conjuncts: Vec<ConditionId>,
}

impl Draft<'_> {
    /// Writes the bundle, and opens it as any other is opened.
    /// Also gives, for each [`crate::Norm::index`], that norm's place in the draft.
    pub fn write(&self) -> Result<(Bundle, Vec<u32>), BundleError> {
        let written =
            (self.norms.len() + self.checks.len() <= MAX_NORMS).then(|| tables::write(self)).flatten();
        let (bytes, mut order) =
            written.ok_or(BundleError::Damaged("it would be too large for the format"))?;
        order.truncate(self.norms.len());
        Ok((Bundle::from_bytes(bytes)?, order))
    }
}
