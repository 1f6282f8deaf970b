//! `sed`, whose script can name files and run commands.

use super::table::Invocation;
use crate::limit::Step;
use crate::shell::state::Shell;
use crate::tracer::Tracer;

impl Tracer<'_> {
    pub(super) fn sed(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step {
        let line = &run.line;
        self.operands(shell, run)?;
        let first =
            if !line.has("given") { line.operands.iter().find(|operand| !operand.is_empty()) } else { None };
        let pieces: Vec<&str> = line.values("edits").chain(first.map(String::as_str)).collect();
        let script = pieces.join("\n");
        let mut rest = script.as_str();
        while let Some((letter, after)) = next_command(rest) {
            let (argument, next_line) = after.split_once('\n').unwrap_or((after, ""));
            match letter {
                'r' | 'R' => self.operand(shell, "read", argument.trim_start(), false)?,
                'w' | 'W' => self.operand(shell, "write", argument.trim_start(), false)?,
                _ => self.unknown_program()?,
            }
            rest = next_line;
        }
        Ok(())
    }
}

/// The next `r`, `R`, `w`, `W` or `e` in a script, as a command or as a flag of `s`, and what follows it.
fn next_command(mut script: &str) -> Option<(char, &str)> {
    loop {
        let (letter, rest) = split_first(script)?;
        script = match letter {
            'r' | 'R' | 'w' | 'W' | 'e' => return Some((letter, rest)),
            '/' => after_part(rest, '/', true)?,
            '\\' => split_first(rest).and_then(|(end, rest)| after_part(rest, end, true))?,
            's' | 'y' => {
                let (end, rest) = split_first(rest)?;
                let flags = after_part(after_part(rest, end, letter == 's')?, end, false)?;
                // The flags `w` and `e` do what the commands of those letters do.
                flags.trim_start_matches(|flag: char| "gpiImM \t".contains(flag) || flag.is_ascii_digit())
            }
            'a' | 'i' | 'c' => after_part(rest, '\n', false)?,
            '#' => rest.split_once('\n')?.1,
            ':' | 'b' | 't' | 'T' | 'v' => rest.trim_start_matches(' ').split_once([';', '\n', ' ', '\t'])?.1,
            _ => rest,
        };
    }
}

fn split_first(text: &str) -> Option<(char, &str)> {
    let mut characters = text.chars();
    Some((characters.next()?, characters.as_str()))
}

/// What follows the first `end` that is not escaped, nor in a regular expression's brackets.
fn after_part(mut text: &str, end: char, has_brackets: bool) -> Option<&str> {
    loop {
        let (character, rest) = split_first(text)?;
        text = match character {
            _ if character == end => return Some(rest),
            '\\' => split_first(rest)?.1,
            '[' if has_brackets => after_brackets(rest)?,
            _ => rest,
        };
    }
}

fn after_brackets(set: &str) -> Option<&str> {
    let members = set.strip_prefix('^').unwrap_or(set);
    let mut rest = members.strip_prefix(']').unwrap_or(members);
    loop {
        rest = match split_first(rest)? {
            (']', after) => return Some(after),
            ('[', class) if class.starts_with([':', '.', '=']) => {
                class[1..].split_once(&format!("{}]", &class[..1]))?.1
            }
            (_, after) => after,
        };
    }
}
