//! The guard for one thread, which judges one call at a time.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ddic_engine::{Bundle, Request, Status, Value};

use crate::admission::admit;
use crate::assessment::{Assessment, Settings};
use crate::audit::Retention;
use crate::call::Call;
use crate::error::{Error, ErrorKind, Result};
use crate::judgement::Judgement;
use crate::judging::{StoreAccess, judge, read_session};
use crate::secrets::Secrets;
use crate::session::Reported;
use crate::session::log::Key;
use crate::store::{Locking, Scope, Store};
use crate::trail::{self, RulesInUse};

/// A guard has no thread of its own. So the call whose record has a multiple of this number also does a little upkeep.
const UPKEEP_PERIOD: u64 = 256;
const UPKEEP_TIMEOUT: Duration = Duration::from_millis(20);
const MAX_PRUNED_IN_A_CALL: u64 = 10_000;
const MAX_SWEEP_STEPS: usize = 8;

/// Judges calls, and keeps their records.
///
/// ```
/// use std::time::SystemTime;
///
/// use ddic_engine::Request;
/// use meld_guard::{Call, Guard, Outcome, Store};
///
/// let source = "(permittedToDo * ping) (limitRate * ping :max 1 :per 60)";
/// # let rules = meld_compile::RuleBase::from_texts([("shop.meld", source)]);
/// # let bundle = meld_compile::compile(&rules).bundle.ok_or("errors")?;
/// # let scratch = tempfile::tempdir()?;
/// # let folder = scratch.path();
/// let (mut guard, ping) = (Guard::new(Store::new(folder)), Request::new("bot", "ping"));
/// let mut judge = || guard.judge(Call::new(&bundle, &ping), SystemTime::now()).outcome;
/// assert_eq!([judge(), judge()], [Outcome::Allow, Outcome::Deny]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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

    /// Denies a call that the rules cannot decide, where it would be held. `requireApproval` still holds.
    pub fn set_deny_undecidable(&mut self, denies: bool) {
        self.settings.denies_undecidable = denies;
    }

    /// Sets after how long without a call a session is dropped. The default is 7 days.
    pub fn set_session_lifetime(&mut self, lifetime: Duration) {
        self.settings.session_lifetime = lifetime;
    }

    /// Sets where the records of a table come from. `fetch` gives the record with a key, or [`Value::Null`] if there
    /// is none. An error denies the call. It runs on the thread that judges, and may wait there for a future.
    pub fn set_lookup(
        &mut self,
        table: &str,
        fetch: impl Fn(&str) -> std::result::Result<Value<'static>, String> + Send + Sync + 'static,
    ) {
        self.settings.sources.insert(table, Arc::new(move |key, _| fetch(key)));
    }

    /// All settings at once.
    #[doc(hidden)]
    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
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
        let (rules, session) = (call.rules, call.identity.session.as_deref().map(Key::of));
        let judgement = judge(call, &self.settings_for(rules), now, self);
        // If each call has a process of its own, this keeps short what the next one must read.
        if let Some(key) = session
            && std::mem::take(&mut self.store.is_snapshot_due)
            && rules.reads_history()
            && !self.store.sessions.has(&key)
        {
            let slot = self.store.sessions.slot(&key);
            if let Err(error) = read_session(&mut self.store, &mut slot.state(), &key, rules, now) {
                tracing::warn!("a session's upkeep failed: {error}");
            }
        }
        judgement
    }

    /// What [`Guard::judge`] would answer now. Nothing is counted, held or recorded, so this lets no call run.
    pub fn dry_run(&mut self, call: Call<'_>, now: SystemTime) -> Judgement {
        let settings = self.settings_for(call.rules);
        crate::dry_run(call, &settings, now, self)
    }

    /// The settings for a call under these rules.
    #[doc(hidden)]
    pub fn settings_for(&self, rules: &Bundle) -> Settings {
        let recorded = self.recorded_rules.as_ref().map(|(sha256, is_shadow)| (sha256.as_str(), *is_shadow));
        let has_recorded_rules = recorded == Some((rules.sha256(), self.settings.is_shadow));
        Settings { has_recorded_rules, ..self.settings.clone() }
    }

    /// Says how a call in a session ended, once. `record` is that of its [`Judgement`]. Until then its status is
    /// unknown, and with no `result` that stays unknown.
    pub fn report(
        &mut self,
        rules: &Bundle,
        record: u64,
        status: Status,
        result: Option<Value<'_>>,
        now: SystemTime,
    ) -> Result<()> {
        self.store.report(rules, Reported::Record(record, None), (status, result.as_ref()), now)
    }

    /// The same for a call with a [ticket](Call::ticket).
    #[doc(hidden)]
    pub fn report_ticket(
        &mut self,
        rules: &Bundle,
        session: &str,
        ticket: &str,
        status: Status,
        result: Option<Value<'_>>,
        now: SystemTime,
    ) -> Result<()> {
        self.store.report(rules, Reported::Ticket(session, ticket), (status, result.as_ref()), now)
    }

    /// Adds what the host saw, such as `(userSays text)`, to the session that `event` names. It is `ok`, and is not
    /// judged. Gives the number of its record.
    pub fn event(&mut self, rules: &Bundle, event: &Request<'_>, now: SystemTime) -> Result<u64> {
        self.store.add_event(Some(rules), event, self.settings.session_lifetime, now)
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
        match Assessment::of_unreadable(attempt, cause, self.settings.clone()) {
            Ok(attempt) => self.admit(attempt, now),
            Err(error) => Judgement::unrecorded(&error, error.help()),
        }
    }

    fn do_upkeep(&mut self, now: SystemTime) -> Result<()> {
        self.store.extend_chain(UPKEEP_TIMEOUT)?;
        self.store.sweep_sessions(MAX_SWEEP_STEPS, now)?;
        match &self.retention {
            Some(retention) => self.store.apply_retention(retention, MAX_PRUNED_IN_A_CALL, now).map(drop),
            None => Ok(()),
        }
    }
}

#[doc(hidden)]
impl StoreAccess for Guard {
    fn with_store<T>(&mut self, work: impl FnOnce(&mut Store) -> T) -> T {
        work(&mut self.store)
    }

    fn admit(&mut self, call: Assessment, now: SystemTime) -> Judgement {
        let judged = admit(&mut self.store, &[&call], Locking::Calls, now).and_then(|mut judged| {
            judged.pop().flatten().ok_or_else(|| Error::new(ErrorKind::Locked, "the store is locked"))
        });
        let judgement = judged.unwrap_or_else(|error| Judgement::unrecorded(&error, error.help()));
        let Some(number) = judgement.record else { return judgement };
        if let Some(rules) = call.rules {
            self.recorded_rules = Some((rules.sha256, call.settings.is_shadow));
        }
        if number % UPKEEP_PERIOD == 0
            && let Err(error) = self.do_upkeep(now)
        {
            tracing::warn!("the audit trail's upkeep failed: {error}");
        }
        judgement
    }
}
