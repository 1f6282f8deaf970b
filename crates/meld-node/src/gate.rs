//! The guard, for the class `Guard` in TypeScript.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use meld_bindings::{Attempt, Error};
use meld_guard::{Answer, Judgement};
use napi::bindgen_prelude::Object;
use napi::{Env, Result};
use napi_derive::napi;
use serde::Serialize;

use crate::lookup::{Fetch, source};
use crate::rules::Rules;
use crate::{Json, thrown, written};

/// A guard in this process, or behind a service. Each method that may wait gives a promise of JSON.
#[napi]
pub struct Gate {
    inner: Arc<meld_bindings::Gate>,
}

/// What [`Gate::judge`] needs beside the request.
#[napi(object)]
pub struct Judging {
    /// For the record of a request that cannot be read.
    pub agent: String,
    /// Likewise.
    pub action: String,
    /// The tables that have a function.
    pub tables: Vec<String>,
    /// Nothing is counted, held or recorded.
    pub is_dry_run: bool,
}

#[derive(Serialize)]
struct Worded {
    #[serde(flatten)]
    judgement: Judgement,
    for_developers: String,
    for_customers: String,
}

#[napi]
impl Gate {
    /// A guard in this process.
    #[napi(factory, catch_unwind)]
    pub fn open(rules: &Rules, store: Option<String>) -> Result<Gate> {
        let gate = meld_bindings::Gate::open(&rules.inner, store.map(PathBuf::from)).map_err(thrown)?;
        Ok(Gate { inner: gate.into() })
    }

    /// The guard of a service.
    #[napi(factory, catch_unwind)]
    pub fn connect(url: String, token: Option<String>, timeout_ms: u32) -> Result<Gate> {
        let timeout = Duration::from_millis(timeout_ms.into());
        let gate = meld_bindings::Gate::connect(&url, token.as_deref(), timeout);
        Ok(Gate { inner: gate.map_err(thrown)?.into() })
    }

    /// Judges a call.
    #[napi]
    pub fn judge<'env>(
        &self,
        env: &'env Env,
        request: Json,
        judging: Judging,
        fetch: Option<Fetch>,
    ) -> Result<Object<'env>> {
        let Judging { agent, action, tables, is_dry_run } = judging;
        let mut lookups = Vec::new();
        if let Some(fetch) = fetch.map(Arc::new) {
            lookups.extend(tables.into_iter().map(|table| (table.clone(), source(table, fetch.clone()))));
        }
        self.spawn(env, move |gate| {
            let request = &written(request);
            let judgement =
                gate.judge(Attempt { agent: &agent, action: &action, request, lookups, is_dry_run });
            let (for_developers, for_customers) = (judgement.to_string(), judgement.for_customers());
            Ok(Worded { judgement, for_developers, for_customers })
        })
    }

    /// Whether a rule may read a result.
    #[napi]
    pub fn may_read_results(&self) -> bool {
        self.inner.may_read_results()
    }

    /// Says how a call ended.
    #[napi]
    pub fn report<'env>(
        &self,
        env: &'env Env,
        record: i64,
        status: String,
        result: Option<Json>,
    ) -> Result<Object<'env>> {
        self.spawn(env, move |gate| {
            let record =
                u64::try_from(record).map_err(|_| Error::Invalid("there is no such record".into()))?;
            gate.report(record, &status, result.map(written).as_ref())
        })
    }

    /// Adds to a session's history.
    #[napi]
    pub fn event<'env>(&self, env: &'env Env, event: Json) -> Result<Object<'env>> {
        self.spawn(env, move |gate| gate.event(&written(event)))
    }

    /// The calls that wait for an answer.
    #[napi]
    pub fn approvals<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        self.spawn(env, meld_bindings::Gate::approvals)
    }

    /// One held call, in any state.
    #[napi]
    pub fn approval<'env>(&self, env: &'env Env, id: String) -> Result<Object<'env>> {
        self.spawn(env, move |gate| gate.approval(&id))
    }

    /// Answers a held call.
    #[napi]
    pub fn answer<'env>(
        &self,
        env: &'env Env,
        id: String,
        is_approved: bool,
        by: Option<String>,
        because: Option<String>,
    ) -> Result<Object<'env>> {
        let answer = if is_approved { Answer::Approve } else { Answer::Deny };
        self.spawn(env, move |gate| gate.answer(&id, answer, by.as_deref(), because.as_deref()))
    }
}

impl Gate {
    /// Runs `work` on a thread of its own. libuv has four, and a lookup that reads a file or resolves a name needs
    /// one of them, so calls that wait for lookups there could leave none. `lib/backend.ts` bounds how many start.
    fn spawn<'env, T: Serialize>(
        &self,
        env: &'env Env,
        work: impl FnOnce(&meld_bindings::Gate) -> std::result::Result<T, Error> + Send + 'static,
    ) -> Result<Object<'env>> {
        let (deferred, promise) = env.create_deferred()?;
        let gate = self.inner.clone();
        let run = move || {
            let json = catch_unwind(AssertUnwindSafe(|| {
                meld_json::to_string(&work(&gate)?).map_err(|error| Error::Unavailable(error.to_string()))
            }));
            let json = json.unwrap_or_else(|_| Err(Error::Unavailable("the guard has a fault".to_owned())));
            deferred.resolve(move |_| json.map_err(thrown));
        };
        let started = std::thread::Builder::new().name("meld".to_owned()).spawn(run);
        started.map_err(|error| thrown(Error::Unavailable(format!("no thread can be started: {error}"))))?;
        Ok(promise)
    }
}
