//! A request's texts in NFC and with their case folded, worked out once however many norms search them.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use crate::normalize;
use crate::text::fold_case;

/// Looking at a text up to this length again is cheaper than keeping what was found.
const SHORT_TEXT: usize = 256;

/// Lasts for one evaluation. It knows a text by its address, which the borrow keeps from being reused.
#[derive(Default)]
pub(crate) struct TextCache<'a> {
    entries: RefCell<Vec<(Form, &'a str, Converted<'a>)>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Normalized,
    Folded,
}

#[derive(Clone)]
pub(crate) enum Converted<'a> {
    Plain(Cow<'a, str>),
    Shared(Rc<str>),
}

impl Deref for Converted<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Converted::Plain(text) => text,
            Converted::Shared(text) => text,
        }
    }
}

impl<'a> TextCache<'a> {
    #[inline]
    pub(crate) fn normalized(&self, text: &'a str) -> Converted<'a> {
        self.get(Form::Normalized, text, normalize)
    }

    #[inline]
    pub(crate) fn folded(&self, text: &'a str) -> Converted<'a> {
        self.get(Form::Folded, text, fold_case)
    }

    #[inline]
    fn get(&self, form: Form, text: &'a str, convert: fn(&'a str) -> Cow<'a, str>) -> Converted<'a> {
        if text.len() <= SHORT_TEXT {
            return Converted::Plain(convert(text));
        }
        let mut entries = self.entries.borrow_mut();
        if let Some((.., known)) = entries.iter().find(|entry| entry.0 == form && std::ptr::eq(entry.1, text))
        {
            return known.clone();
        }
        let converted = match convert(text) {
            Cow::Owned(changed) => Converted::Shared(changed.into()),
            same => Converted::Plain(same),
        };
        entries.push((form, text, converted.clone()));
        converted
    }
}
