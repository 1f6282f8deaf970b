//! Conditions on earlier calls, records and the time. `depth` and `bound` are as for computed conditions.

use super::history::{NOW, TABLES};
use super::{Generator, PARAMETERS, Sort};

/// These pass a list of calls, a call and a record on, so that the engine's shortcuts do not see them.
const DEFINITIONS: [&str; 5] = [
    "(define (number-of ?list) (count ?list))",
    "(define (last-of ?list) (at ?list -1))",
    "(define (result-of ?call) (field ?call result))",
    "(define (total-of ?calls) (sum (each (?call ?calls) (field ?call result.total))))",
    "(define (order ?key) (lookup orders ?key))",
];

impl Generator {
    pub(super) fn definitions_on_facts(&mut self) -> Vec<String> {
        let mut forms = DEFINITIONS.map(String::from).to_vec();
        for (header, head) in [("earlier ?v0", "calls"), ("happened ?v0", "called")] {
            // A body sees none of the norm's variables.
            let query = self.query(head, 0, 1).replace("$agent", "?v0");
            let query = (0..PARAMETERS.len())
                .fold(query, |query, position| query.replace(&format!("%{position}"), "?v0"));
            forms.push(format!("(define ({header}) {})", without_holes(&query)));
        }
        forms
    }

    pub(super) fn condition_on_facts(&mut self) -> String {
        let depth = self.pick(&[0, 0, 1, 1, 2]);
        let test = self.test_on_facts(depth, 0);
        match self.random.u8(..10) {
            0..3 => format!("(not {test})"),
            3 => format!("({} {test} {})", self.pick(&["and", "or"]), self.condition(0)),
            4 => format!("({} {} {test})", self.pick(&["and", "or"]), self.test_on_facts(0, 0)),
            _ => test,
        }
    }

    /// A value for a reason, a key or a cost.
    pub(super) fn noted_value(&mut self, sort: Option<Sort>) -> String {
        let sort = sort.unwrap_or_else(|| self.pick(&[Sort::Name, Sort::Path, Sort::Number, Sort::Number]));
        let value = if self.chance(80) { self.fact(sort, 0, 0) } else { self.computed(sort, 1, 0) };
        without_holes(&value.replace("$agent", "role0"))
    }

    pub(super) fn test_on_facts(&mut self, depth: usize, bound: usize) -> String {
        match self.random.u8(..16) {
            0..4 => self.query("called", depth, bound),
            4 => format!("(happened {})", self.key(bound)),
            5..7 => {
                let (head, calls) = (self.pick(&["some", "every"]), self.calls(depth, bound));
                let (variable, test) = self.for_a_call(|generator| generator.test_on_value(depth, bound));
                format!("({head} ({variable} {calls}) {test})")
            }
            7 => format!(
                "({} (count {}) {})",
                self.pick(&["<", ">", "="]),
                self.calls(depth, bound),
                self.random.u8(..3)
            ),
            8 => {
                let (head, key) = (self.pick(&["some", "every"]), self.key(bound));
                let test = self.test_on_value(depth, bound + 1);
                format!("({head} (?v{bound} (field (order {key}) items)) {test})")
            }
            _ => self.test_on_value(depth, bound),
        }
    }

    fn test_on_value(&mut self, depth: usize, bound: usize) -> String {
        let sort = self.pick(&[
            Sort::Name,
            Sort::Name,
            Sort::Path,
            Sort::Number,
            Sort::Number,
            Sort::List,
            Sort::Map,
        ]);
        let value = self.fact(sort, depth, bound);
        let other = |generator: &mut Generator, sort: Sort| match generator.chance(20) {
            true => generator.fact(sort, 0, bound),
            false => generator.computed(sort, depth, bound),
        };
        match (sort, self.random.u8(..8)) {
            (_, 0) | (Sort::Map, 1..4) if self.options.presence => format!("(present {value})"),
            (Sort::Number, _) => {
                let number = self.draw(|generator| &generator.numbers).to_owned();
                let limit =
                    if self.chance(60) { self.pick(&[number, "2".into()]) } else { other(self, sort) };
                format!("({} {value} {limit})", self.pick(&["<", ">", ">=", "="]))
            }
            (Sort::List, 1..6) => {
                let sort = self.pick(&[Sort::Name, Sort::Path]);
                format!("(in {} {value})", other(self, sort))
            }
            (Sort::Name | Sort::Path, 1) => format!("(under {} {value})", other(self, sort)),
            (Sort::Name | Sort::Path, 2) => format!("(under {value} {})", other(self, sort)),
            (Sort::Path, 3) => format!("(matches {value} {})", self.glob_pattern()),
            _ => format!("({} {value} {})", self.pick(&["=", "!="]), other(self, sort)),
        }
    }

    /// A value that comes from the facts, and is most often of this sort.
    pub(super) fn fact(&mut self, sort: Sort, depth: usize, bound: usize) -> String {
        if self.call_variables > 0 && self.chance(75) {
            let call = format!("?c{}", self.random.usize(..self.call_variables));
            return self.part_of_call(&call, sort);
        }
        match (sort, self.random.u8(..12)) {
            (_, 0..3) => {
                let key = match self.random.u8(..6) {
                    0..3 if depth > 0 => self.fact(Sort::Name, depth - 1, bound),
                    3 => format!("(field (order {}) propriété)", self.key(bound)),
                    _ => self.key(bound),
                };
                let record = match self.random.u8(..5) {
                    0 => format!("(order {key})"),
                    number => format!("(lookup {} {key})", TABLES[usize::from(number == 1)]),
                };
                self.part_of_result(&record, sort)
            }
            (Sort::Name, 3) => "(session)".into(),
            (Sort::Number, 3) => format!("(- (now) {NOW})"),
            (Sort::Number, 4) => {
                format!("({} {})", self.pick(&["count", "count", "number-of"]), self.calls(depth, bound))
            }
            (Sort::Number, 5) => format!("(total-of {})", self.calls(depth, bound)),
            (Sort::Number, 6..10) => format!("(sum {})", self.each_call(Sort::Number, depth, bound)),
            // The compiler refuses to compare whole calls with texts, where it can tell.
            (Sort::List, 3) if self.options.statuses => format!("(itself {})", self.calls(depth, bound)),
            (Sort::List, 4..10) => {
                let sort = self.pick(&[Sort::Name, Sort::Path]);
                self.each_call(sort, depth, bound)
            }
            _ => {
                let call = match self.chance(15) {
                    true => format!("(last-of {})", self.calls(depth, bound)),
                    false => format!("(at {} {})", self.calls(depth, bound), self.index(bound)),
                };
                self.part_of_call(&call, sort)
            }
        }
    }

    fn each_call(&mut self, sort: Sort, depth: usize, bound: usize) -> String {
        let calls = self.calls(depth, bound);
        let (variable, body) = self.for_a_call(|generator| {
            let value = generator.part_of_call(&format!("?c{}", generator.call_variables - 1), sort);
            match depth > 0 && generator.chance(40) {
                true => format!("{value} :where {}", generator.test_on_value(depth - 1, bound)),
                false => value,
            }
        });
        format!("(each ({variable} {calls}) {body})")
    }

    /// A new variable for a call, and what `body` makes while it is in scope.
    fn for_a_call(&mut self, body: impl FnOnce(&mut Generator) -> String) -> (String, String) {
        self.call_variables += 1;
        let body = body(self);
        self.call_variables -= 1;
        (format!("?c{}", self.call_variables), body)
    }

    fn part_of_call(&mut self, call: &str, sort: Sort) -> String {
        let fitting: Vec<usize> =
            (0..self.sorts.len()).filter(|&position| self.sorts[position] == sort).collect();
        if !fitting.is_empty() && self.chance(60) {
            let position = self.pick(&fitting);
            return match self.random.u8(..8) {
                0 => format!("(at {call} args {})", PARAMETERS[position]),
                1 => format!("(at (field {call} args) {position})"),
                _ => format!("(field {call} args.{})", PARAMETERS[position]),
            };
        }
        match (sort, self.random.u8(..10)) {
            (Sort::Name, 0) => format!("(field {call} agent)"),
            (Sort::Name, 1) => format!("(field {call} action)"),
            (Sort::Name, 2) if self.options.statuses => {
                format!(
                    "(if (= (field {call} status) {}) {} other)",
                    self.pick(&["ok", "failed", "unknown"]),
                    self.name()
                )
            }
            (Sort::Number, 0..2) => format!("(- (now) (field {call} time))"),
            (Sort::Map, 0..3) => format!("(field {call} args)"),
            (Sort::Map, 3) if self.options.statuses => call.into(),
            (Sort::List, 0) => format!("(keys (field {call} {}))", self.pick(&["args", "result"])),
            (_, 4) => self.part_of_result(&format!("(result-of {call})"), sort),
            (_, 5) => self.part_of_result(&format!("(at {call} result)"), sort),
            (Sort::Map, _) => format!("(field {call} result)"),
            _ => format!("(field {call} result.{})", self.path_in_result(sort)),
        }
    }

    fn part_of_result(&mut self, result: &str, sort: Sort) -> String {
        match (sort, self.random.u8(..10)) {
            (Sort::Map, _) | (Sort::Name | Sort::List, 0) => result.into(),
            (Sort::Name, 1) => format!("(at {result} items {})", self.pick(&[0, -1])),
            _ => format!("(field {result} {})", self.path_in_result(sort)),
        }
    }

    fn path_in_result(&mut self, sort: Sort) -> &'static str {
        let is_deep = self.chance(10);
        match sort {
            Sort::Number if is_deep => "more.inner.size",
            Sort::Number => "total",
            Sort::List => "items",
            _ if is_deep => "more.propriété",
            _ => "propriété",
        }
    }

    /// Most often a text or a number.
    fn key(&mut self, bound: usize) -> String {
        let sort = self.pick(&[Sort::Name, Sort::Name, Sort::Path, Sort::Number]);
        self.leaf(sort, bound)
    }

    fn calls(&mut self, depth: usize, bound: usize) -> String {
        if self.chance(15) {
            format!("(earlier {})", self.key(bound))
        } else {
            self.query("calls", depth, bound)
        }
    }

    fn query(&mut self, head: &str, depth: usize, bound: usize) -> String {
        let mut options = Vec::new();
        if self.chance(20) {
            let first = self.random.usize(..self.sorts.len());
            let positions = first..self.sorts.len().min(first + self.random.usize(1..=2));
            let pair = |position: usize| match self.chance(50) {
                true => format!("({} ${position})", PARAMETERS[position]),
                false => format!(
                    "({} {})",
                    PARAMETERS[position],
                    self.computed(self.sorts[position], depth, bound)
                ),
            };
            options.push(format!(" :args ({})", positions.map(pair).collect::<Vec<_>>().join(" ")));
        }
        if self.chance(30) {
            let seconds = self.pick(&["0", "2", "3", "4.5", "6", "10", "3600", "(context amount)"]);
            options.push(format!(" :within {seconds}"));
        }
        if self.chance(30) {
            options.push(format!(" :since {}", self.selector(bound)));
        }
        if self.options.statuses && self.chance(35) {
            let listed =
                ["any", "any", "ok", "failed", "(unknown)", "(ok unknown)", "(unknown ok)", "(failed ok)"];
            options.push(format!(" :status {}", self.pick(&listed)));
        }
        self.random.shuffle(&mut options);
        format!("({head} {}{})", self.selector(bound), options.concat())
    }

    fn selector(&mut self, bound: usize) -> String {
        let action = self.action_pattern();
        if self.chance(40) {
            return action;
        }
        let length = self.random.usize(1..=self.sorts.len().min(3));
        let pattern = |position: usize| match (self.sorts[position], self.random.u8(..12)) {
            (_, 0..2) if bound > 0 => format!("?v{}", self.random.usize(..bound)),
            (Sort::List, 0..4) => format!("(* #{position})"),
            (_, 0..5) => format!("%{position}"),
            (_, 5) => format!("%{}", self.random.usize(..self.sorts.len())),
            (_, 6) => "*".into(),
            (sort, _) => {
                // A norm has a variable in most places. Here a name or a glob is wanted.
                let patterns = self.several(3..=3, |generator| generator.pattern(sort, 1));
                let pattern = patterns.into_iter().max_by_key(|pattern| !pattern.starts_with(['*', '?']));
                pattern.unwrap_or_default().replace("?same", "*").replace("?other", "*")
            }
        };
        format!("({action} {})", (0..length).map(pattern).collect::<Vec<_>>().join(" "))
    }
}

/// For a place where no norm binds variables.
fn without_holes(form: &str) -> String {
    PARAMETERS.iter().enumerate().fold(form.to_owned(), |form, (position, name)| {
        form.replace(&format!("%{position}"), "*")
            .replace(&format!("(* #{position})"), "*")
            .replace(&format!("#{position}"), &format!("(at (arg {name}) 1)"))
            .replace(&format!("${position}"), &format!("(arg {name})"))
    })
}
