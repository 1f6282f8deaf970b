//! The effects that do not depend on spelling: a program's words apart from its options, and the SQL that it sends.
//!
//! These also follow a command into a container, an interpreter or a task runner. All other effects stay out of those:
//! the paths there may be another machine's.

mod reading;
mod sql;
mod table;

use std::collections::HashSet;
use std::rc::Rc;

use crate::effect::Effect;
use crate::limit::{Limit, Step};
use crate::order::Shape;
use crate::shell::state::Shell;
use crate::text::{OPTIONAL_LINE, UNKNOWN, file_behind, has_gap, known};
use crate::tracer::Tracer;
use reading::Reading;
use table::{Entry, Kind, Start};

/// Where the command that is being followed runs.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Site {
    /// All its effects count.
    #[default]
    Direct,
    /// On this machine, but started by a program that is otherwise not looked into.
    Inside,
    /// In a container, or on another machine.
    Remote,
}

impl Site {
    /// Whether an effect that is found here is put to the rules.
    #[inline]
    pub(crate) fn shows(self, effect: &Effect<'_>) -> bool {
        self == Site::Direct
            || matches!(effect, Effect::Command { .. } | Effect::Sql(_))
            || self == Site::Remote && matches!(effect, Effect::Run { program: None, .. })
    }

    /// Whether a program of this kind in `programs/table.txt` is followed here.
    pub(crate) fn follows(self, name: &str, kind: &str) -> bool {
        self == Site::Direct
            || ["wrapper", "env", "xargs", "shell"].contains(&kind)
            || ["cat", "echo", "printf"].contains(&name)
    }
}

/// A program's name without the version that `npx` or `uvx` may be given, and without `.exe`.
fn plain_name(name: &str) -> &str {
    let name = name.split(['@', '=']).next().filter(|name| !name.is_empty()).unwrap_or(name);
    name.strip_suffix(".exe").or(name.strip_suffix(".cmd")).unwrap_or(name)
}

fn entries_of(name: &str) -> Vec<Entry> {
    let entries = table::entries(name);
    let unversioned = name.trim_end_matches(|last: char| last == '.' || last.is_ascii_digit());
    if entries.is_empty() && unversioned != name { table::entries(unversioned) } else { entries }
}

impl Tracer<'_> {
    /// Gives the effects of one run. `is_wrapper` says that the command which it starts is followed anyway.
    pub(crate) fn command_effects(
        &mut self,
        shell: &Shell,
        (name, arguments): (&str, &[String]),
        input: &str,
        is_wrapper: bool,
    ) -> Step {
        if !self.environment.has_commands {
            return Ok(());
        }
        let name = plain_name(name);
        let entries = entries_of(name);
        if let Some(alias) = entries.iter().find(|entry| entry.kind == Kind::Alias) {
            let mut words = alias.options.split(' ');
            let name = words.next().unwrap_or_default();
            let arguments: Vec<String> = words.map(str::to_owned).chain(arguments.iter().cloned()).collect();
            return self.command_effects(shell, (name, &arguments), input, is_wrapper);
        }
        let Some(readings) = reading::readings(&entries, arguments) else {
            if entries.iter().any(|entry| matches!(entry.kind, Kind::Starts(..) | Kind::Client(..))) {
                self.unknown_program()?;
            }
            return self.within(Shape::Unchecked, |tracer| tracer.emit_command(name, &Reading::unknown()));
        };
        let shape = if readings.len() == 1 { Shape::Command } else { Shape::Unchecked };
        self.within(shape, |tracer| {
            let mut started = HashSet::new();
            for reading in &readings {
                tracer.spend(Limit::Words, arguments.len() * usize::from(readings.len() > 1))?;
                tracer.emit_command(name, reading)?;
                tracer.within(Shape::Unchecked, |tracer| {
                    tracer.client(shell, name, &entries, reading, input)
                })?;
                if let Some((start, words)) = &reading.starts
                    && (!is_wrapper || *start == Start::ByOption)
                    && started.insert(words.len())
                {
                    tracer.nested(|tracer| tracer.started(shell, *start, words, input))?;
                }
            }
            Ok(())
        })
    }

    fn emit_command(&mut self, program: &str, reading: &Reading<'_>) -> Step {
        // A pattern that is longer than a list would be in doubt. The empty word makes it fail.
        let words: Vec<_> = reading.words.iter().map(|word| known(word)).chain([Some("")]).collect();
        let mut seen = HashSet::new();
        let options = reading.options.iter().map(|option| known(option));
        let options: Vec<_> = options.filter(|option| seen.insert(*option)).collect();
        self.emit(Effect::Command { program, words: &words, options: &options })
    }

    /// Follows a command that another one starts.
    fn started(&mut self, shell: &Shell, start: Start, words: &[String], input: &str) -> Step {
        let is_remote = matches!(start, Start::There | Start::ThereAsText);
        let (mut inner, mut input) = (shell.clone(), Rc::from(input));
        let outer = (self.site, self.written.clone(), self.created.clone(), std::mem::take(&mut self.ledger));
        if is_remote {
            input = self.input_text(shell, &input);
            inner = Shell::new(self.environment);
            inner.view.cwd = None;
            self.written.clear();
        }
        self.site = self.site.max(if is_remote { Site::Remote } else { Site::Inside });
        let shape =
            if matches!(start, Start::Here | Start::ByOption) { Shape::Command } else { Shape::Unchecked };
        let result = self.within(shape, |tracer| {
            if start == Start::ThereAsText {
                tracer.within(Shape::Subshell, |tracer| {
                    tracer.script(inner, &words.join(" "), &input).map(drop)
                })
            } else {
                tracer.program(&mut inner, words, &input).map(drop)
            }
        });
        (self.site, self.written, self.created, self.ledger) = outer;
        result
    }

    /// The text of a file, if it is one of this machine's.
    fn file_text(&self, shell: &Shell, path: &str) -> Rc<str> {
        let text = if self.site == Site::Remote { None } else { self.content(&shell.view, path) };
        text.unwrap_or_else(|| UNKNOWN.into())
    }

    fn input_text(&self, shell: &Shell, input: &str) -> Rc<str> {
        match file_behind(input) {
            Some(path) => self.file_text(shell, path),
            // What a filter has left of a statement may do more than the whole.
            None if input.contains(OPTIONAL_LINE) => UNKNOWN.into(),
            None => input.into(),
        }
    }

    /// Gives what a database's client is told to do: by its options and operands, or else on its input.
    fn client(
        &mut self,
        shell: &Shell,
        name: &str,
        entries: &[Entry],
        reading: &Reading<'_>,
        input: &str,
    ) -> Step {
        let found = entries.iter().find_map(|entry| match entry.kind {
            Kind::Client(language, skipped) => {
                Some((language, entry.operand_count(&reading.words)?.saturating_sub(skipped)))
            }
            _ => None,
        });
        let Some((language, operand_count)) = found else { return Ok(()) };
        let operands = &reading.words[reading.words.len() - operand_count..];
        let mut texts: Vec<Rc<str>> = operands.iter().map(|&text| text.into()).collect();
        // To SQLite, `--list` is a way of printing.
        let is_idle = |option: &String| {
            option == "--help" || option == "--version" || option == "--list" && language != "sqlite"
        };
        let mut reads_input = texts.is_empty() && !reading.options.iter().any(is_idle);
        for &(purpose, value) in &reading.values {
            reads_input &= purpose.starts_with("first-");
            texts.push(match purpose.trim_start_matches("first-") {
                "file" if value == "-" || value == "/dev/stdin" => self.input_text(shell, input),
                "file" => self.file_text(shell, value),
                _ => value.into(),
            });
        }
        let given = reads_input.then(|| self.input_text(shell, input));
        match (language, given) {
            ("words" | "script", None) => Ok(()),
            ("words", Some(text)) => text.lines().try_for_each(|line| {
                self.spend(Limit::Commands, 1)?;
                let words = line.split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect();
                self.emit_command(name, &Reading::of(words, Vec::new()))
            }),
            ("script", Some(text)) => {
                let script = if has_gap(&text) { "?" } else { &text };
                self.emit_command(name, &Reading::of(Vec::new(), vec![format!("--eval={script}")]))
            }
            (_, given) => {
                texts.iter().chain(&given).try_for_each(|text| self.statements(shell, language, text))
            }
        }
    }

    fn statements(&mut self, shell: &Shell, language: &str, text: &str) -> Step {
        self.spend(Limit::Text, text.len().min(sql::MAX_BYTES))?;
        for part in sql::parts(language, text) {
            match part {
                sql::Part::Statement(verb, object, name) => {
                    self.emit(Effect::Sql(Some([&verb, &object, &name])))?;
                }
                sql::Part::File(path) => {
                    let text = self.file_text(shell, &path);
                    self.spend(Limit::Commands, 1)?;
                    self.nested(|tracer| tracer.statements(shell, language, &text))?;
                }
                sql::Part::Unknown => self.emit(Effect::Sql(None))?,
            }
        }
        Ok(())
    }
}
