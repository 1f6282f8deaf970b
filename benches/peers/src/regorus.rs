//! regorus on its virtual machine, with the rules as data indexed by action and resource, and each agent's
//! inherited roles listed beforehand.

use std::time::Duration;

use anyhow::Result;
use meld_benches::{Contender, Query, REGO_POLICY, Workload, time};
use regorus::languages::rego::compiler::Compiler;
use regorus::rvm::vm::RegoVM;
use regorus::{Engine, Value};

const ENTRY_POINT: &str = "data.guard.allow";

struct Regorus {
    machine: RegoVM,
}

impl Regorus {
    fn load(data: &str) -> Result<Regorus> {
        let mut engine = Engine::new();
        engine.add_policy("guard.rego".to_owned(), REGO_POLICY.to_owned())?;
        let policy = engine.compile_with_entrypoint(&ENTRY_POINT.into())?;
        let mut machine = RegoVM::new();
        machine.load_program(Compiler::compile_from_policy(&policy, &[ENTRY_POINT])?);
        machine.set_data(Value::from_json_str(data)?)?;
        Ok(Regorus { machine })
    }
}

pub(crate) fn prepare(workload: &Workload) -> Result<Box<dyn Contender>> {
    Ok(Box::new(Regorus::load(&workload.rego_data())?))
}

pub(crate) fn time_load(data: &str) -> Result<Duration> {
    time(|| Regorus::load(data))
}

impl Contender for Regorus {
    fn permits(&mut self, query: &Query) -> Result<bool> {
        let input = [&query.agent, &query.action, &query.argument].map(|text| Value::from(text.as_str()));
        self.machine.set_input(Value::from(Vec::from(input)));
        Ok(matches!(self.machine.execute()?, Value::Bool(true)))
    }
}
