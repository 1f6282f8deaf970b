//! Reading `define`. A layer's definitions are read first, so their order and their files do not matter.

use std::collections::BTreeMap;

use ddic_engine::write::{MAX_EXPANDED_DEPTH, Type};
use meld_syntax::{Diagnostic, Node, Span, parse_each};

use super::Reader;
use super::condition::READERS;
use super::shape::{Call, misplaced, repeated};
use crate::RuleFile;
use crate::program::{Expr, Named, NamedId, Operator};

/// Words of the language that are not operators.
const RESERVED: [&str; 4] = ["glob", "map", "calls", "called"];
/// So many definitions may wait for the next to be read. Each nests within the last.
const MAX_WAITING: usize = 16;

/// What a use needs to know.
#[derive(Clone, Copy)]
pub(super) struct Defined {
    pub(super) id: NamedId,
    pub(super) parameters: usize,
    pub(super) kind: Type,
    /// Of `(name ?parameter …)`.
    pub(super) span: Span,
}

enum State<'text> {
    /// With its `(name ?parameter …)` and its body.
    Unread(Node<'text>, Node<'text>),
    Reading,
    /// `None` if it is faulty, which has been reported.
    Read(Option<Defined>),
}

#[derive(Default)]
pub(super) struct Definitions<'text> {
    /// Of this layer and earlier ones, each with the span of its name.
    by_name: BTreeMap<String, (Span, State<'text>)>,
    /// How deep each of the program's definitions is, with those that it uses written out.
    depths: Vec<u32>,
    waiting: usize,
    /// An `isa` has made `define` a predicate of the rules' own, as it could before there were definitions.
    pub(super) is_own_predicate: bool,
}

impl Definitions<'_> {
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    pub(super) fn is_reading_one(&self) -> bool {
        self.waiting > 0
    }
}

impl<'text> Reader<'_, 'text> {
    pub(super) fn read_definitions(&mut self, files: &[RuleFile]) {
        let mut forms: Vec<Node<'text>> = Vec::new();
        let sources = self.sources;
        // Most files have none, and are not parsed twice. Faults of syntax are reported with the other forms.
        for RuleFile { file, .. } in files.iter().filter(|it| sources.get(it.file).text().contains("define"))
        {
            let _ = parse_each(sources, *file, |node| match node.call() {
                Some(("define", _)) => forms.push(node),
                Some(("isa", [member, _])) if member.text() == Some("define") => {
                    self.definitions.is_own_predicate = true;
                }
                _ => {}
            });
        }
        if self.definitions.is_own_predicate {
            return;
        }
        let names: Vec<(String, Span)> =
            forms.iter().filter_map(Call::of).filter_map(|call| self.declare(call)).collect();
        for (name, span) in names {
            self.definition(&name, span);
        }
    }

    fn declare(&mut self, call: Call<'_, 'text>) -> Option<(String, Span)> {
        let [header, body] = self.problems.exactly(call, "(name ?parameter …) body")?;
        let Some(Call { name, head, .. }) = Call::of(header) else {
            let help =
                "write `(define (name ?parameter …) body)`, with the brackets even if there is no parameter";
            return self.problems.fail(misplaced(header, "a list that starts with a name").help(help));
        };
        if Operator::named(name).is_some() || READERS.contains(&name) || RESERVED.contains(&name) {
            let error = Diagnostic::error(
                "duplicate-definition",
                head,
                format!("`{name}` is a word of the language"),
            );
            return self
                .problems
                .fail(error.label(head, "this cannot be defined").help("choose another name"));
        }
        if let Some((first, _)) = self.definitions.by_name.get(name) {
            let error = repeated("duplicate-definition", format!("`{name}` is defined twice"), *first, head);
            return self.problems.fail(error.help("a later layer cannot redefine a name either"));
        }
        self.definitions.by_name.insert(name.to_owned(), (head, State::Unread(header.clone(), body.clone())));
        Some((name.to_owned(), head))
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.definitions.by_name.contains_key(name)
    }

    /// Whether `(name)` is a whole use of a definition.
    pub(super) fn takes_no_arguments(&self, name: &str) -> bool {
        match self.definitions.by_name.get(name) {
            Some((_, State::Unread(header, _))) => header.list().is_some_and(|items| items.len() == 1),
            Some((_, State::Read(Some(defined)))) => defined.parameters == 0,
            _ => false,
        }
    }

    /// The definition that is used at `used`. It is read now, if it has not been.
    pub(super) fn definition(&mut self, name: &str, used: Span) -> Option<Defined> {
        let (declared, state) = self.definitions.by_name.get_mut(name)?;
        let (header, body) = match state {
            State::Read(defined) => return *defined,
            State::Reading => {
                let error =
                    Diagnostic::error("recursive-definition", used, format!("`{name}` is defined by itself"));
                let error = error.label(*declared, "its definition").label(used, "comes to this use");
                return self.problems.fail(error.help("`some`, `every` and `each` go through a list"));
            }
            State::Unread(..) if self.definitions.waiting == MAX_WAITING => {
                let message = format!("over {MAX_WAITING} definitions in a row each use a later one");
                let error = Diagnostic::error("too-deep", used, message).label(used, "this is one more");
                return self.problems.fail(error.help("put each definition before those that use it"));
            }
            State::Unread(header, body) => (header.clone(), body.clone()),
        };
        *state = State::Reading;
        self.definitions.waiting += 1;
        let defined = self.read_definition(name, &header, &body);
        self.definitions.waiting -= 1;
        self.definitions.by_name.get_mut(name)?.1 = State::Read(defined);
        defined
    }

    fn read_definition(&mut self, name: &str, header: &Node<'text>, body: &Node<'text>) -> Option<Defined> {
        let parameters = Call::of(header)?.arguments;
        let typed = self.body(parameters, body)?;
        self.check_depth(&typed.expr, body.span)?;
        let id = NamedId(self.program.definitions.len() as u32);
        self.definitions.depths.push(typed.expr.depth(&self.definitions.depths));
        self.program.definitions.push(Named { name: name.to_owned(), body: typed.expr });
        Some(Defined { id, parameters: parameters.len(), kind: typed.kind, span: header.span })
    }

    pub(super) fn check_depth(&mut self, expr: &Expr, span: Span) -> Option<()> {
        if self.definitions.depths.is_empty() || expr.depth(&self.definitions.depths) <= MAX_EXPANDED_DEPTH {
            return Some(());
        }
        let message =
            format!("with its definitions written out, this is nested over {MAX_EXPANDED_DEPTH} deep");
        self.problems.fail(Diagnostic::error("too-deep", span, message).label(span, "too deep"))
    }
}
