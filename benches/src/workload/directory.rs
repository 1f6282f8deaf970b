//! The organisation that every workload shares: its roles, and the agents who hold them.

use fastrand::Rng;

const DEPARTMENTS: [&str; 4] = ["finance", "engineering", "support", "legal"];
const TEAMS: [&str; 4] = ["europe", "americas", "asia", "africa"];
const GRADES: [&str; 2] = ["junior", "senior"];
const STATUSES: [&str; 2] = ["contractor", "trainee"];
const AGENTS: usize = 512;

/// A role. Roles form a tree under `staff`.
pub(super) struct Role {
    pub(super) name: String,
    pub(super) parent: Option<usize>,
    pub(super) children: Vec<usize>,
    pub(super) depth: usize,
    /// The agents who hold this role or one under it.
    pub(super) members: Vec<usize>,
}

/// A person or program that makes requests.
pub(super) struct Agent {
    pub(super) name: String,
    /// The roles given to the agent.
    pub(super) given: Vec<usize>,
    /// Those roles and all above them.
    pub(super) held: Vec<usize>,
}

/// Staff, departments, teams and grades, with statuses that cut across them.
pub(super) struct Directory {
    pub(super) roles: Vec<Role>,
    pub(super) agents: Vec<Agent>,
    pub(super) staff: usize,
    pub(super) departments: Vec<usize>,
    pub(super) statuses: Vec<usize>,
}

impl Directory {
    pub(super) fn new() -> Directory {
        let mut directory =
            Directory { roles: vec![], agents: vec![], staff: 0, departments: vec![], statuses: vec![] };
        directory.staff = directory.add_role("staff".to_owned(), None);
        let mut grades = Vec::new();
        for department_name in DEPARTMENTS {
            let department = directory.add_role(department_name.to_owned(), Some(directory.staff));
            directory.departments.push(department);
            for team_name in TEAMS {
                let team = directory.add_role(format!("{department_name}-{team_name}"), Some(department));
                for grade in GRADES {
                    grades.push(
                        directory.add_role(format!("{department_name}-{team_name}-{grade}"), Some(team)),
                    );
                }
            }
        }
        for name in STATUSES {
            let status = directory.add_role(name.to_owned(), Some(directory.staff));
            directory.statuses.push(status);
        }
        for number in 0..AGENTS {
            let mut given = vec![grades[number % grades.len()]];
            // Each status goes to an eighth of every grade.
            given.extend(directory.statuses.get(number / grades.len() % 8));
            directory.add_agent(format!("user-{number:04}"), given);
        }
        directory
    }

    /// A role directly under `role`.
    pub(super) fn any_child(&self, role: usize, random: &mut Rng) -> usize {
        *pick(&self.roles[role].children, random)
    }

    fn add_role(&mut self, name: String, parent: Option<usize>) -> usize {
        let role = self.roles.len();
        let depth = parent.map_or(1, |parent| self.roles[parent].depth + 1);
        if let Some(parent) = parent {
            self.roles[parent].children.push(role);
        }
        self.roles.push(Role { name, parent, children: vec![], depth, members: vec![] });
        role
    }

    fn add_agent(&mut self, name: String, given: Vec<usize>) {
        let upwards = |&role| std::iter::successors(Some(role), |&role: &usize| self.roles[role].parent);
        let mut held: Vec<usize> = given.iter().flat_map(upwards).collect();
        held.sort_unstable();
        held.dedup();
        for &role in &held {
            self.roles[role].members.push(self.agents.len());
        }
        self.agents.push(Agent { name, given, held });
    }
}

/// One of `items`, which must not be empty.
pub(super) fn pick<'a, T>(items: &'a [T], random: &mut Rng) -> &'a T {
    &items[random.usize(..items.len())]
}
