//! What all conversations share: the rules, their records, and the report.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ddic_engine::{Request, Value};
use meld_guard::{Call, Source, Sources};
use meld_hosts::Input;
use meld_project::LookupSource;
use meld_runtime::Policy;
use serde_json::json;
use serde_json::value::RawValue;

use crate::json::{self, Result};
use crate::report::Report;
use crate::step::{Surroundings, Tool};

/// What a recording may leave unsaid.
pub struct Options {
    /// Who makes the calls in a list of messages.
    pub agent: String,
    /// The time of a call that has none, in seconds since 1970.
    pub time: Option<i64>,
    /// Whether an answered call has succeeded, where its format has no place for a status.
    pub assumes_ok: bool,
}

/// Judges recorded calls by one set of rules.
pub struct Judge<'rules> {
    pub(crate) policy: &'rules Policy,
    /// Where the rules came from.
    paths: &'rules [PathBuf],
    /// The real path of the project's folder.
    root: Option<PathBuf>,
    pub(crate) sources: Sources,
    pub(crate) options: Options,
    /// What has been found so far.
    pub report: Report,
}

impl<'rules> Judge<'rules> {
    /// `paths` are those that gave `policy`. Only its tables in files are looked up.
    pub fn new(policy: &'rules Policy, paths: &'rules [PathBuf], options: Options) -> Judge<'rules> {
        let (all, mut sources) = (policy.settings().sources, Sources::default());
        for lookup in policy.lookups.iter().filter(|lookup| matches!(lookup.source, LookupSource::File(_))) {
            if let Some(source) = all.get(&lookup.table) {
                sources.insert(&lookup.table, remembering(source.clone()));
            }
        }
        let root = meld_project::project_folder(paths).ok();
        Judge { policy, paths, root, sources, options, report: Report::default() }
    }

    /// A model's call as a request. Arguments that are no object go by position.
    pub(crate) fn request(&self, tool: &Tool) -> Result<Request<'static>> {
        let mut request = Request::new(self.options.agent.clone(), tool.name.clone());
        match json::value(&tool.arguments).map_err(|cause| unreadable_arguments(tool, &cause))? {
            Value::Map(entries) => {
                entries.into_iter().for_each(|(name, value)| request.push_named(name, value))
            }
            Value::List(items) => items.into_iter().for_each(|item| request.push_arg(item)),
            _ => return Err(unreadable_arguments(tool, "they must be an object")),
        }
        if let Some(server) = &tool.server {
            request.push_context("server", server.clone());
        }
        Ok(request)
    }

    /// A coding agent's call as its hook would have put it to the guard, with the files as they are now.
    pub(crate) fn hosted(
        &mut self,
        tool: &Tool,
        around: &Surroundings,
        session: &str,
    ) -> Result<Call<'rules>> {
        let arguments: &RawValue = serde_json::from_str(&tool.arguments)
            .map_err(|error| unreadable_arguments(tool, &json::cause(&error)))?;
        let folder = Path::new(&around.folder);
        let is_inside = |root: &PathBuf| folder.canonicalize().as_deref().unwrap_or(folder).starts_with(root);
        self.report.totals.elsewhere += usize::from(!self.root.as_ref().is_some_and(is_inside));

        let others = json!({
            "tool_name": tool.name, "cwd": around.folder, "session_id": session,
            "permission_mode": around.mode, "agent_type": around.role,
        });
        let input = json::with_entry(&others, "tool_input", arguments)?;
        let call = Input::read(input.as_bytes())
            .and_then(|input| meld_hosts::call(around.host, &input, (self.paths, self.policy), None));
        call.map_err(|error| format!("the call of `{}` cannot be judged: {error}", tool.name))
    }
}

fn unreadable_arguments(tool: &Tool, cause: &str) -> String {
    format!("the arguments of `{}` cannot be read: {cause}", tool.name)
}

/// A guard reads the file anew for each record. A replay need not.
fn remembering(source: Source) -> Source {
    let known: Mutex<HashMap<String, Value<'static>>> = Mutex::default();
    Arc::new(move |key, patience| {
        let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(record) = known.get(key) {
            return Ok(record.clone());
        }
        let record = source(key, patience)?;
        // There is no end to the keys that a table lacks.
        if record != Value::Null {
            known.insert(key.to_owned(), record.clone());
        }
        Ok(record)
    })
}
