//! Questions about single norms, so that tools which look at rules need not restate how they work.
//! None of them heeds required context.

use std::ops::Range;

use crate::decide::{Matches, Scene, Scope, Side, Truth};
use crate::format::condition::{Operand, Test};
use crate::format::records::Pattern;
use crate::{Bundle, Norm, Reason, Request, TextType};

impl Bundle {
    /// Every norm that applies or is in doubt in some run, in the order of files and lines.
    #[doc(hidden)]
    pub fn applicable(&self, request: &Request<'_>) -> Vec<Norm<'_>> {
        let matches =
            Scene::of_request(self, request).map_or(Matches::new(), |mut scene| scene.gather_all(0));
        let found = matches.iter().filter(|found| found.index < self.norm_count());
        let mut norms: Vec<Norm<'_>> = found.map(|found| self.norm(found.index)).collect();
        norms.sort_unstable();
        norms.dedup();
        norms
    }

    /// Every prohibition that applies or is in doubt in some run, in the order of files and lines.
    #[doc(hidden)]
    pub fn prohibitions(&self, request: &Request<'_>) -> Vec<Norm<'_>> {
        let mut norms = self.applicable(request);
        norms.retain(|norm| Side::of(norm.modality()) == Side::Prohibition);
        norms
    }

    /// Whether other names are under this one, as its members are under a role.
    #[doc(hidden)]
    pub fn is_role(&self, name: &str) -> bool {
        self.term(name).name < self.layout.kind_count
    }

    /// The names of an action's parameters of type `Path`.
    #[doc(hidden)]
    pub fn path_parameters(&self, action: &str) -> impl Iterator<Item = &str> {
        let signature = self.signature(self.term(action).profile + self.catalog.vocabulary_count() - 1);
        let parameters = signature.into_iter().flat_map(|signature| &signature.parameters);
        parameters
            .filter(|parameter| parameter.text_type == TextType::Path)
            .map(|parameter| parameter.name.as_str())
    }

    /// The names of all parameters, and the argument names and map keys that conditions read. Some may repeat.
    pub fn argument_names(&self) -> Vec<&str> {
        let parameters = self.catalog.signatures.iter().flat_map(|signature| &signature.parameters);
        let mut names: Vec<&str> = parameters.map(|parameter| parameter.name.as_str()).collect();
        let mut tests: Vec<&Test> = self.catalog.tests.iter().collect();
        let mut operands: Vec<&Operand> = self.catalog.checks.iter().flat_map(|check| &check.cost).collect();
        while let Some(test) = tests.pop() {
            match test {
                Test::All(inner) | Test::Any(inner) => tests.extend(inner),
                Test::Not(inner) => tests.push(inner),
                Test::Compare(_, left, right) | Test::In(left, right) | Test::Mentions(left, right) => {
                    operands.extend([left, right]);
                }
                Test::Under(value, _) | Test::Present(value) | Test::Matches(value, _) => {
                    operands.push(value)
                }
            }
        }
        while let Some(operand) = operands.pop() {
            match operand {
                Operand::Argument(name) => names.push(name),
                Operand::Field(map, path) => {
                    names.extend(path.iter().map(String::as_str));
                    operands.push(map);
                }
                Operand::Count(list) => operands.push(list),
                Operand::List(items) => operands.extend(items),
                Operand::Constant(_) | Operand::Agent | Operand::Position(..) | Operand::Context(_) => {}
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
        let mut scene = Scene::of_request(self.bundle, request)?;
        let truth = Truth::any(self.vocabularies().map(|vocabulary| {
            scene.adopt(vocabulary);
            scene.applies(&self.record)
        }));
        (truth != Truth::Doubt).then_some(truth == Truth::Yes)
    }

    /// Whether it applies, beyond doubt, under its layer's vocabulary and all later ones.
    #[doc(hidden)]
    pub fn always_applies_to(&self, request: &Request<'_>) -> bool {
        Scene::of_request(self.bundle, request).is_some_and(|mut scene| {
            self.vocabularies().all(|vocabulary| {
                scene.adopt(vocabulary);
                scene.applies(&self.record) == Truth::Yes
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
        let signature = self.bundle.signature(self.bundle.profile_of(action) + vocabulary);
        Scope { vocabulary, parameters: signature.map_or(&[], |signature| &signature.parameters) }
    }

    fn layer_index(&self) -> usize {
        self.bundle.catalog.locate(self.record.place).map_or(0, |(file, _)| file.layer as usize)
    }

    /// Its layer's vocabulary, and all later ones.
    pub(crate) fn vocabularies(&self) -> Range<u32> {
        let catalog = &self.bundle.catalog;
        catalog.layers.get(self.layer_index()).map_or(0, |layer| layer.vocabulary)..catalog.vocabulary_count()
    }
}
