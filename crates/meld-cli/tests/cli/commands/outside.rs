//! Rule bases that are not part of this project. They are read from `shared/` beside the checkout, and
//! each test says that it is skipped where that folder is absent.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::texts;
use crate::scratch::{Scratch, shared};

fn shared_or_skip(name: &str) -> Option<PathBuf> {
    let found = shared(name);
    if found.is_none() {
        // The test harness would hide an `eprintln!`.
        let _ = writeln!(std::io::stderr(), "skipped: there is no shared/{name} beside the checkout");
    }
    found
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn the_bundle_of_each_aegis_domain_gives_the_recorded_decisions() {
    let Some(domains) = shared_or_skip("aegis-domains") else { return };
    let domains: Vec<PathBuf> = entries(&domains).filter(|path| path.is_dir()).collect();
    assert!(!domains.is_empty());
    for domain in domains {
        let scratch = Scratch::with(&[]);
        scratch.run(&["build", domain.to_str().unwrap(), "-o", "domain.meldb"]).exits(0);
        let recorded = fs::read_to_string(domain.join("verdicts.jsonl")).unwrap();
        let cases: Vec<Value> = recorded.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let requests: String = cases.iter().map(|case| format!("{}\n", case["request"])).collect();
        let batch = ["decide", "-r", "domain.meldb", "--batch", "-"];
        let answers = scratch.run_with_input(&batch, requests).exits(0).json_lines();
        assert!(!cases.is_empty() && answers.len() == cases.len());
        for (case, decision) in cases.iter().zip(texts(&answers, "decision")) {
            assert_eq!(case["decision"], decision, "{}: {case}", domain.display());
        }
    }
}

#[test]
fn every_expectation_in_the_outside_cases_holds() {
    for folder in ["cases/rules", "cases/conditions"].into_iter().filter_map(shared_or_skip) {
        for file in entries(&folder) {
            Scratch::with(&[]).run(&["test", file.to_str().unwrap()]).exits(0);
        }
    }
}

#[test]
fn the_plan_constraints_of_the_devops_domain_take_effect() {
    let Some(domain) = shared_or_skip("aegis-domains/devops") else { return };
    let step = |action: &str| json!({"agent": "ciAgent", "action": action});
    let (build, silent_test, deploy) = (step("buildArtifact"), step("testArtifact"), step("deployArtifact"));
    let mut test = silent_test.clone();
    test["post_state"] = json!({"testStatus": "passed"});
    for (steps, broken) in [
        (json!([build, test, deploy]), &[][..]),
        (json!([build, silent_test, deploy]), &["(requirePrecondition"]),
        (json!([build, deploy, test]), &["(obligateSequence", "(requirePrecondition"]),
        (json!([test, deploy]), &["(obligateSequence"]),
        (json!([build, test, deploy, deploy, deploy]), &[]),
        (json!([build, test, deploy, deploy, deploy, deploy]), &["(forbidAggregate"]),
    ] {
        let arguments = ["plan", "-r", domain.to_str().unwrap(), "-", "--format", "json"];
        let run = Scratch::with(&[]).run_with_input(&arguments, json!({"steps": steps}).to_string());
        let verdict = run.exits(i32::from(!broken.is_empty())).json();
        let constraints = texts(verdict["violations"].as_array().unwrap(), "constraint");
        let forms: Vec<&str> = constraints.iter().filter_map(|source| source.split(' ').next()).collect();
        assert_eq!(forms, broken, "{steps}");
    }
}
