//! `meld_rules._native`. `python/meld_rules/_native.pyi` documents it.

mod guard;
mod rules;
mod settings;
mod value;
mod verdict;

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
fn to_python<'py>(py: Python<'py>, value: &impl serde::Serialize) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1("loads", (meld_json::to_string(value)?,))
}

/// The error for rules or settings that have these diagnostics.
fn compile_error(
    py: Python<'_>,
    sources: &meld_syntax::Sources,
    diagnostics: &[meld_syntax::Diagnostic],
) -> PyErr {
    let rendered: Vec<String> =
        diagnostics.iter().map(|diagnostic| diagnostic.render(sources, false)).collect();
    let reports: Vec<_> = diagnostics.iter().map(|diagnostic| diagnostic.report(sources)).collect();
    to_python(py, &reports)
        .map_or_else(|error| error, |reports| CompileError::new_err((rendered.join("\n"), reports.unbind())))
}

/// Tells of what may be a slip, where the program called from `depth` frames up.
fn warn(
    py: Python<'_>,
    sources: &meld_syntax::Sources,
    warning: &meld_syntax::Diagnostic,
    depth: u8,
) -> PyResult<()> {
    py.import("warnings")?.call_method1("warn", (warning.render(sources, false), py.None(), depth)).map(drop)
}
