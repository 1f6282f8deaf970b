//! The texts within a request's arguments, however deep they lie.

use ddic_engine::{Entry, Pii, Request, Value};

use super::text::mask;

/// A longer key is left out where a place is named. Cut short, a secret could no longer be masked.
const MAX_KEY_BYTES: usize = 60;

enum Step<'a> {
    Key(&'a str),
    Item(usize),
}

/// A text, a key or a number's digits, and where it stands.
pub(crate) struct Piece<'a> {
    pub(crate) text: &'a str,
    path: &'a [Step<'a>],
}

impl Piece<'_> {
    /// Such as ``argument `mail.to[2]` ``. A key may itself be personal data, so keys are masked.
    pub(crate) fn place(&self) -> String {
        if let [Step::Item(index)] = self.path {
            return format!("argument {}", index + 1);
        }
        let spell = |step: &Step<'_>| match step {
            Step::Key(key) if key.len() > MAX_KEY_BYTES => ".…".to_owned(),
            Step::Key(key) => format!(".{}", mask(key, Pii::ALL)),
            Step::Item(index) => format!("[{index}]"),
        };
        let path: String = self.path.iter().map(spell).collect();
        format!("argument `{}`", path.strip_prefix('.').unwrap_or(&path))
    }
}

pub(crate) fn each_piece(request: &Request<'_>, visit: &mut dyn FnMut(Piece<'_>)) {
    let mut walk = Walk { path: Vec::new(), visit };
    walk.list(request.arguments());
    walk.map(request.named_arguments());
}

struct Walk<'a, 'visit> {
    path: Vec<Step<'a>>,
    visit: &'visit mut dyn FnMut(Piece<'_>),
}

impl<'a> Walk<'a, '_> {
    fn piece(&mut self, text: &str) {
        (self.visit)(Piece { text, path: &self.path });
    }

    fn list(&mut self, items: &'a [Value<'_>]) {
        for (index, item) in items.iter().enumerate() {
            self.path.push(Step::Item(index));
            self.value(item);
            self.path.pop();
        }
    }

    fn map(&mut self, entries: &'a [Entry<'_>]) {
        for (key, value) in entries {
            self.path.push(Step::Key(key));
            self.piece(key);
            self.value(value);
            self.path.pop();
        }
    }

    fn value(&mut self, value: &'a Value<'_>) {
        match value {
            Value::Null => {}
            Value::Text(text) => self.piece(text),
            Value::Number(number) => self.piece(&number.to_string()),
            Value::List(items) => self.list(items),
            Value::Map(entries) => self.map(entries),
        }
    }
}
