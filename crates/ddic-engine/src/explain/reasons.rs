//! Values that are worked out only for the rules that apply: those in a `:because`, and a limit's cost and key.

use std::borrow::Cow;

use super::Explanation;
use crate::decide::EvalContext;
use crate::expr::Expr;
use crate::{Bundle, Check, Evaluation, Norm, Number};

/// A piece of a `:because`.
#[derive(Clone, Debug, PartialEq)]
pub enum ReasonPart {
    /// The rule's own words.
    Words(String),
    /// A value, with the name of the argument or field that it comes from.
    Value(String, Option<String>),
}

impl Bundle {
    /// The parts of a `:because` that has values.
    pub(crate) fn reason_of(&self, norm: &Norm<'_>) -> &[Expr] {
        let reasons = &self.catalog.reasons;
        let found = reasons.binary_search_by_key(&norm.record.details, |(details, _)| *details).ok();
        found.and_then(|index| reasons.get(index)).map_or(&[], |(_, parts)| parts)
    }
}

impl<'a> EvalContext<'a> {
    pub(super) fn reason(&self, norm: &Norm<'_>) -> Vec<ReasonPart> {
        let part = |expr: &'a Expr| {
            let text = self.text_of(expr).unwrap_or_else(|| "?".to_owned());
            if matches!(expr, Expr::Constant(_)) {
                return ReasonPart::Words(text);
            }
            ReasonPart::Value(text, self.name_of(expr).map(str::to_owned))
        };
        self.bundle.reason_of(norm).iter().map(part).collect()
    }

    /// The last name on the way to a value.
    fn name_of(&self, expr: &'a Expr) -> Option<&'a str> {
        let mut names = expr.walk(&self.bundle.catalog.definitions).filter_map(|part| match part {
            Expr::Argument(name) | Expr::Context(name) => Some(name),
            Expr::Position(position, _) => Some(&self.signature.parameters.get(*position as usize)?.name),
            _ => match part.as_call()?.1 {
                [_, Expr::Keys(keys)] => keys.last(),
                _ => None,
            },
        });
        names.next().map(String::as_str)
    }
}

impl<'rules> Evaluation<'rules, '_> {
    /// The request as a check's own layer sees it. A later layer's parameters must not change which argument is meant.
    pub(crate) fn context_for(&self, check: &Check<'_>) -> Option<EvalContext<'_>> {
        let mut context = EvalContext::new(self.bundle, &self.request)?;
        context.set_vocabulary(check.norm.vocabularies().start);
        Some(context)
    }

    /// A budget's cost. `None` if that is missing or not a number.
    #[doc(hidden)]
    pub fn cost(&self, check: &Check<'rules>) -> Option<Number> {
        self.context_for(check)?.number(check.entry.cost.as_ref()?)
    }

    /// The `:key` of a limit. `None` if it has none, or that is neither text nor a number.
    #[doc(hidden)]
    pub fn limit_key(&self, check: &Check<'rules>) -> Option<String> {
        self.context_for(check)?.key_of(check.entry.limit_key.as_ref()?)
    }

    pub(super) fn reasons(&self, explanation: &Explanation<'rules>) -> Vec<(usize, Vec<ReasonPart>)> {
        let Some(mut context) = EvalContext::new(self.bundle, &self.request) else { return Vec::new() };
        context.set_vocabulary(explanation.vocabulary);
        let defeated = explanation.defeated.iter().map(|defeat| &defeat.norm);
        let norms = explanation.winning.iter().chain(&explanation.conflicting).chain(defeated);
        let mut reasons: Vec<_> = norms.map(|norm| (norm.index(), context.reason(norm))).collect();
        for Check { norm, .. } in &explanation.checks {
            context.set_vocabulary(norm.vocabularies().start);
            reasons.push((norm.index(), context.reason(norm)));
        }
        reasons.retain(|(_, parts)| !parts.is_empty());
        reasons
    }
}

impl<'a> Explanation<'a> {
    /// Whether a norm is known to apply, and not only in doubt.
    pub fn is_certain(&self, norm: &Norm<'a>) -> bool {
        self.in_doubt.binary_search(&norm.index()).is_err()
    }

    /// A norm's `:because`, with the values of this request in it. A norm that is only in doubt is no reason.
    pub fn because(&self, norm: &Norm<'a>) -> Option<Cow<'a, str>> {
        let Some(parts) = self.reason_parts(norm) else {
            return norm.because().filter(|_| self.is_certain(norm)).map(Cow::from);
        };
        let texts = parts.iter().map(|(ReasonPart::Words(text) | ReasonPart::Value(text, _))| text.as_str());
        Some(texts.collect::<String>().into())
    }

    /// The same in pieces, if it has values.
    #[doc(hidden)]
    pub fn reason_parts(&self, norm: &Norm<'a>) -> Option<&[ReasonPart]> {
        let found = self.reasons.iter().find(|(index, _)| *index == norm.index() && self.is_certain(norm));
        found.map(|(_, parts)| parts.as_slice())
    }
}
