//! Rules that are read again for each call, so that an edit takes effect at once.

use ddic_engine::{Bundle, printable};
use meld_guard::Guard;
use meld_project::Reloader;

use crate::outcome::Failure;
use crate::output::{Format, print_error};
use crate::rules::{RulesOption, bundle_of};

pub(crate) struct LiveRules {
    reloader: Reloader,
    bundle: Bundle,
    /// Of what the bundle was made from.
    fingerprint: u128,
}

impl LiveRules {
    /// Rules that do not compile are best learnt of now, with their diagnostics.
    pub(crate) fn open(option: &RulesOption) -> Result<LiveRules, Failure> {
        let mut reloader = Reloader::new(&option.paths, &option.trust.keys, None);
        let rules = reloader.read()?;
        let fingerprint = rules.fingerprint();
        Ok(LiveRules { reloader, fingerprint, bundle: announced(bundle_of(rules, Format::Text)?) })
    }

    /// The rules as they are now, with `guard` set to their mode. Old rules never stand in for broken ones.
    pub(crate) fn current(&mut self, guard: &mut Guard) -> Result<&Bundle, Failure> {
        let rules = self.reloader.read()?;
        let (fingerprint, options) = (rules.fingerprint(), rules.guard());
        if fingerprint != self.fingerprint {
            (self.bundle, self.fingerprint) = (announced(rules.into_bundle()?), fingerprint);
        }
        guard.set_shadow(options.shadow);
        guard.set_approval_lifetime(options.approval_lifetime);
        Ok(&self.bundle)
    }
}

/// Says on standard error what the guard does not enforce.
pub(crate) fn announced(bundle: Bundle) -> Bundle {
    if let Some(notice) = Guard::notice(&bundle) {
        print_error(&format!("warning: {}\n", printable(&notice)));
    }
    bundle
}
