//! Variables, definitions, and the budget of steps.
//!
//! Outside loops and definitions, a condition takes time linear in the request, and nothing is counted. Within them,
//! each form is a step, and so is each item or run of text that it reads. Once the steps are used up, every loop and
//! definition gives unknown at once, so no answer rests on work that was left undone.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use super::EvalContext;
use super::fault::Problem;
use super::operand::{Found, Gap, Item, List, Operand};
use super::record::Record;
use super::truth::Truth;
use crate::expr::Expr;
use crate::format::catalog::Signature;
use crate::format::ids::NamedId;
use crate::{Entry, Value};

const MAX_STEPS: usize = 2_000_000;
/// Reading so many bytes of text is one step.
const BYTES_PER_STEP: usize = 32;

/// A map of the request, and a key that was looked for in it.
pub(crate) type KeyRead<'a> = (&'a [Entry<'a>], Cow<'a, str>);

#[derive(Default)]
pub(super) struct Frames<'a> {
    /// The values of all variables in scope, in all running definitions.
    variables: RefCell<Vec<Found<'a>>>,
    /// Only for an explanation: where each of those comes from,
    origins: RefCell<Vec<Origin<'a>>>,
    /// and the same for each use of a variable so far, by its address. A gap may be reported after its loop has ended.
    origins_read: RefCell<BTreeMap<usize, Origin<'a>>>,
    /// Where the variables of the innermost definition start.
    base: Cell<usize>,
    /// How many loops and definitions are running.
    depth: Cell<u32>,
    steps: Cell<usize>,
    /// The last use of each definition.
    uses: RefCell<BTreeMap<usize, LastUse<'a>>>,
    /// If the item that a loop has just come to is an earlier call, its position.
    pub(super) last_call: Cell<Option<u32>>,
    /// Only while [`EvalContext::keys_read_by`] runs.
    keys_read: RefCell<Option<Vec<KeyRead<'a>>>>,
}

/// What gives a variable its value.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    ItemOf(&'a Expr),
    Argument(&'a Expr),
}

struct LastUse<'a> {
    vocabulary: u32,
    signature: &'a Signature,
    arguments: Vec<Found<'a>>,
    result: Outcome<'a>,
}

/// What a definition gives.
#[derive(Clone)]
pub(super) enum Outcome<'a> {
    Test(Truth),
    Value(Found<'a>),
}

/// The steps that reading all of a value takes.
pub(super) fn weight(value: &Value<'_>) -> usize {
    match value {
        Value::Text(text) => 1 + text.len() / BYTES_PER_STEP,
        Value::List(items) => 1 + items.iter().map(weight).sum::<usize>(),
        Value::Map(entries) => {
            1 + entries.iter().map(|(key, value)| key.len() / BYTES_PER_STEP + weight(value)).sum::<usize>()
        }
        Value::Null | Value::Number(_) => 1,
    }
}

impl<'a> EvalContext<'a> {
    fn frames(&self) -> &Frames<'a> {
        self.frames.get_or_init(Box::default)
    }

    pub(super) fn is_nested(&self) -> bool {
        self.frames.get().is_some_and(|frames| frames.depth.get() > 0)
    }

    #[inline]
    pub(crate) fn is_out_of_steps(&self) -> bool {
        self.frames.get().is_some_and(|frames| frames.steps.get() > MAX_STEPS)
    }

    /// Counts steps for `source`, if it is within a loop or a definition.
    #[inline]
    pub(super) fn charge(&self, source: &'a Expr, steps: impl FnOnce() -> usize) -> Result<(), Gap<'a>> {
        if self.is_nested() { self.charge_always(source, steps) } else { Ok(()) }
    }

    pub(super) fn charge_always(
        &self,
        source: &'a Expr,
        steps: impl FnOnce() -> usize,
    ) -> Result<(), Gap<'a>> {
        let counter = &self.frames().steps;
        if !self.is_out_of_steps() {
            counter.set(counter.get().saturating_add(steps()));
        }
        if self.is_out_of_steps() { Err(Gap::unknown(source, Problem::Inherited)) } else { Ok(()) }
    }

    /// Counts the reading of a text.
    pub(super) fn charge_text(&self, source: &'a Expr, text: &str) -> Result<(), Gap<'a>> {
        self.charge(source, || text.len() / BYTES_PER_STEP)
    }

    /// Counts the copy of a computed text. All else is shared.
    pub(super) fn charge_copy(&self, source: &'a Expr, found: &Found<'a>) -> Result<(), Gap<'a>> {
        match found {
            Ok(Operand::Plain(Cow::Owned(value), _)) => self.charge_always(source, || weight(value)),
            _ => Ok(()),
        }
    }

    pub(super) fn variable(&self, source: &'a Expr, index: u32) -> Found<'a> {
        let (frames, variables) = (self.frames(), self.frames().variables.borrow());
        let position = frames.base.get().saturating_add(index as usize);
        let found = variables.get(position).ok_or(Gap::malformed(source))?;
        if self.faults.is_some()
            && let Some(&origin) = frames.origins.borrow().get(position)
        {
            frames.origins_read.borrow_mut().insert(std::ptr::from_ref(source).addr(), origin);
        }
        self.charge_copy(source, found)?;
        found.clone()
    }

    pub(super) fn origin_of(&self, variable: &Expr) -> Option<Origin<'a>> {
        self.frames.get()?.origins_read.borrow().get(&std::ptr::from_ref(variable).addr()).copied()
    }

    /// Whether this is the number that the next loop's variable gets.
    pub(super) fn is_next_variable(&self, index: u32) -> bool {
        let in_scope =
            self.frames.get().map_or(0, |frames| frames.variables.borrow().len() - frames.base.get());
        in_scope == index as usize
    }

    /// Makes each definition run again, so that it leaves its notes again.
    pub(crate) fn forget_uses(&self) {
        self.frames.get().into_iter().for_each(|frames| frames.uses.borrow_mut().clear());
    }

    /// Runs `work` with more variables in scope.
    fn with_variables<T>(
        &self,
        values: impl Iterator<Item = Found<'a>>,
        origins: impl Iterator<Item = Origin<'a>>,
        work: impl FnOnce() -> T,
    ) -> T {
        let frames = self.frames();
        let length = frames.variables.borrow().len();
        frames.variables.borrow_mut().extend(values);
        if self.faults.is_some() {
            frames.origins.borrow_mut().truncate(length);
            frames.origins.borrow_mut().extend(origins);
        }
        frames.depth.set(frames.depth.get() + 1);
        let result = work();
        frames.depth.set(frames.depth.get() - 1);
        frames.variables.borrow_mut().truncate(length);
        result
    }

    /// Runs `visit` for each item of the lists in step, with whether the item is doubtful, until it gives `false`.
    pub(super) fn walk_in_step(
        &self,
        lists: &'a Expr,
        mut visit: impl FnMut(bool) -> bool,
    ) -> Result<(), Gap<'a>> {
        let sources = lists.as_call().ok_or(Gap::malformed(lists))?.1;
        let mut walked: Vec<List<'a>> = Vec::new();
        for source in sources {
            let operand = self.operand(source).map_err(Gap::into_unknown)?;
            let list = if sources.len() == 1 {
                operand.as_list(source)?
            } else {
                self.certain_list(source, &operand)?
            };
            if walked.first().is_some_and(|first| first.len() != list.len()) {
                return Err(Gap::unknown(source, Problem::UnequalLengths));
            }
            walked.push(list);
        }
        let mut items: Vec<Item<'a>> = Vec::new();
        for position in 0..walked.first().map_or(0, List::len) {
            self.charge_always(lists, || walked.len())?;
            items.extend(walked.iter().filter_map(|list| list.get(position)));
            items.iter().try_for_each(|item| self.charge_copy(lists, &item.found))?;
            self.frames().last_call.set(items.iter().find_map(|item| match item.found {
                Ok(Operand::Record(Record::Call(position, _))) => Some(position),
                _ => None,
            }));
            let is_doubtful = items.iter().any(|item| item.is_doubtful);
            let (values, origins) =
                (items.drain(..).map(|item| item.found), sources.iter().map(Origin::ItemOf));
            if !self.with_variables(values, origins, || visit(is_doubtful)) {
                break;
            }
        }
        Ok(())
    }

    /// A definition that is used again with the very same arguments is not run again.
    pub(super) fn use_definition(
        &self,
        source: &'a Expr,
        id: NamedId,
        arguments: &'a [Expr],
    ) -> Result<Outcome<'a>, Gap<'a>> {
        let definitions = &self.bundle.catalog.definitions;
        let body = &definitions.get(id.index()).ok_or(Gap::malformed(source))?.body;
        let origins = arguments.iter().map(Origin::Argument);
        let arguments: Vec<Found<'a>> = arguments.iter().map(|argument| self.operand(argument)).collect();
        self.charge_always(source, || 1)?;
        let frames = self.frames();
        if let Some(last) = frames.uses.borrow().get(&id.index())
            && last.vocabulary == self.vocabulary
            && std::ptr::eq(last.signature, self.signature)
            && last.arguments.len() == arguments.len()
            && last.arguments.iter().zip(&arguments).all(|pair| match pair {
                (Ok(one), Ok(other)) => one.is(other),
                (Err(one), Err(other)) => one.is_unknown == other.is_unknown && one.source == other.source,
                _ => false,
            })
        {
            if let Outcome::Value(found) = &last.result {
                self.charge_copy(source, found)?;
            }
            return Ok(last.result.clone());
        }

        let fault_count = || self.faults.map_or(0, |faults| faults.borrow().len());
        let (outer_base, faults_before) =
            (frames.base.replace(frames.variables.borrow().len()), fault_count());
        let result = self.with_variables(arguments.iter().cloned(), origins, || {
            if body.is_test(definitions) {
                Outcome::Test(self.test(body))
            } else {
                Outcome::Value(self.operand(body))
            }
        });
        frames.base.set(outer_base);
        // An explanation needs the causes of doubt again at each use.
        if fault_count() == faults_before {
            let last = LastUse {
                vocabulary: self.vocabulary,
                signature: self.signature,
                arguments,
                result: result.clone(),
            };
            frames.uses.borrow_mut().insert(id.index(), last);
        }
        Ok(result)
    }

    /// Notes that `key` is looked for in a map, if anyone asks.
    pub(super) fn note_key(&self, entries: &'a [Entry<'a>], key: impl FnOnce() -> Cow<'a, str>) {
        if let Some(frames) = self.frames.get()
            && let Some(read) = &mut *frames.keys_read.borrow_mut()
        {
            read.push((entries, key()));
        }
    }

    /// The keys that conditions look for while `work` runs.
    pub(crate) fn keys_read_by(&mut self, work: impl FnOnce(&mut Self)) -> Vec<KeyRead<'a>> {
        self.frames().keys_read.replace(Some(Vec::new()));
        work(self);
        self.frames().keys_read.take().unwrap_or_default()
    }
}
