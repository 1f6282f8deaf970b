//! OpenID AuthZEN 1.0. As it asks, keys that are not known are passed over.

use std::borrow::Cow;
use std::sync::atomic::Ordering;

use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_TYPE, HOST};
use ddic_engine::{Entry, Explanation, Request, Value};
use meld_json::Json;
use meld_runtime::Policy;
use serde::Serialize;
use serde_json::json;

use super::decide::Under;
use super::extract::{Content, Known, Shared};
use crate::caller::Caller;

use crate::reply::{Refusal, Reply, ok};
use crate::service::Service;

pub(super) const EVALUATION: &str = "/access/v1/evaluation";
pub(super) const EVALUATIONS: &str = "/access/v1/evaluations";

const MAX_EVALUATIONS: usize = 1_000;
const PARTS: [&str; 4] = ["subject", "action", "resource", "context"];

type Object<'a> = &'a [Entry<'a>];

/// Null counts as absent, since many clients write it for that.
fn field<'a>(object: Object<'a>, key: &str) -> Option<&'a Value<'a>> {
    object.iter().find(|(name, _)| name == key).map(|(_, value)| value).filter(|value| **value != Value::Null)
}

fn object<'a>(value: Option<&'a Value<'a>>, name: &str) -> Result<Object<'a>, Refusal> {
    match value {
        None => Ok(&[]),
        Some(Value::Map(entries)) => Ok(entries),
        Some(other) => Err(Refusal::invalid(format!("{name} must be a map, not {}", other.kind()))),
    }
}

fn list<'a>(value: Option<&'a Value<'a>>, name: &str) -> Result<&'a [Value<'a>], Refusal> {
    value
        .map_or(Some(&[][..]), Value::as_list)
        .ok_or_else(|| Refusal::invalid(format!("{name} must be a list")))
}

fn text<'a>(value: Option<&'a Value<'a>>, name: &str) -> Result<&'a str, Refusal> {
    value.and_then(Value::as_text).ok_or_else(|| Refusal::invalid(format!("{name} must be given, as text")))
}

/// The request that `own` makes, with each part that it lacks taken from `defaults`.
fn request<'a>(service: &Service, own: Object<'a>, defaults: Object<'a>) -> Result<Request<'a>, Refusal> {
    let parts = PARTS.map(|key| field(own, key).or(field(defaults, key)));
    let [subject, action, resource, context] =
        std::array::from_fn(|index| object(parts[index], &format!("`{}`", PARTS[index])));
    let subject = completed(service, subject?, field(defaults, "subject"));
    let (action, resource) = (action?, completed(service, resource?, field(defaults, "resource")));
    let agent = name(service, &subject, "subject")?;
    let mut request = Request::new(agent, text(field(action, "name"), "`action.name`")?)
        .arg(Value::Text(name(service, &resource, "resource")?));
    let roles = field(object(field(&subject, "properties"), "`subject.properties`")?, "roles");
    for role in list(roles, "`subject.properties.roles`")? {
        request = request.role(text(Some(role), "a role")?.to_owned());
    }
    let arguments = field(object(field(action, "properties"), "`action.properties`")?, "args");
    request = list(arguments, "`action.properties.args`")?.iter().cloned().fold(request, Request::arg);
    // The three entities have their keys to themselves. A key of the context with such a name is found under `context`.
    let context = context?;
    for (key, value) in context.iter().filter(|(key, _)| !PARTS[..3].contains(&&**key)) {
        request = request.context(&**key, value.clone());
    }
    if context.iter().all(|(key, _)| key != "context") {
        request = request.context("context", Value::Map(context.to_vec()));
    }
    let entities = PARTS.into_iter().zip([subject, action.to_vec(), resource]);
    Ok(entities.fold(request, |request, (key, entity)| request.context(key, Value::Map(entity))))
}

/// In strict mode, an entity takes a `type` or an `id` that it lacks from its default.
fn completed<'a>(service: &Service, own: Object<'a>, default: Option<&'a Value<'a>>) -> Vec<Entry<'a>> {
    let mut entity = own.to_vec();
    if service.options.is_authzen_strict
        && let Some(Value::Map(default)) = default
    {
        let is_lacking = |key: &str| matches!(key, "type" | "id") && own.iter().all(|(name, _)| name != key);
        entity.extend(default.iter().filter(|(key, _)| is_lacking(key)).cloned());
    }
    entity
}

/// Without strict mode any type will do, as `curl -d` names none of its own.
fn check_content_type(service: &Service, headers: &HeaderMap) -> Result<(), Refusal> {
    let given = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    let is_json = given.is_some_and(|given| given.trim().eq_ignore_ascii_case("application/json"));
    if service.options.is_authzen_strict && !is_json {
        return Err(Refusal::invalid("the header `Content-Type` must be `application/json`"));
    }
    Ok(())
}

/// What the rules call a subject or a resource.
fn name(service: &Service, entity: Object<'_>, part: &str) -> Result<Cow<'static, str>, Refusal> {
    let kind = text(field(entity, "type"), &format!("`{part}.type`"))?;
    let id = text(field(entity, "id"), &format!("`{part}.id`"))?;
    if !service.options.has_typed_names {
        return Ok(id.to_owned().into());
    }
    if kind.contains(':') {
        return Err(Refusal::invalid(format!("`{part}.type` must not hold a colon")));
    }
    Ok(format!("{kind}:{id}").into())
}

#[derive(Serialize)]
struct Evaluation<T> {
    decision: bool,
    context: T,
}

/// An explanation, or why there is none.
struct Evaluated<'a> {
    policy: &'a Policy,
    explanation: Result<Explanation<'a>, Refusal>,
    warning: Option<String>,
}

#[derive(Serialize)]
struct Warned<'a, T> {
    #[serde(flatten)]
    verdict: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<&'a str>,
}

impl<'a> Evaluated<'a> {
    fn new(service: &Service, policy: &'a Policy, request: Result<Request<'_>, Refusal>) -> Evaluated<'a> {
        let role = request.as_ref().ok().map(Request::agent).filter(|agent| policy.bundle.is_role(agent));
        let warning = role.map(|role| {
            format!(
                "the subject's id `{role}` is a role in the rules, so this subject has all that the role may do; \
                 `meldc serve --typed-names` tells them apart"
            )
        });
        if let Some(warning) = &warning
            && !service.has_warned_of_role.swap(true, Ordering::Relaxed)
        {
            tracing::warn!("{warning}");
        }
        let explanation = request.map(|request| policy.bundle.explain(&request));
        explanation.iter().for_each(|explanation| service.metrics.decided(explanation.verdict.decision()));
        Evaluated { policy, explanation, warning }
    }

    fn decision(&self) -> bool {
        self.explanation.as_ref().is_ok_and(|explanation| explanation.verdict.is_permitted())
    }
}

impl Serialize for Evaluated<'_> {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let decision = self.decision();
        match &self.explanation {
            Ok(explanation) => {
                let verdict = Under::new(Json(explanation), &self.policy.digest);
                Evaluation { decision, context: Warned { verdict, warning: self.warning.as_deref() } }
                    .serialize(output)
            }
            Err(Refusal { status, message }) => {
                let context = json!({ "error": { "status": status.as_u16(), "message": message } });
                Evaluation { decision, context }.serialize(output)
            }
        }
    }
}

fn one(service: &Service, caller: &Caller, body: Object<'_>) -> Reply {
    let request = caller.vouch(request(service, body, &[])?)?;
    ok(&Evaluated::new(service, &service.policy(), Ok(request)))
}

pub(super) async fn evaluation(
    State(service): Shared,
    Known(caller): Known,
    headers: HeaderMap,
    body: Content,
) -> Reply {
    check_content_type(&service, &headers)?;
    let evaluate = |body: &[u8]| {
        let body = meld_json::read_value(body).map_err(Refusal::invalid)?;
        one(&service, &caller, object(Some(&body), "the body")?)
    };
    body.process(&service, &caller, evaluate).await?
}

pub(super) async fn evaluations(
    State(service): Shared,
    Known(caller): Known,
    headers: HeaderMap,
    body: Content,
) -> Reply {
    check_content_type(&service, &headers)?;
    body.process(&service, &caller, |body| batch(&service, &caller, body)).await?
}

fn batch(service: &Service, caller: &Caller, body: &[u8]) -> Reply {
    let body = meld_json::read_value(body).map_err(Refusal::invalid)?;
    let body = object(Some(&body), "the body")?;
    let items = list(field(body, "evaluations"), "`evaluations`")?;
    if items.is_empty() {
        return one(service, caller, body);
    }
    let semantic = field(object(field(body, "options"), "`options`")?, "evaluations_semantic");
    let last = match semantic.map(Value::as_text) {
        None | Some(Some("execute_all")) => None,
        Some(Some("deny_on_first_deny")) => Some(false),
        Some(Some("permit_on_first_permit")) => Some(true),
        _ => {
            return Err(Refusal::invalid(
                "`evaluations_semantic` must be `execute_all`, `deny_on_first_deny` or `permit_on_first_permit`",
            ));
        }
    };
    // The defaults are read again for each item.
    let defaults: usize =
        PARTS.iter().filter_map(|key| field(body, key)).map(|part| part.to_string().len()).sum();
    if items.len() > MAX_EVALUATIONS || defaults * items.len() > meld_json::MAX_BYTES {
        return Err(Refusal::invalid(format!(
            "there may be {MAX_EVALUATIONS} evaluations, of {} MiB in all with their defaults",
            meld_json::MAX_BYTES >> 20
        )));
    }
    #[derive(Serialize)]
    struct Batch<'a> {
        evaluations: Vec<Evaluated<'a>>,
    }
    let policy = service.policy();
    let mut evaluations = Vec::new();
    for item in items {
        let request =
            object(Some(item), "an evaluation").and_then(|own| caller.vouch(request(service, own, body)?));
        evaluations.push(Evaluated::new(service, &policy, request));
        if evaluations.last().map(Evaluated::decision) == last {
            break;
        }
    }
    ok(&Batch { evaluations })
}

/// A client must find the very address that it used, so that is taken from its request.
pub(super) async fn configuration(State(service): Shared, headers: HeaderMap) -> Reply {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok());
    let host = host.ok_or_else(|| Refusal::invalid("the header `Host` is missing"))?;
    let is_secure = service.options.tls.is_some()
        || headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let base = format!("{}://{host}", if is_secure { "https" } else { "http" });
    ok(&json!({
        "policy_decision_point": base,
        "access_evaluation_endpoint": format!("{base}{EVALUATION}"),
        "access_evaluations_endpoint": format!("{base}{EVALUATIONS}"),
    }))
}
