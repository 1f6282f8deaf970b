//! Checks: what must still be done, by something with state, before a permitted action may run.

use std::fmt;

use crate::format::catalog::CheckEntry;
use crate::format::codec::codec;
use crate::format::records::NormRecord;
use crate::{Bundle, Norm, Number, Request, StyleMode, StyleProfile, Verdict};

/// One check of a bundle. It displays as MELD.
#[derive(Clone, Copy)]
pub struct Check<'a> {
    /// A check is stored and matched as a prohibition.
    pub(crate) norm: Norm<'a>,
    pub(crate) entry: &'a CheckEntry,
}

/// What a check asks. A guard must deny a kind that it does not know.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CheckKind {
    /// `requireApproval`.
    Approval,
    /// `limitRate`.
    Rate {
        /// The most calls by one agent.
        max: u32,
        /// The window, in seconds.
        per: u32,
    },
    /// `limitBudget`.
    Budget {
        /// The most that one agent may spend.
        max: Number,
        /// The window in seconds, or `None` for life.
        per: Option<u32>,
    },
    /// `screenContent`.
    Screen {
        /// What no argument may hold.
        kinds: Vec<Pii>,
    },
    /// `styleGate`.
    Style {
        /// The profile's file, as the rule writes it.
        profile_name: String,
        /// The profiles in that file. There are none if it is absent.
        profiles: Vec<StyleProfile>,
        /// What a high finding leads to.
        mode: StyleMode,
    },
}

/// A kind of personal data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Pii {
    /// An email address.
    Email,
    /// An international bank account number.
    Iban,
    /// A payment card's number.
    Card,
    /// A telephone number.
    Phone,
}

codec!(enum Pii { 0 => Email, 1 => Iban, 2 => Card, 3 => Phone });
codec!(enum CheckKind {
    0 => Approval, 1 => Rate { max, per }, 2 => Budget { max, per }, 3 => Screen { kinds },
    4 => Style { profile_name, profiles, mode },
});

impl Pii {
    /// Every kind.
    pub const ALL: &[Pii] = &[Pii::Email, Pii::Iban, Pii::Card, Pii::Phone];

    /// Its name in `:pii`.
    pub fn as_str(self) -> &'static str {
        match self {
            Pii::Email => "email",
            Pii::Iban => "iban",
            Pii::Card => "card",
            Pii::Phone => "phone",
        }
    }
}

impl CheckKind {
    /// The name of its form, such as `limitRate`.
    pub fn as_str(&self) -> &'static str {
        match self {
            CheckKind::Approval => "requireApproval",
            CheckKind::Rate { .. } => "limitRate",
            CheckKind::Budget { .. } => "limitBudget",
            CheckKind::Screen { .. } => "screenContent",
            CheckKind::Style { .. } => "styleGate",
        }
    }
}

impl Bundle {
    /// Every check, in the order of files and lines.
    pub fn checks(&self) -> Vec<Check<'_>> {
        let records = self.norm_count()..self.image.count::<NormRecord>();
        let mut checks: Vec<Check<'_>> = records.filter_map(|index| Check::of(self.norm(index))).collect();
        checks.sort_unstable_by_key(|check| check.norm);
        checks
    }

    /// The kinds of personal data that any screen looks for, in order.
    #[doc(hidden)]
    pub fn screened_kinds(&self) -> &[Pii] {
        self.screened_kinds.get_or_init(|| {
            let mut all = Vec::new();
            for check in self.checks() {
                if let CheckKind::Screen { kinds } = check.kind() {
                    all.extend(kinds);
                }
            }
            all.sort_unstable();
            all.dedup();
            all
        })
    }

    /// The checks that match a request or are in doubt, whatever the norms say of it.
    pub fn checks_for(&self, request: &Request<'_>) -> Vec<Check<'_>> {
        let evaluation = self.evaluate(request);
        if evaluation.verdict() == Verdict::INVALID_REQUEST {
            self.checks()
        } else {
            evaluation.checks().collect()
        }
    }
}

impl<'a> Check<'a> {
    #[inline]
    pub(crate) fn of(norm: Norm<'a>) -> Option<Check<'a>> {
        Some(Check { norm, entry: norm.bundle.catalog.checks.get(norm.record.code() as usize)? })
    }

    /// Its `:cost` and `:key`.
    pub(crate) fn values(&self) -> impl Iterator<Item = &'a crate::expr::Expr> + use<'a> {
        self.entry.values()
    }

    /// What it asks.
    pub fn kind(&self) -> &'a CheckKind {
        &self.entry.kind
    }

    /// What it counts, as text: its form, agent, action, `:when`, `:per`, `:cost` and `:key`.
    /// Moving it, or editing its `:max` or `:because`, leaves this as it is. Checks may share a key.
    pub fn key(&self) -> &'a str {
        &self.entry.key
    }

    /// A budget's cost for a request. `None` if that is missing or not a number.
    pub fn cost(&self, request: &Request<'_>) -> Option<Number> {
        self.norm.bundle.evaluate(request).cost(self)
    }

    /// Whether it is a limit with a `:key`, which counts by that and not by agent.
    pub fn is_keyed(&self) -> bool {
        self.entry.limit_key.is_some()
    }

    /// The prohibition as which it is matched, for [`crate::Explanation::because`].
    #[doc(hidden)]
    pub fn as_norm(&self) -> &Norm<'a> {
        &self.norm
    }

    /// A number that tells it from the bundle's other checks.
    #[doc(hidden)]
    pub fn index(&self) -> usize {
        self.norm.record.code() as usize
    }

    /// Whether its action is a name or a glob, and not `*`.
    #[doc(hidden)]
    pub fn names_action(&self) -> bool {
        self.norm.names_action()
    }

    /// The file that states it.
    pub fn file(&self) -> &'a str {
        self.norm.file()
    }

    /// The line on which it starts, counted from 1.
    pub fn line(&self) -> u32 {
        self.norm.line()
    }

    /// Its layer, if the rules have named layers.
    pub fn layer(&self) -> Option<&'a str> {
        self.norm.layer()
    }

    /// Its `:because`.
    pub fn because(&self) -> Option<&'a str> {
        self.norm.because()
    }
}

impl PartialEq for Check<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.norm == other.norm
    }
}

impl Eq for Check<'_> {}

impl fmt::Display for Check<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.norm.fmt(formatter)
    }
}

impl fmt::Debug for Check<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.norm, formatter)
    }
}
