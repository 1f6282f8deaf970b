//! The `RULES` of a command line, and the way from them to a bundle.
//!
//! The argument groups have plain comments, since clap would take a doc comment for a command's help.

use std::path::PathBuf;

use clap::Args;
use ddic_engine::Bundle;
use meld_compile::Compiled;
use meld_project::{Inputs, Project, Rules};
use meld_runtime::Policy;

use crate::outcome::Failure;
use crate::output::{Format, print_diagnostics_aside, tally};

// `RULES…` and `--trust`.
#[derive(Args, Clone, Debug)]
pub(crate) struct RulesArguments {
    /// Rule files and folders, a meld.toml or a bundle [default: the nearest meld.toml]
    #[arg(value_name = "RULES")]
    pub(crate) paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) trust: Trust,
}

impl RulesArguments {
    pub(crate) fn load(&self) -> Result<Rules, Failure> {
        self.trust.load(&self.paths)
    }
}

// `-r RULES` and `--trust`.
#[derive(Args, Clone, Debug)]
pub(crate) struct RulesOption {
    /// A rule file or folder (repeatable), a meld.toml or a bundle [default: the nearest meld.toml]
    #[arg(short = 'r', long = "rules", value_name = "RULES")]
    pub(crate) paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) trust: Trust,
}

impl RulesOption {
    /// The rules as a guard would have them, for a command that records nothing.
    pub(crate) fn policy(&self, format: Format) -> Result<Policy, Failure> {
        let rules = self.load()?;
        let inputs = Inputs::of(&rules, self.paths.iter().chain(&self.trust.keys));
        let mut policy = match rules {
            Rules::Bundle(bundle) => Policy::new(bundle, None),
            Rules::Sources(project) => {
                Policy::new(require_bundle(&project, &mut project.compile(), format)?, Some(&project))
            }
        };
        policy.inputs = inputs;
        Ok(policy)
    }

    pub(crate) fn load(&self) -> Result<Rules, Failure> {
        self.trust.load(&self.paths)
    }
}

// `RULES…`, for a command that needs their text.
#[derive(Args, Clone, Debug)]
pub(crate) struct SourcesArguments {
    /// Rule files and folders, or a meld.toml [default: the nearest meld.toml]
    #[arg(value_name = "RULES")]
    paths: Vec<PathBuf>,
}

impl SourcesArguments {
    pub(crate) fn load(&self) -> Result<Project, Failure> {
        load_sources(&self.paths)
    }
}

pub(crate) fn load_sources(paths: &[PathBuf]) -> Result<Project, Failure> {
    match meld_project::load(paths)? {
        Rules::Sources(project) => Ok(project),
        Rules::Bundle(_) => Err(Failure::new(format!("`{}` is a bundle", paths[0].display()))
            .help("this command needs the rule files that it was built from")),
    }
}

// `--trust`.
#[derive(Args, Clone, Debug)]
pub(crate) struct Trust {
    /// Accept only a bundle signed with the key in this file (repeatable)
    #[arg(long = "trust", value_name = "PUBLIC_KEY")]
    pub(crate) keys: Vec<PathBuf>,
}

impl Trust {
    /// Reads the rules at `paths`, refusing what the trusted keys, if there are any, did not sign.
    pub(crate) fn load(&self, paths: &[PathBuf]) -> Result<Rules, Failure> {
        Ok(meld_project::load_trusted(paths, &self.keys)?)
    }
}

/// The bundle, compiled now if need be. See [`require_bundle`].
pub(crate) fn bundle_of(rules: Rules, format: Format) -> Result<Bundle, Failure> {
    match rules {
        Rules::Bundle(bundle) => Ok(bundle),
        Rules::Sources(project) => require_bundle(&project, &mut project.compile(), format),
    }
}

/// Takes the bundle out of `compiled`, or shows on standard error why there is none. Of the warnings
/// about rules that do compile, only those from reading are shown: they mean that a file was left out.
pub(crate) fn require_bundle(
    project: &Project,
    compiled: &mut Compiled,
    format: Format,
) -> Result<Bundle, Failure> {
    let shown = if compiled.bundle.is_some() { &project.diagnostics } else { &compiled.diagnostics };
    print_diagnostics_aside(format, &project.rule_base.sources, shown);
    compiled.bundle.take().ok_or_else(|| not_compiled(compiled))
}

pub(crate) fn not_compiled(compiled: &Compiled) -> Failure {
    Failure::new(format!("the rules do not compile: {}", tally(&compiled.diagnostics)))
}
