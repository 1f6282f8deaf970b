//! Input at a limit compiles, and input one step past it is refused. The numbers are those of the manual.

use meld_compile::RuleBase;
use meld_syntax::Sources;

use crate::{bundle, errors, lines, rules};

const MIB: usize = 1 << 20;

#[track_caller]
fn assert_limit(limit: usize, code: &str, make: impl Fn(usize) -> RuleBase) {
    bundle(&make(limit));
    assert_eq!(errors(&make(limit + 1)), [code]);
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
}

fn ban_when(condition: &str) -> RuleBase {
    rules(&format!("(forbiddenToDo * (act ?x) :when {condition})"))
}

fn ban_on(patterns: &str) -> RuleBase {
    rules(&format!("(forbiddenToDo * (act {patterns}))"))
}

fn settings(yaml: &str) -> RuleBase {
    let mut rule_base = rules("(permittedToDo * act)");
    rule_base.settings.files.push(rule_base.sources.add("settings.yaml", yaml));
    rule_base
}

#[test]
fn a_rule_file_of_over_256_mib_is_refused_unread() {
    // Reading these zeros would find another fault first.
    let refusal = Sources::default().add_bytes("rules.meld", vec![0; 256 * MIB + 1]).unwrap_err();
    assert_eq!(refusal.code, "file-too-large");
    assert_eq!(meld_syntax::MAX_FILE_BYTES, 256 * MIB);
}

/// The bundle has depth limits of its own, which must admit all that the parser does.
#[test]
fn lists_nest_64_deep_wherever_they_stand() {
    assert_limit(64, "too-deep", |depth| ban_on(&nested("(", "a", ")", depth - 2)));
    assert_limit(64, "too-deep", |depth| ban_when(&nested("(not ", "(present ?x)", ")", depth - 2)));
    assert_limit(64, "too-deep", |depth| ban_when(&nested("(or (= ?x 1) ", "(present ?x)", ")", depth - 2)));
    assert_limit(64, "too-deep", |depth| {
        ban_when(&format!("(= ?x {})", nested("(list ", "?x", ")", depth - 2)))
    });
    assert_limit(64, "too-deep", |depth| {
        ban_when(&format!("(= ?x {})", nested("(list ", "1", ")", depth - 2)))
    });
    assert_limit(64, "too-deep", |depth| {
        ban_when(&format!("(= 1 {})", nested("(field ", "?x", " a)", depth - 2)))
    });
}

#[test]
fn there_are_at_most_16_layers() {
    assert_limit(16, "too-large", |count| {
        let mut rule_base = RuleBase::default();
        for layer in 0..count {
            let text = format!("(genls role{layer} staff) (permittedToDo staff act)");
            rule_base.add_layer(&format!("layer{layer}"), [("rules.meld", text.as_str())]);
        }
        rule_base
    });
}

#[test]
fn an_action_has_at_most_1024_parameters() {
    assert_limit(1024, "too-large", |count| {
        rules(&lines(count, |number| format!("(actionParameter act parameter{number} Thing)")))
    });
}

#[test]
fn a_norm_has_at_most_65536_patterns() {
    assert_limit(65_536, "too-large", |count| ban_on(&"a ".repeat(count)));
    assert_limit(65_536, "too-large", |count| ban_on(&format!("a ({})", "a ".repeat(count - 2))));
}

#[test]
fn a_glob_has_at_most_4096_bytes_and_16_levels_of_braces() {
    assert_limit(4096, "bad-glob", |bytes| ban_on(&format!("(glob \"{}*\")", "a".repeat(bytes - 1))));
    assert_limit(16, "bad-glob", |depth| ban_on(&format!("(glob \"{}\")", nested("{a,", "b", "}", depth))));
}

#[test]
fn a_regular_expression_has_at_most_16_kib() {
    assert_limit(16 * 1024, "too-large", |bytes| {
        ban_when(&format!("(matches ?x \"{}\")", "a".repeat(bytes)))
    });
}

#[test]
fn a_regular_expression_that_would_explode_is_refused() {
    assert_eq!(errors(&ban_when(r#"(matches ?x "((a{1000}){1000}){1000}")"#)), ["too-large"]);
    let groups = nested("(", "a", ")", 5000);
    assert_eq!(errors(&ban_when(&format!("(matches ?x \"{groups}\")"))), ["bad-regex"]);
}

#[test]
fn a_number_has_64_bits_or_38_digits() {
    assert_limit(0, "number-too-large", |past| ban_on(&(u128::from(u64::MAX) + past as u128).to_string()));
    assert_limit(0, "number-too-large", |past| ban_on(&(i128::from(i64::MIN) - past as i128).to_string()));
    assert_limit(38, "number-too-large", |digits| ban_on(&format!("0.{}", "7".repeat(digits))));
}

#[test]
fn a_settings_file_has_at_most_4_mib() {
    assert_limit(4 * MIB, "settings-too-large", |bytes| {
        settings(&format!("a: 1\n#{}", " ".repeat(bytes - 6)))
    });
}

#[test]
fn settings_nest_32_deep() {
    assert_limit(32, "settings-too-deep", |depth| settings(&nested("{a: ", "1", "}", depth)));
}

#[test]
fn aliases_cannot_multiply_settings_without_end() {
    let levels = lines(30, |level| format!("a{0}: &a{0} [*a{level}, *a{level}]", level + 1));
    assert_eq!(errors(&settings(&format!("a0: &a0 x\n{levels}"))), ["settings-too-large"]);
}

#[test]
fn a_run_reports_at_most_1000_errors_and_a_file_500_of_syntax() {
    for (fault, limit, cut) in
        [("(genls a)\n", 1000, "too-many-diagnostics"), ("()\n", 500, "too-many-errors")]
    {
        let codes = errors(&rules(&fault.repeat(5000)));
        assert_eq!((codes.len(), codes.last()), (limit + 1, Some(&cut)));
    }
}
