//! Leaving out of a call all that no rule can read. What is left out is unknown, and never absent.

use std::collections::BTreeMap;

use super::call::{EarlierCall, Known};
use super::query::{Candidate, Selector};
use crate::decide::{NoValue, Truth, look_up};
use crate::expr::Expr;
use crate::format::records::Pattern;
use crate::{Bundle, Request, Value};

/// The parts of a value that are read.
#[derive(Default)]
struct Wanted {
    is_whole: bool,
    by_key: BTreeMap<String, Wanted>,
    by_position: BTreeMap<usize, Wanted>,
}

impl Wanted {
    fn under(&mut self, keys: &[String]) -> &mut Wanted {
        keys.iter().fold(self, |wanted, key| wanted.by_key.entry(key.clone()).or_default())
    }

    /// The argument at a position, as this call gives it.
    fn argument(&mut self, position: usize, candidate: &Candidate<'_>) -> &mut Wanted {
        match candidate.signature().parameters.get(position) {
            Some(parameter) if candidate.call.positional_count().is_none() => {
                self.by_key.entry(parameter.name.clone()).or_default()
            }
            _ => self.by_position.entry(position).or_default(),
        }
    }

    fn named_argument(&mut self, name: &str, candidate: &Candidate<'_>) -> &mut Wanted {
        match candidate.signature().parameters.iter().position(|parameter| parameter.name == name) {
            Some(position) => self.argument(position, candidate),
            None => self.by_key.entry(name.to_owned()).or_default(),
        }
    }

    fn add_pattern(&mut self, pattern: Pattern, bundle: &Bundle) {
        let Pattern::List(list) = pattern else {
            self.is_whole |= pattern != Pattern::Any;
            return;
        };
        // Even an empty pattern asks whether this is a list.
        self.by_position.entry(0).or_default();
        for (position, item) in bundle.items(list).enumerate() {
            self.by_position.entry(position).or_default().add_pattern(item, bundle);
        }
    }

    fn add_places(&mut self, selector: &Selector, candidate: &Candidate<'_>) {
        for place in &selector.compared {
            match place {
                Expr::Argument(name) => self.named_argument(name, candidate).is_whole = true,
                Expr::Position(position, items) => {
                    let whole = self.argument(*position as usize, candidate);
                    items
                        .iter()
                        .fold(whole, |list, &at| list.by_position.entry(at as usize).or_default())
                        .is_whole = true;
                }
                _ => {}
            }
        }
    }

    /// Of a call's items under `keys`, for the arguments.
    fn add_read(&mut self, keys: &[String], candidate: &Candidate<'_>) {
        match keys {
            [first, name, rest @ ..] if first == "args" => {
                self.named_argument(name, candidate).under(rest).is_whole = true;
            }
            _ => self.is_whole |= keys.first().is_none_or(|first| first == "args"),
        }
    }

    fn is_nothing(&self) -> bool {
        !self.is_whole && self.by_key.is_empty() && self.by_position.is_empty()
    }

    fn keep(&self, value: &Value<'_>) -> Known {
        match value {
            _ if self.is_whole => Known::Whole(value.clone().into_owned()),
            _ if self.is_nothing() => Known::Nothing,
            Value::Map(entries) => {
                let keep = |(key, wanted): (&String, &Wanted)| match look_up(entries, key) {
                    Ok(value) => (key.clone(), wanted.keep(value)),
                    Err(NoValue::Ambiguous) => (key.clone(), Known::Nothing),
                    Err(_) => (key.clone(), Known::Whole(Value::Null)),
                };
                Known::Entries(self.by_key.iter().map(keep).collect())
            }
            Value::List(items) => {
                let keep = |(position, item): (usize, &Value<'_>)| {
                    self.by_position.get(&position).map_or(Known::Nothing, |wanted| wanted.keep(item))
                };
                Known::Items(items.iter().enumerate().map(keep).collect())
            }
            // The rules look for its parts, and must see that it has none.
            _ => Known::Whole(value.clone().into_owned()),
        }
    }
}

impl Bundle {
    /// The call that `request` asks for, with only those arguments that these rules can read.
    #[doc(hidden)]
    pub fn kept_call(&self, request: &Request<'_>) -> EarlierCall {
        let bare = EarlierCall::of(request.agent(), request.action());
        if !self.may_read_action(&bare) {
            return bare;
        }
        let (call, mut wanted) = (EarlierCall::new(request), Wanted::default());
        for vocabulary in 0..self.catalog.vocabulary_count() {
            self.with_candidate(&call, vocabulary, |candidate| self.want_arguments(&mut wanted, candidate));
        }
        let Known::Whole(all) = &call.arguments else { return bare };
        EarlierCall { arguments: wanted.keep(all), ..bare }
    }

    fn may_read_action(&self, call: &EarlierCall) -> bool {
        self.any_selector(call, |candidate, selector| candidate.has_action(selector))
    }

    /// Whether some `calls`, `called` or `:since` may match a call.
    #[doc(hidden)]
    pub fn may_read(&self, call: &EarlierCall) -> bool {
        self.any_selector(call, |candidate, selector| candidate.fits(selector))
    }

    fn any_selector(&self, call: &EarlierCall, test: impl Fn(&Candidate<'_>, &Selector) -> Truth) -> bool {
        let selectors = || self.catalog.queries.iter().flat_map(|query| query.selectors());
        self.reads_history()
            && (0..self.catalog.vocabulary_count()).any(|vocabulary| {
                self.with_candidate(call, vocabulary, |it| selectors().any(|one| test(it, one) != Truth::No))
            })
    }

    fn want_arguments(&self, wanted: &mut Wanted, candidate: &Candidate<'_>) {
        for (query, reads) in self.catalog.queries.iter().zip(self.reads()) {
            for selector in query.selectors().filter(|selector| candidate.has_action(selector) != Truth::No) {
                for (position, &pattern) in selector.arguments.iter().enumerate() {
                    wanted.argument(position, candidate).add_pattern(pattern, self);
                }
                if candidate.fits(selector) != Truth::No {
                    wanted.add_places(selector, candidate);
                }
            }
            if candidate.fits(&query.calls) != Truth::No {
                reads.keys.iter().for_each(|keys| wanted.add_read(keys, candidate));
            }
        }
    }

    /// As much of the result of a call with this action as these rules can read.
    #[doc(hidden)]
    pub fn kept_result(&self, action: &str, result: &Value<'_>) -> Known {
        let (call, mut wanted) = (EarlierCall::of("", action), Wanted::default());
        for vocabulary in 0..self.catalog.vocabulary_count() {
            self.with_candidate(&call, vocabulary, |candidate| {
                let queries = self.catalog.queries.iter().zip(self.reads());
                let matching = queries.filter(|(query, _)| candidate.has_action(&query.calls) != Truth::No);
                for keys in matching.flat_map(|(_, reads)| &reads.keys) {
                    match keys.split_first() {
                        Some((first, rest)) if first == "result" => wanted.under(rest).is_whole = true,
                        first => wanted.is_whole |= first.is_none(),
                    }
                }
            });
        }
        wanted.keep(result)
    }
}
