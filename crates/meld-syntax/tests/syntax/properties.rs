use fastrand::Rng;
use meld_syntax::{Diagnostic, Node, Span, parse};

use crate::format::formatted;
use crate::{faults, forms, source};

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// Valid text with arbitrary spacing, and with comments if `noisy`.
fn file(random: &mut Rng, noisy: bool) -> String {
    let mut text = String::new();
    for _ in 0..random.usize(..5) {
        gap(random, noisy, &mut text);
        list(random, noisy, 0, &mut text);
    }
    gap(random, noisy, &mut text);
    text
}

fn gap(random: &mut Rng, noisy: bool, text: &mut String) {
    text.push_str(pick(random, &[" ", " ", " ", "  ", "\n", "\r\n", "\n\n\n ", "\t", "\u{a0}", "\u{feff} "]));
    while noisy && random.u8(..8) == 0 {
        let comment = format!("{}{}", pick(random, &[";", ";; (", "; \" "]), random.u16(..));
        text.push_str(&(comment + pick(random, &["\n", " \r\n", "\n\n", "\n  "])));
    }
}

fn list(random: &mut Rng, noisy: bool, depth: usize, text: &mut String) {
    let atoms = [
        "a",
        "night-nurse",
        "forbiddenToDo-WRT",
        "a\u{308}rztin",
        "看護師",
        "?x",
        "*",
        "-5.0",
        "\"; (\\\"\"",
    ];
    let awkward = [":when", ":id", "\"two\r\n(lines \n\n\"", &"long".repeat(30)];
    text.push('(');
    for _ in 0..random.usize(usize::from(depth == 0)..9) {
        gap(random, noisy, text);
        match random.u8(..8) {
            0 | 1 if depth < 4 => list(random, noisy, depth + 1, text),
            2 if noisy => text.push_str(pick(random, &awkward)),
            _ => text.push_str(pick(random, &atoms)),
        }
    }
    if random.bool() {
        gap(random, noisy, text);
    }
    text.push(')');
}

/// Each comment, whether code precedes it on its line, and how many atoms and brackets come before it.
fn comments(text: &str) -> Vec<(String, bool, usize)> {
    fn tokens_before(nodes: &[Node], offset: u32) -> usize {
        let count = |node: &Node| {
            node.list()
                .map_or(1, |items| 1 + tokens_before(items, offset) + usize::from(node.span.end <= offset))
        };
        nodes.iter().filter(|node| node.span.start < offset).map(count).sum()
    }
    let (sources, file) = source(text);
    let tree = parse(&sources, file);
    let describe = |&span: &Span| {
        let line = sources.get(file).text()[..span.start as usize].rsplit('\n').next().unwrap_or_default();
        let is_trailing = !line.replace('\u{feff}', "").trim().is_empty();
        (sources.text(span).trim_end().to_owned(), is_trailing, tokens_before(&tree.forms, span.start))
    };
    tree.comments.iter().map(describe).collect()
}

#[test]
fn formatting_keeps_the_tree_and_the_comments_and_is_idempotent() {
    for seed in 0..600 {
        let text = file(&mut Rng::with_seed(seed), true);
        let once = formatted(&text);
        assert_eq!(faults(&once), [""; 0], "seed {seed}");
        assert_eq!(forms(&once), forms(&text), "seed {seed}");
        assert_eq!(comments(&once), comments(&text), "seed {seed}");
        assert_eq!(formatted(&once), once, "seed {seed}");
    }
}

#[test]
fn short_atoms_are_laid_out_within_the_width() {
    for seed in 0..300 {
        for line in formatted(&file(&mut Rng::with_seed(seed), false)).lines() {
            let width = unicode_width::UnicodeWidthStr::width(line);
            assert!(width <= 100 && line == line.trim_end(), "seed {seed}: {line}");
        }
    }
}

#[test]
fn losing_a_bracket_or_a_quote_is_an_error_and_invents_no_form() {
    for seed in 0..600 {
        let random = &mut Rng::with_seed(seed);
        let text = formatted(&(file(random, false) + "(last)")).replace("; (\\\"", "text");
        let marks: Vec<usize> = text.match_indices([')', '"']).map(|(offset, _)| offset).collect();
        let mut damaged = text.clone();
        damaged.remove(marks[random.usize(..marks.len())]);
        let original = forms(&text);
        assert!(!faults(&damaged).is_empty(), "seed {seed}");
        assert!(forms(&damaged).iter().all(|form| original.contains(form)), "seed {seed}:\n{damaged}");
    }
}

fn noise(random: &mut Rng) -> String {
    let deep = "(".repeat(63);
    let long = "é".repeat(90);
    let pieces = [
        "(", "(", ")", ")", "\n(", "\"", "\\", ";", "\n", "\r\n", "\r", " ", "\t", "a", "?", "*", "5", "ä",
        "看", "“", "\u{308}", "\u{feff}", "\u{202e}", "\u{2028}", "\u{200b}", "\u{1b}", "\u{c}", &deep,
        &long,
    ];
    (0..random.usize(..25)).map(|_| pick(random, &pieces)).collect()
}

#[test]
fn any_text_parses_to_diagnostics_that_can_be_shown() {
    for seed in 0..2000 {
        let (sources, file) = source(&noise(&mut Rng::with_seed(seed)));
        for diagnostic in parse(&sources, file).diagnostics {
            assert_ne!(diagnostic.code, "syntax", "seed {seed}: the grammar takes every token sequence");
            for span in diagnostic.labels.iter().map(|label| label.span).chain([diagnostic.span]) {
                assert!(!sources.text(span).is_empty(), "seed {seed}: {diagnostic:?}");
            }
            let rendered = diagnostic.render(&sources, false);
            assert!(!rendered.contains(|raw: char| raw != '\n' && raw.is_control()), "seed {seed}");
        }
    }
}

#[test]
fn any_span_is_drawn_on_its_own_line_number() {
    for seed in 0..1500 {
        let random = &mut Rng::with_seed(seed);
        let text = format!("x{}", noise(random));
        let (sources, file) = source(&text);
        let mut span = || {
            let start = random.usize(..text.len() + 3);
            Span::new(file, start, start + random.usize(..40))
        };
        let diagnostic = Diagnostic::error("x", span(), "x").label(span(), "first").label(span(), "second");
        let rendered = diagnostic.render(&sources, false);
        for label in diagnostic.report(&sources).labels {
            assert!(rendered.contains(&label.message), "seed {seed}:\n{rendered}");
            assert!(rendered.contains(&format!(" {} │", label.line)), "seed {seed}:\n{rendered}");
        }
    }
}
