//! `meldc corrections`.

use super::{Project, bash};
use crate::scratch::Run;

const OVERLAY: &str = ".agent/corrections.yaml";

fn propose(project: &Project, key: &str, value: &str) -> Run {
    project.meldc(&["corrections", "propose", key, value, "--because", "It is needed."])
}

#[test]
fn an_accepted_proposal_holds_from_the_next_call() {
    // Under today's starter rules, an unoptimised build takes minutes to list all that this changes.
    let project = Project::under("claude").with_released_rules();
    propose(&project, "paths.not_secret", "['**/.env.example', .env]").exits(0).says("1  pending");
    project.meldc(&["corrections", "list"]).exits(0).says("newly permitted").says("(read .env)");
    assert_eq!(project.outcome("claude", bash("cat .env")).0, "deny");
    project.meldc(&["corrections", "accept", "1"]).exits(0);
    assert_eq!(project.outcome("claude", bash("cat .env")).0, "allow");
    project.meldc(&["corrections", "accept", "1"]).exits(2).says("already accepted");
    project.meldc(&["audit", "list"]).says("proposed").says("accepted");
}

#[test]
fn a_rejected_proposal_is_answered_at_once_in_any_spelling() {
    let project = Project::under("claude");
    propose(&project, "git.protected_branches", "[main]").exits(0);
    project.meldc(&["corrections", "reject", "1", "--because", "Not now."]).exits(0);
    propose(&project, "git.protected_branches", "[ \"main\" ]").exits(1).says("Not now.");
    assert!(!project.root.join(OVERLAY).exists());
}

#[test]
fn what_could_never_be_accepted_cannot_be_proposed() {
    let project = Project::under("claude");
    for (key, value, cause) in [
        ("guard.files", "[]", "locked"),
        ("guard", "{}", "locked"),
        ("paths.secrets", "[]", "no setting"),
        ("paths.secret", "5", "do not compile"),
        ("paths.secret", "[]\nguard: {files: []}", "more than one value"),
    ] {
        propose(&project, key, value).exits(2).says(cause);
    }
}

#[test]
fn the_rest_of_the_overlay_stays_as_it_was() {
    let set = "protected_branches: [\"a: #b\"]";
    for (before, after) in [
        ("# Mine.", format!("# Mine.\ngit:\n  {set}\n")),
        (
            "paths:\r\n    read_only: [x] # why\r\n",
            format!("paths:\r\n    read_only: [x] # why\r\ngit:\r\n  {set}\r\n"),
        ),
        (
            "git:\n    # Kept.\n    protected_branches: !append\n    - old\n\n# Next.\npaths:\n  read_only: [x]\n",
            format!("git:\n    # Kept.\n    {set}\n\n# Next.\npaths:\n  read_only: [x]\n"),
        ),
    ] {
        let project = Project::under("claude");
        project.write(OVERLAY, before);
        propose(&project, "git.protected_branches", "['a: #b']").exits(0);
        project.meldc(&["corrections", "accept", "1"]).exits(0);
        assert_eq!(project.read(OVERLAY), after);
    }
    let project = Project::under("claude");
    project.write(OVERLAY, "git: {protected_branches: [x]}\n");
    propose(&project, "git.protected_branches", "[y]").exits(2).says("block style");
}
