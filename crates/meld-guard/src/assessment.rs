//! The first half of judging a call: all that can be worked out without the store, and so outside any lock.

use std::time::Duration;

use ddic_engine::{Explanation, Lookups, Pii, Request, Value, normalize};

use crate::approval::{Approval, ApprovalState, Filing};
use crate::call::{Call, Decided, Identity, Pending, Severity, is_final};
use crate::charge::Charge;
use crate::citation::{Citation, citations, doubts, grounds};
use crate::error::Result;
use crate::judgement::{Finding, note};
use crate::limit::SHADOW;
use crate::lookup::Sources;
use crate::objection::{MAX_COUNTED_NAME_BYTES, Objection};
use crate::record::{Effect, Event, Lookup, Record, Ruling};
use crate::redact::{Hidden, Redactor, cut};
use crate::secrets::Secrets;
use crate::session::DEFAULT_LIFETIME;
use crate::session::log::{Key, Version};
use crate::session::row::CallRow;
use crate::store::{Collection, Counter, PAGE_ADDRESS, Scope};
use crate::time::Time;
use crate::trail::RulesInUse;
use crate::wording;

/// A record keeps about so many bytes of all its effects.
const MAX_EFFECT_BYTES: usize = 16 << 10;
/// And the keys of so many of the host's records.
const MAX_LOOKUPS: usize = 32;

/// How calls are judged.
#[derive(Clone)]
pub struct Settings {
    /// The mode that goes on record with the rules.
    pub is_shadow: bool,
    /// Enforces the outcome even in shadow mode.
    pub always_enforces: bool,
    /// How long a hold, and then its answer, lasts.
    pub approval_lifetime: Duration,
    /// Denies what would be held for being undecidable.
    pub denies_undecidable: bool,
    /// After how long without a call a session is dropped.
    pub session_lifetime: Duration,
    /// Where the records for `lookup` come from.
    pub sources: Sources,
    /// What is masked in all that is stored.
    pub secrets: Secrets,
    /// Masks the secrets in judgements too. There, a mask shows a caller that its guess was right.
    pub masks_judgements: bool,
    /// This process has put these rules on record. Another may have recorded others since, and that is no change here.
    pub has_recorded_rules: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            is_shadow: false,
            always_enforces: false,
            approval_lifetime: Duration::from_secs(24 * 60 * 60),
            denies_undecidable: false,
            session_lifetime: DEFAULT_LIFETIME,
            sources: Sources::default(),
            secrets: Secrets::default(),
            masks_judgements: true,
            has_recorded_rules: false,
        }
    }
}

/// Findings in two wordings, which differ in what is masked.
#[derive(Clone, Default)]
pub(crate) struct Findings {
    pub(crate) stored: Vec<Finding>,
    pub(crate) shown: Vec<Finding>,
}

impl Findings {
    fn new(settings: &Settings, word: impl Fn(&Secrets) -> Vec<Finding>) -> Findings {
        let stored = word(&settings.secrets);
        let is_same = settings.masks_judgements || settings.secrets.is_empty();
        Findings { shown: if is_same { stored.clone() } else { word(&Secrets::default()) }, stored }
    }

    /// A finding may name the key under which something was found, so these are masked too.
    pub(crate) fn and(mut self, objections: &[Objection], settings: &Settings) -> Findings {
        let more = Findings::new(settings, |secrets| {
            let mut findings: Vec<Finding> =
                objections.iter().map(|it| wording::of_objection(it, secrets)).collect();
            findings.iter_mut().for_each(|finding| finding.mask(secrets));
            findings
        });
        self.stored.extend(more.stored);
        self.shown.extend(more.shown);
        self
    }
}

/// A call that waits for the store. It borrows nothing, so any thread may take it there.
pub struct Assessment {
    pub(crate) settings: Settings,
    /// In NFC.
    pub(crate) agent: String,
    /// `None` for an attempt that could not be put to the rules.
    pub(crate) rules: Option<RulesInUse>,
    pub(crate) is_shadow: bool,
    pub(crate) scope: Scope,
    pub(crate) stage: Stage,
    pub(crate) notes: Vec<Objection>,
    /// The record, but for its outcome and the grounds for that.
    pub(crate) record: Record,
    /// The same for a denial, if more is masked there.
    pub(crate) denial_record: Option<Box<Record>>,
    pub(crate) session: Option<InSession>,
    /// The time that the rules were given.
    pub(crate) judged_at: Option<Time>,
}

/// What a call was judged with.
pub(crate) struct Basis<'a> {
    pub(crate) time: Option<Time>,
    /// See [`InSession::version`].
    pub(crate) version: Option<Option<Version>>,
    pub(crate) records: &'a Lookups,
}

pub(crate) struct InSession {
    pub(crate) id: String,
    pub(crate) key: Key,
    /// What the session must still be, if the call was judged with it. The inner `None` is a dropped one.
    pub(crate) version: Option<Option<Version>>,
    /// What is appended if the call may run. A call that only resumes has been appended.
    pub(crate) row: Option<CallRow>,
    pub(crate) gateway: Option<String>,
}

/// What is left to decide.
pub(crate) enum Stage {
    Denied(Findings),
    /// Only a pause can stop it.
    Resumed,
    /// It has a charge for each counter of its scope.
    Open {
        charges: Vec<Charge>,
        review: Option<Box<Review>>,
    },
}

/// What is needed of a call that a person must see.
pub(crate) struct Review {
    pub(crate) identity: Identity,
    /// `None` in shadow mode, which holds nothing.
    pub(crate) fingerprint: Option<String>,
    pub(crate) denial_keys: Vec<String>,
    pub(crate) findings: Findings,
    pub(crate) citations: Vec<Citation>,
    /// What an approval must have shown, if the same call may have been held on other grounds.
    pub(crate) grounds: Option<Vec<Citation>>,
    /// The approval to file, but for its id and times. `None` if the call is too large.
    pub(crate) draft: Option<Approval>,
    pub(crate) is_undecidable: bool,
    pub(crate) host_asks: bool,
    pub(crate) style_denials: Vec<Objection>,
    /// What the style gate counts its denials under.
    pub(crate) task_key: Option<String>,
}

impl Assessment {
    /// Assesses a call. If it [is deferred](Call::is_deferred), the time and its history are unknown to the rules.
    pub fn of(mut call: Call<'_>, settings: Settings) -> Result<Assessment> {
        let (is_deferred, pending) = (call.is_deferred(), std::mem::take(&mut call.pending));
        if is_deferred {
            call = call.settle(&pending, (None, None, &pending.lookups)).0;
        }
        Assessment::of_settled(
            call,
            &pending,
            Basis { time: None, version: None, records: &pending.lookups },
            settings,
        )
    }

    pub(crate) fn of_settled(
        mut call: Call<'_>,
        pending: &Pending,
        basis: Basis<'_>,
        settings: Settings,
    ) -> Result<Assessment> {
        let agent = normalize(call.identity.tool.agent()).into_owned();
        if agent.len() > MAX_COUNTED_NAME_BYTES && !call.charges.0.is_empty() {
            call.denials.push(Objection::NameTooLongToCount);
        }
        let is_shadow = settings.is_shadow && !settings.always_enforces;
        let rules = RulesInUse::new(call.rules, settings.is_shadow);
        let mut scope = Scope { documents: vec![(Collection::Pauses, agent.clone())], ..Scope::default() };
        let session = call.identity.session.clone().map(|id| InSession {
            key: Key::of(&id),
            id,
            version: basis.version,
            row: call.resumes.is_none().then(|| pending.row(call.identity.tool.agent())),
            gateway: pending.gateway.clone(),
        });
        if let Some(session) = &session {
            scope = session.key.add_to(scope);
        }
        let denies_doubt = settings.denies_undecidable && call.is_undecidable && call.resumes.is_none();
        let is_refused = call.is_refused() || denies_doubt;

        // A denied call may be an attempt to get a screened value out by another tool. So there every screen
        // counts, whether it matches or not.
        let all_screened = call.rules.screened_kinds();
        let kinds = if is_refused { all_screened } else { &call.screened };
        let record = |kinds: &[Pii]| {
            record_of(&call, &rules, basis.records, Hidden { kinds, secrets: &settings.secrets })
        };
        let denial_record = if kinds == all_screened { None } else { Some(Box::new(record(all_screened)?)) };
        let record = record(kinds)?;

        let notes = std::mem::take(&mut call.notes);
        let stage = if is_refused {
            let counts: fn(&Explanation<'_>) -> bool = if denies_doubt { |_| true } else { is_final };
            let of_norms =
                |secrets: &Secrets| verdicts(&call, counts, Hidden { kinds: all_screened, secrets });
            Stage::Denied(Findings::new(&settings, of_norms).and(&call.denials, &settings))
        } else if call.resumes.is_some() {
            Stage::Resumed
        } else {
            let (prefix, mut charges) = (if is_shadow { SHADOW } else { "" }, Vec::new());
            for ((name, key), charge) in std::mem::take(&mut call.charges.0) {
                scope.counters.push(Counter {
                    agent: key.unwrap_or_else(|| agent.clone()),
                    name: [prefix, name].concat(),
                });
                charges.push(charge);
            }
            let review =
                if call.needs_person() { Some(Review::of(call, &settings, is_shadow)?) } else { None };
            if let Some(Review { fingerprint: Some(fingerprint), denial_keys, .. }) = &review {
                scope.approvals_of = Some(agent.clone());
                let keys = denial_keys.iter().chain([fingerprint]);
                scope.documents.extend(keys.map(|key| (Collection::Held, key.clone())));
                scope.documents.push((Collection::Trail, PAGE_ADDRESS.to_owned()));
            }
            Stage::Open { charges, review: review.map(Box::new) }
        };
        Ok(Assessment {
            settings,
            agent,
            rules: Some(rules),
            is_shadow,
            scope,
            stage,
            notes,
            record,
            denial_record,
            session,
            judged_at: basis.time,
        })
    }

    /// The denial of an attempt that cannot be put to the rules. Shadow mode does not lift it.
    pub fn of_unreadable(attempt: &Request<'_>, cause: &str, settings: Settings) -> Result<Assessment> {
        let word = |secrets: &Secrets| {
            vec![Finding::new("invalid_request", wording::without_values(&secrets.mask(cause)))]
        };
        let request =
            Redactor::cutting(Hidden { kinds: Pii::ALL, secrets: &settings.secrets }).json(attempt)?;
        Ok(Assessment {
            agent: normalize(attempt.agent()).into_owned(),
            rules: None,
            is_shadow: false,
            scope: Scope::default(),
            stage: Stage::Denied(Findings::new(&settings, word)),
            notes: Vec::new(),
            record: Record { request: Some(request), ..Record::new(Event::Call).about(attempt.agent()) },
            denial_record: None,
            session: None,
            judged_at: None,
            settings,
        })
    }
}

impl Review {
    fn of(mut call: Call<'_>, settings: &Settings, is_shadow: bool) -> Result<Review> {
        let denial_keys = call.identity.denial_keys();
        if !call.is_approval_for_session() {
            call.identity.session = None;
        }
        let findings = Findings::new(settings, |secrets| {
            verdicts(&call, |_| true, Hidden { kinds: &call.screened, secrets })
        });
        let findings = findings.and(&call.holds, settings).and(&call.style_denials, settings);
        let findings = findings.and(&call.other_holds, settings);
        let (citations, tool) = (citations(&call), &call.identity.tool);
        let mut draft = None;
        if let Some(effects) = call.identity.effects_to_show() {
            let hidden = Hidden { kinds: &call.screened, secrets: &settings.secrets };
            let mut redactor = Redactor::masking(hidden).keeping(call.stored_context());
            draft = Some(Approval {
                id: String::new(),
                state: ApprovalState::Pending,
                agent: tool.agent().to_owned(),
                session: call.identity.session.clone(),
                action: Redactor::cutting(hidden).text(tool.action()).into_owned(),
                request: redactor.json(tool)?,
                effects: effects.iter().map(|effect| redactor.json(effect)).collect::<Result<_>>()?,
                findings: findings.stored.clone(),
                norms: citations.clone(),
                rules: call.rules.digest(),
                held: Time::MIN,
                expires: Time::MIN,
                seconds: settings.approval_lifetime.as_secs(),
                by: None,
                because: None,
                filing: Filing {
                    sha256: Some(call.rules.sha256().to_owned()),
                    denial_key: denial_keys.get(usize::from(call.identity.session.is_some())).cloned(),
                    costs: Vec::new(),
                    doubts: doubts(&call),
                },
            });
        }
        Ok(Review {
            fingerprint: (!is_shadow).then(|| call.identity.fingerprint(call.rules.sha256())),
            denial_keys,
            task_key: call.task_key(),
            grounds: call.reads_facts.then(|| grounds(&call)),
            findings,
            citations,
            draft,
            is_undecidable: call.is_undecidable,
            host_asks: call.host_asks,
            style_denials: call.style_denials,
            identity: call.identity,
        })
    }
}

/// What the norms have against each effect that is held or refused, as far as it `counts`.
fn verdicts(call: &Call<'_>, counts: fn(&Explanation<'_>) -> bool, hidden: Hidden<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for Decided { request, explanation, by_norms } in call.decided(Severity::Held) {
        let grounds = by_norms.iter().chain([explanation]).filter(|explanation| counts(explanation));
        for finding in grounds
            .flat_map(|explanation| wording::of_verdict(request, explanation, (hidden, call.reads_facts)))
        {
            note(&mut findings, finding);
        }
    }
    findings
}

fn record_of(call: &Call<'_>, rules: &RulesInUse, records: &Lookups, hidden: Hidden<'_>) -> Result<Record> {
    let (mut effects, mut room) = (Vec::new(), MAX_EFFECT_BYTES);
    if call.is_composite {
        for Decided { request, explanation, .. } in call.decided(Severity::Plain) {
            if room == 0 {
                break;
            }
            let mut redactor = Redactor::cutting_at(hidden, room).keeping(call.stored_context());
            let request = redactor.json(request)?;
            room = room.saturating_sub(request.get().len());
            effects.push(Effect {
                request,
                redacted: redactor.has_altered,
                verdict: Ruling::of(explanation),
            });
        }
    }
    let keys = records.tables().flat_map(|(table, records)| records.map(move |record| (table, record)));
    let lookups = keys.take(MAX_LOOKUPS).map(|(table, (key, record))| {
        let [table, key] = [table, key].map(|text| Redactor::cutting(hidden).text(text).into_owned());
        Lookup { table, key, found: *record != Value::Null }
    });
    let mut redactor = Redactor::cutting(hidden).keeping(call.stored_context());
    Ok(Record {
        session: call.identity.session.clone(),
        lookups: lookups.collect(),
        request: Some(redactor.json(&call.identity.tool)?),
        redacted: redactor.has_altered,
        verdict: call.decided(Severity::Plain).next().map(|gravest| Ruling::of(&gravest.explanation)),
        effects,
        effect_count: call.is_composite.then_some(call.effect_count),
        resumes: call.resumes,
        rules: Some(rules.digest.clone()),
        ..Record::new(Event::Call).about(call.identity.tool.agent())
    })
}

/// A finding as a record keeps it.
pub(crate) fn shortened(finding: Finding) -> Finding {
    Finding { message: cut(finding.message.into()).into_owned(), ..finding }
}
