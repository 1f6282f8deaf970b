//! Verdicts, which are true only when they permit.

use ddic_engine::Decision;
use pyo3::prelude::*;

use crate::{exception, loads};

#[pyclass(frozen, module = "meld_rules")]
pub(crate) struct Verdict(pub(crate) meld_bindings::Verdict);

#[pymethods]
impl Verdict {
    fn __bool__(&self) -> bool {
        self.0.verdict.is_permitted()
    }

    #[getter]
    fn decision(&self) -> &'static str {
        self.0.verdict.decision().as_str()
    }

    #[getter]
    fn reason(&self) -> &'static str {
        self.0.verdict.reason().as_str()
    }

    #[getter]
    fn obligatory(&self) -> bool {
        self.0.verdict.is_obligatory()
    }

    #[getter]
    fn needs(&self) -> Vec<(String, String)> {
        self.0.needs().into_iter().map(|need| (need.table, need.key)).collect()
    }

    fn explain(&self) -> String {
        self.0.explain()
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        loads(py, &self.0.to_json().map_err(exception)?)
    }

    fn __str__(&self) -> String {
        self.0.verdict.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<Verdict {}>", self.0.verdict)
    }
}

#[pyclass(frozen, module = "meld_rules")]
pub(crate) struct PlanVerdict(pub(crate) meld_bindings::PlanVerdict);

#[pymethods]
impl PlanVerdict {
    fn __bool__(&self) -> bool {
        self.0.decision == Decision::Permitted
    }

    #[getter]
    fn decision(&self) -> &'static str {
        self.0.decision.as_str()
    }

    #[getter]
    fn violations<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.to_dict(py)?.get_item("violations")
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        loads(py, &self.0.json)
    }

    fn __repr__(&self) -> String {
        format!("<PlanVerdict {}>", self.0.decision)
    }
}
