//! Putting one request to the guard.

use std::sync::Arc;

use ddic_engine::{Status, Value};
use meld_guard::{Call, Judgement};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::interrupted::{Allowed, Attempt};
use super::paths::{Resolved, resolve};
use super::{Client, Gate, subject};
use crate::error::Invalid;
use crate::lock;
use crate::lookup::{self, Ask};
use crate::message::Object;

/// What a client answers to a tool that has interrupted its call with questions.
const ANSWERS: &str = "inputResponses";
/// What the style gate counts denials under, for a client with no session.
const NO_SESSION: &str = "mcp";

impl Gate {
    pub(super) fn judge(
        &self,
        client: &Client,
        (method, parameters): (&str, Option<&RawValue>),
        server: Arc<dyn Ask>,
    ) -> Result<Allowed, Judgement> {
        let parameters = parameters.ok_or(Invalid::Missing("params")).and_then(Object::read);
        let named = parameters.and_then(|it| Ok((subject::action(method, &it, &self.judged)?, it)));
        let (action, parameters) = named.map_err(|cause| self.refuse("", &cause))?;
        let judged = self.judge_action(client, (method, &action), &parameters, server);
        judged.map_err(|cause| self.refuse(&action, &cause))?
    }

    fn judge_action(
        &self,
        client: &Client,
        (method, action): (&str, &str),
        parameters: &Object<'_>,
        server: Arc<dyn Ask>,
    ) -> Result<Result<Allowed, Judgement>, Invalid> {
        let json = subject::arguments(method, parameters)?;
        let Value::Map(arguments) = meld_json::read_value(json.as_bytes())? else {
            return Err(Invalid::Arguments);
        };
        let answers_json = parameters.get(ANSWERS)?.map(|json| json.get().as_bytes());
        let answers = answers_json.map(meld_json::read_value).transpose()?;
        let state = parameters.text("requestState")?;
        let protocol = lookup::protocol_in(parameters.get("_meta")?);
        let spellings = subject::other_spellings(method, parameters)?;

        let mut runtime = self.runtime();
        runtime.set_tools(lookup::tool_caller(server, protocol));
        let policy = runtime.policy()?;
        let rules = &*policy.bundle;
        let Resolved { targets, links } = match &self.environment {
            Some(environment) => resolve(environment, rules, action, arguments)?,
            None => Resolved { targets: arguments, links: None },
        };
        let mut request = self.request(action, targets);
        if let Some(session) = &client.session {
            request = request.session(session);
        }
        let mut call = match answers {
            Some(answers) => Call::with_answers(rules, &request, ANSWERS, answers.into_owned()),
            None => Call::of(rules, request.into_owned()),
        };
        for other_names in links.into_iter().chain(spellings) {
            call.also_named(&self.request(action, other_names));
        }

        // A request knows no booleans, and so `true` and `"true"` would share an approval.
        let binding = meld_json::canonical(json.as_bytes());
        let head = format!("{} {:?} {action:?} ", rules.sha256(), client.session);
        let attempt = Attempt {
            call: Sha256::new_with_prefix(head).chain_update(&binding).finalize().into(),
            state,
            answers: answers_json.map(|json| Sha256::digest(meld_json::canonical(json)).into()),
        };
        let earlier = lock(&self.interrupted).resume(&attempt);
        if let Some(earlier) = &earlier {
            call = call.resumes(earlier.record);
        } else if let Some(session) = &client.session {
            let outdated = lock(&self.interrupted).take_outdated(session);
            outdated.iter().for_each(|call| self.report(call, Status::Failed, None));
        }
        let judgement =
            runtime.judge(call.bind(binding).task(client.session.as_deref().unwrap_or(NO_SESSION)));
        Ok(match (judgement.record.filter(|_| judgement.is_allowed()), earlier) {
            (None, _) => Err(judgement),
            (Some(_), Some(earlier)) => Ok(Allowed { attempt, ..earlier }),
            (Some(record), None) => {
                Ok(Allowed { attempt, record, policy, session: client.session.clone(), was_put_off: false })
            }
        })
    }
}
