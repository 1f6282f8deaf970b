//! Whatever its fields hold, a form gives one norm that says just that.

use ddic_engine::{Request, normalize};
use meld_author::{Form, Names, Vocabulary};
use meld_compile::{RuleBase, compile};
use serde_json::json;

const PIECES: [&str; 18] = [
    ")",
    "(",
    "\"",
    "\\",
    ";",
    " ",
    "*",
    "?x",
    ":when",
    "5",
    "glob",
    "\u{37e}",
    "\u{a0}",
    "e\u{301}",
    "\n",
    "\u{2028}",
    "(permittedToBe *)",
    "a",
];

#[test]
fn no_field_can_add_a_form_or_change_its_meaning() {
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(0), 0);
    for _ in 0..1_500 {
        let [code, agent, action, argument, key, value, id, because]: [String; 8] =
            std::array::from_fn(|_| {
                (0..random.usize(1..3)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
            });
        let form = json!({
            "modality": "forbidden", "code": code, "agent": agent, "action": action, "args": [argument],
            "when": [{ "left": { "context": key }, "test": "=", "right": value }], "id": id, "because": because,
        });
        let Ok(form) = Form::read(form.to_string().as_bytes(), &Vocabulary::default(), Names::Any) else {
            continue;
        };
        accepted += 1;
        let text = form.to_string();
        let compiled = compile(&RuleBase::from_texts([("new.meld", text.as_str())]));
        let bundle = compiled.bundle.unwrap_or_else(|| panic!("{text}{:?}", compiled.diagnostics));
        let [norm] = bundle.norms()[..] else { panic!("{text}") };
        assert_eq!(
            [norm.code(), norm.id(), norm.because()],
            [&code, &id, &because].map(|text| normalize(text)).each_ref().map(|text| Some(&**text)),
            "{text}"
        );

        let meant = [&agent, &action, &argument, &value].map(String::as_str);
        for wrong in 0..=meant.len() {
            let mut parts = meant;
            parts.get_mut(wrong).into_iter().for_each(|part| *part = "other");
            let request = Request::new(parts[0], parts[1]).arg(parts[2]).context(key.as_str(), parts[3]);
            assert_eq!(norm.applies_to(&request), Some(wrong == meant.len()), "{request}\n{text}");
        }
    }
    assert!(accepted > 200, "{accepted}");
}
