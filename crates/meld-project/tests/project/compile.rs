use crate::{Scratch, TWO_LAYERS};

fn ward(scratch: &Scratch, folder: &str) {
    scratch.write(&format!("{folder}/meld.toml"), TWO_LAYERS);
    scratch.write(&format!("{folder}/org/bans.meld"), "(forbiddenToDo nurse shareData)");
    scratch.write(&format!("{folder}/team/grants.meld"), "(permittedToDo nurse readChart)");
}

#[test]
fn the_same_sources_give_the_same_bundle_from_any_folder() {
    let scratch = Scratch::with(&[]);
    ward(&scratch, "here");
    ward(&scratch, "far/away");
    let bytes = |paths: &[&str]| scratch.project(paths).compile().bundle.unwrap().as_bytes().to_vec();
    assert_eq!(bytes(&["here"]), bytes(&["far/away/org/../meld.toml"]));
    assert_eq!(bytes(&["here/org", "here/team"]), bytes(&["far/away/team/grants.meld", "far/away/org/"]));
    assert_ne!(bytes(&["here"]), bytes(&["here/org", "here/team"]));
}

#[test]
fn an_error_in_reading_means_no_bundle_and_a_warning_does_not() {
    for (path, content, code, has_bundle) in [
        ("ward/org/bans.meld", &b"(forbiddenToDo \xe4rztin shareData)"[..], "not-utf8", false),
        ("ward/meld.toml", b"[[layer]", "invalid-toml", false),
        ("ward/meld.toml", b"[[layer]]\nname = 'all'\nrules = ['team', 'gone']", "missing-file", false),
        ("ward/org/more.meld.txt", b"", "unread-file", true),
    ] {
        let scratch = Scratch::with(&[]);
        ward(&scratch, "ward");
        scratch.write(path, content);
        let compiled = scratch.project(&["ward"]).compile();
        assert_eq!((compiled.diagnostics[0].code, compiled.bundle.is_some()), (code, has_bundle));
    }
}

#[test]
fn faults_of_reading_and_of_compiling_come_in_one_run() {
    let scratch = Scratch::with(&[]);
    scratch.write("a.meld", "(genls a");
    scratch.write("b.meld", b"\xff\xfe");
    let codes: Vec<_> = scratch.project(&[""]).compile().diagnostics.iter().map(|fault| fault.code).collect();
    assert_eq!(codes, ["not-utf8", "unclosed-list"]);
}
