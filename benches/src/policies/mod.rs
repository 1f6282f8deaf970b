//! Rules like those that people write, for MELD and its peers.
//!
//! Each policy is written twice: in MELD, and as one [`Condition`] for each action under which a call may run.
//! The peers' rules are generated from the conditions, and so is each call's right answer.

mod condition;
mod layers;
mod starter;
mod tools;

use std::collections::BTreeMap;
use std::hint::black_box;

use anyhow::{Context, Result, ensure};
pub use condition::Condition;
use ddic_engine::{Bundle, Request, Value};
use fastrand::Rng;
use meld_compile::RuleBase;

use crate::meld::compile;
use crate::workload::REQUESTS;

/// Every policy.
pub const POLICIES: [fn() -> Policy; 3] = [tools::policy, starter::policy, layers::policy];

/// A rule base, and calls to it.
pub struct Policy {
    /// Its name in tables.
    pub name: &'static str,
    /// For each action, when a call may run with no person asked.
    pub actions: BTreeMap<String, Condition>,
    /// Each agent's roles, inherited ones included.
    pub roles: BTreeMap<String, Vec<&'static str>>,
    /// The calls of one pass.
    pub calls: Vec<Call>,
    rules: RuleBase,
    has_named_arguments: bool,
}

/// A call as the strings and numbers that a host would hold.
#[derive(Clone, Debug)]
pub struct Call {
    /// Who asks.
    pub agent: String,
    /// The tool.
    pub action: String,
    /// Its arguments and then its context. All calls of one action have the same names, in the same order.
    pub fields: Vec<(&'static str, Field)>,
    argument_count: usize,
}

/// The value of an argument or a context key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Field {
    /// A text.
    Text(String),
    /// A whole number.
    Number(i64),
    /// A list of texts.
    List(Vec<String>),
}

fn text(text: impl Into<String>) -> Field {
    Field::Text(text.into())
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn calls(mut make: impl FnMut(&mut Rng) -> Call) -> Vec<Call> {
    let mut random = Rng::with_seed(5);
    (0..REQUESTS).map(|_| make(&mut random)).collect()
}

impl Policy {
    /// The right answer, worked out without any engine.
    pub fn allows(&self, call: &Call) -> bool {
        let roles = self.roles.get(&call.agent).map_or(&[][..], Vec::as_slice);
        self.actions.get(&call.action).is_some_and(|condition| condition.holds(call, roles))
    }

    /// Fails unless an engine gives every call its right answer.
    pub fn check(&self, mut allows: impl FnMut(&Call) -> Result<bool>) -> Result<()> {
        for call in &self.calls {
            ensure!(allows(call)? == self.allows(call), "{}: wrong answer to {call:?}", self.name);
        }
        Ok(())
    }

    /// Compiles the rules in MELD, and checks their answers.
    pub fn compile(&self) -> Result<CompiledPolicy<'_>> {
        let bundle = compile(&self.rules).context(self.name)?;
        self.check(|call| Ok(self.ask(call, |request| bundle.decide(request).is_permitted())))?;
        Ok(CompiledPolicy { policy: self, bundle })
    }

    /// Builds a call's request as a host does that knows no tool's shape beforehand.
    #[inline(always)]
    fn ask<T>(&self, call: &Call, decide: impl FnOnce(&Request<'_>) -> T) -> T {
        let mut request = Request::new(call.agent.as_str(), call.action.as_str());
        for (position, (name, field)) in call.fields.iter().enumerate() {
            let value = match field {
                Field::Text(text) => Value::from(text.as_str()),
                Field::Number(number) => Value::from(*number),
                Field::List(items) => Value::List(items.iter().map(|item| item.as_str().into()).collect()),
            };
            if position >= call.argument_count {
                request.push_context(*name, value);
            } else if self.has_named_arguments {
                request.push_named(*name, value);
            } else {
                request.push_arg(value);
            }
        }
        decide(&request)
    }
}

/// A policy whose rules in MELD are known to give the right answers.
pub struct CompiledPolicy<'a> {
    policy: &'a Policy,
    bundle: Bundle,
}

impl CompiledPolicy<'_> {
    /// Builds every request and decides it.
    pub fn pass(&self) {
        for call in &self.policy.calls {
            let _ = black_box(self.policy.ask(black_box(call), |request| self.bundle.decide(request)));
        }
    }

    /// Like [`CompiledPolicy::pass`], and also lists each verdict's deciding norms and checks.
    pub fn pass_with_grounds(&self) {
        for call in &self.policy.calls {
            self.policy.ask(black_box(call), |request| {
                let evaluation = self.bundle.evaluate(request);
                let _ = black_box(evaluation.verdict());
                for norm in evaluation.winning() {
                    black_box(norm.index());
                }
                for check in evaluation.checks() {
                    black_box(check.kind());
                }
            });
        }
    }
}
