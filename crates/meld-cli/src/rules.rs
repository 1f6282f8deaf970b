//! The `RULES` of a command line, and the way from them to a bundle.
//!
//! The argument groups have plain comments, since clap would take a doc comment for a command's help.

use std::path::PathBuf;

use clap::Args;
use ddic_engine::{Bundle, BundleError};
use meld_compile::Compiled;
use meld_project::{Project, Rules};

use crate::keys::Half;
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
    pub(crate) fn load(&self) -> Result<Loaded, Failure> {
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
    pub(crate) fn load(&self) -> Result<Loaded, Failure> {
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
        Rules::Bundle { path, .. } => Err(Failure::new(format!("`{}` is a bundle", path.display()))
            .help("this command needs the rule files that it was built from")),
    }
}

// `--trust`. The default asks for no signature.
#[derive(Args, Clone, Debug, Default)]
pub(crate) struct Trust {
    /// Accept only a bundle signed with the key in this file (repeatable)
    #[arg(long = "trust", value_name = "PUBLIC_KEY")]
    pub(crate) keys: Vec<PathBuf>,
}

impl Trust {
    /// Reads the rules at `paths`, refusing what the trusted keys, if there are any, did not sign.
    pub(crate) fn load(&self, paths: &[PathBuf]) -> Result<Loaded, Failure> {
        let keys: Vec<[u8; 32]> =
            self.keys.iter().map(|path| Half::Public.read(path)).collect::<Result<_, _>>()?;
        let (path, opened) = match meld_project::load(paths)? {
            Rules::Sources(project) if keys.is_empty() => return Ok(Loaded::Sources(project)),
            Rules::Sources(_) => {
                return Err(Failure::new(
                    "`--trust` accepts only a signed bundle, and source files are not signed",
                )
                .help("make one with `meldc build RULES -o FILE.meldb --sign KEY`"));
            }
            Rules::Bundle { path, bytes } if keys.is_empty() => (path, Bundle::from_bytes(bytes)),
            Rules::Bundle { path, bytes } => (path, Bundle::from_signed_bytes(bytes, &keys)),
        };
        opened.map(Loaded::Bundle).map_err(|error| {
            Failure::new(format!("cannot use `{}`: {error}", path.display())).help(match error {
                BundleError::Unsigned => "sign it with `meldc build --sign KEY`",
                BundleError::Untrusted => "check the public key, and get the bundle from its signer again",
                _ => "build it again from its rules with `meldc build`",
            })
        })
    }
}

/// Rules that were read.
#[allow(clippy::large_enum_variant, reason = "a command holds one")]
pub(crate) enum Loaded {
    /// A bundle that passed every check.
    Bundle(Bundle),
    /// Texts that have yet to be compiled.
    Sources(Project),
}

impl Loaded {
    /// The bundle, compiled now if need be. See [`require_bundle`].
    pub(crate) fn into_bundle(self, format: Format) -> Result<Bundle, Failure> {
        match self {
            Loaded::Bundle(bundle) => Ok(bundle),
            Loaded::Sources(project) => require_bundle(&project, &mut project.compile(), format),
        }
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
