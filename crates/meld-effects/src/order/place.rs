//! From the outline of a call to the place of each effect.

use std::ops::Range;

use super::indices::Indices;
use super::{Mark, Node, Outline, Part, Shape};

/// Where an effect stands among those of its call. An index counts the effects in the order in which they were given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    succeeded: Indices,
    /// The effects below this index may come before it, or run beside it. It is past the effect's own index.
    pub sees_until: usize,
    /// Whether it may happen more than once.
    pub repeats: bool,
    /// Whether it may go on after the call has ended.
    pub outlives_call: bool,
    /// Whether it has succeeded if the call has.
    pub succeeds_with_call: bool,
    /// Whether it has failed if the call has.
    pub fails_with_call: bool,
}

impl Place {
    /// The earlier effects that are sure to have succeeded when this one, which has the index `own`, begins.
    pub fn succeeded(&self, own: usize) -> impl Iterator<Item = Range<usize>> {
        let ranges = self.succeeded.ranges().iter();
        ranges.filter(move |range| range.start < own).map(move |range| range.start..range.end.min(own))
    }
}

/// What holds for all effects within a node.
#[derive(Clone, Default)]
struct Surroundings {
    succeeded: Indices,
    sees_until: usize,
    repeats: bool,
    outlives_call: bool,
}

/// What a node's status tells.
#[derive(Default)]
struct Ending {
    /// The effects that have succeeded if it has.
    proved: Indices,
    /// The runs that have failed if it has.
    blamed: Indices,
    stops: bool,
    leaves: bool,
}

impl Ending {
    fn add_exits(&mut self, other: &Ending) {
        self.stops |= other.stops;
        self.leaves |= other.leaves;
    }
}

#[derive(Default)]
struct Reader {
    places: Vec<Place>,
    count: usize,
    /// One past the highest index on the way here. An alternative may give earlier effects in another order.
    reached: usize,
    is_obscured: bool,
    is_guessed: bool,
}

impl Outline {
    /// One for each effect.
    pub(crate) fn places(&self) -> Vec<Place> {
        let mut reader = Reader { count: self.count, ..Reader::default() };
        reader.places.reserve(self.count);
        let ending = reader.node(&self.current, Surroundings::default(), self.count);
        let mut places = reader.places;
        for index in ending.proved.ranges().iter().cloned().flatten() {
            places[index].succeeds_with_call = true;
        }
        for index in ending.blamed.ranges().iter().cloned().flatten() {
            places[index].fails_with_call = true;
        }
        // One entry may stand for a single run in one alternative, and for many in another.
        for place in places.iter_mut().filter(|place| place.repeats || place.outlives_call) {
            (place.succeeds_with_call, place.fails_with_call) = (false, false);
        }
        places
    }
}

impl Reader {
    /// `outer_end` is the end of the node around it.
    fn node(&mut self, node: &Node, mut around: Surroundings, outer_end: usize) -> Ending {
        let before = (self.is_obscured, self.is_guessed);
        match node.shape {
            Shape::Pipeline => around.sees_until = around.sees_until.max(node.end),
            Shape::Repeated => {
                (around.sees_until, around.repeats) = (around.sees_until.max(outer_end).max(node.end), true);
                // The end of one turn comes before the start of the next.
                self.is_obscured |= node.obscures;
            }
            Shape::Background => (around.sees_until, around.outlives_call) = (self.count, true),
            _ => {}
        }
        let mut ending = match node.shape {
            Shape::Command | Shape::Program | Shape::Unchecked | Shape::Repeated => {
                self.command(node, &around)
            }
            Shape::Alternatives => self.alternatives(node, &around),
            _ => self.sequence(node, &around),
        };
        match node.shape {
            // With `pipefail`, any part may be the one that failed.
            Shape::Pipeline => ending.blamed = Indices::default(),
            Shape::Unchecked | Shape::Repeated | Shape::Background => {
                (ending.proved, ending.blamed) = Default::default();
            }
            _ => {}
        }
        if node.shape.is_process() {
            (self.is_obscured, ending.stops, ending.leaves) = (before.0, false, false);
        }
        self.is_guessed = before.1;
        ending
    }

    fn part(&mut self, part: &Part, around: &Surroundings, outer_end: usize) -> Ending {
        match part {
            Part::Node(node) => self.node(node, around.clone(), outer_end),
            Part::Mark(mark) => {
                self.is_obscured |= *mark == Mark::Obscures;
                self.is_guessed |= *mark == Mark::Guesses;
                Ending { stops: *mark == Mark::Stops, leaves: *mark == Mark::Leaves, ..Ending::default() }
            }
            Part::Effects(range) => {
                self.effects(range.clone(), around, outer_end);
                let is_sure = !self.is_obscured && !self.is_guessed;
                let proved = if is_sure { Indices::of(range.clone()) } else { Indices::default() };
                Ending { proved, ..Ending::default() }
            }
        }
    }

    fn effects(&mut self, range: Range<usize>, around: &Surroundings, outer_end: usize) {
        self.reached = self.reached.max(range.end);
        let sees_until = around.sees_until.max(outer_end).max(self.reached);
        for index in range {
            if index == self.places.len() {
                self.places.push(Place { succeeded: around.succeeded.clone(), ..Place::default() });
            }
            // An effect of several alternatives gets only what holds in all of them.
            let place = &mut self.places[index];
            place.succeeded = place.succeeded.intersection(&around.succeeded);
            place.sees_until = place.sees_until.max(sees_until);
            place.repeats |= around.repeats;
            place.outlives_call |= around.outlives_call;
        }
    }

    fn command(&mut self, node: &Node, around: &Surroundings) -> Ending {
        let mut whole = Ending::default();
        for (position, part) in node.parts.iter().enumerate() {
            let ending = self.part(part, around, node.end);
            if !whole.leaves {
                whole.proved = whole.proved.union(&ending.proved);
            }
            whole.add_exits(&ending);
            match (node.shape, position, part) {
                (Shape::Program, 0, Part::Effects(range)) if !ending.proved.ranges().is_empty() => {
                    whole.blamed = Indices::of(range.start..range.start + 1);
                }
                (Shape::Program, ..) => {}
                // With a second part, such as a redirection, the failure may be that one's.
                _ if node.parts.len() == 1 => whole.blamed = ending.blamed,
                _ => {}
            }
        }
        whole
    }

    fn sequence(&mut self, node: &Node, around: &Surroundings) -> Ending {
        let (mut whole, mut certain) = (Ending::default(), Indices::default());
        for part in &node.parts {
            let shape = if let Part::Node(inner) = part { inner.shape } else { Shape::Command };
            if shape != Shape::And {
                certain = Indices::default();
            }
            let inner = Surroundings { succeeded: around.succeeded.union(&certain), ..around.clone() };
            let ending = self.part(part, &inner, 0);
            if shape != Shape::Or {
                certain = certain.union(&ending.proved);
            }
            whole.proved = if whole.leaves { Indices::default() } else { certain.clone() };
            whole.blamed = match shape {
                _ if whole.stops || whole.leaves => Indices::default(),
                Shape::And => Indices::default(),
                Shape::Or => whole.blamed.union(&ending.blamed),
                _ => ending.blamed.clone(),
            };
            whole.add_exits(&ending);
        }
        whole
    }

    fn alternatives(&mut self, node: &Node, around: &Surroundings) -> Ending {
        let (start, mut whole) = (self.reached, None::<Ending>);
        for part in &node.parts {
            self.reached = start;
            let mut ending = self.part(part, around, 0);
            if let Some(others) = whole {
                ending.proved = ending.proved.intersection(&others.proved);
                ending.blamed = ending.blamed.intersection(&others.blamed);
                ending.add_exits(&others);
            }
            whole = Some(ending);
        }
        self.reached = start.max(node.end);
        whole.unwrap_or_default()
    }
}
