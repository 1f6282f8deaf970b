//! Questions about single norms, so that tools which look at rules need not restate how they work.
//! None of them heeds required context.

use std::ops::Range;

use crate::decide::{EvalContext, Scope, Side, Truth};
use crate::expr::Expr;
use crate::format::records::Pattern;
use crate::{Bundle, Norm, Reason, Request, TextType};

impl Bundle {
    /// Every norm that applies or is in doubt in some run, in the order of files and lines.
    #[doc(hidden)]
    pub fn applicable(&self, request: &Request<'_>) -> Vec<Norm<'_>> {
        self.evaluate(request).applicable().collect()
    }

    /// Whether other names are under this one, as its members are under a role.
    #[doc(hidden)]
    pub fn is_role(&self, name: &str) -> bool {
        self.symbol(name).name < self.catalog.kind_count
    }

    /// The names of an action's parameters of type `Path`.
    #[doc(hidden)]
    pub fn path_parameters(&self, action: &str) -> impl Iterator<Item = &str> {
        self.signature(self.symbol(action), self.catalog.vocabulary_count() - 1)
            .parameters
            .iter()
            .filter(|parameter| parameter.text_type == TextType::Path)
            .map(|parameter| parameter.name.as_str())
    }

    /// The names of an action's parameters, in order.
    #[doc(hidden)]
    pub fn parameter_names(&self, action: &str) -> impl Iterator<Item = &str> {
        let signature = self.signature(self.symbol(action), self.catalog.vocabulary_count() - 1);
        signature.parameters.iter().map(|parameter| parameter.name.as_str())
    }

    /// Whether some layer declares an action.
    #[doc(hidden)]
    pub fn declares(&self, action: &str) -> bool {
        self.signature(self.symbol(action), self.catalog.vocabulary_count() - 1).declared_by.is_some()
    }

    /// Whether some rule reads or requires a context key.
    #[doc(hidden)]
    pub fn reads_context(&self, key: &str) -> bool {
        let bodies = self.catalog.definitions.iter().map(|named| &named.body);
        let mut forms = self.catalog.expressions().chain(bodies).flat_map(|expr| expr.walk(&[]));
        self.catalog.signatures.iter().any(|signature| signature.required.iter().any(|name| name == key))
            || forms.any(|form| matches!(form, Expr::Context(name) if name == key))
    }

    /// The texts among the literals and settings in conditions, and in those that are lists. Some may repeat.
    #[doc(hidden)]
    pub fn constant_texts(&self) -> Vec<&str> {
        let constants = self.catalog.constants.iter();
        let items = constants.flat_map(|value| value.as_list().unwrap_or(std::slice::from_ref(value)));
        items.filter_map(|item| item.as_text()).collect()
    }

    /// The names of all parameters, and the argument names and map keys that conditions read. Some may repeat.
    pub fn argument_names(&self) -> Vec<&str> {
        let parameters = self.catalog.signatures.iter().flat_map(|signature| &signature.parameters);
        let mut names: Vec<&str> = parameters.map(|parameter| parameter.name.as_str()).collect();
        let bodies = self.catalog.definitions.iter().map(|named| &named.body);
        for expr in self.catalog.expressions().chain(bodies).flat_map(|expr| expr.walk(&[])) {
            match expr {
                Expr::Argument(name) => names.push(name),
                Expr::Keys(keys) => names.extend(keys.iter().map(String::as_str)),
                _ => {}
            }
        }
        names
    }
}

impl Norm<'_> {
    /// Whether its action is a name or a glob, and not `*`.
    #[doc(hidden)]
    pub fn names_action(&self) -> bool {
        Pattern::from_word(self.record.action) != Pattern::Any
    }

    /// Whether it applies under its layer's vocabulary or a later one. `None` is doubt.
    #[doc(hidden)]
    pub fn applies_to(&self, request: &Request<'_>) -> Option<bool> {
        let view = request.view();
        let mut context = EvalContext::new(self.bundle, &view)?;
        let truth = Truth::any(self.vocabularies().map(|vocabulary| {
            context.set_vocabulary(vocabulary);
            context.applies(&self.record)
        }));
        (truth != Truth::Doubt).then_some(truth == Truth::Yes)
    }

    /// Whether it applies, beyond doubt, under its layer's vocabulary and all later ones.
    #[doc(hidden)]
    pub fn always_applies_to(&self, request: &Request<'_>) -> bool {
        let view = request.view();
        EvalContext::new(self.bundle, &view).is_some_and(|mut context| {
            self.vocabularies().all(|vocabulary| {
                context.set_vocabulary(vocabulary);
                context.applies(&self.record) == Truth::Yes
            })
        })
    }

    /// Why this norm wins where both it and `other` apply, under their layer's vocabulary and all later ones.
    /// `None` if it loses or ties under any, or if the two are not opposing norms of one layer.
    #[doc(hidden)]
    pub fn beats(&self, other: &Norm<'_>) -> Option<Reason> {
        match (self.opposes(other), self.is_axiom(), other.is_axiom()) {
            (false, ..) | (_, _, true) => None,
            (_, true, _) => Some(Reason::MoralAxiom),
            _ => self.vocabularies().rev().try_fold(Reason::Prevalence, |_, vocabulary| {
                let (winner, reason) = self.duel(other, vocabulary)?;
                (winner == Side::of(self.modality())).then_some(reason)
            }),
        }
    }

    /// Whether this norm applies wherever `other` does, in any layer.
    #[doc(hidden)]
    pub fn covers(&self, other: &Norm<'_>) -> bool {
        let vocabulary = self.vocabularies().start.max(other.vocabularies().start);
        let [own, narrower] = [self, other].map(|norm| Pattern::from_word(norm.details().situation));
        self.bundle.identity == other.bundle.identity
            && self.bundle.is_inside(&other.record, &self.record, other.scope(vocabulary))
            && self.bundle.is_pattern_under(narrower, own, vocabulary)
    }

    /// Whether the two oppose each other and neither wins, under their layer's vocabulary or a later one.
    #[doc(hidden)]
    pub fn ties(&self, other: &Norm<'_>) -> bool {
        self.opposes(other)
            && self.is_axiom() == other.is_axiom()
            && (self.is_axiom()
                || self.vocabularies().any(|vocabulary| self.duel(other, vocabulary).is_none()))
    }

    fn opposes(&self, other: &Norm<'_>) -> bool {
        self.bundle.identity == other.bundle.identity
            && self.layer_index() == other.layer_index()
            && Side::of(self.modality()) != Side::of(other.modality())
    }

    fn duel(&self, other: &Norm<'_>, vocabulary: u32) -> Option<(Side, Reason)> {
        let [own, opposing] =
            [self, other].map(|norm| self.bundle.contender(norm.index() as u32, vocabulary));
        let (allowance, ban) =
            if Side::of(self.modality()) == Side::Allowance { (own, opposing) } else { (opposing, own) };
        let named = if self.names_action() { self } else { other };
        self.bundle.duel(&allowance, &ban, named.scope(vocabulary))
    }

    /// The parameters of its action, if that is a name.
    fn scope(&self, vocabulary: u32) -> Scope<'_> {
        let Pattern::Name(action) = Pattern::from_word(self.record.action) else {
            return Scope::untyped(vocabulary);
        };
        Scope {
            vocabulary,
            parameters: &self.bundle.signature(self.bundle.symbol_of(action), vocabulary).parameters,
        }
    }

    pub(crate) fn layer_index(&self) -> usize {
        self.bundle.catalog.locate(self.record.place).map_or(0, |(file, _)| file.layer as usize)
    }

    /// Its layer's vocabulary, and all later ones.
    pub(crate) fn vocabularies(&self) -> Range<u32> {
        let catalog = &self.bundle.catalog;
        catalog.layers.get(self.layer_index()).map_or(0, |layer| layer.vocabulary)..catalog.vocabulary_count()
    }
}
