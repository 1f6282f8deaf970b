//! `meldc init`.

use std::path::Path;

use clap::Args;
use meld_hosts::HostSettings;
use meld_project::{MANIFEST_NAME, write_atomically};

use super::host::HostName;
use super::starter;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print, print_json};

const EXAMPLES: &str = "\
Run it at the top of your project. It writes meld.toml, starter rules and their settings, unless there is a meld.toml
already, and adds a hook to the agent's settings for this project: before and after each tool, and for each prompt.
Run it again after moving the project or meldc.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Init {
    /// The coding agent
    host: HostName,
    #[command(flatten)]
    output: FormatOption,
}

impl Init {
    pub(crate) fn run(self) -> Outcome {
        let project = Path::new(".").canonicalize().map_err(Failure::cannot("read", Path::new(".")))?;
        let program = std::env::current_exe().map_err(Failure::cannot("find", Path::new("meldc")))?;
        let (host, manifest) = (self.host.host(), project.join(MANIFEST_NAME));
        let settings = HostSettings::read(host, &project)?;
        let command = settings.command_for(&program, &manifest)?;
        let is_installed = settings.events_without(&command).is_empty();
        let new_settings = (!is_installed).then(|| settings.with_command(&command)).transpose()?;

        let is_absent = |name: &str| project.join(name).symlink_metadata().is_err();
        let mut files: Vec<(&str, &str)> = starter::FILES.to_vec();
        files.retain(|(name, _)| is_absent(MANIFEST_NAME) && is_absent(name));
        files.extend(new_settings.as_deref().map(|text| (host.settings_file(), text)));
        for (name, text) in &files {
            let path = project.join(name);
            let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
            folder
                .and_then(|()| write_atomically(&path, text.as_bytes()))
                .map_err(Failure::cannot("write", &path))?;
        }

        let written: Vec<&str> = files.iter().map(|&(name, _)| name).collect();
        let next = if written.is_empty() {
            "nothing to do: the hook is installed".to_owned()
        } else {
            format!("{}, and check with `meldc doctor`", host.activation())
        };
        match self.output.format {
            Format::Json => print_json([serde_json::json!({ "written": written, "command": command })])?,
            Format::Text => print(&format!(
                "{}{next}\n",
                written.iter().map(|name| format!("wrote `{name}`\n")).collect::<String>()
            ))?,
        }
        Ok(Status::Yes)
    }
}
