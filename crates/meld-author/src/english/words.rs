//! Small pieces of English.

use ddic_engine::Value;

pub(super) fn quoted(text: &str) -> String {
    format!("“{}”", text.replace('”', "””"))
}

/// Such as `a, b and c`.
pub(super) fn listed(items: &[String], word: &str) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} {word} {last}", others.join(", ")),
        _ => items.concat(),
    }
}

pub(super) fn bracketed(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

/// For a text that starts with a word of ours, or with a quotation mark.
pub(super) fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map_or_else(String::new, |first| first.to_uppercase().chain(characters).collect())
}

/// `position` is counted from 0.
pub(super) fn ordinal(position: usize) -> String {
    let number = position + 1;
    match (position, number % 100, number % 10) {
        (0, ..) => "first".to_owned(),
        (1, ..) => "second".to_owned(),
        (2, ..) => "third".to_owned(),
        (_, 11..=13, _) | (.., 0 | 4..) => format!("{number}th"),
        (.., 1) => format!("{number}st"),
        (.., 2) => format!("{number}nd"),
        _ => format!("{number}rd"),
    }
}

/// In the largest unit that leaves no rest.
pub(super) fn duration(seconds: u64) -> String {
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    let fitting = units.into_iter().find(|&(length, _)| seconds >= length && seconds.is_multiple_of(length));
    let (length, unit) = fitting.unwrap_or((1, "second"));
    format!("{} {unit}{}", seconds / length, if seconds == length { "" } else { "s" })
}

/// The value of a setting. Its depth is bounded by the reader of settings.
pub(super) fn constant(value: &Value<'_>) -> String {
    match value {
        Value::Null => "nothing".to_owned(),
        Value::Text(text) => quoted(text),
        Value::Number(number) => number.to_string(),
        Value::List(items) => bracketed(items.iter().map(constant)),
        Value::Map(entries) => {
            let entries: Vec<String> =
                entries.iter().map(|(key, item)| format!("{}: {}", quoted(key), constant(item))).collect();
            format!("{{{}}}", entries.join(", "))
        }
    }
}

/// A variable of a loop or a definition. The marks tell it from a text, and its name cannot close them.
pub(super) fn variable(name: &str) -> String {
    let word = name.strip_prefix('?').unwrap_or(name);
    if word.chars().all(|character| character.is_alphanumeric() || "-_".contains(character)) {
        format!("‹{word}›")
    } else {
        format!("‹{}›", quoted(word))
    }
}
