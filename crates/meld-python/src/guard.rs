//! The guard, for the class `Guard` in Python.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use ddic_engine::{Bundle, Request, Status, Value};
use meld_guard::{Assessment, Call, ErrorKind, Guard, Source, Store, StoreAccess};
use pyo3::exceptions::{PyException, PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::rules::Rules;
use crate::to_python;
use crate::value::{Written, write};
use crate::verdict::{request_of, without_place};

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

    /// `agent` and `action` are for the record of a request that cannot be read. `lookups` has a function of a key and
    /// the seconds that are left, for each table.
    fn judge(
        &self,
        agent: &str,
        action: &str,
        request: &Bound<'_, PyAny>,
        lookups: Vec<(String, Py<PyAny>)>,
    ) -> PyResult<Judgement> {
        let (written, interruption) = (write(request)?, Arc::new(Mutex::new(None)));
        let sources: Vec<(String, Source)> =
            lookups.into_iter().map(|(table, fetch)| (table, source(fetch, interruption.clone()))).collect();
        let judgement = request.py().detach(|| match request_of(&written) {
            Ok(request) => {
                let call = Call::of(&self.bundle, request.into_owned());
                let call = call.bind_json(written.as_deref().unwrap_or_default()).task(&self.task);
                let mut settings = lock(&self.guard).settings_for(&self.bundle);
                sources.iter().for_each(|(table, source)| settings.sources.insert(table, source.clone()));
                meld_guard::judge(call, &settings, SystemTime::now(), &mut Shared(&self.guard))
            }
            Err(error) => {
                lock(&self.guard).refuse(&Request::new(agent, action), &error.to_string(), SystemTime::now())
            }
        });
        lock(&interruption).take().map_or(Ok(Judgement(judgement)), Err)
    }

    /// `result` is empty if that is not known. One that cannot be read is unknown too.
    fn report(
        &self,
        py: Python<'_>,
        record: u64,
        status: &str,
        result: Vec<Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        let status = Status::named(status);
        let status =
            status.ok_or_else(|| PyValueError::new_err("the status must be `ok`, `failed` or `unknown`"))?;
        let written = result.first().filter(|_| self.bundle.reads_history()).map(write).transpose()?;
        py.detach(|| {
            let result = written.as_ref().and_then(|written| value_of(written).ok());
            lock(&self.guard)
                .report(&self.bundle, record, status, result, SystemTime::now())
                .map_err(store_error)
        })
    }

    fn event(&self, event: &Bound<'_, PyAny>) -> PyResult<u64> {
        let written = write(event)?;
        let request = request_of(&written).map_err(|error| PyValueError::new_err(error.to_string()))?;
        event.py().detach(|| {
            lock(&self.guard).event(&self.bundle, &request, SystemTime::now()).map_err(store_error)
        })
    }
}

/// A panic leaves no transaction open, so the guard is still sound.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn store_error(error: meld_guard::Error) -> PyErr {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::Settled | ErrorKind::InvalidEvent => {
            PyValueError::new_err(error.to_string())
        }
        _ => PyOSError::new_err(error.to_string()),
    }
}

fn value_of(written: &Written) -> Result<Value<'_>, meld_json::Error> {
    meld_json::read_value(written.as_ref().map_err(Clone::clone)?).map_err(without_place)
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

/// Holds the guard only while the store is used, so that a slow lookup delays no other thread.
struct Shared<'a>(&'a Mutex<Guard>);

impl StoreAccess for Shared<'_> {
    fn with_store<T>(&mut self, work: impl FnOnce(&mut Store) -> T) -> T {
        work(lock(self.0).store())
    }

    fn admit(&mut self, call: Assessment, now: SystemTime) -> meld_guard::Judgement {
        lock(self.0).admit(call, now)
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
