//! Commands that change the shell itself.

use std::rc::Rc;

use super::own_grep;
use super::state::{Flow, Shell};
use super::tools::{installed_path, is_setup};
use crate::effect::Access;
use crate::files::disk::is_stream;
use crate::limit::Step;
use crate::order::{Mark, Shape};
use crate::text::{ANY_WORDS, UNKNOWN, has_gap, known, tidy};
use crate::tracer::Tracer;

/// The builtins that take the name of a variable, or give one a value.
const TAKE_NAMES: [&str; 15] = [
    "test",
    "[",
    "printf",
    "read",
    "mapfile",
    "readarray",
    "unset",
    "let",
    "set",
    "wait",
    "declare",
    "typeset",
    "local",
    "export",
    "readonly",
];

impl Tracer<'_> {
    /// A function, a builtin or a program.
    pub(super) fn run(&mut self, shell: Shell, words: &[String], input: &str) -> Step<Flow> {
        let functions = shell.functions(&words[0]).to_vec();
        if !functions.is_empty() || TAKE_NAMES.contains(&words[0].as_str()) {
            words.iter().try_for_each(|word| self.check_subscripts(word))?;
        }
        let mut flow = Flow::default();
        for function in &functions {
            flow = flow.join(self.call(shell.clone(), &function.definition, &words[1..], input)?);
        }
        if !functions.iter().any(|function| function.is_certain) {
            self.runs_own_grep = shell.has_own_grep && own_grep::leaves_out_ignored(words);
            flow = flow.join(self.marked_builtin(shell, words, input)?);
            self.runs_own_grep = false;
        }
        Ok(flow)
    }

    fn marked_builtin(&mut self, shell: Shell, words: &[String], input: &str) -> Step<Flow> {
        let flow = self.builtin(shell, words, input)?;
        mark_of(words).into_iter().for_each(|mark| self.outline.mark(mark));
        Ok(flow)
    }

    fn builtin(&mut self, mut shell: Shell, words: &[String], input: &str) -> Step<Flow> {
        let (name, arguments) = (words[0].as_str(), &words[1..]);
        let is_option = |word: &&String| word.starts_with(['-', '+']) && word.len() > 1;
        let (options, operands) = arguments.split_at(arguments.iter().take_while(is_option).count());
        let has = |letter: char| options.iter().any(|option| option.contains(letter));
        match name {
            "command" if has('v') || has('V') => {
                return self.print(UNKNOWN.to_owned()).map(|()| Flow::either(shell));
            }
            "command" | "builtin" if !operands.is_empty() => {
                return self.nested(|tracer| tracer.marked_builtin(shell, operands, input));
            }
            "cd" | "pushd" | "popd" | "chdir" => {
                self.emit_run(Some(name), arguments)?;
                let is_physical = has('P') || shell.options.is_physical && !has('L');
                let is_plain = (name == "cd" || options.is_empty()) && !shell.options.are_unknown;
                let was_known = shell.view.cwd.is_some();
                let flow = change_folder(shell, name, operands, is_physical, is_plain);
                if was_known && flow.succeeded.iter().any(|shell| shell.view.cwd.is_none()) {
                    self.spelling.note_unknown_folder();
                }
                return Ok(flow);
            }
            "eval" | "source" | "." if matches!(arguments, [code] if is_setup(code)) => {
                self.outline.mark(Mark::Obscures)
            }
            "eval" => {
                // What it is given has been expanded once already, and is not trusted to be all that runs.
                self.unknown_program()?;
                return self.script(shell, &arguments.join(" "), input);
            }
            "exit" => {
                self.exited.push(shell);
                return Ok(Flow::default());
            }
            "break" | "continue" | "return" => {
                self.escaped = super::state::union(std::mem::take(&mut self.escaped), vec![shell.clone()])
            }
            "trap" if operands.len() > 1 => self.within(Shape::Repeated, |tracer| {
                tracer.in_background(&mut shell.clone(), |tracer, shell| {
                    tracer.script(shell, &operands[0], UNKNOWN)
                })
            })?,
            "source" | "." => match operands.first().filter(|path| is_script_on_disk(path)) {
                Some(path) => self.file(&shell.view, Access::Read, path)?,
                None => self.unknown_program()?,
            },
            "declare" | "typeset" | "local" if has('n') => self.unknown_program()?,
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                for operand in operands {
                    // A quoted assignment reaches the builtin as one word.
                    let (variable, value) = operand
                        .split_once('=')
                        .map_or((operand.as_str(), None), |(name, value)| (name, Some(value)));
                    value.into_iter().for_each(|value| shell.set(variable, Some(vec![value.to_owned()])));
                    if has('l') || has('u') || has('i') {
                        shell.set(variable, None);
                    }
                    match name == "export" || has('x') {
                        true => shell.export(variable, None),
                        false => shell.locals.push(variable.to_owned()),
                    }
                }
            }
            "unset" => {
                shell.has_own_grep &= !operands.iter().any(|name| name == "grep" || has_gap(name));
                shell.doubt_functions(|function| {
                    operands.iter().any(|name| name == function || has_gap(name))
                });
                for variable in operands.iter().filter(|_| !has('f')) {
                    // Without `IFS`, words are split at blanks.
                    shell.set(variable, Some(vec![String::new()]).filter(|_| variable != "IFS"));
                }
            }
            "read" | "mapfile" | "readarray" | "getopts" => {
                arguments.iter().for_each(|variable| shell.set(variable, None))
            }
            "printf" if has('v') => operands.iter().take(1).for_each(|variable| shell.set(variable, None)),
            "let" => self.arithmetic(&mut shell, &arguments.join(" "))?,
            "set" => self.set(&mut shell, arguments)?,
            "shift" => {
                let count = operands.first().map_or(Some(1), |count| count.parse::<usize>().ok());
                let known =
                    shell.arguments.take().filter(|all| !all.iter().any(|word| word.contains(ANY_WORDS)));
                shell.arguments =
                    known.zip(count).map(|(all, count)| all.get(count..).unwrap_or(&all).to_vec());
            }
            "shopt" if !has('s') && !has('u') => {}
            "shopt" | "setopt" | "unsetopt" => {
                let (before, is_on) = (shell.clone(), name == "setopt" || has('s'));
                operands.iter().try_for_each(|option| self.set_option(&mut shell, option, is_on))?;
                // Only one of bash and zsh has the command, and the other goes on as it was.
                self.emit_run(Some(name), arguments)?;
                return Ok(Flow::either(shell).join(Flow::either(before)));
            }
            // An alias takes effect in some shells, and could stand for anything.
            "alias" | "hash" | "enable" if operands.iter().any(|word| word.contains(['=', '/'])) => {
                self.unknown_program()?
            }
            "trap" | ":" => {}
            _ => {
                let branches = shell.branches.clone();
                let output = self.program(&mut shell, words, input)?;
                self.print(output)?;
                let mut flow = Flow::either(shell);
                flow.failed[0].branches = branches;
                return Ok(flow);
            }
        }
        self.emit_run(Some(name), arguments)?;
        Ok(Flow::either(shell))
    }
}

fn is_script_on_disk(path: &str) -> bool {
    known(path).is_some() && !is_stream(path) || installed_path(path).is_some_and(|bare| !is_stream(&bare))
}

/// What a builtin may do to the commands after it.
fn mark_of(words: &[String]) -> Option<Mark> {
    let is_failure = |status: &str| status.parse::<u8>().is_ok_and(|status| status > 0);
    match (words[0].as_str(), &words[1..]) {
        (name, _) if known(name).is_none() && !name.contains('/') || name.contains(ANY_WORDS) => {
            Some(Mark::Obscures)
        }
        ("exit", [status]) if is_failure(status) => Some(Mark::Stops),
        ("exec", []) => Some(Mark::Stops),
        ("exit" | "exec" | "logout" | "bye" | "return" | "break" | "continue", _) => Some(Mark::Leaves),
        ("set" | "shopt" | "setopt", rest) if rest.iter().any(|word| has_gap(word)) => Some(Mark::Obscures),
        ("set" | "shopt" | "setopt" | "kill" | "readonly" | "ulimit", _) => Some(Mark::Stops),
        // A file that is sourced may hold any of the others.
        (
            "source" | "." | "trap" | "alias" | "enable" | "autoload" | "emulate" | "noglob" | "unsetopt",
            _,
        ) => Some(Mark::Obscures),
        _ => None,
    }
}

/// A folder that does not exist may be made in time, or else the shell stays where it is.
fn change_folder(before: Shell, name: &str, operands: &[String], is_physical: bool, is_plain: bool) -> Flow {
    let mut shell = before.clone();
    let target = match (name, operands) {
        _ if !is_plain => None,
        ("popd", []) => shell.pushed_folders.pop().flatten().map(|folder| folder.to_string()),
        ("cd", []) => shell.scalar("HOME"),
        (_, [previous]) if previous == "-" => shell.scalar("OLDPWD"),
        (_, [folder])
            if folder.starts_with(['/', '.']) || shell.scalar("CDPATH").unwrap_or_default().is_empty() =>
        {
            Some(folder.clone())
        }
        _ => None,
    };
    if name == "pushd" {
        shell.pushed_folders.push(before.view.cwd.clone());
    }
    // The shell takes `..` off the path as it is spelt, and only then follows links.
    let logical = target.as_ref().and_then(|target| shell.view.absolute(target)).map(|path| tidy(&path));
    let physical = target.as_ref().and_then(|target| shell.view.resolve(target, true));
    let enters = |path: &Option<String>| path.as_ref().is_some_and(|path| before.view.can_enter(path));
    let folder = if is_physical || !enters(&logical) && enters(&physical) { physical } else { logical };
    let failed = if enters(&folder) { Vec::new() } else { vec![before.clone()] };
    shell.set("OLDPWD", before.get("PWD"));
    shell.view.cwd = folder.map(Rc::from);
    Flow { succeeded: vec![shell], failed }
}
