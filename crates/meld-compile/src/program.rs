//! The checked program: every form read, and every text replaced by a number.

use std::borrow::Cow;
use std::hash::Hash;

pub use ddic_engine::write::{
    CheckEntry, ConditionId, ConstantId, Details, Expr, ListId, Matcher, MatcherId, Named, NamedId, NumberId,
    Operator, Pattern, Query, QueryId, Selector, Target,
};
use ddic_engine::write::{Code, Constraint, File};
use ddic_engine::{Modality, Number, Value};
use meld_syntax::Span;

use crate::glob::Glob;
use crate::unreadable::Reading;

/// Every name strictly under one of these is a declared action.
pub const ACTION_TYPES: [&str; 2] = ["ActionType", "MissionActionType"];

/// Values, each held once and numbered in the order of first use.
pub type Table<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// The number of `value` in `table`, which takes it if it is new.
pub(crate) fn intern<T: Hash + Eq>(table: &mut Table<T>, value: T) -> u32 {
    table.insert_full(value).0 as u32
}

/// What a rule base says, for tools that look at rules and not at verdicts.
/// It follows the compiler's needs, and is not a stable interface.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Program<'text> {
    /// Roles, actions, values and situations.
    pub names: Table<Cow<'text, str>>,
    /// How each name is used.
    pub usages: Vec<Usage>,
    /// The hierarchy.
    pub edges: Vec<Edge>,
    /// Each action's own parameters, by the action's name.
    pub parameters: indexmap::IndexMap<u32, Vec<Parameter>, foldhash::fast::RandomState>,
    /// The `requiredContext` forms.
    pub requirements: Vec<Requirement>,
    /// The times of dated norms and of `before` forms.
    pub times: Table<Cow<'text, str>>,
    /// The `before` forms, each from the later time to the earlier.
    pub time_edges: Vec<Edge>,
    /// The codes of all layers.
    pub codes: Vec<Code>,
    /// The norms, in the order of layers, files and lines.
    pub norms: Vec<Norm>,
    /// For each [`ddic_engine::Norm::index`] of the bundle, its place in `norms`.
    pub bundle_order: Vec<u32>,
    /// The checks, in the same order.
    pub checks: Vec<Check>,
    /// The nested lists of patterns.
    pub lists: Table<Box<[Pattern]>>,
    /// The numbers in patterns.
    pub numbers: Table<Number>,
    /// Globs and regular expressions.
    pub matchers: Vec<Matcher>,
    /// For each matcher, its glob if it is one.
    pub globs: Vec<Option<Glob>>,
    /// For each written matcher, the ones that stand for it at a `Path` and at a `Host`. Empty if none differs.
    pub canonical_globs: Vec<(MatcherId, MatcherId)>,
    /// The literals and settings in conditions.
    pub constants: Vec<Value<'static>>,
    /// For each constant, its key if it is a setting.
    pub constant_settings: Vec<Option<String>>,
    /// The conjuncts of conditions.
    pub conditions: Table<Expr>,
    /// What `define` forms say, each after those that it uses.
    pub definitions: Vec<Named>,
    /// What `calls` and `called` ask.
    pub queries: Table<Query>,
    /// The constraints on plans.
    pub constraints: Vec<Constraint>,
    pub(crate) files: Vec<File>,
    pub(crate) readings: Vec<Reading>,
}

/// A permission, an obligation or a prohibition.
#[derive(Clone, Debug)]
pub struct Norm {
    /// What it applies to.
    pub target: Target,
    /// What it says.
    pub modality: Modality,
    /// Whether it is an axiom.
    pub is_axiom: bool,
    /// Its place among the codes.
    pub code: u32,
    /// The form.
    pub span: Span,
}

/// An approval, a limit, a screen or a style gate.
#[derive(Clone, Debug)]
pub struct Check {
    /// What it applies to.
    pub target: Target,
    /// What it asks.
    pub entry: CheckEntry,
    /// The form.
    pub span: Span,
}

/// Says that `child` is under `parent`.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The narrower name.
    pub child: u32,
    /// The broader name.
    pub parent: u32,
    /// The layer that says so.
    pub layer: u32,
    /// The form.
    pub span: Span,
}

/// An `actionParameter` form.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The parameter's name.
    pub name: String,
    /// Its type, among the names.
    pub kind: u32,
    /// The layer that declares it.
    pub layer: u32,
    /// The form.
    pub span: Span,
}

/// A `requiredContext` form.
#[derive(Clone, Debug)]
pub struct Requirement {
    /// The action, among the names.
    pub action: u32,
    /// The context key.
    pub key: String,
    /// The layer that requires it.
    pub layer: u32,
}

/// A part that a name plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A norm's agent.
    Role,
    /// The action of a norm or of a plan constraint.
    Action,
    /// An argument, a situation, or the name in an `under` test.
    Value,
    /// A parameter's type.
    Type,
    /// The narrower end of an edge.
    Child,
    /// The broader end of an edge.
    Parent,
    /// An action that is given parameters or required context.
    Signed,
    /// A code of conduct.
    Code,
    /// A code in a `codePrevalence`.
    Ranked,
}

/// How often a name is used, and as what.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Its first use.
    pub first: Span,
    pub(crate) count: u32,
    parts: u16,
}

impl Usage {
    /// Notes a use of the name numbered `index`, which is at most one past those seen.
    pub(crate) fn note(usages: &mut Vec<Usage>, index: u32, part: Part, span: Span) {
        if index as usize == usages.len() {
            usages.push(Usage { first: span, count: 0, parts: 0 });
        }
        let usage = &mut usages[index as usize];
        usage.count += 1;
        usage.parts |= 1 << part as u16;
    }

    /// Whether the name plays any of these parts.
    pub fn plays(&self, parts: &[Part]) -> bool {
        parts.iter().any(|&part| self.parts >> part as u16 & 1 != 0)
    }

    pub(crate) fn shares_a_part(&self, other: &Usage) -> bool {
        self.parts & other.parts != 0
    }
}

impl Program<'_> {
    /// What each norm and then each check applies to, and where it is written.
    pub fn targets(&self) -> impl Iterator<Item = (&Target, Span)> {
        let norms = self.norms.iter().map(|norm| (&norm.target, norm.span));
        norms.chain(self.checks.iter().map(|check| (&check.target, check.span)))
    }

    /// The conjuncts of a norm's or a check's condition.
    pub fn conditions_of(&self, target: &Target) -> impl Iterator<Item = &Expr> {
        target.details.iter().flat_map(|details| &details.conjuncts).map(|id| &self.conditions[id.index()])
    }

    /// The text of a name.
    pub fn text(&self, name: u32) -> &str {
        &self.names[name as usize]
    }
}
