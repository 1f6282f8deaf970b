//! The committed hook in a clone, after a move, in a subfolder and in worktrees.

use super::workplace::{Workplace, approval};
use crate::scratch::Run;

const RULES: &str = "(forbiddenToDo * (alter (glob \"src/**\")))\n(requireApproval * (run deploy))\n";
const ORDINARY: &[(&str, &str)] = &[
    ("touch made", "allow"),
    ("echo x >> src/a.rs", "deny"),
    ("echo >> rules/starter.meld", "deny"),
    ("touch rules/new.MELD", "deny"),
    ("git push -f origin topic", "deny"),
];

fn guarded() -> Workplace {
    let place = Workplace::new();
    place.meldc("shop", &["init", "claude"]).exits(0);
    place.home.write("shop/rules/own.meld", RULES);
    place.commit("shop");
    place
}

#[test]
fn the_line_works_in_a_clone_and_after_a_move() {
    let (place, odd) = (guarded(), "my pröj's (1) $x");
    assert_eq!(place.line("shop").unwrap(), "meldc hook claude --project || exit 2");
    place.git("", &["clone", "-q", "shop", "clone"]);
    std::fs::rename(place.home.path("shop"), place.home.path(odd)).unwrap();
    for folder in ["clone", odd] {
        place.expect(folder, ORDINARY);
        place.meldc(folder, &["doctor"]).exits(0);
    }
}

#[test]
fn without_meldc_on_the_path_calls_are_blocked_and_the_user_is_told() {
    let place = guarded();
    let mut hook = place.command("/bin/sh", "shop");
    Run::of(hook.args(["-c", &place.line("shop").unwrap()]).env("PATH", "/nowhere"), b"{}").exits(2);
    for (arguments, status) in [(&["doctor"][..], 1), (&["init", "claude"], 0)] {
        let mut meldc = place.command(env!("CARGO_BIN_EXE_meldc"), "shop");
        Run::of(meldc.args(arguments).env("PATH", "/nowhere"), b"").exits(status).says("not on the PATH");
    }
}

#[test]
fn another_manifest_lifts_nothing() {
    let place = guarded();
    place.home.write("shop/web/meld.toml", "[[layer]]\nname = \"all\"\nrules = [\"all.meld\"]\n");
    place.home.write("shop/web/all.meld", "(permittedToDo * *)");
    let (call, line) = (place.call("shop/web", "touch ../src/b.rs"), [place.line("shop").unwrap()]);
    // After a `cd`, and in a later session that a host begins there.
    for start in ["shop", "shop/web"] {
        assert_eq!(place.send_to(&line, start, &call).0, "deny");
    }
    std::fs::remove_file(place.home.path("shop/meld.toml")).unwrap();
    assert_eq!(place.send_to(&line, "shop/web", &call).0, "block");
}

#[test]
fn the_agent_cannot_take_the_hook_away() {
    let place = guarded();
    let line = [format!("PATH=\"$PATH:$HOME/shop/bin\" {}", place.line("shop").unwrap())];
    for (command, outcome) in [
        ("cp /bin/true bin/meldc", "deny"),
        ("cp /bin/true tools/meldc", "allow"),
        ("meldc uninstall", "deny"),
        ("git worktree repair web", "deny"),
        ("echo $PWD/web/.git > .git/worktrees/x/gitdir", "deny"),
    ] {
        assert_eq!(place.send_to(&line, "shop", &place.call("shop", command)).0, outcome, "{command}");
    }
}

#[test]
fn a_path_means_the_same_in_each_worktree() {
    let (place, inner) = (guarded(), "shop/.claude/worktrees/x");
    place.git("shop", &["worktree", "add", "-q", "../beside"]);
    place.git("shop", &["worktree", "add", "-q", ".claude/worktrees/x"]);
    for folder in ["shop", "beside", inner] {
        place.expect(folder, ORDINARY);
        place.expect(
            folder,
            &[("touch ~/beside/made ~/shop/made", "allow"), ("touch ~/beside/src/b", "deny")],
        );
        place.meldc(folder, &["doctor"]).exits(0);
    }
    // The agent enters a worktree in the course of a session.
    assert_eq!(place.send("shop", &place.call(inner, "touch src/b.rs")).0, "deny");
    assert_eq!(place.send("shop", &place.call(inner, "touch made")).0, "allow");
}

#[test]
fn worktrees_share_the_rules_and_the_store_of_the_main_one() {
    let place = guarded();
    place.git("shop", &["worktree", "add", "-q", "../beside"]);
    place.home.write("beside/rules/own.meld", "; An older branch.");
    place.expect("beside", ORDINARY);
    place.meldc("beside", &["hook", "explain", "touch src/b.rs"]).exits(1);

    let id = approval(place.shell("beside", "deploy"));
    place.meldc("shop", &["approvals", "show", &id]).exits(0);
    place.meldc("beside", &["approvals", "approve", &id, "--by", "kim"]).exits(0);
    place.expect("beside", &[("deploy", "allow"), ("deploy", "deny")]);
    assert!(!place.home.path("beside/.meld").exists());
}

#[test]
fn the_worktrees_of_a_bare_repository_share_a_store() {
    let place = guarded();
    place.git("", &["clone", "-q", "--bare", "shop", "bare.git"]);
    ["../one", "../two"].into_iter().for_each(|tree| place.git("bare.git", &["worktree", "add", "-q", tree]));
    place.expect("one", ORDINARY);
    let id = approval(place.shell("one", "deploy"));
    place.meldc("two", &["approvals", "show", &id]).exits(0);
}

#[test]
fn a_git_file_alone_makes_no_worktree() {
    let place = guarded();
    place.git("shop", &["worktree", "add", "-q", "../beside"]);
    place.home.write("shop/src/.git", place.read("beside/.git"));
    assert_eq!(place.send("shop", &place.call("shop/src", "touch b.rs")).0, "deny");

    place.home.write("shop/.git/worktrees/home/gitdir", place.home.path(".gitconfig").to_str().unwrap());
    place.expect("shop", &[("touch ~/made", "deny")]);

    place.home.write("other/.git", place.read("beside/.git"));
    place.meldc("other", &["init", "claude"]).exits(0);
    place.expect("other", &[("touch src/b.rs", "allow")]);
    assert!(place.home.path("other/.meld").exists());
}
