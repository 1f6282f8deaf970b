//! The codes in the compiler's source, in the manual and in the broken corpus are the same.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use meld_compile::FORMS;
use meld_syntax::Severity;

use crate::broken::{FLOODS, OVERSIZED, cases};
use crate::{entries, faults, in_repository, project, stem};

/// Texts in the source that look like codes, and are words of the language.
const KEYWORDS: [&str; 5] =
    ["same-session", "end-of-plan", "default-rule", "defeasible-rule", "style-profile"];

fn is_kebab_case(text: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_lowercase())
            && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    text.contains('-') && text.split('-').all(is_word)
}

/// Codes reach a diagnostic through many helpers, so this takes every string that is spelt like one.
fn collect_codes(path: &Path, codes: &mut BTreeSet<String>) {
    if stem(path) == "tests" {
        return;
    }
    if path.is_dir() {
        return entries(path).iter().for_each(|entry| collect_codes(entry, codes));
    }
    let source = fs::read_to_string(path).expect("the source is read");
    let is_keyword = |text: &str| KEYWORDS.contains(&text) || FORMS.iter().any(|form| form.name == text);
    let lines = source.lines().take_while(|&line| line != "mod tests {");
    let texts = lines.filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| line.split('"'));
    codes.extend(texts.filter(|text| is_kebab_case(text) && !is_keyword(text)).map(str::to_owned));
}

fn codes_in_source() -> BTreeSet<String> {
    let mut codes = BTreeSet::new();
    for name in ["meld-syntax", "meld-compile", "meld-project"] {
        collect_codes(&in_repository(&format!("crates/{name}/src")), &mut codes);
    }
    codes
}

/// Each code in the manual's tables, with its level.
fn codes_in_manual() -> BTreeMap<String, String> {
    let page = fs::read_to_string(in_repository("docs/diagnostics.md")).expect("the page is read");
    let rows = page.lines().filter_map(|line| {
        let (code, rest) = line.strip_prefix("| `")?.split_once("` | ")?;
        Some((code.to_owned(), rest.split_once(" | ")?.0.to_owned()))
    });
    rows.filter(|(code, _)| is_kebab_case(code)).collect()
}

fn assert_same_as_source(codes: &BTreeSet<String>, place: &str) {
    let in_source = codes_in_source();
    let missing: Vec<&String> = in_source.difference(codes).collect();
    let stale: Vec<&String> = codes.difference(&in_source).collect();
    assert!(
        missing.is_empty() && stale.is_empty(),
        "{place} lacks {missing:?}, and should not have {stale:?}"
    );
}

#[test]
fn the_manual_lists_every_code() {
    assert_same_as_source(&codes_in_manual().into_keys().collect(), "docs/diagnostics.md");
}

#[test]
fn every_code_has_a_broken_example_at_the_level_that_the_manual_gives() {
    let manual = codes_in_manual();
    let generated = FLOODS.iter().map(|&(code, _)| code).chain([OVERSIZED]);
    let mut codes: BTreeSet<String> = generated.map(str::to_owned).collect();
    for fault in cases().iter().flat_map(|path| faults(&project(path).compile())) {
        let level = if fault.severity == Severity::Error { "error" } else { "warning" };
        assert!(
            manual.get(fault.code).is_none_or(|given| given.contains(level)),
            "`{}` is a {level}",
            fault.code
        );
        codes.insert(fault.code.to_owned());
    }
    assert_same_as_source(&codes, "corpus/broken");
}

#[test]
fn the_manual_names_every_form() {
    let pages = ["language", "computing", "history", "plans", "aegis", "guard"]
        .map(|page| in_repository(&format!("docs/{page}.md")));
    let manual: String = pages.iter().filter_map(|page| fs::read_to_string(page).ok()).collect();
    let words: BTreeSet<&str> = manual.split(['`', '(', ')', ' ', '\n']).collect();
    let missing: Vec<&str> =
        FORMS.iter().map(|form| form.name).filter(|name| !words.contains(name)).collect();
    assert!(missing.is_empty(), "the manual lacks {missing:?}");
}
