//! Verdicts, which are true only when they permit.

use std::sync::Arc;

use ddic_engine::{Bundle, Decision, Request};
use meld_json::{Error, ExplainedPlan, Json, read_request};
use pyo3::prelude::*;
use serde_json::value::RawValue;

use crate::to_python;
use crate::value::Written;

/// It keeps its request, so that an explanation costs nothing until it is asked for.
#[pyclass(frozen, module = "meld_rules")]
pub(crate) struct Verdict {
    verdict: ddic_engine::Verdict,
    bundle: Arc<Bundle>,
    request: Written,
}

pub(crate) fn request_of(written: &Written) -> Result<Request<'_>, Error> {
    read_request(written.as_ref().map_err(Error::clone)?).map_err(without_place)
}

/// The caller never saw the JSON, so a place in it would only puzzle.
pub(crate) fn without_place(error: Error) -> Error {
    error.to_string().rsplit_once(" at line 1 column ").map_or(error, |(cause, _)| Error::new(cause))
}

impl Verdict {
    pub(crate) fn new(bundle: &Arc<Bundle>, request: Written) -> Verdict {
        let verdict =
            request_of(&request).map_or(ddic_engine::Verdict::INVALID_REQUEST, |it| bundle.decide(&it));
        Verdict { verdict, bundle: bundle.clone(), request }
    }
}

#[pymethods]
impl Verdict {
    fn __bool__(&self) -> bool {
        self.verdict.is_permitted()
    }

    #[getter]
    fn decision(&self) -> &'static str {
        self.verdict.decision().as_str()
    }

    #[getter]
    fn reason(&self) -> &'static str {
        self.verdict.reason().as_str()
    }

    #[getter]
    fn obligatory(&self) -> bool {
        self.verdict.is_obligatory()
    }

    #[getter]
    fn needs(&self) -> Vec<(String, String)> {
        let needs =
            request_of(&self.request).map(|request| self.bundle.explain(&request).needs).unwrap_or_default();
        needs.into_iter().map(|need| (need.table, need.key)).collect()
    }

    fn explain(&self) -> String {
        match request_of(&self.request) {
            Ok(request) => self.bundle.explain(&request).describe(&request),
            Err(error) => format!("{}\n  {error}", self.verdict),
        }
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match request_of(&self.request) {
            Ok(request) => to_python(py, &Json(&self.bundle.explain(&request))),
            Err(error) => to_python(py, &Json(&error)),
        }
    }

    fn __str__(&self) -> String {
        self.verdict.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<Verdict {}>", self.verdict)
    }
}

#[pyclass(frozen, module = "meld_rules")]
pub(crate) struct PlanVerdict {
    decision: Decision,
    json: Box<RawValue>,
}

impl PlanVerdict {
    pub(crate) fn new(plan: &ExplainedPlan<'_>) -> PyResult<PlanVerdict> {
        let json = serde_json::value::to_raw_value(plan).map_err(std::io::Error::from)?;
        Ok(PlanVerdict { decision: plan.verdict.decision, json })
    }
}

#[pymethods]
impl PlanVerdict {
    fn __bool__(&self) -> bool {
        self.decision == Decision::Permitted
    }

    #[getter]
    fn decision(&self) -> &'static str {
        self.decision.as_str()
    }

    #[getter]
    fn violations<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.to_dict(py)?.get_item("violations")
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.json)
    }

    fn __repr__(&self) -> String {
        format!("<PlanVerdict {}>", self.decision)
    }
}
