//! Patches, applied by the real programs.

#![cfg(unix)]
// A helper that cannot set up a test should stop it.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::process::Command;

use meld_author::patch;

const PROGRAMS: [&[&str]; 2] =
    [&["git", "apply", "edit.patch"], &["patch", "-p1", "--fuzz=0", "-i", "edit.patch"]];

/// Each case is a name, the saved text, the edited text, and what the file must then hold. The files lie in a folder
/// within a repository.
fn assert_applies(cases: &[[String; 4]]) {
    for program in PROGRAMS {
        let repository = tempfile::tempdir().unwrap();
        assert!(
            Command::new("git").args(["init", "-q"]).current_dir(&repository).status().unwrap().success()
        );
        let folder = repository.path().join("policy");
        fs::create_dir_all(folder.join("rules")).unwrap();
        let mut all = String::new();
        for [name, saved, edited, _] in cases {
            fs::write(folder.join(name), saved).unwrap();
            all += &patch(name.as_bytes(), saved, edited);
        }
        fs::write(folder.join("edit.patch"), &all).unwrap();
        let mut command = Command::new(program[0]);
        command.args(&program[1..]).env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(&folder);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}\n{all}");
        for [name, saved, edited, expected] in cases {
            let found = fs::read_to_string(folder.join(name)).unwrap();
            assert_eq!(&found, expected, "{program:?}: {saved:?} to {edited:?}");
        }
    }
}

#[test]
fn a_file_keeps_its_line_ends_and_its_byte_order_mark() {
    let cases = [
        ["rules/plain.meld", "a\nb\n", "a\nc\n", "a\nc\n"],
        ["crlf.meld", "a\r\nb\r\n", "a\nx\nb\n", "a\r\nx\r\nb\r\n"],
        ["mixed.meld", "a\r\nb\nc\r\n", "a\nb\nc\nd\n", "a\r\nb\nc\r\nd\r\n"],
        ["marked.meld", "\u{feff}a\r\nb", "x\na\nb\nc", "\u{feff}x\r\na\r\nb\r\nc"],
        ["unended.meld", "a", "a\nb\n", "a\nb\n"],
        ["empty.meld", "", "a\n", "a\n"],
        ["dashes.meld", "-- a\n++ b\n", "++ a\n\\ c\n", "++ a\n\\ c\n"],
        ["two words.meld", "a\n", "b\n", "b\n"],
        ["bü\"ro\\\t\n.meld", "a\n", "b\n", "b\n"],
    ];
    assert_applies(&cases.map(|case| case.map(str::to_owned)));
    assert_eq!(patch(b"same.meld", "\u{feff}a\r\nb\n", "a\nb\n"), "");
}

#[test]
fn any_edit_gives_just_the_edited_text() {
    let mut random = fastrand::Rng::with_seed(0);
    let mut cases = Vec::new();
    for number in 0..200 {
        let line = |random: &mut fastrand::Rng| ["a\n", "b\n", "\n", "(c d)\n", "e \n"][random.usize(..5)];
        let old: Vec<&str> = (0..random.usize(1..40)).map(|_| line(&mut random)).collect();
        let mut new = old.clone();
        for _ in 0..random.usize(1..5) {
            let start = random.usize(..=new.len());
            let (end, count) = (new.len().min(start + random.usize(..3)), random.usize(..3));
            new.splice(start..end, (0..count).map(|_| line(&mut random)));
        }
        let [old, new] = [old, new].map(|lines| lines.concat() + ["z", "z\n"][random.usize(..2)]);
        let (mark, end) = (["", "\u{feff}"][random.usize(..2)], ["\n", "\r\n"][random.usize(..2)]);
        let saved = |text: &str| format!("{mark}{}", text.replace('\n', end));
        cases.push([format!("{number}.meld"), saved(&old), new.clone(), saved(&new)]);
    }
    assert_applies(&cases);
}
