//! A request in the making.

use std::borrow::Cow;
use std::rc::Rc;

use ddic_engine::{Entry, Request, Value};

use super::demands::Step;
use super::signature::Signature;
use super::{Names, Path, Root};

/// Stands for any text that the rules do not speak of.
pub(crate) const FRESH: &str = "other";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Choice<'a> {
    Value(Value<'a>),
    /// An agent and its extra roles.
    Agent(Cow<'a, str>, Vec<Cow<'a, str>>),
    /// A list of so many items, which are chosen next.
    List(usize),
    /// A map, whose entries are chosen next.
    Map,
    Absent,
}

#[derive(Default)]
pub(super) struct Draft<'a> {
    /// In the order of their paths.
    pub(super) choices: Vec<(Path<'a>, Choice<'a>)>,
    pub(super) signature: Rc<Signature<'a>>,
    /// How many positions the action's norms look at.
    pub(super) width: usize,
    /// Whether one of the action's norms has an `(arg name)`.
    pub(super) reads_names: bool,
}

/// What stands in the places that have not been chosen.
#[derive(Clone, Copy)]
enum Filler<'a, 'names> {
    Null,
    Plain(&'names Names<'a>),
}

impl<'a> Filler<'a, '_> {
    /// Any plain value will do: no norm that is left looks at it, and the others have said no already.
    fn value(self) -> Value<'a> {
        if matches!(self, Filler::Null) { Value::Null } else { FRESH.into() }
    }
}

impl<'a> Draft<'a> {
    fn choice(&self, path: &Path<'a>) -> Option<&Choice<'a>> {
        self.choices.binary_search_by(|(own, _)| own.cmp(path)).ok().map(|at| &self.choices[at].1)
    }

    /// The position at which the arguments end, if that has been chosen.
    fn end(&self) -> Option<usize> {
        self.choices.iter().find_map(|(path, choice)| match (path.root, &path.steps[..], choice) {
            (Root::Argument(position), [], Choice::Absent) => Some(position),
            _ => None,
        })
    }

    /// Whether the choices so far leave a place for `path`.
    pub(super) fn has_room_for(&self, path: &Path<'a>) -> bool {
        let Some((last, steps)) = path.steps.split_last() else {
            return !matches!(path.root, Root::Argument(_)) || self.end().is_none();
        };
        match (last, self.choice(&Path { root: path.root, steps: steps.to_vec() })) {
            (Step::Item(position), Some(Choice::List(length))) => position < length,
            (Step::Key(_), Some(Choice::Map)) => true,
            _ => false,
        }
    }

    /// The request so far. Open places are null, so that they decide no test.
    pub(super) fn partial(&self) -> Request<'a> {
        self.request(Filler::Null, self.has_named().then_some(0), None)
    }

    /// The finished request, and then its other spellings that may fare otherwise.
    pub(super) fn finished(&self, names: &Names<'a>, all_spellings: bool) -> Vec<Request<'a>> {
        let (filler, signature) = (Filler::Plain(names), &self.signature);
        let first = self.has_named().then_some(0);
        let mut requests = vec![self.request(filler, first, None)];
        if all_spellings || self.reads_names {
            let sides = (0..2).filter(|&side| !signature.names[side].is_empty());
            requests.extend(sides.map(|side| self.request(filler, Some(side), None)));
        }
        if all_spellings {
            requests.extend(signature.required.iter().map(|key| self.request(filler, first, Some(key))));
        }
        requests.dedup();
        requests
    }

    fn has_named(&self) -> bool {
        self.choices
            .iter()
            .any(|(path, choice)| matches!(path.root, Root::Named(_)) && *choice != Choice::Absent)
    }

    /// `named_as` is the side whose parameters name the arguments. `omitted` is a context key to leave out.
    fn request(&self, filler: Filler<'a, '_>, named_as: Option<usize>, omitted: Option<&str>) -> Request<'a> {
        let action = match self.choice(&Path::to(Root::Action)) {
            Some(Choice::Value(Value::Text(action))) => action.clone(),
            _ => FRESH.into(),
        };
        let mut request = match self.choice(&Path::to(Root::Agent)) {
            Some(Choice::Agent(agent, roles)) => {
                roles.iter().cloned().fold(Request::new(agent.clone(), action), Request::role)
            }
            _ => Request::new(FRESH, action),
        };
        let arguments = self.arguments(filler);
        request = match named_as {
            None => arguments.into_iter().fold(request, Request::arg),
            Some(side) => {
                let declared = self.signature.names[side].iter().map(|&name| name.into()).zip(arguments);
                let others =
                    self.entries(filler, |path| if let Root::Named(name) = path { Some(name) } else { None });
                declared.chain(others).fold(request, |request, (name, value)| request.named(name, value))
            }
        };
        let required =
            self.signature.required.iter().filter(|key| self.choice(&Path::to(Root::Context(key))).is_none());
        let mut context: Vec<Entry<'a>> = required.map(|&key| (key.into(), filler.value())).collect();
        context.extend(
            self.entries(filler, |path| if let Root::Context(key) = path { Some(key) } else { None }),
        );
        context.retain(|(key, _)| Some(&**key) != omitted);
        context.into_iter().fold(request, |request, (key, value)| request.context(key, value))
    }

    fn arguments(&self, filler: Filler<'a, '_>) -> Vec<Value<'a>> {
        let chosen = self.choices.iter().filter_map(|(path, _)| match path.root {
            Root::Argument(position) => Some(position + 1),
            _ => None,
        });
        let open = if matches!(filler, Filler::Null) { self.width } else { 0 };
        let count = self.end().or(chosen.chain([self.signature.types.len(), open]).max()).unwrap_or(0);
        let argument = |position: usize| {
            let known = || match filler {
                Filler::Plain(names) => self.signature.known_value(names, position).map(Value::from),
                Filler::Null => None,
            };
            self.value(&Path::to(Root::Argument(position)), filler)
                .or_else(known)
                .unwrap_or_else(|| filler.value())
        };
        (0..count).map(argument).collect()
    }

    fn entries(&self, filler: Filler<'a, '_>, key_of: fn(Root<'a>) -> Option<&'a str>) -> Vec<Entry<'a>> {
        let tops = self.choices.iter().filter(|(path, _)| path.steps.is_empty());
        tops.filter_map(|(path, _)| Some((key_of(path.root)?.into(), self.value(path, filler)?))).collect()
    }

    fn value(&self, path: &Path<'a>, filler: Filler<'a, '_>) -> Option<Value<'a>> {
        match self.choice(path)? {
            Choice::Value(value) => Some(value.clone()),
            Choice::List(length) => {
                let item = |at: usize| {
                    self.value(&path.then(Step::Item(at)), filler).unwrap_or_else(|| filler.value())
                };
                Some(Value::List((0..*length).map(item).collect()))
            }
            Choice::Map => {
                let entry = |(inner, _): &(Path<'a>, Choice<'a>)| match inner.steps.split_last()? {
                    (&Step::Key(key), steps) if inner.root == path.root && steps == path.steps => {
                        Some((key.into(), self.value(inner, filler)?))
                    }
                    _ => None,
                };
                Some(Value::Map(self.choices.iter().filter_map(entry).collect()))
            }
            Choice::Agent(..) | Choice::Absent => None,
        }
    }
}
