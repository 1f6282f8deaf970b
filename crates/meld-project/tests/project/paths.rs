use std::fs::File;

use meld_project::{LoadError, MAX_BUNDLE_BYTES, load_with, nearest_manifest};
use meld_syntax::MAX_FILE_BYTES;

use crate::{Scratch, TWO_LAYERS, codes, names, sources};

#[test]
fn a_folder_gives_every_rule_file_in_order_and_nothing_else() {
    let scratch =
        Scratch::with(&["z.meld", "LOUD.MELD", "b/c/d.meld", ".agent/e.meld", "f.meld/g.meld", ".h.meld"]);
    for other in
        ["README.md", ".#z.meld", "._z.meld", "z.meld~", "#z.meld#", "z.meldb", ".git/refs/heads/z.meld"]
    {
        scratch.write(other, b"\xff");
    }
    let project = scratch.project(&[""]);
    assert_eq!(
        names(&project),
        [".agent/e.meld", ".h.meld", "LOUD.MELD", "b/c/d.meld", "f.meld/g.meld", "z.meld"]
    );
    assert_eq!((codes(&project), project.manifest), (vec![], None));
}

#[test]
fn names_do_not_depend_on_the_spelling_or_order_of_paths() {
    let scratch = Scratch::with(&["rules/a.meld", "rules/sub/a\u{308}.meld"]);
    for paths in [
        &["rules"][..],
        &["./rules/"],
        &["rules/sub/.."],
        &["rules", "rules/."],
        &["rules/sub/a\u{308}.meld", "rules/sub", "rules"],
        &["rules", "rules/sub/../a.meld"],
    ] {
        assert_eq!(names(&scratch.project(paths)), ["a.meld", "sub/ä.meld"], "{paths:?}");
    }
    assert_eq!(names(&scratch.project(&["rules/sub/../a.meld", "rules/a.meld"])), ["a.meld"]);
}

#[test]
fn files_of_the_same_name_are_told_apart() {
    let scratch = Scratch::with(&["x/rules/a.meld", "y/rules/a.meld", "y/rules/b.meld", "z/a.meld"]);
    let expected = ["b.meld", "x/rules/a.meld", "y/rules/a.meld", "z/a.meld"];
    assert_eq!(names(&scratch.project(&["x/rules", "y/rules", "z/a.meld"])), expected);
    assert_eq!(names(&scratch.project(&["z", "y/rules", "x/rules/a.meld"])), expected);
}

#[test]
fn files_and_paths_lead_to_each_other() {
    let scratch = Scratch::with(&["rules/a.meld", "b.meld"]);
    let project = scratch.project(&["rules"]);
    let file = project.rule_base.layers[0].files[0].file;
    assert_eq!(project.path_of(file), Some(&*scratch.path("rules/a.meld")));
    assert_eq!(project.file_of(&scratch.path("rules/../rules/a.meld")), Some(file));
    assert_eq!(project.file_of(&scratch.path("b.meld")), None);
}

#[test]
fn what_holds_no_rules_is_refused() {
    let scratch = Scratch::with(&["a.meld", "empty/notes.txt"]);
    assert_eq!(scratch.refusal(&["a.meld", "empty"]), "there are no rule files in `empty`");
    assert_eq!(scratch.refusal(&["a.meld", "b\u{1b}.meld"]), "`b\\u{1b}.meld` does not exist");
}

#[test]
fn a_file_saved_with_a_second_extension_is_mentioned() {
    let project = Scratch::with(&["a.meld", "b.meld.txt"]).project(&[""]);
    assert_eq!((names(&project), codes(&project)), (vec!["a.meld".to_owned()], vec!["unread-file"]));
}

#[test]
fn a_bundle_or_a_manifest_stands_alone() {
    let scratch = Scratch::with(&["a.meld", "project/org/a.meld", "project/team/b.meld"]);
    scratch.write("out.meldb", b"\x00\xff");
    scratch.write("project/meld.toml", TWO_LAYERS);
    assert!(matches!(scratch.load(&["out.meldb"]), Err(LoadError::BadBundle { .. })));
    for (given, named) in [
        ("out.meldb", "out.meldb"),
        ("project", "project/meld.toml"),
        ("project/meld.toml", "project/meld.toml"),
    ] {
        let expected = format!("`{named}` is a whole rule base and cannot be mixed with other paths");
        assert_eq!(scratch.refusal(&["a.meld", given]), expected);
    }
}

#[test]
fn layers_are_never_flattened() {
    let scratch = Scratch::with(&["deep/project/org/a.meld", "deep/project/team/b.meld"]);
    scratch.write("deep/project/meld.toml", TWO_LAYERS);
    for paths in [&["deep/project"][..], &["deep/project/meld.toml", "deep/project"]] {
        assert_eq!(names(&scratch.project(paths)), ["organisation: org/a.meld", "team: team/b.meld"]);
    }
    assert!(scratch.refusal(&[""]).starts_with("`deep/project/meld.toml` lies inside a folder of rules"));
}

#[test]
fn the_nearest_manifest_is_found_from_files_and_folders() {
    let scratch = Scratch::with(&["meld.toml", "inner/meld.toml", "inner/rules/a.meld", "other/b.meld"]);
    let nearest = |start| nearest_manifest(&scratch.path(start)).unwrap().canonicalize().unwrap();
    let real = |path| scratch.path(path).canonicalize().unwrap();
    for start in ["inner", "inner/rules/a.meld", "inner/rules/unsaved.meld"] {
        assert_eq!(nearest(start), real("inner/meld.toml"));
    }
    assert_eq!(nearest("inner/../other"), real("meld.toml"));
}

#[test]
fn no_paths_mean_the_nearest_manifest() {
    let scratch = Scratch::with(&["org/a.meld", "team/b.meld"]);
    scratch.write("meld.toml", TWO_LAYERS);
    // The other tests give absolute paths, so they do not mind.
    let before = std::env::current_dir().unwrap();
    std::env::set_current_dir(scratch.path("team")).unwrap();
    let (nearest, relative) = (scratch.load(&[]), meld_project::load(&["../meld.toml".into()]));
    std::env::set_current_dir(scratch.path("")).unwrap();
    let bare = meld_project::load(&["meld.toml".into()]);
    std::env::set_current_dir(before).unwrap();
    for (rules, shown) in [(nearest, "b.meld"), (relative, "../team/b.meld"), (bare, "team/b.meld")] {
        let project = sources(rules);
        assert_eq!(names(&project), ["organisation: org/a.meld", "team: team/b.meld"]);
        assert_eq!(project.rule_base.sources.get(project.rule_base.layers[1].files[0].file).path(), shown);
    }
}

#[test]
fn unsaved_texts_stand_in_for_files() {
    let scratch = Scratch::with(&["org/a.meld", "team/b.meld"]);
    scratch.write("meld.toml", "broken");
    let unsaved = [("meld.toml", TWO_LAYERS), ("org/../org/a.meld", "(edited)"), ("team/new.meld", "(new)")]
        .map(|(path, text)| (scratch.path(path), text));
    let project =
        sources(load_with(&[scratch.path("")], unsaved.iter().map(|(path, text)| (&**path, *text))));
    assert_eq!(names(&project), ["organisation: org/a.meld", "team: team/b.meld", "team: team/new.meld"]);
    let texts: Vec<&str> = project.rule_base.sources.iter().map(|(_, source)| source.text()).collect();
    assert_eq!(texts, [TWO_LAYERS, "(edited)", crate::RULE, "(new)"]);
}

#[test]
fn files_that_are_too_large_or_not_text_are_reported_together() {
    let scratch = Scratch::with(&["good.meld"]);
    scratch.write("latin.meld", b"(\xe4)");
    let sparse = |name, length| File::create(scratch.path(name)).unwrap().set_len(length).unwrap();
    sparse("huge.meld", MAX_FILE_BYTES as u64 + 1);
    sparse("huge.meldb", MAX_BUNDLE_BYTES + 1);
    let project = scratch.project(&[""]);
    assert_eq!(codes(&project), ["file-too-large", "not-utf8"]);
    assert_eq!(project.path_of(project.diagnostics[1].span.file), Some(&*scratch.path("latin.meld")));
    assert_eq!(scratch.refusal(&["huge.meldb"]), "the bundle `huge.meldb` is larger than 2 GiB");
}
