//! A norm in a bundle, as a person reads it.

use std::cmp::Ordering;
use std::fmt;

use crate::format::catalog::Matcher;
use crate::format::records::{Details, NormRecord, Pattern};
use crate::{Bundle, Modality, Quoted};

/// One norm of a bundle. It displays as MELD, and sorts by file and line.
#[derive(Clone, Copy)]
pub struct Norm<'a> {
    pub(crate) bundle: &'a Bundle,
    pub(crate) record: NormRecord,
    index: u32,
}

impl Bundle {
    pub(crate) fn norm(&self, index: u32) -> Norm<'_> {
        Norm { bundle: self, record: self.image.get(index), index }
    }

    /// The name of the layer, the name of the file, and the line of a place.
    pub(crate) fn locate(&self, place: u32) -> (&str, &str, u32) {
        let Some((file, line)) = self.catalog.locate(place) else { return ("", "", 0) };
        (self.layers().nth(file.layer as usize).unwrap_or_default(), &file.name, line)
    }
}

impl<'a> Norm<'a> {
    /// A number that tells it from the bundle's other norms, below their count.
    pub fn index(&self) -> usize {
        self.index as usize
    }

    /// The file that states it.
    pub fn file(&self) -> &'a str {
        self.bundle.locate(self.record.place).1
    }

    /// The line on which it starts, counted from 1.
    pub fn line(&self) -> u32 {
        self.bundle.locate(self.record.place).2
    }

    /// Its layer, if the rules have named layers.
    pub fn layer(&self) -> Option<&'a str> {
        filled(self.bundle.locate(self.record.place).0)
    }

    /// What it says of the action.
    pub fn modality(&self) -> Modality {
        self.record.modality()
    }

    /// Whether it is an axiom, which no defeasible norm can defeat.
    pub fn is_axiom(&self) -> bool {
        self.record.is_axiom()
    }

    /// Its code of conduct. Axioms and dated norms have none.
    pub fn code(&self) -> Option<&'a str> {
        filled(&self.bundle.catalog.codes.get(self.record.code() as usize)?.name)
    }

    /// Its `:id`.
    pub fn id(&self) -> Option<&'a str> {
        let details = self.details();
        filled(self.bundle.image.text(details.id_start, details.id_length))
    }

    /// Its `:because`. A value in it reads `?`; [`crate::Explanation::because`] fills those in.
    pub fn because(&self) -> Option<&'a str> {
        let details = self.details();
        filled(self.bundle.image.text(details.because_start, details.because_length))
    }

    pub(crate) fn details(&self) -> Details {
        self.bundle.image.get(self.record.details)
    }
}

impl Bundle {
    /// A pattern as MELD.
    pub(crate) fn show(&self, pattern: Pattern) -> impl fmt::Display {
        fmt::from_fn(move |formatter| self.write_pattern(formatter, pattern))
    }

    fn write_pattern(&self, formatter: &mut fmt::Formatter<'_>, pattern: Pattern) -> fmt::Result {
        let catalog = &self.catalog;
        match pattern {
            Pattern::Any => formatter.write_str("*"),
            Pattern::Name(name) => write!(formatter, "{}", Quoted(self.text_of(name))),
            Pattern::Number(index) => {
                catalog.numbers.get(index.index()).map_or(Ok(()), |number| write!(formatter, "{number}"))
            }
            Pattern::Glob(index) => match catalog.matchers.get(index.index()) {
                Some(Matcher::Glob(source, ..) | Matcher::Regex(source)) => formatter.write_str(source),
                None => Ok(()),
            },
            Pattern::List(list) => self.write_list(formatter, self.items(list)),
        }
    }

    fn write_list(
        &self,
        formatter: &mut fmt::Formatter<'_>,
        items: impl Iterator<Item = Pattern>,
    ) -> fmt::Result {
        formatter.write_str("(")?;
        for (position, item) in items.enumerate() {
            formatter.write_str(if position == 0 { "" } else { " " })?;
            self.write_pattern(formatter, item)?;
        }
        formatter.write_str(")")
    }
}

pub(crate) fn filled(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

/// Only a norm with options keeps its source. Any other is written from its record.
impl fmt::Display for Norm<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = self.details();
        if let Some(source) = filled(self.bundle.image.text(details.source_start, details.source_length)) {
            return formatter.write_str(source);
        }
        formatter.write_str(match self.modality() {
            Modality::Permitted => "(permittedToDo",
            Modality::Obligatory => "(oughtToDo",
            Modality::Forbidden => "(forbiddenToDo",
        })?;
        match self.code() {
            Some(code) => write!(formatter, "-WRT {} ", Quoted(code))?,
            None => formatter.write_str(" ")?,
        }
        self.bundle.write_pattern(formatter, Pattern::from_word(self.record.agent))?;
        formatter.write_str(" ")?;
        let action = Pattern::from_word(self.record.action);
        if self.bundle.argument_patterns(&self.record).all(|pattern| pattern == Pattern::Any) {
            self.bundle.write_pattern(formatter, action)?;
        } else {
            self.bundle.write_list(
                formatter,
                std::iter::once(action).chain(self.bundle.argument_patterns(&self.record)),
            )?;
        }
        formatter.write_str(")")
    }
}

impl fmt::Debug for Norm<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}: {self}", self.file(), self.line())
    }
}

impl Ord for Norm<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |norm: &Self| (norm.bundle.identity, norm.record.place, norm.index);
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Norm<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Norm<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Norm<'_> {}
