//! `meld_rules._native`. `python/meld_rules/_native.pyi` documents it.

mod guard;
mod rules;
mod settings;
mod value;
mod verdict;

use meld_bindings::Error;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(meld_rules._errors, CompileError);
pyo3::import_exception!(meld_rules._errors, LoadError);

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::guard::{Gate, Judgement};
    #[pymodule_export]
    use super::rules::Rules;
    #[pymodule_export]
    use super::settings::merge_settings;
    #[pymodule_export]
    use super::verdict::{PlanVerdict, Verdict};
}

/// JSON as Python's lists and dictionaries.
fn loads<'py>(py: Python<'py>, json: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1("loads", (json,))
}

fn to_python<'py>(py: Python<'py>, value: &impl serde::Serialize) -> PyResult<Bound<'py, PyAny>> {
    loads(py, &meld_json::to_string(value)?)
}

fn exception(error: Error) -> PyErr {
    match error {
        Error::Compile { message, diagnostics } => Python::attach(|py| match loads(py, &diagnostics) {
            Ok(diagnostics) => CompileError::new_err((message, diagnostics.unbind())),
            Err(error) => error,
        }),
        Error::Load(message) => LoadError::new_err(message),
        Error::Invalid(message) => PyValueError::new_err(message),
        Error::Unavailable(message) => PyOSError::new_err(message),
    }
}

/// Tells of what may be a slip, where the program called from `depth` frames up.
fn warn(py: Python<'_>, warning: &str, depth: u8) -> PyResult<()> {
    py.import("warnings")?.call_method1("warn", (warning, py.None(), depth)).map(drop)
}
