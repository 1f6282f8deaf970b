//! Words of a shell command that are partly known, and how a hold names those that are not.

use super::{Project, bash};
use crate::scratch::checkout;

const IN_UNKNOWN_FOLDERS: [&str; 2] =
    [r#"cat "$(go env GOMODCACHE)/lib/client.go""#, r#"git show "main:$X/a.go""#];

#[test]
fn each_partly_known_word_gets_its_outcome() {
    let (project, mut expected, mut wrong) = (Project::under("claude"), "", Vec::new());
    let cases = std::fs::read_to_string(checkout().join("corpus/hooks/words.txt")).unwrap();
    for line in cases.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if ["[allow]", "[hold]", "[deny]"].contains(&line) {
            expected = line.trim_matches(['[', ']']);
            continue;
        }
        let (outcome, reason) = project.outcome("claude", bash(line));
        if outcome != expected {
            wrong.push(format!("{outcome}, not {expected}: {line}\n  {:.300}", reason.replace('\n', " ")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_unknown_folder_may_be_one_that_the_user_has_banned() {
    for (file, text) in [
        ("rules/own.meld", r#"(forbiddenToDo * (read (glob "customers/**")))"#),
        ("rules/own.meld", r#"(forbiddenToDo-WRT Project * (read (glob "/opt/licensed/**")))"#),
        ("rules/own.meld", r#"(requireApproval * (read (glob "customers/**")))"#),
        (".agent/corrections.yaml", "paths:\n  secret: !append [\"customers/**\"]\n"),
        (".agent/corrections.yaml", "paths:\n  secret: !append [\"**/customers/**\"]\n"),
    ] {
        let project = Project::under("claude");
        let outcomes = || IN_UNKNOWN_FOLDERS.map(|command| project.outcome("claude", bash(command)).0);
        assert_eq!(outcomes(), ["allow"; 2]);
        project.write(file, text);
        assert_eq!(outcomes(), ["hold"; 2], "{text}");
    }
}

#[test]
fn a_digest_may_be_the_name_of_a_file_that_is_there() {
    let project = Project::under("claude");
    project.write("cache/feed12.json", "x");
    project.write("rules/own.meld", r#"(forbiddenToDo * (read "cache/feed12.json"))"#);
    assert_eq!(project.outcome("claude", bash("cat cache/$(echo x | sha1sum | head -c 6).json")).0, "deny");
}

#[test]
fn a_hold_names_what_could_not_be_worked_out() {
    let project = Project::under("codex");
    for (command, effect) in [
        (r#"grep "a$PATTERN" "$FILE""#, r#"(read <"$FILE">)"#),
        (r#"echo "a$X" > "$OUT/log""#, r#"(write <"$OUT/log">)"#),
        (r#"{ echo a; } > "$OUT""#, r#"(write <"$OUT">)"#),
        (r#"cd "$DIR" && cat a"#, r#"(read <cd "$DIR">)"#),
        ("bash -c 'cat $(cat list)'", "(read <$(cat list)>)"),
        ("xargs cat < list", "(read <xargs cat>)"),
        (r#"ls; eval "$CODE""#, r#"(run <eval "$CODE"> (<?>))"#),
        ("git undo", "(run <git undo> (<?>))"),
        ("echo 'unclosed", "(run <echo 'unclosed> (<?>))"),
    ] {
        let explained = project.meldc(&["hook", "explain", command]).exits(3).says(effect).stdout;
        let (_, shown) = project.outcome("codex", bash(command));
        let id = project.meldc(&["approvals", "list", "--format", "json"]).json_lines().pop().unwrap()["id"]
            .take();
        let stored = project.meldc(&["approvals", "show", id.as_str().unwrap()]).stdout;
        for text in [explained, shown, stored] {
            assert!(text.contains(effect) && !text.contains("<null>") && !text.contains("is null"), "{text}");
        }
        project.meldc(&["approvals", "list"]).says(&format!("pending  codex  Bash  {command}\n"));
    }
}

#[test]
fn a_named_word_is_masked_and_cannot_steer_the_terminal() {
    let project = Project::under("codex");
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let (_, shown) = project.outcome("codex", bash(&format!("cat \"$X/{token}/\u{1b}[2J\"")));
    let listed = project.meldc(&["approvals", "list"]).stdout;
    for text in [shown, listed, project.meldc(&["approvals", "show", "2"]).stdout] {
        assert!(text.contains("$X/[secret]") && !text.contains(&token) && !text.contains('\u{1b}'), "{text}");
    }
}
