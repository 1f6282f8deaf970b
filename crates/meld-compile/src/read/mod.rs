//! From parsed forms to a [`Program`].
//!
//! A function here that gives `None` has reported why. Any error means that no bundle is made,
//! so a form that is only half read does no harm.

mod check;
mod condition;
mod constraint;
mod define;
mod forms;
mod matcher;
mod norm;
mod overrides;
mod request;
mod scenario;
mod shape;
mod vocabulary;

use std::borrow::Cow;
use std::collections::BTreeMap;

use ddic_engine::Value;
use ddic_engine::write::File;
use foldhash::{HashMap, HashSet};
use meld_syntax::{Diagnostic, FileId, Node, Sources, Span, parse_each};

pub use forms::{FORMS, Form};
pub use request::{read_action, read_request};

use crate::near_miss::warn_of_near_misses;
use crate::problems::Problems;
use crate::program::{Part, Program, Table, Usage, intern};
use crate::settings::Settings;
use crate::{Expectation, RuleBase, RuleFile};
use forms::Meaning;
use shape::{Call, misplaced};

struct Reader<'run, 'text> {
    sources: &'text Sources,
    settings: &'run Settings,
    style_files: &'text BTreeMap<(FileId, String), FileId>,
    problems: &'run mut Problems,
    program: Program<'text>,
    expectations: Vec<Expectation>,
    /// What belongs to the layer being read.
    layer: LayerState<'text>,
    /// The place of the current file's first line.
    first_place: u32,
    /// Names that an `isa` has introduced, in this layer or an earlier one.
    introduced: HashSet<u32>,
    /// Each parameter's form, by action and name.
    parameter_spans: HashMap<(u32, Cow<'text, str>), Span>,
    code_names: Table<Cow<'text, str>>,
    code_usages: Vec<Usage>,
    /// The tables of `lookup` and `stub` forms.
    table_names: Table<Cow<'text, str>>,
    table_usages: Vec<Usage>,
    /// Every text in a `given` or a `stub`.
    given_texts: HashSet<String>,
    /// What each of the program's constants and matchers was written as.
    constant_keys: Table<ConstantKey>,
    matcher_keys: Table<(bool, String)>,
    definitions: define::Definitions<'text>,
}

#[derive(Default)]
struct LayerState<'text> {
    index: u32,
    /// The program's code for each code name. `None` is the code of axioms and dated norms.
    codes: HashMap<Option<u32>, u32>,
    prevalence: Option<Span>,
    ids: overrides::Ids<'text>,
    /// Forms that are errors unless an `isa` introduces their first word, which may yet come.
    unknown_forms: Vec<Node<'text>>,
}

/// A setting is known by its key, so an overlay never changes which norm is inside which.
#[derive(PartialEq, Eq, Hash)]
enum ConstantKey {
    Literal(Value<'static>),
    Setting(String),
}

pub(crate) fn read<'text>(
    rule_base: &'text RuleBase,
    settings: &Settings,
    problems: &mut Problems,
) -> (Program<'text>, Vec<Expectation>) {
    let mut reader = Reader {
        sources: &rule_base.sources,
        settings,
        style_files: &rule_base.style_files,
        problems,
        program: Program::default(),
        expectations: Vec::new(),
        layer: LayerState::default(),
        first_place: 0,
        introduced: HashSet::default(),
        parameter_spans: HashMap::default(),
        code_names: Table::default(),
        code_usages: Vec::new(),
        table_names: Table::default(),
        table_usages: Vec::new(),
        given_texts: HashSet::default(),
        constant_keys: Table::default(),
        matcher_keys: Table::default(),
        definitions: Default::default(),
    };
    for (index, layer) in (0..).zip(&rule_base.layers) {
        reader.layer = LayerState { index, ..LayerState::default() };
        let earlier = reader.expectations.len();
        reader.read_definitions(&layer.files);
        layer.files.iter().for_each(|file| reader.file(file));
        reader.check_unknown_forms();
        reader.expectations[earlier..].sort_by_key(|expectation| expectation.span);
        reader.link_overrides();
    }
    reader.warn_of_near_misses();
    (reader.program, reader.expectations)
}

impl<'text> Reader<'_, 'text> {
    fn file(&mut self, RuleFile { file, name }: &RuleFile) {
        self.program.files.push(File {
            name: name.clone(),
            first_place: self.first_place,
            layer: self.layer.index,
        });
        let tree = parse_each(self.sources, *file, |node| self.form(node));
        self.problems.extend(tree.diagnostics);
        self.first_place =
            self.first_place.saturating_add(self.sources.get(*file).line_starts().len() as u32);
    }

    fn form(&mut self, node: Node<'text>) {
        let Some(call) = Call::of(&node) else {
            let head = node.list().and_then(<[Node<'_>]>::first).unwrap_or(&node);
            return self.problems.report(misplaced(head, "the name of a form"));
        };
        let Some(form) = Form::named(call.name) else {
            return self.layer.unknown_forms.push(node);
        };
        let _: Option<()> = match form.meaning {
            Meaning::Norm(modality, style) => self.norm(&node, call, form, modality, style),
            Meaning::Check(which) => self.check(&node, call, form, which),
            Meaning::Under | Meaning::Instance | Meaning::Over | Meaning::Intersection => {
                self.edges(call, form)
            }
            Meaning::Parameter => self.parameter(call, form),
            Meaning::RequiredContext => self.requirement(call, form),
            Meaning::Prevalence => self.prevalence(call, form),
            Meaning::Before => self.before(call, form),
            Meaning::Case | Meaning::SchemaVersion => self.header(call, form),
            Meaning::Sequence | Meaning::Aggregate | Meaning::Within | Meaning::Precondition => {
                self.constraint(&node, call, form)
            }
            Meaning::Expect => request::expectation(self.problems, call)
                .map(|expectation| self.expectations.push(expectation)),
            // An `isa` may yet make it a predicate of the rules' own, as it could before there were scenarios.
            Meaning::Scenario => return self.layer.unknown_forms.push(node),
            // They are read before the rest of their layer.
            Meaning::Define if !self.definitions.is_own_predicate => return,
            Meaning::Define | Meaning::NoEffect => {
                return call.arguments.iter().for_each(|argument| self.warn_of_norms_in(argument));
            }
        };
    }

    fn check_unknown_forms(&mut self) {
        for node in std::mem::take(&mut self.layer.unknown_forms) {
            let Some(call @ Call { name, head, arguments, .. }) = Call::of(&node) else { continue };
            if let Some(help) = forms::refusal(name) {
                let error = Diagnostic::error("unsupported-form", head, format!("`{name}` is not supported"));
                self.problems.report(error.label(head, "this form would have no effect").help(help));
            } else if self
                .program
                .names
                .get_index_of(name)
                .is_some_and(|name| self.introduced.contains(&(name as u32)))
            {
                arguments.iter().for_each(|argument| self.warn_of_norms_in(argument));
            } else if name == "scenario" {
                self.scenario(call);
            } else {
                let help = forms::advice(name);
                let known = FORMS.iter().map(|form| form.name);
                self.problems.report(self.problems.unknown(
                    ("unknown-form", "form"),
                    (name, head),
                    known,
                    help,
                ));
            }
        }
    }

    /// A misplaced bracket can put a norm inside another form, where it would bind nobody.
    fn warn_of_norms_in(&mut self, node: &Node<'_>) {
        if !self.warn_if_norm(node) {
            node.list().unwrap_or_default().iter().for_each(|item| self.warn_of_norms_in(item));
        }
    }

    fn warn_if_norm(&mut self, node: &Node<'_>) -> bool {
        let Some(call) = Call::of(node).filter(|call| Form::is_norm(call.name)) else { return false };
        self.problems.report(
            Diagnostic::warning("nested-norm", call.head, format!("this `{}` is not in force", call.name))
                .label(call.span, "it stands inside another form")
                .help("a rule counts only at the top level; is a `)` missing before it?"),
        );
        true
    }

    fn warn_of_near_misses(&mut self) {
        let Program { names, usages, .. } = &mut self.program;
        // A name that a test spells the same way is no slip.
        let tested = self.expectations.iter().flat_map(|Expectation { request, .. }| {
            let values =
                request.arguments().iter().chain(request.named_arguments().iter().map(|(_, value)| value));
            [request.agent(), request.action()].into_iter().chain(values.filter_map(Value::as_text))
        });
        for text in tested.chain(self.given_texts.iter().map(String::as_str)) {
            if let Some(name) = names.get_index_of(text) {
                usages[name].count += 1;
            }
        }
        warn_of_near_misses(names, usages, self.problems);
        warn_of_near_misses(&self.code_names, &self.code_usages, self.problems);
        warn_of_near_misses(&self.table_names, &self.table_usages, self.problems);
    }

    fn note_table(&mut self, name: String, span: Span) {
        let table = intern(&mut self.table_names, name.into());
        Usage::note(&mut self.table_usages, table, Part::Value, span);
    }

    /// Reads a role, an action or a value.
    fn name(&mut self, node: &Node<'text>, part: Part) -> Option<u32> {
        let name = intern(&mut self.program.names, self.problems.text(node, "a name")?);
        Usage::note(&mut self.program.usages, name, part, node.span);
        Some(name)
    }

    /// The line on which `span` starts, counted through all files.
    fn place(&self, span: Span) -> u32 {
        self.first_place.saturating_add(self.sources.get(span.file).line(span.start) - 1)
    }
}
