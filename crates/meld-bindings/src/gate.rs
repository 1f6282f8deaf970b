//! One interface for a guard in this process and for one behind `meldc serve`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use ddic_engine::Status;
use meld_guard::{Answer, Approval, ApprovalState, Judgement, Source};

use crate::local::Local;
use crate::remote::Remote;
use crate::{Error, Rules, Written, request_of};

/// How long `wait` pauses before it asks again.
const POLL_PERIOD: Duration = Duration::from_millis(100);

/// A call, as a package has written it.
pub struct Attempt<'a> {
    /// For the record of a request that cannot be read.
    pub agent: &'a str,
    /// Likewise.
    pub action: &'a str,
    /// The request.
    pub request: &'a Written,
    /// The source of each table, beside those in `meld.toml`. A service cannot use them, and so denies.
    pub lookups: Vec<(String, Source)>,
    /// Only asks what would happen: nothing is counted, held or recorded.
    pub is_dry_run: bool,
}

/// A guard that threads may share.
pub struct Gate(Backend);

enum Backend {
    Local(Box<Local>),
    Remote(Remote),
}

impl Gate {
    /// A guard in this process. `store` is a folder or a `postgres://` URL, and by default `.meld` beside the rules.
    pub fn open(rules: &Rules, store: Option<PathBuf>) -> Result<Gate, Error> {
        let store = store.or_else(|| rules.store.clone());
        let store = store.ok_or_else(|| Error::invalid("rules that come from no file need a `store`"))?;
        Ok(Gate(Backend::Local(Local::new(&rules.policy, store).into())))
    }

    /// The guard of a service. Nothing is sent yet. `timeout` is for each request.
    pub fn connect(url: &str, token: Option<&str>, timeout: Duration) -> Result<Gate, Error> {
        Remote::new(url, token, timeout).map(|remote| Gate(Backend::Remote(remote)))
    }

    /// Judges a call. Whatever fails denies it. Context that no rule reads is not stored.
    pub fn judge(&self, attempt: Attempt<'_>) -> Judgement {
        let is_dry_run = attempt.is_dry_run;
        let mut judgement = match &self.0 {
            Backend::Local(local) => local.judge(attempt),
            Backend::Remote(remote) => remote.judge(&attempt),
        };
        judgement.dry_run = is_dry_run;
        judgement
    }

    /// Says how a call in a session ended: `ok`, `failed` or `unknown`. A result that cannot be read is unknown.
    pub fn report(&self, record: u64, status: &str, result: Option<&Written>) -> Result<(), Error> {
        let status = Status::named(status);
        let status =
            status.ok_or_else(|| Error::invalid("the status must be `ok`, `failed` or `unknown`"))?;
        match &self.0 {
            Backend::Local(local) => local.report(record, status, result),
            Backend::Remote(remote) => remote.report(record, status, result),
        }
    }

    /// Whether a rule may read a result. If not, writing one for [`Gate::report`] is wasted work.
    pub fn may_read_results(&self) -> bool {
        match &self.0 {
            Backend::Local(local) => local.bundle.reads_history(),
            Backend::Remote(_) => true,
        }
    }

    /// Adds a request with a `session` to that history, unjudged. Gives the number of its record.
    pub fn event(&self, event: &Written) -> Result<u64, Error> {
        let request = request_of(event).map_err(Error::invalid)?;
        match &self.0 {
            Backend::Local(local) => local.event(&request),
            Backend::Remote(remote) => remote.event(event.as_deref().unwrap_or_default()),
        }
    }

    /// The calls that wait for an answer, the oldest first. They are those of all agents in the store.
    pub fn approvals(&self) -> Result<Vec<Approval>, Error> {
        let mut newest_first = match &self.0 {
            Backend::Local(local) => local.approvals()?,
            Backend::Remote(remote) => remote.approvals()?,
        };
        newest_first.reverse();
        Ok(newest_first)
    }

    /// One held call, in any state.
    pub fn approval(&self, id: &str) -> Result<Approval, Error> {
        self.approval_within(id, Duration::ZERO)
    }

    /// Answers a held call. Only a service with tokens knows `by` without being told.
    pub fn answer(
        &self,
        id: &str,
        answer: Answer,
        by: Option<&str>,
        because: Option<&str>,
    ) -> Result<Approval, Error> {
        match &self.0 {
            Backend::Local(local) => local.answer(id, answer, by, because),
            Backend::Remote(remote) => remote.answer(id, answer, by, because),
        }
    }

    /// Gives a held call once it is no longer pending, or else as it is after `timeout`. Nothing interrupts this, so
    /// a caller that can be cancelled waits a second at a time.
    pub fn wait(&self, id: &str, timeout: Duration) -> Result<Approval, Error> {
        let start = Instant::now();
        let time_left = || timeout.saturating_sub(start.elapsed());
        let mut approval = self.approval_within(id, timeout)?;
        while approval.state == ApprovalState::Pending && !time_left().is_zero() {
            std::thread::sleep(POLL_PERIOD.min(time_left()));
            approval = self.approval_within(id, time_left())?;
        }
        Ok(approval)
    }

    /// A service keeps the request open for up to `wait`, until there is an answer.
    fn approval_within(&self, id: &str, wait: Duration) -> Result<Approval, Error> {
        match &self.0 {
            Backend::Local(local) => local.approval(id),
            Backend::Remote(remote) => remote.approval(id, wait),
        }
    }
}
