//! Simple commands: assignments, words and redirections.

use brush_parser::ast::{
    Assignment, AssignmentName, AssignmentValue, CommandPrefixOrSuffixItem as Item,
    IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect, SimpleCommand, SubshellCommand,
};

use super::state::{Flow, Shell};
use super::tools::is_setup;
use crate::effect::Access;
use crate::files::disk::PIPE;
use crate::limit::Step;
use crate::order::Shape;
use crate::text::{UNKNOWN, known};
use crate::tracer::Tracer;
use crate::work::ledger::Manner;

const DECLARING: [&str; 5] = ["export", "declare", "typeset", "local", "readonly"];

pub(super) struct Streams {
    pub(super) input: String,
    pub(super) is_output_redirected: bool,
    /// The file that standard output replaces.
    replaced: Option<String>,
}

impl Tracer<'_> {
    pub(super) fn simple(&mut self, shell: Shell, command: &SimpleCommand, input: &str) -> Step<Flow> {
        let outer = std::mem::take(&mut self.kept_patterns);
        let outer_command = self.spelling.enter(command);
        let flow = self.expand_and_run(shell, command, input);
        (self.kept_patterns, self.spelling.command) = (outer, outer_command);
        flow
    }

    fn expand_and_run(&mut self, mut shell: Shell, command: &SimpleCommand, input: &str) -> Step<Flow> {
        let prefix = command.prefix.iter().flat_map(|prefix| &prefix.0);
        let suffix = command.suffix.iter().flat_map(|suffix| &suffix.0);
        let mut words = Vec::new();
        if let Some(word) = &command.word_or_name {
            words.extend(self.words(&mut shell, &word.value)?);
        }
        let declares = words.first().is_some_and(|name| DECLARING.contains(&name.as_str()));
        for item in suffix.clone() {
            match item {
                Item::AssignmentWord(assignment, _) if declares => {
                    words.push(self.assign(&mut shell, assignment)?)
                }
                Item::AssignmentWord(_, word) | Item::Word(word) => {
                    words.extend(self.words(&mut shell, &word.value)?)
                }
                Item::ProcessSubstitution(_, inner) => {
                    let output = self.substituted(&mut shell, inner)?;
                    let is_sourced = matches!(&words[..], [name] if name == "source" || name == ".");
                    words.push(if is_sourced && is_setup(&output) { output } else { PIPE.to_owned() });
                }
                Item::IoRedirect(_) => {}
            }
        }
        let redirects = prefix.clone().chain(suffix).filter_map(|item| match item {
            Item::IoRedirect(redirect) => Some(redirect),
            _ => None,
        });
        let streams = if words == ["exec"] {
            // These stay open for all that follows.
            self.within(Shape::Background, |tracer| {
                tracer.within(Shape::Command, |tracer| tracer.redirects(&mut shell, redirects, input))
            })?
        } else {
            self.redirects(&mut shell, redirects, input)?
        };

        let (before, mut assigned) = (shell.clone(), Vec::new());
        for item in prefix {
            if let Item::AssignmentWord(assignment, _) = item {
                assigned.push(self.assign(&mut shell, assignment)?);
            }
        }
        if words.is_empty() {
            return Ok(Flow::either(shell));
        }
        assigned.iter().for_each(|name| shell.export(name, None));
        // Only `cat` and the like print a text that a later command may read as a patch.
        let listener = streams.is_output_redirected.then(|| self.printed.take());
        if streams.replaced.is_some() && ["cat", "echo", "printf"].contains(&words[0].as_str()) {
            self.printed = Some(Vec::new());
        }
        let mut flow = self.run(shell, &words, &streams.input)?;
        // These often fail without making their folder, and a `cd` to it then stays where it is.
        if words.iter().any(|word| word == "clone" || word == "worktree") {
            let changed = flow.failed.iter().filter(|shell| shell.view.made != before.view.made);
            let mut unmade: Vec<Shell> = changed.cloned().collect();
            unmade.iter_mut().for_each(|shell| shell.view.made = before.view.made.clone());
            flow.failed.extend(unmade);
        }
        if let Some(listener) = listener {
            let text = std::mem::replace(&mut self.printed, listener).map(|pieces| pieces.concat().into());
            self.written.extend(streams.replaced.map(|path| (path, text)));
        }
        for shell in flow.succeeded.iter_mut().chain(&mut flow.failed) {
            assigned.iter().for_each(|name| shell.set(name, before.get(name)));
        }
        Ok(flow)
    }

    /// Gives the variable's name.
    fn assign(&mut self, shell: &mut Shell, assignment: &Assignment) -> Step<String> {
        let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) =
            &assignment.name;
        let mut values =
            if assignment.append { shell.get(name).unwrap_or(vec![UNKNOWN.to_owned()]) } else { Vec::new() };
        let mut is_known = true;
        match &assignment.value {
            AssignmentValue::Scalar(word) => {
                values.resize(values.len().max(1), String::new());
                values[0] += &self.one_word(shell, &word.value)?;
            }
            AssignmentValue::Array(items) => {
                for (index, word) in items {
                    is_known &= index.is_none();
                    index.iter().try_for_each(|index| self.arithmetic(shell, &index.value))?;
                    values.extend(self.words(shell, &word.value)?);
                }
            }
        }
        if let AssignmentName::ArrayElementName(_, index) = &assignment.name {
            is_known = false;
            self.arithmetic(shell, index)?;
        }
        values.iter().try_for_each(|value| self.check_subscripts(value))?;
        // `set -x` expands this prompt before each command.
        if name == "PS4" && values.iter().any(|value| value.contains("$(") || value.contains('`')) {
            self.unknown_program()?;
        }
        shell.set(name, is_known.then_some(values));
        Ok(name.clone())
    }

    fn substituted(&mut self, shell: &mut Shell, inner: &SubshellCommand) -> Step<String> {
        self.within(Shape::Background, |tracer| {
            tracer.captured(shell, |tracer, shell| tracer.list_of(vec![shell], &inner.list, UNKNOWN))
        })
    }

    pub(super) fn redirects<'a>(
        &mut self,
        shell: &mut Shell,
        redirects: impl Iterator<Item = &'a IoRedirect>,
        input: &str,
    ) -> Step<Streams> {
        let mut streams = Streams { input: input.to_owned(), is_output_redirected: false, replaced: None };
        for redirect in redirects {
            let (descriptor, fed) = match redirect {
                IoRedirect::HereDocument(descriptor, here) if here.requires_expansion => {
                    (descriptor, self.document(shell, &here.doc.value)?)
                }
                IoRedirect::HereDocument(descriptor, here) => (descriptor, here.doc.value.clone()),
                IoRedirect::HereString(descriptor, word) => {
                    (descriptor, self.one_word(shell, &word.value)? + "\n")
                }
                IoRedirect::OutputAndError(word, appends) => {
                    self.open(shell, &word.value, &[Access::Write], *appends)?;
                    (streams.is_output_redirected, streams.replaced) = (true, None);
                    continue;
                }
                IoRedirect::File(descriptor, kind, target) => {
                    let accesses: &[Access] = match kind {
                        Kind::Read | Kind::DuplicateInput => &[Access::Read],
                        Kind::ReadAndWrite => &[Access::Read, Access::Write],
                        _ => &[Access::Write],
                    };
                    let is_descriptor =
                        |word: &str| word.trim_end_matches('-').bytes().all(|byte| byte.is_ascii_digit());
                    let (path, fed) = match target {
                        Target::Duplicate(word) if is_descriptor(&word.value) => (None, None),
                        Target::Filename(word) if word.value == "/dev/urandom" => {
                            (None, Some(crate::text::from_file(Some(&word.value))))
                        }
                        Target::Filename(word) | Target::Duplicate(word) => {
                            let keeps = matches!(kind, Kind::Append | Kind::ReadAndWrite);
                            (self.open(shell, &word.value, accesses, keeps)?, None)
                        }
                        Target::ProcessSubstitution(_, inner) => {
                            (None, Some(self.substituted(shell, inner)?))
                        }
                        Target::Fd(_) => (None, None),
                    };
                    if accesses[0] == Access::Write {
                        if descriptor.unwrap_or(1) == 1 {
                            streams.is_output_redirected = true;
                            streams.replaced = path.filter(|_| matches!(kind, Kind::Write | Kind::Clobber));
                        }
                        continue;
                    }
                    (descriptor, fed.unwrap_or_else(|| crate::text::from_file(path.as_deref())))
                }
            };
            if descriptor.unwrap_or(0) == 0 {
                streams.input = fed;
            }
        }
        Ok(streams)
    }

    /// Gives the resolved path. `keeps` says that the file is not emptied.
    fn open(
        &mut self,
        shell: &mut Shell,
        word: &str,
        accesses: &[Access],
        keeps: bool,
    ) -> Step<Option<String>> {
        let manner = Manner { edits: keeps, ..Manner::within(&shell.view) };
        self.in_manner(manner, |tracer| tracer.open_each(shell, word, accesses))
    }

    fn open_each(&mut self, shell: &mut Shell, word: &str, accesses: &[Access]) -> Step<Option<String>> {
        let mut resolved = None;
        for path in self.words(shell, word)? {
            match path.strip_prefix("/dev/tcp/").or(path.strip_prefix("/dev/udp/")) {
                Some(address) => self.connect(address)?,
                None if known(&path).is_some() => {
                    for &access in accesses {
                        resolved = self.named(&shell.view, access, &path)?;
                    }
                }
                None => self.within(Shape::Unchecked, |tracer| {
                    for &access in accesses {
                        for other in tracer.numbered(&shell.view, &path)? {
                            tracer.file(&shell.view, access, &other)?;
                        }
                        resolved = tracer.named(&shell.view, access, &path)?;
                    }
                    Ok(())
                })?,
            }
        }
        Ok(resolved)
    }
}
