//! One state of a project. A call is judged by one from start to end.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ddic_engine::{Bundle, Need, Value};
use meld_guard::{Guard, Retention, Settings, Sources, Store};
use meld_project::{GuardOptions, Inputs, Lookup, LookupSource, Project, Secret};

use crate::sources;
use crate::standing::Standing;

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
    /// The `[[lookup]]` tables.
    pub lookups: Vec<Lookup>,
    /// For those with a file or a URL.
    sources: Sources,
    /// The files and folders that a [`Loader`](crate::Loader) made it from.
    pub inputs: Inputs,
    /// A hash of their content.
    pub fingerprint: u128,
    /// Whose they are.
    pub standing: Standing,
    pub(crate) retention: Option<Retention>,
    is_on_record: AtomicBool,
}

impl Policy {
    /// With no project, as for a bundle from a file, the settings are the defaults.
    pub fn new(bundle: Bundle, project: Option<&Project>) -> Policy {
        let options = project.map(|project| project.guard).unwrap_or_default();
        let folder = project.and_then(|project| project.archive_folder.clone());
        let (lookups, mut sources) =
            (project.map(|it| it.lookups.clone()).unwrap_or_default(), Sources::default());
        for Lookup { table, source, .. } in &lookups {
            match source {
                LookupSource::File(path) => sources.insert(table, sources::of_file(path.clone())),
                LookupSource::Url(url) => sources.insert(table, sources::of_url(url.clone())),
                LookupSource::Tool { .. } => {}
            }
        }
        Policy {
            lookups,
            sources,
            digest: bundle.digest(),
            bundle: Arc::new(bundle),
            options,
            secrets: project.map(|project| project.secrets.clone()).unwrap_or_default(),
            inputs: Inputs::default(),
            fingerprint: 0,
            standing: Standing::default(),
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
        *guard.settings_mut() = self.settings();
        guard.set_retention(self.retention.clone());
    }

    /// The same settings, for a call through a [`SharedGuard`](crate::SharedGuard).
    pub fn settings(&self) -> Settings {
        Settings {
            is_shadow: self.options.shadow,
            approval_lifetime: self.options.approval_lifetime,
            denies_undecidable: self.options.deny_undecidable,
            session_lifetime: self.options.session_lifetime,
            sources: self.sources.clone(),
            has_recorded_rules: self.is_on_record.load(Ordering::Relaxed),
            ..Settings::default()
        }
    }

    /// The files that records come from.
    pub fn lookup_files(&self) -> Vec<PathBuf> {
        let file = |lookup: &Lookup| {
            if let LookupSource::File(path) = &lookup.source { Some(path.clone()) } else { None }
        };
        self.lookups.iter().filter_map(file).collect()
    }

    /// A record from a file, or null if that has none. `None` if the table's source is no file.
    pub fn fetch_from_file(&self, need: &Need) -> Result<Option<Value<'static>>, String> {
        let is_file =
            |lookup: &Lookup| lookup.table == need.table && matches!(lookup.source, LookupSource::File(_));
        let source = self.sources.get(&need.table).filter(|_| self.lookups.iter().any(is_file));
        source.map(|source| source(&need.key, Duration::MAX)).transpose()
    }

    /// Notes that the trail names these rules. Calls under them then no longer count as a change of rules, even
    /// while other instances run others.
    pub fn set_on_record(&self) {
        self.is_on_record.store(true, Ordering::Relaxed);
    }
}
