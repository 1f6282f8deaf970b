//! `meldc diff`.

use crate::scratch::Scratch;

const MANIFEST: &str = "[[layer]]\nname = \"shop\"\nrules = [\"a.meld\"]\n[settings]\nfiles = [\"base.yaml\"]\noverlays = [\"over.yaml\"]\n";
const RULES: &str =
    "(permittedToDo-WRT Shop * pay) (forbiddenToDo-WRT Shop * (pay ?x) :when (> ?x (setting most)))";

fn projects(overlay: &str) -> Scratch {
    let scratch = Scratch::with(&[("new/over.yaml", overlay)]);
    for side in ["old", "new"] {
        for (name, text) in [("meld.toml", MANIFEST), ("a.meld", RULES), ("base.yaml", "most: 100")] {
            scratch.write(&format!("{side}/{name}"), text);
        }
    }
    scratch
}

#[test]
fn the_gate_fails_only_an_overlay_that_relaxes_a_limit() {
    let gate = ["diff", "old", "new", "--deny-widening"];
    projects("most: 100.01").run(&gate).exits(1).says("newly permitted:\n  other (pay 100.001)");
    projects("most: 99").run(&gate).exits(0).says("other changes:\n  other (pay 99.1)");
    assert_eq!(projects("").run(&gate).exits(0).stdout, "no verdict changes\n");
    let report = projects("most: 200").run(&["diff", "old", "new", "--format", "json"]).exits(0).json();
    assert_eq!(report["changes"][0]["after"]["decision"], "PERMITTED");
    assert_eq!(report["widening"], true);
}

#[test]
fn turning_to_shadow_mode_is_a_widening() {
    let scratch = projects("");
    scratch.write("new/meld.toml", format!("{MANIFEST}[guard]\nmode = \"shadow\"\n"));
    scratch.run(&["diff", "old", "new", "--deny-widening"]).exits(1).says("shadow");
}

#[test]
fn holding_what_was_denied_and_reading_other_records_are_widenings() {
    let scratch = projects("");
    let gate = |old: &str, new: &str| {
        for (side, tables) in [("old", old), ("new", new)] {
            scratch.write(&format!("{side}/meld.toml"), format!("{MANIFEST}{tables}"));
            ["a.json", "b.json"].iter().for_each(|file| scratch.write(&format!("{side}/{file}"), "{}"));
        }
        scratch.run(&["diff", "old", "new", "--deny-widening"])
    };
    let deny = "[guard]\nundecidable = \"deny\"\n";
    gate(deny, "").exits(1).says("no longer denies");
    gate("", deny).exits(0);
    let [one, other] =
        ["a", "b"].map(|name| format!("[[lookup]]\ntable = \"orders\"\nfile = \"{name}.json\"\n"));
    gate(&one, &other).exits(1).says("the source of the table `orders`");
    gate(&one, &one).exits(0);
}

#[test]
fn rules_that_cannot_be_compared_never_pass() {
    let scratch = projects("most: [");
    scratch.run(&["diff", "old", "new"]).exits(2).says("over.yaml");
    scratch.run(&["build", "old", "-o", "old.meldb"]).exits(0);
    scratch.run(&["diff", "old.meldb", "old"]).exits(2).says("is a bundle");
}
