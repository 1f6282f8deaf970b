//! `${name:1:2}`, `${name/a/b}` and `${name^^}`.

use brush_parser::word::{Parameter, ParameterExpr as Expression, SubstringMatchKind};

use crate::text::{is_id, known};

/// The parameter that one of these expressions edits, if it is a plain variable or argument.
pub(super) fn edited_parameter(expression: &Expression) -> Option<&Parameter> {
    match expression {
        Expression::Substring { parameter, indirect: false, .. }
        | Expression::ReplaceSubstring { parameter, indirect: false, .. }
        | Expression::UppercasePattern { parameter, indirect: false, .. }
        | Expression::LowercasePattern { parameter, indirect: false, .. } => {
            matches!(parameter, Parameter::Named(_) | Parameter::Positional(1..)).then_some(parameter)
        }
        _ => None,
    }
}

/// What the expression makes of `value`, if its operands are literal and all shells that have it agree.
pub(super) fn edited(expression: &Expression, value: &str) -> Option<String> {
    if is_id(value) {
        return stays_random(expression).then(|| value.to_owned());
    }
    let value = known(value).filter(|value| value.is_ascii())?;
    match expression {
        Expression::Substring { offset, length, .. } => {
            let rest = value.get(number(&offset.value)?..).unwrap_or_default();
            let length = length.as_ref().map_or(Some(rest.len()), |length| number(&length.value))?;
            Some(rest.get(..length).unwrap_or(rest).to_owned())
        }
        Expression::ReplaceSubstring { pattern, replacement, match_kind, .. } => {
            let (old, new) = (literal(pattern)?, literal(replacement.as_deref().unwrap_or_default())?);
            if old.is_empty() || value.len().saturating_mul(new.len()) > crate::limit::Limit::Length.maximum()
            {
                return None;
            }
            let replaced = match match_kind {
                SubstringMatchKind::Prefix => value.strip_prefix(&old).map(|rest| format!("{new}{rest}")),
                SubstringMatchKind::Suffix => value.strip_suffix(&old).map(|rest| format!("{rest}{new}")),
                SubstringMatchKind::FirstOccurrence => Some(value.replacen(&old, &new, 1)),
                SubstringMatchKind::Anywhere => Some(value.replace(&old, &new)),
            };
            // With `nocasematch`, bash finds more.
            let has_one_case =
                value.to_lowercase().matches(&old.to_lowercase()).count() == value.matches(&old).count();
            has_one_case.then(|| replaced.unwrap_or_else(|| value.to_owned()))
        }
        Expression::UppercasePattern { pattern, .. } if is_absent(pattern) => Some(value.to_uppercase()),
        Expression::LowercasePattern { pattern, .. } if is_absent(pattern) => Some(value.to_lowercase()),
        _ => None,
    }
}

fn stays_random(expression: &Expression) -> bool {
    match expression {
        Expression::Substring { offset, length: Some(length), .. } => {
            number(&offset.value) == Some(0) && number(&length.value).is_some_and(|length| length >= 4)
        }
        Expression::ReplaceSubstring { pattern, replacement, .. } => {
            pattern == "-" && matches!(replacement.as_deref(), None | Some("" | "_"))
        }
        Expression::UppercasePattern { .. } | Expression::LowercasePattern { .. } => true,
        _ => false,
    }
}

fn is_absent(pattern: &Option<String>) -> bool {
    pattern.as_deref().is_none_or(str::is_empty)
}

/// A leading zero would make it octal.
fn number(text: &str) -> Option<usize> {
    text.parse().ok().filter(|number: &usize| number.to_string() == text)
}

/// A pattern or a replacement in which nothing is special but `\/`.
fn literal(written: &str) -> Option<String> {
    let is_plain = |part: &str| part.chars().all(|it| it.is_ascii_alphanumeric() || "-_. :,".contains(it));
    written.split("\\/").all(is_plain).then(|| written.replace("\\/", "/"))
}
