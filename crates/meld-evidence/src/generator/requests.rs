//! Requests: mostly well formed, with every kind of fault now and then.

use ddic_engine::{Entry, Request, Value};

use super::{Generator, PARAMETERS, PATHS, SITUATIONS, Sort};
use crate::RequestParts;

impl Generator {
    /// A request over the names that this generator's rules use.
    pub fn request(&mut self) -> Request<'static> {
        let mut parts = self.call();
        if self.options.facts {
            self.add_facts(&mut parts);
        }
        parts.into()
    }

    /// A request without facts.
    pub(super) fn call(&mut self) -> RequestParts {
        let mut parts = RequestParts { agent: self.role(), action: self.action(), ..RequestParts::default() };
        let count =
            if self.is_fault() { self.random.usize(..=self.sorts.len() + 1) } else { self.sorts.len() };
        let sort = |generator: &Generator, position: usize| generator.sorts[position % generator.sorts.len()];
        parts.arguments = (0..count).map(|position| self.value(sort(self, position), 2)).collect();
        // The rest stay so plain that `decide_names` can take them, if their arguments are text.
        if self.chance(if self.options.names_only { 40 } else { 75 }) {
            if self.chance(35) {
                parts.roles = self.several(1..=3 + self.roles.len() / 8, Generator::role);
            }
            if self.chance(25) {
                let named = PARAMETERS.into_iter().zip(std::mem::take(&mut parts.arguments)).collect();
                parts.named = self.entries(named);
                if self.is_fault() {
                    parts.arguments.push(self.value(Sort::Name, 0));
                }
            }
            let situation =
                if self.is_fault() { self.value(Sort::Name, 1) } else { self.pick(SITUATIONS).into() };
            let mut context = vec![
                ("ddic_context", situation),
                ("région", self.value(Sort::Name, 1)),
                ("amount", self.value(Sort::Number, 1)),
            ];
            if self.options.maps {
                context.push(("détails", self.value(Sort::Map, 1)));
            }
            parts.context = self.entries(context);
        }
        parts
    }

    pub(super) fn is_fault(&mut self) -> bool {
        self.chance(self.rates.fault)
    }

    /// Late roles lie deep, where more norms meet.
    pub(super) fn role(&mut self) -> String {
        let index = self.random.usize(..self.roles.len()).max(self.random.usize(..self.roles.len()));
        let role =
            if self.is_fault() { self.pick(&["stranger", "*", "?same", ""]) } else { self.roles[index] };
        self.maybe_decomposed(role, 30)
    }

    pub(super) fn action(&mut self) -> String {
        let action = match self.is_fault() {
            true => self.pick(&["db_unknown", "unknown", "ActionType", "*", "./read", ""]),
            false => self.draw(|generator| &generator.actions),
        };
        self.maybe_decomposed(action, 30)
    }

    /// Shuffles the entries, and may lose, repeat or misspell a key.
    pub(super) fn entries(&mut self, given: Vec<(&str, Value<'static>)>) -> Vec<Entry<'static>> {
        let mut entries: Vec<Entry<'static>> = Vec::new();
        for (key, value) in given {
            let fault = self.is_fault().then(|| self.random.u8(..4));
            match fault {
                Some(0) => entries.push((self.maybe_decomposed(key, 50).into(), self.value(Sort::Name, 0))),
                Some(1) => entries.push((key.to_uppercase().into(), value.clone())),
                _ => {}
            }
            if matches!(fault, None | Some(0)) {
                entries.push((self.maybe_decomposed(key, 20).into(), value));
            }
        }
        self.random.shuffle(&mut entries);
        entries
    }

    pub(super) fn value(&mut self, mut sort: Sort, depth: usize) -> Value<'static> {
        if self.is_fault() {
            match self.random.u8(..4) {
                0 => return Value::Null,
                1 => return self.pick(&["Secret", "Level", "unknown", "*", "2", ""]).into(),
                _ => sort = self.pick(&[Sort::Name, Sort::Path, Sort::Number, Sort::List, Sort::Map]),
            }
        }
        let text = match sort {
            Sort::Number => return self.number(),
            Sort::List if depth > 0 => {
                let item = |generator: &mut Generator| {
                    let sort = if generator.chance(10) { Sort::List } else { Sort::Name };
                    generator.value(sort, depth - 1)
                };
                let length = if self.chance(70) { 2..=3 } else { 0..=4 };
                return Value::List(self.several(length, item));
            }
            Sort::Map if depth > 0 && self.options.maps => {
                let inner = vec![("size", self.value(Sort::Number, 0))];
                let fields = vec![
                    ("propriété", self.value(Sort::Name, 0)),
                    ("inner", Value::Map(self.entries(inner))),
                ];
                return Value::Map(self.entries(fields));
            }
            Sort::Path if self.chance(30) => self.pick(PATHS),
            Sort::Path => self.draw(|generator| &generator.paths),
            _ if self.chance(8) => return self.role().into(),
            _ => self.draw(|generator| &generator.values),
        };
        self.maybe_decomposed(text, 30).into()
    }
}
