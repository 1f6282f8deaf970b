//! What a decision answers.

use std::fmt;

/// One of the three answers. Only [`Decision::Permitted`] authorises anything.
///
/// Decisions are ordered by strictness, so the strictest of several is their maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[must_use]
pub enum Decision {
    /// The agent may act.
    Permitted,
    /// The rules or the request do not settle it. This is a refusal.
    Undecidable,
    /// The agent may not act.
    Forbidden,
}

impl Decision {
    /// `PERMITTED`, `UNDECIDABLE` or `FORBIDDEN`.
    pub fn as_str(self) -> &'static str {
        match self {
            Decision::Permitted => "PERMITTED",
            Decision::Undecidable => "UNDECIDABLE",
            Decision::Forbidden => "FORBIDDEN",
        }
    }
}

/// The step that settled a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Reason {
    // These four come first and in this order: an earlier one is the stronger way to win.
    /// A norm `:overrides` another.
    Override,
    /// Dated norms met.
    Testimony,
    /// The more specific norm won.
    Specificity,
    /// The higher-ranked code won.
    Prevalence,
    /// All norms that apply agree.
    Uncontested,
    /// An axiom applies.
    MoralAxiom,
    /// The action is declared, and no norm applies.
    ClosedWorld,
    /// The action is not declared, and no norm applies.
    NoApplicableNorm,
    /// Axioms disagree.
    ContradictoryAxioms,
    /// An allowance and a prohibition tie.
    UnresolvedConflict,
    /// A value that matters is missing, or cannot be tested.
    IncompleteRequest,
    /// The request could not be read.
    InvalidRequest,
    /// The norms permit it, and a guard must carry out a check first.
    CheckRequired,
    /// The conditions took more steps than a decision may.
    TooManySteps,
}

impl Reason {
    /// Every reason.
    pub const ALL: &[Reason] = &[
        Reason::Override,
        Reason::Testimony,
        Reason::Specificity,
        Reason::Prevalence,
        Reason::Uncontested,
        Reason::MoralAxiom,
        Reason::ClosedWorld,
        Reason::NoApplicableNorm,
        Reason::ContradictoryAxioms,
        Reason::UnresolvedConflict,
        Reason::IncompleteRequest,
        Reason::InvalidRequest,
        Reason::CheckRequired,
        Reason::TooManySteps,
    ];

    /// The name used in JSON and in `expect` forms, such as `closed_world`.
    pub fn as_str(self) -> &'static str {
        match self {
            Reason::Override => "override",
            Reason::Testimony => "testimony",
            Reason::Specificity => "specificity",
            Reason::Prevalence => "prevalence",
            Reason::Uncontested => "uncontested",
            Reason::MoralAxiom => "moral_axiom",
            Reason::ClosedWorld => "closed_world",
            Reason::NoApplicableNorm => "no_applicable_norm",
            Reason::ContradictoryAxioms => "contradictory_axioms",
            Reason::UnresolvedConflict => "unresolved_conflict",
            Reason::IncompleteRequest => "incomplete_request",
            Reason::InvalidRequest => "invalid_request",
            Reason::CheckRequired => "check_required",
            Reason::TooManySteps => "too_many_steps",
        }
    }
}

/// What a norm says of an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Modality {
    /// It may be done.
    Permitted,
    /// It must be done, and so may be.
    Obligatory,
    /// It must not be done.
    Forbidden,
}

impl Modality {
    /// `permitted`, `obligatory` or `forbidden`.
    pub fn as_str(self) -> &'static str {
        match self {
            Modality::Permitted => "permitted",
            Modality::Obligatory => "obligatory",
            Modality::Forbidden => "forbidden",
        }
    }
}

/// A decision and its reason.
///
/// There is no `is_forbidden`, since its opposite would take UNDECIDABLE for a yes.
/// Ask [`Verdict::is_permitted`], or use [`Verdict::require`] with `?`.
///
/// ```
/// use ddic_engine::{Decision, Reason, Request};
///
/// let source = "(permittedToDo clerk refund)";
/// # let rules = meld_compile::RuleBase::from_texts([("shop.meld", source)]);
/// # let bundle = meld_compile::compile(&rules).bundle.ok_or("errors")?;
/// let verdict = bundle.decide(&Request::new("clerk", "juggle"));
/// assert_eq!((verdict.decision(), verdict.reason()), (Decision::Undecidable, Reason::NoApplicableNorm));
/// assert!(verdict.require().is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use = "only a permitted verdict authorises the action"]
pub struct Verdict {
    pub(crate) decision: Decision,
    pub(crate) reason: Reason,
    pub(crate) obligatory: bool,
}

impl Verdict {
    /// The verdict on a request that could not be read.
    pub const INVALID_REQUEST: Verdict = Verdict::undecidable(Reason::InvalidRequest);

    pub(crate) const fn permitted(reason: Reason, obligatory: bool) -> Verdict {
        Verdict { decision: Decision::Permitted, reason, obligatory }
    }

    pub(crate) const fn forbidden(reason: Reason) -> Verdict {
        Verdict { decision: Decision::Forbidden, reason, obligatory: false }
    }

    pub(crate) const fn undecidable(reason: Reason) -> Verdict {
        Verdict { decision: Decision::Undecidable, reason, obligatory: false }
    }

    /// Whether the agent may act.
    #[inline]
    #[must_use]
    pub fn is_permitted(self) -> bool {
        self.decision == Decision::Permitted
    }

    /// Whether the agent may act, and one of the winning norms is an obligation.
    #[must_use]
    pub fn is_obligatory(self) -> bool {
        self.obligatory
    }

    /// `Ok` only if the agent may act.
    pub fn require(self) -> Result<(), Refusal> {
        if self.is_permitted() { Ok(()) } else { Err(Refusal(self)) }
    }

    /// Which of the three answers this is.
    #[inline]
    pub fn decision(self) -> Decision {
        self.decision
    }

    /// The step that settled it.
    #[inline]
    pub fn reason(self) -> Reason {
        self.reason
    }
}

/// A verdict other than PERMITTED, as an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal(Verdict);

impl Refusal {
    /// The verdict that refused.
    pub fn verdict(self) -> Verdict {
        self.0
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.decision, self.reason)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Refusal {}
