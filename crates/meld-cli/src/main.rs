//! `meldc`, the command line of MELD. It does the I/O; what rules mean is the engine's business.

mod agents;
mod analysis;
mod commands;
mod completions;
mod guard;
mod input;
mod log;
mod outcome;
mod output;
mod rules;
mod service;

use std::panic;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::outcome::{Failure, Outcome, Status};

const EXAMPLES: &str = "\
Examples:
  meldc check rules/
  meldc test rules/
  meldc decide -r rules/ ada '(readRecord patientFile)'
  meldc build rules/ -o rules.meldb

RULES is a .meld file, a folder of them, a meld.toml or a .meldb bundle.
Left out, it is the nearest meld.toml.

Exit status: 0 yes, 1 no, 2 the command could not do its job, 3 undecidable.";

/// Decides what an AI agent may do, from rules written in MELD
#[derive(Parser)]
#[command(name = "meldc", bin_name = "meldc", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Core(commands::Command),
    #[command(flatten)]
    Analysis(analysis::Command),
    #[command(flatten)]
    Agents(agents::Command),
    #[command(flatten)]
    Guard(guard::Command),
    #[command(flatten)]
    Service(service::Command),
    /// Write a script that completes these commands in a shell
    Completions(completions::Completions),
}

fn main() -> ExitCode {
    panic::set_hook(Box::new(|panic| Failure::new(format!("internal fault: {panic}")).report()));
    // A panic's own status, 101, is one that some callers take for leave to go on.
    let status = match panic::catch_unwind(run) {
        Ok(Ok(status)) => status,
        Ok(Err(failure)) => {
            failure.report();
            Status::Failed
        }
        Err(_) => Status::Failed,
    };
    ExitCode::from(status as u8)
}

fn run() -> Outcome {
    match Arguments::try_parse().map(|arguments| arguments.command) {
        Ok(Command::Core(command)) => command.run(),
        Ok(Command::Analysis(command)) => command.run(),
        Ok(Command::Agents(command)) => command.run(),
        Ok(Command::Guard(command)) => command.run(),
        Ok(Command::Service(command)) => command.run(),
        Ok(Command::Completions(command)) => command.run(Arguments::command()),
        Err(usage) => show_usage(&usage),
    }
}

/// Shows help, the version or a usage error. An error quotes the arguments, which may hold anything.
fn show_usage(usage: &clap::Error) -> Outcome {
    let text = output::printable_lines(&usage.to_string());
    if usage.use_stderr() {
        output::print_error(&text);
        return Ok(Status::Failed);
    }
    output::print(&text)?;
    Ok(Status::Yes)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    /// Each command that has no others under it, with its whole name.
    fn leaves(command: &clap::Command, name: String) -> Vec<(String, &clap::Command)> {
        let inner = command.get_subcommands().filter(|inner| inner.get_name() != "help");
        let found: Vec<_> =
            inner.flat_map(|inner| leaves(inner, format!("{name} {}", inner.get_name()))).collect();
        if found.is_empty() { vec![(name, command)] } else { found }
    }

    #[test]
    fn the_commands_are_consistent_and_in_the_manual() {
        let mut program = Arguments::command();
        program.build();
        let manual =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/commands.md")).unwrap();
        let (mut spellings, mut without_json) = (BTreeMap::new(), Vec::new());
        for (name, command) in leaves(&program, String::new()) {
            let top = name.split_whitespace().next().unwrap();
            assert!(manual.contains(&format!("| [`{top}")), "the manual lacks `{top}`");
            for argument in command.get_arguments() {
                assert!(argument.get_help().is_some(), "`{argument}` of `{name}` has no help");
                let Some(long) = argument.get_long() else { continue };
                let spelling = (argument.get_short(), argument.get_value_names());
                assert_eq!(*spellings.entry(long).or_insert(spelling), spelling, "`--{long}` of `{name}`");
            }
            if !command.get_arguments().any(|argument| argument.get_long() == Some("format")) {
                without_json.push(name.trim().to_owned());
            }
        }
        // These speak a protocol of their own.
        let hooks = meld_hosts::HOSTS.map(|host| format!("hook {}", host.name()));
        without_json.retain(|name| !hooks.contains(name));
        assert_eq!(without_json, ["lsp", "mcp", "completions"]);
    }
}
