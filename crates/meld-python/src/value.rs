//! Python's values as JSON, so that one reader holds every request to the same rules and limits.

use std::io::Write;

use meld_json::{Error, MAX_BYTES, MAX_DEPTH};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};

/// JSON, or why a value has none.
pub(crate) type Written = Result<Vec<u8>, Error>;

/// Writes a map of those `fields` that have a value. What Python raises on the way makes the request invalid,
/// unless it is meant to end the program.
pub(crate) fn write_fields<'py>(
    py: Python<'py>,
    fields: &[(&str, Option<&Bound<'py, PyAny>>)],
) -> PyResult<Written> {
    written(py, |writer| {
        writer.0.push(b'{');
        for (key, value) in fields.iter().filter_map(|&(key, value)| Some((key, value?))) {
            writer.entry(key, value, 1)?;
        }
        writer.close(b'}');
        Ok(())
    })
}

pub(crate) fn write(value: &Bound<'_, PyAny>) -> PyResult<Written> {
    written(value.py(), |writer| writer.value(value, 0))
}

fn written(py: Python<'_>, write: impl FnOnce(&mut Writer) -> PyResult<()>) -> PyResult<Written> {
    let mut writer = Writer(Vec::with_capacity(256));
    match write(&mut writer) {
        Ok(()) => Ok(Ok(writer.0)),
        Err(error) if error.is_instance_of::<PyException>(py) => {
            Ok(Err(Error::new(error.value(py).to_string())))
        }
        Err(error) => Err(error),
    }
}

fn invalid(message: impl ToString) -> PyErr {
    pyo3::exceptions::PyValueError::new_err(message.to_string())
}

struct Writer(Vec<u8>);

impl Writer {
    fn text(&mut self, text: &str) -> PyResult<()> {
        if text.len() > MAX_BYTES {
            return Err(invalid(Error::too_large()));
        }
        serde_json::to_writer(&mut self.0, text).map_err(invalid)
    }

    fn entry(&mut self, key: &str, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<()> {
        self.text(key)?;
        self.0.push(b':');
        self.item(value, depth)
    }

    fn item(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<()> {
        self.value(value, depth)?;
        self.0.push(b',');
        Ok(())
    }

    fn close(&mut self, bracket: u8) {
        self.0.pop_if(|last| *last == b',');
        self.0.push(bracket);
    }

    fn value(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<()> {
        // A list can hold itself, or hold one list many times over.
        if depth > MAX_DEPTH {
            return Err(invalid(format_args!("lists and maps are nested more than {MAX_DEPTH} deep")));
        } else if self.0.len() > MAX_BYTES {
            return Err(invalid(Error::too_large()));
        }
        if let Ok(text) = value.cast::<PyString>() {
            self.text(text.to_str()?)?;
        } else if value.is_none() {
            self.0.extend(b"null");
        } else if let Ok(truth) = value.cast::<PyBool>() {
            write!(self.0, "{}", truth.is_true())?;
        } else if value.is_instance_of::<PyInt>() {
            let integer: i128 = value.extract().map_err(|_| invalid("an integer has over 64 bits"))?;
            write!(self.0, "{integer}")?;
        } else if let Ok(fraction) = value.cast::<PyFloat>() {
            // NaN and the infinities become null, so that no comparison passes on them.
            serde_json::to_writer(&mut self.0, &fraction.value()).map_err(invalid)?;
        } else if value.is_exact_instance_of::<PyList>() || value.is_exact_instance_of::<PyTuple>() {
            self.0.push(b'[');
            value.try_iter()?.try_for_each(|item| self.item(&item?, depth + 1))?;
            self.close(b']');
        } else if let Ok(map) = value.cast_exact::<PyDict>() {
            self.0.push(b'{');
            // A copy of the entries, since Python code that runs below may change the original.
            for entry in map.items() {
                let (key, item): (Bound<'_, PyAny>, Bound<'_, PyAny>) = entry.extract()?;
                let key = key.cast::<PyString>().map_err(|_| invalid("a key must be text"))?;
                self.entry(key.to_str()?, &item, depth + 1)?;
            }
            self.close(b'}');
        } else {
            return self.other(value, depth);
        }
        Ok(())
    }

    fn other(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<()> {
        static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        static PLAIN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let decimal = DECIMAL.import(value.py(), "decimal", "Decimal")?;
        if !value.is_instance(decimal)? {
            let plain = PLAIN.import(value.py(), "meld_rules._values", "plain")?.call1((value,))?;
            return self.value(&plain, depth + 1);
        }
        // The class's own methods, since a subclass could spell itself as any JSON.
        let is_finite = decimal.call_method1("is_finite", (value,))?.is_truthy()?;
        let digits: String = decimal.call_method1("__str__", (value,))?.extract()?;
        self.0.extend(if is_finite { digits.as_bytes() } else { b"null" });
        Ok(())
    }
}
