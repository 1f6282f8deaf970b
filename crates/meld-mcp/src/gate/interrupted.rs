//! Allowed calls that the client must send again. Each goes on once, with no second approval and no second count.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use meld_runtime::Policy;

/// The oldest is forgotten past so many, and its call then counts anew.
const MAX_INTERRUPTED: usize = 1_024;
/// How long a call that the server has put off may wait: enough for a person to sign in.
const MAX_DELAY: Duration = Duration::from_secs(15 * 60);

/// One sending of a call.
#[derive(PartialEq, Eq)]
pub(crate) struct Attempt {
    /// The SHA-256 of its rules, session, action and arguments.
    pub(super) call: [u8; 32],
    /// What the server gave with its question.
    pub(super) state: Option<String>,
    /// The SHA-256 of the answers to that.
    pub(super) answers: Option<[u8; 32]>,
}

/// A call that the guard allowed.
pub(crate) struct Allowed {
    pub(super) attempt: Attempt,
    /// The record of its first attempt.
    pub(super) record: u64,
    pub(super) policy: Arc<Policy>,
    pub(super) session: Option<String>,
    pub(super) was_put_off: bool,
}

enum Cause {
    /// The tool has asked a question, and has given this state.
    Question(Option<String>),
    /// The tool has not run. The very same attempt may be made until this time.
    PutOff(Instant),
}

#[derive(Default)]
pub(super) struct Interrupted(VecDeque<(Allowed, Cause)>);

impl Interrupted {
    pub(super) fn add_question(&mut self, call: Allowed, state: Option<String>) {
        self.add(call, Cause::Question(state));
    }

    pub(super) fn add_put_off(&mut self, call: Allowed) {
        let until = Instant::now() + MAX_DELAY.min(call.policy.options.approval_lifetime);
        self.add(Allowed { was_put_off: true, ..call }, Cause::PutOff(until));
    }

    fn add(&mut self, call: Allowed, cause: Cause) {
        self.0.push_front((call, cause));
        self.0.truncate(MAX_INTERRUPTED);
    }

    /// Takes out a session's calls that are put off, if their rules read its history. It is about to change,
    /// and the checks that they have passed might then hold them.
    pub(super) fn take_outdated(&mut self, session: &str) -> Vec<Allowed> {
        let (outdated, kept): (VecDeque<_>, _) = self.0.drain(..).partition(|(call, cause)| {
            matches!(cause, Cause::PutOff(_))
                && call.session.as_deref() == Some(session)
                && call.policy.bundle.reads_history()
        });
        self.0 = kept;
        outdated.into_iter().map(|(call, _)| call).collect()
    }

    /// Takes out the call that `attempt` continues.
    pub(super) fn resume(&mut self, attempt: &Attempt) -> Option<Allowed> {
        let is_answer = attempt.state.is_some() || attempt.answers.is_some();
        let place = self.0.iter().position(|(earlier, cause)| match cause {
            Cause::Question(state) => {
                is_answer && earlier.attempt.call == attempt.call && *state == attempt.state
            }
            Cause::PutOff(until) => earlier.attempt == *attempt && Instant::now() < *until,
        });
        self.0.remove(place?).map(|(call, _)| call)
    }
}
