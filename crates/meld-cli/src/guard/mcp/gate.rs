//! Where each of the client's messages goes.

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use ddic_engine::{Entry, Request, Value};
use meld_effects::Place;
use meld_guard::{Call, Guard};
use serde_json::value::RawValue;

use super::ledger::{Allowed, Ledger};
use super::lock;
use super::message::{self, INVALID_REQUEST, Object, PARSE_ERROR, SERVER_ENDED, fold, id_key};
use super::paths::{Resolved, resolve};
use crate::guard::live::LiveRules;

const TOOL_CALL: &str = "tools/call";
/// What a client answers to a tool that has interrupted its call with questions.
const ANSWERS: &str = "inputResponses";

pub(super) enum Route {
    ToServer(String),
    ToClient(String),
    Nowhere,
}

pub(super) struct Gate {
    guard: Guard,
    rules: LiveRules,
    /// The agent, its roles and the context.
    caller: Request<'static>,
    /// Where paths are resolved, if they are.
    place: Option<Place>,
    /// What the style gate counts denials under.
    connection: String,
    ledger: Arc<Mutex<Ledger>>,
}

struct Message<'a> {
    id: Option<String>,
    method: Option<String>,
    parameters: Option<&'a RawValue>,
}

impl<'a> Message<'a> {
    fn read(json: &'a RawValue) -> Result<Message<'a>, String> {
        let object = Object::read(json)?;
        let method = object.text("method")?;
        let plain =
            method.as_deref().map(|method| fold(method.split('\0').next().unwrap_or_default().trim()));
        if plain.as_deref() == Some(TOOL_CALL) && method != plain {
            return Err(format!("the method must be spelt `{TOOL_CALL}`"));
        }
        Ok(Message { id: object.get("id")?.map(id_key), method, parameters: object.get("params")? })
    }

    fn is_call(&self) -> bool {
        self.method.as_deref() == Some(TOOL_CALL)
    }

    /// A message without a method is the client's answer to the server.
    fn request_id(&self) -> Option<&str> {
        self.method.as_ref().and(self.id.as_deref())
    }
}

impl Gate {
    pub(super) fn new(
        guard: Guard,
        rules: LiveRules,
        caller: Request<'static>,
        place: Option<Place>,
        ledger: Arc<Mutex<Ledger>>,
    ) -> Gate {
        let connection = format!("{} {:?}", std::process::id(), SystemTime::now());
        Gate { guard, rules, caller, place, connection, ledger }
    }

    pub(super) fn route(&mut self, line: &[u8]) -> Route {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        if line.is_empty() {
            return Route::Nowhere;
        }
        let read = match line.len() > meld_json::MAX_BYTES {
            true => Err(meld_json::Error::too_large().to_string()),
            false => {
                serde_json::from_slice::<&RawValue>(line).map_err(|error| format!("not valid JSON: {error}"))
            }
        };
        let json = match read {
            Ok(json) => json,
            Err(cause) => {
                return Route::ToClient(message::error(None, (PARSE_ERROR, &self.refuse("", &cause))));
            }
        };
        let batch: Option<Vec<&RawValue>> = serde_json::from_str(json.get()).ok();
        let is_batch = batch.is_some();
        let messages =
            match batch.unwrap_or(vec![json]).into_iter().map(Message::read).collect::<Result<Vec<_>, _>>() {
                Ok(messages) => messages,
                Err(cause) => {
                    let id = Object::read(json).ok().and_then(|object| object.get("id").ok()?).map(id_key);
                    return Route::ToClient(message::error(
                        id.as_deref(),
                        (INVALID_REQUEST, &self.refuse("", &cause)),
                    ));
                }
            };
        let allowed = match (&messages[..], is_batch) {
            ([call @ Message { id: Some(id), .. }], false) if call.is_call() => {
                match self.judge(call.parameters) {
                    Ok(allowed) => Some(allowed),
                    Err(why) => return Route::ToClient(message::refusal(id, &why)),
                }
            }
            _ if messages.iter().any(Message::is_call) => return self.refuse_all(&messages),
            _ => None,
        };
        let mut ledger = lock(&self.ledger);
        for message in &messages {
            if let Some(id) =
                message.request_id().filter(|id| !ledger.expect((*id).to_owned(), allowed.clone()))
            {
                return Route::ToClient(message::error(Some(id), SERVER_ENDED));
            }
            let cancelled =
                message.parameters.filter(|_| message.method.as_deref() == Some("notifications/cancelled"));
            let cancelled =
                cancelled.and_then(|parameters| Object::read(parameters).ok()?.get("requestId").ok()?);
            cancelled.into_iter().for_each(|id| ledger.cancel(&id_key(id)));
        }
        // In JSON a bare CR is white space. To many servers it ends a line, and what follows is a new message.
        Route::ToServer(json.get().replace('\r', " "))
    }

    fn refuse_all(&mut self, messages: &[Message<'_>]) -> Route {
        let why = self.refuse("", "a `tools/call` must have an id, and must not be part of a batch");
        let errors = messages
            .iter()
            .filter_map(Message::request_id)
            .map(|id| message::error(Some(id), (INVALID_REQUEST, &why)));
        let errors: Vec<String> = errors.collect();
        if errors.is_empty() { Route::Nowhere } else { Route::ToClient(format!("[{}]", errors.join(","))) }
    }

    /// Records an attempt that cannot be put to the rules, and gives the words for it.
    fn refuse(&mut self, tool: &str, cause: &str) -> String {
        self.guard.refuse(&request(&self.caller, tool, Vec::new()), cause, SystemTime::now()).to_string()
    }

    fn judge(&mut self, parameters: Option<&RawValue>) -> Result<Allowed, String> {
        let parameters = parameters.ok_or("`params` is missing".to_owned()).and_then(Object::read);
        let named =
            parameters.and_then(|object| Ok((object.text("name")?.ok_or("`name` is missing")?, object)));
        let (tool, parameters) = named.map_err(|cause| self.refuse("", &cause))?;
        self.judge_tool(&tool, &parameters).unwrap_or_else(|cause| Err(self.refuse(&tool, &cause)))
    }

    /// The outer error is a call that cannot be put to the rules.
    fn judge_tool(&mut self, tool: &str, parameters: &Object<'_>) -> Result<Result<Allowed, String>, String> {
        let json = parameters.get("arguments")?.map_or("{}", RawValue::get);
        let Value::Map(arguments) =
            meld_json::read_value(json.as_bytes()).map_err(|error| error.to_string())?
        else {
            return Err("`arguments` must be an object".to_owned());
        };
        let rules = self.rules.current(&mut self.guard).map_err(|failure| failure.to_string())?;

        // A request knows no booleans, and so `true` and `"true"` would share an approval.
        let binding = meld_json::canonical(json.as_bytes());
        let identity = format!("{} {tool:?} {binding}", rules.sha256());
        let state = parameters.text("requestState")?;
        let answers = parameters.get(ANSWERS)?.map(|json| meld_json::read_value(json.get().as_bytes()));
        let answers = answers.transpose().map_err(|error| error.to_string())?;
        let is_retry = state.is_some() || answers.is_some();
        let resumed = is_retry.then(|| lock(&self.ledger).resume(&identity, state.as_deref())).flatten();
        let Resolved { targets, links } = match &self.place {
            Some(place) => resolve(place, rules, tool, arguments)?,
            None => Resolved { targets: arguments, links: None },
        };
        let by_links = links.map(|links| request(&self.caller, tool, links));
        let request = request(&self.caller, tool, targets);
        let mut call = match answers {
            Some(answers) => Call::with_answers(rules, &request, ANSWERS, answers.into_owned()),
            None => Call::new(rules, &request),
        };
        if let Some(by_links) = by_links {
            call.also_named(&by_links);
        }
        let call = call.bind(binding).task(&self.connection);
        let judgement = self.guard.judge(resumed.into_iter().fold(call, Call::resumes), SystemTime::now());
        let record = judgement.record.filter(|_| judgement.is_allowed());
        Ok(record.map(|record| Allowed { identity, record }).ok_or_else(|| judgement.to_string()))
    }
}

fn request<'a>(caller: &'a Request<'_>, tool: &'a str, arguments: Vec<Entry<'a>>) -> Request<'a> {
    let request =
        caller.roles().iter().fold(Request::new(caller.agent(), tool), |request, role| request.role(&**role));
    let context = caller.context_entries().iter().cloned();
    let request = context.fold(request, |request, (key, value)| request.context(key, value));
    arguments.into_iter().fold(request, |request, (name, value)| request.named(name, value))
}
