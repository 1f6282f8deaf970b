//! One state of the rules. A request is judged by one from start to end.

use ddic_engine::Bundle;
use meld_project::{GuardOptions, Rules, Secret};

use crate::{Error, Options, log, proxy};

pub(crate) struct Policy {
    pub(crate) bundle: Bundle,
    pub(crate) digest: String,
    pub(crate) guard: GuardOptions,
    pub(crate) secrets: Vec<Secret>,
    /// Of what it was made from.
    pub(crate) fingerprint: u128,
}

impl Policy {
    pub(crate) fn read(options: &Options) -> Result<Rules, Error> {
        Ok(meld_project::load_trusted(&options.rules, &options.trust)?)
    }

    pub(crate) fn compile(mut rules: Rules, options: &Options) -> Result<Policy, Error> {
        let (guard, fingerprint, mut secrets) = (rules.guard(), rules.fingerprint(), Vec::new());
        if let Rules::Sources(project) = &mut rules {
            secrets = std::mem::take(&mut project.secrets);
            // These mean that a file was left out.
            for warning in project.diagnostics.iter().filter(|diagnostic| !diagnostic.is_error()) {
                log(format_args!("warning: {}", warning.message));
            }
        }
        let bundle = rules.into_bundle()?;
        if options.proxy.is_some() {
            proxy::check_spellings(&bundle)?;
        }
        Ok(Policy { digest: bundle.digest(), bundle, guard, secrets, fingerprint })
    }
}
