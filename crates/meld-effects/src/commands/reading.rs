//! The ways in which a program may read its arguments as words and options.

use super::table::{Entry, Kind, Role, Start};
use crate::text::{ANY_WORDS, UNKNOWN, has_gap, known};

/// A subcommand is taken to lie within so many words.
const SUBCOMMAND_WORDS: usize = 3;
/// With more readings than this, the words are unknown.
const MAX_READINGS: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Reading<'a> {
    pub(super) words: Vec<&'a str>,
    /// Each option alone, and again as `option=value` if it may have one.
    pub(super) options: Vec<String>,
    /// The values that the table has a use for, each after that use.
    pub(super) values: Vec<(&'static str, &'a str)>,
    /// The command that this one starts.
    pub(super) starts: Option<(Start, Vec<String>)>,
    /// The arguments that are yet to be read.
    rest: &'a [String],
    is_past_dashes: bool,
}

/// `None` if there are too many.
pub(super) fn readings<'a>(entries: &[Entry], arguments: &'a [String]) -> Option<Vec<Reading<'a>>> {
    let (mut done, mut open) = (Vec::new(), vec![Reading { rest: arguments, ..Reading::default() }]);
    while let Some(mut reading) = open.pop() {
        while let Some(word) = reading.next() {
            open.extend(reading.take(entries, word));
            if done.len() + open.len() >= MAX_READINGS {
                return None;
            }
        }
        done.push(reading);
    }
    Some(done)
}

fn is_option(word: &str) -> bool {
    word.starts_with('-') && word.len() > 1
}

/// A path, an address, a number or an assignment is no subcommand.
fn may_be_subcommand(word: &str) -> bool {
    word.starts_with(|first: char| first.is_alphabetic() || first == ':' || first.is_control())
        && !word.contains(['/', '=', ' '])
}

impl<'a> Reading<'a> {
    pub(super) fn of(words: Vec<&'a str>, options: Vec<String>) -> Reading<'a> {
        Reading { words, options, ..Reading::default() }
    }

    /// What is left when nothing can be told.
    pub(super) fn unknown() -> Reading<'a> {
        Reading::of(vec![UNKNOWN; SUBCOMMAND_WORDS], vec![UNKNOWN.to_owned()])
    }

    fn next(&mut self) -> Option<&'a str> {
        let (word, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(word)
    }

    /// Gives the other reading, if `word` has two.
    fn take(&mut self, entries: &[Entry], word: &'a str) -> Option<Reading<'a>> {
        if word == "--" && !self.is_past_dashes && self.role(entries, word).is_none() {
            self.is_past_dashes = true;
        } else if is_option(word) && !self.is_past_dashes {
            return self.option(entries, word);
        } else if word.starts_with('+') && self.words.is_empty() {
            // A toolchain, as in `cargo +nightly`.
            self.options.push(word.to_owned());
        } else {
            self.operand(entries, word);
        }
        None
    }

    /// How the next word would be started, if it is a command.
    fn start(&self, entries: &[Entry]) -> Option<Start> {
        entries.iter().find_map(|entry| match entry.kind {
            Kind::Starts(start, count) if entry.operand_count(&self.words) == Some(count) => Some(start),
            _ => None,
        })
    }

    fn operand(&mut self, entries: &[Entry], word: &'a str) {
        let start = self.start(entries);
        if word.starts_with(ANY_WORDS) && !self.is_past_dashes {
            self.options.push(UNKNOWN.to_owned());
        }
        self.words.push(word);
        start.into_iter().for_each(|start| self.hand_over(start, word));
    }

    fn hand_over(&mut self, start: Start, program: &str) {
        self.starts = Some((start, [&[program.to_owned()], self.rest].concat()));
        if start != Start::Perhaps {
            self.rest = &[];
        }
    }

    fn role(&self, entries: &[Entry], option: &str) -> Option<Role> {
        let listed = entries.iter().find_map(|entry| entry.role(&self.words, option));
        listed.or(match option {
            "-h" | "-help" if !entries.is_empty() => Some(Role::ShortFor("--help")),
            "--help" | "--version" => Some(Role::Switch),
            _ => None,
        })
    }

    fn option(&mut self, entries: &[Entry], word: &'a str) -> Option<Reading<'a>> {
        let (mut name, mut attached) = match word.split_once('=') {
            Some((name, value)) => (name.to_owned(), Some(value)),
            None => (word.to_owned(), None),
        };
        let mut role = self.role(entries, &name);
        if let (Some(Role::ShortFor(long)), None) = (role, attached) {
            self.options.push(long.to_owned());
        }
        if role.is_none() && !word.starts_with("--") && name.chars().count() > 2 {
            // Either one long option with a single dash, or several short ones.
            if known(&name).is_some() {
                self.options.push(name.clone());
                self.options.extend(attached.map(|value| with_value(&name, value)));
            }
            let mut is_sure = true;
            for (at, letter) in word.char_indices().skip(1).take_while(|&(_, letter)| letter != '=') {
                name = format!("-{letter}");
                role = self.role(entries, &name);
                self.options.push(name.clone());
                if let Some(Role::Value(_)) = role {
                    attached = Some(&word[at + letter.len_utf8()..]).filter(|value| !value.is_empty());
                    break;
                }
                is_sure &= role.is_some();
                if let Some(Role::ShortFor(long)) = role.filter(|_| is_sure && letter != 'h') {
                    self.options.push(long.to_owned());
                }
            }
            role = role.filter(|_| is_sure || attached.is_some());
        } else {
            self.options.push(name.clone());
        }
        match (role, attached) {
            (Some(Role::Value("attached")), _) => {}
            (Some(Role::Value(purpose)), _) => {
                let value = attached.or_else(|| self.next())?;
                self.value(&name, purpose, value);
            }
            (_, Some(value)) => self.options.push(with_value(&name, value)),
            (Some(_), None) => self.switch(&name),
            (None, None) => return self.unlisted(entries, &name),
        }
        None
    }

    fn value(&mut self, option: &str, purpose: &'static str, value: &'a str) {
        self.options.push(with_value(option, value));
        match purpose {
            "" => {}
            "program" => self.hand_over(Start::ByOption, value),
            "last" => self.rest = &[],
            _ => self.values.push((purpose, value)),
        }
    }

    /// npm and others let `true` or `false` follow a switch.
    fn switch(&mut self, option: &str) {
        if let Some(value) = self.rest.first().filter(|word| *word == "true" || *word == "false") {
            self.options.push(with_value(option, value));
            self.next();
        }
    }

    /// An option that may take the next word as its value. Gives the reading in which it does not.
    fn unlisted(&mut self, entries: &[Entry], option: &str) -> Option<Reading<'a>> {
        let word = self.rest.first().filter(|word| !is_option(word))?;
        let is_before_command = entries.iter().any(|entry| {
            matches!(entry.kind, Kind::Starts(..) | Kind::Client(..))
                && entry.operand_count(&self.words).is_some()
        });
        let is_early = self.words.len() < SUBCOMMAND_WORDS;
        let other = (is_before_command || is_early && may_be_subcommand(word)).then(|| self.clone());
        self.options.push(with_value(option, word));
        // Further on, one reading serves for both.
        if other.is_none() && !has_gap(word) && may_be_subcommand(word) {
            self.words.push(word);
        }
        self.next();
        other
    }
}

fn with_value(option: &str, value: &str) -> String {
    format!("{option}={}", known(value).unwrap_or("?"))
}
