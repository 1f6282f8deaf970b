//! Taking up edits of the rules, the tokens and the secrets.
//!
//! Contents are compared, since times and notifications miss some edits, as on mounted volumes.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::policy::Policy;
use crate::service::Service;
use crate::tokens::Tokens;
use crate::{Error, Options};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(600);

/// Each has a thread of its own, so that a slow compile does not delay the end of a token.
pub(crate) fn start(service: &Arc<Service>, options: &Options) -> io::Result<()> {
    let spawn = |work: fn(&Service, &Options)| {
        let (service, options) = (service.clone(), options.clone());
        thread::Builder::new().stack_size(8 << 20).spawn(move || work(&service, &options)).map(drop)
    };
    spawn(|service, options| {
        let mut reloader = service.reloader.lock().unwrap_or_else(PoisonError::into_inner);
        watch(
            service.policy().fingerprint,
            || Ok(reloader.read().map(|rules| (rules.fingerprint(), rules))?),
            |rules| service.set_policy(rules.and_then(|rules| guarded(|| Policy::compile(rules, options)))),
        )
    })?;
    spawn(|service, options| {
        let (Some(path), Some(Ok(tokens))) = (&options.tokens, service.tokens()) else { return };
        watch(
            (*tokens).clone(),
            || Tokens::read(path).map(|tokens| (tokens.clone(), tokens)),
            |tokens| service.set_tokens(tokens),
        )
    })?;
    spawn(|service, _| {
        // Another instance may have handed out a value that this one has not been asked for.
        loop {
            thread::sleep(LONGEST_PAUSE);
            service.vault.learn(&service.policy().secrets);
        }
    })
}

/// Gives `adopt` each new state that `read` finds twice in a row, so that a file of tokens that is being saved shuts
/// nobody out.
fn watch<Stamp: PartialEq + Clone, T>(
    first: Stamp,
    mut read: impl FnMut() -> Result<(Stamp, T), Error>,
    adopt: impl Fn(Result<T, Error>),
) -> ! {
    let (mut known, mut last, mut pause) = (Ok(first.clone()), Ok(first), SHORTEST_PAUSE);
    loop {
        thread::sleep(pause);
        let start = Instant::now();
        let found = guarded(&mut read);
        // Large rules are read less often, so that watching them stays a small part of one core.
        pause = (20 * start.elapsed()).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        let stamp = found.as_ref().map(|(stamp, _)| stamp.clone()).map_err(Error::clone);
        if stamp == last && stamp != known {
            known = stamp.clone();
            adopt(found.map(|(_, state)| state));
        } else if stamp != known {
            pause = SHORTEST_PAUSE;
        }
        last = stamp;
    }
}

/// A panic would end the watching in silence.
fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::new("there was an internal fault", None)))
}
