//! The values that secrets have had, kept so that the guard can mask them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ddic_engine::{Request, normalize};
use meld_guard::Secrets;
use meld_project::Secret;
use meld_runtime::Policy;

/// An agent may still hold a value after it has been replaced.
const VALUES_KEPT: usize = 8;

#[derive(Default)]
pub(crate) struct Vault(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// By system and scope.
    values: BTreeMap<(String, String), VecDeque<String>>,
    masks: Secrets,
    /// The agent, system and scope of each secret that has been handed out.
    given: BTreeSet<[String; 3]>,
}

impl Vault {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn masks(&self) -> Secrets {
        self.known().masks.clone()
    }

    /// Whether any value is masked.
    pub(crate) fn is_empty(&self) -> bool {
        self.known().values.is_empty()
    }

    pub(crate) fn note_given(&self, agent: &str, system: &str, scope: &str) {
        self.known().given.insert([&*normalize(agent), system, scope].map(str::to_owned));
    }

    /// The values that `caller` has been given, or could have for the asking. To mask any other in what it reads
    /// would show it that a guess was right.
    pub(crate) fn masks_for(&self, caller: &Request<'_>, policy: &Policy) -> Secrets {
        let known = self.known();
        let may_have = |system: &str, scope: &str| {
            let request = Request::new(caller.agent(), "useSecret").arg(system).arg(scope);
            let request = caller.roles().iter().fold(request, |request, role| request.role(&**role));
            known.given.contains(&[&*normalize(caller.agent()), system, scope].map(str::to_owned))
                || policy.bundle.decide(&request).is_permitted()
        };
        let own = known.values.iter().filter(|((system, scope), _)| may_have(system, scope));
        // A part of the values fits wherever all of them did.
        Secrets::new(own.flat_map(|(_, values)| values).map(String::as_str)).unwrap_or_default()
    }

    /// The value that `secret` has now. None is given out that could not be masked.
    pub(crate) fn read(&self, secret: &Secret) -> Result<String, String> {
        let value = secret.read()?;
        let (mut known, key) = (self.known(), (secret.system.clone(), secret.scope.clone()));
        if !known.values.get(&key).is_some_and(|values| values.contains(&value)) {
            let all = known.values.values().flatten().chain([&value]).map(String::as_str);
            known.masks = Secrets::new(all).map_err(|error| error.to_string())?;
            let values = known.values.entry(key).or_default();
            values.push_front(value.clone());
            values.truncate(VALUES_KEPT);
        }
        Ok(value)
    }

    /// Notes the present values. One that cannot be read is reported when it is asked for.
    pub(crate) fn learn(&self, secrets: &[Secret]) {
        secrets.iter().for_each(|secret| _ = self.read(secret));
    }
}
