//! Commands that change the shell itself.

use std::rc::Rc;

use super::Shell;
use super::state::Flow;
use crate::Access;
use crate::files::is_stream;
use crate::limit::Step;
use crate::text::{UNKNOWN, WORDS, known, tidy};
use crate::tracer::Tracer;

impl Tracer<'_> {
    /// A function, a builtin or a program.
    pub(super) fn run(&mut self, shell: Shell, words: &[String], input: &str) -> Step<Flow> {
        match shell.function(&words[0]) {
            Some(function) => self.call(shell, &function, &words[1..], input),
            None => self.builtin(shell, words, input),
        }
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
                return self.nested(|tracer| tracer.builtin(shell, operands, input));
            }
            "cd" | "pushd" | "popd" | "chdir" => {
                self.emit_run(Some(name), arguments)?;
                return Ok(change_folder(
                    shell,
                    name,
                    operands,
                    has('P'),
                    name == "cd" || options.is_empty(),
                ));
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
            "trap" if operands.len() > 1 => self
                .isolated(&mut shell.clone(), |tracer, shell| tracer.script(shell, &operands[0], UNKNOWN))?,
            "source" | "." => match operands.first().filter(|path| known(path).is_some() && !is_stream(path))
            {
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
            "unset" => operands.iter().for_each(|variable| shell.set(variable, Some(vec![String::new()]))),
            "read" | "mapfile" | "readarray" | "getopts" => {
                arguments.iter().for_each(|variable| shell.set(variable, None))
            }
            "printf" if has('v') => operands.iter().take(1).for_each(|variable| shell.set(variable, None)),
            "let" => self.arithmetic(&mut shell, &arguments.join(" "))?,
            "set" if arguments.first().is_some_and(|first| first == "--") => {
                shell.arguments = Some(arguments[1..].to_vec())
            }
            "set" if operands.len() > usize::from(has('o')) => shell.arguments = None,
            "shift" => {
                let count = operands.first().map_or(Some(1), |count| count.parse::<usize>().ok());
                let known = shell.arguments.take().filter(|all| !all.iter().any(|word| word.contains(WORDS)));
                shell.arguments =
                    known.zip(count).map(|(all, count)| all.get(count..).unwrap_or(&all).to_vec());
            }
            "shopt" | "setopt" => {
                shell.globs_dots |= operands.iter().any(|option| option.to_lowercase().contains("dot"))
            }
            // An alias takes effect in some shells, and could stand for anything.
            "alias" | "hash" | "enable" if operands.iter().any(|word| word.contains(['=', '/'])) => {
                self.unknown_program()?
            }
            "set" | "trap" | ":" => {}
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
