//! A short way to the verdict for the commonest case: one layer, and names tested against names.
//!
//! Nothing here can be in doubt. At the first thing that could be, or that is not a name, it gives `None`
//! and a [`super::Scene`] decides instead. Both walk the same index, and settle by the same code.

use super::{Scope, Voices};
use crate::format::records::{Details, Keys, Node, NormRecord, Pattern, Selector, Subject, Target};
use crate::names::Known;
use crate::{Bundle, Name, Request, TextType, Verdict};

const MAX_ARGUMENTS: usize = 4;
const MAX_APPLYING: usize = 12;
const MAX_SIDE_BRANCHES: u32 = 24;

impl Bundle {
    #[inline(always)]
    pub(super) fn decide_plain(&self, request: &Request<'_>) -> Option<Verdict> {
        if !(self.is_plain && request.roles().is_empty() && request.named_arguments().is_empty()) {
            return None;
        }
        let mut plain = Plain::new(self, self.known(request.agent()), self.known(request.action()));
        for value in request.arguments() {
            plain.push(self.known(value.as_text()?))?;
        }
        plain.decide()
    }

    #[inline(always)]
    pub(super) fn decide_plain_names(
        &self,
        agent: &Name<'_>,
        action: &Name<'_>,
        arguments: &[Name<'_>],
    ) -> Option<Verdict> {
        if !self.is_plain {
            return None;
        }
        let mut plain = Plain::new(self, self.own(agent)?, self.own(action)?);
        for name in arguments {
            plain.push(self.own(name)?)?;
        }
        plain.decide()
    }
}

/// A request with no extra roles, whose arguments are all texts given by position.
struct Plain<'a> {
    bundle: &'a Bundle,
    agent: Known,
    action: Known,
    arguments: [Known; MAX_ARGUMENTS],
    argument_count: usize,
}

/// The norms that apply, so far.
struct Found {
    voices: Voices,
    norms: [u32; MAX_APPLYING],
    count: usize,
    side_branches: u32,
}

impl<'a> Plain<'a> {
    #[inline(always)]
    fn new(bundle: &'a Bundle, agent: Known, action: Known) -> Plain<'a> {
        Plain { bundle, agent, action, arguments: [Known::default(); MAX_ARGUMENTS], argument_count: 0 }
    }

    #[inline(always)]
    fn push(&mut self, argument: Known) -> Option<()> {
        *self.arguments.get_mut(self.argument_count)? = argument;
        self.argument_count += 1;
        Some(())
    }

    #[inline(always)]
    fn argument(&self, position: usize) -> Option<Known> {
        self.arguments.get(position).copied().filter(|_| position < self.argument_count)
    }

    #[inline(always)]
    fn decide(&self) -> Option<Verdict> {
        let voices = Voices::none(self.is_declared()?);
        let mut found = Found { voices, norms: [0; MAX_APPLYING], count: 0, side_branches: 0 };
        self.gather(self.action.entry, &mut found)?;
        match found.voices.verdict() {
            None => Some(self.bundle.contest(found.norms.get(..found.count)?, Scope::untyped(0))),
            agreed => agreed,
        }
    }

    /// Gives `None` unless the action needs no context and each parameter has a value of its type.
    #[inline(always)]
    fn is_declared(&self) -> Option<bool> {
        let signature = self.bundle.signature(self.action.profile)?;
        for (position, parameter) in signature.parameters.iter().enumerate() {
            let argument = self.argument(position).filter(|_| parameter.text_type == TextType::Plain)?;
            if let Some(kind) = parameter.kind
                && (argument.name == kind || !self.bundle.matrix.has(argument.profile, kind)?)
            {
                return None;
            }
        }
        signature.required.is_empty().then_some(signature.declared_by.is_some())
    }

    #[inline(always)]
    fn gather(&self, mut target: u32, found: &mut Found) -> Option<()> {
        // A node leads only to later ones, so this ends.
        let (start, length) = loop {
            match Target::from_word(target) {
                Target::Norms { start, length } => break (start, length),
                Target::Node(id) => target = self.branch(id, found)?,
            }
        };
        let (mut voices, mut count) = (found.voices, found.count);
        for index in start..start + length {
            let norm: NormRecord = self.bundle.image.try_get(index)?;
            let applies = self.applies(&norm)?;
            // Written either way, since a branch on whether it applies would be mispredicted.
            *found.norms.get_mut(count)? = index;
            count += usize::from(applies);
            voices.add(norm.sort(), applies);
        }
        (found.voices, found.count) = (voices, count);
        Some(())
    }

    /// Gives the target behind the edge for the request's own name, and gathers from the others that fit.
    #[inline(always)]
    fn branch(&self, id: u32, found: &mut Found) -> Option<u32> {
        const FIRST_ARGUMENT: u32 = Selector { subject: Subject::Argument(0), keys: Keys::Names }.to_word();
        let node: Node = self.bundle.image.try_get(id)?;
        let name = if node.selector == FIRST_ARGUMENT && node.rest == 0 && node.kinds_length == 0 {
            self.argument(0)?.name
        } else {
            self.gather_side_branches(id, found)?
        };
        Some(self.bundle.edge(id, name))
    }

    /// Gathers from a node's norms that have no edge, and from the edges for kinds above its subject.
    /// Gives the subject's own name.
    #[cold]
    #[inline(never)]
    fn gather_side_branches(&self, id: u32, found: &mut Found) -> Option<u32> {
        let node: Node = self.bundle.image.try_get(id)?;
        let Selector { keys: Keys::Names, subject } = Selector::from_word(node.selector) else { return None };
        let known = match subject {
            Subject::Action => self.action,
            Subject::Agent => self.agent,
            Subject::Argument(position) => self.argument(position.into())?,
            Subject::Item(..) => return None,
        };
        let mut is_plain = self.gather_side_branch(node.rest, found).is_some();
        self.bundle.for_each_kind_of(&node, known.profile, |kind| {
            if is_plain && kind != known.name {
                is_plain = self.gather_side_branch(self.bundle.edge(id, kind), found).is_some();
            }
        });
        is_plain.then_some(known.name)
    }

    #[inline(never)]
    fn gather_side_branch(&self, target: u32, found: &mut Found) -> Option<()> {
        found.side_branches += u32::from(target != 0);
        if found.side_branches > MAX_SIDE_BRANCHES { None } else { self.gather(target, found) }
    }

    #[inline(always)]
    fn applies(&self, norm: &NormRecord) -> Option<bool> {
        let mut applies = self.accepts(norm.agent, self.agent)?;
        // Mostly the index has led to a norm for this very action and argument.
        let is_exact = |word: u32, known: Known| word == Pattern::Name(known.name).to_word();
        if !is_exact(norm.action, self.action) {
            applies &= self.accepts(norm.action, self.action)?;
        }
        if norm.first != 0 && !is_exact(norm.first, self.argument(0)?) {
            applies &= self.accepts(norm.first, self.argument(0)?)?;
        }
        if norm.rest | norm.details != 0 {
            return self.applies_further(applies, norm.rest, norm.details);
        }
        Some(applies)
    }

    #[cold]
    #[inline(never)]
    fn applies_further(&self, so_far: bool, rest: u32, details: u32) -> Option<bool> {
        let mut applies = so_far;
        for (pattern, position) in self.bundle.items(rest).zip(1..) {
            applies = applies
                && (pattern == Pattern::Any || self.accepts(pattern.to_word(), self.argument(position)?)?);
        }
        let details: Details = self.bundle.image.try_get(details)?;
        let is_unconditional = details.situation == 0 && details.conjuncts_length == 0;
        (!applies || is_unconditional).then_some(applies)
    }

    /// Whether a pattern accepts a text, if the pattern is a name or a variable.
    #[inline(always)]
    fn accepts(&self, word: u32, known: Known) -> Option<bool> {
        let name = word >> Pattern::TAG_BITS;
        let is_under = (known.name == name) | self.bundle.matrix.has(known.profile, name)?;
        Pattern::is_name_or_any(word).then_some((word == 0) | is_under)
    }
}
