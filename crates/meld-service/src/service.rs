//! What all requests share: the rules in force, the tokens, and the way to the guard and its store.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use axum::body::Bytes;
use ddic_engine::Request;
use meld_guard::{Assessment, Call, ErrorKind, Judgement, Settings, Store, Waiter};
use meld_runtime::{Policy, SharedGuard};
use tokio::sync::{Mutex, oneshot};

use crate::caller::Caller;
use crate::connections::{Connections, capacity};
use crate::error::Error;
use crate::fair::FairSemaphore;
use crate::grant::Grant;
use crate::host::check_spellings;
use crate::metrics::{Entrance, Metrics};
use crate::options::Options;
use crate::reply::Refusal;
use crate::rulebook::Rulebooks;
use crate::tokens::Tokens;
use crate::vault::Vault;
use crate::views::Views;
use crate::waits::Waits;

/// How long a request waits for a connection to the store.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(5);
/// The bytes of large bodies that may be in memory, and one caller's share. Parsed, they take up to 16 times as much.
const MAX_BODY_BYTES: usize = 32 << 20;
const MAX_BODY_BYTES_EACH: usize = 8 << 20;
const MAX_HEAVY_THREADS: usize = 8;
/// So many requests may wait for sessions and lookups, each on a thread; and one caller's share.
const MAX_WAITING_THREADS: usize = 256;
const MAX_WAITING_THREADS_EACH: usize = 64;

/// A value that is replaced whole.
struct Current<T>(RwLock<T>);

impl<T: Clone> Current<T> {
    fn get(&self) -> T {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn set(&self, value: T) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = value;
    }
}

/// A call on its way to the store.
pub(crate) struct Assessed<'rules> {
    entrance: Entrance,
    /// Its rules, and its agent with the roles. An attempt that cannot be read has neither.
    origin: Option<(Arc<Policy>, Request<'static>)>,
    work: Work<'rules>,
    /// The body that it came from. It counts against the caller's share until the store is done with the call.
    pub(crate) body: Bytes,
}

#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
enum Work<'rules> {
    Ready(Result<Assessment, meld_guard::Error>),
    /// It needs the time, its session's history or some records. With the name of whom it counts against.
    Deferred(Box<Call<'rules>>, Settings, String),
}

struct Reply(
    oneshot::Sender<(Judgement, Box<Assessment>)>,
    #[expect(dead_code, reason = "it is only held")] Bytes,
);

impl Waiter for Reply {
    fn has_left(&self) -> bool {
        self.0.is_closed()
    }

    fn answer(self: Box<Self>, judgement: Judgement, call: Box<Assessment>) {
        let _ = self.0.send((judgement, call));
    }
}

/// A connection for all but guarded calls, at which callers take turns.
pub(crate) struct StoreConnection {
    store: Arc<Mutex<Store>>,
    turns: FairSemaphore,
}

impl StoreConnection {
    fn new(store: Store) -> StoreConnection {
        StoreConnection { store: Arc::new(store.into()), turns: FairSemaphore::new(1, 1) }
    }

    /// Runs `work` on a thread that may block. A caller that has left before its turn costs nothing.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        caller: &Caller,
        work: impl FnOnce(&mut Store) -> Result<T, meld_guard::Error> + Send + 'static,
    ) -> Result<T, Refusal> {
        let busy = || Refusal::unavailable("the store is too slow for the calls that wait for it");
        let turn =
            tokio::time::timeout(QUEUE_TIMEOUT, self.turns.acquire(caller.name().unwrap_or_default(), 1))
                .await;
        let (turn, store) = (turn.ok().flatten().ok_or_else(busy)?, self.store.clone());
        let done = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(&mut store.blocking_lock())
        });
        Ok(done.await.map_err(|_| busy())??)
    }
}

pub(crate) struct Service {
    policy: Current<Arc<Policy>>,
    /// Why the rules on disk are not those in force.
    rules_fault: Current<Option<Error>>,
    /// An error while their file is faulty.
    tokens: Option<Current<Result<Arc<Tokens>, Error>>>,
    pub(crate) guard: SharedGuard,
    pub(crate) store: StoreConnection,
    /// A search may be long, and must not hold up an agent that asks after its approval.
    pub(crate) searches: StoreConnection,
    pub(crate) views: Views,
    pub(crate) waits: Waits,
    /// Where people reach the page, if that is known. It is set once the port is bound.
    pub(crate) page_url: OnceLock<String>,
    is_store_failing: AtomicBool,
    pub(crate) clients: Arc<Connections>,
    pub(crate) proxy_clients: Arc<Connections>,
    pub(crate) body_bytes: FairSemaphore,
    /// For work that is too long for the threads that serve connections.
    pub(crate) heavy_threads: FairSemaphore,
    waiting_threads: FairSemaphore,
    share_hasher: RandomState,
    pub(crate) vault: Vault,
    pub(crate) rulebooks: Rulebooks,
    pub(crate) metrics: Metrics,
    pub(crate) options: Options,
    /// Whether the log already says that an AuthZEN subject had the name of a role in these rules.
    pub(crate) has_warned_of_role: AtomicBool,
}

fn check(policy: Arc<Policy>, options: &Options) -> Result<Arc<Policy>, Error> {
    if options.proxy.is_some() {
        check_spellings(&policy.bundle)?;
    }
    Ok(policy)
}

impl Service {
    pub(crate) fn open(policy: Arc<Policy>, options: &Options) -> Result<Service, Error> {
        let policy = check(policy, options)?;
        let tokens = options.tokens.as_deref().map(Tokens::read).transpose()?;
        let vault = Vault::default();
        vault.learn(&policy.secrets);
        let guard =
            SharedGuard::start(Store::new(&options.store)).map_err(|error| Error::Start(error.kind()))?;
        let capacity = capacity(options.proxy.is_some());
        let threads =
            std::thread::available_parallelism().map_or(1, NonZero::get).clamp(2, MAX_HEAVY_THREADS);
        Ok(Service {
            policy: Current(policy.into()),
            rules_fault: Current(None.into()),
            tokens: tokens.map(|tokens| Current(Ok(Arc::new(tokens)).into())),
            store: StoreConnection::new(guard.store()),
            searches: StoreConnection::new(guard.store()),
            guard,
            views: Views::default(),
            waits: Waits::new(capacity),
            page_url: OnceLock::new(),
            is_store_failing: AtomicBool::new(false),
            clients: Connections::new(capacity),
            proxy_clients: Connections::new(capacity),
            body_bytes: FairSemaphore::new(MAX_BODY_BYTES, MAX_BODY_BYTES_EACH),
            heavy_threads: FairSemaphore::new(threads, threads / 2),
            waiting_threads: FairSemaphore::new(MAX_WAITING_THREADS, MAX_WAITING_THREADS_EACH),
            share_hasher: RandomState::new(),
            vault,
            rulebooks: Rulebooks::default(),
            metrics: Metrics::new(),
            options: options.clone(),
            has_warned_of_role: AtomicBool::new(false),
        })
    }

    /// Closes each connection to the store. The last one folds SQLite's log into its file. This blocks.
    pub(crate) fn close(&self) {
        self.guard.close();
        [&self.store, &self.searches].iter().for_each(|connection| connection.store.blocking_lock().close());
    }

    /// Puts the rules in force on record. This blocks.
    ///
    /// A store that is down may come back, the next call records the rules then, and deciding needs no store. So the
    /// only error is one that can never work.
    pub(crate) fn record_rules(&self) -> Result<(), Error> {
        match self.guard.record_rules(&self.policy()) {
            Err(error) if error.kind() == ErrorKind::InvalidLocation => return Err(error.into()),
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
    pub(crate) fn set_policy(&self, policy: Result<Arc<Policy>, Error>) {
        let policy = policy.and_then(|policy| check(policy, &self.options));
        self.metrics.reloaded(policy.is_ok());
        match &policy {
            Ok(policy) => {
                self.vault.learn(&policy.secrets);
                self.policy.set(policy.clone());
                self.has_warned_of_role.store(false, Ordering::Relaxed);
                self.proxy_clients.revoke(|grant| self.upholds(grant));
                tracing::info!("the rules {} are in force", policy.digest);
            }
            Err(error) => tracing::error!("the old rules stay in force, since {}", error.in_full()),
        }
        self.rules_fault.set(policy.err());
        let _ = self.record_rules();
    }

    /// `None` if no tokens are asked for.
    pub(crate) fn tokens(&self) -> Option<Result<Arc<Tokens>, Error>> {
        self.tokens.as_ref().map(Current::get)
    }

    /// A faulty file lets nobody in, since the edit may have been meant to shut someone out.
    pub(crate) fn set_tokens(&self, tokens: Result<Tokens, Error>) {
        let tokens = tokens.map(Arc::new);
        if let Some(current) = &self.tokens {
            current.set(tokens.clone());
        }
        self.proxy_clients.revoke(|grant| self.upholds(grant));
        match tokens {
            Ok(_) => tracing::info!("the edited tokens are in force"),
            Err(error) => tracing::error!("no token is accepted, since {error}"),
        }
    }

    /// `None` if tokens are asked for, and `token` is none of them.
    pub(crate) fn identify(&self, token: Option<&str>) -> Result<Option<Arc<Caller>>, Refusal> {
        match self.tokens() {
            None => Ok(Some(Arc::new(Caller::Anyone))),
            Some(Ok(tokens)) => Ok(token.and_then(|token| tokens.find(token))),
            Some(Err(_)) => {
                Err(Refusal::unavailable("the service cannot read its tokens; tell the operator"))
            }
        }
    }

    /// Whether the tokens and rules of now still allow a connection through the proxy.
    pub(crate) fn upholds(&self, grant: &Grant) -> bool {
        grant.stands(self.identify(Some(&grant.token)).ok().flatten().as_deref(), &self.policy())
    }

    /// `call` must be under the rules of `policy`.
    pub(crate) fn assess<'rules>(
        &self,
        policy: &Arc<Policy>,
        entrance: Entrance,
        call: Call<'rules>,
    ) -> Assessed<'rules> {
        // Shadow mode is for trying rules out. It opens neither a secret nor the private network.
        let always_enforces = matches!(entrance, Entrance::Secret | Entrance::PrivateNetwork);
        let settings = self.with_secrets(Settings { always_enforces, ..policy.settings() });
        let caller = call.caller();
        let work = if call.is_deferred() {
            Work::Deferred(call.into(), settings, caller.agent().to_owned())
        } else {
            Work::Ready(Assessment::of(call, settings))
        };
        Assessed { entrance, origin: Some((policy.clone(), caller)), work, body: Bytes::new() }
    }

    /// The denial of an attempt that cannot be put to the rules.
    pub(crate) fn assess_unreadable(
        &self,
        entrance: Entrance,
        attempt: &Request<'_>,
        cause: &str,
    ) -> Assessed<'static> {
        let assessment = Assessment::of_unreadable(attempt, cause, self.with_secrets(Settings::default()));
        Assessed { entrance, origin: None, work: Work::Ready(assessment), body: Bytes::new() }
    }

    pub(crate) fn with_secrets(&self, settings: Settings) -> Settings {
        Settings { secrets: self.vault.masks(), masks_judgements: false, ..settings }
    }

    /// Runs work that waits for a session or a lookup, once it is `caller`'s turn. `None` if that took too long.
    pub(crate) async fn wait_on_thread<T>(&self, caller: &str, work: impl FnOnce() -> T) -> Option<T> {
        // The shares are kept for good, and a gateway may name any number of agents.
        let share = (self.share_hasher.hash_one(caller) % 1024).to_string();
        let _turn =
            tokio::time::timeout(QUEUE_TIMEOUT, self.waiting_threads.acquire(&share, 1)).await.ok()??;
        Some(tokio::task::block_in_place(work))
    }

    /// Takes a call to the store.
    pub(crate) async fn judge(&self, Assessed { entrance, origin, work, body }: Assessed<'_>) -> Judgement {
        let (sender, receiver) = oneshot::channel();
        let mut judgement = match work {
            Work::Deferred(call, settings, agent) => {
                let judged = self.wait_on_thread(&agent, || self.guard.judge(*call, &settings)).await;
                judged.unwrap_or_else(|| {
                    Judgement::unrecorded(&"too many calls wait for sessions and lookups", None)
                })
            }
            Work::Ready(Ok(assessment)) => {
                self.guard.submit(assessment, Box::new(Reply(sender, body)));
                receiver.await.map_or_else(
                    |_| Judgement::unrecorded(&Error::Internal, None),
                    |(judgement, _)| judgement,
                )
            }
            Work::Ready(Err(error)) => Judgement::unrecorded(&error, error.help()),
        };
        if let Some((policy, caller)) = origin {
            if judgement.record.is_some() {
                policy.set_on_record();
            }
            if !judgement.findings.is_empty() {
                let own = self.vault.masks_for(&caller, &policy);
                judgement.findings.iter_mut().for_each(|finding| finding.mask(&own));
            }
        }
        if let Some(url) = self.page_url.get() {
            judgement.link_to_page(url);
        }
        let fault = if judgement.record.is_none() { judgement.findings.first() } else { None };
        self.note_store(fault.map(|finding| finding.message.as_str()));
        self.metrics.judged(entrance, &judgement);
        judgement
    }

    /// Logs when the store begins to fail and when it recovers, and not each call between.
    fn note_store(&self, fault: Option<&str>) {
        match (self.is_store_failing.swap(fault.is_some(), Ordering::Relaxed), fault) {
            (false, Some(fault)) => tracing::error!("guarded calls are denied: {fault}"),
            (true, None) => tracing::info!("the store works again"),
            _ => {}
        }
    }
}
