//! What a program does with its command line. `table.txt` says so for most; the other files follow the rest.

mod archives;
mod copy;
mod find;
mod git;
mod network;
mod print;
mod search;
mod table;
mod wrappers;

use crate::limit::Step;
use crate::shell::Shell;
use crate::text::{UNKNOWN, WORDS, base_name, file_behind, from_file, has_gap, known, perhaps};
use crate::tracer::Tracer;
use crate::{Access, Limit};
use table::{Entry, Line};

/// One run of a program that the table knows.
struct Run<'a> {
    name: &'a str,
    entry: Entry,
    /// All that follows the name.
    words: &'a [String],
    line: Line,
    input: &'a str,
}

/// The kinds whose options end at their first operand.
const IN_ORDER: [&str; 8] = ["wrapper", "env", "xargs", "shell", "foreign-shell", "git", "remote", "script"];

impl Tracer<'_> {
    /// Follows a program, and gives what it prints.
    pub(crate) fn program(&mut self, shell: &mut Shell, words: &[String], input: &str) -> Step<String> {
        let Some((path, arguments)) = words.split_first() else { return Ok(String::new()) };
        self.spend(Limit::Commands, 1)?;
        let name = known(base_name(path)).filter(|_| !path.contains(WORDS));
        self.emit_run(name, arguments)?;
        let Some(name) = name else { return Ok(UNKNOWN.to_owned()) };
        let with_subcommand = arguments.split_first().filter(|_| name != "git");
        let found =
            with_subcommand.and_then(|(first, rest)| Some((table::find(&format!("{name}+{first}"))?, rest)));
        let unversioned =
            || table::find(name.trim_end_matches(|last: char| last == '.' || last.is_ascii_digit()));
        match found.or_else(|| Some((table::find(name).or_else(unversioned)?, arguments))) {
            Some((entry, words)) => self.nested(|tracer| tracer.follow(shell, name, entry, words, input)),
            None => Ok(UNKNOWN.to_owned()),
        }
    }

    fn follow(
        &mut self,
        shell: &mut Shell,
        name: &str,
        entry: Entry,
        words: &[String],
        input: &str,
    ) -> Step<String> {
        let words = &archives::with_dashes(entry.kind, words)[..];
        let run = Run { name, entry, words, line: entry.read(words, IN_ORDER.contains(&entry.kind)), input };
        let cwd = shell.view.cwd.clone();
        run.line.values("folder").for_each(|folder| shell.view = shell.view.within(folder));
        if entry.kind != "print" {
            self.option_values(shell, &run.line)?;
        }
        let output = self.by_kind(shell, &run)?;
        shell.view.cwd = cwd;
        Ok(output.unwrap_or_else(|| UNKNOWN.to_owned()))
    }

    fn option_values(&mut self, shell: &mut Shell, line: &Line) -> Step {
        for (role, value, _) in &line.given {
            match *role {
                "read" | "write" | "tree" | "url" => self.operand(shell, role, value, false)?,
                // A list of files that is read from a file.
                "list" => [value.as_str(), UNKNOWN]
                    .iter()
                    .try_for_each(|path| self.file(&shell.view, Access::Read, path))?,
                "script" | "command" => self.inner_script(shell, value, Vec::new(), UNKNOWN)?,
                "unknown" => self.unknown_program()?,
                _ => {}
            }
        }
        Ok(())
    }

    fn by_kind(&mut self, shell: &mut Shell, run: &Run<'_>) -> Step<Option<String>> {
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
            "sed" => {
                self.operands(shell, run)?;
                let first =
                    line.operands.iter().find(|operand| !operand.is_empty()).filter(|_| !line.has("given"));
                for (role, path) in
                    line.values("edits").chain(first.map(String::as_str)).flat_map(files_of_sed)
                {
                    self.operand(shell, role, path, false)?;
                }
            }
            "mkdir" => {
                self.operands(shell, run)?;
                line.operands.iter().for_each(|path| _ = shell.view.make_folder(path));
            }
            "remove" => line.operands.iter().try_for_each(|path| self.remove(&mut shell.view, path))?,
            "split" => {
                self.operands(shell, run)?;
                self.file(&shell.view, Access::Write, if line.operands.len() < 2 { "xaa" } else { "" })?;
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
    fn operands(&mut self, shell: &mut Shell, run: &Run<'_>) -> Step {
        let line = &run.line;
        let roles: Vec<&str> = run.entry.operands.split(' ').skip(usize::from(line.has("given"))).collect();
        let last = roles.last().copied().unwrap_or("text");
        // BSD's `sed -i ''` has an empty operand.
        for (position, operand) in line.operands.iter().filter(|operand| !operand.is_empty()).enumerate() {
            let role = match roles.get(position).copied().unwrap_or(last) {
                // `chmod -x file` has no operand for the mode, and unknown words may be any options and files.
                "text" if operand.contains(WORDS) || line.has_unknown_flag && last == "write" => last,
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
        accesses.iter().try_for_each(|&access| match is_deep || role == "tree" {
            true => self.tree(&shell.view, access, operand, false),
            false => self.file(&shell.view, access, operand),
        })
    }

    fn patch(&mut self, shell: &mut Shell, run: &Run<'_>) -> Step {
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

/// What a program prints that only hands on its input, or some lines of it.
fn passed_on(shell: &Shell, run: &Run<'_>) -> Option<String> {
    match (run.name, run.entry.kind, run.words) {
        ("cat", _, []) | ("tee", ..) => Some(run.input.to_owned()),
        ("cat", _, [path]) => Some(from_file(shell.view.resolve(path, true).as_deref())),
        (_, "filter", _) if run.line.operands.is_empty() && !run.line.has("other") && !has_gap(run.input) => {
            Some(perhaps(run.input))
        }
        _ => None,
    }
}

/// The files that a script's `w` and `r` commands name. Such a name runs to the end of its line, and one that
/// holds the script's own punctuation is taken for part of another command.
fn files_of_sed(script: &str) -> impl Iterator<Item = (&'static str, &str)> {
    script.lines().filter_map(|line| {
        let (command, path) = line.trim_end().rsplit_once(' ')?;
        let (before, letter) =
            command.trim_end().split_at_checked(command.trim_end().len().checked_sub(1)?)?;
        let is_command = !before.trim_end_matches('g').ends_with(char::is_alphabetic);
        let is_path =
            !path.ends_with(['/', '|', '#']) && !path.ends_with("/g") && !path.contains(['\\', ';', '}']);
        let role = [("w", "write"), ("W", "write"), ("r", "read"), ("R", "read")]
            .into_iter()
            .find(|&(own, _)| own == letter)?
            .1;
        (is_command && is_path).then_some((role, path))
    })
}
