//! The generator: seeded rules that MELD, Cedar, Rego and Casbin can all express, and requests for them.
//!
//! A rule grants or bans one action on one resource for one role. A ban always wins, and what no rule
//! grants is refused. Every request carries the answer that this reading gives, worked out without any engine.

mod directory;
mod languages;

pub use languages::REGO_POLICY;

use std::collections::{HashMap, HashSet};

use fastrand::Rng;

use directory::{Directory, pick};

/// The rule counts that the engines are compared at.
pub const SIZES: [usize; 5] = [3, 100, 1_000, 10_000, 100_000];

/// How many requests one pass decides.
pub const REQUESTS: usize = 4_096;

/// The same at every size: a rule base grows by covering more actions.
const NORMS_PER_ACTION: usize = 10;

const VERBS: [&str; 8] = ["read", "update", "approve", "export", "delete", "share", "create", "archive"];
const NOUNS: [&str; 7] = ["Invoice", "Ticket", "Contract", "Record", "Deployment", "Report", "Account"];
const STORES: [&str; 5] = ["ledger", "customer-db", "wiki", "build-cache", "mailbox"];

/// The right answer to a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// A grant applies, and no ban.
    Permitted,
    /// A ban applies.
    Forbidden,
    /// No rule applies.
    Unmatched,
    /// MELD's own answer, which no request to a [`Workload`] has.
    Undecidable,
}

/// A request as the strings that a caller would hold.
#[derive(Clone, Debug)]
pub struct Query {
    /// Who asks.
    pub agent: String,
    /// What they want to do.
    pub action: String,
    /// The resource that they want to do it to.
    pub argument: String,
    /// The right answer.
    pub answer: Answer,
}

/// The rules for one action on one resource.
struct Target {
    action: usize,
    resource: usize,
    granted: Vec<usize>,
    banned: Vec<usize>,
}

/// A rule base, in no language yet.
pub struct Workload {
    directory: Directory,
    actions: Vec<String>,
    resources: Vec<String>,
    targets: Vec<Target>,
}

/// An agent (`None`: one that the rules have never heard of), an action and a resource.
type Draw = (Option<usize>, usize, usize);

impl Workload {
    /// `norms` rules, ten to an action, over a twentieth as many resources. There are at least three.
    pub fn new(norms: usize) -> Workload {
        Workload::generate(norms, NORMS_PER_ACTION, norms / 20)
    }

    /// `norms` rules that all name the same action. There are at least three.
    pub fn on_one_action(norms: usize) -> Workload {
        Workload::generate(norms, norms, norms)
    }

    fn generate(norms: usize, norms_per_action: usize, resources: usize) -> Workload {
        // The first three rules are the fewest that give every kind of answer.
        let (norms, norms_per_action) = (norms.max(3), norms_per_action.max(3));
        let mut random = Rng::with_seed(1);
        let directory = Directory::new();
        let resources: Vec<String> = (0..resources.max(16))
            .map(|number| format!("{}-{number}", STORES[number % STORES.len()]))
            .collect();
        let (mut actions, mut targets) = (Vec::new(), Vec::new());
        for (action, first_norm) in (0..norms).step_by(norms_per_action).enumerate() {
            actions.push(format!("{}{}{action}", VERBS[action % VERBS.len()], NOUNS[action % NOUNS.len()]));
            let mut left = norms_per_action.min(norms - first_norm);
            let mut used = HashSet::new();
            while left > 0 {
                let resource = random.usize(..resources.len());
                if used.insert(resource) {
                    let (mut granted, mut banned) = roles_for_target(used.len() - 1, &directory, &mut random);
                    granted.truncate(left);
                    banned.truncate(left - granted.len());
                    left -= granted.len() + banned.len();
                    targets.push(Target { action, resource, granted, banned });
                }
            }
        }
        Workload { directory, actions, resources, targets }
    }

    /// `count` requests in random order, spread over all the rules: half permitted, a quarter forbidden and a
    /// quarter unmatched. They repeat only where the rule base is too small for that many different ones.
    pub fn queries(&self, count: usize) -> Vec<Query> {
        const ATTEMPTS_AT_A_NEW_ONE: usize = 16;
        let mut random = Rng::with_seed(2);
        let mix = [Answer::Permitted, Answer::Permitted, Answer::Forbidden, Answer::Unmatched];
        let mut answers: Vec<Answer> = mix.into_iter().cycle().take(count).collect();
        random.shuffle(&mut answers);

        let by_key: HashMap<(usize, usize), &Target> =
            self.targets.iter().map(|target| ((target.action, target.resource), target)).collect();
        let mut seen = HashSet::new();
        let query = |answer| {
            let mut attempts = 0;
            let (agent, action, resource) = loop {
                let draw = self.draw(answer, &mut random);
                if self.answer(draw.0, by_key.get(&(draw.1, draw.2)).copied()) == answer {
                    attempts += 1;
                    if seen.insert(draw) || attempts == ATTEMPTS_AT_A_NEW_ONE {
                        break draw;
                    }
                }
            };
            let visitor = || format!("visitor-{:03}", random.usize(..1_000));
            Query {
                agent: agent.map_or_else(visitor, |agent| self.directory.agents[agent].name.clone()),
                action: self.actions[action].clone(),
                argument: self.resources[resource].clone(),
                answer,
            }
        };
        answers.into_iter().map(query).collect()
    }

    /// A request that is likely to have the `wanted` answer.
    fn draw(&self, wanted: Answer, random: &mut Rng) -> Draw {
        let target = pick(&self.targets, random);
        let role = match wanted {
            Answer::Permitted => random.choice(&target.granted),
            Answer::Forbidden => random.choice(&target.banned),
            Answer::Unmatched | Answer::Undecidable => None,
        };
        let agent = *pick(&self.directory.roles[*role.unwrap_or(&self.directory.staff)].members, random);
        // Unmatched is mostly a known agent without the role, which no index can turn away early.
        match (wanted, random.usize(..10)) {
            (Answer::Unmatched, 0) => (None, target.action, target.resource),
            (Answer::Unmatched, 1 | 2) => (Some(agent), target.action, random.usize(..self.resources.len())),
            _ => (Some(agent), target.action, target.resource),
        }
    }

    fn answer(&self, agent: Option<usize>, target: Option<&Target>) -> Answer {
        let (Some(agent), Some(target)) = (agent, target) else { return Answer::Unmatched };
        let holds_any =
            |roles: &[usize]| roles.iter().any(|role| self.directory.agents[agent].held.contains(role));
        if holds_any(&target.banned) {
            Answer::Forbidden
        } else if holds_any(&target.granted) {
            Answer::Permitted
        } else {
            Answer::Unmatched
        }
    }
}

/// The roles granted and banned on an action's `position`th resource. Five shapes take turns, with seven
/// grants and three bans between them, and each ban cuts into a grant.
fn roles_for_target(position: usize, directory: &Directory, random: &mut Rng) -> (Vec<usize>, Vec<usize>) {
    let mut departments = directory.departments.clone();
    random.shuffle(&mut departments);
    let department = departments[0];
    let team = directory.any_child(department, random);
    let other_team = directory.any_child(departments[1], random);
    let status = *pick(&directory.statuses, random);
    match position % 5 {
        0 => (vec![department, other_team], vec![team]),
        1 => (vec![department], vec![status]),
        2 => (vec![team, directory.any_child(other_team, random)], vec![status]),
        3 => (vec![directory.staff], vec![]),
        _ => (vec![team], vec![]),
    }
}

/// How many of `queries` differ from each other.
pub fn count_different(queries: &[Query]) -> usize {
    queries.iter().map(|query| (&query.agent, &query.action, &query.argument)).collect::<HashSet<_>>().len()
}
