//! Norms, checks and their patterns.

use super::{CODES, Generator, PARAMETERS, SITUATIONS, Sort, TIMES};

/// What a norm is about.
#[derive(Clone)]
struct Subject {
    agent: String,
    action: String,
    patterns: Vec<String>,
    conjuncts: Vec<String>,
}

impl Generator {
    pub(super) fn norms(&mut self, layer: usize, count: usize) -> Vec<String> {
        let mut subjects: Vec<Subject> = Vec::new();
        // Allowances' ids, then prohibitions'. Overriding only earlier norms makes no circle.
        let mut ids: [Vec<String>; 2] = Default::default();
        let mut forms = Vec::new();
        for index in 0..count {
            let subject = self.subject(&subjects);
            let (agent, action, mut options) = self.write_subject(&subject);
            subjects.push(subject);
            let forbids = self.chance(self.rates.prohibition);
            let (modality, dated) = match forbids {
                true => ("forbidden", "forbidden"),
                false if self.chance(30) => ("ought", "obligatory"),
                false => ("permitted", "optional"),
            };
            let is_axiom = self.chance(self.rates.axiom);
            let start = if is_axiom && agent == "*" {
                format!("{modality}ToBe {action}")
            } else if is_axiom {
                format!("{modality}ToDo {agent} {action}")
            } else if self.chance(self.rates.dated) {
                let situation = if self.chance(70) { "Top" } else { self.pick(SITUATIONS) };
                let (head, time) = (self.pick(&["testimony", "belief"]), self.pick(TIMES));
                format!("{head}-{dated} {agent} {action} {situation} {time}")
            } else {
                format!("{modality}ToDo-WRT {} {agent} {action}", self.pick(&CODES[..2 + count % 3]))
            };
            if !is_axiom && self.rates.overriding > 0 {
                options.extend(self.overrides(&ids[usize::from(!forbids)]));
                if self.chance(70) {
                    options.push(format!(" :id n{layer}-{index}"));
                    ids[usize::from(forbids)].push(format!("n{layer}-{index}"));
                }
            }
            if self.options.facts && self.chance(30) {
                options.push(format!(" :because (\"It is \" {} \".\")", self.noted_value(None)));
            } else if self.chance(5) {
                options.push(" :because \"Ask first.\"".into());
            }
            self.random.shuffle(&mut options);
            forms.push(format!("({start}{})", options.concat()));
        }
        forms
    }

    pub(super) fn checks(&mut self) -> Vec<String> {
        let check = |generator: &mut Generator| {
            let subject = generator.subject(&[]);
            let (agent, action, condition) = generator.write_subject(&subject);
            let (head, options) = generator.pick(&[
                ("requireApproval", ""),
                ("limitRate", " :max 3 :per 60"),
                ("limitBudget", " :max 2.5"),
                ("screenContent", " :pii (email card)"),
            ]);
            let mut options = options.to_owned() + &condition.concat();
            if generator.options.facts && head.starts_with("limit") && generator.chance(80) {
                options += &format!(" :key {}", generator.noted_value(None));
            }
            if generator.options.facts && head == "limitBudget" && generator.chance(80) {
                options += &format!(" :cost {}", generator.noted_value(Some(Sort::Number)));
            }
            format!("({head} {agent} {action}{options})")
        };
        self.several(0..=usize::from(self.options.checks) * (2 + self.options.norms / 10), check)
    }

    fn overrides(&mut self, opposing: &[String]) -> Option<String> {
        if opposing.is_empty() || !self.chance(self.rates.overriding) {
            return None;
        }
        let ids: Vec<&str> = opposing.iter().filter(|_| self.chance(60)).map(String::as_str).collect();
        Some(match ids.len() {
            0 | 1 => format!(" :overrides {}", self.pick(opposing)),
            _ => format!(" :overrides ({})", ids.join(" ")),
        })
    }

    /// A fresh subject, or an earlier one with one change, which often puts one inside the other.
    fn subject(&mut self, earlier: &[Subject]) -> Subject {
        let length = self.random.usize(..=self.sorts.len());
        let is_first_on_facts = self.options.facts && earlier.is_empty();
        let conjuncts = if is_first_on_facts || self.chance(self.rates.condition) { 1..=2 } else { 0..=0 };
        let fresh = Subject {
            agent: self.agent_pattern(),
            action: self.action_pattern(),
            patterns: (0..length).map(|position| self.pattern(self.sorts[position], 2)).collect(),
            conjuncts: self.several(conjuncts, |generator| generator.draw(|generator| &generator.conditions)),
        };
        if earlier.is_empty() || self.chance(50) {
            return fresh;
        }
        let mut subject = self.pick(earlier);
        match self.random.u8(..5) {
            0 => subject.agent = fresh.agent,
            1 => subject.action = fresh.action,
            2 => subject.conjuncts.extend(fresh.conjuncts),
            3 => subject.conjuncts = fresh.conjuncts,
            _ => {
                let position = self.random.usize(..self.sorts.len());
                subject.patterns.resize(subject.patterns.len().max(position + 1), "*".into());
                subject.patterns[position] = self.pattern(self.sorts[position], 2);
            }
        }
        subject
    }

    /// The agent, the action, and the `:when` option if there is one.
    fn write_subject(&mut self, subject: &Subject) -> (String, String, Vec<String>) {
        let Subject { mut agent, action, mut patterns, conjuncts } = subject.clone();
        let mut condition = conjuncts.into_iter().reduce(|left, right| format!("(and {left} {right})"));
        if let Some(condition) = &mut condition {
            if condition.contains("$agent") {
                agent = "?same".into();
                *condition = condition.replace("$agent", "?same");
            }
            // The same position goes by different names in different norms.
            let stem = self.pick(&["?x", "?y"]);
            for (position, parameter) in PARAMETERS.iter().enumerate() {
                let (whole, item) = (format!("${position}"), format!("#{position}"));
                let (variable, compared) = (format!("{stem}{position}"), format!("%{position}"));
                let by_name = format!("(arg {parameter})");
                let (pattern, whole_value) = if condition.contains(&item) {
                    (format!("({} {variable})", self.pattern(Sort::Name, 0)), &by_name)
                } else if condition.contains(&compared) || (condition.contains(&whole) && self.chance(80)) {
                    (variable.clone(), &variable)
                } else {
                    *condition = condition.replace(&whole, &by_name);
                    continue;
                };
                *condition = condition.replace(&whole, whole_value).replace(&item, &variable);
                *condition = condition.replace(&compared, &variable);
                patterns.resize(patterns.len().max(position + 1), "*".into());
                patterns[position] = pattern;
            }
        }
        let action = match patterns.is_empty() {
            true if self.chance(50) => action,
            true => format!("({action})"),
            false => format!("({action} {})", patterns.join(" ")),
        };
        (agent, action, condition.into_iter().map(|condition| format!(" :when {condition}")).collect())
    }

    fn agent_pattern(&mut self) -> String {
        if self.chance(if self.options.facts { 70 } else { 20 }) {
            return self.pick(&["*", "*", "?same"]).into();
        }
        let role = self.draw(|generator| &generator.roles);
        self.written(role)
    }

    pub(super) fn action_pattern(&mut self) -> String {
        if self.options.facts && self.chance(20) {
            return "*".into();
        }
        match self.random.u8(..20) {
            0..2 => "*".into(),
            2..4 if !self.options.names_only => format!(
                "(glob \"{}\")",
                self.pick(&["db_*", "*", "**", "**/*read", "db_{read,write}", "*r*"])
            ),
            _ => {
                let action = self.draw(|generator| &generator.actions);
                self.written(action)
            }
        }
    }

    pub(super) fn pattern(&mut self, sort: Sort, depth: usize) -> String {
        if self.options.names_only {
            return if self.chance(self.rates.variable) { "*".into() } else { self.name() };
        }
        if self.chance(self.rates.variable) {
            return self.pick(&["*", "*", "*", "?same", "?same", "?other"]).into();
        }
        let sort = if self.chance(6) {
            self.pick(&[Sort::Name, Sort::Path, Sort::Number, Sort::List])
        } else {
            sort
        };
        match sort {
            Sort::Path if self.chance(70) => self.glob_pattern(),
            Sort::Path => {
                // A form must stay on one line.
                let path = self.draw(|generator| &generator.paths).replace('\n', " ");
                self.written(&path)
            }
            Sort::Number => self.draw(|generator| &generator.numbers).into(),
            Sort::List if depth > 0 => {
                let item = |generator: &mut Generator| {
                    let sort = if generator.chance(15) { Sort::List } else { Sort::Name };
                    generator.pattern(sort, depth - 1)
                };
                format!("({})", self.several(1..=3, item).join(" "))
            }
            Sort::Map => self.pick(&["*", "?same"]).into(),
            Sort::Name | Sort::List => self.name(),
        }
    }

    pub(super) fn name(&mut self) -> String {
        let value = if self.chance(5) { "Level" } else { self.draw(|generator| &generator.values) };
        self.written(value)
    }

    pub(super) fn glob_pattern(&mut self) -> String {
        if self.chance(10) {
            return self.pick(&["(glob (setting paths))", "(glob (setting path))"]).into();
        }
        format!("(glob \"{}\")", self.draw(|generator| &generator.globs))
    }

    pub(super) fn glob(&mut self) -> String {
        const SEGMENTS: &[&str] = &[
            "**", "**", "**", "*", "*", "*", "a", "b", "src", "src", "?", "a*", "*.md", "?*", "[a-c]",
            "[ab]*", "{a,b}", "{src,a*}", ".e*", "é", "{a,b,c}", "*a*",
        ];
        self.several(1..=3, |generator| generator.pick(SEGMENTS)).join("/")
    }
}
