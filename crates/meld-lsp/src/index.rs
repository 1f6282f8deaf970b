//! Where every word of a rule base stands, and which words name the same thing.

use std::collections::BTreeSet;

use meld_author::Vocabulary;
use meld_compile::program::Table;
use meld_compile::{Form, RuleBase};
use meld_syntax::{Diagnostic, FileId, Span, parse_each};

use crate::shapes::{built_in, form_named};
use crate::slot::{Slot, text_of, walk};

/// One atom.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    pub(crate) span: Span,
    pub(crate) slot: Slot,
    text: u32,
    statement: u32,
    /// For the variable of a loop, where the loop names it.
    binder: Option<u32>,
}

/// One top-level form.
pub(crate) struct Statement {
    pub(crate) span: Span,
    pub(crate) form: Option<&'static Form>,
    pub(crate) layer: usize,
    words: std::ops::Range<usize>,
}

/// Words of one spelling name the same thing if they are in the same space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Space {
    Name,
    Code,
    Time,
    /// Each layer has its own.
    Id(usize),
    /// Each form has its own, and so has each loop in it.
    Variable(u32, Option<u32>),
    Definition,
    Table,
    Parameter,
    ContextKey,
    Setting,
    /// A word of the language.
    Keyword,
}

#[derive(Default)]
pub(crate) struct Index {
    pub(crate) statements: Vec<Statement>,
    pub(crate) words: Vec<Word>,
    texts: Table<String>,
    /// The files with a syntax error, some of whose forms are missing here.
    pub(crate) broken: Vec<FileId>,
}

impl Index {
    pub(crate) fn new(rule_base: &RuleBase) -> Index {
        let mut index = Index::default();
        let layers = rule_base.layers.iter().enumerate();
        for (layer, rules) in
            layers.flat_map(|(number, layer)| layer.files.iter().map(move |file| (number, file)))
        {
            let tree = parse_each(&rule_base.sources, rules.file, |node| {
                let (first, statement) = (index.words.len(), index.statements.len() as u32);
                // The variables of the loops around this place: each text, its start, and the loop's end.
                let mut locals: Vec<(usize, u32, u32)> = Vec::new();
                walk(&node, &mut |atom, mut slot| {
                    if slot != Slot::Text {
                        let known = index.texts.get_index_of(text_of(atom));
                        let text =
                            known.unwrap_or_else(|| index.texts.insert_full(text_of(atom).to_owned()).0);
                        while locals.pop_if(|&mut (.., end)| end <= atom.span.start).is_some() {}
                        if let Slot::Local(end) = slot {
                            locals.push((text, atom.span.start, end));
                            slot = Slot::Binding;
                        }
                        let is_variable = matches!(slot, Slot::Binding | Slot::Variable);
                        let local = locals.iter().rfind(|local| is_variable && local.0 == text);
                        let binder = local.map(|&(_, start, _)| start);
                        index.words.push(Word {
                            span: atom.span,
                            slot,
                            text: text as u32,
                            statement,
                            binder,
                        });
                    }
                });
                let form = node.call().and_then(|(head, _)| form_named(head));
                index.statements.push(Statement {
                    span: node.span,
                    form,
                    layer,
                    words: first..index.words.len(),
                });
            });
            index.broken.extend(tree.diagnostics.iter().any(Diagnostic::is_error).then_some(rules.file));
        }
        index
    }

    pub(crate) fn text(&self, word: &Word) -> &str {
        &self.texts[word.text as usize]
    }

    pub(crate) fn statement(&self, word: &Word) -> &Statement {
        &self.statements[word.statement as usize]
    }

    pub(crate) fn words_of(&self, statement: &Statement) -> &[Word] {
        &self.words[statement.words.clone()]
    }

    /// Each definition's name, and its `(name ?parameter …)`.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = (&str, String)> {
        self.statements.iter().filter_map(|statement| {
            let [_, name, rest @ ..] = self.words_of(statement) else { return None };
            let parameters =
                rest.iter().take_while(|word| word.slot == Slot::Binding && word.binder.is_none());
            let header = [name].into_iter().chain(parameters).map(|word| self.text(word));
            (name.slot == Slot::Definition)
                .then(|| (self.text(name), format!("({})", header.collect::<Vec<_>>().join(" "))))
        })
    }

    /// The word under the cursor, or else the one that ends there.
    pub(crate) fn word_at(&self, file: FileId, offset: usize) -> Option<&Word> {
        let touches =
            |span: Span| span.file == file && (span.start as usize..=span.end as usize).contains(&offset);
        self.words.iter().rfind(|word| touches(word.span))
    }

    /// The texts that stand in any of these slots.
    pub(crate) fn texts_in(&self, slots: &[Slot], layer: Option<usize>) -> BTreeSet<&str> {
        let is_in_layer = |word: &Word| layer.is_none_or(|layer| self.statement(word).layer == layer);
        let fitting = self.words.iter().filter(|word| slots.contains(&word.slot) && is_in_layer(word));
        fitting.map(|word| self.text(word)).collect()
    }

    /// The words with this text, each with its space.
    pub(crate) fn spelt(&self, text: &str, vocabulary: &Vocabulary) -> Vec<(&Word, Space)> {
        let number = self.texts.get_index_of(text);
        let words = self.words.iter().filter(|word| Some(word.text as usize) == number);
        let spaces: Vec<(&Word, Option<Space>)> = words.map(|word| (word, self.space(word))).collect();
        // `(isa HouseRules Code)` is about the code, unless norms can match `HouseRules` as a name.
        let described =
            |space: &Space| matches!(space, Space::Name | Space::Code | Space::Time | Space::Id(_));
        let certain = spaces.iter().filter_map(|&(_, space)| space).filter(described).min();
        let guess = certain.filter(|_| vocabulary.kinds(text).is_empty()).unwrap_or(Space::Name);
        spaces.into_iter().map(|(word, space)| (word, space.unwrap_or(guess))).collect()
    }

    /// The space of `word`, and every word that names the same thing, itself included.
    pub(crate) fn uses(&self, word: &Word, vocabulary: &Vocabulary) -> (Space, Vec<&Word>) {
        let alike = self.spelt(self.text(word), vocabulary);
        let own =
            alike.iter().find(|(other, _)| other.span == word.span).map_or(Space::Name, |&(_, space)| space);
        (own, alike.into_iter().filter(|&(_, space)| space == own).map(|(word, _)| word).collect())
    }

    /// The space that a word's own place decides, if it does.
    pub(crate) fn space(&self, word: &Word) -> Option<Space> {
        Some(match word.slot {
            Slot::Head if self.statement(word).form.is_none() => return None,
            Slot::Child | Slot::Parent | Slot::Mention => return None,
            Slot::Role | Slot::Action | Slot::Argument(_) | Slot::Value | Slot::Signed => Space::Name,
            Slot::Code | Slot::Ranked => Space::Code,
            Slot::Time => Space::Time,
            Slot::Id | Slot::Overridden => Space::Id(self.statement(word).layer),
            Slot::Binding | Slot::Local(_) | Slot::Variable => Space::Variable(word.statement, word.binder),
            Slot::Definition => Space::Definition,
            Slot::Test | Slot::Function | Slot::Body if built_in(self.text(word)).is_none() => {
                Space::Definition
            }
            Slot::Table => Space::Table,
            Slot::ParameterDeclaration | Slot::Parameter => Space::Parameter,
            Slot::ContextKey => Space::ContextKey,
            Slot::Setting => Space::Setting,
            Slot::Head | Slot::Test | Slot::Function | Slot::Body | Slot::Step => Space::Keyword,
            Slot::Option(_) | Slot::Status | Slot::Verdict | Slot::Reason | Slot::Text => Space::Keyword,
        })
    }
}
