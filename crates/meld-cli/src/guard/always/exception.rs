//! The test, in MELD, that tells one held call from all others.

use ddic_engine::{Pii, Quoted, Request, Value};
use meld_guard::{Approval, UNRESOLVED};
use meld_hosts::{COMMAND_KEY, FOLDER_KEY};
use meld_project::Project;

use super::{ONCE, cannot};
use crate::guard::subject;
use crate::outcome::Failure;

/// An effect that needs a person.
pub(super) struct Held {
    /// As the rules will see it next time.
    pub(super) request: Request<'static>,
    /// What to read of it in a condition, and the values that are there.
    marks: Vec<(String, Value<'static>)>,
}

impl Held {
    pub(super) fn all_of(approval: &Approval, project: &Project) -> Result<Vec<Held>, Failure> {
        let read = |json: &str| meld_json::read_request(json.as_bytes()).map(Request::into_owned);
        let call = read(approval.request.get()).map_err(Failure::new)?;
        if approval.effects.is_empty() {
            return Ok(vec![Held::by_arguments(call, project)]);
        }
        let mut held = Vec::new();
        for effect in &approval.effects {
            let mut request = read(effect.get()).map_err(Failure::new)?;
            let context = |key: &str| request.context_entries().iter().find(|entry| entry.0 == key);
            if let Some(words) = context(UNRESOLVED).and_then(|(_, words)| words.as_text()) {
                return Err(cannot(format!("`{words}` may stand for something else next time")).help(ONCE));
            }
            let Some((command, (_, folder))) = subject::command(&call).zip(context(FOLDER_KEY)) else {
                held.push(Held::by_arguments(request, project));
                continue;
            };
            let command = command.clone().into_owned();
            let marks = [(COMMAND_KEY, command.clone()), (FOLDER_KEY, folder.clone())];
            // The hook gives this key only to rules that read it.
            if context(COMMAND_KEY).is_none() {
                request.push_context(COMMAND_KEY, command);
            }
            held.push(Held {
                request,
                marks: marks.map(|(key, value)| (format!("(context {key})"), value)).into(),
            });
        }
        Ok(held)
    }

    fn by_arguments(request: Request<'static>, project: &Project) -> Held {
        let names = parameters(project, request.action());
        let mut arguments: Vec<(&str, &Value<'static>)> =
            request.named_arguments().iter().map(|(name, value)| (name.as_ref(), value)).collect();
        if names.len() >= request.arguments().len() {
            arguments.extend(names.iter().map(String::as_str).zip(request.arguments()));
        }
        let marks =
            arguments.into_iter().map(|(name, value)| (format!("(arg {})", Quoted(name)), value.clone()));
        Held { marks: marks.collect(), request }
    }

    /// A test that is false for this call alone, for a check whose pattern names `action`.
    pub(super) fn exception(&self, action: &str) -> Result<String, Failure> {
        if self.marks.is_empty() {
            return Err(
                cannot("the call has no arguments by which a rule could tell it from others").help(ONCE)
            );
        }
        // A condition cannot read the action, and other tools may have arguments of the same names.
        if !self.request.named_arguments().is_empty() && action != self.request.action() {
            return Err(
                cannot("the check is for other tools too, which the exception would reach").help(ONCE)
            );
        }
        let mut tests = Vec::new();
        for (place, value) in &self.marks {
            tests.push(format!("(= {place} {})", literal(value)?));
        }
        Ok(match &tests[..] {
            [only] => format!("(not {only})"),
            _ => format!("(not (and {}))", tests.join(" ")),
        })
    }
}

/// The names of the parameters that are declared for just this action.
fn parameters(project: &Project, action: &str) -> Vec<String> {
    let mut names = Vec::new();
    for file in project.rule_base.layers.iter().flat_map(|layer| &layer.files) {
        for form in meld_syntax::parse(&project.rule_base.sources, file.file).forms {
            if let Some(("actionParameter", [owner, name, ..])) = form.call()
                && owner.text() == Some(action)
            {
                names.extend(name.text().map(str::to_owned).filter(|name| !names.contains(name)));
            }
        }
    }
    names
}

/// Text is always a string, so that nothing in it is read as MELD.
fn literal(value: &Value<'_>) -> Result<String, Failure> {
    match value {
        Value::Text(text) if is_masked(text) => {
            Err(cannot("the call holds a secret or personal data, which the store does not keep").help(ONCE))
        }
        Value::Text(text) => Ok(format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))),
        Value::Number(number) => Ok(number.to_string()),
        Value::List(items) => {
            let items = items.iter().map(|item| Ok(format!(" {}", literal(item)?)));
            Ok(format!("(list{})", items.collect::<Result<String, Failure>>()?))
        }
        Value::Null | Value::Map(_) => Err(cannot("a condition cannot spell a null or a map").help(ONCE)),
    }
}

fn is_masked(text: &str) -> bool {
    let mut kinds = Pii::ALL.iter().map(|kind| kind.as_str()).chain(["secret"]);
    kinds.any(|kind| text.contains(&format!("[{kind}]")))
}
