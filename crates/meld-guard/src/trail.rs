//! Adding to the audit trail.

use ddic_engine::Bundle;
use serde::{Deserialize, Serialize};

use crate::approval::follow_clock_back;
use crate::call::Identity;
use crate::error::Result;
use crate::judgement::Finding;
use crate::record::{Event, Record};
use crate::store::{Collection, RULES, Transaction};
use crate::time::Time;

/// Gives the record its number and time, and returns the number.
pub(crate) fn append(store: &dyn Transaction, record: Record) -> Result<u64> {
    let number = store.next_number()?;
    store.append(&Record { number, time: store.now(), ..record }).map(|()| number)
}

/// Notices a clock that has been set back since the last record. It comes first in a transaction that appends one.
pub(crate) fn follow_clock(store: &dyn Transaction) -> Result<()> {
    let later_time =
        || -> Result<Option<Time>> { Ok(store.last_time()?.filter(|last| last.is_well_after(store.now()))) };
    if later_time()?.is_none() {
        return Ok(());
    }
    // Another process may have noticed it first.
    store.lock_trail()?;
    later_time()?.map_or(Ok(()), |last| follow_clock_back(store, last))
}

/// What an operator should know when a guard starts on these rules.
pub(crate) fn notice(rules: &Bundle) -> Option<String> {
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

/// The rules and the mode under which a guard runs.
pub(crate) struct RulesInUse {
    pub(crate) digest: String,
    pub(crate) sha256: String,
    is_shadow: bool,
    notice: Option<String>,
}

/// The rules that were last put on record.
#[derive(Default, Serialize, Deserialize)]
struct RecordedRules {
    /// Their digest.
    rules: String,
    is_shadow: bool,
    /// Version 0.1.0 leaves this out.
    #[serde(default)]
    sha256: Option<String>,
    #[serde(default)]
    upgrade: Option<Upgrade>,
    /// Whether these were recorded by a version that files denials apart from the rules.
    #[serde(default)]
    keeps_denials: bool,
    /// The SHA-256 of the last rules that a version recorded which did not.
    #[serde(default)]
    former_sha256: Option<String>,
}

/// The last rules that version 0.1.0 used this store with, and the first that a later version did.
///
/// The same sources compile to other bytes now, so this is all that links the approvals of then to the rules of now.
#[derive(Serialize, Deserialize)]
struct Upgrade {
    digest: String,
    sha256: String,
}

fn recorded(store: &dyn Transaction) -> Result<RecordedRules> {
    Ok(store.get(Collection::Trail, RULES)?.unwrap_or_default())
}

/// Whether no rules are on record, as in a new store.
pub(crate) fn lacks_rules(store: &dyn Transaction) -> Result<bool> {
    Ok(recorded(store)?.sha256.is_none())
}

impl RulesInUse {
    pub(crate) fn new(rules: &Bundle, is_shadow: bool) -> RulesInUse {
        RulesInUse {
            digest: rules.digest(),
            sha256: rules.sha256().to_owned(),
            is_shadow,
            notice: notice(rules),
        }
    }

    fn are(&self, recorded: &RecordedRules) -> bool {
        recorded.rules == self.digest && recorded.is_shadow == self.is_shadow
    }

    pub(crate) fn are_on_record(&self, store: &dyn Transaction) -> Result<bool> {
        let last = recorded(store)?;
        Ok(self.are(&last) && last.sha256.as_ref() == Some(&self.sha256))
    }

    /// Records them, unless they were the last to be recorded.
    pub(crate) fn record(&self, store: &dyn Transaction) -> Result<()> {
        if self.are_on_record(store)? {
            return Ok(());
        }
        store.lock_trail()?;
        let last = recorded(store)?;
        if !self.are(&last) {
            let findings = self.notice.iter().map(|text| Finding::new("notice", text)).collect();
            let rules = Some(self.digest.clone());
            append(store, Record { rules, shadow: self.is_shadow, findings, ..Record::new(Event::Rules) })?;
        }
        let former_sha256 = if last.keeps_denials { last.former_sha256 } else { last.sha256.clone() };
        let mut upgrade = last.upgrade;
        if last.sha256.is_none() && !last.rules.is_empty() {
            upgrade = Some(Upgrade { digest: last.rules, sha256: self.sha256.clone() });
        }
        let (rules, sha256) = (self.digest.clone(), Some(self.sha256.clone()));
        store.put(
            Collection::Trail,
            RULES,
            &RecordedRules {
                rules,
                is_shadow: self.is_shadow,
                sha256,
                upgrade,
                keeps_denials: true,
                former_sha256,
            },
        )
    }

    /// The digest under which version 0.1.0 may have filed approvals for these rules.
    pub(crate) fn former_digest(&self, store: &dyn Transaction) -> Result<Option<String>> {
        Ok(recorded(store)?
            .upgrade
            .filter(|upgrade| upgrade.sha256 == self.sha256)
            .map(|upgrade| upgrade.digest))
    }
}

/// What an earlier version may have filed a denial of this call under, with the last rules that it used.
pub(crate) fn former_denial_keys(store: &dyn Transaction, call: &Identity) -> Result<Vec<String>> {
    let RecordedRules { upgrade, former_sha256, .. } = recorded(store)?;
    let mut keys: Vec<String> = former_sha256.iter().map(|sha256| call.fingerprint(sha256)).collect();
    if let Some(Upgrade { digest, sha256 }) = upgrade {
        keys.push(call.fingerprint(&sha256));
        keys.extend(call.former_fingerprints(&digest));
    }
    Ok(keys)
}

/// The rules under which a held call may be made again: a service's own, and those that a guard on the same store
/// last put on record.
pub(crate) struct RulesInForce {
    digests: Vec<String>,
    sha256s: Vec<String>,
}

impl RulesInForce {
    pub(crate) fn read(store: &dyn Transaction, own: &Bundle) -> Result<RulesInForce> {
        let RecordedRules { rules, sha256, upgrade, .. } = recorded(store)?;
        let sha256s: Vec<String> = sha256.into_iter().chain([own.sha256().to_owned()]).collect();
        let former =
            upgrade.filter(|upgrade| sha256s.contains(&upgrade.sha256)).map(|upgrade| upgrade.digest);
        Ok(RulesInForce { digests: former.into_iter().chain([rules, own.digest()]).collect(), sha256s })
    }

    /// Whether an approval that was filed under these rules can still be used.
    pub(crate) fn cover(&self, digest: &str, sha256: Option<&str>) -> bool {
        match sha256 {
            Some(sha256) => self.sha256s.iter().any(|known| known == sha256),
            None => self.digests.iter().any(|known| known == digest),
        }
    }
}
