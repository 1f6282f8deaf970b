//! The effects `command` and `runSql`. Commands are traced, never run.

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

use std::ops::ControlFlow;

use meld_effects::{Call, Environment, Limit};

fn traced(command: &str, declares: fn(&str) -> bool) -> Result<Vec<String>, Limit> {
    let project = tempfile::tempdir().unwrap();
    std::fs::write(project.path().join("drop.sql"), "DROP TABLE a;").unwrap();
    std::fs::write(project.path().join("loop.sql"), "\\i loop.sql").unwrap();
    let environment = Environment::new(project.path(), project.path()).unwrap().with_commands(declares);
    let mut effects = Vec::new();
    environment.effects(Call::Shell(command), &mut |effect| {
        effects.push(effect.to_string());
        ControlFlow::Continue(())
    })?;
    Ok(effects)
}

fn effects(command: &str, action: &str) -> Vec<String> {
    let start = format!("({action} ");
    let all = traced(command, |_| true).unwrap();
    all.iter().filter_map(|effect| Some(effect.strip_prefix(&start)?.strip_suffix(')')?.to_owned())).collect()
}

#[test]
fn words_are_told_from_options() {
    assert_eq!(effects("npm -w web publish", "command"), [r#"npm (publish "") (-w -w=web)"#]);
    assert_eq!(effects("docker system prune -af", "command"), [r#"docker (system prune "") (-af -a -f)"#]);
    assert_eq!(effects("tool --x=y a -- -b", "command"), [r#"tool (a -b "") (--x --x=y)"#]);
    assert_eq!(effects("tool --x=\"$Y\"", "command"), [r#"tool ("") (--x --x=?)"#]);
}

#[test]
fn an_unknown_option_is_read_both_ways() {
    assert_eq!(effects("tool --x a b", "command"), [r#"tool (b "") (--x --x=a)"#, r#"tool (a b "") (--x)"#]);
    let many: String = (0..40).map(|number| format!(" --o{number} w{number}")).collect();
    assert_eq!(effects(&format!("tool{many}"), "command"), [r#"tool (<null> <null> <null> "") (<null>)"#]);
}

#[test]
fn the_other_effects_stay_as_they_are() {
    for command in [
        "docker exec db sh -c 'rm -rf /data; cat drop.sql > out; psql -c \"drop table a\"'",
        "pnpm --filter web exec rm drop.sql",
        "ssh example.org 'echo x > drop.sql' && python -m twine upload",
    ] {
        let mut all = traced(command, |_| true).unwrap();
        all.retain(|effect| !effect.starts_with("(command ") && !effect.starts_with("(runSql "));
        assert_eq!(all, traced(command, |_| false).unwrap());
        assert_eq!(all, traced(command, |action| action == "command").unwrap());
    }
}

#[test]
fn statements_are_named() {
    let sql =
        r#"psql -c 'DROP TABLE "A", s.b; alter table c drop d; delete from e where f; update g set h = 1'"#;
    let expected =
        ["drop table a", "drop table s.b", "drop column c", "delete someRows e", "update allRows g"];
    assert_eq!(effects(sql, "runSql"), expected);
    assert!(effects(r"psql -c '\dt'; sqlite3 a.db .tables", "runSql").is_empty());
}

#[test]
fn a_file_is_read_only_on_this_machine() {
    for command in ["psql -f drop.sql", "docker exec -i db psql < drop.sql"] {
        assert_eq!(effects(command, "runSql"), ["drop table a"]);
    }
    for command in ["docker exec db psql -f $PWD/drop.sql", "ssh example.org \"psql < $PWD/drop.sql\""] {
        assert_eq!(effects(command, "runSql"), ["<null> <null> <null>"]);
    }
}

#[test]
fn deep_statements_are_not_parsed_and_stay_in_doubt() {
    let brackets = format!("{}1{}", "(".repeat(5000), ")".repeat(5000));
    for condition in [brackets, "1 + ".repeat(50_000) + "1"] {
        let of = |start: &str| effects(&format!("psql -c '{start} from a where {condition}'"), "runSql");
        assert_eq!(of("delete"), ["<null> <null> <null>"]);
        assert_eq!(of("select 1"), [r#"select "" """#]);
    }
}

#[test]
fn endless_nesting_is_past_a_limit() {
    for command in ["psql -f loop.sql".to_owned(), "docker exec db ".repeat(100) + "ls"] {
        assert_eq!(traced(&command, |_| true), Err(Limit::Nesting));
    }
}
