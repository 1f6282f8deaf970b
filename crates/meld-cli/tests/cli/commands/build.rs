//! `meldc build` and `meldc inspect`.

use std::fs;

use ddic_engine::Bundle;
use serde_json::json;

use super::{ONE_LAYER, WARD, ward};
use crate::scratch::{Scratch, checkout};

fn built(scratch: &Scratch, rules: &[&str]) -> Vec<u8> {
    scratch.run(&[&["build", "-o", "out.meldb"], rules].concat()).exits(0);
    scratch.read("out.meldb")
}

#[test]
fn a_bundle_explains_as_its_sources_do_once_they_are_gone() {
    let scratch = ward();
    let from_sources = scratch.run(&["decide", "-r", "rules", "ada", "(read chart)"]).exits(0);
    built(&scratch, &["rules"]);
    fs::remove_dir_all(scratch.path("rules")).unwrap();
    assert_eq!(scratch.run(&["decide", "-r", "out.meldb", "ada", "(read chart)"]), from_sources);
}

#[test]
fn the_same_sources_give_the_same_bytes_from_any_folder_and_in_any_order() {
    let files = [("rules/ward.meld", WARD), ("rules/more.meld", "(forbiddenToDo * (read (glob \"*.key\")))")];
    let (here, there) = (Scratch::with(&files), Scratch::with(&[]));
    files.iter().rev().for_each(|(name, text)| there.write(&format!("far/away/{name}"), text));
    let bytes = built(&here, &["rules"]);
    assert!(bytes == built(&there, &["far/away/rules/"]));
    assert!(bytes == built(&there, &[there.path("far/away/rules").to_str().unwrap()]));
    assert!(bytes == built(&here, &["rules/ward.meld", "rules/more.meld"]));

    here.write("meld.toml", ONE_LAYER);
    there.write("far/away/meld.toml", ONE_LAYER);
    assert!(built(&here, &[]) == built(&there, &["far/away/meld.toml"]));
}

#[test]
fn any_error_leaves_the_target_as_it_was() {
    let scratch = ward();
    let before = built(&scratch, &["rules"]);
    let faults: [&[u8]; 7] = [
        b"(forbidenToDo a b)",
        b"(forbiddenToDo a)",
        b"(comment x\n(permittedToDo * *)",
        b"(genls nurse ada)",
        b"(isa B\xfcro room)",
        b"(forbiddenToDo a b :when (> ?x 1))",
        b"(expect perhaps a (b))",
    ];
    for fault in faults {
        scratch.write("rules/bad.meld", fault);
        scratch.run(&["build", "rules", "-o", "out.meldb"]).exits(1).says("nothing was written");
        scratch.run(&["build", "rules", "-o", "new.meldb"]).exits(1);
        assert!(scratch.read("out.meldb") == before);
        assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 2, "a file was left behind");
    }
}

#[test]
#[cfg(unix)]
fn a_reader_of_the_old_bundle_never_sees_the_new_one() {
    let scratch = ward();
    let old = built(&scratch, &["rules"]);
    let mut reader = fs::File::open(scratch.path("out.meldb")).unwrap();
    scratch.write("rules/more.meld", "(forbiddenToDo * smoke)");
    assert!(built(&scratch, &["rules"]) != old);
    let mut seen = Vec::new();
    std::io::copy(&mut reader, &mut seen).unwrap();
    assert!(seen == old);
}

#[test]
fn a_source_file_is_never_overwritten() {
    let scratch = ward();
    scratch.write("meld.toml", ONE_LAYER);
    for target in ["rules/ward.meld", "meld.toml"] {
        let before = scratch.read(target);
        scratch.run(&["build", "-o", target]).exits(2).says("source file");
        assert_eq!(scratch.read(target), before);
    }
    scratch.run(&["build", "-o", "absent/out.meldb"]).exits(2).says("cannot write");
}

#[test]
fn every_flipped_bit_and_every_cut_is_refused() {
    let scratch = ward();
    let bytes = built(&scratch, &["rules"]);
    let flipped = (0..bytes.len() * 8).map(|bit| {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        damaged
    });
    let cut = (0..bytes.len()).map(|length| bytes[..length].to_vec());
    let longer = [[&bytes[..], &[0]].concat()];
    let all: Vec<Vec<u8>> = longer.into_iter().chain(cut).chain(flipped).collect();
    assert!(all.iter().all(|damaged| Bundle::from_bytes(damaged.clone()).is_err()));
    // A process for each would be slow, so the command gets an even sample.
    for damaged in all.iter().step_by(all.len() / 24) {
        scratch.write("bad.meldb", damaged);
        assert_eq!(scratch.run(&["decide", "-r", "bad.meldb", "ada", "(read chart)"]).exits(2).stdout, "");
        scratch.run(&["inspect", "bad.meldb"]).exits(2).says("bad.meldb");
    }
}

#[test]
fn inspect_gives_the_version_the_digest_and_the_counts() {
    let scratch = ward();
    let bundle = Bundle::from_bytes(built(&scratch, &["rules"])).unwrap();
    let contents = scratch.run(&["inspect", "out.meldb", "--format", "json"]).exits(0).json();
    assert_eq!(contents["version"], json!(bundle.format_version()));
    assert_eq!(contents["digest"], json!(bundle.digest()));
    assert_eq!((&contents["counts"]["norms"], &contents["signature"]), (&json!(2), &json!("none")));
    assert_eq!(contents["norms"][1]["source"], "(permittedToDo-WRT Emergency night-nurse (read chart))");
}

#[test]
fn what_inspect_prints_is_meld_for_the_same_norms() {
    let scratch = Scratch::with(&[(
        "odd.meld",
        "(forbiddenToDo \"two words\" (\"glob\" \"5\" 5 \"*\" \"?x\" * \":id\" \"a\\\\b\\\"\" (a (b))))\n\
         (oughtToBe (say \"\"))\n(limitRate * say :max 1 :per 60)\n(forbidAggregate say 2)\n",
    )]);
    let corpus = ["rules/warehouse.meld", "rules/personalabteilung.meld", "conditions/paths.meld"];
    for rules in
        corpus.map(|name| checkout().join("corpus").join(name)).into_iter().chain([scratch.path("odd.meld")])
    {
        let forms = |path: &str| -> Vec<String> {
            let listing = scratch.run(&["inspect", path]).exits(0).stdout;
            scratch.write("listing.meld", &listing);
            listing.lines().filter_map(|line| Some(line.rsplit_once("  ; ")?.0.to_owned())).collect()
        };
        let first = forms(rules.to_str().unwrap());
        assert!(first.len() >= 4);
        assert_eq!(forms("listing.meld"), first);
    }
}
