//! Verdicts without the guard.

use std::sync::Arc;

use ddic_engine::{Bundle, Decision, Need};
use meld_json::{ExplainedPlan, Json};

use crate::{Error, Written, request_of, without_place};

/// It keeps its request, so that an explanation costs nothing until it is asked for.
pub struct Verdict {
    /// A request that cannot be read is invalid.
    pub verdict: ddic_engine::Verdict,
    bundle: Arc<Bundle>,
    request: Written,
}

impl Verdict {
    /// Decides a request.
    #[inline]
    pub fn new(bundle: &Arc<Bundle>, request: Written) -> Verdict {
        let verdict =
            request_of(&request).map_or(ddic_engine::Verdict::INVALID_REQUEST, |it| bundle.decide(&it));
        Verdict { verdict, bundle: bundle.clone(), request }
    }

    /// The records that the rules asked for, and were not given.
    pub fn needs(&self) -> Vec<Need> {
        request_of(&self.request).map(|request| self.bundle.explain(&request).needs).unwrap_or_default()
    }

    /// The explanation in words.
    pub fn explain(&self) -> String {
        match request_of(&self.request) {
            Ok(request) => self.bundle.explain(&request).describe(&request),
            Err(error) => format!("{}\n  {error}", self.verdict),
        }
    }

    /// The explanation as `meldc decide --json` gives it.
    pub fn to_json(&self) -> Result<String, Error> {
        match request_of(&self.request) {
            Ok(request) => meld_json::to_string(&Json(&self.bundle.explain(&request))),
            Err(error) => meld_json::to_string(&Json(&error)),
        }
        .map_err(Error::invalid)
    }
}

/// What the rules say of a plan.
pub struct PlanVerdict {
    /// For the plan as a whole.
    pub decision: Decision,
    /// The explanation as `meldc plan --json` gives it.
    pub json: String,
}

impl PlanVerdict {
    /// Decides a plan, which has `steps` and may have an `initial_state`.
    pub fn new(bundle: &Bundle, plan: &Written) -> Result<PlanVerdict, Error> {
        let invalid =
            |cause: &dyn ToString| Error::Invalid(format!("the plan is invalid: {}", cause.to_string()));
        let json = plan.as_ref().map_err(|error| invalid(error))?;
        let plan = meld_json::read_plan(json).map_err(|error| invalid(&without_place(error)))?;
        let explained = ExplainedPlan::new(bundle, &plan).map_err(|error| invalid(&error))?;
        let json = meld_json::to_string(&explained).map_err(Error::invalid)?;
        Ok(PlanVerdict { decision: explained.verdict.decision, json })
    }
}
