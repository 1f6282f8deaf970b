//! What the compiler says about each entry of `corpus/broken`.

use std::fs::File;
use std::path::{MAIN_SEPARATOR, PathBuf};

use meld_compile::{MAX_DIAGNOSTICS, RuleBase, compile};
use meld_syntax::{Diagnostic, MAX_FILE_BYTES};

use crate::{entries, faults, in_repository, project, rendered, stem};

/// Codes whose inputs are too large to keep, with a line that gives one when it is repeated.
pub(crate) const FLOODS: [(&str, &str); 3] = [
    ("too-many-errors", "()\n"),
    ("too-many-warnings", "(isa a\u{200b} b)\n"),
    ("too-many-diagnostics", "(isa a)\n"),
];
pub(crate) const OVERSIZED: &str = "file-too-large";

pub(crate) fn cases() -> Vec<PathBuf> {
    let is_case = |path: &PathBuf| path.is_dir() || path.extension().is_some_and(|ending| ending == "meld");
    entries(&in_repository("corpus/broken")).into_iter().filter(is_case).collect()
}

#[test]
fn diagnostics_match_their_snapshots() {
    let folder = in_repository("corpus/broken");
    let prefix = format!("{}{MAIN_SEPARATOR}", folder.display());
    insta::with_settings!({
        snapshot_path => &folder,
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        for path in cases() {
            let project = project(&path);
            let text = rendered(&faults(&project.compile()), &project.rule_base.sources);
            assert!(!text.is_empty(), "{} has no fault", path.display());
            insta::assert_snapshot!(stem(&path), text.replace(&prefix, ""));
        }
    });
}

#[test]
fn there_is_a_bundle_exactly_when_there_is_no_error() {
    for path in cases() {
        let compiled = project(&path).compile();
        let has_error = compiled.diagnostics.iter().any(Diagnostic::is_error);
        assert_eq!(compiled.bundle.is_none(), has_error, "{}", path.display());
    }
}

#[test]
fn a_flood_of_diagnostics_is_cut_short() {
    for (code, line) in FLOODS {
        let compiled = compile(&RuleBase::from_texts([("flood.meld", &*line.repeat(3 * MAX_DIAGNOSTICS))]));
        let codes: Vec<&str> = compiled.diagnostics.iter().map(|diagnostic| diagnostic.code).collect();
        assert!(codes.len() <= MAX_DIAGNOSTICS + 1);
        assert_eq!(codes.last(), Some(&code));
    }
}

#[test]
fn an_oversized_file_is_refused() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = folder.path().join("huge.meld");
    File::create(&path).and_then(|file| file.set_len(MAX_FILE_BYTES as u64 + 1)).expect("a sparse file");
    let compiled = project(&path).compile();
    assert_eq!(compiled.diagnostics.iter().map(|error| error.code).collect::<Vec<_>>(), [OVERSIZED]);
    assert!(compiled.bundle.is_none());
}
