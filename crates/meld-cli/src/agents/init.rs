//! `meldc init`.

use clap::Args;
use ddic_engine::printable;
use meld_hosts::Host;
use serde_json::json;

use super::host::HostName;
use super::site::{Edit, Site, current_folder, missing_from_path};
use super::{import, starter, update};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print, print_error, print_json};

const EXAMPLES: &str = "\
Examples:
  meldc init claude
  meldc init claude --user
  meldc init claude --import
  meldc init --update --dry-run

Run it at the top of your project. It writes meld.toml, starter rules and their settings, unless there is a meld.toml
already, and adds a hook to the agent's settings for this project: before and after each tool, and for each prompt.
Commit all of that. The hook needs meldc on the PATH.

Exit status: 0 done, 1 `--update` or `--import` has left something for you to do.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Init {
    /// The coding agent
    #[arg(required_unless_present = "update")]
    host: Option<HostName>,
    /// Guard every folder, with rules of your own in ~/.config/meld
    #[arg(long)]
    user: bool,
    /// Bring in what is new in the starter rules and the hooks, and keep your edits
    #[arg(long, conflicts_with = "import")]
    update: bool,
    /// Also write the agent's own deny list as rules
    #[arg(long)]
    import: bool,
    /// Show what `--update` would change, and change nothing
    #[arg(long, requires = "update")]
    dry_run: bool,
    #[command(flatten)]
    output: FormatOption,
}

impl Init {
    pub(crate) fn run(self) -> Outcome {
        match self.host.map(HostName::host) {
            Some(host) if !self.update => self.install(host),
            host => update::run(&Site::existing(self.user)?, host, self.dry_run, self.output.format),
        }
    }

    fn site(&self, host: &'static dyn Host) -> Result<Site, Failure> {
        if self.user {
            return Site::of_user();
        }
        let site = Site::of_project(&current_folder()?);
        if site.settings(host)?.command().is_some_and(|line| meld_hosts::line::user_manifest(&line).is_some())
        {
            return Err(Failure::new(
                "this folder's settings are your own, and hold the hook for every folder",
            )
            .help("run this at the top of a project"));
        }
        Ok(site)
    }

    fn install(&self, host: &'static dyn Host) -> Outcome {
        let site = self.site(host)?;
        let (command, hook) = site.hook(host)?;
        let mut edits = Vec::new();
        if site.manifest().symlink_metadata().is_err() {
            let files = starter::FILES
                .iter()
                .map(|(name, text)| Edit { path: site.folder.join(name), text: (*text).to_owned() });
            edits.extend(files.filter(|edit| edit.path.symlink_metadata().is_err()));
        }
        edits.extend(hook);
        edits.iter().try_for_each(Edit::apply)?;

        let mut lines = Vec::new();
        let is_new = !edits.is_empty();
        let (list, mut unconverted) = (import::DenyList::read(&site, host)?, Vec::new());
        if self.import {
            edits.extend(list.write()?);
            unconverted = list.unconverted;
            lines.extend(unconverted.iter().map(|(entry, why)| format!("not converted: `{entry}`: {why}")));
            lines.extend(
                list.is_empty.then(|| format!("{} has no deny list here that MELD can read", host.name())),
            );
        } else {
            lines.extend(list.offer());
        }
        if is_new {
            lines.push(format!("{}, and check with `meldc doctor`", host.activation()));
        } else if edits.is_empty() {
            lines.push("nothing to do: the hook is installed".to_owned());
        }

        let written: Vec<String> = edits.iter().map(|edit| site.name(&edit.path)).collect();
        if let Some(fault) = missing_from_path().filter(|_| command.starts_with("meldc ")) {
            print_error(&format!("warning: {}\n", printable(&fault)));
        }
        if self.output.format == Format::Json {
            let entries: Vec<_> =
                unconverted.iter().map(|(entry, why)| json!({ "entry": entry, "reason": why })).collect();
            print_json([json!({ "written": written, "command": command, "not_converted": entries })])?;
        } else {
            let lines = written.iter().map(|name| format!("wrote `{name}`")).chain(lines);
            print(&lines.map(|line| format!("{}\n", printable(&line))).collect::<String>())?;
        }
        Ok(Status::yes_if(unconverted.is_empty()))
    }
}
