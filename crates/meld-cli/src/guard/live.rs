//! Rules that are read again for each call, so that an edit takes effect at once.

use ddic_engine::Bundle;
use meld_guard::Guard;

use crate::outcome::Failure;
use crate::rules::RulesOption;

pub(crate) struct LiveRules {
    option: RulesOption,
    /// The last bundle, and the fingerprint of what it was made from.
    last: Option<(Bundle, u128)>,
}

impl LiveRules {
    pub(crate) fn new(option: RulesOption) -> LiveRules {
        LiveRules { option, last: None }
    }

    /// The rules as they are now, with `guard` set to their mode. Old rules never stand in for broken ones.
    pub(crate) fn current(&mut self, guard: &mut Guard) -> Result<&Bundle, Failure> {
        let rules = self.option.load()?;
        let (fingerprint, options) = (rules.fingerprint(), rules.guard());
        let bundle = match self.last.take() {
            Some((bundle, known)) if known == fingerprint => bundle,
            _ => rules.into_bundle()?,
        };
        guard.set_shadow(options.shadow);
        guard.set_approval_lifetime(options.approval_lifetime);
        Ok(&self.last.insert((bundle, fingerprint)).0)
    }
}
