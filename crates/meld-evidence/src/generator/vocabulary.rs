//! Hierarchies, parameters, times, code ranks and settings.

use ddic_engine::{Entry, Value};

use super::{CODES, Generator, PARAMETERS, SITUATIONS, Sort, TIMES};

impl Generator {
    /// Groups of forms. Each group must stay in one file, in order.
    pub(super) fn vocabulary(&mut self) -> Vec<Vec<String>> {
        let (roles, mut values, actions) = (self.roles.clone(), self.values.clone(), self.actions.clone());
        let mut forms = self.hierarchy(&roles);
        forms.extend(self.hierarchy(SITUATIONS));
        for value in &values {
            if self.chance(60) {
                forms.push(self.edge(value, "Level"));
            }
        }
        // Paths in the hierarchy decide whether a name is under a glob. Roles there join two hierarchies.
        for name in self.paths.clone().into_iter().chain(roles.last().copied()) {
            if !values.contains(&name) && !name.is_empty() && !name.contains('\n') && self.chance(25) {
                values.push(name);
            }
        }
        forms.extend(self.hierarchy(&values));
        for (index, earlier) in TIMES.iter().enumerate() {
            for later in &TIMES[index + 1..] {
                if self.chance(50) {
                    forms.push(format!("(before {earlier} {later})"));
                }
            }
        }
        // Each family of actions has one list of parameters, and its members declare a start of it.
        let mut groups = Vec::new();
        let (first, second) = actions.split_at(self.random.usize(actions.len() / 2..=actions.len()));
        for (family, shift) in [(first, 0), (second, self.random.usize(..2))] {
            forms.extend(self.hierarchy(family));
            let parameters = self.parameters(shift);
            for action in family {
                if self.chance(50) {
                    let declared = &parameters[..self.random.usize(1..=parameters.len())];
                    groups.push(
                        declared.iter().map(|rest| format!("(actionParameter {action} {rest})")).collect(),
                    );
                }
                if self.chance(20) {
                    let root = self.pick(&["ActionType", "MissionActionType"]);
                    forms.push(self.edge(action, root));
                }
                if self.options.required_context && self.chance(8) {
                    let key = self.pick(&["région", "amount Number", "ddic_context"]);
                    forms.push(format!("(requiredContext {action} {key})"));
                }
            }
        }
        groups.extend(forms.into_iter().map(|form| vec![form]));
        groups
    }

    fn parameters(&mut self, shift: usize) -> Vec<String> {
        let count = self.sorts.len();
        let parameter = |position: usize| {
            let type_name = match self.sorts[position] {
                Sort::Name => self.pick(&["Level", "Level", "Thing"]),
                Sort::Path => self.pick(&["Path", "Path", "Host", "Text", "Level"]),
                Sort::Number => "Number",
                Sort::List | Sort::Map => self.pick(&["Thing", "Level"]),
            };
            format!("{} {type_name}", PARAMETERS[(position + shift) % count])
        };
        (0..count).map(parameter).collect()
    }

    /// Names go only under earlier ones, so there is no cycle.
    fn hierarchy(&mut self, names: &[&str]) -> Vec<String> {
        // Chains, bushes or anything between.
        let (reach, width) = self.pick(&[(2, usize::MAX), (usize::MAX, 3), (usize::MAX, usize::MAX)]);
        let mut forms = Vec::new();
        for (index, name) in names.iter().enumerate().skip(1) {
            let parents = &names[index.saturating_sub(reach)..index.min(width)];
            let (parent, other) = (self.pick(parents), self.pick(parents));
            match self.random.u8(..20) {
                0..2 => {}
                2 => forms.push(self.edge(name, name)),
                3..5 => {
                    let head = self.pick(&["behavior-intersects", "context-intersects"]);
                    let [parent, other, name] = [parent, other, name].map(|name| self.written(name));
                    forms.push(format!("({head} {parent} {other} {name})"));
                }
                5..9 => forms.extend([self.edge(name, parent), self.edge(name, other)]),
                _ => forms.push(self.edge(name, parent)),
            }
        }
        forms
    }

    fn edge(&mut self, lower: &str, upper: &str) -> String {
        let (lower, upper) = (self.written(lower), self.written(upper));
        let heads = ["genls", "isa", "genlPreds", "narrowerThan", "behavior-subsumes", "context-subsumes"];
        if self.chance(10) {
            return format!("(broaderThan {upper} {lower})");
        }
        format!("({} {lower} {upper})", self.pick(&heads))
    }

    pub(super) fn prevalence(&mut self) -> Option<String> {
        let mut codes = CODES.to_vec();
        self.random.shuffle(&mut codes);
        codes.truncate(self.random.usize(..=CODES.len()));
        (!codes.is_empty()).then(|| format!("(codePrevalence {})", codes.join(" ")))
    }

    pub(super) fn settings(&mut self) -> Vec<Entry<'static>> {
        let name = |generator: &mut Generator| Value::from(generator.draw(|generator| &generator.values));
        let limits = vec![("most".into(), self.number()), ("least".into(), self.number())];
        let glob = |generator: &mut Generator| Value::from(generator.draw(|generator| &generator.globs));
        vec![
            ("path".into(), glob(self)),
            ("paths".into(), Value::List(self.several(0..=3, glob))),
            ("pattern".into(), "a$".into()),
            ("limits".into(), Value::Map(limits)),
            ("favourite".into(), name(self)),
            ("names".into(), Value::List(self.several(0..=3, name))),
            ("terms".into(), vec!["SEC", "É", "b/"].into()),
        ]
    }
}
