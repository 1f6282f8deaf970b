//! What the guard answers.

use std::fmt;

use ddic_engine::printable;
use serde::{Deserialize, Serialize};

use crate::secrets::Secrets;
use crate::time::Time;

/// What is to happen to a call. Only [`Outcome::Allow`] lets it run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It may run, once.
    Allow,
    /// The host must ask its user. Only a call marked with [`Call::host_asks`](crate::Call::host_asks) gets this.
    Ask,
    /// It waits for a person. The caller tries again after the approval.
    Hold,
    /// It must not run.
    Deny,
}

impl Outcome {
    /// `allow`, `ask`, `hold` or `deny`.
    pub fn as_str(self) -> &'static str {
        match self {
            Outcome::Allow => "allow",
            Outcome::Ask => "ask",
            Outcome::Hold => "hold",
            Outcome::Deny => "deny",
        }
    }
}

/// An outcome and its grounds. It displays as a few lines for the model: why, and what to do instead.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use = "only an allowed call may run"]
pub struct Judgement {
    /// What is to happen.
    pub outcome: Outcome,
    /// What stands in the way; or, for an allowed call, what was noted.
    pub findings: Vec<Finding>,
    /// The approval that the call waits for, has used or was refused.
    pub approval: Option<String>,
    /// The address of a held call's card, while a service serves the approvers' page for this store.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// The number of its audit record. There is none if the store failed, or in a dry run.
    pub record: Option<u64>,
    /// Whether this only says what would happen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dry_run: bool,
    /// The store's time, if the session or the clock had moved on, so that nothing was done.
    #[serde(skip)]
    pub(crate) outdated_at: Option<Time>,
}

impl Judgement {
    /// Whether the call may run.
    pub fn is_allowed(&self) -> bool {
        self.outcome == Outcome::Allow
    }

    /// The denial of a call that cannot be recorded, with what the operator can do about the `cause`.
    pub fn unrecorded(cause: &dyn fmt::Display, help: Option<&str>) -> Judgement {
        let help = help.map_or(String::new(), |help| format!(", who can {help}"));
        let finding = Finding::new("store", format!("the call cannot be recorded, since {cause}"))
            .help(format!("tell the operator{help}"));
        Judgement::denial(finding)
    }

    /// The denial of a call that cannot be read, where no record is made of that.
    #[doc(hidden)]
    pub fn unreadable(cause: &str) -> Judgement {
        Judgement::denial(Finding::new("invalid_request", crate::wording::without_values(cause)))
    }

    fn denial(finding: Finding) -> Judgement {
        Judgement {
            outcome: Outcome::Deny,
            findings: vec![finding],
            approval: None,
            link: None,
            record: None,
            dry_run: false,
            outdated_at: None,
        }
    }

    pub(crate) fn outdated(now: Time) -> Judgement {
        Judgement { outdated_at: Some(now), ..Judgement::unrecorded(&"its session has changed", None) }
    }
}

impl fmt::Display for Judgement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.outcome {
            Outcome::Allow if self.dry_run => "MELD would allow this call.",
            Outcome::Ask | Outcome::Hold if self.dry_run => {
                "MELD would hold this call for a person's approval."
            }
            Outcome::Deny if self.dry_run => "MELD would deny this call.",
            Outcome::Allow => "MELD allowed this call.",
            Outcome::Ask => "MELD asks for a person's approval of this call.",
            Outcome::Hold => "MELD is holding this call for a person's approval. It has not run.",
            Outcome::Deny => "MELD denied this call. It has not run.",
        })?;
        self.findings.iter().try_for_each(|finding| write!(formatter, "\n{finding}"))?;
        match &self.approval {
            Some(id) if self.outcome == Outcome::Hold && !self.dry_run => write!(
                formatter,
                "\nAsk the user to review approval {id} with `meldc approvals show {id}`. \
                 Once it is approved, make the same call again, with the same arguments."
            ),
            _ => Ok(()),
        }?;
        self.link
            .iter()
            .try_for_each(|link| write!(formatter, "\nThe user can also answer at {}", printable(link)))
    }
}

/// One ground for an outcome. It never holds a screened value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// `forbidden`, `undecidable`, `invalid_request`, `paused`, `refused`, `hold_limit`, `lookup`, `store`, or the name of a
    /// check's form.
    pub cause: String,
    /// What was found.
    pub message: String,
    /// The norm or check behind it, as `FILE:LINE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// That rule's `:because`, or a person's reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub because: Option<String>,
    /// The earlier calls and records that the rule read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<String>,
    /// What the caller can do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// In how many seconds a limit will have room for the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u64>,
}

impl Finding {
    pub(crate) fn new(cause: &str, message: impl Into<String>) -> Finding {
        let (cause, message) = (cause.to_owned(), message.into());
        Finding {
            cause,
            message,
            rule: None,
            because: None,
            evidence: Vec::new(),
            help: None,
            retry_after: None,
        }
    }

    /// Masks these values in all that may quote a call.
    #[doc(hidden)]
    pub fn mask(&mut self, secrets: &Secrets) {
        for text in [&mut self.message].into_iter().chain(&mut self.because).chain(&mut self.evidence) {
            *text = secrets.mask(text).into_owned();
        }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Finding {
        Finding { help: Some(help.into()), ..self }
    }
}

/// An item of a list, safe for a terminal.
impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "- {}", printable(&self.message))?;
        self.rule.iter().try_for_each(|rule| write!(formatter, " ({})", printable(rule)))?;
        self.because
            .iter()
            .try_for_each(|because| write!(formatter, "\n  because: {}", printable(because)))?;
        self.evidence.iter().try_for_each(|found| write!(formatter, "\n  found: {}", printable(found)))?;
        self.help.iter().try_for_each(|help| write!(formatter, "\n  help: {}", printable(help)))
    }
}

/// More findings of one sort than this help nobody.
pub(crate) const MAX_FINDINGS: usize = 10;

pub(crate) fn note<T: PartialEq>(findings: &mut Vec<T>, finding: T) {
    if findings.len() < MAX_FINDINGS && !findings.contains(&finding) {
        findings.push(finding);
    }
}
