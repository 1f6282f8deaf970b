//! Writes rules without the numbers that each compilation gives to texts, queries and definitions.

use std::collections::BTreeSet;

use ddic_engine::Quoted;
use foldhash::HashMap;
use meld_compile::program::{Expr, Matcher, MatcherId, Pattern, Program, QueryId, Selector, Table, Target};

pub(super) struct Writer<'a> {
    pub(super) program: &'a Program<'a>,
    /// What stands for each definition. Its text, written out, could be far too long.
    definitions: Vec<String>,
}

impl<'a> Writer<'a> {
    /// One for each side. What both write alike means the same.
    pub(super) fn pair(programs: [&'a Program<'a>; 2]) -> [Writer<'a>; 2] {
        let mut bodies: Table<String> = Table::default();
        programs.map(|program| {
            let mut writer = Writer { program, definitions: Vec::new() };
            let mut twins: HashMap<&Expr, usize> = HashMap::default();
            program.definitions.iter().for_each(|named| *twins.entry(&named.body).or_default() += 1);
            for named in &program.definitions {
                let body = bodies.insert_full(writer.expr(&named.body)).0;
                // Conditions are compared as written, so two definitions with one body are not the same.
                let name = if twins[&named.body] > 1 { named.name.as_str() } else { "" };
                writer.definitions.push(format!("definition[{body} {name:?}]"));
            }
            writer
        })
    }

    /// Where a norm or check applies.
    pub(super) fn scope(&self, target: &Target) -> String {
        let situation =
            target.details.as_ref().and_then(|details| details.situation).map_or(Pattern::Any, Pattern::Name);
        let tests: BTreeSet<String> =
            self.program.conditions_of(target).map(|test| self.expr(test)).collect();
        let patterns = [&[target.agent, target.action, situation], &target.arguments[..]].concat();
        format!("{} {} {tests:?}", target.layer, self.patterns(&patterns))
    }

    fn patterns(&self, patterns: &[Pattern]) -> String {
        list(patterns.iter().map(|&pattern| match pattern {
            Pattern::Any => "*".to_owned(),
            Pattern::Name(name) => Quoted(self.program.text(name)).to_string(),
            Pattern::Number(number) => self.program.numbers[number.index()].to_string(),
            Pattern::Glob(glob) => self.matcher(glob),
            Pattern::List(items) => self.patterns(&self.program.lists[items.index()]),
        }))
    }

    fn matcher(&self, index: MatcherId) -> String {
        match &self.program.matchers[index.index()] {
            Matcher::Glob(_, regex, _) => format!("glob[{regex:?}]"),
            Matcher::Regex(regex) => format!("regex[{regex:?}]"),
        }
    }

    pub(super) fn expr(&self, expr: &Expr) -> String {
        let call = |head: &str, operands: &[Expr]| {
            format!("{head}{}", list(operands.iter().map(|operand| self.expr(operand))))
        };
        match expr {
            // Conditions are compared as written, so a setting differs from a literal of its value.
            Expr::Constant(index) => {
                let Program { constant_settings, constants, .. } = self.program;
                format!("{:?}{:?}", constant_settings[index.index()], constants[index.index()])
            }
            Expr::Matcher(index) => self.matcher(*index),
            Expr::Call(operator, operands) => call(operator.definition().name, operands),
            Expr::Use(id, arguments) => call(&self.definitions[id.index()], arguments),
            Expr::Calls(query, operands) => call(&format!("calls{}", self.query(*query)), operands),
            Expr::Called(query, operands) => call(&format!("called{}", self.query(*query)), operands),
            Expr::Agent
            | Expr::Position(..)
            | Expr::Argument(_)
            | Expr::Context(_)
            | Expr::Name(_)
            | Expr::Keys(_)
            | Expr::Variable(_) => format!("{expr:?}"),
        }
    }

    fn query(&self, query: QueryId) -> String {
        let selector = |Selector { action, arguments, compared, statuses }: &Selector| {
            format!("{}{} {compared:?} {statuses}", self.patterns(&[*action]), self.patterns(arguments))
        };
        list(self.program.queries[query.index()].selectors().map(selector))
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("({})", items.into_iter().collect::<Vec<_>>().join(" "))
}
