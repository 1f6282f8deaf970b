//! The values of a request that the index reads, and when such a value is ordinary enough for a shortcut.

use crate::decide::{EvalContext, SITUATION_KEY};
use crate::expr::Expr;
use crate::names::Symbol;
use crate::text::{has_empty_segment, is_tidy_ascii};
use crate::{TextType, Value, has_dot_segment};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Subject {
    /// The agent together with its extra roles.
    Roles,
    Action,
    Position(u32),
    /// An item of the list at a position.
    Item(u32, u32),
    Argument(Box<str>),
    Context(Box<str>),
}

impl Subject {
    pub(super) fn situation() -> Subject {
        Subject::Context(SITUATION_KEY.into())
    }

    pub(super) fn of(operand: &Expr) -> Option<Subject> {
        match operand {
            Expr::Position(position, items) => match items.as_slice() {
                [] => Some(Subject::Position(*position)),
                [item] => Some(Subject::Item(*position, *item)),
                _ => None,
            },
            Expr::Argument(name) => Some(Subject::Argument(name.as_str().into())),
            Expr::Context(key) => Some(Subject::Context(key.as_str().into())),
            _ => None,
        }
    }

    #[inline(always)]
    fn value<'a>(&self, context: &EvalContext<'a>) -> Option<&'a Value<'a>> {
        match self {
            Subject::Position(position) => context.argument(*position as usize).ok(),
            Subject::Item(position, item) => {
                EvalContext::item(context.argument(*position as usize), *item as usize).ok()
            }
            Subject::Argument(name) => context.named_argument(name).ok(),
            Subject::Context(key) => context.context(key).ok(),
            Subject::Roles | Subject::Action => None,
        }
    }

    #[inline(always)]
    fn text<'a>(&self, context: &EvalContext<'a>) -> Option<(&'a str, TextType)> {
        let text_type = match self {
            Subject::Action => return Some((context.request.action, TextType::Plain)),
            Subject::Position(position) => context.signature.text_type(*position as usize),
            Subject::Argument(name) => context.signature.text_type_of(name),
            _ => TextType::Plain,
        };
        Some((self.value(context)?.as_text()?, text_type))
    }

    /// Its number in millionths.
    #[inline(always)]
    pub(super) fn number(&self, context: &EvalContext<'_>) -> Option<i64> {
        self.value(context)?.as_number()?.to_millionths()
    }

    /// Its text, unless that is a path or a host.
    #[inline(always)]
    pub(super) fn plain_text<'a>(&self, context: &EvalContext<'a>) -> Option<&'a str> {
        let (text, text_type) = self.text(context)?;
        (text_type == TextType::Plain).then_some(text)
    }

    /// Its text, if a glob can be run on it as it is.
    #[inline(always)]
    pub(super) fn path<'a>(&self, context: &EvalContext<'a>) -> Option<(&'a str, TextType)> {
        let (text, text_type) = self.text(context)?;
        let is_ordinary = (text_type != TextType::Host && is_tidy_ascii(text))
            || (is_canonical(text, text_type) && !has_dot_segment(text) && !has_empty_segment(text));
        is_ordinary.then_some((text, text_type))
    }

    /// Its name, if it stands for no other and fits its parameter's type under `vocabulary`.
    /// Later vocabularies only add edges, so it then fits under those too.
    #[inline(always)]
    pub(super) fn symbol(&self, context: &EvalContext<'_>, vocabulary: u32) -> Option<Symbol> {
        let bundle = context.bundle;
        let (text, text_type) = self.text(context)?;
        if text_type != TextType::Plain
            && (!is_canonical(text, text_type) || bundle.has_alias(text_type, text))
        {
            return None;
        }
        let symbol = bundle.symbol(text);
        if let Subject::Position(position) = self
            && let Some(kind) = context.signature.parameters.get(*position as usize).and_then(|it| it.kind)
            && (symbol.name == kind || !bundle.is_under(symbol, kind, vocabulary))
        {
            return None;
        }
        Some(symbol)
    }
}

#[inline(never)]
fn is_canonical(text: &str, text_type: TextType) -> bool {
    text_type.canonical(text).is_some_and(|canonical| canonical == text)
}
