//! regorus on its virtual machine, with the rules as data indexed by action and resource, and each agent's
//! inherited roles listed beforehand.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use meld_benches::{Call, Condition, Contender, Field, Judge, Policy, Query, REGO_POLICY, Workload, time};
use regorus::languages::rego::compiler::Compiler;
use regorus::rvm::vm::RegoVM;
use regorus::{Engine, Value};

const ENTRY_POINT: &str = "data.guard.allow";

struct Regorus {
    machine: RegoVM,
}

impl Regorus {
    fn load(policy: &str, data: &str) -> Result<Regorus> {
        let mut engine = Engine::new();
        engine.add_policy("guard.rego".to_owned(), policy.to_owned())?;
        let policy = engine.compile_with_entrypoint(&ENTRY_POINT.into())?;
        let mut machine = RegoVM::new();
        machine.load_program(Compiler::compile_from_policy(&policy, &[ENTRY_POINT])?);
        machine.set_data(Value::from_json_str(data)?)?;
        Ok(Regorus { machine })
    }
}

pub(crate) fn prepare(workload: &Workload) -> Result<Box<dyn Contender>> {
    Ok(Box::new(Regorus::load(REGO_POLICY, &workload.rego_data())?))
}

pub(crate) fn time_load(data: &str) -> Result<Duration> {
    time(|| Regorus::load(REGO_POLICY, data))
}

impl Contender for Regorus {
    fn permits(&mut self, query: &Query) -> Result<bool> {
        let input = [&query.agent, &query.action, &query.argument].map(|text| Value::from(text.as_str()));
        self.machine.set_input(Value::from(Vec::from(input)));
        Ok(matches!(self.machine.execute()?, Value::Bool(true)))
    }
}

/// One machine for each action, found through a hash map. Its input is an array: the agent, then the fields.
pub(crate) fn prepare_policy(policy: &Policy) -> Result<Judge> {
    let held = |roles: &[&'static str]| roles.iter().map(|&role| (role, true)).collect::<HashMap<_, _>>();
    let roles: HashMap<_, _> = policy.roles.iter().map(|(agent, roles)| (agent, held(roles))).collect();
    let data = serde_json::json!({ "roles": roles }).to_string();
    let mut by_action: HashMap<String, RegoVM> = HashMap::new();
    for (action, condition) in &policy.actions {
        let Some(sample) = policy.calls.iter().find(|call| call.action == *action) else { continue };
        let mut module = Module { sample, rules: Vec::new() };
        let body = module.body(condition);
        let text = format!("package guard\n{}\nallow if {{ {body} }}\n", module.rules.join("\n"));
        by_action.insert(action.clone(), Regorus::load(&text, &data)?.machine);
    }
    Ok(Box::new(move |call: &Call| {
        let Some(machine) = by_action.get_mut(&call.action) else { return Ok(false) };
        let fields = call.fields.iter().map(|(_, field)| match field {
            Field::Text(text) => Value::from(text.as_str()),
            Field::Number(number) => Value::from(*number),
            Field::List(items) => {
                Value::from(items.iter().map(|item| Value::from(item.as_str())).collect::<Vec<_>>())
            }
        });
        machine.set_input(Value::from(
            std::iter::once(Value::from(call.agent.as_str())).chain(fields).collect::<Vec<_>>(),
        ));
        Ok(matches!(machine.execute()?, Value::Bool(true)))
    }))
}

/// The helper rules of one action. Rego has no `or` within a rule's body.
struct Module<'a> {
    sample: &'a Call,
    rules: Vec<String>,
}

impl Module<'_> {
    fn body(&mut self, condition: &Condition) -> String {
        let field = |name: &str| {
            format!("input[{}]", 1 + self.sample.fields.iter().take_while(|field| field.0 != name).count())
        };
        match condition {
            Condition::Role(role) => format!("data.roles[input[0]][{role:?}]"),
            Condition::AtLeast(name, limit) => format!("{} >= {limit}", field(name)),
            Condition::AtMost(name, limit) => format!("{} <= {limit}", field(name)),
            Condition::Is(name, text) => format!("{} == {text:?}", field(name)),
            Condition::OneOf(name, texts) => format!("{} in {texts:?}", field(name)),
            Condition::StartsWith(name, text) => format!("startswith({}, {text:?})", field(name)),
            Condition::EndsWith(name, text) => format!("endswith({}, {text:?})", field(name)),
            Condition::Contains(name, text) => format!("contains({}, {text:?})", field(name)),
            Condition::Has(name, item) => format!("{item:?} in {}", field(name)),
            Condition::All(all) => all.iter().map(|part| self.body(part)).collect::<Vec<_>>().join("; "),
            Condition::Any(any) => self.helper(any),
            Condition::Not(inner) => match &**inner {
                Condition::Any(any) => any
                    .iter()
                    .map(|part| self.body(&Condition::Not(part.clone().into())))
                    .collect::<Vec<_>>()
                    .join("; "),
                Condition::Not(twice) => self.body(twice),
                Condition::All(_) => format!("not {}", self.helper(std::slice::from_ref(inner))),
                _ => format!("not {}", self.body(inner)),
            },
        }
    }

    /// The name of a new rule that holds if any of the conditions does.
    fn helper(&mut self, any: &[Condition]) -> String {
        let bodies: Vec<String> = any.iter().map(|part| format!("{{ {} }}", self.body(part))).collect();
        let name = format!("helper{}", self.rules.len());
        self.rules.push(format!("{name} if {}", bodies.join(" else if ")));
        name
    }
}
