//! `meldc hook explain`.

use std::collections::HashSet;
use std::path::Path;

use clap::Args;
use ddic_engine::{Check, CheckKind, Decision, Explanation, Quoted, Request, printable};
use meld_effects::Call;
use meld_hosts::Caller;
use meld_json::Json;
use meld_project::Inputs;
use serde::Serialize;

use super::host::HostName;
use crate::outcome::{Failure, Outcome};
use crate::output::{Format, FormatOption, print, print_json};
use crate::rules::RulesOption;
use crate::rules::bundle_of;

/// Of the effects that are simply allowed, so many are shown to a person.
const MAX_ALLOWED_SHOWN: usize = 40;

#[derive(Args)]
pub(super) struct Explain {
    /// The shell command, in quotes
    command: String,
    #[command(flatten)]
    rules: RulesOption,
    /// The agent that would run it
    #[arg(long, value_enum, default_value = "claude")]
    host: HostName,
    /// Its permission mode, such as plan
    #[arg(long, default_value = "default")]
    mode: String,
    #[command(flatten)]
    output: FormatOption,
}

#[derive(Serialize)]
struct Report<'a> {
    request: Json<&'a Request<'static>>,
    outcome: &'static str,
    verdict: Json<&'a Explanation<'a>>,
}

/// Limits and screens depend on the store and on the call, and are not tried.
fn outcome(explanation: &Explanation<'_>) -> Decision {
    let is_held = explanation.checks.iter().any(|check| *check.kind() == CheckKind::Approval);
    explanation.before_checks.decision().max(if is_held {
        Decision::Undecidable
    } else {
        Decision::Permitted
    })
}

fn word(outcome: Decision) -> &'static str {
    match outcome {
        Decision::Permitted => "allow",
        Decision::Undecidable => "hold",
        Decision::Forbidden => "deny",
    }
}

impl Explain {
    pub(super) fn run(self) -> Outcome {
        let rules = self.rules.load()?;
        let inputs = Inputs::of(&rules, self.rules.paths.iter().chain(&self.rules.trust.keys));
        let store = meld_project::store_folder(&self.rules.paths)?;
        let bundle = bundle_of(rules, self.output.format)?;
        let cwd = std::env::current_dir().map_err(Failure::cannot("read", Path::new(".")))?;
        let (mut effects, mut seen) = (Vec::new(), HashSet::new());
        let host = self.host.host();
        let caller = Caller::new(host, (&self.mode, None), &cwd, (&self.rules.paths, inputs), Some(&store))?;
        let mut add = |request: &Request<'_>| {
            if seen.insert(request.to_string()) {
                // The guard denies what the norms alone forbid, whatever context is missing.
                let evaluation = bundle.evaluate(request);
                let alone = evaluation.without_required_context().explain();
                let is_banned = alone.verdict.decision() == Decision::Forbidden;
                effects.push((
                    request.clone().into_owned(),
                    if is_banned { alone } else { evaluation.explain() },
                ));
            }
        };
        caller.effects(Call::Shell(&self.command), &mut add)?;
        let tool = caller.of(Request::new(host.name(), host.shell_tool())).named("command", &*self.command);
        let holds_tool = |check: &Check<'_>| check.names_action() && *check.kind() == CheckKind::Approval;
        if bundle.evaluate(&tool).prohibitions().any(|ban| ban.names_action())
            || bundle.checks_for(&tool).iter().any(holds_tool)
        {
            add(&tool);
        }
        let strictest =
            effects.iter().map(|(_, explanation)| outcome(explanation)).max().unwrap_or(Decision::Permitted);
        if self.output.format == Format::Json {
            let reports = effects.iter().map(|(request, why)| Report {
                request: Json(request),
                outcome: word(outcome(why)),
                verdict: Json(why),
            });
            return print_json(reports).map(|()| strictest.into());
        }
        let (mut lines, mut allowed) = (Vec::new(), 0);
        for (request, explanation) in &effects {
            let is_allowed = outcome(explanation) == Decision::Permitted;
            allowed += usize::from(is_allowed);
            if !is_allowed || allowed <= MAX_ALLOWED_SHOWN {
                let arguments: String = request.arguments().iter().map(|value| format!(" {value}")).collect();
                lines.push(format!(
                    "{:<6}({}{arguments})",
                    word(outcome(explanation)),
                    Quoted(request.action())
                ));
                lines.extend(if is_allowed { Vec::new() } else { grounds(explanation) });
            }
        }
        lines.extend(
            (allowed > MAX_ALLOWED_SHOWN).then(|| format!("allow {} more", allowed - MAX_ALLOWED_SHOWN)),
        );
        lines.push(format!("outcome: {}", word(strictest)));
        print(&lines.iter().map(|line| format!("{}\n", printable(line))).collect::<String>())?;
        Ok(strictest.into())
    }
}

fn grounds(explanation: &Explanation<'_>) -> Vec<String> {
    let cite = |file: &str, line: u32, because: Option<&str>| {
        format!("      {file}:{line}: {}", because.unwrap_or("no reason is given"))
    };
    let norms = explanation
        .winning
        .iter()
        .chain(&explanation.conflicting)
        .filter(|_| !explanation.before_checks.is_permitted());
    let mut lines: Vec<String> = norms.map(|norm| cite(norm.file(), norm.line(), norm.because())).collect();
    lines.extend(explanation.checks.iter().map(|check| cite(check.file(), check.line(), check.because())));
    lines.extend(explanation.doubts.iter().map(|doubt| format!("      {} {}", doubt.value, doubt.problem)));
    lines.extend(lines.is_empty().then(|| format!("      {}", explanation.verdict)));
    lines
}
