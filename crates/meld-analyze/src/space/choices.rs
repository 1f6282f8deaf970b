//! The values to try at one place in a request, and the norms that each leaves standing.

use std::borrow::Cow;
use std::collections::BTreeSet;

use ddic_engine::{Number, Value};
use foldhash::{HashMap, HashSet};
use meld_compile::program::ACTION_TYPES;

use super::demands::Step;
use super::draft::{Choice, Draft};
use super::texts::{Asked, Traits};
use super::{Demand, Gap, Member, Path, Root, Space};

const LONGEST_LIST: usize = 10_000;
const MOST_ROLE_SETS: usize = 1_024;

/// The members' demands at one path. Members are known by their place in the list.
#[derive(Default)]
pub(super) struct Fork<'a> {
    /// Those with no pattern here.
    free: Vec<usize>,
    by_name: HashMap<u32, Vec<usize>>,
    by_glob: HashMap<u32, Vec<usize>>,
    by_number: HashMap<Number, Vec<usize>>,
    /// The members with a pattern of each kind.
    with_name: Vec<usize>,
    with_glob: Vec<usize>,
    with_number: Vec<usize>,
    with_list: Vec<usize>,

    texts: Asked<'a>,
    numbers: BTreeSet<Number>,
    compares_numbers: bool,
    lengths: BTreeSet<usize>,
    others: Vec<Value<'a>>,
    wants_map: bool,
    asks_presence: bool,
    has_condition: bool,
    /// Whether this is an argument, where a ban doubts a name that the parameter's type does not know.
    is_argument: bool,
    pub(super) gap: Option<Gap>,
    pub(super) work: usize,
}

/// A value, and for a text what the norms can tell about it.
pub(super) type Branch<'a> = (Choice<'a>, Traits);

impl<'a> Fork<'a> {
    pub(super) fn new(members: &[Member<'a>], path: &Path<'a>, draft: &Draft<'a>) -> Fork<'a> {
        let mut fork = Fork { is_argument: matches!(path.root, Root::Argument(_)), ..Fork::default() };
        let mut has_peer = false;
        for (at, member) in members.iter().enumerate() {
            let mut is_free = true;
            for demand in member.demands.at(path) {
                let is_pattern = fork.add_pattern(at, demand);
                is_free &= !is_pattern;
                fork.has_condition |= !is_pattern;
                fork.add_values(demand);
                has_peer |= matches!(demand, Demand::Peer);
                let is_inexact = member.demands.is_inexact && !is_pattern;
                fork.gap = fork.gap.or(is_inexact.then_some(Gap::Condition(member.rule)));
            }
            fork.free.extend(is_free.then_some(at));
        }
        if has_peer {
            let earlier = draft.choices.iter().filter_map(|(_, choice)| match choice {
                Choice::Value(value) => Some(value.clone()),
                Choice::Agent(agent, _) => Some(Value::Text(agent.clone())),
                _ => None,
            });
            for value in earlier.chain([Value::from(0), Value::from("same")]) {
                fork.others.push(Value::List(vec![value.clone()]));
                fork.add_value(value);
            }
            fork.lengths.extend([0, 2]);
        }
        fork
    }

    fn add_pattern(&mut self, at: usize, demand: Demand<'a>) -> bool {
        let (of_kind, of_value) = match demand {
            Demand::Name(name) => (&mut self.with_name, self.by_name.entry(name).or_default()),
            Demand::Glob(glob) => (&mut self.with_glob, self.by_glob.entry(glob).or_default()),
            Demand::Number(number) => (&mut self.with_number, self.by_number.entry(number).or_default()),
            Demand::List(_) => {
                self.with_list.push(at);
                return true;
            }
            _ => return false,
        };
        of_kind.push(at);
        of_value.push(at);
        true
    }

    fn add_values(&mut self, demand: Demand<'a>) {
        match demand {
            Demand::Name(name) | Demand::Under(name) => _ = self.texts.names.insert(name),
            Demand::Glob(matcher) | Demand::Matcher(matcher) => _ = self.texts.matchers.insert(matcher),
            Demand::Number(number) => _ = self.numbers.insert(number),
            Demand::List(length) => self.lengths.extend(0..=length),
            Demand::Like(value) => self.add_value(value.clone().into_owned()),
            Demand::Count(count) => {
                let count = count.to_f64().max(0.0) as usize;
                self.lengths.extend([0, count.saturating_sub(1), count, count.saturating_add(1)]);
            }
            Demand::Holding(value) => {
                self.others.push(Value::List(vec![value.clone()]));
                self.lengths.insert(0);
            }
            Demand::Map => self.wants_map = true,
            Demand::Presence => self.asks_presence = true,
            Demand::Peer => {}
        }
    }

    fn add_value(&mut self, value: Value<'a>) {
        match value {
            Value::Text(text) => _ = self.texts.literals.insert(text),
            Value::Number(number) => {
                self.numbers.insert(number);
                self.compares_numbers = true;
            }
            Value::List(_) => {
                self.others.push(value);
                self.lengths.insert(0);
            }
            Value::Map(_) => {
                self.others.push(value);
                self.wants_map = true;
            }
            Value::Null => {}
        }
    }

    /// One value of each class, the plainest first.
    pub(super) fn branches(
        &mut self,
        space: &Space<'a>,
        (path, draft): (&Path<'a>, &Draft<'a>),
        with_roles: bool,
        most_work: usize,
    ) -> Vec<Branch<'a>> {
        let is_text = matches!(path.root, Root::Action | Root::Agent) && path.steps.is_empty();
        let wants_text = is_text || !self.texts.is_empty() || self.asks_presence;
        match (path.root, &path.steps[..]) {
            (Root::Action, []) => {
                self.texts.names.extend(space.declarations.0.keys());
                self.texts.types.extend(ACTION_TYPES.iter().filter_map(|kind| space.names.find(kind)));
            }
            (Root::Argument(position), []) => {
                self.texts.types.extend(draft.signature.types.get(position).into_iter().flatten());
            }
            _ => {}
        }
        let mut texts = Vec::new();
        if wants_text {
            let classes = self.texts.classes(space, most_work);
            self.work += classes.work;
            self.gap = self.gap.or((!classes.is_complete).then_some(Gap::Patterns));
            texts.extend(classes.texts);
        }
        if path.root == Root::Agent {
            return self.agents(texts, with_roles);
        }
        let mut branches: Vec<Branch<'a>> =
            texts.into_iter().map(|(traits, text)| (Choice::Value(Value::Text(text)), traits)).collect();
        if !is_text {
            let others = self.other_choices(path).into_iter().map(|choice| (choice, Traits::default()));
            branches.extend(others);
        }
        branches
    }

    fn other_choices(&mut self, path: &Path<'a>) -> Vec<Choice<'a>> {
        let numbers = numbers_around(&self.numbers, self.compares_numbers);
        let mut choices: Vec<Choice<'a>> =
            numbers.into_iter().map(|number| Choice::Value(number.into())).collect();
        if self.lengths.last().is_some_and(|&longest| longest > LONGEST_LIST) {
            self.gap = self.gap.or(Some(Gap::Size));
        }
        choices.extend(self.lengths.range(..=LONGEST_LIST).rev().map(|&length| Choice::List(length)));
        choices.extend(self.others.drain(..).map(Choice::Value));
        // A map is also the value that is present and yet fits no other test.
        choices.extend((self.wants_map || self.asks_presence).then_some(Choice::Map));
        match (path.root, path.steps.last()) {
            (_, Some(Step::Item(_))) => choices.push(Choice::Value(Value::Null)),
            (Root::Argument(_), None) => choices.extend([Choice::Absent, Choice::Value(Value::Null)]),
            _ => choices.push(Choice::Absent),
        }
        choices
    }

    /// Each class of agent and then, if asked, with each set of extra roles that makes other norms apply.
    fn agents(&mut self, texts: Vec<(Traits, Cow<'a, str>)>, with_roles: bool) -> Vec<Branch<'a>> {
        let mut branches: Vec<Branch<'a>> = texts
            .iter()
            .map(|(traits, agent)| (Choice::Agent(agent.clone(), Vec::new()), traits.clone()))
            .collect();
        branches.iter_mut().for_each(|(_, traits)| traits.under.sort_unstable());
        // A condition sees the agent alone, so there the same roles count anew for each agent.
        let is_read = self.has_condition;
        let key = |agent: &Cow<'a, str>, traits: &Traits| (is_read.then(|| agent.clone()), traits.clone());
        let mut seen: HashSet<_> =
            texts.iter().zip(&branches).map(|((_, agent), (_, traits))| key(agent, traits)).collect();
        let mut next = 0;
        while let Some((Choice::Agent(agent, roles), traits)) =
            branches.get(next).cloned().filter(|_| with_roles)
        {
            next += 1;
            self.work += texts.len();
            for (extra, role) in &texts {
                let mut joined = traits.clone();
                joined.under.extend(&extra.under);
                joined.under.sort_unstable();
                joined.under.dedup_by(|later, kept| (later.0 == kept.0).then(|| kept.1 |= later.1).is_some());
                if seen.insert(key(&agent, &joined)) {
                    if branches.len() >= texts.len() + MOST_ROLE_SETS {
                        self.gap = self.gap.or(Some(Gap::Roles));
                        return branches;
                    }
                    let roles = roles.iter().chain([role]).cloned().collect();
                    branches.push((Choice::Agent(agent.clone(), roles), joined));
                }
            }
        }
        branches
    }

    /// The members that the value does not rule out. This errs on the side of keeping one.
    pub(super) fn standing(
        &self,
        space: &Space<'a>,
        members: &[Member<'a>],
        branch: &Branch<'a>,
    ) -> Vec<Member<'a>> {
        let (choice, traits) = branch;
        let (mut fitting, mut doubtful) = (self.free.clone(), Vec::new());
        let lists = self.with_list.iter().copied();
        match choice {
            Choice::Value(Value::Text(_)) | Choice::Agent(..) => {
                fitting.extend(traits.under.iter().filter_map(|(name, _)| self.by_name.get(name)).flatten());
                fitting.extend(traits.accepted_by.iter().filter_map(|glob| self.by_glob.get(glob)).flatten());
                doubtful.extend(lists.chain(self.with_number.iter().copied()));
                doubtful.extend(if traits.has_dot_segment { &self.with_glob[..] } else { &[] });
                if traits.is_stranger() && self.is_argument {
                    let fits: HashSet<usize> = fitting.iter().copied().collect();
                    let bans = self.with_name.iter().filter(|&&at| space.rules[members[at].rule].is_ban());
                    doubtful.extend(bans.filter(|at| !fits.contains(at)));
                }
            }
            _ => {
                doubtful.extend(self.with_name.iter().chain(&self.with_glob));
                match choice {
                    Choice::Value(Value::Number(number)) => {
                        fitting.extend(self.by_number.get(number).into_iter().flatten());
                        doubtful.extend(lists);
                    }
                    Choice::List(_) | Choice::Value(Value::List(_)) => {
                        fitting.extend(lists);
                        doubtful.extend(&self.with_number);
                    }
                    _ => doubtful.extend(lists.chain(self.with_number.iter().copied())),
                }
            }
        }
        let doubtful =
            doubtful.into_iter().map(|at: usize| Member { is_doubtful: true, ..members[at].clone() });
        fitting.into_iter().map(|at| members[at].clone()).chain(doubtful).collect()
    }
}

/// The numbers, and one that is none of them; or, if they are compared, one in each gap.
fn numbers_around(numbers: &BTreeSet<Number>, in_each_gap: bool) -> Vec<Number> {
    let mut all: Vec<Number> = Vec::new();
    let mut rising = numbers.iter().copied().peekable();
    while let Some(number) = rising.next() {
        all.push(number);
        let next = rising.peek().copied();
        if in_each_gap || next.is_none() {
            let steps =
                (0..38).filter_map(|places: i32| Number::from_f64(format!("1e-{places}").parse().ok()?));
            let mut above = steps.filter_map(|step| number.checked_add(step));
            all.extend(above.find(|&above| next.is_none_or(|next| above < next)));
        }
    }
    all.extend(
        numbers.first().filter(|_| in_each_gap).and_then(|least| least.checked_add(Number::from(-1_i64))),
    );
    all
}
