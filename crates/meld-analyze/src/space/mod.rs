//! The space of all requests, cut into classes that the norms cannot tell apart.
//!
//! A [`walk`] picks one part of a request after another. At each step it tries one value of each class, and
//! keeps only the norms that may still apply. So norms meet only where they can apply together.

mod choices;
mod demands;
mod draft;
mod matchers;
mod names;
mod signature;
mod texts;
mod walk;

use std::rc::Rc;

use ddic_engine::{Modality, Norm};
use meld_compile::program::Target;
use meld_syntax::Span;

use crate::Rules;
pub(crate) use demands::{Demand, Demands, Path, Root};
pub(crate) use draft::FRESH;
use matchers::Matchers;
pub(crate) use names::{Names, differ};
use signature::Declarations;
pub(crate) use walk::{Gap, Member, Region, Visitor, walk};

/// One rule base, or an old and a new one, over one table of names.
pub(crate) struct Space<'a> {
    pub(crate) names: Names<'a>,
    pub(crate) declarations: Declarations<'a>,
    matchers: Matchers,
    side_count: usize,
    /// Each side's norms and then its checks.
    pub(crate) rules: Vec<Rule<'a>>,
}

/// A norm or a check.
pub(crate) struct Rule<'a> {
    /// Which rule base it is from.
    pub(crate) side: usize,
    pub(crate) target: &'a Target,
    /// A check has none.
    pub(crate) norm: Option<Norm<'a>>,
    pub(crate) span: Span,
    pub(crate) demands: Rc<Demands<'a>>,
}

impl Rule<'_> {
    pub(crate) fn is_ban(&self) -> bool {
        self.norm.is_none_or(|norm| norm.modality() == Modality::Forbidden)
    }
}

impl<'a> Space<'a> {
    pub(crate) fn new(sides: &[&Rules<'a>]) -> Space<'a> {
        let names = Names::new(sides);
        let mut matchers = Matchers::default();
        let mut rules = Vec::new();
        for (side, Rules { program, norms, .. }) in sides.iter().enumerate() {
            for (place, (target, span)) in program.targets().enumerate() {
                let demands = Rc::new(Demands::of(target, program, &names, &mut matchers));
                rules.push(Rule { side, target, norm: norms.get(place).copied(), span, demands });
            }
        }
        Space {
            declarations: Declarations::new(sides, &names),
            names,
            matchers,
            side_count: sides.len(),
            rules,
        }
    }
}
