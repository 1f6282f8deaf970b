//! Any bytes give a tree or diagnostics that can be shown. Formatting keeps the forms, and is stable.

#![no_main]

use meld_fuzz::show;
use meld_syntax::{Diagnostic, Kind, Node, Sources, Tree, format, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(bytes));

fn check(bytes: &[u8]) {
    let mut sources = Sources::default();
    let file = match sources.add_bytes("input.meld", bytes.to_vec()) {
        Ok(file) => file,
        Err(diagnostic) => return show(&[diagnostic], &sources),
    };
    let tree = parse(&sources, file);
    show(&tree.diagnostics, &sources);
    let Ok(formatted) = format(&sources, file) else {
        return assert!(!tree.diagnostics.is_empty(), "a clean file is not formatted");
    };
    assert!(!tree.diagnostics.iter().any(Diagnostic::is_error), "a broken file is formatted");

    let mut output = Sources::default();
    let file = output.add("output.meld", formatted.as_str());
    let again = parse(&output, file);
    assert!(are_alike(&tree.forms, &again.forms), "formatting changed the forms:\n{formatted}");
    assert_eq!(comments(&tree, &sources), comments(&again, &output));
    assert_eq!(format(&output, file).as_ref(), Ok(&formatted));
}

/// Equal but for their places.
fn are_alike(left: &[Node<'_>], right: &[Node<'_>]) -> bool {
    left.len() == right.len()
        && left.iter().zip(right).all(|(left, right)| match (&left.kind, &right.kind) {
            (Kind::List(left), Kind::List(right)) => are_alike(left, right),
            (left, right) => left == right,
        })
}

fn comments<'text>(tree: &Tree<'_>, sources: &'text Sources) -> Vec<&'text str> {
    tree.comments.iter().map(|&span| sources.text(span).trim_end()).collect()
}
