//! Tests of reading rules from scratch folders.

mod checks;
mod compile;
mod manifest;
mod paths;
#[cfg(unix)]
mod special;
mod write;

use std::fs;
use std::path::PathBuf;

use meld_project::{LoadError, Project, Rules, load};
use tempfile::TempDir;

const RULE: &str = "(genls nurse staff)";
const TWO_LAYERS: &str =
    "[[layer]]\nname = \"organisation\"\nrules = [\"org\"]\n[[layer]]\nname = \"team\"\nrules = [\"team\"]\n";

struct Scratch(TempDir);

impl Scratch {
    /// A folder with a small rule file at each of `paths`.
    fn with(paths: &[&str]) -> Scratch {
        let scratch = Scratch(TempDir::new().expect("a temporary folder"));
        for path in paths {
            scratch.write(path, RULE);
        }
        scratch
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().expect("a parent")).expect("folders are made");
        fs::write(path, content).expect("the file is written");
    }

    fn load(&self, paths: &[&str]) -> Result<Rules, LoadError> {
        load(&paths.iter().map(|path| self.path(path)).collect::<Vec<_>>())
    }

    fn project(&self, paths: &[&str]) -> Project {
        sources(self.load(paths))
    }

    /// The error's message, with paths from the scratch folder.
    fn refusal(&self, paths: &[&str]) -> String {
        self.shortened(&self.load(paths).expect_err("the paths are refused").to_string())
    }

    fn shortened(&self, text: &str) -> String {
        text.replace(&*self.path("").to_string_lossy(), "")
    }
}

fn sources(rules: Result<Rules, LoadError>) -> Project {
    let project = match rules.expect("the rules load") {
        Rules::Sources(project) => Some(project),
        Rules::Bundle(_) => None,
    };
    project.expect("sources, not a bundle")
}

/// Each file's name, after its layer's if that has one.
fn names(project: &Project) -> Vec<String> {
    let mut names = Vec::new();
    for layer in &project.rule_base.layers {
        let prefix = if layer.name.is_empty() { String::new() } else { format!("{}: ", layer.name) };
        names.extend(layer.files.iter().map(|file| format!("{prefix}{}", file.name)));
    }
    names
}

fn codes(project: &Project) -> Vec<&'static str> {
    project.diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}
