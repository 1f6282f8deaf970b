//! Looks at rules and not at single requests: ties, idle norms, changed verdicts, coverage and graphs.
//!
//! Nothing here decides. It finds requests that are worth asking, and the engine answers them.
//! The crate serves `meldc`, and follows the compiler's inner types, so it is not a stable interface.
//!
//! ```
//! use meld_analyze::Rules;
//! use meld_compile::{RuleBase, compile_program};
//!
//! let text = "(permittedToDo-WRT Care nurse read) (forbiddenToDo-WRT Privacy nurse read)";
//! let rule_base = RuleBase::from_texts([("ward.meld", text)]);
//! let (compiled, program) = compile_program(&rule_base);
//! let bundle = compiled.bundle.ok_or("the rules have errors")?;
//! let findings = Rules::new(&rule_base, &program, &bundle).findings();
//! assert_eq!(findings[0].diagnostic.code, "unresolved-conflict");
//! # Ok::<(), &str>(())
//! ```

mod allow;
mod conflicts;
mod coverage;
mod diff;
mod graph;
mod idle;
mod space;

use ddic_engine::{Bundle, Norm, Request};
use meld_compile::RuleBase;
use meld_compile::program::Program;
use meld_syntax::{Diagnostic, Span};

pub use diff::{Change, Diff};

/// A rule base that compiled.
pub struct Rules<'a> {
    rule_base: &'a RuleBase,
    program: &'a Program<'a>,
    bundle: &'a Bundle,
    /// The engine's view of each of the program's norms.
    norms: Vec<Norm<'a>>,
}

/// A warning about rules.
#[derive(Clone, Debug)]
pub struct Finding {
    /// What is wrong, and where.
    pub diagnostic: Diagnostic,
    /// A request on which the engine shows it.
    pub witness: Option<Request<'static>>,
}

impl From<Diagnostic> for Finding {
    fn from(diagnostic: Diagnostic) -> Finding {
        Finding { diagnostic, witness: None }
    }
}

impl<'a> Rules<'a> {
    /// `program` and `bundle` must be what the compiler made of `rule_base`.
    pub fn new(rule_base: &'a RuleBase, program: &'a Program<'a>, bundle: &'a Bundle) -> Rules<'a> {
        let mut norms = bundle.norms();
        norms.sort_by_key(|norm| program.bundle_order[norm.index()]);
        Rules { rule_base, program, bundle, norms }
    }

    /// The warnings that no comment silences, in the order of files and lines.
    pub fn findings(&self) -> Vec<Finding> {
        let (space, allowed) = (space::Space::new(&[self]), allow::Allowed::new(&self.rule_base.sources));
        let mut findings = conflicts::find(self, &space, &allowed);
        findings.extend(idle::find(self, &space, &allowed));
        findings.sort_by_key(|finding| (finding.diagnostic.span.file, finding.diagnostic.span.start));
        findings
    }

    /// A norm's place among the program's.
    fn place(&self, norm: &Norm<'_>) -> usize {
        self.program.bundle_order[norm.index()] as usize
    }

    fn span(&self, norm: &Norm<'_>) -> Span {
        self.program.norms[self.place(norm)].span
    }
}
