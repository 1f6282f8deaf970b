//! `meldc hook`. A host runs the call unless it gets a denial or status 2, so every failure ends with 2.

mod cache;
mod explain;
mod protection;
mod tool;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use clap::{Args, Subcommand};
use ddic_engine::{Request, Value};
use meld_effects::{Effect, Place};
use meld_guard::{Call, Guard, Judgement};
use meld_project::nearest_manifest;

use super::host::Host;
use crate::guard::store::StoreOption;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::print_json;
use crate::rules::RulesOption;
use protection::Protection;
use tool::Input;

const EXAMPLES: &str = "\
Examples:
  meldc hook explain 'git -C web push -uf origin topic'
  meldc hook claude -r /work/shop/meld.toml < call.json

`meldc init` installs the hook. MELD_HOOK_DEADLINE_MS shortens its deadline of 20 seconds.";

const DEADLINE: Duration = Duration::from_secs(20);
/// The shell's parser recurses. Pages that are never touched cost nothing.
const STACK_BYTES: usize = 256 << 20;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Hook {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Judge the call that Claude Code sends on standard input
    Claude(Options),
    /// The same for Codex CLI
    Codex(Options),
    /// The same for Gemini CLI
    Gemini(Options),
    /// Show a shell command's effects and their verdicts. Nothing is run or recorded
    Explain(explain::Explain),
}

#[derive(Args)]
struct Options {
    #[command(flatten)]
    rules: RulesOption,
    #[command(flatten)]
    store: StoreOption,
}

impl Hook {
    pub(crate) fn run(self) -> Outcome {
        let asked = std::env::var("MELD_HOOK_DEADLINE_MS").ok().and_then(|text| text.parse().ok());
        let deadline = asked.map_or(DEADLINE, Duration::from_millis).min(DEADLINE);
        let (sender, ending) = mpsc::channel();
        let work = move || {
            sender.send(match self.action {
                Action::Claude(options) => options.run(Host::Claude),
                Action::Codex(options) => options.run(Host::Codex),
                Action::Gemini(options) => options.run(Host::Gemini),
                Action::Explain(command) => command.run(),
            })
        };
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map_err(Failure::new)?;
        ending.recv_timeout(deadline).unwrap_or_else(|error| {
            Err(Failure::new(match error {
                mpsc::RecvTimeoutError::Timeout => {
                    format!("MELD denied this call, since judging it took over {deadline:?}")
                }
                mpsc::RecvTimeoutError::Disconnected => {
                    "MELD denied this call, since judging it failed".to_owned()
                }
            }))
        })
    }
}

impl Options {
    fn run(mut self, host: Host) -> Outcome {
        let bytes = crate::input::read(Path::new("-"), meld_json::MAX_BYTES)?;
        let input = Input::read(&bytes);
        if self.rules.paths.is_empty() {
            let cwd = input.as_ref().map_or(Path::new("."), |input| Path::new(&input.cwd));
            let manifest = nearest_manifest(cwd).or_else(|| nearest_manifest(Path::new(".")));
            self.rules
                .paths
                .push(manifest.ok_or_else(|| Failure::new("there is no `meld.toml` here or above"))?);
        }
        let mut guard = Guard::new(self.store.locate(&self.rules.paths)?.quick());
        let judged =
            input.as_ref().map_err(Failure::new).and_then(|input| self.judge(host, input, &mut guard));
        match judged {
            Ok(judgement) if judgement.record.is_some() => {
                print_json(host.answer(&judgement)).map(|()| Status::Yes)
            }
            Ok(unrecorded) => Err(Failure::new(unrecorded.to_string().replace('\n', " "))),
            Err(failure) => {
                let attempt = Request::new(host.name(), input.as_ref().map_or("", |input| &input.tool_name));
                let _ = guard.refuse(&attempt, &failure.to_string(), SystemTime::now());
                Err(Failure::new(format!("MELD denied this call: {failure}")))
            }
        }
    }

    fn judge(&self, host: Host, input: &Input<'_>, guard: &mut Guard) -> Result<Judgement, Failure> {
        let (rules, inputs) = cache::Cached::load(&self.rules, guard.store().folder())?;
        guard.set_shadow(rules.options.shadow);
        guard.set_approval_lifetime(rules.options.approval_lifetime);
        let protection = Protection::new(inputs, &self.rules.paths, guard.store().folder());

        let (caller, tool) = (Caller::new(host, input.mode(), input.agent_type.as_deref()), input.tool()?);
        let request = caller.of(Request::new(host.name(), &input.tool_name)).context("cwd", &input.cwd);
        let mut call = Call::with_effects(&rules.bundle, &tool.with_arguments(request)).bind(tool.binding());
        call = input.session_id.iter().fold(call, Call::task).host_asks(host.can_ask(input.mode()));
        let place = place(&self.rules.paths, &Path::new(&input.cwd).join(tool.folder()))?;
        let is_known = tool.calls(&mut |inner| {
            caller.effects(&place, &protection, inner, &mut |request| call.effect(request))
        })?;
        let (server, action) = input.action();
        let by_name = |name: &str| {
            let request = caller.of(Request::new(host.name(), name.to_owned()));
            tool.with_arguments(
                server.into_iter().fold(request, |request, server| request.context("server", server)),
            )
        };
        if !is_known {
            call.effect(&by_name(action));
        }
        if is_known || action != input.tool_name {
            call.tool_by_name(&by_name(&input.tool_name));
        }
        let judgement = guard.judge(call, SystemTime::now());
        if judgement.record.is_some() {
            rules.keep();
        }
        Ok(judgement)
    }
}

/// The project is the folder in which its store lies by default.
fn place(rules: &[PathBuf], cwd: &Path) -> Result<Place, Failure> {
    let store = meld_project::store_folder(rules)?;
    let root = store.parent().unwrap_or(&store);
    Ok(Place::new(root, cwd).map_err(Failure::cannot("read", root))?.with_process_environment())
}

/// Who makes a call, and in what mode. Nothing in the tool's own input bears on this.
struct Caller<'a> {
    host: Host,
    mode: &'a str,
    role: Option<&'a str>,
    plans: Option<String>,
}

impl<'a> Caller<'a> {
    fn new(host: Host, mode: &'a str, role: Option<&'a str>) -> Caller<'a> {
        Caller { host, mode, role, plans: host.plans() }
    }

    /// Inlined, so that a search does not copy a request for each file.
    #[inline(always)]
    fn of<'request>(&'request self, mut request: Request<'request>) -> Request<'request> {
        if let Some(role) = self.role {
            request = request.role(role);
        }
        request.context("mode", self.mode)
    }

    /// Shows `visit` the request for each effect of `call`.
    fn effects(
        &self,
        place: &Place,
        protection: &Protection,
        call: meld_effects::Call<'_>,
        visit: &mut dyn FnMut(&Request<'_>),
    ) -> Result<(), Failure> {
        let mut changes_rules = false;
        let mut show = |effect: &Effect<'_>| {
            let mut request = self.of(effect.request(self.host.name()));
            if let Effect::File(_, path) = effect {
                let is_plan =
                    |path: &str| self.plans.as_ref().is_some_and(|plans| self.host.is_plan(plans, path));
                request = request.context("planFile", Value::from(path.map(|path| is_plan(path.absolute))));
            }
            visit(&request);
            ControlFlow::Continue(())
        };
        let mut traced = place.effects(call, &mut |effect| {
            changes_rules = changes_rules || protection.is_touched_by(effect);
            show(effect)
        });
        if changes_rules {
            traced = traced.and(place.effects(meld_effects::Call::Write(&protection.manifest), &mut show));
        }
        traced.map_err(|limit| Failure::new(limit).help("do it in smaller steps"))
    }
}
