//! The five rules in Dogwood, and a call as its events.
//!
//! Dogwood also keeps the requests that it refuses, so the rules read responses, which only a call that ran and
//! succeeded has. That is what `called` means in MELD.

use anyhow::Result;
use dogwood_language::{Event, EventBuilder, LoweredPolicySet, PolicySchema, ServiceSchema, Value};
use meld_benches::{Argument, Limits, Step};

pub const ACTIONS: &str = "
entity Agent;
entity Tool;
action logIn, read appliesTo { principal: Agent, resource: Tool, context: { input: { user: String } } };
action refund appliesTo { principal: Agent, resource: Tool, context: { input: { order: String } } };
action pay appliesTo { principal: Agent, resource: Tool, context: { input: { amount: Long } } };
action edit, runTests, push, send appliesTo { principal: Agent, resource: Tool, context: { input: {} } };";

/// One history, and no field that the rules do not read.
pub const EVENTS: &str = "
decision event <A>::request { ...inputs(A) }
event <A>::response { ...inputs(A) }
event <A>::error { ...inputs(A) }";

/// A history for each agent, as in Dogwood's default.
pub const PINNED_EVENTS: &str = "
decision event <A>::request { ...inputs(A), pin callerPrincipal: principalType(A) = principal }
event <A>::response { ...inputs(A), pin callerPrincipal: principalType(A) = principal }
event <A>::error { ...inputs(A), pin callerPrincipal: principalType(A) = principal }";

/// Every operator needs a window. A day is the longest by default, and holds the longest session.
pub fn policies() -> String {
    let Limits { seconds, count, sum } = Limits::SHORT;
    format!(
        r#"
permit (principal, action == Action::"logIn", resource);
permit (principal, action == Action::"edit", resource);
permit (principal, action == Action::"runTests", resource);
permit (principal, action == Action::"read", resource)
when temporal {{ formerly within 24h Action::"logIn"::response{{ input.user: context.input.user }} }};
permit (principal, action == Action::"refund", resource)
unless temporal {{ formerly within 24h Action::"refund"::response{{ input.order: context.input.order }} }};
permit (principal, action == Action::"push", resource)
when temporal {{ !Action::"edit"::response{{}} since within 24h Action::"runTests"::response{{}} }};
permit (principal, action == Action::"send", resource)
when temporal {{ count_within({seconds}s, Action::"send"::response{{}}) < {count} }};
permit (principal, action == Action::"pay", resource)
when temporal {{ sum_within(amount, {seconds}s, Action::"pay"::response{{ input.amount: amount }}) < {sum} }};"#
    )
}

/// The policies, ready for an engine, under one of the two schemas of events.
pub fn lower(events: &str) -> Result<LoweredPolicySet> {
    let service = ServiceSchema::builder().event_schema_str(events).build()?;
    Ok(LoweredPolicySet::from_str(&policies(), &service, &PolicySchema::from_cedarschema_str(ACTIONS)?)?)
}

fn value(argument: &Argument) -> Value {
    match argument {
        Argument::Text(text) => Value::String(text.clone()),
        Argument::Number(number) => Value::Int(*number),
    }
}

/// The event that is decided.
pub fn request(step: &Step) -> EventBuilder {
    let event = Event::builder_for(&["Action"], step.action, "request");
    let event = event.principal_for("Agent", "bot").resource_for("Tool", "any");
    match &step.argument {
        Some((name, argument)) => event.request_context("input", name, value(argument)),
        None => event,
    }
}

/// The event that says how a call ended.
pub fn ending(step: &Step) -> EventBuilder {
    let event =
        Event::builder_for(&["Action"], step.action, if step.succeeds { "response" } else { "error" });
    match &step.argument {
        Some((name, argument)) => event.field("input", name, value(argument)),
        None => event,
    }
}
