//! Any form of a rule file in English.
//!
//! It is worded from a form's text, so it serves the rules that a bundle keeps too. The rules' own text stands only between
//! “ and ”, with any ” in it doubled, so it cannot pose as ours. A part that has no words is quoted, never left out.

mod checks;
mod conditions;
mod forms;
mod history;
mod patterns;
mod values;
mod words;

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use ddic_engine::Bundle;
use meld_compile::program::Program;
use meld_syntax::{Node, Sources, parse};
use serde::{Deserialize, Serialize};

use crate::Vocabulary;
use words::{listed, quoted};

/// So many of the names under a name are listed.
const MAX_LISTED_NAMES: usize = 12;

/// What a form is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// It permits.
    Permission,
    /// It obliges, and so permits.
    Obligation,
    /// It forbids.
    Prohibition,
    /// An approval, a limit, a screen or a style gate.
    Check,
    /// A constraint on plans.
    Plan,
    /// A `define`.
    Definition,
    /// The hierarchy, parameters, and the order of codes and times.
    Vocabulary,
}

/// A statement. If it has items, its end says how many of them must hold; "the following" is all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Clause {
    /// Its words.
    pub text: String,
    /// The statements that it joins.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<Clause>,
}

impl Clause {
    fn of(text: impl Into<String>) -> Clause {
        Clause { text: text.into(), items: Vec::new() }
    }

    fn after(self, start: &str) -> Clause {
        Clause { text: format!("{start}{}", self.text), ..self }
    }

    /// One statement that holds when all of `items` do.
    fn all(mut items: Vec<Clause>) -> Option<Clause> {
        if items.len() > 1 {
            Some(Clause { text: "all of these hold".to_owned(), items })
        } else {
            items.pop()
        }
    }
}

/// On one line, with the items in brackets.
impl fmt::Display for Clause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.items.is_empty() {
            return formatter.write_str(&self.text);
        }
        let items: Vec<String> = self.items.iter().map(Clause::to_string).collect();
        write!(formatter, "{}: ({})", self.text, items.join("; "))
    }
}

/// One form in English.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Wording {
    /// What it is for.
    #[serde(rename = "kind")]
    pub purpose: Purpose,
    /// What it says.
    pub english: Clause,
    /// The reason that it gives.
    pub because: Option<String>,
    /// Its standing, its other options, and what its names and settings stand for.
    pub notes: Vec<String>,
    /// The definitions that it names.
    pub uses: BTreeSet<String>,
    /// False if a part is only quoted.
    pub is_whole: bool,
}

/// As one paragraph.
impl fmt::Display for Wording {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.", self.english)?;
        self.because.iter().try_for_each(|reason| write!(formatter, " The reason given is {reason}."))?;
        self.notes.iter().try_for_each(|note| write!(formatter, " {note}"))
    }
}

/// What the forms of one rule base are worded with. The default is for a bundle whose sources are not at hand.
#[derive(Default)]
pub struct Glossary {
    vocabulary: Option<Vocabulary>,
    definitions: BTreeSet<String>,
    /// Those of them that are tests, and not values.
    defined_tests: BTreeSet<String>,
}

impl Glossary {
    /// The names and definitions of a program that compiled.
    pub fn new(program: &Program<'_>) -> Glossary {
        let definitions = &program.definitions;
        let tests = definitions.iter().filter(|named| named.body.is_test(definitions));
        Glossary {
            vocabulary: Some(Vocabulary::new(program)),
            definitions: definitions.iter().map(|named| named.name.clone()).collect(),
            defined_tests: tests.map(|named| named.name.clone()).collect(),
        }
    }

    /// The program's vocabulary.
    pub fn vocabulary(&self) -> Option<&Vocabulary> {
        self.vocabulary.as_ref()
    }

    /// Words the text of one form of the rules in `bundle`. `None` for a form with no [`Purpose`].
    pub fn word(&self, text: &str, bundle: &Bundle) -> Option<Wording> {
        let mut sources = Sources::default();
        let file = sources.add("", text);
        let tree = parse(&sources, file);
        let form = tree.forms.first()?;
        let purpose = self.purpose(form)?;
        let mut writer = Writer {
            glossary: self,
            bundle,
            sources: &sources,
            variables: HashMap::new(),
            because: None,
            notes: Vec::new(),
            explanations: Vec::new(),
            uses: BTreeSet::new(),
            is_whole: true,
        };
        let english = writer.form(form, purpose);
        let Writer { because, notes, explanations, uses, is_whole, .. } = writer;
        Some(Wording { purpose, english, because, notes: [notes, explanations].concat(), uses, is_whole })
    }
}

/// Words one form. A method that gives `None` has met a shape that it does not know, and its caller quotes that part.
struct Writer<'a> {
    glossary: &'a Glossary,
    bundle: &'a Bundle,
    sources: &'a Sources,
    /// The words for each variable of the agent and the action.
    variables: HashMap<String, String>,
    because: Option<String>,
    notes: Vec<String>,
    /// The notes on names and settings, which come last.
    explanations: Vec<String>,
    uses: BTreeSet<String>,
    is_whole: bool,
}

impl Writer<'_> {
    fn as_written(&mut self, node: &Node<'_>) -> String {
        self.is_whole = false;
        format!("what is written as {}", quoted(self.sources.text(node.span)))
    }

    fn explain(&mut self, note: String) {
        if !self.explanations.contains(&note) {
            self.explanations.push(note);
        }
    }

    /// A name that stands for all that is under it too.
    fn kind(&mut self, name: &str) -> String {
        if self.note_names_under(name) {
            format!("{} (or anything under it)", quoted(name))
        } else {
            quoted(name)
        }
    }

    /// Gives whether there may be any.
    fn note_names_under(&mut self, name: &str) -> bool {
        let Some(vocabulary) = &self.glossary.vocabulary else { return true };
        let under = vocabulary.descendants(name);
        let mut names: Vec<String> = under.iter().take(MAX_LISTED_NAMES).map(|name| quoted(name)).collect();
        if under.len() > MAX_LISTED_NAMES {
            names.push(format!("{} more", under.len() - MAX_LISTED_NAMES));
        }
        if !names.is_empty() {
            self.explain(format!("Under {}: {}.", quoted(name), listed(&names, "and")));
        }
        !names.is_empty()
    }
}

/// The options of a form, in the order in which they are written.
struct Options<'node, 'text>(Vec<(&'node str, &'node Node<'text>)>);

impl<'node, 'text> Options<'node, 'text> {
    /// Parts the arguments from the options that follow them.
    fn split(nodes: &'node [Node<'text>]) -> Option<(&'node [Node<'text>], Options<'node, 'text>)> {
        let is_option =
            |node: &Node<'_>| node.name().is_some_and(|name| name.len() > 1 && name.starts_with(':'));
        let (arguments, rest) = nodes.split_at(nodes.iter().position(is_option).unwrap_or(nodes.len()));
        let pairs = rest.chunks(2).map(|pair| Some((pair.first()?.name()?, pair.get(1)?)));
        Some((arguments, Options(pairs.collect::<Option<_>>()?)))
    }

    fn take(&mut self, name: &str) -> Option<&'node Node<'text>> {
        let place = self.0.iter().position(|(known, _)| *known == name)?;
        Some(self.0.remove(place).1)
    }

    /// `None` if one is left that has not been worded.
    fn finish(self) -> Option<()> {
        self.0.is_empty().then_some(())
    }
}

/// The items of a list, or else the node alone.
fn one_or_more<'node, 'text>(node: &'node Node<'text>) -> &'node [Node<'text>] {
    node.list().unwrap_or(std::slice::from_ref(node))
}
