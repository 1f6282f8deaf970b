//! The five rules in MELD, in a session in memory and through the guard.

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use ddic_engine::{Bundle, CallId, Request, Session, Status};
use meld_guard::{Call, Guard, Store};

use super::{Argument, Limits, Monitor, Step};
use crate::meld::compile_text;

fn rules(Limits { seconds, count, sum }: Limits) -> Result<Bundle> {
    compile_text(&format!(
        "(actionParameter logIn user Text)
         (actionParameter read user Text)
         (actionParameter refund order Text)
         (actionParameter pay amount Number)
         (permittedToDo-WRT Work * *)
         (forbiddenToDo * (read ?user) :when (not (called (logIn ?user))))
         (forbiddenToDo * (refund ?order) :when (called (refund ?order)))
         (forbiddenToDo * push :when (not (called runTests :since edit)))
         (forbiddenToDo * send :when (>= (count (calls send :within {seconds})) {count}))
         (forbiddenToDo * pay
           :when (>= (sum (each (?call (calls pay :within {seconds})) (field ?call args.amount))) {sum}))"
    ))
}

fn request(step: &Step) -> Request<'_> {
    let request = Request::new("bot", step.action);
    match &step.argument {
        Some((name, Argument::Text(text))) => request.named(*name, text),
        Some((name, Argument::Number(number))) => request.named(*name, *number),
        None => request,
    }
}

fn status(step: &Step) -> Status {
    if step.succeeds { Status::Ok } else { Status::Failed }
}

/// The engine's own session, as an embedding program would use it.
pub struct InMemory {
    rules: Bundle,
    session: Session,
    running: Option<CallId>,
}

impl InMemory {
    /// Compiles the rules.
    pub fn new(limits: Limits) -> Result<InMemory> {
        Ok(InMemory { rules: rules(limits)?, session: Session::new("s"), running: None })
    }
}

impl Monitor for InMemory {
    fn restart(&mut self) -> Result<()> {
        self.session = Session::new("s");
        Ok(())
    }

    fn admit(&mut self, step: &Step) -> Result<bool> {
        self.running = self.session.admit(&self.rules, &request(step).time(step.time)).ok();
        Ok(self.running.is_some())
    }

    fn report(&mut self, step: &Step) -> Result<()> {
        let call = self.running.take().context("no call is running")?;
        self.session.report(call, status(step), None);
        Ok(())
    }
}

/// A guard on SQLite, which flushes every commit. All its sessions share one store.
pub struct Guarded {
    rules: Bundle,
    guard: Guard,
    sessions: u64,
    session: String,
    running: Option<u64>,
}

impl Guarded {
    /// Compiles the rules. The store will be in `folder`.
    pub fn new(limits: Limits, folder: &Path) -> Result<Guarded> {
        let guard = Guard::new(Store::new(folder));
        Ok(Guarded { rules: rules(limits)?, guard, sessions: 0, session: "s0".to_owned(), running: None })
    }
}

fn moment(seconds: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.unsigned_abs())
}

impl Monitor for Guarded {
    fn restart(&mut self) -> Result<()> {
        self.sessions += 1;
        self.session = format!("s{}", self.sessions);
        Ok(())
    }

    fn admit(&mut self, step: &Step) -> Result<bool> {
        let request = request(step).session(self.session.as_str());
        let judgement = self.guard.judge(Call::new(&self.rules, &request), moment(step.time));
        // A fault also denies, but leaves no record.
        ensure!(judgement.record.is_some(), "{judgement}");
        self.running = judgement.record;
        Ok(judgement.is_allowed())
    }

    fn report(&mut self, step: &Step) -> Result<()> {
        let record = self.running.take().context("no call is running")?;
        self.guard.report(&self.rules, record, status(step), None, moment(step.time + 1))?;
        Ok(())
    }
}
