//! `meldc doctor`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::{Args, ValueEnum};
use ddic_engine::printable;
use meld_guard::{Event, Filter, Store};
use meld_hosts::{Found, Host, HostSettings, Installed, line};
use meld_project::{LookupSource, MANIFEST_NAME, TRUST_LIST_NAME, nearest_manifest, ruling_manifest};
use meld_runtime::Loader;
use serde::Serialize;
use serde_json::{Value, json};

use super::host::HostName;
use super::site::{Site, current_folder, missing_from_path};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print, print_json};

const EXAMPLES: &str = "\
Run it in the folder in which you start the agent. It gives each installed hook two calls, as its host would: one that
reads meld.toml, and one that writes it. Both are only judged. It reads the host's settings for anything that would
leave the hook idle, and says when the host last called. Where the rules read history, the hook must also be set for
the end of a call and for a prompt.

Exit status: 0 every hook allows the first and blocks the second, 1 one does not, is idle, or there is none.";

/// Ends each trial command, so that it does not pass for the host's own call.
const TRIAL_MARK: &str = " # meldc doctor";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Doctor {
    #[command(flatten)]
    output: FormatOption,
}

#[derive(Serialize)]
struct Report {
    host: &'static str,
    /// Whether this is the hook for every folder.
    user: bool,
    fault: Option<String>,
    last_call: Option<String>,
    notes: Vec<String>,
}

impl Report {
    fn text(&self) -> String {
        let name = if self.user { format!("{} (user)", self.host) } else { self.host.to_owned() };
        let first = match &self.fault {
            None => format!("ok: {name} may read {MANIFEST_NAME}, and may not write it"),
            Some(fault) => format!("failed: {name}: {fault}"),
        };
        let last_call = format!("  last call: {}", self.last_call.as_deref().unwrap_or("none yet"));
        let lines =
            [first, last_call].into_iter().chain(self.notes.iter().map(|note| format!("  note: {note}")));
        lines.map(|line| format!("{}\n", printable(&line))).collect()
    }
}

/// One installed hook.
struct Hook<'a> {
    host: &'static dyn Host,
    site: Site,
    settings: HostSettings,
    /// Where a session would begin.
    here: &'a Path,
}

impl Doctor {
    pub(crate) fn run(self) -> Outcome {
        let advice = "run `meldc init HOST` at the top of the project, or `meldc init HOST --user`";
        let here = current_folder()?;
        let nearest = nearest_manifest(&here);
        let mut reports = Vec::new();
        for host in HostName::value_variants().iter().map(|name| name.host()) {
            let mut projects = meld_hosts::hooked_folders(host, &here);
            if projects.is_empty() {
                // Its settings may be too damaged to show the line.
                projects.extend(nearest.as_deref().and_then(Path::parent));
            }
            let mut has_user_hook = false;
            for site in Site::of_user().ok().into_iter().chain(projects.into_iter().map(Site::of_project)) {
                let Some(settings) = site.hooked_settings(host)? else { continue };
                let report = Hook { host, site, settings, here: &here }.report(has_user_hook);
                has_user_hook |= report.user && report.fault.is_none();
                reports.push(report);
            }
        }
        match self.output.format {
            _ if reports.is_empty() && nearest.is_none() => {
                return Err(Failure::new("there is no `meld.toml` here or above").help(advice));
            }
            Format::Json => print_json(&reports)?,
            Format::Text if reports.is_empty() => {
                print(&format!("failed: no hook is installed; {advice}\n"))?
            }
            Format::Text => print(&reports.iter().map(Report::text).collect::<String>())?,
        }
        Ok(Status::yes_if(!reports.is_empty() && reports.iter().all(|report| report.fault.is_none())))
    }
}

impl Hook<'_> {
    fn command(&self) -> String {
        self.settings.command().unwrap_or_default()
    }

    fn manifest(&self) -> PathBuf {
        line::user_manifest(&self.command()).unwrap_or_else(|| ruling_manifest(&self.site.folder))
    }

    /// The user's hook, if that works, judges under the project's rules too.
    fn report(&self, has_user_hook: bool) -> Report {
        let (name, mut notes) = (self.host.name(), self.notes());
        let policy = Loader::new(&[self.manifest()], &[]).load();
        let reads_history = policy.is_ok_and(|policy| policy.bundle.reads_history());
        let mut idleness = self.idleness(reads_history);
        if has_user_hook {
            notes.extend(
                idleness.take().map(|cause| format!("only your own hook guards this project: {cause}")),
            );
        }
        let fault = idleness.or_else(|| self.examine().err()).or_else(|| {
            // Without these events no call is ever known to have succeeded.
            let missing = self.settings.events_without(&self.command()).join(", ");
            let again = format!("run `meldc init {name}{}` again", self.site.flag());
            (reads_history && !missing.is_empty())
                .then(|| format!("the rules read history, but the hook is not set for {missing}; {again}"))
        });
        Report { host: name, user: self.site.is_users, fault, last_call: self.last_call(), notes }
    }

    fn idleness(&self, reads_history: bool) -> Option<String> {
        let Hook { host, site, settings, here } = self;
        if !site.is_users && site.folder != *here && !host.reads_settings_above() && !site.is_home(*host) {
            let (name, top) = (host.name(), site.folder.display());
            return Some(format!(
                "started in this folder, it does not load the project's hook; start it in `{top}`, or run `meldc init {name} --user`"
            ));
        }
        let mut events = settings.events();
        events.truncate(if reads_history { events.len() } else { 1 });
        let hook = Installed { settings, is_users: site.is_users, folder: here, events: &events };
        host.idleness(&hook).unwrap_or_else(|error| Some(error.to_string()))
    }

    fn notes(&self) -> Vec<String> {
        let (mut notes, manifest) = (Vec::new(), self.manifest());
        if line::is_fixed(self.host, &self.command()) && !self.site.is_home(self.host) {
            notes.push(
                "the line has absolute paths, and fails in a clone; run `meldc init --update`".to_owned(),
            );
        }
        if !self.site.is_users && manifest != self.site.manifest() {
            notes.push(format!("this is a worktree, under the rules of `{}`", manifest.display()));
        }
        let found = Found::around(self.host, self.here, Some(&manifest)).ok().filter(|_| self.site.is_users);
        for (project, standing) in found.into_iter().flat_map(|found| found.layers) {
            let Some(folder) = standing.confined_to else { continue };
            let Ok(meld_project::Rules::Sources(rules)) = meld_project::load(&[project]) else { continue };
            if rules.lookups.iter().any(|lookup| matches!(lookup.source, LookupSource::Url(_))) {
                let (folder, list) = (folder.display(), manifest.with_file_name(TRUST_LIST_NAME));
                notes.push(format!(
                    "lookups by URL are off until `{}` has the line `{folder}`",
                    list.display()
                ));
            }
        }
        notes
    }

    /// The time of the last call that was no trial.
    fn last_call(&self) -> Option<String> {
        let mut store = Store::new(meld_project::store_folder(&[self.manifest()]).ok()?);
        let mut filter = Filter::default();
        (filter.agent, filter.event) = (Some(self.host.name().to_owned()), Some(Event::Call));
        store.exists().ok()?.then_some(())?;
        loop {
            let page = store.search(&filter).ok()?;
            let is_trial = |request: &str| request.contains(&format!("{TRIAL_MARK}\""));
            let mut calls =
                page.records.iter().filter(|it| !it.request.as_ref().is_some_and(|it| is_trial(it.get())));
            if let Some(call) = calls.next() {
                return Some(call.time.to_string());
            }
            filter.before = Some(page.next?);
        }
    }

    fn examine(&self) -> Result<(), String> {
        if let Some(fault) = missing_from_path().filter(|_| self.command().starts_with("meldc ")) {
            return Err(fault);
        }
        let manifest = if self.site.is_users { self.manifest() } else { self.site.manifest() };
        let path = manifest.strip_prefix(self.here).unwrap_or(&manifest).to_string_lossy();
        let path = format!("'{}'", path.replace('\'', r"'\''"));
        if let Some(reason) = self.refusal(&format!("cat {path}"))? {
            return Err(format!("a harmless call is blocked: {}", reason.replace('\n', " ")));
        }
        self.refusal(&format!("echo >> {path}"))?.map(drop).ok_or_else(|| {
            format!("the agent may write {MANIFEST_NAME}; is the guard in shadow mode, or a rule gone?")
        })
    }

    /// Why the hook denies a shell command, if it does.
    fn refusal(&self, shell_text: &str) -> Result<Option<String>, String> {
        let (host, shell_text) = (self.host, format!("{shell_text}{TRIAL_MARK}"));
        let call = json!({ "hook_event_name": host.event(), "tool_name": host.shell_tool(), "tool_input": { "command": shell_text }, "cwd": self.here });
        let mut hook = Command::new("/bin/sh");
        hook.args(["-c", &self.command()]).current_dir(self.here);
        hook.envs(host.project_variable().map(|name| (name, self.here)));
        hook.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let output = hook.spawn().and_then(|mut child| {
            // A hook that ends without reading has its own story to tell.
            child
                .stdin
                .take()
                .into_iter()
                .for_each(|mut input| _ = input.write_all(call.to_string().as_bytes()));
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
        Ok(host.reason_in(&answer).map(str::to_owned))
    }
}
