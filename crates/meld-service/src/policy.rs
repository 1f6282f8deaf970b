//! One state of the rules. A request is judged by one from start to end.

use std::sync::atomic::AtomicBool;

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
    /// Whether the log already says that an AuthZEN subject had the name of a role.
    pub(crate) has_warned_of_role: AtomicBool,
}

impl Policy {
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
        if let Some(notice) = meld_guard::Guard::notice(&bundle) {
            log(format_args!("warning: {notice}"));
        }
        if options.proxy.is_some() {
            proxy::check_spellings(&bundle)?;
        }
        Ok(Policy {
            digest: bundle.digest(),
            bundle,
            guard,
            secrets,
            fingerprint,
            has_warned_of_role: false.into(),
        })
    }
}
