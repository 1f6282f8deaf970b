//! The values that secrets have had, kept so that the guard can mask them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use meld_guard::Secrets;
use meld_project::Secret;

/// An agent may still hold a value after it has been replaced.
const VALUES_KEPT: usize = 8;

#[derive(Default)]
pub(crate) struct Vault(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// By system and scope.
    values: BTreeMap<(String, String), VecDeque<String>>,
    masks: Secrets,
}

impl Vault {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn masks(&self) -> Secrets {
        self.known().masks.clone()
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
