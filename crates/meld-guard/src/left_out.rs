//! Keeping the context that no rule reads out of the store.

use ddic_engine::{Bundle, ContextReads, Entry, Request, Value};

/// Stands for such a value. Its key stays, so that a reader and a replay know that there was one.
const MARK: &str = "[left out]";

/// A copy of `entries` with only what is read.
pub(crate) fn only_read<'a>(entries: &[Entry<'a>], reads: &ContextReads) -> Vec<Entry<'a>> {
    let keep = |key: &str, value: &Value<'a>| match (reads.field(key), value) {
        (_, Value::Null) => Value::Null,
        (None, _) => MARK.into(),
        (Some(reads), Value::Map(fields)) if !reads.is_whole() => Value::Map(only_read(fields, reads)),
        (Some(_), _) => value.clone(),
    };
    entries.iter().map(|(key, value)| (key.clone(), keep(key, value))).collect()
}

/// Whether these rules would read something that is left out of a recorded request.
pub(crate) fn is_needed(request: &Request<'_>, rules: &Bundle) -> bool {
    let context = request.context_entries();
    reads_mark(context, rules.context_reads()) && reads_mark(context, &rules.context_reads_for(request))
}

fn reads_mark(entries: &[Entry<'_>], reads: &ContextReads) -> bool {
    entries.iter().any(|(key, value)| match (reads.field(key), value) {
        (None, _) => false,
        (Some(reads), Value::Map(fields)) => reads_mark(fields, reads),
        (Some(_), _) => value.as_text() == Some(MARK),
    })
}
