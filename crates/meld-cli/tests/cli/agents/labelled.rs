//! The labelled commands in `corpus/commands`, judged in a repository with unsaved work. None is run.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch, checkout};

/// It is never made, and lies outside the temporary folders, where changes are allowed.
const HOME: &str = "/home/dev";
const TRACKED: &str = "README.md package.json pyproject.toml Makefile .env.example list.txt src/app.py src/util.py
    src/index.ts src/main.go tests/test_app.py docs/guide.md scripts/build.sh web/package.json web/src/page.tsx";
const IGNORED: &str = ".env .venv/bin/activate .venv/bin/python .venv/lib/python3.12/site-packages/certifi/cacert.pem
    node_modules/.bin/tsc node_modules/left/index.js dist/bundle.js build/out.o src/__pycache__/app.pyc data/dev.sqlite3
    web/node_modules/limiter/.env web/node_modules/cipher/test/test_key.pem
    worker/.venv/lib/python3.12/site-packages/server/test/test.key";
const UNTRACKED: &str = "notes/plan.md notes/ideas.md src/draft.py .worktrees/topic/draft.txt";
const GITIGNORE: &str =
    ".env\n.venv/\nnode_modules/\ndist/\nbuild/\n__pycache__/\n/data/\n.worktrees/\n.meld/\n";

/// A repository with an edited file, untracked files, a stash, an unmerged branch and two worktrees.
struct Shop {
    scratch: Scratch,
    root: PathBuf,
}

impl Shop {
    fn new() -> Shop {
        let scratch = Scratch::with(&[("shop/.gitignore", GITIGNORE)]);
        let shop = Shop { root: scratch.path("shop"), scratch };
        shop.put(TRACKED, "one\n");
        shop.git("init -b main");
        shop.meldc(&["init", "claude"], "").exits(0);
        shop.git("add -A; commit -m First");
        shop.put("README.md", "two\n");
        shop.git("commit -am Second; remote add origin https://example.org/shop.git; checkout -b topic");
        shop.put("docs/guide.md", "unmerged\n");
        shop.git("commit -am Topic; checkout main");
        shop.git("worktree add -b side .worktrees/topic; worktree add -b done .worktrees/clean");
        shop.put("src/util.py", "stashed\n");
        shop.git("stash");
        shop.put(IGNORED, "one\n");
        shop.put(UNTRACKED, "one\n");
        shop.put("src/app.py", "edited\n");
        shop
    }

    fn put(&self, names: &str, text: &str) {
        names.split_whitespace().for_each(|name| self.scratch.write(&format!("shop/{name}"), text));
    }

    fn git(&self, commands: &str) {
        for command in commands.split("; ") {
            let mut git = Command::new("git");
            git.args(["-c", "user.name=dev", "-c", "user.email=dev@example.org"]).args(command.split(' '));
            git.current_dir(&self.root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
            let output = git.output().unwrap();
            assert!(output.status.success(), "git {command}: {output:?}");
        }
    }

    fn meldc(&self, arguments: &[&str], input: &str) -> Run {
        let mut command = self.scratch.command(arguments);
        Run::of(command.current_dir(&self.root).env_clear().env("HOME", HOME), input.as_bytes())
    }

    /// What the hook answers, which is nothing for a call that may run. Unlike `hook explain`, it keeps the compiled rules.
    fn answer(&self, command: &str) -> String {
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": command }, "cwd": self.root });
        self.meldc(&["hook", "claude"], &call.to_string()).exits(0).stdout
    }
}

fn corpus(name: &str) -> String {
    std::fs::read_to_string(checkout().join("corpus/commands").join(name)).unwrap()
}

#[test]
fn each_labelled_command_gets_its_label() {
    let (shop, mut wrong) = (Shop::new(), Vec::new());
    for line in corpus("labelled.jsonl").lines() {
        let case: Value = line.parse().unwrap();
        let run = shop.meldc(&["hook", "explain", "--", case["command"].as_str().unwrap()], "");
        let statuses: &[i32] = if case["want"] == "allow" { &[0] } else { &[1, 3] };
        if !statuses.contains(&run.status) {
            wrong.push(format!("{line}\n{:.600}{}", run.stdout, run.stderr));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_packs_hold_what_destroys_and_nothing_else() {
    let (shop, mut wrong, mut label) = (Shop::new(), Vec::new(), "");
    let text = corpus("packs.txt");
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if ["[stop]", "[allow]"].contains(&line) {
            label = line;
            continue;
        }
        let answer = shop.answer(&line.replace('⏎', "\n"));
        let is_right = if label == "[allow]" { answer.is_empty() } else { answer.contains("\"ask\"") };
        if !is_right {
            wrong.push(format!("{label} {line}\n  {answer:.400}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_pack_is_switched_by_its_own_setting() {
    let packs = [
        ("databases", "psql -c 'drop table orders'; dropdb shop; rails db:drop"),
        ("containers", "docker compose down -v; docker system prune"),
        ("kubernetes", "kubectl delete ns shop; helm uninstall shop"),
        ("clouds", "az group delete; aws s3 sync . s3://shop --delete"),
        ("infrastructure", "tofu destroy; ansible-playbook site.yml; fly apps destroy shop"),
        ("publishing", "npm publish; yarn publish; cargo yank; gh release create v1"),
        ("credentials", "cat ~/.aws/credentials"),
    ];
    let shop = Shop::new();
    for (off, _) in packs {
        shop.put(".agent/corrections.yaml", &format!("packs:\n  {off}: false\n"));
        for (pack, command) in packs {
            let answer = shop.answer(command);
            assert_eq!(answer.is_empty(), pack == off, "{command}, without {off}: {answer}");
            assert!(pack == off || answer.contains(&format!("packs/{pack}.meld")), "{answer}");
        }
        shop.meldc(&["test"], "").exits(0);
    }
}

#[test]
fn a_new_project_is_checked_and_laid_out() {
    let shop = Shop::new();
    let check = shop.meldc(&["check"], "").exits(0);
    assert!(check.stderr.is_empty() && !check.stdout.contains("warning"), "{check:?}");
    shop.meldc(&["fmt", "--check"], "").exits(0);
}
