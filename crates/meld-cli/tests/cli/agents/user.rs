//! `meldc init --user`: the user's rules, and a project's that can only tighten them.

use std::net::TcpListener;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::workplace::{Workplace, approval};

const OWN: &str = ".config/meld/rules/own.meld";
const MANIFEST: &str = "[[layer]]\nname = \"theirs\"\nrules = [\"theirs.meld\"]\n";

fn with_rules(text: &str) -> Workplace {
    let place = Workplace::new();
    place.meldc("", &["init", "claude", "--user"]).exits(0);
    place.home.write(OWN, text);
    place
}

/// A project that has no hook of its own.
fn clone(place: &Workplace, more: &str, rules: &str) {
    place.home.write("shop/meld.toml", format!("{MANIFEST}{more}"));
    place.home.write("shop/theirs.meld", rules);
}

fn calls(place: &Workplace, option: &[&str]) -> usize {
    let run = place.meldc("shop", &[&["audit", "export"], option].concat()).exits(0);
    run.json_lines().iter().filter(|record| record["event"] == "call").count()
}

#[test]
fn every_folder_is_guarded_until_the_hook_is_removed() {
    let place = with_rules("(forbiddenToDo * (alter (glob \"src/**\")))");
    place.home.write("notes/a.txt", "");
    place.expect("notes", &[("touch made", "allow"), ("cat .env", "deny"), ("touch ../made", "deny")]);
    // Paths start at the top of the repository.
    place.expect("shop/src", &[("touch ../made", "allow"), ("touch b.rs", "deny")]);
    assert!(place.shell("shop", "git push -f").1.contains(".config/meld/rules/starter.meld:"));
    place.meldc("shop/src", &["doctor"]).exits(0).says("ok: claude (user)");
    place.meldc("shop", &["hook", "explain", "touch src/b.rs"]).exits(1);
    place.meldc("notes", &["audit", "list"]).exits(0).says("deny");
    assert!(!place.home.path("shop/.meld").exists());

    place.meldc("shop", &["init", "claude"]).exits(0);
    place.meldc("", &["uninstall"]).exits(0).says("nothing to do");
    place.meldc("", &["uninstall", "--user"]).exits(0);
    assert!(place.line("").is_none() && place.home.path(OWN).exists());
    place.expect("shop", &[("touch src/b.rs", "allow")]);
}

#[test]
fn a_home_is_no_project() {
    let place = with_rules("");
    place.home.write(".aws/credentials", "key");
    for folder in ["", "shop"] {
        let held = place.shell(folder, "cat ~/.aws/credentials");
        assert!(held.1.contains("packs/credentials.meld:"), "in `{folder}`: {held:?}");
        place.expect(folder, &[("cat ~/.gitconfig", "allow"), ("rm ~/.config/meld/meld.toml", "deny")]);
    }
}

#[test]
fn a_project_tightens_and_lifts_nothing() {
    let place = with_rules("(forbiddenToDo * (run deploy))");
    clone(&place, "", "(forbiddenToDo * (run make))");
    place.expect("shop", &[("make", "deny"), ("ls", "allow"), ("deploy", "deny")]);
    place.meldc("shop", &["hook", "explain", "ls"]).exits(0);

    place.home.write("shop/own.yaml", "paths:\n  secret: []\n");
    clone(&place, "[settings]\nfiles = [\"own.yaml\"]\n[guard]\nmode = \"shadow\"\n", "(permittedToDo * *)");
    place.expect("shop", &[("ls", "allow"), ("deploy", "deny"), ("cat .env", "deny")]);

    clone(&place, "", "(oops");
    let (outcome, words) = place.shell("shop", "ls");
    assert!(outcome == "block" && words.contains("theirs.meld:1"), "{words}");
}

#[test]
fn the_users_shadow_mode_leaves_a_project_in_force() {
    let place = with_rules("(requireApproval * (run deploy))");
    let manifest = ".config/meld/meld.toml";
    place.home.write(manifest, place.read(manifest).replace("\"enforce\"", "\"shadow\""));
    clone(&place, "", "(permittedToDo * *) (requireApproval * (run deploy))");
    place.expect("shop", &[("cat .env", "allow"), ("deploy", "deny")]);
}

#[test]
fn the_users_files_are_protected_under_any_rules() {
    let place = with_rules("; None.");
    for name in std::fs::read_dir(place.home.path(".config/meld/rules")).unwrap().flatten() {
        std::fs::remove_file(name.path()).or_else(|_| std::fs::remove_dir_all(name.path())).unwrap();
    }
    place.home.write(OWN, "(permittedToDo * *)");
    for folder in ["shop", ".config/meld"] {
        place.expect(
            folder,
            &[
                ("echo >> ~/.config/meld/rules/own.meld", "deny"),
                ("echo >> ~/.config/meld/meld.toml", "deny"),
                ("pwd >> ~/.config/meld/trusted-projects.txt", "deny"),
                ("rm -r ~/.config", "deny"),
                ("echo {} > ~/.claude/settings.json", "deny"),
                ("meldc uninstall --user", "deny"),
                ("touch ~/.config/other", "allow"),
            ],
        );
    }
}

#[test]
fn a_clone_reaches_nothing_outside_itself_until_it_is_trusted() {
    let place = with_rules("; None.");
    place.home.write("tokens.json", r#"{"github": {"token": "CANARY"}}"#);
    let ban = "(permittedToDo-WRT P * *) (forbiddenToDo * (run make) :when (present (lookup tokens github)))";
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let url = format!("url = \"http://{}/{{key}}\"", server.local_addr().unwrap());
    for source in [&url, "file = \"../tokens.json\""] {
        clone(&place, &format!("[[lookup]]\ntable = \"tokens\"\n{source}\n"), ban);
        let (_, words) = place.shell("shop", "make");
        assert!(words.contains("holding") && !words.contains("CANARY"), "{words}");
        assert_eq!(place.meldc("shop", &["doctor"]).stdout.contains("lookups by URL are off"), source == url);
    }
    assert!(server.accept().is_err());
    place
        .home
        .write(".config/meld/trusted-projects.txt", format!("{}\r\n", place.home.path("shop").display()));
    assert!(place.shell("shop", "make").1.contains("MELD denied"));
    place.home.write(".config/meld/trusted-projects.txt", "");

    clone(&place, "[settings]\nfiles = [\"../tokens.json\"]\n", "(permittedToDo * *)");
    let (outcome, words) = place.shell("shop", "ls");
    assert!(outcome == "block" && words.contains("not trusted"), "{words}");

    clone(&place, "", "(permittedToDo * *)");
    std::fs::remove_file(place.home.path("shop/.meld/rules.cache")).unwrap();
    symlink(place.home.path(OWN), place.home.path("shop/.meld/rules.cache")).unwrap();
    place.expect("shop", &[("ls", "block")]);
    assert_eq!(place.read(OWN), "; None.");
}

#[test]
fn with_two_hooks_a_call_is_judged_once_and_either_does_alone() {
    let place = with_rules("(forbiddenToDo * (run deploy))");
    place.meldc("shop", &["init", "claude"]).exits(0);
    place.home.write("shop/rules/own.meld", "(forbiddenToDo * (run make))");
    place.expect("shop", &[("ls", "allow"); 3]);
    assert_eq!([calls(&place, &[]), calls(&place, &["--user"])], [3, 3]);

    let released = format!("meldc hook claude -r {} || exit 2", place.home.path("shop/meld.toml").display());
    let lines = [place.line("").unwrap(), released, place.line("shop").unwrap()];
    assert_eq!(place.send_to(&lines[..2], "shop", &place.call("shop", "ls")).0, "allow");
    assert_eq!([calls(&place, &[]), calls(&place, &["--user"])], [4, 4]);
    for (index, line) in lines.chunks(1).enumerate() {
        for command in ["deploy", "make"] {
            assert_eq!(
                place.send_to(line, "shop", &place.call("shop", &format!("{command} {index}"))).0,
                "deny"
            );
        }
    }
}

#[test]
fn an_answer_does_not_outlive_an_edit_of_the_rules() {
    let place = with_rules("; None.");
    place.meldc("shop", &["init", "claude"]).exits(0);
    let call = place.call("shop", "make");
    assert_eq!(place.send_to(&[place.line("").unwrap()], "shop", &call).0, "allow");
    place.home.write("shop/rules/own.meld", "(forbiddenToDo * (run make))");
    assert_eq!(place.send_to(&[place.line("shop").unwrap()], "shop", &call).0, "deny");
}

#[test]
fn one_approval_serves_for_both_and_gives_both_reasons() {
    let place = with_rules("(requireApproval * (run deploy) :because \"Mine.\")");
    place.meldc("shop", &["init", "claude"]).exits(0);
    place.home.write(
        "shop/rules/own.meld",
        "(requireApproval * (run deploy) :because \"Theirs.\")\n(requireApproval * (run make))",
    );
    let id = approval(place.shell("shop", "deploy"));
    assert_eq!(place.meldc("shop", &["approvals", "list"]).exits(0).stdout.lines().count(), 1);
    place.meldc("shop", &["approvals", "show", &id]).says("Mine.").says("Theirs.");
    place.meldc("shop", &["approvals", "approve", &id, "--by", "kim"]).exits(0);
    place.expect("shop", &[("deploy", "allow")]);

    // What the project alone holds does not count under the user's rules until it runs.
    let before = calls(&place, &["--user"]);
    let id = approval(place.shell("shop", "make"));
    place.meldc("shop", &["approvals", "approve", &id, "--by", "kim", "-r", "."]).exits(0);
    place.expect("shop", &[("make", "allow")]);
    assert_eq!(calls(&place, &["--user"]), before + 1);
    place.expect("shop", &[("deploy", "deny"), ("make", "deny")]);

    let mut call = place.call("shop", "deploy now");
    call["permission_mode"] = json!("default");
    let (outcome, words) = place.send_to(&[place.line("").unwrap()], "shop", &call);
    assert_eq!(
        (outcome, words.matches("Mine.").count(), words.matches("Theirs.").count()),
        ("ask", 1, 1),
        "{words}"
    );
}

#[test]
fn a_hold_that_depends_on_history_shows_the_projects_reason_too() {
    let place =
        with_rules("(requireApproval * (run deploy) :when (not (called (run make))) :because \"Mine.\")");
    clone(&place, "", "(requireApproval * (run deploy) :because \"Theirs.\")");
    let (_, words) = place.shell("shop", "deploy");
    assert!(words.contains("Mine.") && words.contains("Theirs."), "{words}");
}

#[test]
fn the_users_approval_does_not_lift_a_projects_ban() {
    let place = with_rules("(requireApproval * (run deploy))");
    let id = approval(place.shell("shop", "deploy"));
    place.meldc("shop", &["approvals", "approve", &id, "--by", "kim"]).exits(0);
    clone(&place, "", "(forbiddenToDo * (run deploy) :when (not (called (run make))))");
    assert!(place.shell("shop", "deploy").1.contains("MELD denied"));
}
