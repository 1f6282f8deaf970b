use fastrand::Rng;

use super::read;
use crate::settings::{MAX_DEPTH, MAX_FILE_BYTES};

#[test]
fn scalars_follow_the_core_schema() {
    let cases = [
        ("NO", "text", "NO"),
        ("True", "text", "true"),
        ("FALSE", "text", "false"),
        ("", "null", "<null>"),
        ("~", "null", "<null>"),
        ("'null'", "text", "null"),
        ("+5", "number", "5"),
        ("5.", "number", "5"),
        ("-.5", "number", "-0.5"),
        ("1.e3", "number", "1000"),
        ("0x1F", "number", "31"),
        ("0o17", "number", "15"),
        ("0.30000000000000000001", "number", "0.30000000000000000001"),
        ("18446744073709551615", "number", "18446744073709551615"),
        ("-9223372036854775808", "number", "-9223372036854775808"),
        ("'50'", "text", "\"50\""),
        ("!!str 50", "text", "\"50\""),
        ("! 50", "text", "\"50\""),
        ("!!int '50'", "number", "50"),
        ("1_000", "text", "1_000"),
        ("1.2.3", "text", "\"1.2.3\""),
        (".", "text", "\".\""),
        ("e5", "text", "e5"),
        ("0x+1", "text", "0x+1"),
        ("+-1", "text", "+-1"),
        ("12:30", "text", "12:30"),
        ("2025-01-02", "text", "\"2025-01-02\""),
        ("cafe\u{301}", "text", "café"),
        ("|-\n  true", "text", "true"),
    ];
    for (written, kind, value) in cases {
        let merged = read(&format!("key: {written}\n"));
        assert_eq!(merged.faults(), [], "{written}");
        assert_eq!(
            (merged.settings.get("key").unwrap().kind(), &*merged.value("key")),
            (kind, value),
            "{written}"
        );
    }
}

#[test]
fn what_cannot_be_read_for_certain_is_an_error() {
    let cases = [
        ("a: .inf", "bad-number", ".inf"),
        ("a: -.Inf", "bad-number", "-.Inf"),
        ("a: [.nan]", "bad-number", ".nan"),
        ("a: 18446744073709551616", "bad-number", "18446744073709551616"),
        ("a: 0x10000000000000000", "bad-number", "0x10000000000000000"),
        ("a: 1e999", "bad-number", "1e999"),
        ("ä: 1\nb: 2\nä: 3", "duplicate-key", "ä"),
        ("é: 1\ne\u{301}: 2", "duplicate-key", "e\u{301}"),
        ("a: [{404: x, '404': y}]", "duplicate-key", "'404'"),
        ("a: 1\n---\na: 2\n", "several-documents", "a: 2"),
        ("- a\n- b\n", "not-a-map", "- a\n- b"),
        ("a:1\n", "not-a-map", "a:1"),
        ("a: !apend [x]", "bad-tag", "!apend ["),
        ("a: !include b.yaml", "bad-tag", "!include b.yaml"),
        ("a: !!int 1.5", "bad-tag", "!!int 1.5"),
        ("a: !!bool yes", "bad-tag", "!!bool yes"),
        ("a: !append x", "bad-append", "!append x"),
        ("a: !append {b: 1}", "bad-append", "!append {"),
        ("a: &a {b: 1}\nc:\n  <<: *a", "merge-key", "<<"),
        ("[a]: 1", "bad-key", "["),
        ("a: &a [*a]", "recursive-alias", "*a"),
        ("ä:\n  - *.pem", "syntax", "*"),
        ("a: 1 # x\rb: 2", "invisible-character", "\r"),
        ("a: 1 # x\u{2028}b: 2", "invisible-character", "\u{2028}"),
        ("a: 1\n\0b: 2", "invisible-character", "\0"),
        ("a: 1\n\u{feff}b: 2", "invisible-character", "\u{feff}"),
        ("a:\n\u{a0}\u{a0}b: 2", "invisible-character", "\u{a0}\u{a0}b"),
        ("a: 2\u{200b}", "invisible-character", "2\u{200b}"),
        ("a: {b: 1}\na.b: 2", "dotted-key", "a.b"),
    ];
    for (text, code, fault) in cases {
        let merged = read(text);
        assert_eq!(merged.faults(), [(code, fault)], "{text:?}");
        assert!(merged.diagnostics[0].is_error() && !merged.settings.is_complete(), "{text:?}");
    }
    for text in ["a:\n\tb: 1", "a: [1", "a: 'x", "a: 1\n b: 2"] {
        assert_eq!(read(text).faults()[0].0, "syntax", "{text:?}");
    }
}

#[test]
fn a_syntax_error_names_a_cause_that_is_hard_to_see() {
    let help = |text| read(text).diagnostics.remove(0).help.unwrap();
    assert!(help("a:\n  b:\u{a0}1\n  c: 2\n").contains("no-break space"));
    assert!(help("```yaml\na: 1\n```\n").contains("Markdown fence"));
    assert!(help("a: [**/x]").contains("quotes"));
}

#[test]
fn what_is_probably_meant_otherwise_is_a_warning() {
    let cases = [
        ("a: 0644", "ambiguous-value", "0644"),
        ("a: [1,000]", "ambiguous-value", "000"),
        ("a: yes", "ambiguous-value", "yes"),
        ("a: [“secret”]", "ambiguous-value", "“secret”"),
        ("a: {example.com: 1}", "unreachable-key", "example.com"),
    ];
    for (text, code, fault) in cases {
        let merged = read(text);
        assert_eq!(merged.faults(), [(code, fault)], "{text:?}");
        assert!(!merged.diagnostics[0].is_error() && merged.settings.is_complete(), "{text:?}");
    }
    assert_eq!(read("a: 'yes'\non: [no, off]\n'<<': 0").faults(), []);
}

#[test]
fn spans_count_bytes_and_cover_just_the_value() {
    let text = "# größe 😀\nü: 'ä'' #'  # é\ntext: |\n  grüße\n  😀\nplain: straße 😀 # ß\nlist: # ö\n  - ä\n  - [ö]\n\n\
                flat:\n- a\n- b\nmap:\n  ß: {x: \"é\\\"\"}  # ä\nnone:\nanchor: &n 5\nalias: *n\nlast: 1\n";
    for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let merged = read(&text);
        assert_eq!(merged.faults(), []);
        assert_eq!(merged.value("text"), "\"grüße\n😀\n\"");
        let spans = [
            ("ü", "'ä'' #'"),
            ("plain", "straße 😀"),
            ("list", "- ä\n  - [ö]"),
            ("flat", "a\n- b"),
            ("map", "ß: {x: \"é\\\"\"}"),
            ("map.ß.x", "\"é\\\"\""),
            ("none", "none"),
            ("alias", "*n"),
            ("last", "1"),
        ];
        for (key, written) in spans {
            assert_eq!(merged.written(key).replace('\r', ""), written);
        }
        assert_eq!(merged.sources.text(merged.settings.get("list").unwrap().items().unwrap()[0].span()), "ä");
    }
}

#[test]
fn keys_and_leaves_are_sorted_and_dotted() {
    let settings = read("b: {y: [1], x: {}, e.org: 2}\na: 1\n...\n---\n").settings;
    assert_eq!(settings.keys(), ["a", "b", "b.x", "b.y"]);
    let leaves: Vec<String> = settings.leaves().into_iter().map(|(key, _)| key).collect();
    assert_eq!(leaves, ["a", "b.\"e.org\"", "b.x", "b.y"]);
    assert_eq!(settings.to_value().to_string(), "(map (a 1) (b (map (e.org 2) (x (map)) (y (1)))))");
    assert!(["", "a.b", "b.", "b.y.0"].iter().all(|key| settings.get(key).is_none()));
}

#[test]
fn input_past_a_limit_is_refused() {
    let code = |text: &str| read(text).diagnostics.first().map(|diagnostic| diagnostic.code);
    let nested = |depth: usize, inner: &str| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(code(&format!("a: {}", nested(MAX_DEPTH - 1, "1"))), None);
    assert_eq!(code(&format!("a: {}", nested(MAX_DEPTH, "1"))), Some("settings-too-deep"));
    assert_eq!(code(&format!("a: &a {}\nb: {}", nested(20, "1"), nested(11, "*a"))), None);
    assert_eq!(
        code(&format!("a: &a {}\nb: {}", nested(20, "1"), nested(12, "*a"))),
        Some("settings-too-deep")
    );
    assert_eq!(code(&format!("a:\n{}", "- ".repeat(100_000))), Some("settings-too-deep"));
    assert!(code(&"[".repeat(100_000)).is_some());

    let laughs =
        (1..20).map(|level| format!("k{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9)));
    assert_eq!(code(&format!("k0: &a0 ha\n{}", laughs.collect::<String>())), Some("settings-too-large"));
    let long_texts = format!("a: &a {}\nb: [{}]", "x".repeat(64_000), "*a, ".repeat(101));
    assert_eq!(code(&long_texts), Some("settings-too-large"));
    assert_eq!(code(&"#".repeat(MAX_FILE_BYTES + 1)), Some("settings-too-large"));
}

#[test]
fn any_text_gives_settings_or_an_error_with_a_valid_span() {
    let parts = [
        "a", "ä", ": ", ": ", "\n", "\n", "\r\n", "  ", "- ", "[", "]", "{", "}", ", ", "&a ", "*a",
        "!append ", "'", "\"", "#", "|", ">", "? ", "---\n", "%ä ", "1", ".", "\t", "\\",
    ];
    let mut random = Rng::with_seed(1);
    for _ in 0..10_000 {
        let text: String = (0..random.usize(..12)).map(|_| parts[random.usize(..parts.len())]).collect();
        let merged = read(&text);
        assert_eq!(
            merged.settings.is_complete(),
            !merged.diagnostics.iter().any(|found| found.is_error()),
            "{text:?}"
        );
        for (_, setting) in merged.settings.leaves() {
            assert!(text.get(setting.span().range()).is_some(), "{text:?}");
        }
    }
}
