//! `meldc hook`. A host runs the call unless it gets a denial or status 2, so every failure to judge ends with 2.

use std::path::Path;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use clap::{Args, Subcommand};
use ddic_engine::Request;
use meld_hosts::{Claude, Codex, Event, Gemini, Host, Input, Prompt};
use meld_project::nearest_manifest;
use meld_runtime::Runtime;

use super::explain;
use crate::guard::store::StoreOption;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, print_json};
use crate::rules::RulesOption;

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
    /// Judge the call that Claude Code sends on standard input, or record a call's end or a prompt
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
        let ((sender, ending), event) = (mpsc::channel(), Arc::new(OnceLock::new()));
        let work = {
            let event = Arc::clone(&event);
            move || {
                sender.send(match self.action {
                    Action::Claude(options) => options.run(&Claude, &event),
                    Action::Codex(options) => options.run(&Codex, &event),
                    Action::Gemini(options) => options.run(&Gemini, &event),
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
    fn run(mut self, host: &dyn Host, event: &OnceLock<Event>) -> Outcome {
        crate::log::start(Format::Text);
        let bytes = crate::input::read(Path::new("-"), meld_json::MAX_BYTES)?;
        match event.get_or_init(|| Event::of(host, &bytes)) {
            Event::Call => return self.judge(host, &bytes),
            Event::Ending => {
                let input = Input::read(&bytes)?;
                meld_hosts::report(host, &input, &mut self.runtime(&input.cwd)?)?;
            }
            Event::Prompt => {
                let prompt = Prompt::read(&bytes)?;
                return print_json(prompt.record(host, &mut self.runtime(&prompt.cwd)?)?)
                    .map(|()| Status::Yes);
            }
        }
        print_json(host.empty_answer()).map(|()| Status::Yes)
    }

    /// With no rules given, they are those around the host's folder `cwd`.
    fn runtime(&mut self, cwd: &str) -> Result<Runtime, Failure> {
        if self.rules.paths.is_empty() {
            let manifest = nearest_manifest(Path::new(cwd)).or_else(|| nearest_manifest(Path::new(".")));
            self.rules
                .paths
                .push(manifest.ok_or_else(|| Failure::new("there is no `meld.toml` here or above"))?);
        }
        let rules = &self.rules.paths;
        Ok(Runtime::for_one_call(rules, &self.rules.trust.keys, self.store.locate(rules)?))
    }

    fn judge(mut self, host: &dyn Host, bytes: &[u8]) -> Outcome {
        let input = Input::read(bytes);
        let mut runtime = self.runtime(input.as_ref().map_or(".", |input| &input.cwd))?;
        let judged = match &input {
            Ok(input) => {
                meld_hosts::judge(host, input, &self.rules.paths, &mut runtime).map_err(Failure::from)
            }
            Err(error) => Err(Failure::new(error)),
        };
        match judged {
            Ok(judgement) if judgement.record.is_some() => {
                print_json(host.answer(&judgement)).map(|()| Status::Yes)
            }
            Ok(unrecorded) => Err(Failure::new(unrecorded.to_string().replace('\n', " "))),
            Err(failure) => {
                let attempt = Request::new(host.name(), input.as_ref().map_or("", |input| &input.tool_name));
                let _ = runtime.refuse(&attempt, &failure.to_string());
                Err(Failure::new(format!("MELD denied this call: {failure}")))
            }
        }
    }
}
