//! Loading rules.

use std::path::PathBuf;

use ddic_engine::Bundle;
use meld_compile::RuleBase;
use meld_project::{Project, TrustedKeys};
use meld_runtime::Policy;

use crate::Error;

/// Compiled rules, with the settings of their project.
pub struct Rules {
    /// The bundle, and how it is guarded.
    pub policy: Policy,
    /// The compiler's warnings, as a terminal shows them.
    pub warnings: Vec<String>,
    /// Where the guard keeps its store by default, if the rules came from files.
    pub(crate) store: Option<PathBuf>,
}

impl Rules {
    /// From files, folders, a `meld.toml` or a bundle. With keys in `trust`, only a bundle that one of them signed.
    pub fn load(paths: &[PathBuf], trust: &[PathBuf]) -> Result<Rules, Error> {
        let rules = match meld_project::load_trusted(paths, trust)? {
            meld_project::Rules::Bundle(bundle) => Rules::of_bundle(bundle),
            meld_project::Rules::Sources(project) => Rules::compile(&project)?,
        };
        Ok(Rules { store: meld_project::store_folder(paths).ok(), ..rules })
    }

    /// From the text of one file, which diagnostics call `name`.
    pub fn from_text(text: &str, name: &str) -> Result<Rules, Error> {
        Rules::compile(&RuleBase::from_texts([(name, text)]).into())
    }

    /// From a bundle.
    pub fn from_bytes(bundle: Vec<u8>, trust: &[PathBuf]) -> Result<Rules, Error> {
        let opened = TrustedKeys::read(trust)?.open(bundle);
        opened.map(Rules::of_bundle).map_err(|error| Error::Load(error.to_string()))
    }

    /// What an operator should know when a guard starts on these rules.
    pub fn guard_notice(&self) -> Option<String> {
        meld_guard::Guard::notice(&self.policy.bundle)
    }

    fn of_bundle(bundle: Bundle) -> Rules {
        Rules { policy: Policy::new(bundle, None), warnings: Vec::new(), store: None }
    }

    fn compile(project: &Project) -> Result<Rules, Error> {
        let (compiled, sources) = (project.compile(), &project.rule_base.sources);
        let bundle = compiled.bundle.ok_or_else(|| Error::compile(sources, &compiled.diagnostics))?;
        let warnings = compiled.diagnostics.iter().map(|warning| warning.render(sources, false)).collect();
        Ok(Rules { policy: Policy::new(bundle, Some(project)), warnings, store: None })
    }
}
