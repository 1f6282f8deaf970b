//! Taking up edits of the rules, the tokens, the secrets and the certificate; and pruning old records.
//!
//! Contents are compared, since times and notifications miss some edits, as on mounted volumes.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use meld_runtime::Loader;

use crate::error::Error;
use crate::options::Options;
use crate::service::Service;
use crate::tls::{Identity, Tls};
use crate::tokens::Tokens;

const MIN_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE: Duration = Duration::from_millis(600);
const RETENTION_PERIOD: Duration = Duration::from_secs(600);

/// Each has a thread of its own, so that a slow compile does not delay the end of a token.
pub(crate) fn start(
    service: &Arc<Service>,
    mut loader: Loader,
    tls: Option<Arc<Tls>>,
    options: &Options,
) -> io::Result<()> {
    spawn(service, move |service| {
        let read = || Ok(loader.load().map(|policy| (policy.fingerprint, policy))?);
        watch(service.policy().fingerprint, read, |policy| service.set_policy(policy))
    })?;
    if let (Some(path), Some(Ok(tokens))) = (options.tokens.clone(), service.tokens()) {
        spawn(service, move |service| {
            let read = || Tokens::read(&path).map(|tokens| (tokens.clone(), tokens));
            watch((*tokens).clone(), read, |tokens| service.set_tokens(tokens))
        })?;
    }
    if let (Some(files), Some(tls)) = (options.tls.clone(), tls) {
        spawn(service, move |_| {
            let read = || Identity::read(&files).map(|identity| (identity.chain.clone(), identity));
            watch(tls.chain(), read, |identity| match identity {
                Ok(identity) => {
                    tls.set(identity);
                    tracing::info!("the new certificate is in use");
                }
                Err(error) => tracing::error!("the old certificate stays in use, since {error}"),
            })
        })?;
    }
    spawn(service, |service| {
        // Another instance may have handed out a value that this one has not been asked for.
        loop {
            thread::sleep(MAX_PAUSE);
            service.vault.learn(&service.policy().secrets);
        }
    })?;
    spawn(service, |service| {
        loop {
            if let Err(error) = guarded(|| Ok(service.guard.apply_retention(&service.policy())?)) {
                tracing::warn!("old records are not pruned: {error}");
            }
            thread::sleep(RETENTION_PERIOD);
        }
    })
}

fn spawn(service: &Arc<Service>, work: impl FnOnce(&Service) + Send + 'static) -> io::Result<()> {
    let service = service.clone();
    thread::Builder::new().stack_size(8 << 20).spawn(move || work(&service)).map(drop)
}

/// Gives `adopt` each new state that `read` finds twice in a row, so that a file of tokens that is being saved shuts
/// nobody out.
fn watch<Stamp: PartialEq + Clone, T>(
    first: Stamp,
    mut read: impl FnMut() -> Result<(Stamp, T), Error>,
    adopt: impl Fn(Result<T, Error>),
) -> ! {
    let (mut known, mut last, mut pause) = (Ok(first.clone()), Ok(first), MIN_PAUSE);
    loop {
        thread::sleep(pause);
        let start = Instant::now();
        let found = guarded(&mut read);
        // Large rules are read less often, so that watching them stays a small part of one core.
        pause = (20 * start.elapsed()).clamp(MIN_PAUSE, MAX_PAUSE);
        let stamp = found.as_ref().map(|(stamp, _)| stamp.clone()).map_err(Error::to_string);
        if stamp == last && stamp != known {
            known = stamp.clone();
            adopt(found.map(|(_, state)| state));
        } else if stamp != known {
            pause = MIN_PAUSE;
        }
        last = stamp;
    }
}

/// A panic would end the watching in silence.
fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(Error::Internal))
}
