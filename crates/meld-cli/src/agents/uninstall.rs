//! `meldc uninstall`.

use clap::{Args, ValueEnum};
use serde_json::json;

use super::host::HostName;
use super::site::{Edit, Site};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print, print_json};

const EXAMPLES: &str = "\
It takes MELD's own lines out of the agents' settings, and removes a file that holds nothing else. The rules and the
store stay, so `meldc init` brings all back.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Uninstall {
    /// The coding agent [default: all]
    host: Option<HostName>,
    /// Remove the hook that guards every folder, and not this project's
    #[arg(long)]
    user: bool,
    #[command(flatten)]
    output: FormatOption,
}

impl Uninstall {
    pub(crate) fn run(self) -> Outcome {
        let site = Site::existing(self.user)?;
        let names = HostName::value_variants().iter().filter(|name| self.host.is_none_or(|it| it == **name));
        // All files are read first, so that one that cannot be read leaves the others as they are.
        let mut edits = Vec::new();
        for host in names.map(|name| name.host()).filter(|host| site.settings_path(*host).is_some()) {
            let settings = site.settings(host)?;
            let is_users =
                settings.command().is_some_and(|line| meld_hosts::line::user_manifest(&line).is_some());
            if site.is_users || !is_users {
                let path = settings.path().to_owned();
                edits.extend(settings.without_hook().map(|text| Edit { path, text }));
            }
        }
        for Edit { path, text } in &edits {
            match text.as_str() {
                "" if !path.is_symlink() => {
                    std::fs::remove_file(path).map_err(Failure::cannot("remove", path))?
                }
                "" => Edit { path: path.clone(), text: "{}\n".to_owned() }.apply()?,
                _ => Edit { path: path.clone(), text: text.clone() }.apply()?,
            }
        }

        let changed: Vec<String> = edits.iter().map(|edit| site.name(&edit.path)).collect();
        match self.output.format {
            Format::Json => print_json([json!({ "changed": changed })])?,
            Format::Text if changed.is_empty() => print("nothing to do: no hook is installed\n")?,
            Format::Text => {
                let lines: String =
                    changed.iter().map(|name| format!("removed the hook from `{name}`\n")).collect();
                print(&format!("{lines}the rules and the store are kept\n"))?;
            }
        }
        Ok(Status::Yes)
    }
}
