//! What all requests share: the rules in force, the tokens, and the way to the guard and its store.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, SystemTime};

use ddic_engine::{Bundle, Request};
use meld_guard::{Call, ErrorKind, Guard, Judgement, Store};
use meld_project::Reloader;
use tokio::sync::Mutex;

use crate::metrics::Metrics;
use crate::policy::Policy;
use crate::reply::Refusal;
use crate::tokens::Tokens;
use crate::vault::Vault;
use crate::{Error, Options, log};

/// How long a call waits for those before it.
const QUEUE_TIME: Duration = Duration::from_secs(5);
const BUSY: &str = "the store is too slow for the calls that wait for it";

/// A value that is replaced whole.
struct Slot<T>(RwLock<T>);

impl<T: Clone> Slot<T> {
    fn get(&self) -> T {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn set(&self, value: T) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = value;
    }
}

/// The way by which a call reaches the guard.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entrance {
    Tool,
    Secret,
    Proxy,
    /// The proxy, for an address that is not public.
    PrivateNetwork,
}

pub(crate) struct Service {
    policy: Slot<Arc<Policy>>,
    /// Why the rules on disk are not those in force.
    rules_fault: Slot<Option<Error>>,
    /// An error while their file is faulty.
    tokens: Option<Slot<Result<Arc<Tokens>, Error>>>,
    guard: Arc<Mutex<Guard>>,
    /// A second connection, so that a search holds up no call.
    store: Arc<Mutex<Store>>,
    is_store_failing: AtomicBool,
    pub(crate) vault: Arc<Vault>,
    pub(crate) metrics: Metrics,
    pub(crate) timeout: Duration,
    pub(crate) has_typed_names: bool,
    /// For the thread that watches the rules.
    pub(crate) reloader: std::sync::Mutex<Reloader>,
}

impl Service {
    pub(crate) fn open(options: &Options) -> Result<Service, Error> {
        let mut reloader = Reloader::new(&options.rules, &options.trust, None);
        let policy = Policy::compile(reloader.read()?, options)?;
        let tokens = options.tokens.as_deref().map(Tokens::read).transpose()?;
        let vault = Arc::new(Vault::default());
        vault.learn(&policy.secrets);
        Ok(Service {
            policy: Slot(Arc::new(policy).into()),
            rules_fault: Slot(None.into()),
            tokens: tokens.map(|tokens| Slot(Ok(Arc::new(tokens)).into())),
            guard: Arc::new(Guard::new(Store::new(&options.store)).into()),
            store: Arc::new(Store::new(&options.store).into()),
            is_store_failing: AtomicBool::new(false),
            vault,
            metrics: Metrics::new(),
            timeout: options.timeout,
            has_typed_names: options.has_typed_names,
            reloader: reloader.into(),
        })
    }

    /// Puts the rules in force on record. This blocks.
    ///
    /// A store that is down may come back, the next call records the rules then, and deciding needs no store. So the
    /// only error is one that can never work.
    pub(crate) fn record_rules(&self) -> Result<(), Error> {
        let (policy, mut guard) = (self.policy(), self.guard.blocking_lock());
        guard.set_shadow(policy.guard.shadow);
        match guard.note_rules(&policy.bundle, SystemTime::now()) {
            Err(error) if error.kind() == ErrorKind::InvalidLocation => {
                return Err(Error::new(&error, error.help()));
            }
            noted => self.note_store(noted.err().map(|error| error.to_string()).as_deref()),
        }
        Ok(())
    }

    pub(crate) fn policy(&self) -> Arc<Policy> {
        self.policy.get()
    }

    pub(crate) fn rules_fault(&self) -> Option<Error> {
        self.rules_fault.get()
    }

    /// Rules that cannot be used leave the old ones in force.
    pub(crate) fn set_policy(&self, policy: Result<Policy, Error>) {
        self.metrics.reloaded(policy.is_ok());
        match &policy {
            Ok(policy) => log(format_args!("the rules {} are in force", policy.digest)),
            Err(error) => log(format_args!("error: the old rules stay in force, since {error}")),
        }
        let fault = policy.map(|policy| {
            self.vault.learn(&policy.secrets);
            self.policy.set(Arc::new(policy));
        });
        self.rules_fault.set(fault.err());
        let _ = self.record_rules();
    }

    /// `None` if no tokens are asked for.
    pub(crate) fn tokens(&self) -> Option<Result<Arc<Tokens>, Error>> {
        self.tokens.as_ref().map(Slot::get)
    }

    /// A faulty file lets nobody in, since the edit may have been meant to shut someone out.
    pub(crate) fn set_tokens(&self, tokens: Result<Tokens, Error>) {
        match &tokens {
            Ok(_) => log("the edited tokens are in force"),
            Err(error) => log(format_args!("error: no token is accepted, since {error}")),
        }
        if let Some(slot) = &self.tokens {
            slot.set(tokens.map(Arc::new));
        }
    }

    /// Puts the call that `prepare` makes to the guard.
    pub(crate) async fn judge(
        &self,
        policy: &Arc<Policy>,
        entrance: Entrance,
        prepare: impl for<'rules> FnOnce(&'rules Bundle) -> Call<'rules> + Send + 'static,
    ) -> Judgement {
        let (policy, vault) = (policy.clone(), self.vault.clone());
        self.with_guard(entrance, move |guard| {
            // Shadow mode is for trying rules out. It opens neither a secret nor the private network.
            guard.set_shadow(policy.guard.shadow && matches!(entrance, Entrance::Tool | Entrance::Proxy));
            guard.set_approval_lifetime(policy.guard.approval_lifetime);
            let call = prepare(&policy.bundle);
            let caller = call.caller();
            let mut judgement = guard.judge(call, SystemTime::now());
            if !judgement.findings.is_empty() {
                let own = vault.masks_for(&caller, &policy);
                judgement.findings.iter_mut().for_each(|it| it.message = own.mask(&it.message).into_owned());
            }
            judgement
        })
        .await
    }

    /// Denies and records an attempt that cannot be put to the rules.
    pub(crate) async fn refuse(
        &self,
        entrance: Entrance,
        attempt: Request<'static>,
        cause: String,
    ) -> Judgement {
        self.with_guard(entrance, move |guard| guard.refuse(&attempt, &cause, SystemTime::now())).await
    }

    async fn with_guard(
        &self,
        entrance: Entrance,
        work: impl FnOnce(&mut Guard) -> Judgement + Send + 'static,
    ) -> Judgement {
        let masks = self.vault.masks();
        let judgement = take_turn(&self.guard, |guard| {
            guard.set_stored_secrets(masks);
            work(guard)
        });
        let judgement = judgement.await.unwrap_or_else(|| Judgement::unrecorded(&BUSY, None));
        let fault = judgement.findings.first().filter(|_| judgement.record.is_none());
        self.note_store(fault.map(|finding| finding.message.as_str()));
        self.metrics.judged(entrance, &judgement);
        judgement
    }

    /// Logs when the store begins to fail and when it recovers, and not each call between.
    fn note_store(&self, fault: Option<&str>) {
        match (self.is_store_failing.swap(fault.is_some(), Ordering::Relaxed), fault) {
            (false, Some(fault)) => log(format_args!("error: guarded calls are denied: {fault}")),
            (true, None) => log("the store works again"),
            _ => {}
        }
    }

    pub(crate) async fn with_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> Result<T, meld_guard::Error> + Send + 'static,
    ) -> Result<T, Refusal> {
        Ok(take_turn(&self.store, work).await.ok_or_else(|| Refusal::unavailable(BUSY))??)
    }
}

/// Runs `work` on a thread that may block, once it is its turn. A caller that has left by then costs nothing.
async fn take_turn<Shared: Send + 'static, T: Send + 'static>(
    shared: &Arc<Mutex<Shared>>,
    work: impl FnOnce(&mut Shared) -> T + Send + 'static,
) -> Option<T> {
    let mut turn = tokio::time::timeout(QUEUE_TIME, shared.clone().lock_owned()).await.ok()?;
    tokio::task::spawn_blocking(move || work(&mut turn)).await.ok()
}
