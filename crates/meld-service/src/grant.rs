//! What a connection through the proxy rests on.

use std::sync::Arc;

use ddic_engine::Request;
use meld_guard::Call;
use meld_runtime::Policy;

use crate::caller::Caller;

pub(crate) struct Grant {
    pub(crate) token: String,
    pub(crate) caller: Arc<Caller>,
    /// The rules that allowed it.
    pub(crate) policy: Arc<Policy>,
    /// The host, and the private address that it led to, if any. Each says whether it is private.
    pub(crate) requests: Vec<(Request<'static>, bool)>,
}

impl Grant {
    /// `caller` is whom the token stands for now. An approval is void under other rules, so they must permit the
    /// connection outright.
    pub(crate) fn stands(&self, caller: Option<&Caller>, policy: &Policy) -> bool {
        let is_allowed = |(request, is_private): &(Request<'static>, bool)| {
            policy.options.shadow && !is_private || Call::new(&policy.bundle, request).is_unopposed()
        };
        let is_unchanged = policy.bundle.sha256() == self.policy.bundle.sha256()
            && policy.options.shadow == self.policy.options.shadow;
        caller == Some(&*self.caller) && (is_unchanged || self.requests.iter().all(is_allowed))
    }
}
