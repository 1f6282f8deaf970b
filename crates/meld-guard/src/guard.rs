//! The guard for one thread, which judges one call at a time.

use std::time::{Duration, SystemTime};

use ddic_engine::{Bundle, Request};

use crate::admission::admit;
use crate::assessment::{Assessment, Settings};
use crate::audit::Retention;
use crate::call::Call;
use crate::error::{Error, ErrorKind, Result};
use crate::judgement::Judgement;
use crate::secrets::Secrets;
use crate::store::{Locking, Scope, Store};
use crate::trail::{self, RulesInUse};

/// A guard has no thread of its own. So the call whose record has a multiple of this number also does a little upkeep.
const UPKEEP_PERIOD: u64 = 256;
const UPKEEP_TIMEOUT: Duration = Duration::from_millis(20);
const MAX_PRUNED_IN_A_CALL: u64 = 10_000;

/// Judges calls, and keeps their records.
pub struct Guard {
    store: Store,
    settings: Settings,
    retention: Option<Retention>,
    /// The SHA-256 and the mode that this guard last put on record.
    recorded_rules: Option<(String, bool)>,
}

impl Guard {
    /// A guard that enforces, and whose approvals last a day.
    pub fn new(store: Store) -> Guard {
        Guard { store, settings: Settings::default(), retention: None, recorded_rules: None }
    }

    /// In shadow mode the record says what would have happened, and the call is allowed. Nothing is held,
    /// nobody is paused, and limits keep a count of their own. A call that cannot be recorded is still denied.
    pub fn set_shadow(&mut self, is_shadow: bool) {
        self.settings.is_shadow = is_shadow;
    }

    /// Sets how long a held call waits for an answer, and how long that answer then stands.
    pub fn set_approval_lifetime(&mut self, lifetime: Duration) {
        self.settings.approval_lifetime = lifetime;
    }

    /// Sets values that are masked wherever a call has them, beside those that look like credentials.
    pub fn set_secrets(&mut self, secrets: Secrets) {
        self.settings.secrets = secrets;
    }

    /// Has old records pruned now and then.
    #[doc(hidden)]
    pub fn set_retention(&mut self, retention: Option<Retention>) {
        self.retention = retention;
    }

    /// What an operator should know when a guard starts on these rules.
    #[doc(hidden)]
    pub fn notice(rules: &Bundle) -> Option<String> {
        trail::notice(rules)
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
        let rules = (call.rules.sha256().to_owned(), self.settings.is_shadow);
        let settings = Settings {
            has_recorded_rules: self.recorded_rules.as_ref() == Some(&rules),
            ..self.settings.clone()
        };
        let judgement = self.admit(Assessment::of(call, settings), now);
        if judgement.record.is_some() {
            self.recorded_rules = Some(rules);
        }
        judgement
    }

    /// Records that these rules are in force, unless the trail already says so. [`Guard::judge`] does it too.
    pub fn note_rules(&mut self, rules: &Bundle, now: SystemTime) -> Result<()> {
        let rules = RulesInUse::new(rules, self.settings.is_shadow);
        self.store.command(&Scope::default(), now, |store| {
            if rules.are_on_record(store)? {
                return Ok(());
            }
            trail::follow_clock(store)?;
            rules.record(store)
        })
    }

    /// Denies and records an attempt that could not be put to the rules, because it or they cannot be read.
    /// `attempt` holds as much as is known of it. Shadow mode does not lift this.
    pub fn refuse(&mut self, attempt: &Request<'_>, cause: &str, now: SystemTime) -> Judgement {
        self.admit(Assessment::of_unreadable(attempt, cause, self.settings.clone()), now)
    }

    fn admit(&mut self, assessment: Result<Assessment>, now: SystemTime) -> Judgement {
        let judged = assessment
            .and_then(|call| admit(&mut self.store, &[&call], Locking::Calls, now))
            .and_then(|mut judged| {
                judged.pop().flatten().ok_or_else(|| Error::new(ErrorKind::Locked, "the store is locked"))
            });
        let judgement = judged.unwrap_or_else(|error| Judgement::unrecorded(&error, error.help()));
        if judgement.record.is_some_and(|number| number % UPKEEP_PERIOD == 0)
            && let Err(error) = self.do_upkeep(now)
        {
            tracing::warn!("the audit trail's upkeep failed: {error}");
        }
        judgement
    }

    fn do_upkeep(&mut self, now: SystemTime) -> Result<()> {
        self.store.extend_chain(UPKEEP_TIMEOUT)?;
        match &self.retention {
            Some(retention) => self.store.apply_retention(retention, MAX_PRUNED_IN_A_CALL, now).map(drop),
            None => Ok(()),
        }
    }
}
