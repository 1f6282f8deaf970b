//! The guard, for the class `Guard` in Python.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use ddic_engine::{Bundle, Request};
use meld_guard::{Call, Guard, Store};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::rules::Rules;
use crate::to_python;
use crate::value::write;
use crate::verdict::request_of;

#[pyclass(frozen, module = "meld_rules._native")]
pub(crate) struct Gate {
    bundle: Arc<Bundle>,
    guard: Mutex<Guard>,
    /// What the style gate counts denials under, for a call whose context names no task.
    task: String,
}

#[pymethods]
impl Gate {
    #[new]
    fn new(py: Python<'_>, rules: &Rules, store: Option<PathBuf>) -> PyResult<Gate> {
        if let Some(notice) = Guard::notice(&rules.policy.bundle) {
            py.import("warnings")?.call_method1("warn", (notice,))?;
        }
        let store = store.or_else(|| rules.store.clone());
        let store =
            store.ok_or_else(|| PyValueError::new_err("rules that come from no file need `store=`"))?;
        let guard = rules.policy.guard(Store::new(store));
        let task = format!("{} {:?}", std::process::id(), SystemTime::now());
        Ok(Gate { bundle: rules.policy.bundle.clone(), guard: Mutex::new(guard), task })
    }

    /// `agent` and `action` are for the record of a request that cannot be read.
    fn judge(&self, agent: &str, action: &str, request: &Bound<'_, PyAny>) -> PyResult<Judgement> {
        let written = write(request)?;
        Ok(Judgement(request.py().detach(|| {
            // A panic leaves no transaction open, so the guard is still sound.
            let mut guard = self.guard.lock().unwrap_or_else(PoisonError::into_inner);
            match request_of(&written) {
                Ok(request) => {
                    let call = Call::of(&self.bundle, request.into_owned())
                        .bind_json(written.as_deref().unwrap_or_default());
                    guard.judge(call.task(&self.task), SystemTime::now())
                }
                Err(error) => {
                    guard.refuse(&Request::new(agent, action), &error.to_string(), SystemTime::now())
                }
            }
        })))
    }
}

#[pyclass(frozen, module = "meld_rules")]
pub(crate) struct Judgement(meld_guard::Judgement);

#[pymethods]
impl Judgement {
    fn __bool__(&self) -> bool {
        self.0.is_allowed()
    }

    #[getter]
    fn outcome(&self) -> &'static str {
        self.0.outcome.as_str()
    }

    #[getter]
    fn findings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.0.findings)
    }

    #[getter]
    fn approval(&self) -> Option<&str> {
        self.0.approval.as_deref()
    }

    #[getter]
    fn record(&self) -> Option<u64> {
        self.0.record
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<Judgement {}>", self.0.outcome.as_str())
    }
}
