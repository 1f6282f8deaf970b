//! A guard in this process.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use ddic_engine::{Bundle, Request, Status};
use meld_guard::{Answer, Approval, Assessment, Call, Guard, Judgement, Store, StoreAccess};
use meld_runtime::Policy;

use crate::{Attempt, Error, Written, request_of, value_of};

pub(crate) struct Local {
    pub(crate) bundle: Arc<Bundle>,
    guard: Mutex<Guard>,
    /// What the style gate counts denials under, for a call whose context names no task.
    task: String,
}

impl Local {
    pub(crate) fn new(policy: &Policy, store: PathBuf) -> Local {
        let task = format!("{} {:?}", std::process::id(), SystemTime::now());
        Local { bundle: policy.bundle.clone(), guard: policy.guard(Store::new(store)).into(), task }
    }

    /// A panic leaves no transaction open, so the guard is still sound.
    fn guard(&self) -> MutexGuard<'_, Guard> {
        self.guard.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn judge(&self, attempt: Attempt<'_>) -> Judgement {
        let request = match request_of(attempt.request) {
            Ok(request) => request.into_owned(),
            Err(error) if attempt.is_dry_run => return Judgement::unreadable(&error.to_string()),
            Err(error) => {
                let known = Request::new(attempt.agent, attempt.action);
                return self.guard().refuse(&known, &error.to_string(), SystemTime::now());
            }
        };
        let call = Call::of(&self.bundle, request).task(&self.task).omit_unread_context(true);
        let call = call.bind_json(attempt.request.as_deref().unwrap_or_default());
        let mut settings = self.guard().settings_for(&self.bundle);
        attempt.lookups.into_iter().for_each(|(table, source)| settings.sources.insert(&table, source));
        if attempt.is_dry_run {
            meld_guard::dry_run(call, &settings, SystemTime::now(), &mut Shared(self))
        } else {
            meld_guard::judge(call, &settings, SystemTime::now(), &mut Shared(self))
        }
    }

    pub(crate) fn report(&self, record: u64, status: Status, result: Option<&Written>) -> Result<(), Error> {
        let result = result.and_then(|written| value_of(written).ok());
        Ok(self.guard().report(&self.bundle, record, status, result, SystemTime::now())?)
    }

    pub(crate) fn event(&self, event: &Request<'_>) -> Result<u64, Error> {
        Ok(self.guard().event(&self.bundle, event, SystemTime::now())?)
    }

    pub(crate) fn approvals(&self) -> Result<Vec<Approval>, Error> {
        let mut waiting = Vec::new();
        // A long queue must not delay the calls of other threads.
        let mut store = self.guard().store().duplicate();
        store.approvals_before(u64::MAX, true, SystemTime::now(), |approval| {
            waiting.push(approval);
            ControlFlow::Continue(())
        })?;
        Ok(waiting)
    }

    pub(crate) fn approval(&self, id: &str) -> Result<Approval, Error> {
        Ok(self.guard().store().approval(id, SystemTime::now())?)
    }

    pub(crate) fn answer(
        &self,
        id: &str,
        answer: Answer,
        by: Option<&str>,
        because: Option<&str>,
    ) -> Result<Approval, Error> {
        let by = by.filter(|by| !by.trim().is_empty());
        let by = by.ok_or_else(|| Error::invalid("`by` must say who answers"))?;
        Ok(self.guard().store().answer(id, answer, by, because, SystemTime::now())?)
    }
}

/// Holds the guard only while the store is used, so that a slow lookup delays no other thread.
struct Shared<'a>(&'a Local);

impl StoreAccess for Shared<'_> {
    fn with_store<T>(&mut self, work: impl FnOnce(&mut Store) -> T) -> T {
        work(self.0.guard().store())
    }

    fn admit(&mut self, call: Assessment, now: SystemTime) -> Judgement {
        self.0.guard().admit(call, now)
    }
}
