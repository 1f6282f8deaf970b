//! How the rules spell an action's first argument, for a shell that gives that argument in one form only.

use std::collections::BTreeMap;

use crate::expr::{Expr, Operator};
use crate::format::catalog::Matcher;
use crate::format::ids::MatcherId;
use crate::format::records::{NameRecord, NormRecord, Pattern};
use crate::{Bundle, Norm, Value};

/// Something that a norm or a check compares an argument with.
#[derive(Clone, Copy, Debug)]
pub enum Spelling<'a> {
    /// A name or a string.
    Text(&'a str),
    /// A glob.
    Glob {
        /// As it is written.
        source: &'a str,
        /// As a regular expression in ASCII.
        regex: &'a str,
    },
}

struct Collector<'a> {
    bundle: &'a Bundle,
    /// The name of the action's first parameter.
    parameter: Option<&'a str>,
    /// Each name in a pattern, and the first norm that has it.
    names: BTreeMap<u32, Norm<'a>>,
    found: Vec<(Norm<'a>, Spelling<'a>)>,
}

impl Bundle {
    /// All that the norms and checks which name `action`, or an action above it, compare its first argument
    /// with. A kind stands for the names at its foot. Regular expressions are left out.
    #[doc(hidden)]
    pub fn spellings(&self, action: &str) -> Vec<(Norm<'_>, Spelling<'_>)> {
        // The last vocabulary has the edges of all before it.
        let (action, vocabulary) = (self.symbol(action), self.catalog.vocabulary_count() - 1);
        let parameter = self.signature(action, vocabulary).parameters.first();
        let parameter = parameter.map(|parameter| parameter.name.as_str());
        let mut collector = Collector { bundle: self, parameter, names: BTreeMap::new(), found: Vec::new() };
        for norm in (0..self.image.count::<NormRecord>()).map(|index| self.norm(index)) {
            if matches!(Pattern::from_word(norm.record.action),
                Pattern::Name(name) if self.is_under(action, name, vocabulary))
            {
                collector.norm(norm);
            }
        }
        let Collector { names, mut found, .. } = collector;
        for name in (self.catalog.kind_count..self.image.count::<NameRecord>()).filter(|_| !names.is_empty())
        {
            let mut norm = names.get(&name);
            let profile = self.profile(self.symbol_of(name), vocabulary);
            self.for_each_kind(&profile, |kind| norm = norm.or(names.get(&kind)));
            found.extend(norm.map(|&norm| (norm, Spelling::Text(self.text_of(name)))));
        }
        found
    }
}

impl<'a> Collector<'a> {
    fn norm(&mut self, norm: Norm<'a>) {
        let bundle = self.bundle;
        match Pattern::from_word(norm.record.first) {
            Pattern::Name(name) => _ = self.names.entry(name).or_insert(norm),
            Pattern::Glob(matcher) => self.glob(norm, matcher),
            _ => {}
        }
        for test in bundle.conditions_of(&norm.record).flat_map(|test| test.walk(&bundle.catalog.definitions))
        {
            self.test(norm, test);
        }
    }

    fn glob(&mut self, norm: Norm<'a>, matcher: MatcherId) {
        if let Some(Matcher::Glob(source, regex, _)) = self.bundle.catalog.matchers.get(matcher.index()) {
            self.found.push((norm, Spelling::Glob { source, regex }));
        }
    }

    fn is_argument(&self, operand: &Expr) -> bool {
        match operand {
            Expr::Position(0, _) => true,
            Expr::Argument(name) => self.parameter == Some(name),
            _ => false,
        }
    }

    fn test(&mut self, norm: Norm<'a>, test: &'a Expr) {
        let Some((operator, [one, other])) = test.as_call() else { return };
        match (operator, other) {
            (Operator::Equal | Operator::Unequal | Operator::In, _) if self.is_argument(one) => {
                self.operand(norm, other)
            }
            (Operator::Equal | Operator::Unequal, _) if self.is_argument(other) => self.operand(norm, one),
            (Operator::Under, Expr::Name(name)) if self.is_argument(one) => {
                self.names.entry(self.bundle.symbol(name).name).or_insert(norm);
            }
            (Operator::Matches, Expr::Matcher(matcher)) if self.is_argument(one) => self.glob(norm, *matcher),
            _ => {}
        }
    }

    fn operand(&mut self, norm: Norm<'a>, operand: &'a Expr) {
        match operand {
            Expr::Call(Operator::List, items) => items.iter().for_each(|item| self.operand(norm, item)),
            Expr::Constant(index) => {
                let Some(constant) = self.bundle.catalog.constants.get(index.index()) else { return };
                let values = constant.as_list().unwrap_or(std::slice::from_ref(constant));
                self.found.extend(
                    values.iter().filter_map(Value::as_text).map(|text| (norm, Spelling::Text(text))),
                );
            }
            _ => {}
        }
    }
}
