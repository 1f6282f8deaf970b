//! The sample bundle of `corpus/bundles`, whole and damaged.

use std::path::{Path, PathBuf};

use ddic_engine::{Bundle, BundleError, Request, Verdict};
use meld_evidence::differential::notes;
use meld_evidence::{Generator, Options, RuleText};
use meld_json::read_request;
use meld_project::Rules;
use serde_json::json;
use xxhash_rust::xxh3::xxh3_128;

const FEATURES_OFFSET: usize = 12;
const ACCELERATOR: usize = 12;
const DIGEST_BYTES: usize = 16;

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpus/bundles").join(name)
}

fn lines(name: &str) -> Vec<String> {
    std::fs::read_to_string(sample(name)).unwrap().lines().map(String::from).collect()
}

fn compiled() -> Bundle {
    let Rules::Sources(project) = meld_project::load(&[sample("sources/meld.toml")]).unwrap() else {
        unreachable!("a manifest names sources")
    };
    project.compile().bundle.unwrap()
}

fn compiled_with_history() -> Bundle {
    RuleText::from_forms(lines("history/shop.meld")).compile().unwrap()
}

fn assert_expected_verdicts(bundle: &Bundle) {
    assert_verdicts(bundle, lines("requests.jsonl"), lines("verdicts.jsonl"));
}

fn assert_verdicts(bundle: &Bundle, requests: Vec<String>, verdicts: Vec<String>) {
    assert_eq!(requests.len(), verdicts.len());
    for (line, expected) in requests.iter().zip(verdicts) {
        let request = read_request(line.as_bytes());
        let verdict = request.map_or(Verdict::INVALID_REQUEST, |request| bundle.decide(&request));
        let found = json!({
            "decision": verdict.decision().as_str(),
            "reason": verdict.reason().as_str(),
            "obligatory": verdict.is_obligatory(),
        });
        assert_eq!(found, expected.parse::<serde_json::Value>().unwrap(), "{line}");
    }
}

/// The bytes with an edit, under a digest that fits them.
fn forged(bytes: &[u8], edit: impl FnOnce(&mut [u8])) -> Result<Bundle, BundleError> {
    let mut body = bytes[..bytes.len() - DIGEST_BYTES].to_vec();
    edit(&mut body);
    body.extend(xxh3_128(&body).to_le_bytes());
    Bundle::from_bytes(body)
}

#[test]
fn the_sample_s_sources_give_its_verdicts() {
    assert_expected_verdicts(&compiled());
}

/// The files are never rebuilt: they stand for the bundles that users have stored.
#[test]
fn the_stored_bundles_of_each_format_give_their_verdicts() {
    for (name, version) in [("format-1.meldb", 1), ("format-2.meldb", 2)] {
        let bytes = std::fs::read(sample(name)).unwrap();
        let bundle = Bundle::from_bytes(bytes.clone()).unwrap();
        assert_eq!((bundle.format_version(), bundle.as_bytes()), (version, &bytes[..]));
        assert_expected_verdicts(&bundle);
    }
}

#[test]
fn the_stored_bundle_with_history_and_its_source_give_their_verdicts_reasons_and_keys() {
    let stored = Bundle::from_bytes(std::fs::read(sample("history/format-2.meldb")).unwrap()).unwrap();
    assert_eq!(stored.as_bytes()[FEATURES_OFFSET], 0b11_1111);
    for bundle in [stored, compiled_with_history()] {
        let requests = lines("history/requests.jsonl");
        assert_verdicts(&bundle, requests.clone(), lines("history/verdicts.jsonl"));
        let requests = requests.iter().map(|line| read_request(line.as_bytes()).unwrap());
        let notes = requests.flat_map(|request| notes(&bundle, &request, &bundle.explain(&request)));
        let notes: Vec<String> = notes.filter_map(|(_, _, text)| text).collect();
        assert_eq!(notes, ["Order W2 belongs to bo.", "s1", "W1", "60"]);
    }
}

#[test]
fn a_stored_signed_bundle_of_format_1_is_trusted_under_its_key_alone() {
    let path = [sample("format-1-signed.meldb")];
    let Rules::Bundle(bundle) = meld_project::load_trusted(&path, &[sample("format-1.key.pub")]).unwrap()
    else {
        unreachable!("the file is a bundle")
    };
    assert_expected_verdicts(&bundle);
    assert_eq!(
        Bundle::from_signed_bytes(bundle.as_bytes().to_vec(), &[[7; 32]]).err(),
        Some(BundleError::Untrusted)
    );
}

/// Where a section of format 2 starts.
fn section_start(bytes: &[u8], section: usize) -> usize {
    u32::from_le_bytes(*bytes[20 + 8 * section..].first_chunk().unwrap()) as usize
}

#[test]
fn an_accelerator_of_another_version_is_rebuilt_and_leaves_the_sha256_alone() {
    let bundle = compiled();
    let start = section_start(bundle.as_bytes(), ACCELERATOR);
    let later = forged(bundle.as_bytes(), |body| body[start..start + 64].fill(0xee)).unwrap();
    assert_expected_verdicts(&later);
    assert_ne!(later.digest(), bundle.digest());
    assert_eq!(later.sha256(), bundle.sha256());
    assert_eq!(Bundle::from_bytes(bundle.to_signed_bytes(&[1; 32])).unwrap().sha256(), bundle.sha256());

    // One of a known version must find every name, as it could otherwise hide a ban behind the same SHA-256.
    let seed = start + 4;
    assert!(forged(bundle.as_bytes(), |body| body[seed] ^= 1).is_err());
}

#[test]
fn a_bundle_requires_only_the_features_that_it_uses() {
    let features = |text: &str| {
        let bundle =
            meld_compile::compile(&meld_compile::RuleBase::from_texts([("r.meld", text)])).bundle.unwrap();
        bundle.as_bytes()[FEATURES_OFFSET]
    };
    assert_eq!(features("(actionParameter read file File)"), 0);
    assert_eq!(features("(actionParameter read file Path)"), 1);
    assert_eq!(features("(forbiddenToDo * (pay ?parts) :when (> (count ?parts) 1))"), 0);
    assert_eq!(features("(forbiddenToDo * (pay ?parts) :when (> (sum ?parts) 1))"), 2);
    assert_eq!(features("(limitBudget * (pay ?parts) :cost (sum ?parts) :max 1 :per 60)"), 2);
    assert_eq!(features("(forbiddenToDo * pay :when (called pay))"), 2 | 4);
    assert_eq!(features("(forbiddenToDo * (pay ?id) :when (present (lookup orders ?id)))"), 2 | 8);
    assert_eq!(features("(limitRate * (pay ?id) :max 1 :per 60 :key ?id)") & !2, 16);
    assert_eq!(features("(forbiddenToDo * (pay ?id) :because (\"Not \" ?id))") & !2, 32);
    assert_eq!(features("(forbiddenToDo * pay :because (\"Not \" now.))"), 0);
    assert_eq!(
        features("(scenario \"paid\" (given ada pay) (stub orders W1) (expect undecidable ada pay))"),
        0
    );
}

#[test]
fn a_generated_bundle_has_a_feature_bit_for_facts_exactly_if_a_norm_uses_the_feature() {
    let marks: [(u8, &[&str]); 4] = [
        (4, &["(calls ", "(called ", "(earlier ", "(happened "]),
        (8, &["(lookup ", "(order "]),
        (16, &[" :key "]),
        (32, &[" :because ("]),
    ];
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..150 {
        let options = Options { norms: 1, checks: seed % 2 == 0, ..Options::from_seed(seed).with_facts() };
        let mut rules = Generator::with_options(seed, options).rules();
        // A definition that nothing uses may count or not, so those go.
        for name in ["earlier", "happened", "order"] {
            if rules.to_string().matches(&format!("({name} ")).count() == 1 {
                let start = format!("(define ({name} ");
                rules.files_mut().for_each(|file| file.forms.retain(|form| !form.starts_with(&start)));
            }
        }
        let (text, features) = (rules.to_string(), rules.compile().unwrap().as_bytes()[FEATURES_OFFSET]);
        for (bit, marks) in marks {
            assert_eq!(
                features & bit != 0,
                marks.iter().any(|mark| text.contains(mark)),
                "bit {bit}\n{text}"
            );
            seen.insert((bit, features & bit));
        }
    }
    assert_eq!(seen.len(), 2 * marks.len());
}

#[test]
fn a_flipped_bit_or_a_cut_is_refused_at_every_byte() {
    let bytes = compiled().as_bytes().to_vec();
    for position in 0..bytes.len() {
        assert!(Bundle::from_bytes(bytes[..position].to_vec()).is_err(), "cut at {position}");
        let mut flipped = bytes.clone();
        flipped[position] ^= 1 << (position % 8);
        assert!(Bundle::from_bytes(flipped).is_err(), "flipped in byte {position}");
    }
}

#[test]
fn an_unknown_version_or_feature_is_refused() {
    let bundle = compiled();
    let with = |offset: usize, byte: u8| forged(bundle.as_bytes(), |body| body[offset] = byte).err();
    assert_eq!(with(FEATURES_OFFSET, 0), None);
    assert_eq!(with(FEATURES_OFFSET, 128), Some(BundleError::UnknownFeatures(128)));
    assert_eq!(with(FEATURES_OFFSET - 4, 99), Some(BundleError::UnknownVersion(99)));
}

/// Found by fuzzing: its stored index leads an action to norms that its other tables do not.
#[test]
fn a_forged_bundle_whose_tables_contradict_each_other_is_decided_as_it_is_explained() {
    let bundle = forged(&std::fs::read(sample("forged.meldb")).unwrap(), |_| {}).unwrap();
    let words: Vec<String> =
        bundle.norms().iter().map(|norm| norm.to_string().replace(['(', ')'], "")).collect();
    let words: Vec<&str> = words.iter().flat_map(|norm| norm.split(' ')).collect();
    let requests = words.windows(2).map(|pair| Request::new(pair[0], pair[1]));
    assert!(requests.len() > 20);
    for request in requests {
        assert_eq!(bundle.decide(&request), bundle.explain(&request).verdict, "{request}");
    }
}

/// A small, seeded form of the `bundle` fuzz target.
#[test]
fn a_forged_bundle_is_refused_or_answers_every_request() {
    forge_and_ask(&compiled(), &lines("requests.jsonl"));
    forge_and_ask(&compiled_with_history(), &lines("history/requests.jsonl"));
}

fn forge_and_ask(bundle: &Bundle, lines: &[String]) {
    let requests: Vec<Request<'_>> = lines.iter().flat_map(|line| read_request(line.as_bytes())).collect();
    let (mut random, mut loaded) = (fastrand::Rng::with_seed(0), 0);
    for _ in 0..300 {
        let edit = |body: &mut [u8]| {
            // Small numbers in the low byte of a word are the ones that may pass for an index.
            let position = random.usize(..body.len()) & !3;
            body[position] = random.choice([0, 1, 31, 255, body[position].wrapping_add(1)]).unwrap();
        };
        let Ok(bundle) = forged(bundle.as_bytes(), edit) else { continue };
        loaded += 1;
        for request in random.choose_multiple(requests.iter(), 8) {
            assert_eq!(bundle.explain(request).verdict, bundle.decide(request), "{request}");
        }
    }
    assert!((30..280).contains(&loaded), "{loaded} of 300 loaded");
}
