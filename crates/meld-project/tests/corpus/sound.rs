//! Every rule base but the broken ones compiles cleanly and passes its tests, however it is laid out.

use std::fs;
use std::path::{Path, PathBuf};

use ddic_engine::{Decision, Request, Value};
use meld_project::{Project, Rules, load_with};
use meld_syntax::{FileId, Node, Sources, format, parse};
use unicode_normalization::UnicodeNormalization;

use crate::{entries, faults, in_repository, project, rendered, stem};

fn rule_bases() -> Vec<PathBuf> {
    let folders = entries(&in_repository("corpus")).into_iter().filter(|path| path.is_dir());
    let bases = folders.flat_map(|folder| match stem(&folder) {
        "rules" | "conditions" | "history" => entries(&folder),
        "broken" | "bundles" | "commands" | "hooks" | "stores" => Vec::new(),
        _ => vec![folder],
    });
    bases.collect()
}

fn assert_passes(project: &Project, case: &str) {
    let compiled = project.compile();
    let faults = rendered(&faults(&compiled), &project.rule_base.sources);
    assert!(faults.is_empty(), "{case}:\n{faults}");
    assert!(compiled.bundle.is_some(), "{case} gives no bundle");
    assert!(!compiled.expectations.is_empty(), "{case} has no `expect` form");
}

/// The rule base at `path`, with other texts in place of some files.
fn edited(path: &Path, texts: &[(PathBuf, String)]) -> Project {
    let texts = texts.iter().map(|(path, text)| (path.as_path(), text.as_str()));
    let project = match load_with(&[path.to_owned()], texts).expect("the rules load") {
        Rules::Sources(project) => Some(project),
        Rules::Bundle(_) => None,
    };
    project.expect("sources, not a bundle")
}

/// Checks each rule base after `rewrite` has made new texts for the files of each layer.
fn assert_all_pass(how: &str, mut rewrite: impl FnMut(&Sources, &[FileId]) -> Vec<String>) {
    for path in rule_bases() {
        let original = project(&path);
        let mut texts = Vec::new();
        for layer in &original.rule_base.layers {
            let files: Vec<FileId> = layer.files.iter().map(|file| file.file).collect();
            let paths = files.iter().map(|&file| original.path_of(file).expect("a path").to_owned());
            texts.extend(paths.zip(rewrite(&original.rule_base.sources, &files)));
        }
        let rewritten = edited(&path, &texts);
        assert_passes(&rewritten, &format!("{}, {how}", path.display()));
        assert_eq!(rewritten.compile().expectations.len(), original.compile().expectations.len());
    }
}

#[test]
fn every_expectation_holds_and_nothing_is_warned_of() {
    let bases = rule_bases();
    assert!(bases.iter().any(|path| path.ends_with("rules/hospital.meld")));
    for path in bases {
        assert_passes(&project(&path), &path.display().to_string());
    }
}

#[test]
fn forms_may_stand_in_any_order_and_any_file_of_their_layer() {
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        assert_all_pass(&format!("shuffled with seed {seed}"), |sources, files| {
            let forms = files.iter().flat_map(|&file| parse(sources, file).forms);
            let (parameters, others): (Vec<Node<'_>>, Vec<Node<'_>>) =
                forms.partition(|form| matches!(form.call(), Some(("actionParameter", _))));
            let line = |form: &Node<'_>| format!("{}\n", sources.text(form.span));
            // Parameters are the one thing that has an order, so they move as a block.
            let mut pieces: Vec<String> = others.iter().map(line).collect();
            pieces.push(parameters.iter().map(line).collect());
            random.shuffle(&mut pieces);
            let mut texts = vec![String::new(); files.len()];
            for piece in pieces {
                if let Some(text) = random.choice(&mut texts) {
                    text.push_str(&piece);
                }
            }
            texts
        });
    }
}

#[test]
fn formatting_changes_no_verdict() {
    assert_all_pass("formatted", |sources, files| {
        files.iter().map(|&file| format(sources, file).expect("the file parses")).collect()
    });
}

#[test]
fn a_bom_crlf_tabs_no_break_spaces_and_decomposed_umlauts_change_no_verdict() {
    assert_all_pass("as another editor saves it", |sources, files| {
        let resave = |&file: &FileId| {
            let text = sources.get(file).text().replace("\n  ", "\n\t").replace(" (", "\u{a0}(");
            format!("\u{feff}{}", text.replace('\n', "\r\n").nfd())
        };
        files.iter().map(resave).collect()
    });
}

#[test]
fn the_coding_project_s_corrections_relax_a_limit_but_not_a_locked_key() {
    let path = in_repository("corpus/coding-project");
    let overlay = path.join("corrections.yaml");
    let with_corrections = |text: &str| edited(&path, &[(overlay.clone(), text.to_owned())]).compile();
    let files = Value::List(["a", "b", "c", "d"].map(Value::from).into());
    let commit = Request::new("coder", "commit").arg(files).arg("Rename the parser");
    let decision = |text: &str| with_corrections(text).bundle.expect("a bundle").decide(&commit).decision();

    assert_eq!(decision(&fs::read_to_string(&overlay).expect("the overlay")), Decision::Permitted);
    assert_eq!(decision(""), Decision::Forbidden);

    let refused = with_corrections("business:\n  forbidden_terms: []\n");
    assert!(refused.bundle.is_none());
    assert_eq!(
        refused.diagnostics.iter().map(|error| error.code).collect::<Vec<_>>(),
        ["settings-locked-key"]
    );
}
