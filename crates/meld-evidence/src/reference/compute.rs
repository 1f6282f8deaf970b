//! The forms that compute a value from values alone.

use std::net::IpAddr;
use std::sync::LazyLock;

use bigdecimal::BigDecimal;
use ddic_engine::Value;
use regex_automata::meta::Regex;

/// `None` is unknown.
pub(super) fn compute(head: &str, values: &[Value<'static>]) -> Option<Value<'static>> {
    match (head, values) {
        ("keys", [Value::Map(entries)]) => {
            let mut keys: Vec<String> = entries.iter().map(|(key, _)| key.to_string()).collect();
            keys.sort();
            keys.windows(2)
                .all(|pair| pair[0] != pair[1])
                .then(|| Value::List(keys.into_iter().map(Value::from).collect()))
        }
        ("length", [Value::Text(text)]) => Some((text.chars().count() as u64).into()),
        ("lower", [Value::Text(text)]) => Some(text.to_lowercase().into()),
        ("seconds", [Value::Text(text)]) => seconds(text).map(Value::from),
        ("sum", [Value::List(items)]) => compute("+", &[&[Value::from(0)], &items[..]].concat()),
        ("+" | "-" | "*" | "min" | "max", _) => {
            let numbers: Vec<BigDecimal> = values
                .iter()
                .map(|value| value.as_number()?.to_string().parse().ok())
                .collect::<Option<_>>()?;
            // Each step must be exact by itself.
            let mut total = numbers.first()?.clone();
            for next in numbers.into_iter().skip(1) {
                total = match head {
                    "+" => total + next,
                    "-" => total - next,
                    "*" => total * next,
                    "min" => total.min(next),
                    _ => total.max(next),
                };
                exact(&total)?;
            }
            exact(&total)
        }
        _ => None,
    }
}

fn exact(number: &BigDecimal) -> Option<Value<'static>> {
    let (digits, scale) = number.normalized().into_bigint_and_exponent();
    format!("{digits}e{}", -scale).parse().ok().map(Value::Number)
}

/// It counts the days one by one, from 1970 on.
fn seconds(text: &str) -> Option<i64> {
    static TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"^(\d{4})-(\d\d)-(\d\d)(?:T(\d\d):(\d\d):(\d\d)(?:\.\d+)?(?:Z|([+-])(\d\d):(\d\d))?)?$")
            .ok()
    });
    let captures = TIME.as_ref()?.captures_iter(text).next()?;
    let part = |group: usize| captures.get_group(group).map(|span| &text[span.range()]);
    let [year, month, day, hour, minute, second, offset_hours, offset_minutes] = [1, 2, 3, 4, 5, 6, 8, 9]
        .map(|group| part(group).and_then(|digits| digits.parse::<i64>().ok()).unwrap_or(0));
    let days_in = |year: i64, month: i64| match month {
        2 => 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    if !(1..=12).contains(&month)
        || !(1..=days_in(year, month)).contains(&day)
        || hour > 23
        || minute > 59
        || second > 59
    {
        return None;
    }
    let months = (1970..=year).flat_map(|year| (1..=12).map(move |month| (year, month)));
    let days: i64 =
        months.take_while(|&it| it != (year, month)).map(|(year, month)| days_in(year, month)).sum();
    let sign = if part(7) == Some("-") { -1 } else { 1 };
    Some(
        (((days + day - 1) * 24 + hour - sign * offset_hours) * 60 + minute - sign * offset_minutes) * 60
            + second,
    )
}

/// `None` if either text is not what it should be.
pub(super) fn is_in_network(address: &str, range: &str) -> Option<bool> {
    let bits = |address: IpAddr| match address.to_canonical() {
        IpAddr::V4(address) => format!("{:032b}", address.to_bits()),
        IpAddr::V6(address) => format!("{:0128b}", address.to_bits()),
    };
    let (start, length) = range.split_once('/')?;
    let (address, start, length) =
        (bits(address.parse().ok()?), bits(start.parse().ok()?), length.parse().ok()?);
    Some(address.len() == start.len() && address.get(..length)? == start.get(..length)?)
}
