//! Which of a client's messages reach the server. Every transport asks here.

mod answers;
mod call;
mod interrupted;
mod paths;
mod subject;
mod tool_list;

use std::sync::{Arc, Mutex, MutexGuard};

use ddic_engine::{Entry, Request};
use meld_effects::Environment;
use meld_guard::{Judgement, Store};
use meld_runtime::Runtime;

pub(crate) use self::answers::Passed;
pub(crate) use self::interrupted::Allowed;
use self::interrupted::Interrupted;
use crate::error::Invalid;
use crate::incoming::{Incoming, Message, PROMPT_GET, RESOURCE_READ, SUBSCRIPTION, TOOL_CALL, TOOL_LIST};
use crate::ledger::{Expected, Ledger};
use crate::lookup::Ask;
use crate::message::{self, INVALID_REQUEST, Id, REFUSED, SERVER_ENDED};
use crate::{lock, random_name};

/// What the gate does beside judging tool calls.
pub struct Options {
    /// Where arguments of type `Path` are resolved, if they are.
    pub environment: Option<Environment>,
    /// Whether `resources/read` is judged.
    pub judges_resources: bool,
    /// Whether `prompts/get` is judged.
    pub judges_prompts: bool,
    /// Whether `tools/list` leaves out the tools that are always forbidden.
    pub hides_forbidden: bool,
}

/// Judges one agent's calls to one server.
pub struct Gate {
    runtime: Mutex<Runtime>,
    /// They judge while the first one is busy, as it is during a lookup.
    spare_runtimes: Vec<Mutex<Runtime>>,
    /// For reports, which must not wait for a lookup.
    store: Mutex<Store>,
    /// The agent, its roles and the context.
    caller: Request<'static>,
    environment: Option<Environment>,
    /// The methods that are put to the rules.
    judged: Vec<&'static str>,
    hides_forbidden: bool,
    interrupted: Mutex<Interrupted>,
}

/// Where a message comes from.
#[derive(Clone)]
pub(crate) struct Client {
    /// The guard's session. Without one, rules about earlier calls are in doubt.
    pub(crate) session: Option<String>,
    pub(crate) ledger: Arc<Mutex<Ledger>>,
}

impl Client {
    /// One with a new session.
    pub(crate) fn new() -> Client {
        Client { session: Some(format!("mcp-{}", random_name())), ledger: Arc::default() }
    }
}

/// What the client gets in place of the server's answer.
pub(crate) enum Refusal {
    /// The answer to a request that is well formed.
    Answer(String),
    /// The error for one that is not.
    Invalid(String),
    /// The error for a message that takes no answer. Only HTTP can give it.
    Unanswerable(String),
}

impl Gate {
    /// `caller` has the agent, its roles and the context.
    pub fn new(mut runtime: Runtime, caller: Request<'static>, options: Options) -> Gate {
        let methods = [
            (TOOL_CALL, true),
            (RESOURCE_READ, options.judges_resources),
            (PROMPT_GET, options.judges_prompts),
        ];
        Gate {
            store: Mutex::new(runtime.store()),
            runtime: Mutex::new(runtime),
            spare_runtimes: Vec::new(),
            caller,
            environment: options.environment,
            judged: methods.into_iter().filter(|(_, is_judged)| *is_judged).map(|(name, _)| name).collect(),
            hides_forbidden: options.hides_forbidden,
            interrupted: Mutex::default(),
        }
    }

    /// Lets it judge one more call at a time. `runtime` must have the same rules and store.
    pub fn add_runtime(&mut self, runtime: Runtime) {
        self.spare_runtimes.push(Mutex::new(runtime));
    }

    fn runtime(&self) -> MutexGuard<'_, Runtime> {
        let mut all = std::iter::once(&self.runtime).chain(&self.spare_runtimes);
        all.find_map(|runtime| runtime.try_lock().ok()).unwrap_or_else(|| lock(&self.runtime))
    }

    pub(crate) fn read<'a>(&self, text: &'a [u8]) -> Result<Incoming<'a>, Refusal> {
        Incoming::read(text, &self.judged).map_err(|it| self.reject(it.id.as_ref(), it.code, &it.cause))
    }

    /// Records a message that cannot be put to the rules.
    pub(crate) fn reject(&self, id: Option<&Id>, code: i32, cause: &Invalid) -> Refusal {
        Refusal::Invalid(message::error(id, (code, &self.refuse("", cause).to_string())))
    }

    /// Says whether `incoming` may go to the server, and notes its requests. Lookups ask `server`. This blocks.
    pub(crate) fn admit(
        &self,
        client: &Client,
        incoming: &Incoming<'_>,
        server: Arc<dyn Ask>,
    ) -> Result<(), Refusal> {
        let is_used = |method: &&str| incoming.messages.iter().any(|message| message.is(method));
        if let Some(method) = self.judged.iter().copied().find(is_used) {
            let Some((call, id)) = incoming.single().and_then(|call| Some((call, call.request_id()?))) else {
                return Err(self.refuse_all(incoming, method));
            };
            let allowed = self.judge(client, (method, call.parameters), server);
            let allowed = allowed.map_err(|judgement| Refusal::Answer(refusal(call, id, &judgement)))?;
            return expect(client, id, Expected::Call(allowed));
        }
        for message in &incoming.messages {
            if let Some(id) = message.request_id() {
                expect(client, id, self.expected_of(message))?;
            }
            if let Some(id) = message.cancelled() {
                lock(&client.ledger).cancel(&id);
            }
        }
        Ok(())
    }

    fn expected_of(&self, request: &Message<'_>) -> Expected {
        if request.is(SUBSCRIPTION) {
            return Expected::Subscription;
        }
        // The rules are read now: when the list comes, a lookup may hold the runtime and wait behind it.
        if request.is(TOOL_LIST)
            && self.hides_forbidden
            && let Ok(policy) = self.runtime().policy()
            && !policy.options.shadow
        {
            return Expected::ToolList(policy);
        }
        Expected::Other
    }

    fn refuse_all(&self, incoming: &Incoming<'_>, method: &'static str) -> Refusal {
        let why = self.refuse("", &Invalid::UnanswerableCall(method)).to_string();
        let error = |id: Option<&Id>| message::error(id, (INVALID_REQUEST, &why));
        let errors: Vec<String> = incoming.request_ids().iter().map(|id| error(Some(id))).collect();
        if errors.is_empty() {
            return Refusal::Unanswerable(error(None));
        }
        Refusal::Invalid(format!("[{}]", errors.join(",")))
    }

    /// Records an attempt that cannot be put to the rules.
    fn refuse(&self, action: &str, cause: &Invalid) -> Judgement {
        self.runtime().refuse(&self.request(action, Vec::new()), &cause.to_string())
    }

    fn request<'a>(&'a self, action: &'a str, arguments: Vec<Entry<'a>>) -> Request<'a> {
        let caller = &self.caller;
        let request = Request::new(caller.agent(), action);
        let request = caller.roles().iter().fold(request, |request, role| request.role(&**role));
        let context = caller.context_entries().iter().cloned();
        let request = context.fold(request, |request, (key, value)| request.context(key, value));
        arguments.into_iter().fold(request, |request, (name, value)| request.named(name, value))
    }
}

fn expect(client: &Client, id: &Id, expected: Expected) -> Result<(), Refusal> {
    if lock(&client.ledger).expect(id, expected) {
        return Ok(());
    }
    Err(Refusal::Answer(message::error(Some(id), SERVER_ENDED)))
}

/// Only a plain tool call has a result that can hold the reason. One with `task` must get a task or an error.
fn refusal(call: &Message<'_>, id: &Id, judgement: &Judgement) -> String {
    if call.is(TOOL_CALL) && call.parameter("task").is_none() {
        return message::refusal(id, &judgement.to_string());
    }
    message::error(Some(id), (REFUSED, &judgement.to_string()))
}
