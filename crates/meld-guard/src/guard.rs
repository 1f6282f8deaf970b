//! The one way from a call to an outcome.

use std::time::{Duration, SystemTime};

use ddic_engine::{Bundle, CheckKind, Decision, Explanation, Pii, Reason, Request, normalize};

use crate::approval::{self, Approval, ApprovalState};
use crate::audit::{Chain, Event, Record};
use crate::call::{Call, Severity};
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
}

impl Guard {
    /// A guard that enforces, and whose approvals last a day.
    pub fn new(store: Store) -> Guard {
        Guard {
            store,
            is_shadow: false,
            approval_lifetime: Duration::from_secs(24 * 60 * 60),
            secrets: Secrets::default(),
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
        self.secrets = secrets;
    }

    /// The store, for approvals, budgets and the audit trail.
    pub fn store(&mut self) -> &mut Store {
        &mut self.store
    }

    /// Takes a call through its checks, and records the outcome. Checking, counting, using an approval and
    /// recording are one transaction, which is over before this returns.
    pub fn judge(&mut self, mut call: Call<'_>, now: SystemTime) -> Judgement {
        let secrets = &self.secrets;
        // These name the keys under which something was found.
        for finding in [&mut call.denials, &mut call.style_denials, &mut call.holds, &mut call.notes]
            .into_iter()
            .flatten()
        {
            finding.message = secrets.mask(&finding.message).into_owned();
        }
        let (now, is_shadow, lifetime) = (Time::from(now), self.is_shadow, self.approval_lifetime);
        let judged = self.store.write(|store| {
            let mut chain = Chain::open(store, now)?;
            chain.note_rules(&call.rules.digest(), is_shadow)?;
            let trial =
                Trial { store, call: &call, secrets, now, is_shadow, lifetime, number: chain.next_number() };
            let mut judgement = trial.run()?;
            judgement.findings.extend_from_slice(&call.notes);
            let hidden = Hidden { kinds: &trial.hidden_kinds(judgement.outcome), secrets };
            let record = Record { shadow: is_shadow, ..Record::of_call(&call, &judgement, hidden)? };
            judgement.record = Some(chain.append(record)?);
            if is_shadow {
                judgement.outcome = Outcome::Allow;
            }
            Ok(judgement)
        });
        judged.unwrap_or_else(|error| Judgement::unrecorded(&error, error.help()))
    }

    /// Records that these rules are in force, unless the trail already says so. [`Guard::judge`] does it too.
    pub fn note_rules(&mut self, rules: &Bundle, now: SystemTime) -> Result<()> {
        let is_shadow = self.is_shadow;
        self.store.write(|store| Chain::open(store, now.into())?.note_rules(&rules.digest(), is_shadow))
    }

    /// Denies and records an attempt that could not be put to the rules, because it or they cannot be read.
    /// `attempt` holds as much as is known of it. Shadow mode does not lift this.
    pub fn refuse(&mut self, attempt: &Request<'_>, cause: &str, now: SystemTime) -> Judgement {
        let findings = vec![Finding::new("invalid_request", without_values(&self.secrets.mask(cause)))];
        let hidden = Hidden { kinds: Pii::ALL, secrets: &self.secrets };
        let recorded = self.store.write(|store| {
            Chain::open(store, now.into())?.append(Record {
                outcome: Some(Outcome::Deny),
                request: Some(Redactor::cutting(hidden).json(attempt)?),
                findings: findings.clone(),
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
}

fn is_final(explanation: &Explanation<'_>) -> bool {
    let verdict = explanation.before_checks;
    verdict.decision() == Decision::Forbidden || verdict.reason() == Reason::InvalidRequest
}

fn answer(outcome: Outcome, findings: Vec<Finding>, approval: Option<&Approval>) -> Result<Judgement> {
    Ok(Judgement { outcome, findings, approval: approval.map(|approval| approval.id.clone()), record: None })
}

impl Trial<'_> {
    /// Everything that can deny comes before the hold, so that nobody is asked to approve a lost cause.
    fn run(&self) -> Result<Judgement> {
        let Trial { store, call, secrets, now, .. } = *self;
        let agent = normalize(call.tool.agent());
        let mut denials = Vec::new();
        if call.decided(Severity::Refused).next().is_some() {
            denials = call.objections(is_final, Hidden { kinds: &self.hidden_kinds(Outcome::Deny), secrets });
        }
        denials.extend_from_slice(&call.denials);
        denials.extend(limit::pause_of(store, &agent)?);
        if !denials.is_empty() {
            return answer(Outcome::Deny, denials, None);
        }
        if call.resumes.is_some() {
            return answer(Outcome::Allow, Vec::new(), None);
        }

        let needs_person = call.is_undecidable || !call.holds.is_empty() || !call.style_denials.is_empty();
        let fingerprint = (needs_person && !self.is_shadow).then(|| call.fingerprint());
        let approval =
            fingerprint.as_ref().map(|key| approval::standing(store, key, now)).transpose()?.flatten();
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
            approval.iter().zip(&fingerprint).try_for_each(|(approval, key)| approval.use_up(store, key))?;
            return answer(Outcome::Allow, Vec::new(), approval.as_ref());
        }

        let hidden = Hidden { kinds: &call.screened, secrets };
        let grounds = [call.objections(|_| true, hidden), call.holds.clone(), call.style_denials.clone()];
        let grounds = grounds.concat();
        if call.host_asks {
            bill.pay()?;
            // The host's user may let it run, so a second person's yes must not let it run again.
            approval.iter().zip(&fingerprint).try_for_each(|(approval, key)| approval.use_up(store, key))?;
            return answer(Outcome::Ask, grounds, None);
        }
        let approval = match (approval, fingerprint) {
            (None, Some(key)) => Some(
                Approval::new(self.number, call, &grounds, hidden, now, self.lifetime)?.file(store, &key)?,
            ),
            (waiting, _) => waiting,
        };
        answer(Outcome::Hold, grounds, approval.as_ref())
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
