//! Deciding: each layer's run under each vocabulary, and the strictest of their verdicts.

mod automata;
mod condition;
mod duel;
mod fault;
mod index;
mod matching;
mod plain;
mod scene;
mod settle;
mod typed;
mod voices;

pub(crate) use automata::Automata;
#[cfg(feature = "write")]
pub use automata::build_regex;
pub(crate) use condition::equal;
pub(crate) use duel::{Contender, Scope, Side};
pub(crate) use fault::Fault;
pub(crate) use matching::{SITUATION_KEY, Truth};
pub(crate) use scene::{Given, Scene};
pub(crate) use settle::{Match, Matches};
pub(crate) use typed::Aliases;
use voices::Voices;

use crate::{Bundle, Name, Reason, Request, Verdict};

/// Which run gave a verdict. Of equally strict runs the least counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Run {
    pub(crate) layer: u32,
    pub(crate) vocabulary: u32,
}

impl Bundle {
    /// Decides a request. An ordinary decision takes no heap memory.
    pub fn decide(&self, request: &Request<'_>) -> Verdict {
        self.decide_plain(request).unwrap_or_else(|| self.decide_in_full(request))
    }

    /// Decides a request whose texts were looked up beforehand with [`Bundle::name`].
    /// It has no extra roles and no context.
    pub fn decide_names(&self, agent: Name<'_>, action: Name<'_>, arguments: &[Name<'_>]) -> Verdict {
        self.decide_plain_names(&agent, &action, arguments)
            .unwrap_or_else(|| self.decide_names_in_full(&agent, &action, arguments))
    }

    /// Decides several ways to one end, so that an agent can pick a permitted one before it acts.
    pub fn decide_candidates(&self, candidates: &[Request<'_>]) -> Vec<Verdict> {
        candidates.iter().map(|candidate| self.decide(candidate)).collect()
    }

    #[inline(never)]
    fn decide_in_full(&self, request: &Request<'_>) -> Verdict {
        Scene::of_request(self, request).map_or(Verdict::INVALID_REQUEST, |mut scene| scene.decide())
    }

    #[inline(never)]
    fn decide_names_in_full(&self, agent: &Name<'_>, action: &Name<'_>, arguments: &[Name<'_>]) -> Verdict {
        Scene::of_names(self, agent, action, arguments).decide()
    }
}

impl Scene<'_> {
    #[inline]
    fn decide(&mut self) -> Verdict {
        let (verdict, _) = self.weigh_norms();
        self.heed_checks(verdict)
    }

    /// The engine has no state to carry out a check with, so it must not permit what one matches.
    #[inline]
    pub(crate) fn heed_checks(&mut self, verdict: Verdict) -> Verdict {
        if verdict.is_permitted() && !self.bundle.catalog.checks.is_empty() && !self.checks().is_empty() {
            return Verdict::undecidable(Reason::CheckRequired);
        }
        verdict
    }

    /// The checks that match or are in doubt. Some may repeat.
    pub(crate) fn checks(&mut self) -> Matches {
        self.gather_all(self.bundle.catalog.layers.len() as u32)
    }

    /// What each layer's index finds under that layer's vocabulary and every later one.
    #[inline(never)]
    pub(crate) fn gather_all(&mut self, first_root: u32) -> Matches {
        let layers = &self.bundle.catalog.layers;
        let mut matches = Matches::new();
        for vocabulary in 0..self.bundle.catalog.vocabulary_count() {
            self.adopt(vocabulary);
            for (root, _) in (first_root..).zip(layers).filter(|(_, layer)| layer.vocabulary <= vocabulary) {
                if !self.gather(root, &mut matches) {
                    matches.push(Match::UNKNOWN);
                }
            }
        }
        matches
    }

    /// The verdict of the norms, and the run that gave it unless all abstained.
    #[inline]
    pub(crate) fn weigh_norms(&mut self) -> (Verdict, Option<Run>) {
        let catalog = &self.bundle.catalog;
        let mut strictest: Option<(Verdict, Run)> = None;
        let mut obligatory = false;
        for vocabulary in 0..catalog.vocabulary_count() {
            self.adopt(vocabulary);
            let layers = catalog.layers.iter().take_while(|layer| layer.vocabulary <= vocabulary).count();
            for layer in 0..layers as u32 {
                let Some(verdict) = self.run(layer, &mut Matches::new()) else { continue };
                let run = Run { layer, vocabulary };
                obligatory |= verdict.obligatory;
                if strictest
                    .is_none_or(|(best, best_run)| (verdict.decision, best_run) > (best.decision, run))
                {
                    strictest = Some((verdict, run));
                }
            }
        }
        match strictest {
            Some((verdict, run)) => {
                (Verdict { obligatory: obligatory && verdict.is_permitted(), ..verdict }, Some(run))
            }
            None => (Verdict::undecidable(Reason::NoApplicableNorm), None),
        }
    }

    /// One layer's verdict under the scene's vocabulary, or `None` if it abstains.
    #[inline]
    pub(crate) fn run(&self, layer: u32, matches: &mut Matches) -> Option<Verdict> {
        if self.lacks_required_context() {
            return Some(Verdict::undecidable(Reason::IncompleteRequest));
        }
        if !self.gather(layer, matches) {
            return Some(Verdict::INVALID_REQUEST);
        }
        if matches.is_empty() && self.signature.declared_by != Some(layer) {
            return None;
        }
        Some(self.settle(matches))
    }
}
