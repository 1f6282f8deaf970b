//! The rules as they are on disk now.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use meld_guard::Guard;
use meld_project::{Inputs, LoadError, Reloader, Rules};

use crate::cache::Cache;
use crate::policy::Policy;
use crate::standing::Standing;

/// Why there are no rules. It is shared, since the same faulty rules are not compiled twice.
pub type LoadFailure = Arc<LoadError>;

/// Reads the rules on each request, and compiles them when they have changed.
pub struct Loader {
    /// Of the rules and of the trusted keys.
    paths: Vec<PathBuf>,
    reloader: Reloader,
    /// The fingerprint of the last rules, and what came of them.
    last: Option<(u128, Result<Arc<Policy>, LoadFailure>)>,
    cache: Option<Cache>,
    is_cache_stale: bool,
    pub(crate) standing: Standing,
}

impl Loader {
    /// With `keys`, only a bundle that one of them has signed is taken.
    pub fn new(rules: &[PathBuf], keys: &[PathBuf]) -> Loader {
        Loader::with_cache(rules, keys, None)
    }

    pub(crate) fn with_cache(rules: &[PathBuf], keys: &[PathBuf], folder: Option<&Path>) -> Loader {
        let cache = folder.map(Cache::in_folder);
        let reloader = Reloader::new(rules, keys, cache.as_ref().and_then(Cache::snapshot));
        let (paths, standing) = ([rules, keys].concat(), Standing::default());
        Loader { paths, reloader, last: None, cache, is_cache_stale: false, standing }
    }

    /// Waits until an edit is at rest. Old rules never stand in for broken ones: that is the caller's choice.
    pub fn load(&mut self) -> Result<Arc<Policy>, LoadFailure> {
        let rules = self.reloader.read()?;
        let fingerprint = rules.fingerprint();
        if let Some((known, result)) = &self.last
            && *known == fingerprint
        {
            return result.clone();
        }
        let result = self.compile(rules, fingerprint).map(Arc::new).map_err(Arc::new);
        self.last = Some((fingerprint, result.clone()));
        result
    }

    fn compile(&mut self, mut rules: Rules, fingerprint: u128) -> Result<Policy, LoadError> {
        self.standing.confine(&mut rules)?;
        let inputs = Inputs::of(&rules, &self.paths);
        let cached = self.cache.as_mut().and_then(|cache| cache.take(fingerprint));
        let mut policy = match (rules, cached) {
            (Rules::Bundle(bundle), _) => Policy::new(bundle, None),
            (Rules::Sources(project), Some(bundle)) => Policy::new(bundle, Some(&project)),
            (Rules::Sources(project), None) => {
                let bundle = project.bundle()?;
                // These mean that a file was left out.
                project.diagnostics.iter().for_each(|warning| tracing::warn!("{}", warning.message));
                self.is_cache_stale = true;
                Policy::new(bundle, Some(&project))
            }
        };
        // A process that lives for one call says this only when it has compiled the rules.
        if (self.cache.is_none() || self.is_cache_stale)
            && let Some(notice) = Guard::notice(&policy.bundle)
        {
            tracing::warn!("{notice}");
        }
        (policy.inputs, policy.fingerprint, policy.standing) = (inputs, fingerprint, self.standing.clone());
        Ok(policy)
    }

    /// Keeps rules that were compiled here for the next process.
    pub(crate) fn write_cache(&mut self) {
        if std::mem::take(&mut self.is_cache_stale)
            && let (Some(cache), Some(snapshot), Some((_, Ok(policy)))) =
                (&self.cache, self.reloader.snapshot(), &self.last)
        {
            cache.write(snapshot, &policy.bundle);
        }
    }
}
