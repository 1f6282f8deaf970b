use meld_project::MAX_LAYERS;

use crate::{Scratch, TWO_LAYERS, codes, names};

const SETTINGS: &str = "[settings]\nfiles = [\"b.yaml\", \"a.yaml\"]\noverlays = [\"absent.yaml\", \"c.yaml\"]\nlocked = [\"business\"]\n";

fn scratch() -> Scratch {
    Scratch::with(&["org/a.meld", "team/b.meld", "a.yaml", "b.yaml", "c.yaml"])
}

#[test]
fn layers_and_settings_keep_their_order_however_the_file_was_saved() {
    let clean = format!("{TWO_LAYERS}{SETTINGS}");
    let respelt = clean.replace("[\"org\"]", "['./team/../org/', 'org/a.meld'] # twice");
    for text in [clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"), respelt, clean] {
        let scratch = scratch();
        scratch.write("meld.toml", text);
        let project = scratch.project(&["meld.toml"]);
        assert_eq!(codes(&project), [""; 0]);
        assert_eq!(names(&project), ["organisation: org/a.meld", "team: team/b.meld"]);
        assert_eq!(project.manifest, Some(scratch.path("meld.toml")));
        let (sources, settings) = (&project.rule_base.sources, &project.rule_base.settings);
        let paths = |files: &[_]| {
            files.iter().map(|&file| project.path_of(file).unwrap().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(paths(&settings.files), [scratch.path("b.yaml"), scratch.path("a.yaml")]);
        assert_eq!(paths(&settings.overlays), [scratch.path("c.yaml")]);
        let locked: Vec<_> =
            settings.locked.iter().map(|(key, span)| (&**key, sources.text(*span))).collect();
        assert_eq!(locked, [("business", "\"business\"")]);
    }
}

#[test]
fn names_are_relative_wherever_the_rules_lie() {
    let scratch = Scratch::with(&["org/a.meld", "far/b.meld", "project/own/c.meld", "project/d.meld"]);
    let (far, own) = (scratch.path("far"), scratch.path("project/own"));
    let rules = format!("['../org', '{}', '{}', '.']", far.display(), own.display());
    scratch.write("project/meld.toml", format!("[[layer]]\nname = 'all'\nrules = {rules}"));
    let project = scratch.project(&["project"]);
    assert_eq!(names(&project), ["all: ../org/a.meld", "all: d.meld", "all: far/b.meld", "all: own/c.meld"]);
    assert_eq!(codes(&project), [""; 0]);
}

#[test]
fn there_may_be_sixteen_layers() {
    for (count, expected) in [(MAX_LAYERS, &[][..]), (MAX_LAYERS + 1, &["too-many-layers"])] {
        let scratch = scratch();
        let layer = |index| format!("[[layer]]\nname = 'layer {index}'\nrules = []\n");
        scratch.write("meld.toml", (0..count).map(layer).collect::<String>());
        assert_eq!(codes(&scratch.project(&[""])), expected);
    }
}

#[test]
fn a_rule_file_beside_the_manifest_that_no_layer_lists_is_mentioned() {
    let scratch = scratch();
    scratch.write("meld.toml", TWO_LAYERS);
    scratch.write("bans.meld", crate::RULE);
    let project = scratch.project(&[""]);
    assert_eq!(codes(&project), ["unread-file"]);
    assert_eq!(
        scratch.shortened(&project.diagnostics[0].message),
        "`bans.meld` is not read, because no layer lists it"
    );
}

#[test]
fn faults() {
    let edited = |old: &str, new: &str| format!("{TWO_LAYERS}{SETTINGS}").replace(old, new);
    for (name, text) in [
        ("empty", String::new()),
        ("invalid_toml", edited("\"team\"\nrules", "team\nrules")),
        ("duplicate_key", edited("locked", "files")),
        ("misspelt_table", edited("[[layer]]", "[[layers]]")),
        ("unknown_keys", edited("rules = [\"team", "owner = 1\nrule = [\"team").replace("locked", "locks")),
        ("single_table", "[layer]\nname = \"team\"\nrules = [\"team\"]".to_owned()),
        ("wrong_types", edited("[\"org\"]", "\"org\"").replace("\"team\"\n", "7\n").replace("business", "")),
        ("missing_key", edited("rules = [\"team\"]\n", "")),
        ("duplicate_layer", edited("\"organisation\"", "\"team\"")),
        ("missing_files", edited("[\"org\"]", "[\"orgs\"]").replace("a.yaml", "gone.yaml")),
        ("not_rules", edited("[\"org\"]", "[\"notes\", \"meld.toml\", \"other\"]").replace("c.yaml", "org")),
        ("two_layers", edited("[\"org\"]", "[\"org\", \"team/b.meld\"]")),
    ] {
        let scratch = scratch();
        scratch.write("notes/README.md", "");
        scratch.write("other/meld.toml", "");
        scratch.write("meld.toml", &text);
        let project = scratch.project(&[""]);
        let rendered: String =
            project.diagnostics.iter().map(|fault| fault.render(&project.rule_base.sources, false)).collect();
        insta::assert_snapshot!(
            name,
            format!("----- source\n{text}\n----- diagnostics\n{}", scratch.shortened(&rendered))
        );
    }
}

#[cfg(unix)]
#[test]
fn an_overlay_written_with_backslashes_is_not_taken_for_absent() {
    let scratch = scratch();
    scratch.write("meld.toml", format!("{TWO_LAYERS}[settings]\noverlays = ['.agent\\local.yaml']"));
    assert_eq!(codes(&scratch.project(&[""])), ["backslash-in-path"]);
}
