use std::fs::{self, File};
use std::io::read_to_string;

use meld_project::write_atomically;

use crate::{RULE, Scratch};

#[test]
fn a_reader_of_the_old_file_sees_all_of_it_and_nothing_is_left_behind() {
    let scratch = Scratch::with(&["a.meld"]);
    let old = File::open(scratch.path("a.meld")).unwrap();
    write_atomically(&scratch.path("a.meld"), b"new").unwrap();
    assert_eq!(read_to_string(old).unwrap(), RULE);
    assert_eq!(fs::read(scratch.path("a.meld")).unwrap(), b"new");
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 1);
}

#[test]
fn a_failed_write_changes_nothing() {
    let scratch = Scratch::with(&["folder/a.meld"]);
    let mut permissions = fs::metadata(scratch.path("folder/a.meld")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(scratch.path("folder/a.meld"), permissions).unwrap();
    for path in ["folder/a.meld", "folder", "absent/a.meld"] {
        assert!(write_atomically(&scratch.path(path), b"new").is_err(), "{path}");
    }
    assert_eq!(fs::read_to_string(scratch.path("folder/a.meld")).unwrap(), RULE);
}
