//! The files that `meldc init` writes.

use meld_project::MANIFEST_NAME;

/// Each file's path in the project, and its text. `meld.toml` comes last, so that a run that was cut short is finished
/// by the next.
pub(super) const FILES: &[(&str, &str)] = &[
    ("rules/starter.meld", include_str!("../../starter/starter.meld")),
    (".agent/constitution.yaml", include_str!("../../starter/constitution.yaml")),
    (MANIFEST_NAME, include_str!("../../starter/project.toml")),
];
