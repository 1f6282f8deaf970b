//! The sample bundle of `corpus/bundles`, whole and damaged.

use std::path::{Path, PathBuf};

use ddic_engine::{Bundle, BundleError, Request, Verdict};
use meld_json::read_request;
use meld_project::Rules;
use serde_json::json;
use xxhash_rust::xxh3::xxh3_128;

const FEATURES_OFFSET: usize = 12;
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

fn assert_expected_verdicts(bundle: &Bundle) {
    let (requests, verdicts) = (lines("requests.jsonl"), lines("verdicts.jsonl"));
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

/// The file is never rebuilt: it stands for the bundles that users have stored.
#[test]
fn the_stored_bundle_of_format_1_gives_its_verdicts() {
    let bundle = Bundle::from_bytes(std::fs::read(sample("format-1.meldb")).unwrap()).unwrap();
    assert_eq!(bundle.format_version(), 1);
    assert_expected_verdicts(&bundle);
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
    assert_eq!(with(FEATURES_OFFSET, 4), Some(BundleError::UnknownFeatures(4)));
    assert_eq!(with(FEATURES_OFFSET - 4, 2), Some(BundleError::UnknownVersion(2)));
}

/// Found by fuzzing: one table leads an action to norms that the other does not, so the short and the full
/// way of deciding differ. That is no worse than forging a norm, but both must end.
#[test]
fn a_forged_bundle_whose_tables_contradict_each_other_still_answers() {
    let bundle = forged(&std::fs::read(sample("forged.meldb")).unwrap(), |_| {}).unwrap();
    let words: Vec<String> =
        bundle.norms().iter().map(|norm| norm.to_string().replace(['(', ')'], "")).collect();
    let words: Vec<&str> = words.iter().flat_map(|norm| norm.split(' ')).collect();
    let requests = words.windows(2).map(|pair| Request::new(pair[0], pair[1]));
    assert!(requests.filter(|request| bundle.decide(request) != bundle.explain(request).verdict).count() > 0);
}

/// A small, seeded form of the `bundle` fuzz target.
#[test]
fn a_forged_bundle_is_refused_or_answers_every_request() {
    let (bundle, lines) = (compiled(), lines("requests.jsonl"));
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
    assert!((50..280).contains(&loaded), "{loaded} of 300 loaded");
}
