//! What each atom of a form stands for, by its place. It guesses on where the compiler would stop,
//! since most forms are faulty while they are typed.

use meld_syntax::{Kind, Node};

use crate::shapes::{STEPS, Shape, built_in, form_named};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    /// The first word of a form.
    Head,
    /// The first word of a test.
    Test,
    /// The first word of a value, such as `arg`.
    Function,
    /// The first word of a definition's body, which is a test or a value.
    Body,
    /// The first word of a step in a scenario.
    Step,
    /// The name that a `define` gives.
    Definition,
    /// With the first word of the list that it belongs to.
    Option(&'static str),
    Role,
    Action,
    /// An argument, with its position.
    Argument(usize),
    /// Any other value: a situation, a type, a literal in a condition.
    Value,
    /// The narrower end of an edge.
    Child,
    /// An action that is given a parameter or required context.
    Signed,
    /// The broader end of an edge.
    Parent,
    /// A name in a form that changes no verdict.
    Mention,
    Code,
    /// A code in a `codePrevalence`.
    Ranked,
    Time,
    Id,
    Overridden,
    /// A variable in a norm's agent or action, or a definition's parameter.
    Binding,
    /// The variable of a loop, with the offset at which the loop ends.
    Local(u32),
    /// A variable in a condition.
    Variable,
    ParameterDeclaration,
    Parameter,
    ContextKey,
    Setting,
    /// That of a `lookup` or a `stub`.
    Table,
    Status,
    Verdict,
    Reason,
    /// Prose, a pattern or a keyword, which names nothing.
    Text,
}

pub(crate) fn is_option(node: &Node<'_>) -> bool {
    node.name().is_some_and(|name| name.len() > 1 && name.starts_with(':'))
}

/// Visits the atoms of a top-level form, in order.
pub(crate) fn walk<'text>(form: &Node<'text>, visit: &mut dyn FnMut(&Node<'text>, Slot)) {
    let Some((head, items)) = form.list().and_then(<[Node<'_>]>::split_first) else { return };
    let known = head.name().and_then(form_named).filter(|form| !form.has_no_effect());
    let is_request = known.is_some_and(|form| matches!(form.name, "expect" | "scenario"));
    let mut walker = Walker { visit, is_request, is_query: false };
    walker.all(head, Slot::Head);
    let Some(known) = known else {
        // A string here is prose, unless it is the subject.
        for (index, item) in items.iter().enumerate() {
            let is_prose = index > 0 && matches!(item.kind, Kind::String(_));
            walker.all(item, if is_prose { Slot::Text } else { Slot::Mention });
        }
        return;
    };
    match known.name {
        "define" => walker.definition(items),
        "scenario" => items.iter().for_each(|item| walker.step(item)),
        _ => walker.operands((known.name, known.arguments), items),
    }
}

struct Walker<'a, 'text> {
    visit: &'a mut dyn FnMut(&Node<'text>, Slot),
    /// In a request `?x` and `glob` are plain text, and `map` is not.
    is_request: bool,
    /// In the action of a `calls`, a variable is read and not bound.
    is_query: bool,
}

impl<'text> Walker<'_, 'text> {
    /// What follows the first word of a form, a step or a query.
    fn operands(&mut self, (owner, shape): Shape, items: &[Node<'text>]) {
        let (arguments, options) = items.split_at(items.iter().position(is_option).unwrap_or(items.len()));
        let mut words = shape.split(' ').take_while(|word| !word.starts_with(':') && !word.starts_with("[:"));
        arguments.iter().for_each(|argument| self.argument(owner, words.next(), argument));
        for group in options.chunk_by(|_, next| !is_option(next)) {
            self.all(&group[0], Slot::Option(owner));
            for (index, item) in group.iter().enumerate().skip(1) {
                self.option(owner, group[0].name().filter(|_| index == 1), item);
            }
        }
    }

    /// `word` is what the owner's shape calls the argument.
    fn argument(&mut self, owner: &'static str, word: Option<&str>, node: &Node<'text>) {
        let slot = match (owner, word) {
            ("stub", Some("table")) => Slot::Table,
            ("stub", Some(_)) => return self.pattern(node, Slot::Value),
            ("codePrevalence", _) => Slot::Ranked,
            ("before", _) | (_, Some("time")) => Slot::Time,
            ("actionParameter" | "requiredContext", Some("action")) => Slot::Signed,
            (_, Some("action" | "earlier" | "later")) => return self.action(node),
            (_, Some("(key")) => return self.pair(node, Slot::Text),
            (_, Some("code")) => Slot::Code,
            (_, Some("agent")) => Slot::Role,
            (_, Some("situation" | "Type" | "[Type]")) => Slot::Value,
            (_, Some("narrower" | "member" | "both")) => Slot::Child,
            (_, Some("broader" | "kind" | "one" | "other")) => Slot::Parent,
            (_, Some("name")) => Slot::ParameterDeclaration,
            (_, Some("key")) => Slot::ContextKey,
            (_, Some("verdict")) => Slot::Verdict,
            (_, Some("Microtheory")) => Slot::Mention,
            (_, Some(_)) => Slot::Text,
            (_, None) => return self.option(owner, None, node),
        };
        self.all(node, slot);
    }

    fn option(&mut self, owner: &'static str, name: Option<&str>, node: &Node<'text>) {
        let pairs = node.list().unwrap_or_default().iter();
        match name {
            Some(":when") => self.test(node),
            Some(":cost" | ":max" | ":per" | ":key" | ":within") => self.value(node, Slot::Value),
            Some(":because") => pairs.for_each(|part| self.value(part, Slot::Text)),
            Some(":since") => self.action(node),
            Some(":status") => self.all(node, Slot::Status),
            Some(":result") => self.pattern(node, Slot::Value),
            Some(":id") => self.all(node, Slot::Id),
            Some(":overrides") => self.all(node, Slot::Overridden),
            Some(":roles") => self.all(node, Slot::Role),
            Some(":reason") => self.all(node, Slot::Reason),
            Some(":context") => pairs.for_each(|pair| self.pair(pair, Slot::ContextKey)),
            Some(":args") => pairs.for_each(|pair| self.pair(pair, Slot::Parameter)),
            Some(_) => self.all(node, Slot::Text),
            None => self.all(node, if node.list().is_some() { Slot::Mention } else { Slot::Option(owner) }),
        }
    }

    fn action(&mut self, node: &Node<'text>) {
        match node.list() {
            Some([name, arguments @ ..]) if self.is_request || name.name() != Some("glob") => {
                self.pattern(name, Slot::Action);
                (0..)
                    .zip(arguments)
                    .for_each(|(position, item)| self.pattern(item, Slot::Argument(position)));
            }
            _ => self.pattern(node, Slot::Action),
        }
    }

    fn pattern(&mut self, node: &Node<'text>, slot: Slot) {
        match (node.call(), node.list()) {
            (Some(("glob", _)), _) if !self.is_request => self.value(node, Slot::Text),
            (Some(("map", pairs)), _) if self.is_request => {
                pairs.iter().for_each(|pair| self.pair(pair, Slot::Text))
            }
            (_, Some(items)) => items.iter().for_each(|item| self.pattern(item, Slot::Value)),
            (_, None) => self.all(node, slot),
        }
    }

    /// `(key value)`, whose value is read as in a request; or, in a query, as in a condition.
    fn pair(&mut self, node: &Node<'text>, key_slot: Slot) {
        let Some([key, values @ ..]) = node.list() else { return self.all(node, key_slot) };
        self.all(key, key_slot);
        if self.is_query {
            return values.iter().for_each(|value| self.value(value, Slot::Value));
        }
        let mut inner = Walker { visit: self.visit, is_request: true, is_query: false };
        values.iter().for_each(|value| inner.pattern(value, Slot::Value));
    }

    /// The name or a step of a scenario. After an `isa`, `scenario` is a predicate, and takes anything.
    fn step(&mut self, node: &Node<'text>) {
        let Some([head, items @ ..]) = node.list() else {
            return self.all(node, if node.name().is_some() { Slot::Mention } else { Slot::Text });
        };
        match STEPS.into_iter().find(|step| head.name() == Some(step.0)) {
            Some(step) => {
                self.all(head, Slot::Step);
                self.operands(step, items);
            }
            None if items.is_empty() => self.all(head, Slot::Step),
            None => self.all(node, Slot::Mention),
        }
    }

    /// `(name ?parameter …) body`.
    fn definition(&mut self, items: &[Node<'text>]) {
        let Some([name, parameters @ ..]) = items.first().and_then(Node::list) else {
            return items.iter().for_each(|item| self.all(item, Slot::Mention));
        };
        self.all(name, Slot::Definition);
        parameters.iter().for_each(|parameter| self.all(parameter, Slot::Text));
        items[1..].iter().for_each(|body| self.expression(body, Slot::Body, Slot::Value));
    }

    /// `(?x list …)`, in a loop that ends at `end`.
    fn binders(&mut self, node: &Node<'text>, end: u32) {
        for (index, item) in node.list().unwrap_or(std::slice::from_ref(node)).iter().enumerate() {
            match item.kind {
                _ if index % 2 == 1 => self.value(item, Slot::Value),
                Kind::Variable(_) => (self.visit)(item, Slot::Local(end)),
                _ => self.all(item, Slot::Text),
            }
        }
    }

    fn test(&mut self, node: &Node<'text>) {
        self.expression(node, Slot::Test, if node.list().is_some() { Slot::Value } else { Slot::Text });
    }

    /// A value in a condition. `literal` is the slot of a name or a string in it.
    fn value(&mut self, node: &Node<'text>, literal: Slot) {
        self.expression(node, Slot::Function, literal);
    }

    /// A test or a value, whose first word stands in the slot `first`.
    fn expression(&mut self, node: &Node<'text>, first: Slot, literal: Slot) {
        let Some([head, arguments @ ..]) = node.list() else {
            return self
                .all(node, if matches!(node.kind, Kind::Variable(_)) { Slot::Variable } else { literal });
        };
        self.all(head, first);
        if let Some(query) = head.name().filter(|name| matches!(*name, "calls" | "called")).and_then(built_in)
        {
            return Walker { visit: self.visit, is_request: false, is_query: true }
                .operands(query, arguments);
        }
        for (index, argument) in arguments.iter().enumerate() {
            match (head.name().unwrap_or_default(), index) {
                ("arg", _) => self.all(argument, Slot::Parameter),
                ("context", _) => self.all(argument, Slot::ContextKey),
                ("setting", _) => self.all(argument, Slot::Setting),
                ("some" | "every" | "each", 0) => self.binders(argument, node.span.end),
                ("each", 2) => self.all(argument, Slot::Option("each")),
                ("and" | "or" | "not" | "some" | "every", _) | ("each", 3) | ("if", 0) => self.test(argument),
                ("lookup", 0) => self.operand(argument, Slot::Table),
                ("glob" | "seconds", _) | ("field" | "at" | "lookup" | "matches" | "in-network", 1..) => {
                    self.operand(argument, Slot::Text)
                }
                ("mentions", 1) => self.value(argument, Slot::Text),
                ("list" | "if", _) => self.value(argument, literal),
                _ => self.value(argument, Slot::Value),
            }
        }
    }

    /// A value that stands in `slot` if it is written out. Within one that is computed, names are names again.
    fn operand(&mut self, node: &Node<'text>, slot: Slot) {
        self.value(node, if node.list().is_some() { Slot::Value } else { slot });
    }

    fn all(&mut self, node: &Node<'text>, slot: Slot) {
        match &node.kind {
            Kind::List(items) => items.iter().for_each(|item| self.all(item, slot)),
            Kind::Variable(_) if self.is_query => (self.visit)(node, Slot::Variable),
            Kind::Variable(_) if !self.is_request && slot != Slot::Variable => {
                (self.visit)(node, Slot::Binding)
            }
            Kind::Wildcard if !self.is_request => {}
            Kind::Number(_) => {}
            _ => (self.visit)(node, slot),
        }
    }
}

/// The text of any atom that [`walk`] visits.
pub(crate) fn text_of<'a>(atom: &'a Node<'_>) -> &'a str {
    match &atom.kind {
        Kind::Name(text) | Kind::String(text) | Kind::Variable(text) => text,
        _ => "*",
    }
}
