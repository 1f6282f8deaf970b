//! A second evaluator, which follows the language's definition step by step.
//!
//! It has no index and no tables. With the product it shares the parser, the regular expression
//! library, and the types of requests and verdicts. It checks nothing that the compiler checks.

mod applies;
mod compute;
mod condition;
mod earlier;
mod glob;
mod notes;
mod plan;
mod read;
mod rewrite;
mod spelling;
mod verdict;
mod vocabulary;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use ddic_engine::{Decision, Entry, Modality, Reason, Request, Value};
use regex_automata::meta::Regex;
use unicode_normalization::UnicodeNormalization;

use self::applies::Truth;
use self::earlier::{Earlier, Query};
use self::glob::Glob;
use self::spelling::Spelling;
use self::vocabulary::Vocabulary;
use crate::{Outcome, RequestParts};

/// A rule base, read for slow and plain evaluation.
#[derive(Default)]
pub struct Reference {
    layers: Vec<Layer>,
    /// For each layer, the vocabulary of the layers up to it.
    vocabularies: Vec<Vocabulary>,
    settings: Vec<Entry<'static>>,
    globs: HashMap<(String, Spelling), Glob>,
    /// The body of each `define`.
    definitions: std::collections::BTreeMap<String, Term>,
    regexes: HashMap<String, Regex>,
}

#[derive(Default)]
struct Layer {
    name: String,
    norms: Vec<Norm>,
    /// Each as the prohibition that it is matched like.
    checks: Vec<Norm>,
    constraints: Vec<plan::Constraint>,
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
    /// The parts of its `:because`.
    because: Vec<Term>,
    key: Option<Term>,
    cost: Option<Term>,
}

enum Source {
    Axiom,
    Code(String),
    Testimony { situation: String, time: String },
}

#[derive(Clone, PartialEq)]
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
    Glob(String),
    Call(String, Vec<Term>),
    /// A variable of a loop or a definition, by how many stand around it.
    Variable(usize),
    /// `some`, `every` or `each`: the number of its first variable, its lists, and its body with any `:where`.
    Loop(String, usize, Vec<Term>, Vec<Term>),
    /// `calls`, and the values that it compares.
    Calls(Rc<Query>, Vec<Term>),
    /// An earlier call, or its arguments.
    Map(Vec<(Cow<'static, str>, Term)>),
    /// An argument of an earlier call, with its parameter's type.
    Typed(Spelling, Value<'static>),
    /// What a form has come to that is not a value.
    Absent,
    Unknown,
}

/// One layer deciding one request with one vocabulary.
struct Run<'rules, 'request> {
    rules: &'rules Reference,
    layer: &'rules Layer,
    vocabulary: &'rules Vocabulary,
    request: &'request RequestParts,
    history: Option<&'request [Earlier]>,
    parameters: &'rules [vocabulary::Parameter],
}

impl Reference {
    /// The strictest verdict of all runs that do not abstain, unless a check stands in its way.
    pub fn decide(&self, request: &Request<'_>) -> Outcome<'_> {
        self.decide_parts(request.into())
    }

    fn decide_parts(&self, request: RequestParts) -> Outcome<'_> {
        let (request, history) = &normalized(request);
        if request.mixes_arguments() {
            return Outcome::bare(Decision::Undecidable, Reason::InvalidRequest);
        }
        let first_to_declare = self.vocabularies.iter().position(|known| known.declares(&request.action));
        let (mut outcomes, mut checks) = (Vec::new(), BTreeSet::new());
        for (index, layer) in self.layers.iter().enumerate() {
            // A layer that adds no vocabulary only repeats a run, which changes nothing.
            for vocabulary in &self.vocabularies[index..] {
                let (parameters, history) = (vocabulary.parameters(&request.action), history.as_deref());
                let run = Run { rules: self, layer, vocabulary, request, history, parameters };
                let name = Some(layer.name.as_str()).filter(|name| !name.is_empty());
                let outcome = run.decide(first_to_declare == Some(index));
                outcomes.extend(outcome.map(|outcome| Outcome { layer: name, ..outcome }));
                let matching = layer.checks.iter().filter(|check| run.applies(check) != Truth::No);
                checks.extend(matching.map(|check| (check.file.as_str(), check.line)));
            }
        }
        let (outcome, checks) = (strictest(outcomes), Vec::from_iter(checks));
        match outcome.decision {
            Decision::Forbidden => outcome,
            Decision::Permitted if !checks.is_empty() => {
                let (decision, reason) = (Decision::Undecidable, Reason::CheckRequired);
                Outcome { decision, reason, obligatory: false, checks, ..outcome }
            }
            _ => Outcome { checks, ..outcome },
        }
    }
}

fn strictest(mut outcomes: Vec<Outcome<'_>>) -> Outcome<'_> {
    let obligatory = outcomes.iter().any(|outcome| outcome.obligatory);
    for decision in [Decision::Forbidden, Decision::Undecidable, Decision::Permitted] {
        if let Some(index) = outcomes.iter().position(|outcome| outcome.decision == decision) {
            let obligatory = obligatory && decision == Decision::Permitted;
            return Outcome { obligatory, ..outcomes.swap_remove(index) };
        }
    }
    Outcome::bare(Decision::Undecidable, Reason::NoApplicableNorm)
}

impl Norm {
    fn forbids(&self) -> bool {
        self.modality == Modality::Forbidden
    }
}

impl RequestParts {
    fn mixes_arguments(&self) -> bool {
        !self.arguments.is_empty() && !self.named.is_empty()
    }
}

/// The request in NFC, and apart from it its history.
fn normalized(request: RequestParts) -> (RequestParts, Option<Vec<Earlier>>) {
    let history = request.history.map(|calls| calls.iter().map(Earlier::from).collect());
    let records = request.records.iter();
    let request = RequestParts {
        agent: normal_text(&request.agent),
        action: normal_text(&request.action),
        roles: request.roles.iter().map(|role| normal_text(role)).collect(),
        arguments: request.arguments.iter().map(normal_value).collect(),
        named: normal_entries(&request.named),
        context: normal_entries(&request.context),
        time: request.time,
        session: request.session.as_deref().map(normal_text),
        history: None,
        records: records
            .map(|(table, key, record)| (normal_text(table), normal_text(key), normal_value(record)))
            .collect(),
    };
    (request, history)
}

fn normal_text(text: &str) -> String {
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}

fn normal_entries(entries: &[Entry<'_>]) -> Vec<Entry<'static>> {
    entries.iter().map(|(key, value)| (normal_text(key).into(), normal_value(value))).collect()
}

fn normal_value(value: &Value<'_>) -> Value<'static> {
    match value {
        Value::Null => Value::Null,
        Value::Number(number) => Value::Number(*number),
        Value::Text(text) => normal_text(text).into(),
        Value::List(items) => Value::List(items.iter().map(normal_value).collect()),
        Value::Map(entries) => Value::Map(normal_entries(entries)),
    }
}
