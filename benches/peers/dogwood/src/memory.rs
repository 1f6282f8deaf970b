//! Dogwood's set-ups without a disk.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use dogwood_language::cedar::{EntityUid, PolicySet, Schema};
use dogwood_language::{
    AuthorizationDecision, AuthorizationRequest, Authorizer, AuthorizerBuilder, CedarPolicyEngine, Decision,
    Error, PolicyEngine,
};
use dogwood_local_engine::LocalTemporalEngine;
use meld_benches::{Monitor, Step};

use crate::rules;

/// The incremental engine, with one history.
pub fn local() -> Result<Box<dyn Monitor>> {
    InMemory::open(false, |builder| builder.temporal_engine(LocalTemporalEngine::new()))
}

/// The incremental engine, with a history for each agent.
pub fn partitioned() -> Result<Box<dyn Monitor>> {
    InMemory::open(true, |builder| builder.temporal_engine(LocalTemporalEngine::new()).partition_temporal())
}

/// The language's own interpreter.
pub fn interpreter() -> Result<Box<dyn Monitor>> {
    InMemory::open(false, |builder| builder)
}

type SetUp = fn(AuthorizerBuilder) -> AuthorizerBuilder;

struct InMemory {
    is_pinned: bool,
    set_up: SetUp,
    authorizer: Authorizer,
}

impl InMemory {
    fn open(is_pinned: bool, set_up: SetUp) -> Result<Box<dyn Monitor>> {
        Ok(Box::new(InMemory { is_pinned, set_up, authorizer: authorizer(is_pinned, set_up)? }))
    }
}

fn authorizer(is_pinned: bool, set_up: SetUp) -> Result<Authorizer> {
    let events = if is_pinned { rules::PINNED_EVENTS } else { rules::EVENTS };
    Ok(set_up(Authorizer::builder(rules::lower(events)?).policy_engine(ByAction::default())).build()?)
}

impl Monitor for InMemory {
    fn restart(&mut self) -> Result<()> {
        self.authorizer = authorizer(self.is_pinned, self.set_up)?;
        Ok(())
    }

    fn admit(&mut self, step: &Step) -> Result<bool> {
        let event = rules::request(step).timestamp(step.time).build();
        let response = self.authorizer.is_authorized(&event).context("a request got no verdict")?;
        ensure!(response.diagnostics().errors().next().is_none(), "{response:?}");
        Ok(response.decision() == Decision::Allow)
    }

    fn report(&mut self, step: &Step) -> Result<()> {
        let mut event = rules::ending(step).timestamp(step.time + 1);
        if self.is_pinned {
            event = event.principal_for("Agent", "bot");
        }
        ensure!(self.authorizer.is_authorized(&event.build()).is_none(), "a report got a verdict");
        Ok(())
    }

    /// No rule reads a request, and deciding each would take minutes.
    fn fill(&mut self, step: &Step) -> Result<()> {
        if step.is_permitted { self.report(step) } else { Ok(()) }
    }
}

/// Cedar tries every policy that it is given, so this gives it only those for the action in hand.
#[derive(Default)]
struct ByAction {
    engines: HashMap<EntityUid, CedarPolicyEngine>,
    /// For an action with no set. Being unprepared, it gives an error, which fails the run.
    otherwise: CedarPolicyEngine,
}

impl PolicyEngine for ByAction {
    fn prepare(&mut self, policies: &PolicySet, schema: &Schema) -> Result<(), Error> {
        for action in schema.actions() {
            let own = policies.policies().filter(|policy| policy.entity_literals().contains(action));
            if let Ok(own) = PolicySet::from_policies(own.cloned()) {
                self.engines.entry(action.clone()).or_default().prepare(&own, schema)?;
            }
        }
        Ok(())
    }

    fn is_authorized(&self, asked: AuthorizationRequest<'_>) -> AuthorizationDecision {
        let engine = asked.request.action().and_then(|action| self.engines.get(action));
        engine.unwrap_or(&self.otherwise).is_authorized(asked)
    }
}
