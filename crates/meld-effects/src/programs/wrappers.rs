//! Programs that run other programs, and shells.

use std::rc::Rc;

use super::table::Invocation;
use crate::commands::Site;
use crate::effect::Access;
use crate::files::disk::is_stream;
use crate::limit::Step;
use crate::order::{Mark, Shape};
use crate::shell::state::Shell;
use crate::text::{ANY_TEXT, ANY_WORDS, OPTIONAL_LINE, UNKNOWN, has_gap, known};
use crate::tracer::Tracer;

impl Tracer<'_> {
    pub(super) fn wrapper(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step<Option<String>> {
        let line = &run.line;
        let roles: Vec<&str> = run.entry.operands.split(' ').collect();
        let (leading, command) = line.operands.split_at((roles.len() - 1).min(line.operands.len()));
        let asks_for_help = matches!(run.words, [only] if only == "--help" || only == "--version");
        match run.entry.kind {
            _ if line.has("dry") || asks_for_help => return Ok(None),
            "shell" => return self.shell(shell, run).map(|()| None),
            "foreign-shell" if !line.has("inline") && !line.operands.is_empty() => return Ok(None),
            "foreign-shell" => return self.unknown_program().map(|()| None),
            _ if line.has_unknown_flag
                || run.name == "parallel"
                || leading.iter().any(|word| word.contains(ANY_WORDS)) =>
            {
                self.unknown_program()?;
            }
            _ => {}
        }
        roles
            .iter()
            .zip(leading)
            .try_for_each(|(role, operand)| self.operand(shell, role, operand, false))?;
        match (run.entry.kind, roles[roles.len() - 1], command) {
            ("xargs", ..) => self.xargs(shell, run)?,
            // `flock FILE -c TEXT` and `su USER -c TEXT` have their option after the operand.
            (.., [.., option, text]) if option == "-c" && ["flock", "su"].contains(&run.name) => {
                self.inner_script(shell, text, Vec::new(), run.input)?;
            }
            (_, "text", _) => {}
            (_, role, _) if role == "script" || line.has("joins") => {
                self.inner_script(shell, &command.join(" "), Vec::new(), run.input)?
            }
            (kind, ..) => {
                let mut child = shell.clone();
                if line.has("elsewhere") {
                    child.view.cwd = None;
                }
                let settings = command
                    .iter()
                    .map_while(|word| word.split_once('=').or((word == "-").then_some(("", ""))));
                let settings: Vec<_> =
                    settings.take_while(|(name, _)| kind == "env" && known(name).is_some()).collect();
                settings.iter().for_each(|(name, value)| child.export(name, Some((*value).to_owned())));
                let output = self.within(shape_of(run), |tracer| {
                    tracer.program(&mut child, &command[settings.len()..], run.input)
                })?;
                shell.take_side_effects(child);
                return Ok((command.len() > settings.len()).then_some(output));
            }
        }
        Ok(None)
    }

    /// Follows a text that a program hands to `sh`, perhaps many times. `arguments` start with `$0`.
    pub(super) fn inner_script(
        &mut self,
        shell: &mut Shell,
        text: &str,
        arguments: Vec<String>,
        input: &str,
    ) -> Step {
        let child = shell.child(arguments, true);
        self.within(Shape::Repeated, |tracer| {
            tracer.isolated(shell, |tracer, _| tracer.script(child, text, input))
        })
    }

    fn shell(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step {
        let line = &run.line;
        let operands = line.operands.strip_prefix(&["-".to_owned()]).unwrap_or(&line.operands);
        // Bash expands this, and then reads the file that it names.
        if let Some(path) = shell.scalar("BASH_ENV").filter(|path| !path.is_empty()) {
            self.file(&shell.view, Access::Read, &path)?;
            self.unknown_program()?;
        }
        let (text, arguments, input): (Rc<str>, &[String], &str) = match operands.split_first() {
            Some((option, _)) if option.starts_with('+') => return self.unknown_program(),
            Some((text, arguments)) if line.has("inline") => (text.as_str().into(), arguments, run.input),
            Some((script, _)) if has_gap(script) || script == crate::files::disk::PIPE => {
                return self.unknown_program();
            }
            Some((script, _)) if !is_stream(script) && !line.has("stdin") => {
                self.file(&shell.view, Access::Read, script)?;
                // A script that this very command writes is as good as a part of it.
                let written =
                    shell.view.resolve(script, true).and_then(|path| self.written.get(&path).cloned());
                let Some(text) = written.flatten() else { return Ok(()) };
                (text, operands, run.input)
            }
            // With no script, this opens a terminal there.
            _ if self.site == Site::Remote && run.input == UNKNOWN => return Ok(()),
            _ if has_gap(run.input) => return self.unknown_program(),
            _ => (run.input.replace(OPTIONAL_LINE, "").into(), &[], UNKNOWN),
        };
        if !runs_its_text(run) || shell.has_variable_like("BASH_FUNC_") {
            self.outline.mark(Mark::Obscures);
        }
        let mut child = shell.child(arguments.to_vec(), !["bash", "zsh"].contains(&run.name));
        let inherited =
            ["BASHOPTS", "SHELLOPTS"].map(|name| child.scalar(name).unwrap_or_default()).join(":");
        let marks = ["noglob", "physical"].into_iter().filter(|mark| line.has(mark));
        for option in line.values("option").chain(marks).chain(inherited.split(':')) {
            self.set_option(&mut child, option, true)?;
        }
        self.isolated(shell, |tracer, _| tracer.script(child, &text, input))
    }

    /// Follows the command once with all items, or once for each where a mark stands for it.
    fn xargs(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step {
        let (line, input) = (&run.line, run.input.replace(OPTIONAL_LINE, ""));
        let mark = line.value("mark").map(|mark| if mark.is_empty() { "{}" } else { mark });
        let is_by_line = mark.is_some()
            || run.words.iter().any(|word| word == "-0" || word == "--null")
            || line.has("delimiter");
        let is_plain = !has_gap(&input)
            && !line.has("list")
            && line.value("delimiter").is_none_or(|delimiter| ["\n", "\\n"].contains(&delimiter))
            && (is_by_line || !input.contains(['\'', '"', '\\']));
        let items: Vec<String> = match (is_plain, is_by_line) {
            (false, _) => vec![if mark.is_some() { ANY_TEXT } else { ANY_WORDS }.into()],
            (_, true) => input.lines().map(str::to_owned).collect(),
            (_, false) => input.split_whitespace().map(str::to_owned).collect(),
        };
        let mut commands = Vec::new();
        match mark {
            _ if line.operands.is_empty() => {}
            Some(mark) => commands.extend(
                items.iter().map(|item| line.operands.iter().map(|word| word.replace(mark, item)).collect()),
            ),
            // Any of the items may come last, which is the place that `cp` and `sh -c` care about.
            None if items.len() > 1
                && ["cp", "mv", "ln", "install", "rsync", "sh", "bash", "git"]
                    .contains(&line.operands[0].as_str()) =>
            {
                commands.extend(
                    items.iter().map(|item| [&line.operands[..], std::slice::from_ref(item)].concat()),
                );
                commands.push([line.operands.clone(), items].concat());
            }
            None => commands.push([line.operands.clone(), items].concat()),
        }
        commands.iter().try_for_each(|words: &Vec<String>| self.repeated_program(shell, words))
    }
}

/// How a wrapper runs its command. Most wait for it, and end with its status.
fn shape_of(run: &Invocation<'_>) -> Shape {
    match run.name {
        _ if run.line.has("detaches") => Shape::Background,
        "setsid" => Shape::Background,
        "strace" | "ltrace" => Shape::Unchecked,
        _ => Shape::Command,
    }
}

/// Whether a shell is given its commands with `-c`, and no option that may keep it from running them.
fn runs_its_text(run: &Invocation<'_>) -> bool {
    let options = &run.words[..run.words.len().saturating_sub(run.line.operands.len())];
    let is_harmless = |word: &String| match word.strip_prefix('-') {
        Some("-" | "-login" | "-noprofile" | "-norc") | None => true,
        Some(letters) => letters.chars().all(|letter| "celouvxEOfP".contains(letter)),
    };
    run.line.has("inline") && options.iter().all(is_harmless)
}
