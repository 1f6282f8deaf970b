//! `meldc keygen`, `--sign` and `--trust`.

use super::ward;
use crate::scratch::{Run, Scratch};

/// The ward, the keys `ours` and `theirs`, and `signed.meldb`, signed with `ours`.
fn signed() -> Scratch {
    let scratch = ward();
    scratch.run(&["keygen", "ours"]).exits(0);
    scratch.run(&["keygen", "theirs"]).exits(0);
    scratch.run(&["build", "rules", "-o", "signed.meldb", "--sign", "ours"]).exits(0);
    scratch
}

fn decide(scratch: &Scratch, rules: &str, keys: &[&str]) -> Run {
    let trust = keys.iter().flat_map(|&key| ["--trust", key]);
    scratch.run(&["decide", "-r", rules, "ada", "(read chart)"].into_iter().chain(trust).collect::<Vec<_>>())
}

#[test]
fn only_what_a_trusted_key_signed_is_used() {
    let scratch = signed();
    scratch.run(&["build", "rules", "-o", "plain.meldb"]).exits(0);
    decide(&scratch, "signed.meldb", &["ours.pub"]).exits(0);
    decide(&scratch, "signed.meldb", &["theirs.pub", "ours.pub"]).exits(0);
    decide(&scratch, "signed.meldb", &[]).exits(0);
    decide(&scratch, "signed.meldb", &["theirs.pub"]).exits(2).says("not signed by a trusted key");
    decide(&scratch, "plain.meldb", &["ours.pub"]).exits(2).says("not signed");
    decide(&scratch, "rules", &["ours.pub"]).exits(2).says("source files are not signed");
    scratch.run(&["inspect", "signed.meldb"]).says("signature: unchecked");
    scratch.run(&["inspect", "signed.meldb", "--trust", "ours.pub"]).says("signature: trusted");
}

#[test]
fn a_signed_bundle_that_was_altered_is_refused() {
    let scratch = signed();
    let bytes = scratch.read("signed.meldb");
    for place in (0..bytes.len()).rev().step_by(bytes.len() / 24) {
        let mut altered = bytes.clone();
        altered[place] ^= 1;
        scratch.write("altered.meldb", altered);
        assert_eq!(decide(&scratch, "altered.meldb", &["ours.pub"]).exits(2).stdout, "");
    }
}

#[test]
fn a_built_bundle_can_be_signed_later() {
    let scratch = signed();
    scratch.run(&["build", "rules", "-o", "plain.meldb"]).exits(0);
    scratch.run(&["build", "plain.meldb", "-o", "later.meldb", "--sign", "ours"]).exits(0);
    assert!(scratch.read("later.meldb") == scratch.read("signed.meldb"));
}

#[test]
fn keys_are_not_swapped_overwritten_or_shown() {
    let scratch = signed();
    let secret = String::from_utf8(scratch.read("ours")).unwrap();
    let swapped = decide(&scratch, "signed.meldb", &["ours"]).exits(2).says("it is the private one");
    assert!(!swapped.stderr.contains(secret.split_whitespace().last().unwrap()));
    scratch.run(&["build", "rules", "-o", "a.meldb", "--sign", "ours.pub"]).exits(2).says("the public one");
    scratch.run(&["keygen", "ours"]).exits(2).says("already exists");
    scratch.run(&["build", "rules", "-o", "ours", "--sign", "ours"]).exits(2);
    assert_eq!(scratch.read("ours"), secret.as_bytes());
    assert_ne!(scratch.read("theirs"), secret.as_bytes());
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&scratch.path("ours").metadata().unwrap()) & 0o077, 0);
}

#[test]
fn a_key_survives_an_editor_on_windows() {
    let scratch = signed();
    let text = String::from_utf8(scratch.read("ours.pub")).unwrap();
    scratch.write("saved.pub", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    decide(&scratch, "signed.meldb", &["saved.pub"]).exits(0);
}
