//! Which rule base each open file belongs to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use meld_compile::{Layer, RuleFile};
use meld_project::{LoadError, MANIFEST_NAME, Project, Rules, load_with, nearest_manifest};
use meld_syntax::{Diagnostic, Span};

use crate::analysis::Analysis;
use crate::document::{Document, Documents};
use crate::position::Encoding;

/// The open files, and what is known of their rule bases.
#[derive(Default)]
pub(crate) struct Workspace {
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) documents: Documents,
    pub(crate) encoding: Encoding,
    /// In order: a file that two of them hold is looked up in the first.
    pub(crate) analyses: Vec<Analysis>,
}

impl Workspace {
    /// Reads and checks every rule base that has an open file.
    pub(crate) fn analyse(&mut self) {
        self.analyses.clear();
        let mut by_root: BTreeMap<PathBuf, Result<Analysis, LoadError>> = BTreeMap::new();
        let mut alone = Vec::new();
        for (uri, document) in &self.documents {
            let root = document.path.as_deref().and_then(|path| self.root_of(path, document.is_rules));
            let has_manifest = root.as_ref().is_some_and(|root| root.ends_with(MANIFEST_NAME));
            let fault = match root
                .map(|root| &*by_root.entry(root).or_insert_with_key(|root| self.load(root)))
            {
                Some(Ok(analysis)) if analysis.holds(uri, document.is_rules) => continue,
                Some(Ok(_)) if has_manifest => Some(("no layer of `meld.toml` lists it".to_owned(), None)),
                Some(Err(LoadError::NestedManifest(_))) | Some(Ok(_)) | None => None,
                Some(Err(error)) => Some((error.to_string(), error.help())),
            };
            if document.is_rules {
                alone.push(self.alone(uri, document, fault));
            }
        }
        // The deeper root is the nearer one.
        self.analyses = alone.into_iter().chain(by_root.into_values().rev().flatten()).collect();
    }

    fn root_of(&self, path: &Path, is_rules: bool) -> Option<PathBuf> {
        if path.ends_with(MANIFEST_NAME) {
            return Some(path.to_owned());
        }
        let holding = self.folders.iter().filter(|folder| is_rules && path.starts_with(folder));
        nearest_manifest(path).or_else(|| holding.max().cloned())
    }

    fn load(&self, root: &Path) -> Result<Analysis, LoadError> {
        let open = self.documents.values();
        let unsaved = open.filter_map(|document| Some((document.path.as_deref()?, document.text.as_str())));
        match load_with(&[root.to_owned()], unsaved)? {
            Rules::Sources(project) => Ok(Analysis::new(project, None, &self.documents, self.encoding)),
            Rules::Bundle(_) => Err(LoadError::NoRules(root.to_owned())),
        }
    }

    /// A file as a rule base of its own, with the `fault` that kept it out of a larger one.
    fn alone(&self, uri: &str, document: &Document, fault: Option<(String, Option<&str>)>) -> Analysis {
        // Only the loader finds the style profiles that a saved file names.
        let mut loaded = document.path.iter().filter_map(|path| {
            match load_with(std::slice::from_ref(path), [(path.as_path(), document.text.as_str())]) {
                Ok(Rules::Sources(project)) if project.manifest.is_none() => Some(project),
                _ => None,
            }
        });
        let mut project = loaded.next().unwrap_or_else(|| {
            let mut project = Project::default();
            let file = project.rule_base.sources.add(uri, document.text.as_str());
            let files = vec![RuleFile { file, name: uri.to_owned() }];
            project.rule_base.layers.push(Layer { name: String::new(), files });
            project
        });
        if let Some(((cause, help), (file, _))) = fault.zip(project.rule_base.sources.iter().next()) {
            let message = format!("this file is checked alone, because {cause}");
            let mut warning = Diagnostic::warning("checked-alone", Span::new(file, 0, 0), message);
            warning.help = help.map(str::to_owned);
            project.diagnostics.push(warning);
        }
        Analysis::new(project, Some(uri), &self.documents, self.encoding)
    }
}
