//! Groups, branches, loops and functions.

use brush_parser::ast::{
    Command, CompoundCommand, CompoundList, ExtendedTestExpr, ForClauseCommand, FunctionDefinition,
    IfClauseCommand, RedirectList,
};

use super::state::{Flow, Shell, merge, union};
use crate::limit::Step;
use crate::order::Shape;
use crate::text::{ANY_WORDS, OPTIONAL_LINE, UNKNOWN, has_gap};
use crate::tracer::Tracer;

/// After so many turns of a loop that keeps changing the state, what changes counts as unknown.
const EXACT_ITERATIONS: usize = 3;

fn shape_of(command: &CompoundCommand) -> Shape {
    match command {
        CompoundCommand::BraceGroup(_) | CompoundCommand::Subshell(_) => Shape::Command,
        CompoundCommand::ForClause(_)
        | CompoundCommand::ArithmeticForClause(_)
        | CompoundCommand::WhileClause(_)
        | CompoundCommand::UntilClause(_) => Shape::Repeated,
        _ => Shape::Unchecked,
    }
}

impl Tracer<'_> {
    pub(super) fn redirected(
        &mut self,
        mut shell: Shell,
        command: &CompoundCommand,
        redirects: Option<&RedirectList>,
        input: &str,
    ) -> Step<Flow> {
        let streams = self.redirects(&mut shell, redirects.iter().flat_map(|list| &list.0), input)?;
        let listener = if streams.is_output_redirected { self.printed.take() } else { None };
        let flow = self.nested(|tracer| {
            tracer.within(shape_of(command), |tracer| tracer.compound(shell, command, &streams.input))
        })?;
        self.printed = listener.or(self.printed.take());
        Ok(flow)
    }

    fn compound(&mut self, mut shell: Shell, command: &CompoundCommand, input: &str) -> Step<Flow> {
        match command {
            CompoundCommand::BraceGroup(group) => return self.list_of(vec![shell], &group.list, input),
            CompoundCommand::IfClause(clause) => return self.branches(shell, clause, input),
            CompoundCommand::ForClause(clause) => return self.for_each_word(shell, clause, input),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                if !has_gap(input)
                    && let Some(name) = self.reads_lines(&shell, &clause.0)
                {
                    let lines = input.lines().map(|line| line.replace(OPTIONAL_LINE, ""));
                    return self.iterate(shell, &name, lines.collect(), &clause.1.list, UNKNOWN);
                }
                return self.repeat(vec![shell], &[&clause.0, &clause.1.list], input);
            }
            CompoundCommand::ArithmeticForClause(clause) => {
                let parts = [&clause.initializer, &clause.condition, &clause.updater];
                parts.into_iter().flatten().try_for_each(|part| self.arithmetic(&mut shell, &part.value))?;
                return self.repeat(vec![shell], &[&clause.body.list], input);
            }
            CompoundCommand::CaseClause(clause) => {
                let words = clause.cases.iter().flat_map(|case| &case.patterns).chain([&clause.value]);
                words.into_iter().try_for_each(|word| self.one_word(&mut shell, &word.value).map(drop))?;
                // A case may fall through to the next, so each starts from all the states before it.
                let mut shells = vec![shell];
                for list in clause.cases.iter().filter_map(|case| case.cmd.as_ref()) {
                    shells = union(self.list_of(shells.clone(), list, input)?.all(), shells);
                }
                return Ok(Flow { succeeded: shells.clone(), failed: shells });
            }
            CompoundCommand::Subshell(subshell) => {
                self.isolated(&mut shell, |tracer, shell| {
                    tracer.list_of(vec![shell], &subshell.list, input)
                })?;
            }
            CompoundCommand::Coprocess(coprocess) => {
                self.in_background(&mut shell, |tracer, shell| {
                    tracer.command(shell, &coprocess.body, UNKNOWN)
                })?;
            }
            CompoundCommand::Arithmetic(command) => self.arithmetic(&mut shell, &command.expr.value)?,
        }
        Ok(Flow::either(shell))
    }

    fn branches(&mut self, shell: Shell, clause: &IfClauseCommand, input: &str) -> Step<Flow> {
        let others = clause.elses.iter().flatten().map(|other| (other.condition.as_ref(), &other.body));
        let (mut untaken, mut flow) = (vec![shell], Flow::default());
        for (condition, body) in [(Some(&clause.condition), &clause.then)].into_iter().chain(others) {
            let tested = match condition {
                Some(condition) => self.list_of(untaken, condition, input)?,
                None => Flow { succeeded: untaken, failed: Vec::new() },
            };
            flow = flow.join(self.list_of(tested.succeeded, body, input)?);
            untaken = tested.failed;
        }
        Ok(flow.join(Flow { succeeded: untaken, failed: Vec::new() }))
    }

    fn for_each_word(&mut self, mut shell: Shell, clause: &ForClauseCommand, input: &str) -> Step<Flow> {
        let mut words = Vec::new();
        match &clause.values {
            Some(values) => values
                .iter()
                .try_for_each(|word| self.words(&mut shell, &word.value).map(|more| words.extend(more)))?,
            None => words = shell.arguments.clone().unwrap_or(vec![ANY_WORDS.into()]),
        }
        let words =
            words.iter().map(|word| word.replace(OPTIONAL_LINE, "").replace(ANY_WORDS, UNKNOWN)).collect();
        self.iterate(shell, &clause.variable_name, words, &clause.body.list, input)
    }

    /// One turn for each value. The loop may end after any of them.
    fn iterate(
        &mut self,
        shell: Shell,
        name: &str,
        values: Vec<String>,
        body: &CompoundList,
        input: &str,
    ) -> Step<Flow> {
        let outer = std::mem::take(&mut self.escaped);
        let (mut shells, mut ends) = (vec![shell.clone()], vec![shell]);
        for value in values {
            self.check_subscripts(&value)?;
            let is_many = has_gap(&value);
            shells.iter_mut().for_each(|shell| shell.set(name, Some(vec![value.clone()])));
            let after = if is_many {
                self.repeat(shells, &[body], input)?
            } else {
                self.list_of(shells, body, input)?
            };
            shells = union(after.all(), self.escaped.clone());
            shells.iter_mut().for_each(|shell| shell.set(name, None));
            shells = union(Vec::new(), shells);
            ends = union(ends, shells.clone());
        }
        self.escaped = union(outer, std::mem::take(&mut self.escaped));
        Ok(Flow { succeeded: ends.clone(), failed: ends })
    }

    /// Follows `lists` again and again, until no new state comes of it.
    fn repeat(&mut self, mut seen: Vec<Shell>, lists: &[&CompoundList], input: &str) -> Step<Flow> {
        let mut fresh = seen.clone();
        for turn in 1.. {
            let mut reached = Vec::new();
            for list in lists {
                fresh = self.list_of(fresh, list, input)?.all();
                reached = union(reached, fresh.clone());
            }
            fresh = union(reached, self.escaped.clone());
            if turn >= EXACT_ITERATIONS {
                fresh = merge([seen.clone(), fresh].concat()).into_iter().collect();
            }
            fresh.retain(|shell| !seen.contains(shell));
            if fresh.is_empty() {
                break;
            }
            seen = union(seen, fresh.clone());
        }
        Ok(Flow { succeeded: seen.clone(), failed: seen })
    }

    /// The variable, if a loop's condition is just `read NAME`.
    fn reads_lines(&self, shell: &Shell, condition: &CompoundList) -> Option<String> {
        let [item] = &condition.0[..] else { return None };
        let ([Command::Simple(command)], []) = (&item.0.first.seq[..], &item.0.additional[..]) else {
            return None;
        };
        let text = command.to_string();
        let words: Vec<&str> =
            text.split(' ').filter(|word| !["IFS=", "-r", "-d", "''", "-rd"].contains(word)).collect();
        let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match words[..] {
            ["read", name] if is_name(name) && shell.functions("read").is_empty() => Some(name.to_owned()),
            _ => None,
        }
    }

    pub(super) fn call(
        &mut self,
        caller: Shell,
        function: &FunctionDefinition,
        arguments: &[String],
        input: &str,
    ) -> Step<Flow> {
        let mut shell = caller.clone();
        (shell.arguments, shell.locals) = (Some(arguments.to_vec()), Vec::new());
        let outer = std::mem::take(&mut self.escaped);
        let flow = self.within(Shape::Unchecked, |tracer| {
            tracer.redirected(shell, &function.body.0, function.body.1.as_ref(), input)
        })?;
        let mut shells = union(flow.all(), std::mem::replace(&mut self.escaped, outer));
        for shell in &mut shells {
            for name in std::mem::replace(&mut shell.locals, caller.locals.clone()) {
                shell.set(&name, caller.get(&name));
            }
            shell.arguments = caller.arguments.clone();
        }
        Ok(Flow { succeeded: shells.clone(), failed: shells })
    }

    /// A test opens no file, but its words may run commands.
    pub(super) fn test(&mut self, shell: &mut Shell, test: &ExtendedTestExpr) -> Step {
        let mut pending = vec![test];
        while let Some(test) = pending.pop() {
            match test {
                ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                    pending.extend([&**right, &**left])
                }
                ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => pending.push(inner),
                ExtendedTestExpr::UnaryTest(_, word) => self.tested_word(shell, &word.value)?,
                ExtendedTestExpr::BinaryTest(_, left, right) => {
                    [left, right].into_iter().try_for_each(|word| self.tested_word(shell, &word.value))?;
                }
            }
        }
        Ok(())
    }

    fn tested_word(&mut self, shell: &mut Shell, written: &str) -> Step {
        let text = self.one_word(shell, written)?;
        self.check_subscripts(&text)
    }
}
