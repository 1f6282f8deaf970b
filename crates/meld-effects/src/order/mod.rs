//! How the effects of one call stand to each other, and to its exit status.
//!
//! The tracer draws an [`Outline`] of what it follows, and `place.rs` reads each effect's [`Place`] from that.

mod indices;
mod place;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use crate::effect::Effect;
use crate::limit::Step;
use crate::tracer::Tracer;
pub use place::Place;

/// How the parts of a node run.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Shape {
    /// As one command: its own effects last until it ends, and if it succeeds, all its parts have.
    #[default]
    Command,
    /// A command in a process of its own. Its first effect is the run.
    Program,
    /// One after another. The last gives the status.
    Sequence,
    /// A sequence in a shell of its own.
    Subshell,
    /// Within a sequence: only if the part before has succeeded.
    And,
    /// Within a sequence: only if the part before has failed.
    Or,
    /// All at once. The last gives the status.
    Pipeline,
    /// Only one of them.
    Alternatives,
    /// Perhaps not at all, or with a status that is lost.
    Unchecked,
    /// Any number of times, for as long as the node around it lasts.
    Repeated,
    /// At any time from now on, even after the call.
    Background,
}

/// What a command may do to those after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    /// The shell may end with a failure before they run.
    Stops,
    /// The shell, a function or a loop may end with success before they run.
    Leaves,
    /// In this process, they may not be what they seem.
    Obscures,
    /// The rest of this command's effects are only possible.
    Guesses,
}

enum Part {
    Effects(Range<usize>),
    Mark(Mark),
    Node(Node),
}

#[derive(Default)]
struct Node {
    shape: Shape,
    parts: Vec<Part>,
    /// One past the highest index of an effect in it.
    end: usize,
    /// Whether it obscures what follows it.
    obscures: bool,
}

/// The effects that the alternatives of one node have given. Each serves every alternative once.
#[derive(Default)]
struct Given {
    spare: HashMap<String, BTreeSet<usize>>,
    used: Vec<(String, usize)>,
}

#[derive(Default)]
pub(crate) struct Outline {
    current: Node,
    count: usize,
    /// For each open node of alternatives, the innermost last.
    given: Vec<Given>,
    /// How often a part has run only on a condition.
    pub(crate) conditions: usize,
}

impl Outline {
    /// Notes an effect. Gives `false` if another alternative has given it already. One that `is_special` is not
    /// the same as others that look like it.
    #[inline]
    pub(crate) fn add(&mut self, effect: &Effect<'_>, is_special: bool) -> bool {
        let index = if self.given.is_empty() || is_special { self.count } else { self.shared_index(effect) };
        match self.current.parts.last_mut() {
            Some(Part::Effects(range)) if range.end == index => range.end += 1,
            _ => self.current.parts.push(Part::Effects(index..index + 1)),
        }
        self.current.end = self.current.end.max(index + 1);
        let is_new = index == self.count;
        self.count += usize::from(is_new);
        is_new
    }

    fn shared_index(&mut self, effect: &Effect<'_>) -> usize {
        let key = format!("{effect:?}");
        let mut levels = self.given.iter_mut().enumerate().rev();
        let found = levels.find_map(|(level, given)| Some((level, given.spare.get_mut(&key)?.pop_first()?)));
        let (level, index) = found.unwrap_or((0, self.count));
        self.given[level..].iter_mut().for_each(|given| given.used.push((key.clone(), index)));
        index
    }

    pub(crate) fn mark(&mut self, mark: Mark) {
        self.current.obscures |= mark == Mark::Obscures;
        self.current.parts.push(Part::Mark(mark));
    }

    /// Starts a node, and gives the one around it.
    fn open(&mut self, shape: Shape) -> Node {
        self.conditions +=
            usize::from(matches!(shape, Shape::And | Shape::Or | Shape::Unchecked | Shape::Repeated));
        if shape == Shape::Alternatives {
            self.given.push(Given::default());
        }
        std::mem::replace(&mut self.current, Node { shape, ..Node::default() })
    }

    fn close(&mut self, outer: Node) {
        let node = std::mem::replace(&mut self.current, outer);
        if node.shape == Shape::Alternatives {
            self.given.pop();
        }
        if self.current.shape == Shape::Alternatives
            && let Some(Given { spare, used }) = self.given.last_mut()
        {
            used.drain(..).for_each(|(key, index)| _ = spare.entry(key).or_default().insert(index));
        }
        self.current.end = self.current.end.max(node.end);
        self.current.obscures |= node.obscures && !node.shape.is_process();
        self.current.parts.push(Part::Node(node));
    }
}

impl Shape {
    /// Whether what is done to the shell in it stays there.
    fn is_process(self) -> bool {
        matches!(self, Shape::Program | Shape::Subshell)
    }
}

impl Tracer<'_> {
    /// Does `work` as a node of the outline.
    pub(crate) fn within<T>(&mut self, shape: Shape, work: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        let outer = self.outline.open(shape);
        let result = work(self);
        self.outline.close(outer);
        result
    }

    /// Does `work` for each of several cases, of which only one is real.
    pub(crate) fn for_any<C>(&mut self, cases: Vec<C>, mut work: impl FnMut(&mut Self, C) -> Step) -> Step {
        self.within(if cases.len() > 1 { Shape::Alternatives } else { Shape::Command }, |tracer| {
            cases.into_iter().try_for_each(|case| tracer.within(Shape::Command, |tracer| work(tracer, case)))
        })
    }
}
