//! Over every rule base of the corpus, the English says no less and no more than the rule.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use ddic_engine::{Bundle, Value};
use meld_author::{Glossary, Purpose, Wording};
use meld_compile::RuleBase;
use meld_compile::program::Operator;
use meld_project::Rules;
use meld_syntax::{Kind, Node, parse};

use crate::compiled;

/// Each project and each folder that compiles as a whole, and else each file that does.
fn rule_bases(path: PathBuf, found: &mut Vec<(RuleBase, Glossary, Bundle)>) {
    if path.ends_with("broken") || path.is_file() && path.extension().is_none_or(|ending| ending != "meld") {
        return;
    }
    let children = || fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path());
    let is_whole =
        path.is_file() || path.join("meld.toml").exists() || children().all(|child| child.is_file());
    if is_whole
        && let Ok(Rules::Sources(project)) = meld_project::load(std::slice::from_ref(&path))
        && let Some((glossary, bundle)) = compiled(&project.rule_base)
    {
        return found.push((project.rule_base, glossary, bundle));
    }
    children().for_each(|child| rule_bases(child, found));
}

fn corpus() -> Vec<(RuleBase, Glossary, Bundle)> {
    let mut found = Vec::new();
    rule_bases(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpus"), &mut found);
    assert!(found.len() >= 15, "{}", found.len());
    found
}

/// Gives `visit` each form that has a wording, with its text.
fn each_form(mut visit: impl FnMut(&Node<'_>, &str, Wording, &Glossary, &Bundle)) {
    for (rules, glossary, bundle) in corpus() {
        for file in rules.layers.iter().flat_map(|layer| &layer.files) {
            for form in parse(&rules.sources, file.file).forms {
                let text = rules.sources.text(form.span);
                if let Some(wording) = glossary.word(text, &bundle) {
                    visit(&form, text, wording, &glossary, &bundle);
                }
            }
        }
    }
}

fn descendants<'node, 'text>(node: &'node Node<'text>) -> Vec<&'node Node<'text>> {
    [node].into_iter().chain(node.list().into_iter().flatten().flat_map(descendants)).collect()
}

#[test]
fn each_rule_and_check_is_worded_whole() {
    let (mut worded, mut kept) = (0, 0);
    each_form(|_, text, wording, _, _| {
        assert!(wording.is_whole, "{text}\n{wording}");
        let is_rule = !matches!(wording.purpose, Purpose::Plan | Purpose::Definition | Purpose::Vocabulary);
        worded += usize::from(is_rule);
    });
    for (_, _, bundle) in corpus() {
        let checks = bundle.checks().into_iter().map(|check| check.to_string());
        for text in bundle.norms().iter().map(ToString::to_string).chain(checks) {
            // A bundle lacks only the text of its definitions.
            let wording = Glossary::default().word(&text, &bundle).unwrap();
            assert!(!wording.to_string().contains("is written as"), "{text}\n{wording}");
            kept += 1;
        }
    }
    println!("{worded} rules and checks");
    assert_eq!(worded, kept);
}

/// Whether leaving this item out of its list leaves the meaning as it was.
fn is_idle(list: &[Node<'_>], position: usize, variables: &HashMap<&str, usize>) -> bool {
    let accepts_anything = |node: &Node<'_>| match &node.kind {
        Kind::Wildcard => true,
        Kind::Variable(name) => variables[&**name] == 1,
        _ => false,
    };
    // A precondition's key alone asks for `true`.
    let is_default = matches!(list, [_, value] if value.text() == Some("true"));
    is_default || list[position..].iter().all(accepts_anything)
}

/// The text with one change of meaning in each: another name, number, operator or variable, a part less, two operands
/// swapped, or a test turned round.
fn mutants(form: &Node<'_>, text: &str) -> Vec<String> {
    let range = |node: &Node<'_>| {
        (node.span.start - form.span.start) as usize..(node.span.end - form.span.start) as usize
    };
    let with = |node: &Node<'_>, new: &str| {
        format!("{}{new}{}", &text[..range(node).start], &text[range(node).end..])
    };
    let mut variables: HashMap<&str, usize> = HashMap::new();
    for node in descendants(form) {
        if let Kind::Variable(name) = &node.kind {
            *variables.entry(name).or_default() += 1;
        }
    }
    let mut mutants = Vec::new();
    for node in descendants(form) {
        mutants
            .push(with(node, if matches!(node.kind, Kind::Number(_)) { "424242" } else { "somethingElse" }));
        let Some(items) = node.list() else { continue };
        let removable = (1..items.len()).filter(|&position| !is_idle(items, position, &variables));
        mutants.extend(removable.map(|position| with(&items[position], "")));
        let Some(operator) = node.call().and_then(|(head, _)| Operator::named(head)) else { continue };
        if operator.is_test() {
            mutants.push(with(node, &format!("(not {})", &text[range(node)])));
        }
        let others =
            Operator::ALL.iter().filter(|other| **other != operator && other.is_test() == operator.is_test());
        // With one operand, `and` and `or` are the same, and so are `+` and `*`.
        if items.len() > 2 {
            mutants.extend(others.map(|other| with(&items[0], other.definition().name)));
        }
        if let [head, left, right] = items
            && text[range(left)] != text[range(right)]
        {
            let [head, left, right] = [head, left, right].map(|part| &text[range(part)]);
            mutants.push(with(node, &format!("({head} {right} {left})")));
        }
    }
    mutants
}

#[test]
fn no_change_of_meaning_leaves_the_english_as_it_was() {
    let mut tried = 0;
    each_form(|form, text, wording, glossary, bundle| {
        if wording.to_string().contains("has no effect") {
            return;
        }
        for mutant in mutants(form, text) {
            assert_ne!(glossary.word(&mutant, bundle).as_ref(), Some(&wording), "\n{text}\n{mutant}");
            tried += 1;
        }
    });
    println!("{tried} mutants");
    assert!(tried > 10_000, "{tried}");
}

fn texts_in(value: &Value<'_>, found: &mut BTreeSet<String>) {
    match value {
        Value::Text(text) => _ = found.insert(text.to_string()),
        Value::List(items) => items.iter().for_each(|item| texts_in(item, found)),
        _ => {}
    }
}

#[test]
fn the_sentence_names_nothing_that_the_rule_does_not() {
    each_form(|form, text, wording, glossary, bundle| {
        // The language's own defaults.
        let mut known: BTreeSet<String> = ["ddic_context", "cost", "true"].map(str::to_owned).into();
        for name in descendants(form).into_iter().filter_map(Node::text) {
            known.insert(name.to_owned());
            known.extend(glossary.vocabulary().unwrap().parameters(name).iter().map(|it| it.name.clone()));
            bundle.setting(name).into_iter().for_each(|value| texts_in(value, &mut known));
        }
        let sentence = format!("{} {}", wording.english, wording.because.unwrap_or_default());
        let mut rest = sentence.as_str();
        while let Some((_, quoted)) = rest.split_once('“') {
            let (name, after) = quoted.split_once('”').unwrap();
            assert!(known.contains(name), "{name}\n{text}\n{sentence}");
            rest = after;
        }
    });
}
