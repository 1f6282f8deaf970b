//! Held calls, as the store keeps them.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::citation::Citation;
use crate::digest::Fingerprint;
use crate::error::{Error, ErrorKind, Result};
use crate::judgement::Finding;
use crate::store::{ApprovalRow, Approvals, Collection, Transaction};
use crate::time::Time;

/// A call that was held for a person.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Approval {
    /// The number of the audit record that first held the call.
    pub id: String,
    /// How far it has come.
    pub state: ApprovalState,
    /// The agent.
    pub agent: String,
    /// The session in which the call is made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The action or tool.
    pub action: String,
    /// The whole request in JSON, uncut, with secrets masked.
    pub request: Box<RawValue>,
    /// For a call with several effects, all those that need a person.
    pub effects: Vec<Box<RawValue>>,
    /// Why it was held.
    pub findings: Vec<Finding>,
    /// The norms and checks that bear on it, as they were written then.
    #[serde(default)]
    pub norms: Vec<Citation>,
    /// The digest of the rules, as audit records give it. Under rules with another SHA-256 it is void.
    pub rules: String,
    /// When it was first held.
    pub held: Time,
    /// When the wait, or else the answer, ends.
    pub expires: Time,
    /// For how many seconds an answer stands.
    pub seconds: u64,
    /// Who answered.
    pub by: Option<String>,
    /// Their reason.
    pub because: Option<String>,
    #[serde(default, skip_serializing)]
    pub(crate) filing: Filing,
}

/// What only the store's copy of an approval has. One that an earlier version saved has none of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Filing {
    /// Of the rules.
    pub(crate) sha256: Option<String>,
    /// What a denial is filed under, so that it is found under other rules too.
    pub(crate) denial_key: Option<String>,
    pub(crate) costs: Vec<Cost>,
    /// The prohibitions in doubt.
    pub(crate) doubts: Vec<Citation>,
}

/// What the call would take of one counter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cost {
    pub(crate) counter: String,
    /// Whose counter it is, if not the agent's.
    pub(crate) holder: Option<String>,
    pub(crate) amount: String,
}

/// How far an [`Approval`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalState {
    /// It waits for a person.
    Pending,
    /// The call may run, once.
    Approved,
    /// The call is denied until the answer expires.
    Denied,
    /// The call has been let through.
    Used,
    /// It was not answered, or not used, in time.
    Expired,
}

impl ApprovalState {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            ApprovalState::Pending => "pending",
            ApprovalState::Approved => "approved",
            ApprovalState::Denied => "denied",
            ApprovalState::Used => "used",
            ApprovalState::Expired => "expired",
        }
    }
}

/// What a person says to a held call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// Yes, once.
    Approve,
    /// No. This also takes back an approval that has not been used.
    Deny,
}

impl Approval {
    /// Takes out all text that the agent has written.
    #[doc(hidden)]
    pub fn withhold_call(&mut self) {
        self.action.clear();
        self.request = RawValue::from_string("{}".to_owned()).unwrap_or_default();
        self.effects.clear();
        self.findings.clear();
    }

    /// Names all that a person is shown, and the moment of the hold. It stays the same when the call is answered.
    #[doc(hidden)]
    pub fn digest(&self) -> String {
        let mut digest = Fingerprint::default();
        digest.text(&self.id).text(&self.held.to_string()).text(&self.rules).text(&self.agent);
        digest.text(self.session.as_deref().unwrap_or_default()).text(self.request.get());
        digest.frame(b'e', self.effects.len());
        self.effects.iter().for_each(|effect| _ = digest.text(effect.get()));
        digest.frame(b'f', self.findings.len());
        self.findings.iter().for_each(|finding| _ = digest.text(&finding.message));
        self.norms.iter().fold(&mut digest, |digest, norm| digest.text(&norm.source)).finish()
    }

    pub(crate) fn save(&self, store: &dyn Transaction) -> Result<()> {
        #[derive(Serialize)]
        struct Stored<'a> {
            #[serde(flatten)]
            approval: &'a Approval,
            filing: &'a Filing,
        }
        store.set_approval(ApprovalRow {
            number: self.id.parse().unwrap_or_default(),
            state: self.state.as_str(),
            agent: self.agent.clone(),
            expires: self.expires,
            body: serde_json::to_string(&Stored { approval: self, filing: &self.filing })?,
        })
    }

    /// Marks it as used. `fingerprint` is that of its call.
    pub(crate) fn consume(&self, store: &dyn Transaction, fingerprint: &str) -> Result<()> {
        Approval { state: ApprovalState::Used, ..self.clone() }.save(store)?;
        store.set_document(Collection::Held, fingerprint, None)
    }

    /// A stored approval, in the state that it has at `now`.
    pub(crate) fn read(body: &str, now: Time) -> Result<Approval> {
        let mut approval: Approval = serde_json::from_str(body)?;
        if now >= approval.expires
            && matches!(approval.state, ApprovalState::Pending | ApprovalState::Approved)
        {
            approval.state = ApprovalState::Expired;
        }
        Ok(approval)
    }

    pub(crate) fn find(store: &dyn Transaction, id: &str, now: Time) -> Result<Option<Approval>> {
        // `+2` and `02` are no ids.
        let Some(number) = id.parse::<u64>().ok().filter(|number| number.to_string() == id) else {
            return Ok(None);
        };
        store.approval(number)?.map(|body| Approval::read(&body, now)).transpose()
    }

    pub(crate) fn require(store: &dyn Transaction, id: &str, now: Time) -> Result<Approval> {
        Approval::find(store, id, now)?
            .ok_or_else(|| Error::new(ErrorKind::NotFound, format!("there is no approval `{id}`")))
    }

    pub(crate) fn standing_denial(store: &dyn Transaction, key: &str) -> Result<Option<Approval>> {
        Ok(Approval::standing(store, key)?.filter(|approval| approval.state == ApprovalState::Denied))
    }

    /// The wait or the answer that still stands for the call with this fingerprint.
    pub(crate) fn standing(store: &dyn Transaction, fingerprint: &str) -> Result<Option<Approval>> {
        let Some(id) = store.get::<String>(Collection::Held, fingerprint)? else { return Ok(None) };
        let found = Approval::find(store, &id, store.now())?;
        Ok(found
            .filter(|approval| store.now() < approval.expires && approval.state != ApprovalState::Expired))
    }
}

/// The clock has been set back from `last`. What had expired stays so, and the rest keeps the time that it had left.
pub(crate) fn follow_clock_back(store: &dyn Transaction, last: Time) -> Result<()> {
    let (now, mut before) = (store.now(), u64::MAX);
    loop {
        let page = store.approvals(Approvals::Unexpired(now), before, 100)?;
        if page.is_empty() {
            return Ok(());
        }
        for (number, body) in page {
            let approval = Approval::read(&body, last)?;
            Approval { expires: Time((approval.expires.0 - (last.0 - now.0)).max(0)), ..approval }
                .save(store)?;
            before = number;
        }
    }
}
