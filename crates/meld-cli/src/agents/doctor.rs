//! `meldc doctor`.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use clap::{Args, ValueEnum};
use ddic_engine::printable;
use meld_hosts::{Host, HostSettings};
use meld_project::{MANIFEST_NAME, nearest_manifest};
use meld_runtime::Loader;
use serde_json::{Value, json};

use super::host::HostName;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print, print_json};

const EXAMPLES: &str = "\
It gives each installed hook two calls, as its host would: one that reads meld.toml, and one that writes it.
Both are only judged. It cannot tell whether the host has loaded the hook. Where the rules read history, the hook must
also be set for the end of a call and for a prompt.

Exit status: 0 every hook allows the first and blocks the second, 1 one does not or there is none.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Doctor {
    #[command(flatten)]
    output: FormatOption,
}

impl Doctor {
    pub(crate) fn run(self) -> Outcome {
        let advice = "run `meldc init claude`, `codex` or `gemini` at the top of the project";
        let manifest = nearest_manifest(Path::new("."))
            .ok_or_else(|| Failure::new("there is no `meld.toml` here or above").help(advice))?;
        let project = manifest.parent().unwrap_or(&manifest);
        let mut results: Vec<(&dyn Host, Option<String>)> = Vec::new();
        for host in HostName::value_variants().iter().map(|name| name.host()) {
            let settings = HostSettings::read(host, project)?;
            let Some(command) = settings.command() else { continue };
            let turned_off =
                settings.turns_hooks_off().then(|| format!("`{}` turns all hooks off", host.settings_file()));
            let fault = turned_off.or_else(|| examine(host, &command, project).err());
            results.push((host, fault.or_else(|| missing_events(host, &settings, &command, &manifest))));
        }
        let line = |(host, fault): &(&dyn Host, Option<String>)| match fault {
            None => format!("ok: {} may read {MANIFEST_NAME}, and may not write it\n", host.name()),
            Some(fault) => format!("failed: {}: {}\n", host.name(), printable(fault)),
        };
        match self.output.format {
            Format::Json => print_json(
                results.iter().map(|(host, fault)| json!({ "host": host.name(), "fault": fault })),
            )?,
            Format::Text if results.is_empty() => {
                print(&format!("failed: no hook is installed; {advice}\n"))?
            }
            Format::Text => print(&results.iter().map(line).collect::<String>())?,
        }
        Ok(Status::yes_if(!results.is_empty() && results.iter().all(|(_, fault)| fault.is_none())))
    }
}

/// Without these events no call is ever known to have succeeded.
fn missing_events(
    host: &dyn Host,
    settings: &HostSettings,
    command: &str,
    manifest: &Path,
) -> Option<String> {
    let missing = settings.events_without(command);
    let reads_history = || {
        let policy = Loader::new(&[manifest.to_owned()], &[]).load();
        policy.is_ok_and(|policy| policy.bundle.reads_history())
    };
    (!missing.is_empty() && reads_history()).then(|| {
        let (missing, name) = (missing.join(", "), host.name());
        format!(
            "the rules read history, but the hook is not set for {missing}; run `meldc init {name}` again"
        )
    })
}

fn examine(host: &dyn Host, command: &str, project: &Path) -> Result<(), String> {
    if let Some(reason) = refusal(host, command, project, &format!("cat {MANIFEST_NAME}"))? {
        return Err(format!("a harmless call is blocked: {}", reason.replace('\n', " ")));
    }
    let refused = refusal(host, command, project, &format!("echo >> {MANIFEST_NAME}"))?;
    refused.map(drop).ok_or_else(|| {
        format!("the agent may write {MANIFEST_NAME}; is the guard in shadow mode, or a rule gone?")
    })
}

/// Why the hook denies a shell command, if it does.
fn refusal(
    host: &dyn Host,
    command: &str,
    project: &Path,
    shell_text: &str,
) -> Result<Option<String>, String> {
    let call = json!({ "hook_event_name": host.event(), "tool_name": host.shell_tool(), "tool_input": { "command": shell_text }, "cwd": project });
    let mut hook = Command::new("sh");
    hook.args(["-c", command])
        .current_dir(project)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let output = hook.spawn().and_then(|mut child| {
        // A hook that ends without reading has its own story to tell.
        child.stdin.take().into_iter().for_each(|mut input| _ = input.write_all(call.to_string().as_bytes()));
        child.wait_with_output()
    });
    let output = output.map_err(|error| format!("cannot run `sh`: {error}"))?;
    if !output.status.success() {
        return Err(format!(
            "the hook fails, and so blocks every call: {}",
            String::from_utf8_lossy(&output.stderr).trim().replace('\n', " ")
        ));
    }
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let reason = answer.get("reason").unwrap_or(&answer["hookSpecificOutput"]["permissionDecisionReason"]);
    Ok(reason.as_str().map(str::to_owned))
}
