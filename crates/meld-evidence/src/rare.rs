//! Cases that the generator seldom reaches. Each tells the engine from a mutant that outlived a random run.

use ddic_engine::{Request, Value};

use crate::{FileText, LayerText, RuleText};

/// Each layer's forms, on one line each.
fn layered(layers: &[&[&str]]) -> RuleText {
    let layer = |(number, forms): (usize, &&[&str])| {
        let forms = forms.iter().map(ToString::to_string).collect();
        LayerText {
            name: format!("layer{number}"),
            files: vec![FileText { name: format!("{number}.meld"), forms }],
        }
    };
    RuleText { layers: layers.iter().enumerate().map(layer).collect(), settings: Vec::new() }
}

/// More terms than the engine searches for one by one: found, not found, and with an empty or odd one.
fn many_terms() -> impl Iterator<Item = (RuleText, Request<'static>)> {
    let lasts: [Value<'static>; 4] = ["KEY".into(), "absent".into(), "".into(), Value::Null];
    lasts.into_iter().map(|last| {
        let terms = (0..20).map(|number| Value::from(format!("term{number}"))).chain([last]);
        let rules = layered(&[&[
            "(permittedToDo-WRT Law * send)",
            "(forbiddenToDo * (send ?text ?terms) :when (mentions ?text ?terms))",
        ]]);
        (rules, Request::new("ada", "send").arg("my key").arg(Value::List(terms.collect())))
    })
}

/// Rule bases, each with a request.
pub fn rare_cases() -> Vec<(RuleText, Request<'static>)> {
    let cases = [
        // A type is not one of its own values.
        (
            layered(&[&[
                "(actionParameter read what Kind)",
                "(isa secret Kind)",
                "(permittedToDo-WRT Law * read)",
                "(forbiddenToDo-WRT Law * (read secret))",
            ]]),
            Request::new("ada", "read").arg("Kind"),
        ),
        // One glob is under another in the last vocabulary too.
        (
            layered(&[
                &[
                    "(forbiddenToDo-WRT Law * (read (glob \"a/**\")))",
                    "(permittedToDo-WRT Law * (read (glob \"a/b/*\")))",
                ],
                &["(isa ada staff)"],
            ]),
            Request::new("ada", "read").arg("a/b/c"),
        ),
    ];
    cases.into_iter().chain(many_terms()).collect()
}
