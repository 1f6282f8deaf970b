//! Merging settings as the compiler does, so that Python and the rules read one file alike.

use ddic_engine::Value;
use meld_compile::SettingsFiles;
use meld_compile::settings::{Setting, Settings};
use meld_syntax::{Diagnostic, Sources};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::{exception, warn};

/// Each layer is a name and YAML. The first is the base, and the others are overlays.
#[pyfunction]
pub(crate) fn merge_settings<'py>(
    py: Python<'py>,
    layers: Vec<(String, Vec<u8>)>,
) -> PyResult<Bound<'py, PyDict>> {
    let (mut sources, mut files, mut diagnostics) =
        (Sources::default(), SettingsFiles::default(), Vec::new());
    for (name, bytes) in layers {
        match sources.add_bytes(name, bytes) {
            Ok(file) if files.files.is_empty() => files.files.push(file),
            Ok(file) => files.overlays.push(file),
            Err(diagnostic) => diagnostics.push(diagnostic),
        }
    }
    let settings = Settings::merge(&sources, &files, &mut diagnostics);
    // To PyYAML `no` is false, and here it is text, which Python takes for true.
    let is_fatal =
        |diagnostic: &Diagnostic| diagnostic.is_error() || diagnostic.code == "settings-ambiguous-value";
    let (fatal, warnings): (Vec<Diagnostic>, Vec<Diagnostic>) = diagnostics.into_iter().partition(is_fatal);
    if !fatal.is_empty() {
        return Err(exception(meld_bindings::Error::compile(&sources, &fatal)));
    }
    let mut changes = warnings.iter().filter(|warning| warning.code == "settings-changed-kind");
    changes.try_for_each(|warning| warn(py, &warning.render(&sources, false), 3))?;
    dictionary(py, settings.fields())
}

fn dictionary<'py, 'a>(
    py: Python<'py>,
    fields: impl Iterator<Item = (&'a str, &'a Setting)>,
) -> PyResult<Bound<'py, PyDict>> {
    let dictionary = PyDict::new(py);
    for (key, setting) in fields {
        dictionary.set_item(key, object(py, setting)?)?;
    }
    Ok(dictionary)
}

fn object<'py>(py: Python<'py>, setting: &Setting) -> PyResult<Bound<'py, PyAny>> {
    if let Some(fields) = setting.fields() {
        return dictionary(py, fields).map(Bound::into_any);
    } else if let Some(items) = setting.items() {
        let items: Vec<_> = items.iter().map(|item| object(py, item)).collect::<PyResult<_>>()?;
        return PyList::new(py, items).map(Bound::into_any);
    }
    match (setting.as_boolean(), setting.to_value()) {
        (Some(truth), _) => truth.into_bound_py_any(py),
        (_, Value::Number(number)) => match number.to_string().parse::<i128>() {
            Ok(integer) => integer.into_bound_py_any(py),
            Err(_) => number.to_f64().into_bound_py_any(py),
        },
        (_, other) => other.as_text().into_bound_py_any(py),
    }
}
