use meld_syntax::{Diagnostic, Sources, Span, parse, printable};

use crate::source;

fn beside_source(text: &str) -> String {
    let (sources, file) = source(text);
    let rendered: String =
        parse(&sources, file).diagnostics.iter().map(|fault| fault.render(&sources, false)).collect();
    let lines: Vec<_> = text.split('\n').map(printable).collect();
    format!("----- source\n{}\n----- diagnostics\n{rendered}", lines.join("\n"))
}

#[test]
fn syntax_faults() {
    for (name, text) in [
        (
            "missing_bracket",
            "(forbiddenToDo nurse (share medical)\n  :because \"private\"\n\n(genls nurse staff)",
        ),
        ("missing_brackets_at_end", "(genls a b)\n(forbiddenToDo nurse\n\t(share ärztin"),
        ("early_bracket", "(forbiddenToDo nurse (share ?x))\n  :when (> ?x 5))"),
        ("unclosed_string", "(comment a \"one)\n(genls a b)\n(comment b \"two\")"),
        ("string_ends_in_backslash", "(forbiddenToDo * (read \"C:\\\"))"),
        ("string_ends_in_typographic_quote", "(comment a \"one”)"),
        ("runaway_string", "(comment a \"one)\n(forbiddenToDo a b)\n(comment b \"two)"),
        ("outside_forms", "# roles (all of them)\n()\ngenls nurse staff"),
        ("hidden_characters", "; note\r(permittedToDo * *)\r\n(comment a \"\u{202e}b\")"),
        ("look_alikes", "(forbiddenToDo * (read sec\u{200b}ret “plans” \u{1b}[2J))"),
        ("too_deep", &"(a ".repeat(70)),
    ] {
        insta::assert_snapshot!(name, beside_source(text));
    }
}

#[test]
fn encodings() {
    let mut sources = Sources::default();
    let latin =
        sources.add_bytes("latin.meld", b"(genls a b)\n(genls \xe4rztin staff)\n".to_vec()).unwrap_err();
    let wide = sources.add_bytes("wide.meld", b"\xff\xfe(\0".to_vec()).unwrap_err();
    insta::assert_snapshot!(latin.render(&sources, false) + &wide.render(&sources, false));
}

fn across_files() -> (Sources, Diagnostic) {
    let mut sources = Sources::default();
    let first = sources
        .add("roles.meld", "\n".repeat(1199) + "(genls 看護師 staff)\n\n(genls staff\n  ; why\n  person)\n");
    let second = sources.add("more/people.meld", "; ä\n  (genls person 看護師)");
    let spans = |file| parse(&sources, file).forms.iter().map(|form| form.span).collect::<Vec<_>>();
    let (first, second) = (spans(first), spans(second));
    let diagnostic = Diagnostic::error("cycle", second[0], "`person` is under itself")
        .label(first[1], "second edge")
        .label(second[0], "third edge")
        .label(first[0], "first edge")
        .help("remove one edge\nor rename a role");
    (sources, diagnostic)
}

#[test]
fn labels_across_files_and_lines() {
    let (sources, diagnostic) = across_files();
    insta::assert_snapshot!(diagnostic.render(&sources, false));
}

#[test]
fn colour_adds_nothing_but_colour() {
    let (sources, diagnostic) = across_files();
    let coloured = diagnostic.render(&sources, true);
    let plain: String =
        coloured.split('\u{1b}').map(|part| part.split_once('m').map_or(part, |(_, rest)| rest)).collect();
    assert!(coloured.contains("\u{1b}[31m(\u{1b}[0m"), "the primary label is red");
    let trimmed = |text: &str| text.lines().map(|line| line.trim_end().to_owned()).collect::<Vec<_>>();
    assert_eq!(trimmed(&plain), trimmed(&diagnostic.render(&sources, false)));
}

#[test]
fn the_report_has_the_documented_fields() {
    let (sources, mut diagnostic) = across_files();
    diagnostic.labels.truncate(1);
    assert_eq!(
        serde_json::to_value(diagnostic.report(&sources)).unwrap(),
        serde_json::json!({
            "severity": "error", "code": "cycle", "message": "`person` is under itself",
            "file": "more/people.meld", "line": 2, "column": 3, "help": "remove one edge\nor rename a role",
            "labels": [{"message": "second edge", "file": "roles.meld", "line": 1202, "column": 1}],
        })
    );
}

#[test]
fn a_huge_line_is_cropped_and_keeps_its_columns() {
    let (sources, file) = source(&format!("; ü\n{0}(open {0}last", "(ä b) ".repeat(20_000)));
    let diagnostic = parse(&sources, file).diagnostics.remove(0);
    assert_eq!(diagnostic.report(&sources).column, 120_001);
    insta::assert_snapshot!(diagnostic.render(&sources, false));
}

#[test]
fn a_flood_of_labels_is_cut_short() {
    let (sources, file) = source(&"(a)\n".repeat(2000));
    let forms = parse(&sources, file).forms;
    let start = Diagnostic::error("cycle", forms[0].span, "a cycle");
    let rendered = forms.iter().fold(start, |all, form| all.label(form.span, "edge")).render(&sources, false);
    assert_eq!(rendered.matches("edge").count(), 24);
    assert!(rendered.contains("and 1976 more"));
}

#[test]
fn no_part_of_a_diagnostic_reaches_the_terminal_raw() {
    let hostile = "\u{1b}[2J\u{7}\r\u{9b}\u{202e}\u{2028}\u{c}";
    let mut sources = Sources::default();
    let span = Span::new(sources.add(hostile, hostile), 0, 3);
    let rendered =
        Diagnostic::warning("x", span, hostile).label(span, hostile).help(hostile).render(&sources, false);
    let escaped = r"\u{1b}[2J\u{7}\r\u{9b}\u{202e}\u{2028}\u{c}";
    assert_eq!(printable(hostile), escaped);
    assert_eq!(rendered.matches(escaped).count(), 5, "{rendered}");
    assert_eq!(printable("ärztin \\ \"看護師\""), "ärztin \\ \"看護師\"");
}
