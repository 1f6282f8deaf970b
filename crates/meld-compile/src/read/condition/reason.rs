//! Reading a `:because`: a text, or a list of texts and values.

use meld_syntax::{Diagnostic, Kind, Node};

use super::{Conditions, READERS};
use crate::program::{Expr, Operator};
use crate::read::Reader;
use crate::read::norm::Scope;
use crate::read::shape::{Call, each, misplaced};

impl<'text> Reader<'_, 'text> {
    /// Gives its text, with `?` for each value; and its parts, if it has values.
    pub(in crate::read) fn reason(
        &mut self,
        node: Option<&Node<'text>>,
        scope: &Scope<'text>,
    ) -> Option<(String, Vec<Expr>)> {
        let Some(node) = node else { return Some(Default::default()) };
        let items = match node.list() {
            None => return Some((self.problems.text(node, "a text")?.into_owned(), Vec::new())),
            Some([]) => return self.problems.fail(misplaced(node, "a text, or a list of texts and values")),
            Some(items) => items,
        };
        if let Some(Call { name, head, .. }) = Call::of(node)
            && (READERS.contains(&name) || Operator::named(name).is_some() || self.is_defined(name))
        {
            let error =
                Diagnostic::error("wrong-argument", head, format!("`{name}` would be read as a word here"))
                    .label(node.span, "this is a list of texts and values")
                    .help(format!("give the value brackets of its own, as in `(\"It is \" ({name} …))`"));
            return self.problems.fail(error);
        }
        let text = items.iter().map(|item| match &item.kind {
            Kind::Name(text) | Kind::String(text) => text.as_ref(),
            Kind::Number(digits) => digits,
            _ => "?",
        });
        if items.iter().all(|item| item.text().is_some()) {
            return Some((text.collect(), Vec::new()));
        }
        let parts = each(items, |item| {
            let part = Conditions::new(self, scope).value(item)?.expr;
            self.check_depth(&part, item.span).map(|()| part)
        });
        Some((text.collect(), parts?))
    }
}
