//! Following shell text without running it.
//!
//! Any command may succeed or fail, so what is followed is the set of states that the shell may be in.

mod builtins;
mod compound;
mod documents;
mod editing;
mod expand;
mod glob;
mod options;
mod own_grep;
mod parameter;
mod parentheses;
mod simple;
pub(crate) mod spelling;
pub(crate) mod state;
pub(crate) mod tools;

use brush_parser::ast::{AndOr, AndOrList, Command, CompoundList, Pipeline, SeparatorOperator};
use brush_parser::{ParserOptions, Token};

use crate::limit::{Limit, Step, Stop};
use crate::order::{Mark, Shape};
use crate::text::{OPTIONAL_LINE, UNKNOWN, has_gap, optional_lines};
use crate::tracer::Tracer;
use state::{Flow, Shell, merge};

/// The parser recurses, so it is given no deeper text than this.
const MAX_SYNTAX_DEPTH: usize = 200;

impl Tracer<'_> {
    /// Follows a text that is read as commands.
    pub(crate) fn script(&mut self, shell: Shell, text: &str, input: &str) -> Step<Flow> {
        let outer = self.spelling.enter_script(text);
        let flow = self.within(Shape::Sequence, |tracer| tracer.parse_and_follow(shell, text, input));
        self.spelling.command = outer;
        flow
    }

    fn parse_and_follow(&mut self, shell: Shell, text: &str, input: &str) -> Step<Flow> {
        Limit::Length.check(text.len())?;
        self.spend(Limit::Text, text.len())?;
        Limit::Substitutions.check(text.matches("$(").count() + text.matches("${").count())?;
        let options = ParserOptions::default();
        // The tokenizer panics on some text that is not shell.
        let tokenize = || brush_parser::uncached_tokenize_str(text, &options.tokenizer_options());
        let tokens = (!documents::has_empty_delimiter(text))
            .then(|| std::panic::catch_unwind(tokenize).ok()?.ok())
            .flatten();
        if tokens.as_ref().is_some_and(|tokens| depth(tokens) > MAX_SYNTAX_DEPTH) {
            return Err(Stop::Limit(Limit::Nesting));
        }
        let tokens = tokens.map(|tokens| parentheses::separate_subshells(tokens, shell.options.is_posix));
        let program = tokens.and_then(|tokens| brush_parser::parse_tokens(&tokens, &options).ok());
        // A gap in the text may hold commands of its own.
        if program.is_none() || has_gap(text) {
            self.unknown_program()?;
        }
        let Some(program) = program else { return self.broken_script(shell, text, input) };
        let mut flow = Flow::either(shell);
        for list in &program.complete_commands {
            flow = self.nested(|tracer| tracer.list_of(flow.all(), list, input))?;
        }
        Ok(flow)
    }

    /// A shell runs the lines before a syntax error, so those that stand alone are still followed.
    fn broken_script(&mut self, shell: Shell, text: &str, input: &str) -> Step<Flow> {
        let mut shells = vec![shell];
        for line in text.lines().filter(|&line| line != text) {
            shells = self.each(shells, |tracer, shell| tracer.script(shell, line, input))?.all();
        }
        Ok(Flow { succeeded: shells.clone(), failed: shells })
    }

    fn each(
        &mut self,
        shells: Vec<Shell>,
        mut work: impl FnMut(&mut Self, Shell) -> Step<Flow>,
    ) -> Step<Flow> {
        let mut flow = Flow::default();
        self.for_any(shells, |tracer, shell| {
            flow = std::mem::take(&mut flow).join(work(tracer, shell)?);
            Ok(())
        })?;
        Ok(flow)
    }

    fn list_of(&mut self, shells: Vec<Shell>, list: &CompoundList, input: &str) -> Step<Flow> {
        let start = Flow { succeeded: shells, failed: Vec::new() };
        self.within(Shape::Sequence, |tracer| {
            list.0.iter().try_fold(start, |flow, item| match item.1 {
                SeparatorOperator::Sequence => tracer.chain(flow.all(), &item.0, input),
                SeparatorOperator::Async => tracer.each(flow.all(), |tracer, mut shell| {
                    tracer.in_background(&mut shell, |tracer, shell| {
                        tracer.chain(vec![shell], &item.0, input)
                    })?;
                    Ok(Flow::either(shell))
                }),
            })
        })
    }

    /// Pipelines that are joined by `&&` and `||`, as parts of the open sequence.
    fn chain(&mut self, shells: Vec<Shell>, chain: &AndOrList, input: &str) -> Step<Flow> {
        let mut flow = self.each(shells, |tracer, shell| tracer.pipeline(shell, &chain.first, input))?;
        for link in &chain.additional {
            let (shape, taken, pipeline) = match link {
                AndOr::And(pipeline) => (Shape::And, std::mem::take(&mut flow.succeeded), pipeline),
                AndOr::Or(pipeline) => (Shape::Or, std::mem::take(&mut flow.failed), pipeline),
            };
            flow = flow.join(self.within(shape, |tracer| {
                tracer.each(taken, |tracer, shell| tracer.pipeline(shell, pipeline, input))
            })?);
        }
        Ok(flow)
    }

    /// Like [`Tracer::isolated`], for a job that nobody waits for.
    fn in_background(
        &mut self,
        shell: &mut Shell,
        work: impl FnOnce(&mut Self, Shell) -> Step<Flow>,
    ) -> Step {
        self.within(Shape::Background, |tracer| tracer.isolated(shell, work))
    }

    fn pipeline(&mut self, mut shell: Shell, pipeline: &Pipeline, input: &str) -> Step<Flow> {
        let follow = |tracer: &mut Self| match pipeline.seq.split_last() {
            None => Ok(Flow::either(shell)),
            Some((only, [])) => tracer.command(shell, only, input),
            Some((last, earlier)) => tracer.within(Shape::Pipeline, |tracer| {
                let mut piped = input.to_owned();
                for command in earlier {
                    piped = tracer
                        .captured(&mut shell, |tracer, shell| tracer.command(shell, command, &piped))?;
                    // A pipe of unknown text is still a pipe, which some programs can tell.
                    piped.extend((piped == UNKNOWN).then_some('\n'));
                }
                // Bash runs the last part in a subshell, and zsh does not.
                Ok(tracer.command(shell.clone(), last, &piped)?.join(Flow::either(shell)))
            }),
        };
        let flow = self.within(if pipeline.bang { Shape::Unchecked } else { Shape::Command }, follow)?;
        Ok(if pipeline.bang { Flow { succeeded: flow.failed, failed: flow.succeeded } } else { flow })
    }

    fn command(&mut self, mut shell: Shell, command: &Command, input: &str) -> Step<Flow> {
        self.spend(Limit::Commands, 1)?;
        self.within(Shape::Command, |tracer| match command {
            Command::Simple(simple) => tracer.simple(shell, simple, input),
            Command::Compound(compound, redirects) => {
                tracer.redirected(shell, compound, redirects.as_ref(), input)
            }
            Command::Function(definition) => {
                // Some functions are called by the shell itself, as when it cannot find a command.
                tracer.outline.mark(Mark::Obscures);
                shell.define(definition);
                Ok(Flow::either(shell))
            }
            Command::ExtendedTest(test, redirects) => {
                tracer.redirects(&mut shell, redirects.iter().flat_map(|list| &list.0), input)?;
                tracer.test(&mut shell, &test.expr)?;
                Ok(Flow::either(shell))
            }
        })
    }

    /// Follows `work` in a subshell. Only what it does to files and branches stays.
    pub(crate) fn isolated(
        &mut self,
        shell: &mut Shell,
        work: impl FnOnce(&mut Self, Shell) -> Step<Flow>,
    ) -> Step {
        let outer = (std::mem::take(&mut self.escaped), std::mem::take(&mut self.exited));
        let flow =
            self.nested(|tracer| tracer.within(Shape::Subshell, |tracer| work(tracer, shell.clone())))?;
        let ends = [
            flow.all(),
            std::mem::replace(&mut self.escaped, outer.0),
            std::mem::replace(&mut self.exited, outer.1),
        ];
        merge(ends.concat()).into_iter().for_each(|end| shell.take_side_effects(end));
        Ok(())
    }

    /// Like [`Tracer::isolated`], and gives what is printed.
    fn captured(
        &mut self,
        shell: &mut Shell,
        work: impl FnOnce(&mut Self, Shell) -> Step<Flow>,
    ) -> Step<String> {
        let outer = self.printed.replace(Vec::new());
        let is_conditional = self.within(Shape::Unchecked, |tracer| {
            let conditions = tracer.outline.conditions;
            tracer.isolated(shell, work).map(|()| tracer.outline.conditions > conditions)
        })?;
        let mut pieces = std::mem::replace(&mut self.printed, outer).unwrap_or_default();
        // The text is taken as printed, though it may not have been.
        if is_conditional && matches!(&pieces[..], [only] if !has_gap(only) && !only.contains(OPTIONAL_LINE))
        {
            self.outline.mark(Mark::Obscures);
        }
        // Of several commands, there is no telling which have run.
        Ok(match pieces.len() {
            0 | 1 => pieces.pop().unwrap_or_default(),
            _ if pieces.iter().all(|piece| piece.is_empty() || piece.ends_with('\n')) => {
                optional_lines(&pieces.concat())
            }
            _ => UNKNOWN.to_owned(),
        })
    }

    pub(crate) fn print(&mut self, text: String) -> Step {
        self.spend(Limit::Text, text.len())?;
        self.printed.iter_mut().for_each(|pieces| pieces.push(text.clone()));
        Ok(())
    }
}

/// How deeply the tokens may nest. A keyword in an argument's place counts too, which errs on the safe side.
fn depth(tokens: &[Token]) -> usize {
    let depths = tokens.iter().scan(0_usize, |depth, token| {
        *depth = match token.to_str() {
            "(" | "{" | "if" | "while" | "until" | "for" | "case" | "coproc" => *depth + 1,
            ")" | "}" | "fi" | "done" | "esac" => depth.saturating_sub(1),
            _ => *depth,
        };
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
