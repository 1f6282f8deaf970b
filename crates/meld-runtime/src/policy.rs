//! One state of a project. A call is judged by one from start to end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ddic_engine::Bundle;
use meld_guard::{Guard, Retention, Settings, Store};
use meld_project::{GuardOptions, Inputs, Project, Secret};

/// Compiled rules, and the settings that came with them.
pub struct Policy {
    /// The rules.
    pub bundle: Arc<Bundle>,
    /// Their digest.
    pub digest: String,
    /// The `[guard]` table.
    pub options: GuardOptions,
    /// The `[[secret]]` tables.
    pub secrets: Vec<Secret>,
    /// The files and folders that a [`Loader`](crate::Loader) made it from.
    pub inputs: Inputs,
    /// A hash of their content.
    pub fingerprint: u128,
    pub(crate) retention: Option<Retention>,
    is_on_record: AtomicBool,
}

impl Policy {
    /// With no project, as for a bundle from a file, the settings are the defaults.
    pub fn new(bundle: Bundle, project: Option<&Project>) -> Policy {
        let options = project.map(|project| project.guard).unwrap_or_default();
        let folder = project.and_then(|project| project.archive_folder.clone());
        Policy {
            digest: bundle.digest(),
            bundle: Arc::new(bundle),
            options,
            secrets: project.map(|project| project.secrets.clone()).unwrap_or_default(),
            inputs: Inputs::default(),
            fingerprint: 0,
            retention: options.retention.map(|age| Retention { age, folder }),
            is_on_record: AtomicBool::new(false),
        }
    }

    /// A guard with these settings.
    pub fn guard(&self, store: Store) -> Guard {
        let mut guard = Guard::new(store);
        self.configure(&mut guard);
        guard
    }

    pub(crate) fn configure(&self, guard: &mut Guard) {
        guard.set_shadow(self.options.shadow);
        guard.set_approval_lifetime(self.options.approval_lifetime);
        guard.set_retention(self.retention.clone());
    }

    /// The same settings, for a call through a [`SharedGuard`](crate::SharedGuard).
    pub fn settings(&self) -> Settings {
        Settings {
            is_shadow: self.options.shadow,
            approval_lifetime: self.options.approval_lifetime,
            has_recorded_rules: self.is_on_record.load(Ordering::Relaxed),
            ..Settings::default()
        }
    }

    /// Notes that the trail names these rules. Calls under them then no longer count as a change of rules, even
    /// while other instances run others.
    pub fn set_on_record(&self) {
        self.is_on_record.store(true, Ordering::Relaxed);
    }
}
