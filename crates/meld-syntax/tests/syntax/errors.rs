use meld_syntax::{MAX_DIAGNOSTICS, parse};

use crate::{faults, forms, source};

#[track_caller]
fn check(text: &str, expected_faults: &[&str], expected_forms: &[&str]) {
    assert_eq!(faults(text), expected_faults, "{text:?}");
    assert_eq!(forms(text), expected_forms, "{text:?}");
}

#[test]
fn one_run_reports_every_error_and_keeps_the_sound_forms() {
    check(
        "(a)\n(b (c)\n(d))\nloose\n()\n(e \"f)\n(g)\n(h",
        &["atom-outside-form 4:1", "empty-form 5:1", "unclosed-string 6:4", "unclosed-list 8:1"],
        &["(a)", "(b (c) (d))", "(g)"],
    );
    check(
        "(a))\n(b\n(c)\n(d (e)\n(f)",
        &["stray-bracket 1:4", "unclosed-list 2:1", "unclosed-list 4:1"],
        &["(a)", "(c)", "(f)"],
    );
}

#[test]
fn a_missing_bracket_points_at_the_form_left_open() {
    check("(a)\n(b (c d)\n  :when (e)\n(f)", &["unclosed-list 2:1"], &["(a)", "(f)"]);
    check("(a\r\n\u{feff}(b)", &["unclosed-list 1:1"], &["(b)"]);
    check("(a ; )", &["unclosed-list 1:1"], &[]);
}

#[test]
fn column_one_means_nothing_inside_a_list_that_closes() {
    check("(a\n(b)\n(c))", &[], &["(a (b) (c))"]);
    check("(a\n(b))\n(broken\n(c\n(d))", &["unclosed-list 3:1"], &["(a (b))", "(c (d))"]);
}

#[test]
fn recovery_never_lifts_a_nested_list() {
    check("(comment x (permittedToDo a b)", &["unclosed-list 1:1"], &[]);
    check("(comment x\n  (permittedToDo a b)", &["unclosed-list 1:1"], &[]);
    check("(comment (x\n(permittedToDo a b))", &["unclosed-list 1:1"], &[]);
    check("(comment \"x (permittedToDo a b))", &["unclosed-string 1:10"], &[]);
    check("(comment \u{202e} (permittedToDo a b))", &["bidi-control 1:10"], &[]);
    check("# (permittedToDo a b)\n(c)", &["atom-outside-form 1:1"], &["(c)"]);
    check(
        "comment x\n  (permittedToDo a b))\n(c)",
        &["atom-outside-form 1:1", "stray-bracket 2:22"],
        &["(c)"],
    );
}

#[test]
fn a_lost_quote_is_blamed_on_its_own_string() {
    let text = "(comment a \"one)\n(genls a b)\n(comment b \"two; too\")\n(comment c \"three\")\n";
    check(
        text,
        &["unclosed-string 1:12"],
        &["(genls a b)", "(comment b <string two; too>)", "(comment c <string three>)"],
    );
    check("\"", &["unclosed-string 1:1"], &[]);
    check("(a \"b\\", &["unclosed-string 1:4"], &[]);
}

#[test]
fn two_lost_quotes_that_swallow_a_form_are_noticed() {
    assert_eq!(
        faults("(comment a \"one)\n(forbiddenToDo a b)\n(comment b \"two)\n"),
        ["runaway-string 1:12"]
    );
}

#[test]
fn hidden_characters_are_errors_everywhere() {
    let breaks = "\r\u{85}\u{2028}\u{2029}".chars().map(|hidden| (hidden, "hidden-line-break"));
    let controls =
        "\u{61c}\u{200e}\u{200f}\u{202a}\u{202b}\u{202c}\u{202d}\u{202e}\u{2066}\u{2067}\u{2068}\u{2069}";
    for (hidden, code) in breaks.chain(controls.chars().map(|hidden| (hidden, "bidi-control"))) {
        for (text, kept) in
            [("(a b_c)", 0), ("(a \"_\")", 0), ("(a ;_x\n)", 0), ("(a);_(b)", 1), ("(a) _", 1)]
        {
            let text = text.replace('_', &hidden.to_string());
            assert_eq!((faults(&text), forms(&text).len()), (vec![format!("{code} 1:5")], kept), "{text:?}");
        }
    }
}

#[test]
fn names_that_are_not_what_they_look_like_get_a_warning() {
    for invisible in "\u{0}\u{1b}\u{ad}\u{200b}\u{200d}\u{2060}\u{fe0f}\u{feff}\u{e0041}".chars() {
        let text = format!("(a se{invisible}cret)");
        check(&text, &["invisible-character 1:6"], &[&text]);
    }
    check(
        "(a “two words” „b“ ‘c’)",
        &["typographic-quote 1:4", "typographic-quote 1:16", "typographic-quote 1:20"],
        &["(a “two words” „b“ ‘c’)"],
    );
    assert_eq!(
        faults("(l’hôpital می\u{200c}خواهم 👩\u{200d}⚕\u{fe0f} \"“quoted” \u{200b}\") ; “so”"),
        [""; 0]
    );
}

#[test]
fn fixes_remove_their_fault() {
    for (text, fixed) in [("(a “b”)", "(a \"b\")"), ("(a\u{200b}b)", "(ab)"), ("(a)\r(b)", "(a)\n(b)")] {
        let (sources, file) = source(text);
        let fix = parse(&sources, file).diagnostics.remove(0).fix.unwrap();
        let mut text = text.to_owned();
        text.replace_range(fix.span.range(), &fix.replacement);
        assert_eq!(text, fixed);
    }
}

#[test]
fn a_million_open_brackets_give_one_diagnostic() {
    check(&"(".repeat(1_000_000), &["too-deep 1:65"], &[]);
}

#[test]
fn errors_stop_at_the_limit_and_say_so() {
    assert_eq!(faults(&")".repeat(MAX_DIAGNOSTICS)).last().unwrap(), "stray-bracket 1:500");
    for unit in [")", "(\n", "\r", "()", "x\n"] {
        let found = faults(&unit.repeat(20_000));
        assert_eq!(found.len(), MAX_DIAGNOSTICS + 1, "{unit:?}");
        assert!(found[MAX_DIAGNOSTICS].starts_with("too-many-errors"));
    }
}

#[test]
fn many_warnings_lose_no_form_and_hide_no_error() {
    let text = "(a\u{200b})\n".repeat(2 * MAX_DIAGNOSTICS) + ")";
    assert_eq!(forms(&text).len(), 2 * MAX_DIAGNOSTICS);
    assert_eq!(faults(&text)[MAX_DIAGNOSTICS..], ["too-many-warnings 501:3", "stray-bracket 1001:1"]);
}
