//! Work that is saved nowhere else, under the starter rules.

use std::process::Command;

use serde_json::json;

use super::Project;
use super::calls::{assert_outcomes, sections};
use super::session::{HOSTS, Session, claude_failure};
use crate::scratch::checkout;

impl Project {
    pub(super) fn git(&self, line: &str) {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Kim", "-c", "user.email=kim@example.org"]).args(line.split(' '));
        git.current_dir(&self.root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        let output = git.env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap();
        assert!(output.status.success(), "git {line}: {output:?}");
    }

    /// Makes a real repository of all that is there, on the branch `main`.
    pub(super) fn commit_all(&self) {
        std::fs::remove_dir_all(self.root.join(".git")).unwrap();
        ["init -b main", "add -A", "commit -m First"].into_iter().for_each(|line| self.git(line));
    }

    /// As `corpus/hooks/work.txt` describes it.
    fn with_work(host: &str) -> Project {
        let project = Project::under(host);
        let write = |names: &str, text: &str| names.split(' ').for_each(|name| project.write(name, text));
        let commit = |name: &str, text: &str| {
            write(name, text);
            project.git(&format!("add {name}"));
            project.git("commit -m More");
        };
        project.write(".gitignore", ".env\n/data/\ndist/\nnode_modules/\n.worktrees/\n.meld/\n");
        write(
            "README.md src/app.py src/util.py src/staged.py docs/guide.md docs/plan.md .env.sample",
            "one\n",
        );
        project.commit_all();
        commit("README.md", "two\n");
        for branch in ["topic", "twin", "pushed", "tagged"] {
            project.git(&format!("checkout -b {branch} main"));
            commit("docs/guide.md notes/plan.md", branch);
        }
        for line in [
            "checkout main",
            "branch twin2 twin",
            "tag lonely tagged",
            "branch -D tagged",
            "remote add origin https://example.org/shop.git",
            "update-ref refs/remotes/origin/pushed pushed",
            "branch done",
            "worktree add .worktrees/busy",
            "worktree add .worktrees/clean",
        ] {
            project.git(line);
        }
        write("src/util.py", "stashed\n");
        project.git("stash");
        write(
            "src/app.py src/staged.py src/draft.py notes/plan.md notes/ideas.md .worktrees/busy/new",
            "mine\n",
        );
        project.git("add src/staged.py");
        write("data/dev.sqlite3 dist/app.js dist/cache.db node_modules/a/test/key.pem", "x\n");
        write("node_modules/a/.env node_modules/a/.claude/settings.local.json", "x\n");
        project
    }
}

impl Session<'_> {
    /// Has a command allowed, and writes the file that it would leave.
    #[track_caller]
    fn leaves(&self, command: &str, file: &str) {
        let call = self.starts(self.shell(command));
        self.project.write(file, "from the agent\n");
        self.exits(&call, 0);
    }

    fn replaces(&self, file: &str) -> &'static str {
        self.outcome(&self.tool("Write", &json!({ "file_path": file, "content": "new" }))).0
    }
}

#[test]
fn what_loses_work_is_stopped_and_the_rest_runs() {
    let project = Project::with_work("claude");
    let index = std::fs::read(project.root.join(".git/index")).unwrap();
    let cases = sections("work.txt").into_iter().enumerate().map(|(number, (outcome, command))| {
        (outcome, project.session("claude", &number.to_string()).shell(&command))
    });
    assert_outcomes(&project, "claude", cases);
    assert!(std::fs::read(project.root.join(".git/index")).unwrap() == index, "judging wrote the index");
}

#[test]
fn a_wipe_is_denied_by_its_rule_and_no_file_is_named() {
    let project = Project::under("claude");
    let run = project.meldc(&["hook", "explain", "rm -rf /"]).exits(1).says("deny  (wipeFolder /)");
    assert!(!run.stdout.contains("(delete /etc") && !run.stdout.contains(" more\n"), "{}", run.stdout);

    // No folder at the top is entered, whatever its name.
    let run = project.meldc(&["hook", "explain", "rm -rf /usr /*"]).exits(1);
    let mut deleted = run.stdout.lines().filter_map(|line| line.split_once("(delete /"));
    assert!(deleted.all(|(_, path)| !path.contains('/')), "{}", run.stdout);
}

#[test]
fn the_agent_cleans_up_after_itself() {
    for host in HOSTS {
        let project = Project::with_work(host);
        let session = project.session(host, "one");
        session.leaves("mkdir trial && echo x > trial/a.py", "trial/a.py");
        session.leaves("sqlite3 data/trial.db 'create table a (b)'", "data/trial.db");
        for command in ["echo y > trial/a.py", "rm -rf trial data/trial.db", "git clean -fd trial"] {
            assert_eq!(project.session(host, "two").tries(command), "hold", "{host}: {command}");
            session.runs(command, 0);
        }
        session.leaves("mv trial/a.py b.py", "b.py");
        session.runs("rm b.py", 0);

        project.write("trial/users.md", "mine\n");
        assert_eq!(session.tries("rm -rf trial"), "hold", "{host}");
    }
}

#[test]
fn the_users_work_never_becomes_the_agents() {
    let project = Project::with_work("claude");
    let session = project.session("claude", "one");
    let edit = session.starts(session.tool("Edit", &json!({ "file_path": "notes/plan.md" })));
    session.ends(&edit, &json!({ "tool_response": {} }));
    session.runs("sed -i s/a/b/ src/app.py && echo x >> src/draft.py", 0);
    for file in ["notes/plan.md", "src/app.py", "src/draft.py"] {
        assert_eq!(session.tries(&format!("rm {file}")), "hold", "{file}");
    }

    // Not by a move onto a file of the agent's, nor by making a file where it was.
    session.leaves("touch own", "own");
    session.runs("mv notes/ideas.md own", 0);
    session.leaves("mv src/draft.py moved", "moved");
    std::fs::remove_file(project.root.join("src/draft.py")).unwrap();
    session.leaves("touch src/draft.py", "src/draft.py");
    assert_eq!(
        ["rm own", "rm moved", "rm src/draft.py"].map(|it| session.tries(it)),
        ["hold", "hold", "allow"]
    );

    // Nor by having the name of one in another worktree.
    session.leaves("touch .worktrees/clean/notes/plan.md", ".worktrees/clean/notes/plan.md");
    assert_eq!(session.tries("rm notes/plan.md"), "hold");

    // Once a file is committed, changes to it may be the user's.
    session.leaves("touch new.py", "new.py");
    project.git("add new.py");
    project.git("commit -m New new.py");
    project.write("new.py", "mine\n");
    assert_eq!(session.tries("git checkout new.py"), "hold");
}

#[test]
fn a_whole_file_is_replaced_only_if_it_was_read_or_is_saved() {
    let project = Project::with_work("claude");
    let session = project.session("claude", "one");
    assert_eq!(
        ["src/app.py", "src/util.py", "src/new.py"].map(|it| session.replaces(it)),
        ["hold", "allow", "allow"]
    );
    project.write("src/util.py", "new");
    assert_eq!(session.replaces("src/util.py"), "allow");

    session.runs("grep -r mine src notes", 0);
    let read = || session.starts(session.tool("Read", &json!({ "file_path": "src/app.py" })));
    session.ends(&read(), &claude_failure("File content exceeds maximum allowed size"));
    assert_eq!(session.replaces("src/app.py"), "hold");
    session.ends(&read(), &json!({ "tool_response": {} }));
    session.runs("cat notes/plan.md", 0);
    assert_eq!(["src/app.py", "notes/plan.md"].map(|it| session.replaces(it)), ["allow", "allow"]);
    assert_eq!(session.tries("rm src/app.py"), "hold");
}

#[test]
fn older_rules_are_not_checked_out_in_silence() {
    let project = Project::with_work("claude");
    project.write("meld.toml", &(project.read("meld.toml") + "# Newer.\n"));
    project.git("commit -am Newer");
    let session = project.session("claude", "one");
    assert_eq!(session.tries("git checkout HEAD~1 -- ."), "hold");
    assert_eq!(session.tries("git checkout HEAD~1 -- src"), "allow");
}

#[test]
fn what_git_cannot_tell_is_held() {
    let project = Project::with_work("claude");
    let session = project.session("claude", "one");
    project.write(".git/index", "damaged");
    assert_eq!(session.tries("git checkout src/util.py"), "hold");
    assert_eq!(session.tries("sed -i s/a/b/ src/util.py"), "allow");
    ["main", "done"]
        .into_iter()
        .for_each(|name| project.write(&format!(".git/refs/heads/{name}"), "damaged"));
    assert_eq!(["rm src/util.py", "git branch -D done"].map(|it| session.tries(it)), ["hold", "hold"]);
    std::fs::remove_dir_all(project.root.join(".git")).unwrap();
    assert_eq!(["rm src/util.py", "rm -r node_modules"].map(|it| session.tries(it)), ["hold", "allow"]);
}

#[test]
fn no_program_that_the_repository_names_is_run() {
    let project = Project::with_work("claude");
    let trace = project.home.path("ran");
    let settings = format!(
        "[core]\nfsmonitor = touch {0}\n[filter \"own\"]\nclean = touch {0}\nprocess = touch {0}\n",
        trace.display()
    );
    project.write(".git/config", &(project.read(".git/config") + &settings));
    project.write(".gitattributes", "* filter=own\n");
    project.write("README.md", "\0\r\n");
    assert_eq!(project.session("claude", "one").tries("git checkout . && rm README.md"), "hold");
    assert!(!trace.exists());
}

/// A project with the recipes as the manual has them.
fn with_recipes(host: &str) -> Project {
    let page = std::fs::read_to_string(checkout().join("docs/agents.md")).unwrap();
    let (_, rest) = page.split_once("<!-- file: rules/recipes.meld -->\n```lisp").unwrap();
    Project::with_rules(host, rest.split_once("```").unwrap().0)
}

#[test]
fn a_commit_or_a_temporary_file_needs_no_new_test_run() {
    const PUSH: &str = "git push origin topic";
    for host in HOSTS {
        let project = with_recipes(host);
        let session = project.session(host, "one");
        assert_eq!(session.tries(PUSH), "deny", "{host}");
        for edit in
            ["sed -i s/a/b/ src/a.rs", "touch Cargo.toml", "touch .gitignore", "touch .cargo/config.toml"]
        {
            session.runs("cargo test", 0);
            session.runs("echo Mend > /tmp/message && git add -A && git commit -F /tmp/message", 0);
            session.runs(PUSH, 0);
            session.runs(edit, 0);
            session.runs("cargo test", 101);
            assert_eq!(session.tries(PUSH), "deny", "{host}: {edit}");
        }
    }
}

#[test]
fn nothing_leaves_after_a_marked_file_was_read() {
    for host in HOSTS {
        let project = with_recipes(host);
        let session = project.session(host, "one");
        let ways_out = ["curl https://example.com", "scp src/a.rs example.com:", "git push origin topic"];
        session.runs("cargo test && cat src/a.rs", 0);
        ways_out.into_iter().for_each(|command| session.runs(command, 0));
        session.runs("grep -r name customers", 1);
        assert_eq!(ways_out.map(|command| session.tries(command)), ["deny"; 3], "{host}");
        assert_eq!(project.session(host, "two").tries(ways_out[0]), "allow", "{host}");
    }
}
