//! Putting a host's tool call to the guard, and telling it how the call ended.

use std::path::{Path, PathBuf};

use ddic_engine::{Request, Status};
use meld_guard::Call;
use meld_runtime::{Policy, Runtime};

use crate::caller::Caller;
use crate::error::Error;
use crate::hosts::Host;
use crate::input::Input;
use crate::mcp::{self, McpName};
use crate::prompt;
use crate::tool::Tool;
use crate::traced::Traced;

/// The call with its effects, ready to be judged. `rules` are the paths that gave `policy`.
pub fn call<'rules>(
    host: &dyn Host,
    input: &Input<'_>,
    (rules, policy): (&[PathBuf], &'rules Policy),
    store: Option<&Path>,
) -> Result<Call<'rules>, Error> {
    let tool = Tool::of(host, input)?;
    let (who, cwd) =
        ((host.mode(input), input.agent_type.as_deref()), Path::new(&input.cwd).join(tool.folder()));
    let caller =
        Caller::new(host, who, &cwd, (rules, policy), store)?.with_own_grep(host.has_own_grep(input));

    let request = caller.of(Request::new(host.name(), &input.tool_name)).context("cwd", &input.cwd);
    let request = input.session_id.iter().fold(request, |request, id| request.session(id));
    let mut call = Call::with_effects(&policy.bundle, &tool.with_arguments(request)).bind(tool.binding());
    call = input.session_id.iter().fold(call, Call::task).host_asks(host.can_ask(input));
    call = call.ticket(tool.ticket()).abstaining(policy.standing.abstains);
    let mut traced = Traced::default();
    let mut visit = |inner: meld_effects::Call<'_>| {
        caller.effects(inner, &mut traced, &mut |request| call.effect(request))
    };
    let is_known = tool.calls(&mut visit)?;
    mcp::file_calls(&tool, (&policy.bundle, caller.project()), &mut visit)?;
    traced.ban.into_iter().for_each(|cause| call.forbid(cause));
    if host.prompting_tools().contains(&input.tool_name.as_str()) && prompt::is_read_by(&policy.bundle, host)
    {
        call.forbid("the rules read `userSays`, and a scheduled prompt would pass for the user's own");
    }
    let by_name = |name: &str| tool.with_arguments(caller.of(Request::new(host.name(), name.to_owned())));
    let on_server = |name: &McpName<'_>| by_name(name.tool).context("server", name.server.map(str::to_owned));
    let (likely, others) = mcp::readings(&tool.mcp_names, &policy.bundle);
    if let Some(first) = likely.first() {
        likely.iter().for_each(|name| call.effect(&on_server(name)));
        call.place_effects(traced.placements_with_tools(likely.len()));
        let in_full = McpName { tool: &input.tool_name, ..*first };
        others.iter().chain([&in_full]).for_each(|name| call.tool_by_name(&on_server(name)));
    } else if is_known {
        call.place_effects(traced.placements());
        // opencode names two tools as their effects, and a rule for those has been met already.
        if !["read", "write"].contains(&input.tool_name.as_str()) {
            call.tool_by_name(&by_name(&input.tool_name));
        }
    } else {
        call.effect(&by_name(&input.tool_name));
        call.place_effects(traced.placements_with_tools(1));
    }
    if let Some(engine) = tool.search_engine() {
        // Only bans and checks meet it, so a list of permissions that names the tool is still enough.
        call.tool_by_name(&caller.of(Request::new(host.name(), "connect").arg(engine)));
    }
    Ok(call)
}

/// Records how a call ended.
pub fn report(host: &dyn Host, input: &Input<'_>, runtime: &mut Runtime) -> Result<(), Error> {
    let Some(session) = &input.session_id else { return Ok(()) };
    let (policy, tool) = (runtime.policy()?, Tool::of(host, input)?);
    let (status, result) = if tool.is_in_background() { (Status::Unknown, None) } else { host.ending(&tool) };
    Ok(runtime.report_ticket(&policy, (session, &tool.ticket()), status, result)?)
}
