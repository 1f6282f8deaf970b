//! Runs the rule bases in `corpus/`, the sound ones and the broken ones.

mod broken;
mod codes;
mod plans;
mod sound;

use std::fs;
use std::path::{Path, PathBuf};

use meld_compile::Compiled;
use meld_project::{Project, Rules, load};
use meld_syntax::{Diagnostic, Sources};

/// A path from the root of the repository.
fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in a workspace").join(path)
}

/// What a folder holds, in order.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).expect("the folder can be listed");
    let mut paths: Vec<PathBuf> = listing.map(|entry| entry.expect("an entry").path()).collect();
    paths.sort();
    paths
}

fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).expect("a name in UTF-8")
}

fn project(path: &Path) -> Project {
    let project = match load(&[path.to_owned()]).expect("the rules load") {
        Rules::Sources(project) => Some(project),
        Rules::Bundle(_) => None,
    };
    project.expect("sources, not a bundle")
}

/// The compiler's diagnostics, and then each `expect` form that fails.
fn faults(compiled: &Compiled) -> Vec<Diagnostic> {
    let failures = compiled.expectations.iter().filter_map(|test| test.failure(compiled.bundle.as_ref()?));
    compiled.diagnostics.iter().cloned().chain(failures).collect()
}

fn rendered(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    diagnostics.iter().map(|diagnostic| diagnostic.render(sources, false)).collect()
}
