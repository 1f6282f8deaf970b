//! `meldc init --import`: a host's own deny list as a rule file.

use std::path::PathBuf;

use ddic_engine::printable;
use meld_hosts::{Host, Origin};
use meld_project::Rules;

use super::site::{Edit, Site, read_if_there};
use crate::outcome::Failure;
use crate::output::counted;

const HEADER: &str = "; Written by `meldc init --import`. Edit it freely: another import only adds entries that it does not name.\n";

/// What is not imported yet.
pub(super) struct DenyList<'a> {
    site: &'a Site,
    host: &'static dyn Host,
    /// The rule file, and what it holds.
    file: (PathBuf, String),
    /// For each new entry, a comment that names it and its norms.
    blocks: Vec<String>,
    /// Entries, and why they have no norm.
    pub(super) unconverted: Vec<(String, &'static str)>,
    pub(super) is_empty: bool,
}

fn compiles(text: &str) -> bool {
    let mut base = meld_compile::RuleBase::default();
    let declared = format!("(actionParameter run program Program)\n(actionParameter run args List)\n{text}");
    let file = meld_compile::RuleFile {
        file: base.sources.add("import.meld", declared),
        name: "import.meld".into(),
    };
    base.layers.push(meld_compile::Layer { name: String::new(), files: vec![file] });
    meld_project::Project::from(base).bundle().is_ok()
}

impl<'a> DenyList<'a> {
    pub(super) fn read(site: &'a Site, host: &'static dyn Host) -> Result<DenyList<'a>, Failure> {
        let (settings, home) =
            (site.settings(host)?, std::env::home_dir().and_then(|it| it.canonicalize().ok()));
        let project = Some(&*site.folder).filter(|_| !site.is_users);
        let base = project.or(settings.path().parent()).unwrap_or(&site.folder);
        let entries = host.deny_list(&settings.value(), &Origin { base, project, home: home.as_deref() });

        let path = site.folder.join(format!("rules/imported-{}.meld", host.name()));
        let text = read_if_there(&path)?.unwrap_or_else(|| HEADER.to_owned());
        let (mut blocks, mut unconverted, is_empty) = (Vec::<String>::new(), Vec::new(), entries.is_empty());
        for (entry, converted) in entries {
            let comment = format!("; {}", printable(&entry));
            if text.lines().chain(blocks.iter().flat_map(|block| block.lines())).any(|line| line == comment) {
                continue;
            }
            let ban = |target: &String| {
                format!(
                    "(forbiddenToDo * {target}\n  :because \"The user's deny list for {} has this.\")\n",
                    host.name()
                )
            };
            match converted.map(|targets| targets.iter().map(ban).collect::<String>()) {
                _ if printable(&entry) != entry => unconverted.push((entry, "it has a control character")),
                Ok(norms) if compiles(&norms) => blocks.push(format!("\n{comment}\n{norms}")),
                Ok(_) => unconverted.push((entry, "MELD does not take its pattern")),
                Err(why) => unconverted.push((entry, why)),
            }
        }
        Ok(DenyList { site, host, file: (path, text), blocks, unconverted, is_empty })
    }

    pub(super) fn offer(&self) -> Option<String> {
        let (name, flag, count) =
            (self.host.name(), self.site.flag(), counted(self.blocks.len(), "prohibition"));
        (!self.blocks.is_empty()).then(|| {
            format!("the deny list of {name} has {count} that MELD can hold for every tool: `meldc init {name}{flag} --import`")
        })
    }

    /// Writes the file, if there is anything new and the rules compile with it.
    pub(super) fn write(&self) -> Result<Option<Edit>, Failure> {
        if self.blocks.is_empty() {
            return Ok(None);
        }
        let edit =
            Edit { path: self.file.0.clone(), text: format!("{}{}", self.file.1, self.blocks.concat()) };
        let name = self.site.name(&edit.path);
        match meld_project::load_with(&[self.site.manifest()], [(&*edit.path, &*edit.text)])? {
            Rules::Sources(project) if project.file_of(&edit.path).is_some() => {
                project
                    .bundle()
                    .map_err(|error| Failure::new(format!("nothing was imported, since {error}")))?;
            }
            _ => {
                return Err(Failure::new(format!("nothing was imported, since `{name}` would not be read"))
                    .help("make the folder `rules`, and list it in a layer of `meld.toml`"));
            }
        }
        edit.apply().map(|()| Some(edit))
    }
}
