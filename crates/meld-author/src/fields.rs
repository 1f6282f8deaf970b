//! Taking JSON apart strictly, and saying which field is at fault.

use std::fmt;

use ddic_engine::{Value, normalize};
use meld_syntax::{closest, printable};

/// Why a form was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FormError {
    /// The field at fault, such as `when[0].test`. It is empty for the form as a whole.
    pub field: String,
    /// What is wrong, on one line that is safe to print.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

impl FormError {
    pub(crate) fn help(self, help: impl AsRef<str>) -> FormError {
        FormError { help: Some(printable(help.as_ref()).into_owned()), ..self }
    }
}

impl fmt::Display for FormError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field.as_str() {
            "" => write!(formatter, "the form {}", self.message),
            field => write!(formatter, "the field `{field}` {}", self.message),
        }
    }
}

impl std::error::Error for FormError {}

pub(crate) type Result<T> = std::result::Result<T, FormError>;

/// A value in the form, and the way to it.
#[derive(Clone)]
pub(crate) struct Field<'a> {
    pub(crate) path: String,
    pub(crate) value: &'a Value<'a>,
}

impl<'a> Field<'a> {
    pub(crate) fn error(&self, message: impl AsRef<str>) -> FormError {
        let (field, message) = (printable(&self.path), printable(message.as_ref()));
        FormError { field: field.into_owned(), message: message.into_owned(), help: None }
    }

    pub(crate) fn must_be(&self, wanted: &str) -> FormError {
        self.error(format!("must be {wanted}, and is {}", self.value.kind()))
    }

    /// The entries of a map.
    pub(crate) fn entries(&self) -> Result<Vec<(&'a str, Field<'a>)>> {
        let Value::Map(entries) = self.value else { return Err(self.must_be("a map")) };
        let dot = if self.path.is_empty() { "" } else { "." };
        let field = |(key, value): &'a ddic_engine::Entry<'a>| {
            (&**key, Field { path: format!("{}{dot}{}", self.path, abridged(key)), value })
        };
        Ok(entries.iter().map(field).collect())
    }

    /// The value of each of the `known` keys, in that order. Null counts as left out.
    pub(crate) fn keys<const COUNT: usize>(
        &self,
        known: [&str; COUNT],
    ) -> Result<[Option<Field<'a>>; COUNT]> {
        let mut found = [const { None }; COUNT];
        for (key, field) in self.entries()? {
            let slot = known.iter().position(|&known| known == key);
            let slot = slot.ok_or_else(|| field.error("is unknown").help(advice(key, known)))?;
            found[slot] = Some(field).filter(|field| *field.value != Value::Null);
        }
        Ok(found)
    }

    pub(crate) fn required(&self, field: Option<Field<'a>>, key: &str) -> Result<Field<'a>> {
        field.ok_or_else(|| self.error(format!("lacks `{key}`")))
    }

    pub(crate) fn items<T>(&self, read: impl FnMut(Field<'a>) -> Result<T>) -> Result<Vec<T>> {
        let Value::List(items) = self.value else { return Err(self.must_be("a list")) };
        let field = |(index, value)| Field { path: format!("{}[{index}]", self.path), value };
        items.iter().enumerate().map(field).map(read).collect()
    }

    /// Text in NFC. That comes before any quoting, as it turns a Greek question mark into `;`.
    pub(crate) fn text(&self) -> Result<String> {
        let text = normalize(self.value.as_text().ok_or_else(|| self.must_be("text"))?);
        // A reviewer must see all of the norm, and on the lines where the compiler sees it.
        match text.chars().find(|character| printable(character.encode_utf8(&mut [0; 4])).chars().count() > 1)
        {
            Some(hidden) => Err(self
                .error(format!("holds the character U+{:04X}, which does not show", hidden as u32))
                .help("write the text on one line, with visible characters only")),
            None => Ok(text.into_owned()),
        }
    }

    pub(crate) fn name(&self) -> Result<String> {
        Some(self.text()?).filter(|name| !name.is_empty()).ok_or_else(|| self.error("is empty"))
    }

    pub(crate) fn flag(&self) -> Result<bool> {
        self.value
            .as_text()
            .and_then(|text| text.parse().ok())
            .ok_or_else(|| self.must_be("`true` or `false`"))
    }

    /// The choice whose `word` this field holds.
    pub(crate) fn choose<T: Copy>(&self, choices: &[T], word: impl Fn(T) -> &'static str) -> Result<T> {
        let text = self.text()?;
        let words = choices.iter().map(|&choice| word(choice));
        choices
            .iter()
            .copied()
            .find(|&choice| word(choice) == text)
            .ok_or_else(|| self.error(format!("cannot be `{}`", abridged(&text))).help(advice(&text, words)))
    }
}

/// Suggests the choice that is nearest to `written`, or else lists some.
pub(crate) fn advice<'a>(written: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 12;
    let choices: Vec<&str> = choices.into_iter().collect();
    if let Some(nearest) = closest(written, choices.iter().copied()) {
        return format!("did you mean `{nearest}`?");
    }
    let more = if choices.len() > MOST_LISTED { " and more" } else { "" };
    format!("the choices are `{}`{more}", choices[..choices.len().min(MOST_LISTED)].join("`, `"))
}

/// The start of `text`, short enough to quote in a message.
pub(crate) fn abridged(text: &str) -> String {
    text.char_indices().nth(60).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
