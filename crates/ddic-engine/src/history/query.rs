//! What a `calls` or a `called` asks, apart from the values that it takes from the request.

use super::call::{EarlierCall, Part, Status};
use crate::decide::{Atom, EvalContext, Place, Truth};
use crate::expr::Expr;
use crate::format::catalog::Signature;
use crate::format::codec::{Codec, Reader, codec};
use crate::format::records::Pattern;
use crate::request::RequestView;
use crate::{Bundle, BundleError};

/// Its operands are a value for each of the `compared` of `calls`, then of `since`, and last the `:within`, if any.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    /// Its action, `:args` and `:status`.
    pub calls: Selector,
    /// Its `:since`.
    pub since: Option<Selector>,
}

/// Which earlier calls are meant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Selector {
    /// A name, a glob, or any action.
    pub action: Pattern,
    /// What it asks of each argument.
    pub arguments: Vec<Pattern>,
    /// The places that must equal an operand, each an [`Expr::Position`] or an [`Expr::Argument`].
    pub compared: Vec<Expr>,
    /// A bit for each [`Status`] that is listed. With none, `unknown` is in doubt.
    pub statuses: u32,
}

codec!(struct Query { calls, since });
codec!(struct Selector { action, arguments, compared, statuses });
codec!(enum Option<Selector> { 0 => None, 1 => Some(selector) });

impl Codec for Pattern {
    fn read(reader: &mut Reader<'_>) -> Result<Pattern, BundleError> {
        reader.read().map(Pattern::from_word)
    }

    #[cfg(feature = "write")]
    fn write(&self, output: &mut Vec<u8>) {
        self.to_word().write(output);
    }
}

impl Query {
    /// That of the calls, and then that of `:since`.
    pub fn selectors(&self) -> impl Iterator<Item = &Selector> {
        std::iter::once(&self.calls).chain(&self.since)
    }
}

impl Selector {
    pub(crate) fn takes(&self, status: Status) -> Truth {
        match (self.statuses, status) {
            (0, Status::Ok) => Truth::Yes,
            (0, Status::Failed) => Truth::No,
            (0, Status::Unknown) => Truth::Doubt,
            (listed, _) => (listed >> status as u32 & 1 != 0).into(),
        }
    }
}

/// An earlier call under one vocabulary.
pub(crate) struct Candidate<'a> {
    pub(crate) call: &'a EarlierCall,
    context: &'a EvalContext<'a>,
}

impl Bundle {
    /// Shows `visit` the call as `vocabulary` sees it.
    #[inline]
    pub(crate) fn with_candidate<T>(
        &self,
        call: &EarlierCall,
        vocabulary: u32,
        visit: impl FnOnce(&Candidate<'_>) -> T,
    ) -> T {
        let view = RequestView::of_action(&call.action);
        let mut context = EvalContext::of_valid(self, &view);
        context.set_vocabulary(vocabulary);
        visit(&Candidate { call, context: &context })
    }

    pub(crate) fn signature_of(&self, call: &EarlierCall, vocabulary: u32) -> &Signature {
        self.signature(self.symbol(&call.action), vocabulary)
    }
}

impl<'a> Candidate<'a> {
    pub(crate) fn signature(&self) -> &'a Signature {
        self.context.signature
    }

    pub(crate) fn has_action(&self, selector: &Selector) -> Truth {
        if selector.action == Pattern::Any {
            return Truth::Yes;
        }
        self.context.holds(Atom::Action(selector.action))
    }

    /// Whether it matches the selector's patterns, as it would match those of a prohibition.
    pub(crate) fn fits(&self, selector: &Selector) -> Truth {
        self.has_action(selector).and(|| {
            Truth::all(selector.arguments.iter().enumerate().map(|(position, &pattern)| {
                self.accepts(
                    pattern,
                    self.call.argument(position, self.signature()),
                    Place::Argument(position),
                )
            }))
        })
    }

    fn accepts(&self, pattern: Pattern, part: Part<'a>, place: Place<'_>) -> Truth {
        match (pattern, part) {
            (Pattern::Any, _) => Truth::Yes,
            (_, Part::Value(value)) => self.context.accepts(pattern, Ok(value), place, true),
            (Pattern::List(list), Part::Items(_)) => {
                let items = self.context.bundle.items(list).enumerate();
                Truth::all(items.map(|(at, item)| self.accepts(item, part.item(at), Place::Item(&place, at))))
            }
            _ => Truth::Doubt,
        }
    }
}
