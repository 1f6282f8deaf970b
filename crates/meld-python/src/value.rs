//! Python's values as JSON, so that one reader holds every request to the same rules and limits.

use std::io::Write;
use std::ops::RangeInclusive;

use ddic_engine::printable;
use meld_bindings::Written;
use meld_json::{Error, MAX_BYTES, MAX_DEPTH};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};

/// The reader takes no others, but could not name the argument.
const INTEGERS: RangeInclusive<i128> = i64::MIN as i128..=u64::MAX as i128;
/// A key may be as long as a request.
const MAX_NAME_CHARS: usize = 64;

/// Writes a map of those `fields` that have a value. What Python raises on the way makes the request invalid,
/// unless it is meant to end the program.
pub(crate) fn write_fields<'py>(
    py: Python<'py>,
    fields: &[(&str, Option<&Bound<'py, PyAny>>)],
) -> PyResult<Written> {
    written(py, Writer::part_of_request, |writer| {
        writer.json.push(b'{');
        for (key, value) in fields.iter().filter_map(|&(key, value)| Some((key, value?))) {
            writer.entry(key, value, 1)?;
        }
        writer.close(b'}');
        Ok(())
    })
}

pub(crate) fn write_request(request: &Bound<'_, PyAny>) -> PyResult<Written> {
    written(request.py(), Writer::part_of_request, |writer| writer.value(request, 0))
}

pub(crate) fn write(value: &Bound<'_, PyAny>) -> PyResult<Written> {
    written(value.py(), |_| None, |writer| writer.value(value, 0))
}

fn written(
    py: Python<'_>,
    failed_part: fn(&Writer) -> Option<String>,
    write: impl FnOnce(&mut Writer) -> PyResult<()>,
) -> PyResult<Written> {
    let mut writer = Writer { json: Vec::with_capacity(256), failed_at: Vec::new() };
    match write(&mut writer) {
        Ok(()) => Ok(Ok(writer.json)),
        Err(error) if error.is_instance_of::<PyException>(py) => {
            let cause = error.value(py);
            Ok(Err(Error::new(match failed_part(&writer) {
                Some(part) => format!("{part} cannot be read: {cause}"),
                None => cause.to_string(),
            })))
        }
        Err(error) => Err(error),
    }
}

fn invalid(message: impl ToString) -> PyErr {
    pyo3::exceptions::PyValueError::new_err(message.to_string())
}

enum Step {
    Key(String),
    Index(usize),
}

struct Writer {
    json: Vec<u8>,
    /// The way to the value that could not be written, from the inside out.
    failed_at: Vec<Step>,
}

impl Writer {
    fn part_of_request(&self) -> Option<String> {
        let [.., part, Step::Key(field)] = self.failed_at.as_slice() else { return None };
        match (field.as_str(), part) {
            ("args", Step::Key(name)) => Some(format!("the argument `{}`", printable(name))),
            ("args", Step::Index(index)) => Some(format!("argument {}", index + 1)),
            ("context", Step::Key(name)) => Some(format!("the context key `{}`", printable(name))),
            _ => None,
        }
    }

    fn text(&mut self, text: &str) -> PyResult<()> {
        if text.len() > MAX_BYTES {
            return Err(invalid(Error::too_large()));
        }
        serde_json::to_writer(&mut self.json, text).map_err(invalid)
    }

    fn entry(&mut self, key: &str, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<()> {
        self.text(key)?;
        self.json.push(b':');
        self.item(value, depth)
            .inspect_err(|_| self.failed_at.push(Step::Key(key.chars().take(MAX_NAME_CHARS).collect())))
    }

    fn item(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<()> {
        self.value(value, depth)?;
        self.json.push(b',');
        Ok(())
    }

    fn close(&mut self, bracket: u8) {
        self.json.pop_if(|last| *last == b',');
        self.json.push(bracket);
    }

    fn value(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<()> {
        // A list can hold itself, or hold one list many times over.
        if depth > MAX_DEPTH {
            return Err(invalid(format_args!("lists and maps are nested more than {MAX_DEPTH} deep")));
        } else if self.json.len() > MAX_BYTES {
            return Err(invalid(Error::too_large()));
        }
        if let Ok(text) = value.cast::<PyString>() {
            self.text(text.to_str()?)?;
        } else if value.is_none() {
            self.json.extend(b"null");
        } else if let Ok(truth) = value.cast::<PyBool>() {
            write!(self.json, "{}", truth.is_true())?;
        } else if value.is_instance_of::<PyInt>() {
            let integer = value.extract().ok().filter(|integer| INTEGERS.contains(integer));
            let integer = integer.ok_or_else(|| invalid("a whole number has over 64 bits"))?;
            write!(self.json, "{integer}")?;
        } else if let Ok(fraction) = value.cast::<PyFloat>() {
            // NaN and the infinities become null, so that no comparison passes on them.
            serde_json::to_writer(&mut self.json, &fraction.value()).map_err(invalid)?;
        } else if value.is_exact_instance_of::<PyList>() || value.is_exact_instance_of::<PyTuple>() {
            self.json.push(b'[');
            for (index, item) in value.try_iter()?.enumerate() {
                self.item(&item?, depth + 1).inspect_err(|_| self.failed_at.push(Step::Index(index)))?;
            }
            self.close(b']');
        } else if let Ok(map) = value.cast_exact::<PyDict>() {
            self.json.push(b'{');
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
        self.json.extend(if is_finite { digits.as_bytes() } else { b"null" });
        Ok(())
    }
}
