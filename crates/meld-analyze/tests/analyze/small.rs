//! Rule bases so small that every kind of request can be tried.

use ddic_engine::{Request, Value};
use fastrand::Rng;

const ROLES: [&str; 4] = ["r0", "r1", "r2", "r3"];
const ACTIONS: [&str; 3] = ["a0", "a1", "a2"];
const VALUES: [&str; 3] = ["v0", "v1", "v2"];
const CODES: [&str; 3] = ["A", "B", "C"];

pub(crate) struct Small(pub(crate) Rng);

impl Small {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.0.usize(..choices.len())]
    }

    fn pattern(&mut self, choices: &[&'static str]) -> &'static str {
        if self.0.u8(..3) == 0 { "*" } else { self.pick(choices) }
    }

    /// Edges lead from later names to earlier ones, so there is no cycle.
    pub(crate) fn edge(&mut self) -> String {
        let names = [&ROLES[..], &ROLES, &ACTIONS, &["Type", "v0", "v1", "v2"]][self.0.usize(..4)];
        let child = self.0.usize(1..names.len());
        format!("(genls {} {})", names[child], names[self.0.usize(..child)])
    }

    pub(crate) fn norm(&mut self) -> String {
        let (agent, action) = (self.pattern(&ROLES), self.pattern(&ACTIONS));
        let first = self.pattern(&["v0", "v1", "v2", "v0", "v1", "v2", "*", "*", "7", "(v0)", "Type"]);
        let action = format!("({action} {first} {})", self.pick(&["*", "*", "*", "*", "v0", "v1"]));
        let side = usize::from(self.0.bool());
        match self.0.u8(..12) {
            0 => format!("({} {agent} {action})", ["permittedToDo", "forbiddenToDo"][side]),
            1 => {
                let (situation, time) = (self.pick(&["Top", "v0"]), self.pick(&["t0", "t1"]));
                format!("(testimony-{} {agent} {action} {situation} {time})", ["optional", "forbidden"][side])
            }
            _ => {
                let form = [self.pick(&["permittedToDo", "oughtToDo"]), "forbiddenToDo"][side];
                format!("({form}-WRT {} {agent} {action})", self.pick(&CODES))
            }
        }
    }

    /// Forms of which a rule base may have one each.
    pub(crate) fn singles(&mut self) -> Vec<String> {
        let ranks = self.pick(&["A", "A B", "B A", "C"]);
        let forms = [
            &format!("(codePrevalence {ranks})"),
            "(actionParameter a0 what Type)",
            "(isa a1 ActionType)",
            "(before t0 t1)",
            "(requiredContext a2 ticket)",
        ];
        forms.into_iter().filter(|_| self.0.u8(..3) == 0).map(str::to_owned).collect()
    }

    /// The norms and edges of a rule base, now and then with a mark that starts a second layer.
    pub(crate) fn forms(&mut self) -> Vec<String> {
        let mut forms: Vec<String> = (0..self.0.usize(..7)).map(|_| self.edge()).collect();
        forms.extend((0..self.0.usize(2..9)).map(|_| self.norm()).collect::<Vec<_>>());
        forms.extend((self.0.u8(..4) == 0).then(|| ";--".to_owned()));
        self.0.shuffle(&mut forms);
        forms
    }
}

/// Every request that these rules can tell apart, by one agent with up to `extra_roles` more roles.
pub(crate) fn requests(extra_roles: usize) -> Vec<Request<'static>> {
    let texts = VALUES.into_iter().chain(["Type", "unknown"]).map(Value::from);
    let lists = [vec!["v0"], vec!["v1"], vec!["unknown"], vec![]].map(Value::from);
    let firsts: Vec<Value<'_>> = texts.chain(lists).chain([7.into(), 8.into(), Value::Null]).collect();
    let mut arguments: Vec<Vec<Value<'_>>> = vec![vec![]];
    for first in &firsts {
        arguments.push(vec![first.clone()]);
        arguments.extend(["v0", "v1", "v2", "unknown"].map(|second| vec![first.clone(), second.into()]));
    }
    let mut requests = Vec::new();
    for (at, agent) in ROLES.into_iter().chain(["unknown"]).enumerate() {
        let extras = ROLES[..at.min(ROLES.len() * extra_roles)].iter().map(|role| Some(*role));
        for role in extras.chain([None]) {
            for action in ACTIONS.into_iter().chain(["unknown"]) {
                let request =
                    role.into_iter().fold(Request::new(agent, action), Request::role).context("ticket", 1);
                for arguments in &arguments {
                    let request = arguments.iter().cloned().fold(request.clone(), Request::arg);
                    requests.extend(
                        ["v0", "unknown"].map(|situation| request.clone().context("ddic_context", situation)),
                    );
                }
            }
        }
    }
    requests
}
