//! Conditions, with holes that a norm fills: `$agent`, `$0` for an argument, `#0` for its second item.
//! `%0` is an argument where only a variable may stand.

use super::{Generator, Sort};

impl Generator {
    pub(super) fn condition(&mut self, depth: usize) -> String {
        if depth == 0 || self.chance(60) {
            return self.test();
        }
        match self.pick(&["and", "or", "not"]) {
            "not" => format!("(not {})", self.condition(depth - 1)),
            head => format!(
                "({head} {})",
                self.several(2..=3, |generator| generator.condition(depth - 1)).join(" ")
            ),
        }
    }

    fn test(&mut self) -> String {
        if self.options.computes && self.chance(70) {
            return self.computed_test(2, 0);
        }
        let (value, sort) = self.operand();
        let equality = self.pick(&["=", "!="]);
        if self.options.presence && !value.starts_with("(count") && value != "$agent" && self.chance(15) {
            return format!("(present {value})");
        }
        if self.chance(15) {
            let (other, other_sort) = self.operand();
            if other_sort == sort {
                return format!("({equality} {value} {other})");
            }
        }
        let number = self.draw(|generator| &generator.numbers);
        match (sort, self.random.u8(..6)) {
            (Sort::Name, 0) => format!("({equality} {value} (setting favourite))"),
            (Sort::Name, 1) => format!("({equality} {} {value})", self.name()),
            (Sort::Name, 2) => format!("(in {value} (setting names))"),
            (Sort::Name, 3) => format!("(in {value} (list {} (context région)))", self.name()),
            (Sort::Name, _) if value == "$agent" => {
                format!("(under {value} {})", self.draw(|generator| &generator.roles))
            }
            (Sort::Name, _) => format!("(under {value} {})", self.name()),
            (Sort::Path, 0) => {
                format!("(matches {value} \"{}\")", self.pick(&["^a", "md$", "b|é", "^.$", r"\.e"]))
            }
            (Sort::Path, 1) => format!("(mentions {value} (setting terms))"),
            (Sort::Path, 2) => format!("(mentions {value} (list \"A.M\" src (context région)))"),
            (Sort::Path, 3) => {
                let (test, other) = self.pick(&[
                    ("matches", "(setting pattern)"),
                    ("mentions", "\"SS\""),
                    ("mentions", "(list)"),
                    ("mentions", "(list b c)"),
                ]);
                format!("({test} {value} {other})")
            }
            (Sort::Path, _) => format!("(matches {value} {})", self.glob_pattern()),
            (Sort::Number, 0) => format!("(in {value} (list 1 {number}))"),
            (Sort::Number, _) => {
                let limit =
                    self.pick(&[number, number, "2", "(setting limits.most)", "(setting limits.least)"]);
                format!("({} {value} {limit})", self.pick(&["<", "<=", ">", ">=", "=", "!="]))
            }
            (Sort::List, 0..2) => format!("({equality} {value} (list {} {}))", self.name(), self.name()),
            (Sort::List, 2) => format!("(mentions (context région) {value})"),
            (Sort::List, _) => format!("(in {} {value})", self.name()),
            (Sort::Map, _) => format!("({equality} {value} (context détails))"),
        }
    }

    /// Something that a request gives, and what it is likely to be.
    pub(super) fn operand(&mut self) -> (String, Sort) {
        let position = self.random.usize(..self.sorts.len());
        let (value, sort) = match self.random.u8(..12) {
            0 => ("$agent".into(), Sort::Name),
            1 => ("(context région)".into(), Sort::Name),
            2 => ("(context amount)".into(), Sort::Number),
            3 if self.options.maps => ("(context détails)".into(), Sort::Map),
            _ => (format!("${position}"), self.sorts[position]),
        };
        match (sort, self.random.u8(..4)) {
            (Sort::Name, 0) => (value, Sort::Path),
            (Sort::List, 0) => (format!("#{position}"), Sort::Name),
            (Sort::List, 1) => (format!("(count {value})"), Sort::Number),
            (Sort::Map, 0..2) => (format!("(field {value} propriété)"), Sort::Name),
            (Sort::Map, 2) => (format!("(field {value} inner.size)"), Sort::Number),
            _ => (value, sort),
        }
    }
}
