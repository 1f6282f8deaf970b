//! A second evaluator, which follows the language's definition step by step.
//!
//! It has no index and no tables. With the product it shares the parser, the regular expression
//! library, and the types of requests and verdicts. It checks nothing that the compiler checks.

mod applies;
mod condition;
mod glob;
mod read;
mod verdict;
mod vocabulary;

use std::collections::HashMap;

use ddic_engine::{Decision, Entry, Modality, Reason, Request, Value};
use regex_automata::meta::Regex;
use unicode_normalization::UnicodeNormalization;

use self::glob::Glob;
use self::vocabulary::Vocabulary;
use crate::{Outcome, RequestParts};

/// A rule base, read for slow and plain evaluation.
#[derive(Default)]
pub struct Reference {
    layers: Vec<Layer>,
    /// For each layer, the vocabulary of the layers up to it.
    vocabularies: Vec<Vocabulary>,
    settings: Vec<Entry<'static>>,
    globs: HashMap<String, Glob>,
    regexes: HashMap<String, Regex>,
}

#[derive(Default)]
struct Layer {
    name: String,
    norms: Vec<Norm>,
    /// The highest code first.
    prevalence: Vec<String>,
}

struct Norm {
    file: String,
    line: u32,
    modality: Modality,
    source: Source,
    agent: Pattern,
    action: Pattern,
    arguments: Vec<Pattern>,
    conjuncts: Vec<Term>,
    id: Option<String>,
    overrides: Vec<String>,
}

enum Source {
    Axiom,
    Code(String),
    Testimony { situation: String, time: String },
}

enum Pattern {
    Variable,
    /// A name or a number.
    Literal(Value<'static>),
    Glob(String),
    List(Vec<Pattern>),
}

/// Part of a condition. A variable is the position that first binds it.
#[derive(Clone, PartialEq)]
enum Term {
    Literal(Value<'static>),
    Agent,
    /// An argument's position, then positions in nested lists.
    Argument(Vec<usize>),
    Call(String, Vec<Term>),
}

/// One layer deciding one request with one vocabulary.
struct Run<'rules, 'request> {
    rules: &'rules Reference,
    layer: &'rules Layer,
    vocabulary: &'rules Vocabulary,
    request: &'request RequestParts,
    parameters: &'rules [vocabulary::Parameter],
}

impl Reference {
    /// The strictest verdict of all runs that do not abstain.
    pub fn decide(&self, request: &Request<'_>) -> Outcome<'_> {
        let request = &normalized(request.into());
        if !request.arguments.is_empty() && !request.named.is_empty() {
            return Outcome::bare(Decision::Undecidable, Reason::InvalidRequest);
        }
        let first_to_declare = self.vocabularies.iter().position(|known| known.declares(&request.action));
        let mut outcomes = Vec::new();
        for (index, layer) in self.layers.iter().enumerate() {
            // A layer that adds no vocabulary only repeats a run, which changes nothing.
            for vocabulary in &self.vocabularies[index..] {
                let parameters = vocabulary.parameters(&request.action);
                let run = Run { rules: self, layer, vocabulary, request, parameters };
                let name = Some(layer.name.as_str()).filter(|name| !name.is_empty());
                let outcome = run.decide(first_to_declare == Some(index));
                outcomes.extend(outcome.map(|outcome| Outcome { layer: name, ..outcome }));
            }
        }
        let obligatory = outcomes.iter().any(|outcome| outcome.obligatory);
        for decision in [Decision::Forbidden, Decision::Undecidable, Decision::Permitted] {
            if let Some(index) = outcomes.iter().position(|outcome| outcome.decision == decision) {
                let obligatory = obligatory && decision == Decision::Permitted;
                return Outcome { obligatory, ..outcomes.swap_remove(index) };
            }
        }
        Outcome::bare(Decision::Undecidable, Reason::NoApplicableNorm)
    }
}

impl Norm {
    fn forbids(&self) -> bool {
        self.modality == Modality::Forbidden
    }
}

fn normalized(request: RequestParts) -> RequestParts {
    fn text(written: &str) -> String {
        if written.is_ascii() { written.into() } else { written.nfc().collect() }
    }
    fn entries(written: Vec<Entry<'static>>) -> Vec<Entry<'static>> {
        written.into_iter().map(|(key, item)| (text(&key).into(), value(item))).collect()
    }
    fn value(written: Value<'static>) -> Value<'static> {
        match written {
            Value::Text(written) => text(&written).into(),
            Value::List(items) => Value::List(items.into_iter().map(value).collect()),
            Value::Map(written) => Value::Map(entries(written)),
            Value::Null | Value::Number(_) => written,
        }
    }
    RequestParts {
        agent: text(&request.agent),
        action: text(&request.action),
        roles: request.roles.iter().map(|role| text(role)).collect(),
        arguments: request.arguments.into_iter().map(value).collect(),
        named: entries(request.named),
        context: entries(request.context),
    }
}
