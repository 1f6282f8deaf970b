use std::borrow::Cow;

use meld_syntax::{Kind, MAX_NESTING, parse, parse_each};

use crate::{faults, forms, source};

#[test]
fn atoms_have_their_kinds() {
    for (written, expected) in [
        ("nurse", "nurse"),
        (":when", ":when"),
        ("5", "<number 5>"),
        ("-0.25", "<number -0.25>"),
        ("99999999999999999999999", "<number 99999999999999999999999>"),
        ("1e3 +5 5. .5 - 1.2.3 5x ٣", "1e3 +5 5. .5 - 1.2.3 5x ٣"),
        ("?x ??", "<variable ?x> <variable ??>"),
        ("? a?", "? a?"),
        ("*", "<wildcard>"),
        ("** *.rs", "** *.rs"),
        (r#""?x" "*" "5" """#, "<string ?x> <string *> <string 5> <string >"),
        (r#""a \"b\" \\ \d \n""#, r#"<string a "b" \ \d \n>"#),
        (r#""ends in \\""#, r"<string ends in \>"),
        ("\"a ; (b\n(c\"", "<string a ; (b\n(c>"),
        ("a\"b\"c(d)e;f\n", "a <string b> c (d) e"),
        ("()", "()"),
    ] {
        let text = format!("(head {written})");
        assert_eq!(faults(&text), [""; 0], "{text}");
        assert_eq!(forms(&text), [format!("(head {expected})")]);
    }
}

#[test]
fn a_file_without_forms_is_valid() {
    for text in ["", "\u{feff}", " \n\t\r\n", "; only a comment"] {
        assert_eq!((forms(text), faults(text)), (vec![], vec![]));
    }
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let clean = "; Ärzte\n(genls ärztin ?größe 5 *)\n(comment x \"zwei\nZeilen für\\\nalle\")\n";
    let spaces = "\t\u{b}\u{c}\u{a0}\u{1680}\u{2000}\u{2007}\u{200a}\u{202f}\u{205f}\u{3000}";
    let mut variants = vec![
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("\u{feff}\u{feff}{clean}"),
        clean.replace("\n(", "\n\u{feff}("),
        clean.replace("5 *", "\u{feff}5\u{feff} *\u{feff}"),
        clean.replace('ä', "a\u{308}").replace('ö', "o\u{308}").replace('ü', "u\u{308}"),
        clean.trim_end().to_owned(),
    ];
    variants.extend(spaces.chars().map(|space| clean.replacen(' ', &space.to_string(), 7)));
    for variant in variants {
        assert_eq!((forms(&variant), faults(&variant)), (forms(clean), vec![]), "{variant:?}");
    }
}

#[test]
fn spans_cover_nodes_and_comments() {
    let (sources, file) = source("; eins\r\n(ä (b \"c\\\"\")) ;zwei");
    let tree = parse(&sources, file);
    let comments: Vec<&str> = tree.comments.iter().map(|&span| sources.text(span)).collect();
    assert_eq!(comments, ["; eins", ";zwei"]);
    assert_eq!(sources.text(tree.forms[0].span), "(ä (b \"c\\\"\"))");
    let inner = &tree.forms[0].list().unwrap()[1];
    assert_eq!(sources.text(inner.list().unwrap()[1].span), "\"c\\\"\"");
}

#[test]
fn clean_text_is_borrowed() {
    let (sources, file) = source("(nurse ärztin \"für\")");
    let tree = parse(&sources, file);
    for item in tree.forms[0].list().unwrap() {
        assert!(matches!(item.kind, Kind::Name(Cow::Borrowed(_)) | Kind::String(Cow::Borrowed(_))));
    }
}

#[test]
fn streaming_gives_the_same_forms_and_keeps_none() {
    let (sources, file) = source("(a) ; one\n(b\n(c 1)\n");
    let mut streamed = Vec::new();
    let tree = parse_each(&sources, file, |form| streamed.push(form));
    let whole = parse(&sources, file);
    assert_eq!((streamed.len(), tree.forms.len()), (2, 0));
    assert_eq!((streamed, tree.comments, tree.diagnostics), (whole.forms, whole.comments, whole.diagnostics));
}

#[test]
fn nesting_is_allowed_up_to_the_limit() {
    let nested = |depth| format!("{}{}\n(next)", "(a ".repeat(depth), ")".repeat(depth));
    assert_eq!((forms(&nested(MAX_NESTING)).len(), faults(&nested(MAX_NESTING))), (2, vec![]));
    assert_eq!(faults(&nested(MAX_NESTING + 1)), ["too-deep 1:193"]);
    assert_eq!(forms(&nested(MAX_NESTING + 1)), ["(next)"]);
}

#[test]
fn long_tokens_do_not_exhaust_the_stack() {
    let long = "ä".repeat(100_000);
    assert_eq!(forms(&format!("({long} \"{long}\") ;{long}")), [format!("({long} <string {long}>)")]);
}
