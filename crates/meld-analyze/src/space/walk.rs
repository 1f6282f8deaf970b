//! The walk through the classes of requests.

use std::cell::OnceCell;
use std::rc::Rc;

use ddic_engine::{Request, Value};

use super::choices::Fork;
use super::draft::{Choice, Draft};
use super::{Demand, Demands, Path, Root, Rule, Space};

/// The most parts of one request that are chosen.
const MOST_CHOICES: usize = 200;
/// What asking the engine costs, in units of looking at one norm.
const ENGINE_WORK: usize = 16;

/// A norm that the choices so far have not ruled out.
#[derive(Clone)]
pub(crate) struct Member<'a> {
    /// Its place among the space's rules.
    pub(crate) rule: usize,
    pub(crate) demands: Rc<Demands<'a>>,
    /// Whether it can be in doubt at most.
    pub(crate) is_doubtful: bool,
}

/// Why some requests were not tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    /// The work ran out.
    Size,
    /// Too many globs and regular expressions meet.
    Patterns,
    /// Too many roles can be combined.
    Roles,
    /// The sides name an action's parameters differently, so they read a request by name differently.
    Parameters,
    /// This rule's condition relates two parts of the request, compares lists or maps, or is opaque.
    Condition(usize),
}

/// The requests that share the choices so far.
pub(crate) struct Region<'a, 'walk> {
    pub(crate) space: &'walk Space<'a>,
    pub(crate) members: &'walk [Member<'a>],
    draft: &'walk Draft<'a>,
    partial: OnceCell<Request<'a>>,
}

pub(crate) trait Visitor<'a> {
    /// Whether requests may have extra roles.
    const WITH_ROLES: bool;
    /// The work that one action may take: so much, and so much more for each of its norms.
    const WORK: (usize, usize);

    fn wants(&mut self, region: &Region<'a, '_>) -> bool;
    /// Called where nothing is left to choose.
    fn visit(&mut self, region: &Region<'a, '_>);
}

impl<'a> Region<'a, '_> {
    pub(crate) fn rule(&self, member: &Member<'a>) -> &Rule<'a> {
        &self.space.rules[member.rule]
    }

    /// The demands of `member` on the parts that have yet to be chosen.
    pub(crate) fn open<'member>(&self, member: &'member Member<'a>) -> &'member [(Path<'a>, Demand<'a>)] {
        self.draft.choices.last().map_or(&member.demands.all, |(path, _)| member.demands.after(path))
    }

    /// Whether `member` applies to every request here.
    pub(crate) fn always_applies(&self, member: &Member<'a>) -> bool {
        !member.is_doubtful
            && !member.demands.is_opaque
            && self.open(member).is_empty()
            && self.rule(member).norm.is_some_and(|norm| norm.always_applies_to(self.partial()))
    }

    /// The texts that have been chosen, the action first.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.draft.choices.iter().flat_map(|(_, choice)| match choice {
            Choice::Value(Value::Text(text)) => vec![&**text],
            Choice::Agent(agent, roles) => roles.iter().chain([agent]).map(AsRef::as_ref).collect(),
            _ => Vec::new(),
        })
    }

    pub(crate) fn has_action(&self) -> bool {
        !self.draft.choices.is_empty()
    }

    /// One request of the region, and then other spellings of it: with `all_spellings`, those by each side's
    /// names of parameters, and those that lack required context.
    pub(crate) fn requests(&self, all_spellings: bool) -> Vec<Request<'a>> {
        self.draft.finished(&self.space.names, all_spellings)
    }

    fn partial(&self) -> &Request<'a> {
        self.partial.get_or_init(|| self.draft.partial())
    }
}

/// Shows `visitor` every class of requests that it wants. Gives what was left out, each with an action.
pub(crate) fn walk<'a, V: Visitor<'a>>(space: &Space<'a>, visitor: &mut V) -> Vec<(Gap, String)> {
    let member = |(rule, written): (usize, &Rule<'a>)| Member {
        rule,
        demands: written.demands.clone(),
        is_doubtful: false,
    };
    let members: Vec<Member<'a>> = space.rules.iter().enumerate().map(member).collect();
    let left = 10 * V::WORK.0 + V::WORK.1 * (members.len() + space.names.count() as usize);
    let mut walk =
        Walk { space, visitor, draft: Draft::default(), left, left_for_action: left, gaps: Vec::new() };
    walk.enter(&members);
    walk.gaps
}

struct Walk<'a, 'run, V> {
    space: &'run Space<'a>,
    visitor: &'run mut V,
    draft: Draft<'a>,
    left: usize,
    /// One tangled action must not use up what the others need.
    left_for_action: usize,
    gaps: Vec<(Gap, String)>,
}

impl<'a, V: Visitor<'a>> Walk<'a, '_, V> {
    fn spend(&mut self, work: usize) -> bool {
        self.left = self.left.saturating_sub(work);
        self.left_for_action = self.left_for_action.saturating_sub(work).min(self.left);
        if self.left_for_action == 0 {
            self.note(Gap::Size);
        }
        self.left_for_action > 0
    }

    fn note(&mut self, gap: Gap) {
        if !self.gaps.iter().any(|&(known, _)| known == gap) {
            let action = match self.draft.choices.first() {
                Some((_, Choice::Value(Value::Text(action)))) => action.to_string(),
                _ => String::new(),
            };
            self.gaps.push((gap, action));
        }
    }

    fn enter(&mut self, members: &[Member<'a>]) {
        let region = Region { space: self.space, members, draft: &self.draft, partial: OnceCell::new() };
        if !self.visitor.wants(&region) {
            return;
        }
        let open = members.iter().filter_map(|member| {
            region.open(member).iter().map(|(path, _)| path).find(|path| self.draft.has_room_for(path))
        });
        let next = if region.has_action() { open.min().cloned() } else { Some(Path::to(Root::Action)) };
        match next {
            Some(_) if self.draft.choices.len() == MOST_CHOICES => self.note(Gap::Size),
            Some(path) => self.fork(members, &path),
            None => {
                self.visitor.visit(&region);
                // A condition that reads nothing of the request has had no fork.
                if let Some(member) = members.iter().find(|member| member.demands.is_inexact) {
                    self.note(Gap::Condition(member.rule));
                }
                let lists = self
                    .draft
                    .choices
                    .iter()
                    .map(|(_, choice)| if let Choice::List(length) = choice { *length } else { 1 });
                self.spend(
                    2 * ENGINE_WORK + lists.sum::<usize>() + members.len() * members.len() / ENGINE_WORK,
                );
            }
        }
    }

    fn fork(&mut self, members: &[Member<'a>], path: &Path<'a>) {
        let mut fork = Fork::new(members, path, &self.draft);
        let branches = fork.branches(self.space, (path, &self.draft), V::WITH_ROLES, self.left_for_action);
        fork.gap.into_iter().for_each(|gap| self.note(gap));
        if !self.spend(members.len() + fork.work) {
            return;
        }
        for branch in branches {
            let mut standing = fork.standing(self.space, members, &branch);
            self.draft.choices.push((path.clone(), branch.0));
            if path.root == Root::Action {
                self.adopt_action(&mut standing);
            }
            let asked = self.test_conditions(&mut standing, path);
            let goes_on = self.spend(1 + standing.len() + asked * ENGINE_WORK);
            if goes_on {
                self.enter(&standing);
            }
            self.draft.choices.pop();
            if self.left == 0 || !goes_on && path.root != Root::Action {
                return;
            }
        }
    }

    fn adopt_action(&mut self, members: &mut [Member<'a>]) {
        let Some((_, Choice::Value(Value::Text(action)))) = self.draft.choices.first() else { return };
        let signature = self.space.declarations.signature(&self.space.names, action);
        self.draft.reads_names = false;
        for member in members.iter_mut().filter(|member| member.demands.reads_names()) {
            member.demands = Rc::new(member.demands.placed(&signature, self.space.rules[member.rule].side));
            self.draft.reads_names = true;
        }
        let positions =
            members.iter().flat_map(|member| &member.demands.all).filter_map(|(path, _)| match path.root {
                Root::Argument(position) => Some(position + 1),
                _ => None,
            });
        self.draft.width = positions.max().unwrap_or(0);
        let [old, new] = &signature.names;
        let is_renamed = (0..self.draft.width).any(|position| old.get(position) != new.get(position));
        if self.space.side_count > 1 && is_renamed {
            self.note(Gap::Parameters);
        }
        self.draft.signature = Rc::new(signature);
        self.left_for_action = V::WORK.0 + V::WORK.1 * members.len();
    }

    /// Asks the engine about the conditions that read `path`, or that waited for it. Gives how many it asked.
    fn test_conditions(&self, members: &mut Vec<Member<'a>>, path: &Path<'a>) -> usize {
        let (partial, mut asked) = (OnceCell::new(), 0);
        members.retain_mut(|member| {
            let rule = &self.space.rules[member.rule];
            let has_conditions =
                rule.target.details.as_ref().is_some_and(|details| !details.conjuncts.is_empty());
            let Some(norm) = rule.norm.filter(|_| has_conditions && member.demands.at(path).next().is_some())
            else {
                return true;
            };
            // Until the agent is chosen, the request is given the role that the norm asks for.
            let agent = Path::to(Root::Agent);
            let role = member.demands.at(&agent).find_map(|demand| match demand {
                Demand::Name(role) if *path < agent => Some(self.space.names.text(role)),
                _ => None,
            });
            let open = member.demands.after(path);
            let is_decided = open.len() == usize::from(role.is_some());
            if member.demands.is_guessed || member.demands.needs_all_parts && !is_decided {
                return true;
            }
            asked += 1;
            let request: &Request<'a> = partial.get_or_init(|| self.draft.partial());
            let truth = match role {
                Some(role) => norm.applies_to(&request.clone().role(role)),
                None => norm.applies_to(request),
            };
            // With a history or a record, it could apply beyond doubt.
            member.is_doubtful |= is_decided && truth.is_none() && !member.demands.reads_facts;
            truth != Some(false)
        });
        asked
    }
}
