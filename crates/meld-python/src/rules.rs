//! Loading rules, and asking them.

use std::path::PathBuf;

use meld_bindings::Error;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::value::{write_fields, write_request};
use crate::verdict::{PlanVerdict, Verdict};
use crate::{exception, warn};

#[pyclass(frozen, module = "meld_rules")]
pub(crate) struct Rules(pub(crate) meld_bindings::Rules);

impl Rules {
    fn new(
        py: Python<'_>,
        load: impl FnOnce() -> Result<meld_bindings::Rules, Error> + Send,
    ) -> PyResult<Rules> {
        let rules = py.detach(load).map_err(exception)?;
        rules.warnings.iter().try_for_each(|warning| warn(py, warning, 1))?;
        Ok(Rules(rules))
    }

    fn verdict(&self, request: meld_bindings::Written) -> Verdict {
        Verdict(meld_bindings::Verdict::new(&self.0.policy.bundle, request))
    }
}

#[pymethods]
impl Rules {
    #[staticmethod]
    #[pyo3(signature = (*paths, trust = Vec::new()))]
    fn load(py: Python<'_>, paths: Vec<PathBuf>, trust: Vec<PathBuf>) -> PyResult<Rules> {
        Rules::new(py, || meld_bindings::Rules::load(&paths, &trust))
    }

    #[staticmethod]
    #[pyo3(signature = (text, name = "rules.meld"))]
    fn from_text(py: Python<'_>, text: &str, name: &str) -> PyResult<Rules> {
        Rules::new(py, || meld_bindings::Rules::from_text(text, name))
    }

    #[staticmethod]
    #[pyo3(signature = (bundle, *, trust = Vec::new()))]
    fn from_bytes(py: Python<'_>, bundle: &[u8], trust: Vec<PathBuf>) -> PyResult<Rules> {
        Rules::new(py, || meld_bindings::Rules::from_bytes(bundle.to_vec(), &trust))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.0.policy.bundle.as_bytes())
    }

    #[getter]
    fn digest(&self) -> String {
        self.0.policy.bundle.digest()
    }

    #[pyo3(signature = (agent, action, args = None, *, roles = None, context = None, time = None, session = None, history = None, lookups = None))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn decide<'py>(
        &self,
        agent: &Bound<'py, PyAny>,
        action: &Bound<'py, PyAny>,
        args: Option<&Bound<'py, PyAny>>,
        roles: Option<&Bound<'py, PyAny>>,
        context: Option<&Bound<'py, PyAny>>,
        time: Option<&Bound<'py, PyAny>>,
        session: Option<&Bound<'py, PyAny>>,
        history: Option<&Bound<'py, PyAny>>,
        lookups: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Verdict> {
        let fields = [
            ("agent", Some(agent)),
            ("action", Some(action)),
            ("args", args),
            ("roles", roles),
            ("context", context),
            ("time", time),
            ("session", session),
            ("history", history),
            ("lookups", lookups),
        ];
        Ok(self.verdict(write_fields(agent.py(), &fields)?))
    }

    fn decide_batch(&self, requests: &Bound<'_, PyAny>) -> PyResult<Vec<Verdict>> {
        requests.try_iter()?.map(|request| Ok(self.verdict(write_request(&request?)?))).collect()
    }

    #[pyo3(signature = (steps, *, initial_state = None))]
    fn decide_plan<'py>(
        &self,
        steps: &Bound<'py, PyAny>,
        initial_state: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<PlanVerdict> {
        let plan = write_fields(steps.py(), &[("steps", Some(steps)), ("initial_state", initial_state)])?;
        meld_bindings::PlanVerdict::new(&self.0.policy.bundle, &plan).map(PlanVerdict).map_err(exception)
    }

    fn __repr__(&self) -> String {
        format!("<Rules {}>", self.0.policy.bundle.digest())
    }
}
