//! Conditions that compute values, walk lists and use definitions.
//!
//! `depth` is how much deeper a form may go, and `bound` how many variables of loops are in scope: `?v0` and on.

use super::{Generator, Sort};

/// The first uses later ones. Between them they pass on a path, a gap and a list with doubtful items.
pub(super) const DEFINITIONS: [&str; 6] = [
    "(define (has-other ?list ?value) (some (?item (others ?list ?value)) (same ?item ?item)))",
    "(define (others ?list ?value) (each (?item ?list) ?item :where (not (same ?item ?value))))",
    "(define (same ?one ?other) (= ?one ?other))",
    "(define (itself ?value) ?value)",
    "(define (is-text-file ?path) (matches ?path (glob \"**/*.md\")))",
    "(define (doubled) (* 2 (context amount)))",
];

const TIMES: [&str; 6] = [
    "2024-02-29",
    "2024-03-01T00:30:00+01:00",
    "2024-02-29T23:30:00.9",
    "2023-02-29",
    "2024-03-01T24:00:00Z",
    "soon",
];
const ADDRESSES: [&str; 6] =
    ["192.0.2.7", "::ffff:192.0.2.200", "192.0.3.1", "2001:db8::1", "::1", "192.0.2"];

impl Generator {
    pub(super) fn computed_test(&mut self, depth: usize, bound: usize) -> String {
        let less = depth.saturating_sub(1);
        if self.options.facts && depth > 0 && self.chance(20) {
            return self.test_on_facts(less, bound);
        }
        match self.random.u8(..if depth == 0 { 8 } else { 12 }) {
            0 | 1 => {
                let relation = self.pick(&["<", ">=", "=", "!="]);
                format!(
                    "({relation} {} {})",
                    self.computed(Sort::Number, depth, bound),
                    self.computed(Sort::Number, less, bound)
                )
            }
            2 => {
                let (relation, sort) = (
                    self.pick(&["=", "!=", "same"]),
                    self.pick(&[Sort::Name, Sort::Name, Sort::Path, Sort::List]),
                );
                format!(
                    "({relation} {} {})",
                    self.computed(sort, depth, bound),
                    self.computed(sort, less, bound)
                )
            }
            3 => format!(
                "(in {} {})",
                self.computed(Sort::Name, less, bound),
                self.computed(Sort::List, depth, bound)
            ),
            4 if self.options.presence => {
                let sort = self.pick(&[Sort::Name, Sort::Number, Sort::List]);
                format!("(present {})", self.computed(sort, depth, bound))
            }
            4 | 5 => format!(
                "(has-other {} {})",
                self.computed(Sort::List, less, bound),
                self.computed(Sort::Name, less, bound)
            ),
            6 => match (self.computed(Sort::Path, depth, bound), self.random.u8(..3)) {
                (path, 0) => format!("(is-text-file {path})"),
                (path, 1) => format!("(mentions {path} (setting terms))"),
                (path, _) => format!("(under {path} {})", self.name()),
            },
            7 => {
                let (address, range) =
                    (self.pick(&ADDRESSES), self.pick(&["192.0.2.0/25", "2001:db8::/32", "0.0.0.0/0"]));
                format!(
                    "(in-network (at (list \"{address}\" {}) {}) \"{range}\")",
                    self.computed(Sort::Path, 0, bound),
                    self.pick(&[0, 0, 1])
                )
            }
            _ => {
                let (binders, inner) = self.binders(less, bound);
                format!("({} {binders} {})", self.pick(&["some", "every"]), self.computed_test(less, inner))
            }
        }
    }

    /// `(?x list …)`, and how many variables are then in scope.
    fn binders(&mut self, depth: usize, bound: usize) -> (String, usize) {
        let inner = bound + if self.chance(20) { 2 } else { 1 };
        let pairs: Vec<String> = (bound..inner)
            .map(|number| format!("?v{number} {}", self.computed(Sort::List, depth, bound)))
            .collect();
        (format!("({})", pairs.join(" ")), inner)
    }

    /// Something that is most often of this sort, and that the compiler cannot tell is not.
    pub(super) fn computed(&mut self, sort: Sort, depth: usize, bound: usize) -> String {
        if self.options.facts && depth > 0 && self.chance(20) {
            return self.fact(sort, depth - 1, bound);
        }
        if depth == 0 || self.chance(20) {
            return self.leaf(sort, bound);
        }
        let part = |generator: &mut Generator, sort: Sort| generator.computed(sort, depth - 1, bound);
        match (sort, self.random.u8(..10)) {
            (_, 0) => format!(
                "(if {} {} {})",
                self.computed_test(depth - 1, bound),
                part(self, sort),
                part(self, sort)
            ),
            (_, 1) => format!("(itself {})", part(self, sort)),
            (_, 2) => format!("(at (list {} {}) {})", part(self, sort), part(self, sort), self.index(bound)),
            (Sort::Number, 3) => format!("(sum (list {} {}))", part(self, sort), part(self, sort)),
            (Sort::Number, 4) => format!("(count {})", self.computed(Sort::List, depth, bound)),
            (Sort::Number, 5) => match self.chance(50) {
                true => format!("(length {})", part(self, Sort::Path)),
                false => format!("(- (seconds (itself \"{}\")) 1709249399)", self.pick(&TIMES)),
            },
            (Sort::Number, 6) => {
                let (binders, inner) = self.binders(depth - 1, bound);
                format!("(sum (each {binders} (length ?v{bound}) :where {}))", self.computed_test(0, inner))
            }
            (Sort::Number, _) => format!(
                "({} {} {})",
                self.pick(&["+", "-", "*", "min", "max"]),
                part(self, sort),
                part(self, sort)
            ),
            (Sort::List, 3) => format!("(keys {})", self.leaf(Sort::Map, bound)),
            (Sort::List, 4) => format!("(others {} {})", part(self, sort), part(self, Sort::Name)),
            (Sort::List, 5) => format!("(list {} {})", part(self, Sort::Name), part(self, Sort::Path)),
            (Sort::List, _) => {
                let (binders, inner) = self.binders(depth - 1, bound);
                let filter = if self.chance(70) {
                    format!(" :where {}", self.computed_test(depth - 1, inner))
                } else {
                    String::new()
                };
                format!("(each {binders} {}{filter})", self.computed(Sort::Name, depth - 1, inner))
            }
            (_, 3..6) => format!("(lower {})", part(self, sort)),
            (_, 6) => format!(
                "(at {} {})",
                self.leaf(Sort::Map, bound),
                self.pick(&["propriété", "inner size", "0", "(context région)"])
            ),
            _ => format!("(at {} {})", self.computed(Sort::List, depth, bound), self.index(bound)),
        }
    }

    pub(super) fn index(&mut self, bound: usize) -> String {
        if self.chance(15) {
            self.leaf(Sort::Number, bound)
        } else {
            self.pick(&["0", "0", "1", "-1", "-2", "2", "-9"]).into()
        }
    }

    pub(super) fn leaf(&mut self, sort: Sort, bound: usize) -> String {
        let is_text = matches!(sort, Sort::Name | Sort::Path);
        if bound > 0 && self.chance(if is_text { 60 } else { 5 }) {
            return format!("?v{}", self.random.usize(..bound));
        }
        for _ in 0..4 {
            let (operand, own) = self.operand();
            if own == sort {
                return operand;
            }
        }
        match sort {
            Sort::Number if self.chance(50) => "(doubled)".into(),
            Sort::Number => self.draw(|generator| &generator.numbers).into(),
            Sort::List => format!("(list {} (context région))", self.name()),
            Sort::Map => "(context détails)".into(),
            _ => format!("(itself {})", self.name()),
        }
    }
}
