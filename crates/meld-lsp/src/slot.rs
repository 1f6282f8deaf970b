//! What each atom of a form stands for, by its place. It guesses on where the compiler would stop,
//! since most forms are faulty while they are typed.

use meld_compile::program::Operator;
use meld_compile::{FORMS, Form};
use meld_syntax::{Kind, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    /// The first word of a form.
    Head,
    /// The first word of a test.
    Test,
    /// The first word of a value, such as `arg`.
    Function,
    Option,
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
    /// A variable in a norm's agent or action.
    Binding,
    /// A variable in a condition.
    Variable,
    ParameterDeclaration,
    Parameter,
    ContextKey,
    Setting,
    Verdict,
    Reason,
    /// Prose, a pattern or a keyword, which names nothing.
    Text,
}

/// The options of norms and of `expect`. Those of checks are in their shapes.
pub(crate) const NORM_OPTIONS: [&str; 4] = [":when", ":because", ":id", ":overrides"];
pub(crate) const EXPECT_OPTIONS: [&str; 4] = [":roles", ":context", ":args", ":reason"];

/// The tests, each with its arguments.
/// A word that starts a call, and its operands.
type Shape = (&'static str, &'static str);

fn shape(operator: Operator) -> Shape {
    (operator.definition().name, operator.definition().usage)
}

pub(crate) fn tests() -> impl Iterator<Item = Shape> {
    Operator::tests().map(shape)
}

pub(crate) fn functions() -> impl Iterator<Item = Shape> {
    OTHER_FUNCTIONS.into_iter().chain(Operator::functions().map(shape))
}

/// Those that are not in the operator table.
const OTHER_FUNCTIONS: [Shape; 4] =
    [("arg", "name"), ("context", "key"), ("setting", "a.b"), ("glob", "\"pattern\"")];

pub(crate) fn form_named(name: &str) -> Option<&'static Form> {
    FORMS.iter().find(|form| form.name == name)
}

/// Whether a form is a norm or a check: it binds agents, and may take a condition.
pub(crate) fn is_rule(form: &Form) -> bool {
    form.name != "expect" && (form.arguments.contains("agent action") || form.arguments == "action")
}

pub(crate) fn is_option(node: &Node<'_>) -> bool {
    node.name().is_some_and(|name| name.len() > 1 && name.starts_with(':'))
}

/// Visits the atoms of a top-level form, in order.
pub(crate) fn walk<'text>(form: &Node<'text>, visit: &mut dyn FnMut(&Node<'text>, Slot)) {
    let Some((head, items)) = form.list().and_then(<[Node<'_>]>::split_first) else { return };
    let known = head.name().and_then(form_named).filter(|form| !form.has_no_effect());
    let mut walker = Walker { visit, is_request: known.is_some_and(|form| form.name == "expect") };
    walker.all(head, Slot::Head);
    let Some(known) = known else {
        // A string here is prose, unless it is the subject.
        for (index, item) in items.iter().enumerate() {
            let is_prose = index > 0 && matches!(item.kind, Kind::String(_));
            walker.all(item, if is_prose { Slot::Text } else { Slot::Mention });
        }
        return;
    };
    if known.name == "define" {
        return walker.definition(items);
    }
    let (arguments, options) = items.split_at(items.iter().position(is_option).unwrap_or(items.len()));
    let mut words = known.arguments.split(' ').take_while(|word| !word.starts_with(':'));
    arguments.iter().for_each(|argument| walker.argument(known, words.next(), argument));
    for group in options.chunk_by(|_, next| !is_option(next)) {
        walker.all(&group[0], Slot::Option);
        for (index, item) in group.iter().enumerate().skip(1) {
            walker.option(group[0].name().filter(|_| index == 1), item);
        }
    }
}

struct Walker<'a, 'text> {
    visit: &'a mut dyn FnMut(&Node<'text>, Slot),
    /// In a request `?x` and `glob` are plain text, and `map` is not.
    is_request: bool,
}

impl<'text> Walker<'_, 'text> {
    /// `word` is what the form's shape calls the argument.
    fn argument(&mut self, form: &Form, word: Option<&str>, node: &Node<'text>) {
        let slot = match (form.name, word) {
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
            (_, None) => return self.option(None, node),
        };
        self.all(node, slot);
    }

    fn option(&mut self, name: Option<&str>, node: &Node<'text>) {
        let pairs = node.list().unwrap_or_default().iter();
        match name {
            Some(":when") => self.test(node),
            Some(":cost" | ":max" | ":per") => self.value(node, Slot::Value),
            Some(":id") => self.all(node, Slot::Id),
            Some(":overrides") => self.all(node, Slot::Overridden),
            Some(":roles") => self.all(node, Slot::Role),
            Some(":reason") => self.all(node, Slot::Reason),
            Some(":context") => pairs.for_each(|pair| self.pair(pair, Slot::ContextKey)),
            Some(":args") => pairs.for_each(|pair| self.pair(pair, Slot::Parameter)),
            Some(_) => self.all(node, Slot::Text),
            None => self.all(node, if node.list().is_some() { Slot::Mention } else { Slot::Option }),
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

    /// `(key value)`, whose value is read as in a request.
    fn pair(&mut self, node: &Node<'text>, key_slot: Slot) {
        let Some([key, values @ ..]) = node.list() else { return self.all(node, key_slot) };
        self.all(key, key_slot);
        let mut inner = Walker { visit: self.visit, is_request: true };
        values.iter().for_each(|value| inner.pattern(value, Slot::Value));
    }

    /// `(name ?parameter …) body`.
    fn definition(&mut self, items: &[Node<'text>]) {
        let Some((header, bodies)) = items.split_first() else { return };
        self.all(header, Slot::Text);
        for body in bodies {
            let is_test =
                body.call().and_then(|(name, _)| Operator::named(name)).is_some_and(Operator::is_test);
            if is_test { self.test(body) } else { self.value(body, Slot::Value) }
        }
    }

    /// `(?x list …)`.
    fn binders(&mut self, node: &Node<'text>) {
        for (index, item) in node.list().unwrap_or(std::slice::from_ref(node)).iter().enumerate() {
            if index % 2 == 0 { self.all(item, Slot::Text) } else { self.value(item, Slot::Value) }
        }
    }

    fn test(&mut self, node: &Node<'text>) {
        let Some([head, arguments @ ..]) = node.list() else { return self.all(node, Slot::Text) };
        self.all(head, Slot::Test);
        for (index, argument) in arguments.iter().enumerate() {
            match (head.name(), index) {
                (Some("some" | "every"), 0) => self.binders(argument),
                (Some("and" | "or" | "not" | "some" | "every"), _) => self.test(argument),
                (Some("matches" | "mentions" | "in-network"), 1) => self.value(argument, Slot::Text),
                _ => self.value(argument, Slot::Value),
            }
        }
    }

    /// A value in a condition. `literal` is the slot of a name or a string in it.
    fn value(&mut self, node: &Node<'text>, literal: Slot) {
        let Some([head, arguments @ ..]) = node.list() else {
            return self
                .all(node, if matches!(node.kind, Kind::Variable(_)) { Slot::Variable } else { literal });
        };
        self.all(head, Slot::Function);
        for (index, argument) in arguments.iter().enumerate() {
            match (head.name(), index) {
                (Some("arg"), _) => self.all(argument, Slot::Parameter),
                (Some("context"), _) => self.all(argument, Slot::ContextKey),
                (Some("setting"), _) => self.all(argument, Slot::Setting),
                (Some("each"), 0) => self.binders(argument),
                (Some("each"), 2) => self.all(argument, Slot::Option),
                (Some("each"), 3) | (Some("if"), 0) => self.test(argument),
                (Some("glob" | "seconds"), _) | (Some("field" | "at"), 1..) => {
                    self.value(argument, Slot::Text)
                }
                _ => self.value(argument, literal),
            }
        }
    }

    fn all(&mut self, node: &Node<'text>, slot: Slot) {
        match &node.kind {
            Kind::List(items) => items.iter().for_each(|item| self.all(item, slot)),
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
