//! Links, pipes and permissions.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::{Scratch, TWO_LAYERS, codes, names};

fn link(scratch: &Scratch, path: &str, target: &str) {
    symlink(target, scratch.path(path)).expect("the link is made");
}

#[test]
fn links_are_followed_and_each_file_is_read_once() {
    let scratch = Scratch::with(&["rules/a.meld", "rules/sub/b.meld", "shared/c.meld", "elsewhere.txt"]);
    link(&scratch, "rules/sub/loop", "..");
    link(&scratch, "rules/sub/again.meld", "../a.meld");
    link(&scratch, "rules/common", "../shared");
    link(&scratch, "rules/d.meld", "../elsewhere.txt");
    link(&scratch, "rules/.#a.meld", "someone@host.123");
    link(&scratch, "rules/old.md", "gone.md");
    link(&scratch, "alias", "rules");
    for paths in [&["rules"][..], &["alias"], &["alias", "rules"]] {
        assert_eq!(names(&scratch.project(paths)), ["a.meld", "common/c.meld", "d.meld", "sub/b.meld"]);
    }
}

#[test]
fn a_link_that_may_have_led_to_rules_is_not_passed_over() {
    for (name, target) in
        [("b.meld", "gone"), ("b.meld", "b.meld"), ("shared", "gone"), ("meld.toml", "gone")]
    {
        let scratch = Scratch::with(&["a.meld"]);
        link(&scratch, name, target);
        assert_eq!(scratch.refusal(&[""]), format!("the link `{name}` leads nowhere"));
    }
}

#[test]
fn an_overlay_behind_a_broken_link_is_not_absent() {
    let scratch = Scratch::with(&["org/a.meld", "team/b.meld"]);
    scratch.write("meld.toml", format!("{TWO_LAYERS}[settings]\noverlays = [\"local.yaml\"]"));
    link(&scratch, "local.yaml", "gone");
    assert_eq!(scratch.refusal(&[""]), "the link `local.yaml` leads nowhere");
}

#[test]
fn a_link_cannot_put_a_file_in_two_layers() {
    let scratch = Scratch::with(&["org/a.meld", "team/b.meld"]);
    scratch.write("meld.toml", TWO_LAYERS);
    link(&scratch, "org/b.meld", "../team/b.meld");
    assert_eq!(codes(&scratch.project(&[""])), ["file-in-two-layers"]);
}

#[test]
fn a_pipe_is_refused_without_waiting_on_it() {
    for name in ["pipe.meld", "meld.toml"] {
        let scratch = Scratch::with(&["a.meld"]);
        assert!(Command::new("mkfifo").arg(scratch.path(name)).status().unwrap().success());
        for given in ["", name] {
            assert_eq!(scratch.refusal(&[given]), format!("`{name}` is not a regular file"));
        }
    }
}

#[test]
fn what_cannot_be_read_is_refused() {
    for closed in ["a.meld", "sub"] {
        let scratch = Scratch::with(&["a.meld", "sub/b.meld"]);
        fs::set_permissions(scratch.path(closed), Permissions::from_mode(0o000)).unwrap();
        if fs::File::open(scratch.path(closed)).is_ok() {
            // Permissions do not bind the superuser.
            assert_eq!(names(&scratch.project(&[""])), ["a.meld", "sub/b.meld"]);
        } else {
            assert!(
                scratch.refusal(&[""]).starts_with(&format!("cannot read `{closed}`: permission denied"))
            );
        }
        fs::set_permissions(scratch.path(closed), Permissions::from_mode(0o700)).unwrap();
    }
}

#[test]
fn writing_keeps_links_and_permissions() {
    let scratch = Scratch::with(&["real.meld", "plain"]);
    let mode = |path| fs::metadata(scratch.path(path)).unwrap().permissions().mode() & 0o777;
    fs::set_permissions(scratch.path("real.meld"), Permissions::from_mode(0o640)).unwrap();
    link(&scratch, "link.meld", "real.meld");
    for path in ["link.meld", "new"] {
        meld_project::write_atomically(&scratch.path(path), b"new").unwrap();
    }
    assert!(scratch.path("link.meld").is_symlink());
    assert_eq!(fs::read(scratch.path("real.meld")).unwrap(), b"new");
    assert_eq!((mode("real.meld"), mode("new")), (0o640, mode("plain")));
}
