//! Putting a host's tool call to the guard, and telling it how the call ended.

use std::path::{Path, PathBuf};

use ddic_engine::{Request, Status};
use meld_guard::{Call, Judgement};
use meld_runtime::{Policy, Runtime};

use crate::caller::Caller;
use crate::error::Error;
use crate::host::Host;
use crate::prompt;
use crate::tool::Input;
use crate::traced::{Traced, whole_call};

/// Judges and records a call. `rules` are the paths that `runtime` reads. After an error, nothing is recorded yet.
pub fn judge(
    host: &dyn Host,
    input: &Input<'_>,
    rules: &[PathBuf],
    runtime: &mut Runtime,
) -> Result<Judgement, Error> {
    let policy = runtime.policy()?;
    let call = call(host, input, (rules, &policy), runtime.store_folder())?;
    Ok(runtime.judge(call))
}

/// The call with its effects, ready to be judged. `rules` are the paths that gave `policy`.
pub fn call<'rules>(
    host: &dyn Host,
    input: &Input<'_>,
    (rules, policy): (&[PathBuf], &'rules Policy),
    store: Option<&Path>,
) -> Result<Call<'rules>, Error> {
    let tool = input.tool()?;
    let (who, cwd) = ((input.mode(), input.agent_type.as_deref()), Path::new(&input.cwd).join(tool.folder()));
    let caller = Caller::new(host, who, &cwd, (rules, policy), store)?;

    let request = caller.of(Request::new(host.name(), &input.tool_name)).context("cwd", &input.cwd);
    let request = input.session_id.iter().fold(request, |request, id| request.session(id));
    let mut call = Call::with_effects(&policy.bundle, &tool.with_arguments(request)).bind(tool.binding());
    call = input.session_id.iter().fold(call, Call::task).host_asks(host.can_ask(input.mode()));
    call = call.ticket(input.ticket(&tool));
    let mut traced = Traced::default();
    let is_known =
        tool.calls(&mut |inner| caller.effects(inner, &mut traced, &mut |request| call.effect(request)))?;
    traced.ban.into_iter().for_each(|cause| call.forbid(cause));
    if host.prompting_tools().contains(&input.tool_name.as_str()) && prompt::is_read_by(&policy.bundle, host)
    {
        call.forbid("the rules read `userSays`, and a scheduled prompt would pass for the user's own");
    }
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
    call.place_effects(if is_known { traced.placements() } else { vec![whole_call()] });
    if is_known || action != input.tool_name {
        call.tool_by_name(&by_name(&input.tool_name));
    }
    Ok(call)
}

/// Records how a call ended.
pub fn report(host: &dyn Host, input: &Input<'_>, runtime: &mut Runtime) -> Result<(), Error> {
    let Some(session) = &input.session_id else { return Ok(()) };
    let (policy, tool) = (runtime.policy()?, input.tool()?);
    let (status, result) = if tool.is_in_background() { (Status::Unknown, None) } else { host.ending(input) };
    Ok(runtime.report_ticket(&policy, (session, &input.ticket(&tool)), status, result)?)
}
