//! Where each of the client's messages goes.

use std::sync::{Arc, Mutex};

use ddic_engine::{Entry, Request, Value};
use meld_effects::Environment;
use meld_guard::{Call, Judgement};
use meld_runtime::Runtime;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::error::Invalid;
use crate::ledger::{Allowed, Ledger};
use crate::message::{self, INVALID_REQUEST, Object, PARSE_ERROR, SERVER_ENDED, fold, id_key};
use crate::paths::{Resolved, resolve};
use crate::server::{Server, lock, random_name};

const TOOL_CALL: &str = "tools/call";
/// What a client answers to a tool that has interrupted its call with questions.
const ANSWERS: &str = "inputResponses";

pub(crate) enum Route {
    ToServer(String),
    ToClient(String),
    Nowhere,
}

/// Judges the calls of one connection.
pub struct Gate {
    pub(crate) runtime: Runtime,
    /// The agent, its roles and the context.
    caller: Request<'static>,
    /// Where paths are resolved, if they are.
    environment: Option<Environment>,
    /// Its session, and what the style gate counts denials under.
    connection: String,
    pub(crate) ledger: Arc<Mutex<Ledger>>,
    pub(crate) server: Arc<Server>,
}

struct Message<'a> {
    id: Option<String>,
    method: Option<String>,
    parameters: Option<&'a RawValue>,
}

impl<'a> Message<'a> {
    fn read(json: &'a RawValue) -> Result<Message<'a>, Invalid> {
        let object = Object::read(json)?;
        let method = object.text("method")?;
        let plain =
            method.as_deref().map(|method| fold(method.split('\0').next().unwrap_or_default().trim()));
        if plain.as_deref() == Some(TOOL_CALL) && method != plain {
            return Err(Invalid::MisspeltMethod);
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
    /// `caller` has the agent, its roles and the context. With an `environment`, arguments of type `Path` are resolved there.
    pub fn new(mut runtime: Runtime, caller: Request<'static>, environment: Option<Environment>) -> Gate {
        let (connection, server) = (format!("mcp-{}", random_name()), Arc::new(Server::new()));
        let tools = server.clone();
        runtime
            .set_tools(Arc::new(move |tool, argument, time_left| tools.call_tool(tool, argument, time_left)));
        Gate { runtime, caller, environment, connection, ledger: Arc::default(), server }
    }

    pub(crate) fn route(&mut self, line: &[u8]) -> Route {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        if line.is_empty() {
            return Route::Nowhere;
        }
        let read = if line.len() > meld_json::MAX_BYTES {
            Err(meld_json::Error::too_large().into())
        } else {
            serde_json::from_slice::<&RawValue>(line).map_err(Invalid::NotJson)
        };
        let json = match read {
            Ok(json) => json,
            Err(cause) => {
                return Route::ToClient(message::error(
                    None,
                    (PARSE_ERROR, &self.refuse("", &cause).to_string()),
                ));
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
                        (INVALID_REQUEST, &self.refuse("", &cause).to_string()),
                    ));
                }
            };
        let allowed = match (&messages[..], is_batch) {
            ([call @ Message { id: Some(id), .. }], false) if call.is_call() => {
                match self.judge(call.parameters) {
                    Ok(allowed) => Some(allowed),
                    Err(why) => return Route::ToClient(message::refusal(id, &why.to_string())),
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
            let cancelled = if message.method.as_deref() == Some("notifications/cancelled") {
                message.parameters
            } else {
                None
            };
            let cancelled =
                cancelled.and_then(|parameters| Object::read(parameters).ok()?.get("requestId").ok()?);
            cancelled.into_iter().for_each(|id| ledger.cancel(&id_key(id)));
        }
        // In JSON a bare CR is white space. To many servers it ends a line, and what follows is a new message.
        Route::ToServer(json.get().replace('\r', " "))
    }

    fn refuse_all(&mut self, messages: &[Message<'_>]) -> Route {
        let why = self.refuse("", &Invalid::UnanswerableCall).to_string();
        let errors = messages
            .iter()
            .filter_map(Message::request_id)
            .map(|id| message::error(Some(id), (INVALID_REQUEST, &why)));
        let errors: Vec<String> = errors.collect();
        if errors.is_empty() { Route::Nowhere } else { Route::ToClient(format!("[{}]", errors.join(","))) }
    }

    /// Records an attempt that cannot be put to the rules.
    fn refuse(&mut self, tool: &str, cause: &Invalid) -> Judgement {
        self.runtime.refuse(&request(&self.caller, tool, Vec::new()), &cause.to_string())
    }

    fn judge(&mut self, parameters: Option<&RawValue>) -> Result<Allowed, Judgement> {
        let parameters = parameters.ok_or(Invalid::Missing("params")).and_then(Object::read);
        let named =
            parameters.and_then(|object| Ok((object.text("name")?.ok_or(Invalid::Missing("name"))?, object)));
        let (tool, parameters) = named.map_err(|cause| self.refuse("", &cause))?;
        self.judge_tool(&tool, &parameters).map_err(|cause| self.refuse(&tool, &cause))?
    }

    fn judge_tool(
        &mut self,
        tool: &str,
        parameters: &Object<'_>,
    ) -> Result<Result<Allowed, Judgement>, Invalid> {
        let json = parameters.get("arguments")?.map_or("{}", RawValue::get);
        let Value::Map(arguments) = meld_json::read_value(json.as_bytes())? else {
            return Err(Invalid::Arguments);
        };
        let policy = self.runtime.policy()?;
        let rules = &*policy.bundle;

        // A request knows no booleans, and so `true` and `"true"` would share an approval.
        let binding = meld_json::canonical(json.as_bytes());
        let identity = Sha256::new_with_prefix(format!("{} {tool:?} ", rules.sha256()))
            .chain_update(&binding)
            .finalize()
            .into();
        let state = parameters.text("requestState")?;
        let answers =
            parameters.get(ANSWERS)?.map(|json| meld_json::read_value(json.get().as_bytes())).transpose()?;
        let is_retry = state.is_some() || answers.is_some();
        let resumed = is_retry.then(|| lock(&self.ledger).resume(identity, state.as_deref())).flatten();
        let Resolved { targets, links } = match &self.environment {
            Some(environment) => resolve(environment, rules, tool, arguments)?,
            None => Resolved { targets: arguments, links: None },
        };
        let by_links = links.map(|links| request(&self.caller, tool, links));
        let request = request(&self.caller, tool, targets).session(&self.connection);
        let mut call = match answers {
            Some(answers) => Call::with_answers(rules, &request, ANSWERS, answers.into_owned()),
            None => Call::of(rules, request.into_owned()),
        };
        if let Some(by_links) = by_links {
            call.also_named(&by_links);
        }
        if let Some(record) = resumed {
            call = call.resumes(record);
        }
        if call.is_deferred() {
            self.server.note_protocol(parameters.get("_meta")?);
        }
        let judgement = self.runtime.judge(call.bind(binding).task(&self.connection));
        Ok(match judgement.record {
            Some(record) if judgement.is_allowed() => {
                Ok(Allowed { identity, record: resumed.unwrap_or(record), rules: policy.bundle.clone() })
            }
            _ => Err(judgement),
        })
    }
}

fn request<'a>(caller: &'a Request<'_>, tool: &'a str, arguments: Vec<Entry<'a>>) -> Request<'a> {
    let request =
        caller.roles().iter().fold(Request::new(caller.agent(), tool), |request, role| request.role(&**role));
    let context = caller.context_entries().iter().cloned();
    let request = context.fold(request, |request, (key, value)| request.context(key, value));
    arguments.into_iter().fold(request, |request, (name, value)| request.named(name, value))
}
