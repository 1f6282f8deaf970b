//! The guard, for the class `Guard` in Python.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ddic_engine::Value;
use meld_bindings::{Attempt, value_of};
use meld_guard::{Answer, Source};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;

use crate::rules::Rules;
use crate::value::{write, write_request};
use crate::{exception, to_python, warn};

#[pyclass(frozen, module = "meld_rules._native")]
pub(crate) struct Gate {
    inner: meld_bindings::Gate,
    is_for_customers: bool,
}

#[pymethods]
impl Gate {
    #[staticmethod]
    fn open(py: Python<'_>, rules: &Rules, store: Option<PathBuf>, is_for_customers: bool) -> PyResult<Gate> {
        if let Some(notice) = rules.0.guard_notice() {
            warn(py, &notice, 1)?;
        }
        let inner = meld_bindings::Gate::open(&rules.0, store)
            .map_err(|_| PyValueError::new_err("rules that come from no file need `store=`"))?;
        Ok(Gate { inner, is_for_customers })
    }

    #[staticmethod]
    fn connect(url: &str, token: Option<&str>, timeout: f64, is_for_customers: bool) -> PyResult<Gate> {
        let inner = meld_bindings::Gate::connect(url, token, duration(timeout)?).map_err(exception)?;
        Ok(Gate { inner, is_for_customers })
    }

    /// `agent` and `action` are for the record of a request that cannot be read. `lookups` has a function of a key and
    /// the seconds that are left, for each table.
    fn judge(
        &self,
        agent: &str,
        action: &str,
        request: &Bound<'_, PyAny>,
        lookups: Vec<(String, Py<PyAny>)>,
        is_dry_run: bool,
    ) -> PyResult<Judgement> {
        let (written, interruption) = (write_request(request)?, Arc::new(Mutex::new(None)));
        let lookups =
            lookups.into_iter().map(|(table, fetch)| (table, source(fetch, interruption.clone()))).collect();
        let attempt = Attempt { agent, action, request: &written, lookups, is_dry_run };
        let inner = request.py().detach(|| self.inner.judge(attempt));
        lock(&interruption)
            .take()
            .map_or(Ok(Judgement { inner, is_for_customers: self.is_for_customers }), Err)
    }

    /// `result` is empty if that is not known.
    fn report(
        &self,
        py: Python<'_>,
        record: u64,
        status: &str,
        result: Vec<Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        let written = result.first().filter(|_| self.inner.may_read_results()).map(write).transpose()?;
        py.detach(|| self.inner.report(record, status, written.as_ref())).map_err(exception)
    }

    fn event(&self, event: &Bound<'_, PyAny>) -> PyResult<u64> {
        let written = write_request(event)?;
        event.py().detach(|| self.inner.event(&written)).map_err(exception)
    }

    fn approvals<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &py.detach(|| self.inner.approvals()).map_err(exception)?)
    }

    fn wait<'py>(&self, py: Python<'py>, id: &str, seconds: f64) -> PyResult<Bound<'py, PyAny>> {
        let timeout = duration(seconds)?;
        to_python(py, &py.detach(|| self.inner.wait(id, timeout)).map_err(exception)?)
    }

    fn answer<'py>(
        &self,
        py: Python<'py>,
        id: &str,
        approves: bool,
        by: Option<&str>,
        because: Option<&str>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let answer = if approves { Answer::Approve } else { Answer::Deny };
        to_python(py, &py.detach(|| self.inner.answer(id, answer, by, because)).map_err(exception)?)
    }
}

fn duration(seconds: f64) -> PyResult<Duration> {
    // A clock cannot add every duration.
    const MAX_SECONDS: f64 = 365.0 * 86_400.0;
    if !(0.0..=MAX_SECONDS).contains(&seconds) {
        return Err(PyValueError::new_err("`timeout` must be in seconds, from 0 to a year"));
    }
    Ok(Duration::from_secs_f64(seconds))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What is meant to end the program is left in `interruption`. Of other errors the model sees only the class.
fn source(fetch: Py<PyAny>, interruption: Arc<Mutex<Option<PyErr>>>) -> Source {
    Arc::new(move |key: &str, time_left: Duration| {
        let written = Python::attach(|py| {
            fetch.bind(py).call1((key, time_left.as_secs_f64())).and_then(|record| write(&record)).map_err(
                |error| {
                    let class = error.get_type(py).name().map(|name| name.to_string()).unwrap_or_default();
                    if !error.is_instance_of::<PyException>(py) {
                        *lock(&interruption) = Some(error);
                    }
                    format!("its function raised `{class}`")
                },
            )
        })?;
        value_of(&written)
            .map(Value::into_owned)
            .map_err(|_| "its function gave what the rules cannot read".to_owned())
    })
}

#[pyclass(frozen, module = "meld_rules")]
pub(crate) struct Judgement {
    inner: meld_guard::Judgement,
    is_for_customers: bool,
}

#[pymethods]
impl Judgement {
    fn __bool__(&self) -> bool {
        self.inner.is_allowed()
    }

    #[getter]
    fn outcome(&self) -> &'static str {
        self.inner.outcome.as_str()
    }

    #[getter]
    fn findings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.inner.findings)
    }

    #[getter]
    fn approval(&self) -> Option<&str> {
        self.inner.approval.as_deref()
    }

    #[getter]
    fn link(&self) -> Option<&str> {
        self.inner.link.as_deref()
    }

    #[getter]
    fn record(&self) -> Option<u64> {
        self.inner.record
    }

    fn __str__(&self) -> String {
        if self.is_for_customers { self.inner.for_customers() } else { self.inner.to_string() }
    }

    fn __repr__(&self) -> String {
        format!("<Judgement {}>", self.inner.outcome.as_str())
    }
}
