//! `meldc hook`. A host runs the call unless it gets a denial or status 2, so every failure to judge ends with 2.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use clap::{Args, Subcommand};
use ddic_engine::Request;
use meld_hosts::{
    Claude, Codex, Copilot, Cursor, Event, Found, Gemini, Host, Input, Layer, Opencode, Prompt, Relay,
};
use meld_project::nearest_manifest;
use meld_runtime::Runtime;
use serde_json::Value;

use super::explain;
use crate::guard::store::StoreOption;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, print_json};
use crate::rules::RulesOption;

const EXAMPLES: &str = "\
Examples:
  meldc hook explain 'git -C web push -uf origin topic'
  meldc hook claude --project < call.json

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
    /// Judge the call that Claude Code sends on standard input, or record a call's end or a prompt
    Claude(Options),
    /// The same for Codex CLI
    Codex(Options),
    /// The same for Gemini CLI
    Gemini(Options),
    /// The same for Copilot CLI
    Copilot(Options),
    /// The same for opencode
    Opencode(Options),
    /// The same for Cursor, with which it has not been tried
    Cursor(Options),
    /// Show a shell command's effects and their verdicts. Nothing is run or recorded
    Explain(explain::Explain),
}

#[derive(Args)]
struct Options {
    /// Take the rules of the project in which the session began
    #[arg(long, conflicts_with = "paths")]
    project: bool,
    /// Take this meld.toml for the user's own rules, and then those of that project
    #[arg(long, value_name = "RULES", conflicts_with_all = ["paths", "project", "keys", "store"])]
    user_rules: Option<PathBuf>,
    #[command(flatten)]
    rules: RulesOption,
    #[command(flatten)]
    store: StoreOption,
}

impl Hook {
    pub(crate) fn run(self) -> Outcome {
        let asked = std::env::var("MELD_HOOK_DEADLINE_MS").ok().and_then(|text| text.parse().ok());
        let deadline = asked.map_or(DEADLINE, Duration::from_millis).min(DEADLINE);
        let ((sender, ending), event) = (mpsc::channel(), Arc::new(OnceLock::new()));
        let work = {
            let event = Arc::clone(&event);
            move || {
                sender.send(match self.action {
                    Action::Claude(options) => options.run(&Claude, &event),
                    Action::Codex(options) => options.run(&Codex, &event),
                    Action::Gemini(options) => options.run(&Gemini, &event),
                    Action::Copilot(options) => options.run(&Copilot, &event),
                    Action::Opencode(options) => options.run(&Opencode, &event),
                    Action::Cursor(options) => options.run(&Cursor, &event),
                    Action::Explain(command) => command.run(),
                })
            }
        };
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map_err(Failure::new)?;
        let outcome = ending.recv_timeout(deadline).map_err(|error| match error {
            mpsc::RecvTimeoutError::Timeout => format!("took over {deadline:?}"),
            mpsc::RecvTimeoutError::Disconnected => "failed".to_owned(),
        });
        let lost = match event.get() {
            Some(Event::Ending) => "how this call ended",
            Some(Event::Prompt) => "this prompt",
            _ => {
                return outcome.map_err(|fault| {
                    Failure::new(format!("MELD denied this call, since judging it {fault}"))
                })?;
            }
        };
        // The status 2 would drop the user's prompt, or the tool's answer.
        if let Err(failure) = outcome.unwrap_or_else(|fault| Err(Failure::new(format!("it {fault}")))) {
            Failure::new(format!("MELD did not record {lost}: {failure}")).report();
        }
        Ok(Status::Yes)
    }
}

impl Options {
    /// Sets `event` as soon as that is known.
    fn run(self, host: &'static dyn Host, event: &OnceLock<Event>) -> Outcome {
        crate::log::start(Format::Text);
        let bytes = crate::input::read(Path::new("-"), meld_json::MAX_BYTES)?;
        let event = *event.get_or_init(|| Event::of(host, &bytes));
        let (input, prompt) = (Input::read(&bytes), (event == Event::Prompt).then(|| Prompt::read(&bytes)));
        let prompt = prompt.transpose()?;
        // Only a call that cannot be read goes on, so that its refusal is recorded.
        let input = if event == Event::Ending { Ok(input?) } else { input };
        let cwd = prompt.as_ref().map(|it| &*it.cwd).or(input.as_ref().ok().map(|it| &*it.cwd));
        let cwd = cwd.unwrap_or(".");
        // Judged twice, a held call would need two approvals, and would use up each before the other came.
        let is_borrowed = host.name() == Claude.name() && input.as_ref().is_ok_and(Copilot::has_sent);
        let is_doubled =
            self.project && (is_borrowed || host.name() == Copilot.name()) && Copilot::starts_two_hooks(cwd);
        let host = if is_doubled { &Copilot } else { host };
        let (mut layers, mut relay) = self.layers(host, cwd, &bytes)?;
        if is_doubled && relay.is_none() && input.is_ok() {
            let store = layers.first_mut().and_then(|layer| layer.runtime.store_folder());
            relay = store.and_then(|store| Relay::take(store, &[&bytes], is_borrowed));
        }

        let answer = match relay.as_mut().and_then(Relay::other_answer) {
            Some(answer) => answer,
            None => {
                let answer = match (event, prompt) {
                    (_, Some(prompt)) => record(host, &prompt, &mut layers)?,
                    (Event::Ending, _) => report(host, &input?, &mut layers)?,
                    _ => judge(host, input, &mut layers)
                        .inspect_err(|failure| _ = print_json(host.failure_answer(&failure.to_string())))?,
                };
                let answer = Vec::from_iter(answer);
                relay.into_iter().for_each(|relay| relay.leave(&answer));
                answer
            }
        };
        print_json(answer).map(|()| Status::Yes)
    }

    /// The rules for a session in the host's folder `cwd`; and the turn to answer, if the host starts two hooks.
    fn layers(
        &self,
        host: &'static dyn Host,
        cwd: &str,
        input: &[u8],
    ) -> Result<(Vec<Layer>, Option<Relay>), Failure> {
        let is_plain = self.rules.trust.keys.is_empty() && !self.store.is_given();
        let installed = || is_plain.then(|| meld_hosts::installed_user_manifest(host)).flatten();
        let user = self.user_rules.clone().or_else(installed);
        let finds_rules = self.project || self.user_rules.is_some();
        if !finds_rules && user.is_none() {
            return Ok((vec![self.given_layer(self.rules.paths.clone(), cwd)?], None));
        }
        let found = Found::around(host, &meld_hosts::session_folder(host, cwd)?, user.as_deref())?;
        let is_found = finds_rules || matches!(&self.rules.paths[..], [rules] if found.is_project(rules));
        if !is_found {
            return Ok((vec![self.given_layer(self.rules.paths.clone(), cwd)?], None));
        }
        let open = |(manifest, standing): &(PathBuf, _)| {
            if is_plain {
                Ok(Layer::open(manifest, standing)?)
            } else {
                self.given_layer(vec![manifest.clone()], cwd)
            }
        };
        let mut layers = found.layers.iter().map(open).collect::<Result<Vec<_>, _>>()?;
        if !found.has_two_hooks {
            return Ok((layers, None));
        }
        let states: Vec<_> =
            layers.iter_mut().map(|it| it.runtime.policy().ok().map(|it| it.fingerprint)).collect();
        let rules = format!("{} {found:?} {states:?}", host.name());
        let user_store = layers.first_mut().and_then(|layer| layer.runtime.store_folder());
        let relay = user_store
            .and_then(|store| Relay::take(store, &[rules.as_bytes(), input], self.user_rules.is_some()));
        Ok((layers, relay))
    }

    /// With no `rules`, they are those around `cwd`.
    fn given_layer(&self, mut rules: Vec<PathBuf>, cwd: &str) -> Result<Layer, Failure> {
        if rules.is_empty() {
            let manifest = nearest_manifest(Path::new(cwd)).or_else(|| nearest_manifest(Path::new(".")));
            rules.push(manifest.ok_or_else(|| Failure::new("there is no `meld.toml` here or above"))?);
        }
        let runtime = Runtime::for_one_call(&rules, &self.rules.trust.keys, self.store.locate(&rules)?);
        Ok(Layer { rules, runtime })
    }
}

/// What the hook prints, if anything.
type Answer = Result<Option<Value>, Failure>;

fn judge(host: &dyn Host, input: Result<Input<'_>, meld_hosts::Error>, layers: &mut [Layer]) -> Answer {
    let tool = input.as_ref().map(|input| input.tool_name.clone()).unwrap_or_default();
    match input.and_then(|input| meld_hosts::judge(host, &input, layers)) {
        Ok(judgement) if judgement.record.is_some() => Ok(host.answer(&judgement)),
        Ok(unrecorded) => Err(Failure::new(unrecorded.to_string().replace('\n', " "))),
        Err(error) => {
            let failure = Failure::from(error);
            if let Some(first) = layers.first_mut() {
                let _ = first.runtime.refuse(&Request::new(host.name(), tool), &failure.to_string());
            }
            Err(Failure::new(format!("MELD denied this call: {failure}")))
        }
    }
}

/// One layer's fault must not keep the news from another.
fn report(host: &dyn Host, input: &Input<'_>, layers: &mut [Layer]) -> Answer {
    let results: Vec<_> =
        layers.iter_mut().map(|it| meld_hosts::report(host, input, &mut it.runtime)).collect();
    results.into_iter().collect::<Result<(), _>>()?;
    Ok(host.empty_answer())
}

/// If any layer turns the prompt back, that is the answer.
fn record(host: &dyn Host, prompt: &Prompt, layers: &mut [Layer]) -> Answer {
    let results: Vec<_> = layers.iter_mut().map(|it| prompt.record(host, &mut it.runtime)).collect();
    if let Some(refusal) = results.iter().flatten().find(|answer| **answer != host.empty_answer()) {
        return Ok(refusal.clone());
    }
    results.into_iter().try_for_each(|result| result.map(drop))?;
    Ok(host.empty_answer())
}
