//! Putting a host's tool call to the guard.

use std::path::{Path, PathBuf};

use ddic_engine::Request;
use meld_guard::{Call, Judgement};
use meld_runtime::Runtime;

use crate::caller::Caller;
use crate::error::Error;
use crate::host::Host;
use crate::tool::Input;

/// Judges and records a call. `rules` are the paths that `runtime` reads. After an error, nothing is recorded yet.
pub fn judge(
    host: &dyn Host,
    input: &Input<'_>,
    rules: &[PathBuf],
    runtime: &mut Runtime,
) -> Result<Judgement, Error> {
    let (policy, tool) = (runtime.policy()?, input.tool()?);
    let (who, cwd) = ((input.mode(), input.agent_type.as_deref()), Path::new(&input.cwd).join(tool.folder()));
    let caller = Caller::new(host, who, &cwd, (rules, policy.inputs.clone()), runtime.store_folder())?;

    let request = caller.of(Request::new(host.name(), &input.tool_name)).context("cwd", &input.cwd);
    let mut call = Call::with_effects(&policy.bundle, &tool.with_arguments(request)).bind(tool.binding());
    call = input.session_id.iter().fold(call, Call::task).host_asks(host.can_ask(input.mode()));
    let is_known = tool.calls(&mut |inner| caller.effects(inner, &mut |request| call.effect(request)))?;
    let (server, action) = input.action();
    let by_name = |name: &str| {
        let mut request = caller.of(Request::new(host.name(), name.to_owned()));
        if let Some(server) = server {
            request = request.context("server", server);
        }
        tool.with_arguments(request)
    };
    if !is_known {
        call.effect(&by_name(action));
    }
    if is_known || action != input.tool_name {
        call.tool_by_name(&by_name(&input.tool_name));
    }
    Ok(runtime.judge(call))
}
