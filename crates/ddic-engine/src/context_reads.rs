//! Which parts of a request's context the rules can read, so that a guard need record no more.

use std::collections::{BTreeMap, BTreeSet};

use crate::decide::{Atom, EvalContext, SITUATION_KEY, Truth};
use crate::expr::{Expr, Operator};
use crate::{Bundle, Check, Norm, Request, normalize};

/// A longer path counts as a reading of all that is under its start.
const MAX_DEPTH: usize = 8;

/// What is read of the context, or of one value in it.
#[derive(Default)]
pub struct ContextReads {
    is_whole: bool,
    /// By key, in NFC.
    fields: BTreeMap<String, ContextReads>,
}

impl ContextReads {
    /// Whether all of the value may be read.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// What is read under a key. `None` is nothing.
    pub fn field(&self, key: &str) -> Option<&ContextReads> {
        if self.is_whole { Some(self) } else { self.fields.get(normalize(key).as_ref()) }
    }

    fn insert(&mut self, path: &[&str]) {
        let mut reads = self;
        for key in path.iter().take(MAX_DEPTH) {
            reads = reads.fields.entry(normalize(key).into_owned()).or_default();
        }
        reads.is_whole = true;
    }
}

impl Bundle {
    /// What any rule reads or requires.
    #[doc(hidden)]
    pub fn context_reads(&self) -> &ContextReads {
        self.context_reads.get_or_init(|| {
            let mut reads = self.context_reads_of(self.catalog.expressions().collect());
            let required = self.catalog.signatures.iter().flat_map(|signature| &signature.required);
            required.for_each(|key| reads.insert(&[key]));
            reads
        })
    }

    /// What the rules for this request's agent, action and arguments read. It tests each rule, so it is slow.
    #[doc(hidden)]
    pub fn context_reads_for(&self, request: &Request<'_>) -> ContextReads {
        let (view, mut expressions) = (request.view(), Vec::new());
        let Some(mut context) = EvalContext::new(self, &view) else { return ContextReads::default() };
        let mut add = |norm: &Norm<'_>, values: &mut dyn Iterator<Item = _>| {
            let may_apply = norm.vocabularies().any(|vocabulary| {
                context.set_vocabulary(vocabulary);
                self.atoms_of(&norm.record).all(|atom| {
                    matches!(atom, Atom::Condition(_) | Atom::Situation { .. })
                        || context.holds(atom) != Truth::No
                })
            });
            if !may_apply {
                return;
            }
            expressions.extend(values);
            for atom in self.atoms_of(&norm.record) {
                if let Atom::Condition(index) = atom {
                    expressions.extend(self.catalog.conditions.get(index.index()));
                }
            }
        };
        self.norms().iter().for_each(|norm| add(norm, &mut std::iter::empty()));
        self.checks().iter().for_each(|check: &Check<'_>| add(check.as_norm(), &mut check.values()));
        self.context_reads_of(expressions)
    }

    fn context_reads_of<'a>(&'a self, mut pending: Vec<&'a Expr>) -> ContextReads {
        let (mut reads, mut seen) = (ContextReads::default(), BTreeSet::new());
        reads.insert(&[SITUATION_KEY]);
        while let Some(expr) = pending.pop() {
            if let Some(path) = self.context_path(expr) {
                reads.insert(&path);
                continue;
            }
            if let Expr::Use(id, _) = expr
                && seen.insert(id.index())
            {
                pending.extend(self.catalog.definitions.get(id.index()).map(|named| &named.body));
            }
            pending.extend(expr.operands());
        }
        reads
    }

    /// The keys that lead to an expression's value, if it is a fixed part of the context.
    fn context_path<'a>(&'a self, mut expr: &'a Expr) -> Option<Vec<&'a str>> {
        let mut path: Vec<&str> = Vec::new();
        loop {
            expr = match expr {
                Expr::Context(key) => {
                    path.push(key);
                    path.reverse();
                    return Some(path);
                }
                Expr::Use(id, arguments) if arguments.is_empty() => {
                    &self.catalog.definitions.get(id.index())?.body
                }
                _ => match expr.as_call()? {
                    (Operator::Field, [map, Expr::Keys(keys)]) => {
                        path.extend(keys.iter().rev().map(String::as_str));
                        map
                    }
                    (Operator::At, [map, keys @ ..]) => {
                        for key in keys.iter().rev() {
                            path.push(self.constant(key)?.as_text()?);
                        }
                        map
                    }
                    _ => return None,
                },
            };
        }
    }
}
