//! The form's JSON Schema.

use std::collections::BTreeSet;

use ddic_engine::Modality;
use serde_json::{Value, json};

use crate::form::{MAX_POSITION, MODALITIES, TESTS};
use crate::{Kind, Names, Vocabulary};

/// The JSON Schema of a form, with the roles, actions and codes of `vocabulary` as choices.
///
/// It is in draft 2020-12, and keeps to the keywords that draft 7 has too.
pub fn schema(vocabulary: &Vocabulary, names: Names) -> Value {
    let choice = |choices: BTreeSet<&str>| match names {
        _ if choices.is_empty() => name(),
        Names::Known => json!({ "type": "string", "enum": choices }),
        Names::Any => json!({ "type": "string", "minLength": 1, "examples": choices }),
    };
    let (any, glob) = (reference("any"), reference("glob"));
    let properties = json!({
        "modality": described(
            "What the rule says of the action. An obligation also permits.",
            json!({ "type": "string", "enum": MODALITIES.map(Modality::as_str) }),
        ),
        "code": described(
            "The code of conduct that the rule belongs to. Required, unless it is an axiom.",
            choice(vocabulary.codes.iter().map(String::as_str).collect()),
        ),
        "axiom": described(
            "True for a rule that nothing can defeat. It then has no code.",
            json!({ "type": "boolean" }),
        ),
        "agent": described(
            "Whom the rule binds: this role and all under it, or any agent.",
            json!({ "anyOf": [choice(vocabulary.choices(Kind::Role)), any] }),
        ),
        "action": described(
            "What the rule is about: this action and all under it, any action, or those that fit a glob.",
            json!({ "anyOf": [choice(vocabulary.choices(Kind::Action)), any, glob] }),
        ),
        "args": described(
            &arguments_description(vocabulary),
            json!({ "anyOf": [list("pattern"), { "type": "object", "additionalProperties": reference("pattern") }] }),
        ),
        "when": described("Conditions, which must all hold.", list("condition")),
        "id": described("A new name by which other rules can override this one.", name()),
        "overrides": described(
            "The ids of opposing rules that this one wins against.",
            json!({ "type": "array", "items": name() }),
        ),
        "because": described(
            "One line, shown with the verdict: the reason, or what to do instead.",
            json!({ "type": "string" }),
        ),
    });
    let mut schema = object(properties, &["modality", "agent", "action"]);
    schema["$schema"] = json!("https://json-schema.org/draft/2020-12/schema");
    schema["title"] = json!("A MELD rule");
    schema["if"] = json!({ "properties": { "axiom": { "const": true } }, "required": ["axiom"] });
    schema["then"] = json!({ "properties": { "code": false } });
    schema["else"] = json!({ "required": ["code"] });
    schema["$defs"] = definitions();
    schema
}

fn definitions() -> Value {
    let (operand, glob) = (reference("operand"), reference("glob"));
    let [text, number, boolean] = ["string", "number", "boolean"].map(|kind| json!({ "type": kind }));
    let several = json!({ "type": "array", "items": reference("condition"), "minItems": 1 });
    let position = json!({ "type": "integer", "minimum": 1, "maximum": MAX_POSITION });
    let test = json!({
        "left": operand,
        "test": { "type": "string", "enum": TESTS },
        "right": described("Left out for `present`; for `matches`, a regular expression or a glob.", operand.clone()),
    });
    json!({
        "any": single("any", &json!({ "type": "boolean", "const": true })),
        "glob": described("`*` stays within one `/` segment, and `**` spans several.", single("glob", &text)),
        "pattern": { "anyOf": [text, number, boolean, reference("any"), glob, list("pattern")] },
        "condition": { "anyOf": [
            object(test, &["left", "test"]),
            single("all", &several),
            single("any", &several),
            single("not", &reference("condition")),
        ] },
        "operand": { "anyOf": [
            text, number, boolean, glob, list("operand"),
            described("An argument, by name or by position.", single("arg", &json!({ "anyOf": [name(), position] }))),
            single("context", &name()),
            single("setting", &name()),
            single("count", &operand),
            object(json!({ "field": name(), "of": operand }), &["field", "of"]),
        ] },
    })
}

/// Whoever fills the form sees only the schema, so it tells them each action's parameters.
fn arguments_description(vocabulary: &Vocabulary) -> String {
    let mut lines =
        vec!["What the arguments must be: a list by position, or a map by parameter name.".to_owned()];
    let mut types: BTreeSet<&str> = BTreeSet::new();
    for (action, parameters) in vocabulary.signatures() {
        types.extend(parameters.iter().map(|parameter| parameter.kind.as_str()));
        let parameters: Vec<String> =
            parameters.iter().map(|parameter| format!("{} ({})", parameter.name, parameter.kind)).collect();
        lines.push(format!("{action} takes {}.", parameters.join(", ")));
    }
    for kind in types {
        let values = vocabulary.descendants(kind);
        lines.extend((!values.is_empty()).then(|| format!("{kind} is one of {}.", values.join(", "))));
    }
    lines.join("\n")
}

fn name() -> Value {
    json!({ "type": "string", "minLength": 1 })
}

fn reference(definition: &str) -> Value {
    json!({ "$ref": format!("#/$defs/{definition}") })
}

fn list(definition: &str) -> Value {
    json!({ "type": "array", "items": reference(definition) })
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn single(key: &str, schema: &Value) -> Value {
    object(json!({ key: schema }), &[key])
}

fn described(description: &str, mut schema: Value) -> Value {
    schema["description"] = json!(description);
    schema
}
