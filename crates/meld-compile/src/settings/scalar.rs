//! What a scalar means under YAML 1.2's core schema.

use ddic_engine::{Number, NumberError, normalize};
use meld_syntax::{Diagnostic, Span};

use super::{Data, shown};

pub(super) fn text(text: &str) -> Data {
    Data::Text(normalize(text).into())
}

/// The value of a scalar written without quotes.
pub(super) fn resolve(written: &str, span: Span) -> Result<Data, Box<Diagnostic>> {
    let invalid = |why: &dyn std::fmt::Display| {
        let message = format!("`{}` cannot be a setting: {why}", shown(written));
        Box::new(
            Diagnostic::error("settings-bad-number", span, message).help("put it in quotes if it is text"),
        )
    };
    let unsigned = written.strip_prefix(['+', '-']).unwrap_or(written);
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(written, ".nan" | ".NaN" | ".NAN") {
        return Err(invalid(&"a number must be finite"));
    }
    match written {
        "" | "~" | "null" | "Null" | "NULL" => Ok(Data::Null),
        "true" | "True" | "TRUE" => Ok(Data::Boolean(true)),
        "false" | "False" | "FALSE" => Ok(Data::Boolean(false)),
        _ => match number(written) {
            Ok(number) => Ok(Data::Number(number)),
            Err(NumberError::Malformed) => Ok(text(written)),
            Err(error) => Err(invalid(&error)),
        },
    }
}

/// Respells the forms that YAML has and JSON lacks: `0x1f`, `0o17`, `+1`, `.5` and `5.`.
fn number(written: &str) -> Result<Number, NumberError> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = written.strip_prefix(prefix)
            && !digits.is_empty()
            && digits.chars().all(|digit| digit.is_digit(radix))
        {
            return u64::from_str_radix(digits, radix)
                .map(Number::from)
                .map_err(|_| NumberError::IntegerTooLarge);
        }
    }
    let sign = if written.starts_with('-') { "-" } else { "" };
    let unsigned = written.strip_prefix(['+', '-']).unwrap_or(written);
    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    if !mantissa.strip_prefix('.').unwrap_or(mantissa).starts_with(|first: char| first.is_ascii_digit()) {
        return Err(NumberError::Malformed);
    }
    let padding = if mantissa.ends_with('.') { "0" } else { "" };
    format!("{sign}0{mantissa}{padding}{exponent}").parse()
}

/// A warning for an unquoted scalar that is valid, but that its author may well mean otherwise.
pub(super) fn lint(written: &str, data: &Data, is_in_list: bool, span: Span) -> Option<Diagnostic> {
    let unsigned = written.trim_start_matches(['+', '-']);
    let has_leading_zero = matches!(unsigned.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let (message, help) = match (data, written) {
        (Data::Number(number), _) if has_leading_zero => (
            format!("`{}` is read as the number {number}", shown(written)),
            "put it in quotes if it is text, or drop the leading zero",
        ),
        // YAML 1.1's booleans. In capitals, or in a list, they are more likely codes and words.
        (_, "yes" | "Yes" | "no" | "No" | "on" | "On" | "off" | "Off") if !is_in_list => (
            format!("`{written}` is text, not a boolean"),
            "write `true` or `false`, or put the word in quotes",
        ),
        _ if written.starts_with(['“', '„', '‘']) && written.ends_with(['”', '“', '’']) => (
            format!("the curly quotes in `{}` are part of the text", shown(written)),
            "use straight quotes, as in `\"text\"`",
        ),
        _ => return None,
    };
    Some(Diagnostic::warning("settings-ambiguous-value", span, message).help(help))
}
