//! Loading rules, and asking them.

use std::path::PathBuf;

use ddic_engine::{Decision, Reason};
use meld_bindings::{PlanVerdict, Verdict};
use napi::Result;
use napi::bindgen_prelude::Uint8Array;
use napi_derive::napi;

use crate::{Json, thrown, written};

/// Compiled rules.
#[napi]
pub struct Rules {
    pub(crate) inner: meld_bindings::Rules,
}

fn paths_of(names: Vec<String>) -> Vec<PathBuf> {
    names.into_iter().map(PathBuf::from).collect()
}

/// The names of the reasons, in the order that [`Rules::decide`] numbers them.
#[napi]
pub fn reasons() -> Vec<&'static str> {
    Reason::ALL.iter().map(|reason| reason.as_str()).collect()
}

#[napi]
impl Rules {
    /// From files, folders, a `meld.toml` or a bundle.
    #[napi(factory, catch_unwind)]
    pub fn load(paths: Vec<String>, trust: Vec<String>) -> Result<Rules> {
        let inner = meld_bindings::Rules::load(&paths_of(paths), &paths_of(trust)).map_err(thrown)?;
        Ok(Rules { inner })
    }

    /// From the text of one file.
    #[napi(factory, catch_unwind)]
    pub fn from_text(text: String, name: String) -> Result<Rules> {
        Ok(Rules { inner: meld_bindings::Rules::from_text(&text, &name).map_err(thrown)? })
    }

    /// From a bundle.
    #[napi(factory, catch_unwind)]
    pub fn from_bytes(bundle: Uint8Array, trust: Vec<String>) -> Result<Rules> {
        let inner = meld_bindings::Rules::from_bytes(bundle.to_vec(), &paths_of(trust)).map_err(thrown)?;
        Ok(Rules { inner })
    }

    /// The bundle.
    #[napi]
    pub fn to_bytes(&self) -> Uint8Array {
        Uint8Array::new(self.inner.policy.bundle.as_bytes().to_vec())
    }

    /// The bundle's digest.
    #[napi]
    pub fn digest(&self) -> String {
        self.inner.policy.bundle.digest()
    }

    /// The compiler's warnings.
    #[napi]
    pub fn warnings(&self) -> Vec<String> {
        self.inner.warnings.clone()
    }

    /// What an operator should know when a guard starts on these rules.
    #[napi]
    pub fn guard_notice(&self) -> Option<String> {
        self.inner.guard_notice()
    }

    /// The verdict as one number, which needs no allocation: two bits for the decision, one for whether the action
    /// is obligatory, and then the reason.
    #[napi(catch_unwind)]
    pub fn decide(&self, request: String) -> u32 {
        let verdict = match meld_json::read_request(request.as_bytes()) {
            Ok(request) => self.inner.policy.bundle.decide(&request),
            Err(_) => ddic_engine::Verdict::INVALID_REQUEST,
        };
        let decision = match verdict.decision() {
            Decision::Undecidable => 0,
            Decision::Forbidden => 1,
            Decision::Permitted => 2,
        };
        let reason = Reason::ALL.iter().take_while(|&&reason| reason != verdict.reason()).count();
        decision | u32::from(verdict.is_obligatory()) << 2 | (reason as u32) << 3
    }

    /// The explanation in words.
    #[napi(catch_unwind)]
    pub fn explain(&self, request: Json) -> String {
        Verdict::new(&self.inner.policy.bundle, written(request)).explain()
    }

    /// The explanation as JSON.
    #[napi(catch_unwind)]
    pub fn explain_as_json(&self, request: Json) -> Result<String> {
        Verdict::new(&self.inner.policy.bundle, written(request)).to_json().map_err(thrown)
    }

    /// A plan's verdict as JSON.
    #[napi(catch_unwind)]
    pub fn decide_plan(&self, plan: Json) -> Result<String> {
        Ok(PlanVerdict::new(&self.inner.policy.bundle, &written(plan)).map_err(thrown)?.json)
    }
}
