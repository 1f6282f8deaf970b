//! The values of arguments, context keys and settings.

use std::borrow::Cow;
use std::fmt;

use crate::Number;
use crate::text::Quoted;

/// A key and its value, in a map, a context or a request's named arguments.
pub type Entry<'a> = (Cow<'a, str>, Value<'a>);

/// A value. Booleans are the texts `true` and `false`.
///
/// ```
/// use ddic_engine::{Request, Value};
///
/// let source = "(permittedToDo * (order ?item) :when (< (field ?item price) 20))";
/// # let rules = meld_compile::RuleBase::from_texts([("shop.meld", source)]);
/// # let bundle = meld_compile::compile(&rules).bundle.ok_or("errors")?;
/// let item = Value::Map(vec![("price".into(), Value::from(8))]);
/// assert!(bundle.decide(&Request::new("kim", "order").arg(item)).is_permitted());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    /// Not known. It puts every test of it in doubt.
    Null,
    /// A name or a string.
    Text(Cow<'a, str>),
    /// An exact number.
    Number(Number),
    /// A list.
    List(Vec<Value<'a>>),
    /// A map.
    Map(Vec<Entry<'a>>),
}

impl<'a> Value<'a> {
    /// The text, if it is one.
    #[inline]
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The number, if it is one.
    pub fn as_number(&self) -> Option<Number> {
        match self {
            Value::Number(number) => Some(*number),
            _ => None,
        }
    }

    /// The items, if it is a list.
    pub fn as_list(&self) -> Option<&[Value<'a>]> {
        match self {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    /// Its kind, as a message words it: `null`, `text`, `a number`, `a list` or `a map`.
    pub fn kind(&self) -> &'static str {
        match self {
            Value::Null => "null",
            Value::Text(_) => "text",
            Value::Number(_) => "a number",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        }
    }

    #[inline]
    pub(crate) fn only_borrows(&self) -> bool {
        matches!(self, Value::Null | Value::Number(_) | Value::Text(Cow::Borrowed(_)))
    }

    /// A copy that borrows nothing.
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Value::Null => Value::Null,
            Value::Text(text) => Value::Text(Cow::Owned(text.into_owned())),
            Value::Number(number) => Value::Number(number),
            Value::List(items) => Value::List(items.into_iter().map(Value::into_owned).collect()),
            Value::Map(entries) => Value::Map(entries.into_iter().map(owned_entry).collect()),
        }
    }
}

pub(crate) fn owned_entry((key, value): Entry<'_>) -> Entry<'static> {
    (Cow::Owned(key.into_owned()), value.into_owned())
}

/// Writes the value as an `expect` form would. MELD has no spelling for null, which is shown as `<null>`.
impl fmt::Display for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Null => formatter.write_str("<null>"),
            Value::Text(text) => Quoted(text).fmt(formatter),
            Value::Number(number) => number.fmt(formatter),
            Value::List(items) => {
                formatter.write_str("(")?;
                for (position, item) in items.iter().enumerate() {
                    write!(formatter, "{}{item}", if position == 0 { "" } else { " " })?;
                }
                formatter.write_str(")")
            }
            Value::Map(entries) => {
                formatter.write_str("(map")?;
                for (key, value) in entries {
                    write!(formatter, " ({} {value})", Quoted(key))?;
                }
                formatter.write_str(")")
            }
        }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    #[inline]
    fn from(text: &'a str) -> Value<'a> {
        Value::Text(Cow::Borrowed(text))
    }
}

impl<'a> From<&'a String> for Value<'a> {
    #[inline]
    fn from(text: &'a String) -> Value<'a> {
        Value::Text(Cow::Borrowed(text))
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Value::Text(Cow::Owned(text))
    }
}

impl From<bool> for Value<'_> {
    fn from(value: bool) -> Self {
        Value::from(if value { "true" } else { "false" })
    }
}

impl From<Number> for Value<'_> {
    fn from(number: Number) -> Self {
        Value::Number(number)
    }
}

impl From<i32> for Value<'_> {
    fn from(number: i32) -> Self {
        Value::from(i64::from(number))
    }
}

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Value::Number(number.into())
    }
}

impl From<u64> for Value<'_> {
    fn from(number: u64) -> Self {
        Value::Number(number.into())
    }
}

/// NaN and the infinities become [`Value::Null`], so that no comparison passes on them.
impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        Number::from_f64(number).into()
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Value<'a> {
        value.map_or(Value::Null, Into::into)
    }
}

impl<'a, T: Into<Value<'a>>> From<Vec<T>> for Value<'a> {
    fn from(items: Vec<T>) -> Value<'a> {
        Value::List(items.into_iter().map(Into::into).collect())
    }
}
