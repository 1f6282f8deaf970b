//! The files in which a host has its agent keep plans and memories.

use std::cell::OnceCell;
use std::path::Path;

use ddic_engine::{Bundle, Decision, Request};

use crate::hosts::Host;

/// What such a file is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OwnFile {
    /// A plan, which plan mode may write.
    Plan,
    /// Notes for later sessions.
    Memory,
}

/// Tells those files from all others.
pub(crate) struct OwnFiles<'a> {
    host: &'a dyn Host,
    /// The real path of the host's folder. Most calls name no Markdown file, and do not need it.
    top: OnceCell<Option<String>>,
    /// The real path of a folder for plans in the project.
    project_plans: Option<String>,
}

impl<'a> OwnFiles<'a> {
    /// `project` is a real path.
    pub(crate) fn new(host: &'a dyn Host, mode: &str, (project, rules): (&str, &Bundle)) -> OwnFiles<'a> {
        // In any mode, or the agent could widen plan mode from another.
        let is_protected = |file: &Path| {
            let path = file.strip_prefix(project).unwrap_or(file).to_string_lossy();
            let write = Request::new(host.name(), "write").arg(&*path).context("mode", "default");
            rules.evaluate(&write).without_required_context().verdict().decision() == Decision::Forbidden
        };
        let named = (mode == "plan").then(|| host.project_plans(Path::new(project), &is_protected)).flatten();
        let is_below_top = |folder: &String| folder != project && Path::new(folder).starts_with(project);
        let project_plans = named.as_deref().and_then(real_path).filter(is_below_top);
        OwnFiles { host, top: OnceCell::new(), project_plans }
    }

    /// By a real path.
    pub(crate) fn kind_of(&self, path: &str) -> Option<OwnFile> {
        let (folder, _) = path.strip_suffix(".md")?.rsplit_once('/')?;
        if self.project_plans.as_deref() == Some(folder) {
            return Some(OwnFile::Plan);
        }
        let top = self.top.get_or_init(|| real_path(&self.host.data_folder()?)).as_deref()?;
        let parts: Vec<&str> = folder.strip_prefix(top)?.strip_prefix('/')?.split('/').collect();
        self.host.own_files_in(&parts)
    }
}

/// The host may not have made the folder yet.
fn real_path(folder: &Path) -> Option<String> {
    let real = folder
        .ancestors()
        .find_map(|above| Some(above.canonicalize().ok()?.join(folder.strip_prefix(above).ok()?)));
    Some(real?.to_str()?.trim_end_matches('/').to_owned())
}
