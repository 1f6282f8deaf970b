//! The second half of judging: one transaction that checks limits, counts, uses approvals and records.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::approval::{Approval, ApprovalState, Cost};
use crate::assessment::{Assessment, Findings, InSession, Review, Stage, shortened};
use crate::charge::Charge;
use crate::citation::Citation;
use crate::error::Result;
use crate::judgement::{Judgement, Outcome};
use crate::judging::SNAPSHOT_PERIOD;
use crate::limit::{LimitCheck, pause_of, plain};
use crate::objection::{MAX_WAITING, Objection};
use crate::page_address;
use crate::record::Record;
use crate::session::log::{Appended, Head};
use crate::session::row::CallRow;
use crate::store::{Collection, Locking, Scope, Store, Transaction};
use crate::time::Time;
use crate::trail;

/// So often the style gate denies within one task, before it turns to a person.
const MAX_STYLE_DENIALS: u32 = 2;

/// How often the style gate has denied within one task.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum StyleDenials {
    Timed {
        count: u32,
        last: Time,
    },
    /// As schema 1 has it.
    Untimed(u32),
}

/// Judges the calls in order, and commits them as one. `None` stands for a call whose locks were not free.
pub(crate) fn admit(
    store: &mut Store,
    calls: &[&Assessment],
    locking: Locking,
    now: SystemTime,
) -> Result<Vec<Option<Judgement>>> {
    let scopes: Vec<&Scope> = calls.iter().map(|call| &call.scope).collect();
    let mut appended: Vec<Appended> = Vec::new();
    let judgements = store.write(&scopes, locking, now, |store| {
        let locked = || calls.iter().enumerate().filter(|(place, _)| store.is_locked(*place));
        let mut judgements = vec![None; calls.len()];
        if locked().next().is_none() {
            return Ok(judgements);
        }
        // What may take the trail's lock comes before any call's writes.
        trail::follow_clock(store)?;
        let lacks_rules = trail::lacks_rules(store)?;
        for (_, call) in locked() {
            if let Some(rules) = &call.rules
                && (lacks_rules || !call.settings.has_recorded_rules)
            {
                rules.record(store)?;
            }
        }
        for (place, call) in locked() {
            judgements[place] = Some(Admission { store, call, is_dry_run: false }.run(&mut appended)?);
        }
        Ok(judgements)
    })?;
    store.is_snapshot_due = appended.last().is_some_and(|row| row.passes(SNAPSHOT_PERIOD));
    appended.into_iter().for_each(|row| store.sessions.advance(row));
    Ok(judgements)
}

impl Store {
    /// Judges calls as a [`Pool`](crate::Pool) does, with one commit, but at a given time. So a benchmark can quickly
    /// make a trail that spans many hours.
    #[doc(hidden)]
    pub fn judge_together(&mut self, calls: &[Assessment], now: SystemTime) -> Result<Vec<Judgement>> {
        let calls: Vec<&Assessment> = calls.iter().collect();
        Ok(admit(self, &calls, Locking::Calls, now)?.into_iter().flatten().collect())
    }
}

/// Judges a call in a transaction that is then undone.
pub(crate) fn try_out(store: &mut Store, call: &Assessment, now: SystemTime) -> Result<Judgement> {
    store.undone(&call.scope, now, |store| {
        trail::follow_clock(store)?;
        Admission { store, call, is_dry_run: true }.run(&mut Vec::new())
    })
}

/// One call within its transaction.
struct Admission<'a> {
    store: &'a dyn Transaction,
    call: &'a Assessment,
    /// It must draw no record number, since PostgreSQL cannot take one back.
    is_dry_run: bool,
}

struct Ruled {
    outcome: Outcome,
    findings: Findings,
    approval: Option<String>,
}

impl Ruled {
    fn new(outcome: Outcome, findings: Findings) -> Ruled {
        Ruled { outcome, findings, approval: None }
    }

    fn under(self, approval: Option<Approval>) -> Ruled {
        Ruled { approval: approval.map(|approval| approval.id), ..self }
    }
}

impl Admission<'_> {
    fn run(&self, appended: &mut Vec<Appended>) -> Result<Judgement> {
        let Admission { store, call, .. } = *self;
        let session =
            call.session.as_ref().map(|it| Head::open(store, &it.id, &it.key).map(|head| (it, head)));
        let session = session.transpose()?;
        if session
            .as_ref()
            .is_some_and(|(it, head)| it.version.is_some_and(|version| version != head.version()))
            || call.judged_at.is_some_and(|time| time.is_far_from(store.now()))
        {
            return Ok(Judgement::outdated(store.now()));
        }
        let Ruled { outcome, findings, approval } = self.decide()?;
        let Findings { stored, shown } = findings.and(&call.notes, &call.settings);
        let enforced = if call.is_shadow { Outcome::Allow } else { outcome };
        let mut judgement = Judgement {
            outcome: enforced,
            findings: shown,
            approval,
            link: None,
            record: None,
            dry_run: false,
            outdated_at: None,
        };
        if self.is_dry_run {
            return Ok(judgement);
        }
        if enforced == Outcome::Hold
            && let Some(url) = page_address::current(store)?
        {
            judgement.link_to_page(&url);
        }
        let draft = match &call.denial_record {
            Some(record) if outcome == Outcome::Deny => record,
            _ => &call.record,
        };
        let record = Record {
            outcome: Some(outcome),
            shadow: call.is_shadow,
            findings: stored.into_iter().map(shortened).collect(),
            approval: judgement.approval.clone(),
            ..draft.clone()
        };
        let record = trail::append(store, record)?;
        if let Some((InSession { key, row: Some(row), gateway, .. }, head)) = session
            && matches!(enforced, Outcome::Allow | Outcome::Ask)
        {
            let terms = (gateway.as_deref(), call.settings.session_lifetime);
            appended.extend(head.append_call(store, key, CallRow { record, ..row.clone() }, terms)?);
        }
        Ok(Judgement { record: Some(record), ..judgement })
    }

    fn deny(&self, objections: &[Objection]) -> Ruled {
        Ruled::new(Outcome::Deny, Findings::default().and(objections, &self.call.settings))
    }

    fn decide(&self) -> Result<Ruled> {
        let call = self.call;
        let pause = if call.rules.is_some() { pause_of(self.store, &call.agent)? } else { None };
        match (&call.stage, pause) {
            (Stage::Denied(findings), pause) => {
                Ok(Ruled::new(Outcome::Deny, findings.clone().and(pause.as_slice(), &call.settings)))
            }
            (_, Some(pause)) => Ok(self.deny(&[pause])),
            (Stage::Resumed, None) => Ok(Ruled::new(Outcome::Allow, Findings::default())),
            (Stage::Open { charges, review: Some(review) }, None) => self.review(charges, review),
            (Stage::Open { charges, review: None }, None) => {
                let limits = LimitCheck::run(self.store, &call.scope.counters, charges)?;
                if !limits.has_room() {
                    return Ok(self.deny(&limits.refuse(!call.is_shadow)?));
                }
                limits.count().map(|()| Ruled::new(Outcome::Allow, Findings::default()))
            }
        }
    }

    /// Everything that can deny comes before the hold, so that nobody is asked to approve a lost cause.
    fn review(&self, charges: &[Charge], review: &Review) -> Result<Ruled> {
        let Admission { store, call, .. } = *self;
        let approval = self.standing_approval(review)?;
        let state = approval.as_ref().map(|approval| approval.state);
        if let Some(Approval { state: ApprovalState::Denied, id, by, because, .. }) = &approval {
            let objection =
                Objection::TurnedDown { approval: id.clone(), by: by.clone(), because: because.clone() };
            return Ok(self.deny(&[objection]).under(approval));
        }
        if !review.style_denials.is_empty() && approval.is_none() && self.style_gate_denies(review)? {
            return Ok(self.deny(&review.style_denials));
        }

        let is_approved = state == Some(ApprovalState::Approved);
        let limits = LimitCheck::run(store, &call.scope.counters, charges)?;
        if !limits.has_room() {
            let may_pause = !call.is_shadow && (is_approved || !review.is_undecidable);
            return Ok(self.deny(&limits.refuse(may_pause)?));
        }
        if is_approved || review.host_asks {
            limits.count()?;
            // Where the host asks, its user may let the call run. A second person's yes must not let it run again.
            if let (Some(approval), Some(fingerprint)) = (&approval, &review.fingerprint) {
                approval.consume(store, fingerprint)?;
            }
            if is_approved {
                return Ok(Ruled::new(Outcome::Allow, Findings::default()).under(approval));
            }
            return Ok(Ruled::new(Outcome::Ask, review.findings.clone()));
        }

        let held = Ruled::new(Outcome::Hold, review.findings.clone());
        match (approval, &review.draft, &review.fingerprint) {
            (Some(waiting), ..) => Ok(held.under(Some(waiting))),
            (None, None, _) => Ok(self.deny(&[Objection::TooLargeToHold])),
            (None, Some(_), None) => Ok(held),
            (None, Some(draft), Some(fingerprint)) => {
                let now = store.now();
                if store.count_waiting(&draft.agent, now)? >= MAX_WAITING {
                    return Ok(self.deny(&[Objection::TooManyWaiting]));
                }
                if self.is_dry_run {
                    return Ok(held);
                }
                let (id, expires) =
                    (store.next_number()?.to_string(), now.after(call.settings.approval_lifetime));
                let mut approval = Approval { id, held: now, expires, ..draft.clone() };
                let costs = call.scope.counters.iter().zip(charges).map(|(counter, charge)| Cost {
                    counter: counter.name.clone(),
                    holder: charge.key.clone(),
                    amount: plain(&charge.amount),
                });
                approval.filing.costs = costs.collect();
                approval.save(store)?;
                store.put(Collection::Held, fingerprint, &approval.id)?;
                Ok(held.under(Some(approval)))
            }
        }
    }

    /// The wait or the answer that still stands for this call. One that version 0.1.0 filed moves to its new key.
    fn standing_approval(&self, review: &Review) -> Result<Option<Approval>> {
        let (Some(key), Some(rules), store) = (&review.fingerprint, &self.call.rules, self.store) else {
            return Ok(None);
        };
        if let Some(denial) = denial_under_other_rules(store, review, &rules.sha256)? {
            return Ok(Some(denial));
        }
        if let Some(found) = Approval::standing(store, key)? {
            let has_shown_all = |grounds: &Vec<Citation>| {
                grounds.iter().all(|ground| found.norms.contains(ground))
                    && (!review.is_undecidable || found.findings.iter().any(|it| it.cause == "undecidable"))
            };
            if found.state != ApprovalState::Denied && !review.grounds.as_ref().is_none_or(has_shown_all) {
                // New doubt holds the call again, and the old question is void.
                Approval { state: ApprovalState::Expired, expires: store.now(), ..found }.save(store)?;
                return Ok(None);
            }
            return Ok(Some(found));
        }
        let Some(digest) = rules.former_digest(store)? else { return Ok(None) };
        let mut filed = None;
        for former_key in review.identity.former_fingerprints(&digest) {
            if let Some(former) = Approval::standing(store, &former_key)? {
                filed = Some((former_key, former));
                break;
            }
        }
        let Some((former_key, former)) = filed else { return Ok(None) };
        // The rules may have been edited during the upgrade. The person must have seen all that is asked now.
        let has_same_grounds =
            digest == rules.digest || review.citations.iter().all(|cited| former.norms.contains(cited));
        if !has_same_grounds && former.state != ApprovalState::Denied {
            return Ok(None);
        }
        store.set_document(Collection::Held, &former_key, None)?;
        store.put(Collection::Held, key, &former.id)?;
        Ok(Some(former))
    }

    /// Counts a denial, unless the task has had its share.
    fn style_gate_denies(&self, review: &Review) -> Result<bool> {
        let (Some(key), false) = (&review.task_key, self.call.is_shadow) else { return Ok(true) };
        let earlier = match self.store.get(Collection::StyleDenials, key)? {
            Some(StyleDenials::Timed { count, .. } | StyleDenials::Untimed(count)) => count,
            None => 0,
        };
        if earlier < MAX_STYLE_DENIALS {
            let denials = StyleDenials::Timed { count: earlier + 1, last: self.store.now() };
            self.store.put(Collection::StyleDenials, key, &denials)?;
        }
        Ok(earlier < MAX_STYLE_DENIALS)
    }
}

/// An edit of the rules voids an approval, but not a denial.
fn denial_under_other_rules(
    store: &dyn Transaction,
    review: &Review,
    sha256: &str,
) -> Result<Option<Approval>> {
    let former_keys = trail::former_denial_keys(store, &review.identity)?;
    for key in review.denial_keys.iter().chain(&former_keys) {
        let denial = Approval::standing_denial(store, key)?;
        if denial.as_ref().is_some_and(|denial| denial.filing.sha256.as_deref() != Some(sha256)) {
            return Ok(denial);
        }
    }
    Ok(None)
}
