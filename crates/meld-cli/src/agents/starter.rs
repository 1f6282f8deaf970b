//! The files that `meldc init` writes.

use meld_project::MANIFEST_NAME;

/// Each file's path in the project, and its text. `meld.toml` comes last, so that a run that was cut short is finished
/// by the next.
pub(super) const FILES: &[(&str, &str)] = &[
    ("rules/starter.meld", include_str!("../../starter/starter.meld")),
    ("rules/packs/common.meld", include_str!("../../starter/packs/common.meld")),
    ("rules/packs/databases.meld", include_str!("../../starter/packs/databases.meld")),
    ("rules/packs/containers.meld", include_str!("../../starter/packs/containers.meld")),
    ("rules/packs/kubernetes.meld", include_str!("../../starter/packs/kubernetes.meld")),
    ("rules/packs/clouds.meld", include_str!("../../starter/packs/clouds.meld")),
    ("rules/packs/infrastructure.meld", include_str!("../../starter/packs/infrastructure.meld")),
    ("rules/packs/publishing.meld", include_str!("../../starter/packs/publishing.meld")),
    ("rules/packs/credentials.meld", include_str!("../../starter/packs/credentials.meld")),
    (".agent/constitution.yaml", include_str!("../../starter/constitution.yaml")),
    (MANIFEST_NAME, include_str!("../../starter/project.toml")),
];

/// The same for each earlier release, which `meldc init --update` merges from. The first is the rules themselves.
pub(super) const RELEASED: &[(&str, &str)] = &[
    ("rules/starter.meld", include_str!("../../starter/0.1.0/starter.meld")),
    (".agent/constitution.yaml", include_str!("../../starter/0.1.0/constitution.yaml")),
    (MANIFEST_NAME, include_str!("../../starter/0.1.0/project.toml")),
];
