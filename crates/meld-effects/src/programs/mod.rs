//! What a program does with its command line. `table.txt` says so for most; the other files follow the rest.

mod archives;
mod compare;
mod computed;
mod copy;
mod find;
mod git;
mod manner;
mod network;
mod print;
mod search;
mod sed;
mod table;
mod wrappers;

use crate::effect::Access;
use crate::limit::{Limit, Step};
use crate::order::{Mark, Shape};
use crate::shell::state::Shell;
use crate::text::{
    ANY_WORDS, OPTIONAL_LINE, RANDOM, UNKNOWN, base_name, file_behind, from_file, has_gap, known,
    optional_lines, parent,
};
use crate::tracer::Tracer;
use crate::work::ledger::Manner;
use table::{CommandLine, Invocation, ProgramSpec};

/// The kinds whose options end at their first operand.
const IN_ORDER: [&str; 8] = ["wrapper", "env", "xargs", "shell", "foreign-shell", "git", "remote", "script"];

/// The kinds that have done all that is listed for them, if they succeed. Of the others, more is listed than they do.
const EXACT: [&str; 16] = [
    "files",
    "filter",
    "remote",
    "script",
    "sed",
    "mkdir",
    "remove",
    "dd",
    "curl",
    "wget",
    "codex-patch",
    "git",
    "git-push",
    "wrapper",
    "env",
    "shell",
];

impl Tracer<'_> {
    /// Follows a program, and gives what it prints.
    pub(crate) fn program(&mut self, shell: &mut Shell, words: &[String], input: &str) -> Step<String> {
        let output = self.within(Shape::Program, |tracer| tracer.look_up(shell, words, input))?;
        Ok(self.computed_output(shell, words, input).unwrap_or(output))
    }

    /// What a program prints whatever its kind, if something is listening.
    fn computed_output(&self, shell: &Shell, words: &[String], input: &str) -> Option<String> {
        self.printed.as_ref()?;
        let words: Vec<&str> = words.iter().map(|word| known(word)).collect::<Option<_>>()?;
        let (name, arguments) = words.split_first().map(|(path, rest)| (base_name(path), rest))?;
        computed::output(name, arguments, input)
            .or_else(|| crate::shell::tools::output(shell, self.environment, name, arguments))
    }

    /// Follows a program that another may start any number of times.
    fn repeated_program(&mut self, shell: &mut Shell, words: &[String]) -> Step {
        self.within(Shape::Repeated, |tracer| tracer.program(shell, words, UNKNOWN).map(drop))
    }

    fn look_up(&mut self, shell: &mut Shell, words: &[String], input: &str) -> Step<String> {
        let Some((path, arguments)) = words.split_first() else { return Ok(String::new()) };
        self.spend(Limit::Commands, 1)?;
        let name = if !path.contains(ANY_WORDS) { known(base_name(path)) } else { None };
        self.emit_run(name, arguments)?;
        let Some(name) = name else { return Ok(UNKNOWN.to_owned()) };
        let with_subcommand = if name != "git" { arguments.split_first() } else { None };
        let found =
            with_subcommand.and_then(|(first, rest)| Some((table::find(&format!("{name}+{first}"))?, rest)));
        let unversioned =
            || table::find(name.trim_end_matches(|last: char| last == '.' || last.is_ascii_digit()));
        let found = found.or_else(|| Some((table::find(name).or_else(unversioned)?, arguments)));
        let is_wrapper = found.is_some_and(|(entry, _)| entry.kind == "wrapper");
        self.command_effects(shell, (name, arguments), input, is_wrapper)?;
        let Some((entry, words)) = found.filter(|(entry, _)| self.site.follows(name, entry.kind)) else {
            return Ok(UNKNOWN.to_owned());
        };
        for (position, word) in words.iter().enumerate().filter(|_| entry.kind != "print") {
            for other in self.numbered(&shell.view, word)? {
                self.outline.mark(Mark::Guesses);
                self.spend(Limit::Words, words.len())?;
                let mut words = words.to_vec();
                words[position] = other;
                self.nested(|tracer| tracer.follow(shell, name, entry, &words, input))?;
            }
        }
        self.nested(|tracer| tracer.follow(shell, name, entry, words, input))
    }

    fn follow(
        &mut self,
        shell: &mut Shell,
        name: &str,
        entry: ProgramSpec,
        words: &[String],
        input: &str,
    ) -> Step<String> {
        let words = &archives::with_dashes(entry.kind, words)[..];
        let may_be_in_order = shell.has_variable_like("POSIXLY_CORRECT");
        let mut outputs = Vec::new();
        let readings =
            entry.readings(words, IN_ORDER.contains(&entry.kind) || name == "xxd", may_be_in_order);
        self.for_any(readings, |tracer, line| {
            outputs.push(tracer.follow_reading(shell, &Invocation { name, entry, words, line, input })?);
            Ok(())
        })?;
        outputs.dedup();
        Ok(outputs.pop().flatten().filter(|_| outputs.is_empty()).unwrap_or_else(|| UNKNOWN.to_owned()))
    }

    fn follow_reading(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step<Option<String>> {
        if !is_exact(run) {
            self.outline.mark(Mark::Guesses);
        }
        let cwd = shell.view.cwd.clone();
        run.line.values("folder").for_each(|folder| shell.view = shell.view.within(folder));
        if run.entry.kind != "print" || run.name == "date" {
            self.in_manner(Manner::within(&shell.view), |tracer| tracer.option_values(shell, &run.line))?;
        }
        let outer = std::mem::replace(&mut self.backup_suffixes, backup_suffixes(run));
        let output = self.in_manner(manner::manner(run, &shell.view), |tracer| tracer.by_kind(shell, run))?;
        self.backup_suffixes = outer;
        shell.view.cwd = cwd;
        Ok(output)
    }

    fn option_values(&mut self, shell: &mut Shell, line: &CommandLine) -> Step {
        for (role, value, _) in &line.given {
            match *role {
                "read" | "write" | "edit" | "tree" | "url" => self.operand(shell, role, value, false)?,
                // A list of files that is read from a file.
                "list" => [value.as_str(), UNKNOWN]
                    .iter()
                    .try_for_each(|path| self.file(&shell.view, Access::Read, path))?,
                "script" | "command" => self.inner_script(shell, value, Vec::new(), UNKNOWN)?,
                "reads-any" => self.emit_file(Access::Read, None)?,
                "writes-any" => self.emit_file(Access::Write, None)?,
                "unknown" => self.unknown_program()?,
                _ => {}
            }
        }
        Ok(())
    }

    fn by_kind(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step<Option<String>> {
        let line = &run.line;
        match run.entry.kind {
            "files" | "filter" | "remote" => {
                self.operands(shell, run)?;
                return Ok(passed_on(shell, run));
            }
            "script" if line.has("inline") => {}
            "script" if line.has("filters") || line.has("edit") => {
                let roles = if line.has("edit") { ["read", "edit"] } else { ["read", "read"] };
                let mut operands = line.operands.iter().enumerate();
                operands.try_for_each(|(at, path)| {
                    self.operand(shell, roles[usize::from(at > 0 || line.has("given"))], path, false)
                })?;
            }
            "script" if line.has("given") => {}
            "script" => {
                line.operands.iter().take(1).try_for_each(|path| self.operand(shell, "read", path, false))?
            }
            "sed" => self.sed(shell, run)?,
            "diff" => self.compare(shell, run)?,
            "mkdir" => {
                self.operands(shell, run)?;
                for pattern in self.kept_patterns.clone() {
                    self.file(&shell.view, Access::Write, &pattern)?;
                }
                line.operands.iter().for_each(|path| _ = shell.view.make_folder(path));
            }
            "remove" => line.operands.iter().try_for_each(|path| self.remove(&mut shell.view, path))?,
            "split" => {
                self.operands(shell, run)?;
                let (usual, first) = if run.name == "split" { ("x", "aa") } else { ("xx", "00") };
                let operand = line.operands.get(1).filter(|_| run.name == "split").map(String::as_str);
                let prefix = line.value("prefix").or(operand).unwrap_or(usual);
                let first_piece = [prefix, first, line.value("ending").unwrap_or_default()].concat();
                // The later pieces take every name that there is after the prefix.
                self.unpack(&shell.view, parent(&first_piece))?;
                self.file(&shell.view, Access::Write, &first_piece)?;
            }
            "dd" | "openssl" => {
                let pairs = run.words.windows(2).map(|pair| (pair[0].as_str(), pair[1].as_str()));
                for (key, path) in pairs.chain(run.words.iter().filter_map(|word| word.split_once('='))) {
                    match key {
                        "if" | "-in" | "-key" | "-inkey" => self.file(&shell.view, Access::Read, path)?,
                        "of" | "-out" | "-keyout" => self.file(&shell.view, Access::Write, path)?,
                        _ => {}
                    }
                }
            }
            "patch" => self.patch(shell, run)?,
            "codex-patch" => {
                self.codex_patch(&shell.view, run.words.first().map_or(run.input, String::as_str))?
            }
            "copy" | "move" | "link" | "rsync" => self.copy(shell, run)?,
            "tar" | "zip" | "unzip" | "compress" | "decompress" => self.archive(shell, run)?,
            "curl" | "wget" => self.download(shell, run)?,
            "grep" | "ripgrep" | "fd" | "ls" => return self.searcher(shell, run),
            "find" => return self.find(shell, run),
            "print" => return self.printer(shell, run),
            kind if kind.starts_with("git") || kind == "gh" => return self.git(shell, run),
            _ => return self.wrapper(shell, run),
        }
        Ok(None)
    }

    /// Gives each operand the role that the table has for its place.
    fn operands(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step {
        let line = &run.line;
        let roles: Vec<&str> = run.entry.operands.split(' ').skip(usize::from(line.has("given"))).collect();
        let last = roles.last().copied().unwrap_or("text");
        // BSD's `sed -i ''` has an empty operand.
        for (position, operand) in line.operands.iter().filter(|operand| !operand.is_empty()).enumerate() {
            let role = match roles.get(position).copied().unwrap_or(last) {
                // `chmod -x file` has no operand for the mode, and unknown words may be any options and files.
                "text" if operand.contains(ANY_WORDS) || line.has_unknown_flag && last == "write" => last,
                role => role,
            };
            let role = match role {
                "read" if line.has("edit") => "edit",
                "edit" if line.has("dry") => "read",
                _ => role,
            };
            self.operand(shell, role, operand, line.has("deep"))?;
            if line.has("consumes") {
                self.file(&shell.view, Access::Delete, operand)?;
            }
            // `rmdir -p a/b` removes `a` too.
            for (at, _) in operand.trim_end_matches('/').match_indices('/').filter(|_| line.has("parents")) {
                self.operand(shell, role, &operand[..at], false)?;
            }
        }
        Ok(())
    }

    fn operand(&mut self, shell: &Shell, role: &str, operand: &str, is_deep: bool) -> Step {
        let accesses: &[Access] = match role {
            _ if operand == "-" => &[],
            "read" | "tree" => &[Access::Read],
            "write" => &[Access::Write],
            "edit" => &[Access::Read, Access::Write],
            "delete" => &[Access::Delete],
            "url" => return self.fetch(&shell.view, operand),
            _ => &[],
        };
        self.editing_if(role == "edit", |tracer| {
            accesses.iter().try_for_each(|&access| match is_deep || role == "tree" {
                true => tracer.tree(&shell.view, access, operand, false),
                false => tracer.file(&shell.view, access, operand),
            })
        })
    }

    fn patch(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step {
        let line = &run.line;
        let source = line.value("patch").or(line.operands.get(1).map(String::as_str));
        let diff = self.patch_text(shell, source, run.input)?;
        match line.operands.first() {
            _ if line.has("dry") => Ok(()),
            Some(path) => self.file(&shell.view, Access::Write, path),
            None => {
                self.diff(&shell.view, &diff, "", line.value("strip").and_then(|count| count.parse().ok()))
            }
        }
    }

    /// The patch in the file `source`, or else on standard input.
    fn patch_text(&mut self, shell: &Shell, source: Option<&str>, input: &str) -> Step<String> {
        let Some(path) = source.filter(|&path| path != "-").or(file_behind(input)) else {
            return Ok(input.to_owned());
        };
        self.file(&shell.view, Access::Read, path)?;
        Ok(self.content(&shell.view, path).as_deref().unwrap_or(UNKNOWN).to_owned())
    }
}

/// Whether the program's success means that it has had each of its effects.
fn is_exact(run: &Invocation<'_>) -> bool {
    let is_unsure = |word: &String| {
        word.contains([ANY_WORDS, OPTIONAL_LINE, RANDOM]) || word == "--help" || word == "--version"
    };
    let is_exact_kind = match run.entry.kind {
        // `cp -n` may leave a file alone, and `grep -q` may stop before the last.
        "copy" | "move" | "link" => !run.line.has_unknown_flag,
        "grep" | "ripgrep" => {
            !run.line.has_unknown_flag || run.line.operands.len() + usize::from(run.line.has("given")) <= 2
        }
        kind => EXACT.contains(&kind),
    };
    is_exact_kind && !run.words.iter().any(is_unsure)
}

/// What a program prints that only hands on its input, or some lines of it.
fn passed_on(shell: &Shell, run: &Invocation<'_>) -> Option<String> {
    match (run.name, run.entry.kind, run.words) {
        ("cat", _, []) | ("tee", ..) => Some(run.input.to_owned()),
        ("cat", _, [path]) => Some(from_file(shell.view.resolve(path, true).as_deref())),
        (_, "filter", _) if run.line.operands.is_empty() && !run.line.has("other") && !has_gap(run.input) => {
            Some(optional_lines(run.input))
        }
        _ => None,
    }
}

/// What may be added to the name of a file that is replaced, to keep it.
fn backup_suffixes(run: &Invocation<'_>) -> Vec<String> {
    let given = run.line.values("suffix").filter(|suffix| !suffix.is_empty());
    // In sed's suffix, `*` stands for the file's name.
    let mut suffixes: Vec<String> = given.map(|suffix| suffix.replace(['*', '/'], UNKNOWN)).collect();
    if run.line.has("backs-up") {
        suffixes
            .extend(if run.name == "patch" { [".orig", ".~1~"] } else { ["~", ".~1~"] }.map(str::to_owned));
    }
    suffixes
}
