//! The one way from a call to an outcome.

use std::time::{Duration, SystemTime};

use ddic_engine::{Bundle, CheckKind, Decision, Explanation, Pii, Reason, Request, normalize};

use crate::approval::{self, Approval, ApprovalState};
use crate::audit::{Chain, Event, Record};
use crate::call::{Call, Severity};
use crate::citation::citations;
use crate::conceal::Secrets;
use crate::error::Result;
use crate::judgement::{Finding, Judgement, Outcome};
use crate::limit;
use crate::redact::{Hidden, Redactor};
use crate::store::{Shelf, Store, Transaction};
use crate::time::Time;
use crate::wording::without_values;

/// So often the style gate denies within one task, before it turns to a person.
const STYLE_DENIALS: u32 = 2;

/// Judges calls, and keeps their records.
pub struct Guard {
    store: Store,
    is_shadow: bool,
    approval_lifetime: Duration,
    secrets: Secrets,
    masks_judgements: bool,
}

impl Guard {
    /// A guard that enforces, and whose approvals last a day.
    pub fn new(store: Store) -> Guard {
        Guard {
            store,
            is_shadow: false,
            approval_lifetime: Duration::from_secs(24 * 60 * 60),
            secrets: Secrets::default(),
            masks_judgements: true,
        }
    }

    /// In shadow mode the record says what would have happened, and the call is allowed. Nothing is held,
    /// nobody is paused, and limits keep a count of their own. A call that cannot be recorded is still denied.
    pub fn set_shadow(&mut self, is_shadow: bool) {
        self.is_shadow = is_shadow;
    }

    /// Sets how long a held call waits for an answer, and how long that answer then stands.
    pub fn set_approval_lifetime(&mut self, lifetime: Duration) {
        self.approval_lifetime = lifetime;
    }

    /// Sets values that are masked wherever a call has them, beside those that look like credentials.
    pub fn set_secrets(&mut self, secrets: Secrets) {
        (self.secrets, self.masks_judgements) = (secrets, true);
    }

    /// Masks the secrets only in what is stored. A mask in a judgement would show its caller that a guess was right.
    #[doc(hidden)]
    pub fn set_stored_secrets(&mut self, secrets: Secrets) {
        (self.secrets, self.masks_judgements) = (secrets, false);
    }

    /// What an operator should know when a guard starts on these rules.
    #[doc(hidden)]
    pub fn notice(rules: &Bundle) -> Option<String> {
        let first = rules.plan_constraints().next()?;
        let others = match rules.plan_constraints().len() - 1 {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        Some(format!(
            "the guard judges single calls, and does not enforce the plan constraint `{}`{others}; \
             check a plan with `meldc plan`",
            first.source
        ))
    }

    /// The store, for approvals, budgets and the audit trail.
    pub fn store(&mut self) -> &mut Store {
        &mut self.store
    }

    /// Takes a call through its checks, and records the outcome. Checking, counting, using an approval and
    /// recording are one transaction, which is over before this returns.
    ///
    /// If the call has to wait for the store, that wait is added to `now`.
    pub fn judge(&mut self, call: Call<'_>, now: SystemTime) -> Judgement {
        let (secrets, no_secrets) = (&self.secrets, Secrets::default());
        let shown_secrets = if self.masks_judgements { secrets } else { &no_secrets };
        let (is_shadow, lifetime) = (self.is_shadow, self.approval_lifetime);
        let judged = self.store.write_at(now, |store, now| {
            let mut chain = Chain::open(store, now)?;
            chain.note_rules(call.rules, is_shadow)?;
            let (number, former_digest) =
                (chain.next_number(), chain.former_digest(call.rules).map(String::from));
            let trial =
                Trial { store, call: &call, secrets, now, is_shadow, lifetime, number, former_digest };
            let Settled { outcome, grounds, approval } = trial.run()?;
            let worded = |secrets: &Secrets| {
                let mut findings = trial.findings(&grounds, secrets);
                findings.extend(masked(&call.notes, secrets));
                Judgement { outcome, findings, approval: approval.clone(), record: None }
            };
            let hidden = Hidden { kinds: &trial.hidden_kinds(outcome), secrets };
            let record = Record { shadow: is_shadow, ..Record::of_call(&call, &worded(secrets), hidden)? };
            let record = Some(chain.append(record)?);
            Ok(Judgement {
                outcome: if is_shadow { Outcome::Allow } else { outcome },
                record,
                ..worded(shown_secrets)
            })
        });
        judged.unwrap_or_else(|error| Judgement::unrecorded(&error, error.help()))
    }

    /// Records that these rules are in force, unless the trail already says so. [`Guard::judge`] does it too.
    pub fn note_rules(&mut self, rules: &Bundle, now: SystemTime) -> Result<()> {
        let is_shadow = self.is_shadow;
        self.store.write_at(now, |store, now| Chain::open(store, now)?.note_rules(rules, is_shadow))
    }

    /// Denies and records an attempt that could not be put to the rules, because it or they cannot be read.
    /// `attempt` holds as much as is known of it. Shadow mode does not lift this.
    pub fn refuse(&mut self, attempt: &Request<'_>, cause: &str, now: SystemTime) -> Judgement {
        let worded = |cause: &str| vec![Finding::new("invalid_request", without_values(cause))];
        let stored = worded(&self.secrets.mask(cause));
        let findings = if self.masks_judgements { stored.clone() } else { worded(cause) };
        let hidden = Hidden { kinds: Pii::ALL, secrets: &self.secrets };
        let recorded = self.store.write_at(now, |store, now| {
            Chain::open(store, now)?.append(Record {
                outcome: Some(Outcome::Deny),
                request: Some(Redactor::cutting(hidden).json(attempt)?),
                findings: stored,
                ..Record::new(Event::Call).about(attempt.agent())
            })
        });
        match recorded {
            Ok(record) => {
                Judgement { outcome: Outcome::Deny, findings, approval: None, record: Some(record) }
            }
            Err(error) => Judgement::unrecorded(&error, error.help()),
        }
    }
}

/// One call within its transaction.
struct Trial<'a> {
    store: &'a dyn Transaction,
    call: &'a Call<'a>,
    secrets: &'a Secrets,
    now: Time,
    is_shadow: bool,
    lifetime: Duration,
    /// The number that the call's record will have.
    number: u64,
    /// See [`Chain::former_digest`].
    former_digest: Option<String>,
}

fn is_final(explanation: &Explanation<'_>) -> bool {
    let verdict = explanation.before_checks;
    verdict.decision() == Decision::Forbidden || verdict.reason() == Reason::InvalidRequest
}

/// Why a call has its outcome. It is put into words once for the record, and once for the caller.
enum Grounds {
    /// What the norms forbid, and these.
    Denials(Vec<Finding>),
    /// All that needs a person.
    Holds,
    Only(Vec<Finding>),
}

struct Settled {
    outcome: Outcome,
    grounds: Grounds,
    approval: Option<String>,
}

fn answer(outcome: Outcome, findings: Vec<Finding>, approval: Option<&Approval>) -> Result<Settled> {
    settle(outcome, Grounds::Only(findings), approval)
}

fn settle(outcome: Outcome, grounds: Grounds, approval: Option<&Approval>) -> Result<Settled> {
    Ok(Settled { outcome, grounds, approval: approval.map(|approval| approval.id.clone()) })
}

/// A finding may name the key under which something was found.
fn masked(findings: &[Finding], secrets: &Secrets) -> Vec<Finding> {
    let mask = |finding: &Finding| Finding {
        message: secrets.mask(&finding.message).into_owned(),
        ..finding.clone()
    };
    findings.iter().map(mask).collect()
}

impl Trial<'_> {
    /// Everything that can deny comes before the hold, so that nobody is asked to approve a lost cause.
    fn run(&self) -> Result<Settled> {
        let Trial { store, call, secrets, now, .. } = *self;
        let agent = normalize(call.tool.agent());
        let mut denials = call.denials.clone();
        denials.extend(limit::pause_of(store, &agent)?);
        if !denials.is_empty() || call.decided(Severity::Refused).next().is_some() {
            return settle(Outcome::Deny, Grounds::Denials(denials), None);
        }
        if call.resumes.is_some() {
            return answer(Outcome::Allow, Vec::new(), None);
        }

        let needs_person = call.is_undecidable || !call.holds.is_empty() || !call.style_denials.is_empty();
        let fingerprint = (needs_person && !self.is_shadow).then(|| call.fingerprint(call.rules.sha256()));
        let approval = match &fingerprint {
            Some(key) => self.standing_approval(key)?,
            None => None,
        };
        if let Some(refused) = approval.as_ref().filter(|approval| approval.state == ApprovalState::Denied) {
            return answer(Outcome::Deny, vec![refused.refusal()], Some(refused));
        }
        if !call.style_denials.is_empty() && approval.is_none() && self.style_gate_denies()? {
            return answer(Outcome::Deny, call.style_denials.clone(), None);
        }

        let is_approved = approval.as_ref().is_some_and(|approval| approval.state == ApprovalState::Approved);
        let bill = limit::Bill::draw_up(store, &agent, &call.demands, self.is_shadow, now)?;
        if !bill.excesses.is_empty() {
            let may_pause = !self.is_shadow && (is_approved || !call.is_undecidable);
            return answer(Outcome::Deny, bill.refuse(may_pause)?, None);
        }
        if !needs_person || is_approved {
            bill.pay()?;
            if let (Some(approval), Some(key)) = (&approval, &fingerprint) {
                approval.use_up(store, key)?;
            }
            return answer(Outcome::Allow, Vec::new(), approval.as_ref());
        }

        if call.host_asks {
            bill.pay()?;
            // The host's user may let it run, so a second person's yes must not let it run again.
            if let (Some(approval), Some(key)) = (&approval, &fingerprint) {
                approval.use_up(store, key)?;
            }
            return settle(Outcome::Ask, Grounds::Holds, None);
        }
        let approval = match (approval, fingerprint) {
            (None, Some(key)) => {
                let (findings, hidden) =
                    (self.findings(&Grounds::Holds, secrets), Hidden { kinds: &call.screened, secrets });
                Some(
                    Approval::new(self.number, call, &findings, hidden, now, self.lifetime)?
                        .file(store, &key)?,
                )
            }
            (waiting, _) => waiting,
        };
        settle(Outcome::Hold, Grounds::Holds, approval.as_ref())
    }

    /// The wait or the answer that still stands for this call. One that version 0.1.0 filed moves to `key`.
    fn standing_approval(&self, key: &str) -> Result<Option<Approval>> {
        let Trial { store, call, now, .. } = *self;
        let found = approval::standing(store, key, now)?;
        let (None, Some(digest)) = (&found, &self.former_digest) else { return Ok(found) };
        let former_key = call.fingerprint(digest);
        let Some(former) = approval::standing(store, &former_key, now)? else { return Ok(None) };
        // The rules may have been edited during the upgrade. The person must have seen all that is asked now.
        let has_same_grounds = *digest == call.rules.digest()
            || citations(call).iter().all(|cited| former.norms.contains(cited));
        if !has_same_grounds && former.state != ApprovalState::Denied {
            return Ok(None);
        }
        store.set_document(Shelf::Held, &former_key, None)?;
        store.put(Shelf::Held, key, &former.id)?;
        Ok(Some(former))
    }

    fn findings(&self, grounds: &Grounds, secrets: &Secrets) -> Vec<Finding> {
        let call = self.call;
        match grounds {
            Grounds::Denials(others) => {
                let hidden = Hidden { kinds: &self.hidden_kinds(Outcome::Deny), secrets };
                [call.objections(is_final, hidden), masked(others, secrets)].concat()
            }
            Grounds::Holds => {
                let objections = call.objections(|_| true, Hidden { kinds: &call.screened, secrets });
                [objections, masked(&call.holds, secrets), masked(&call.style_denials, secrets)].concat()
            }
            Grounds::Only(findings) => masked(findings, secrets),
        }
    }

    /// Counts a denial, unless the task has had its share.
    fn style_gate_denies(&self) -> Result<bool> {
        let Some(key) = self.call.task_key().filter(|_| !self.is_shadow) else { return Ok(true) };
        let earlier: u32 = self.store.get(Shelf::StyleDenials, &key)?.unwrap_or(0);
        if earlier < STYLE_DENIALS {
            self.store.put(Shelf::StyleDenials, &key, &(earlier + 1))?;
        }
        Ok(earlier < STYLE_DENIALS)
    }

    /// The kinds to mask. A denied call may be an attempt to get a screened value out by another tool,
    /// so there every screen counts, whether it matches or not.
    fn hidden_kinds(&self, outcome: Outcome) -> Vec<Pii> {
        if outcome != Outcome::Deny {
            return self.call.screened.clone();
        }
        let checks = self.call.rules.checks();
        let is_screened = |kind: &Pii| {
            checks
                .iter()
                .any(|check| matches!(check.kind(), CheckKind::Screen { kinds } if kinds.contains(kind)))
        };
        Pii::ALL.iter().copied().filter(is_screened).collect()
    }
}
