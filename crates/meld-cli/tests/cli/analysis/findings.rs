//! What `check`, `test --coverage` and `graph` show of the analysis.

use serde_json::json;

use crate::scratch::{Scratch, shared};

const TIE: &str =
    "(permittedToDo-WRT Care nurse (give ?dose) :when (> ?dose 0.1))\n(forbiddenToDo-WRT Law nurse give)\n";

#[test]
fn a_conflict_s_witness_is_a_request_that_decide_cannot_settle() {
    let scratch = Scratch::with(&[("a b.meld", TIE)]);
    let warning = scratch.run(&["check", ".", "--format", "json"]).exits(0).json();
    assert_eq!((&warning["code"], &warning["severity"]), (&json!("unresolved-conflict"), &json!("warning")));
    assert_eq!(warning["labels"].as_array().unwrap().len(), 2);
    let answer =
        scratch.run_with_input(&["decide", "-r", ".", "--batch", "-"], warning["witness"].to_string());
    assert_eq!(answer.json()["reason"], "unresolved_conflict");

    let log = scratch.run(&["check", "a b.meld", "--format", "sarif"]).exits(0).json();
    let result = &log["runs"][0]["results"][0];
    assert_eq!(result["properties"]["witness"], warning["witness"]);
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "a%20b.meld");
}

#[test]
fn each_rule_of_a_sarif_log_has_what_github_requires() {
    let scratch = Scratch::with(&[("tie.meld", TIE), ("broken.meld", "(default-rule a)\n(frobnicate)")]);
    let rules = |file: &str| {
        scratch.run(&["check", file, "--format", "sarif"]).json()["runs"][0]["tool"]["driver"]["rules"].take()
    };
    let (tie, broken) = (rules("tie.meld"), rules("broken.meld"));
    for (rule, words, advice) in [
        (&tie[0], " tie ", "; allow: unresolved-conflict"),
        (&broken[0], "of AEGIS's schema 2 that", "meldc check"),
        (&broken[1], "first word", "meldc check"),
    ] {
        let [full, help] = ["fullDescription", "help"].map(|key| rule[key]["text"].as_str().unwrap());
        assert!(full.contains(words) && help.starts_with(full) && help.contains(advice), "{rule}");
    }
}

#[test]
fn only_check_pays_for_the_analysis() {
    let scratch = Scratch::with(&[("a.meld", TIE)]);
    scratch.run(&["check", "a.meld", "--deny-warnings"]).exits(1).says("(codePrevalence Law Care)");
    assert_eq!(
        scratch.run(&["build", "a.meld", "-o", "a.meldb", "--deny-warnings"]).exits(0).stderr,
        "wrote `a.meldb`\n"
    );
}

#[test]
fn the_aegis_domains_have_no_ties() {
    let domains = shared("aegis-domains").into_iter().flat_map(|folder| folder.read_dir().unwrap());
    for domain in domains.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        let run = Scratch::with(&[]).run(&["check", domain.to_str().unwrap(), "--format", "json"]).exits(0);
        assert!(run.json_lines().iter().all(|warning| warning["code"] == "near-miss"), "{run:?}");
    }
}

#[test]
fn a_norm_that_is_only_in_doubt_is_not_exercised() {
    let scratch = Scratch::with(&[("a.meld", &format!("{TIE}(expect undecidable nurse (give))"))]);
    let summary = scratch.run(&["test", "a.meld", "--coverage", "--format", "json"]).exits(0).json();
    assert_eq!((&summary["norms"], &summary["unexercised"][0]["line"]), (&json!(2), &json!(1)));
    assert_eq!(summary["unexercised"].as_array().unwrap().len(), 1);
}

#[test]
fn a_name_stays_text_in_the_graph() {
    let scratch = Scratch::with(&[("a.meld", "(genls \"a\\\"]) --> <b>`x`\nclick %%{\" end)")]);
    let graph = scratch.run(&["graph", "a.meld"]).exits(0).stdout;
    assert!(graph.contains("n0([\"a#34;#93;) --#62; #60;b#62;#96;x#96; click #37;#37;#123;\"])"), "{graph}");
    assert!(graph.contains("n0 --> n1"), "{graph}");
}
