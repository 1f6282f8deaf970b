//! Naming the words of a shell command that could not be worked out.

use std::fmt::Write;

use ddic_engine::{Doubt, Quoted, Request, Value};

/// The context key under which a host gives those words, for an effect that has a null.
pub const UNRESOLVED: &str = "unresolved";

/// The words, if the request has them.
pub(crate) fn words<'a>(request: &'a Request<'_>) -> Option<&'a str> {
    request.context_entries().iter().find(|(key, _)| key == UNRESOLVED)?.1.as_text()
}

/// The action with its positional arguments, such as `(read .env)`. The first null is shown as the words that it
/// stands for, as in `(read <"$FILE">)`, and any other as `<?>`.
pub fn spelt(request: &Request<'_>) -> String {
    let mut text = format!("({}", Quoted(request.action()));
    let mut unnamed = words(request);
    for value in request.arguments() {
        text.push(' ');
        match (words(request), value) {
            (Some(_), Value::List(items)) => {
                text.push('(');
                for (position, item) in items.iter().enumerate() {
                    text.extend((position > 0).then_some(' '));
                    write_value(&mut text, item, &mut unnamed);
                }
                text.push(')');
            }
            (Some(_), _) => write_value(&mut text, value, &mut unnamed),
            (None, _) => text += &value.to_string(),
        }
    }
    text + ")"
}

fn write_value(text: &mut String, value: &Value<'_>, unnamed: &mut Option<&str>) {
    let _ = match value {
        Value::Null => write!(text, "<{}>", unnamed.take().unwrap_or("?")),
        _ => write!(text, "{value}"),
    };
}

/// What to say of a doubt that comes from those words.
pub fn doubt_in_words(request: &Request<'_>, doubt: &Doubt<'_>) -> Option<String> {
    words(request).filter(|_| doubt.problem == "is null").map(cannot_work_out)
}

pub(crate) fn cannot_work_out(words: &str) -> String {
    format!("`{words}` cannot be worked out before the command runs")
}
