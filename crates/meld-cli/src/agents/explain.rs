//! `meldc hook explain`.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use clap::Args;
use ddic_engine::{Check, CheckKind, Decision, Explanation, Facts, History, Request, printable};
use meld_effects::{Call, Work};
use meld_guard::{doubt_in_words, spelt};
use meld_hosts::{Caller, Found, Layer, Traced};
use meld_json::Json;
use meld_project::nearest_manifest;
use meld_runtime::Policy;
use serde::Serialize;

use super::host::HostName;
use crate::outcome::{Failure, Outcome};
use crate::output::{Format, FormatOption, print, print_json};
use crate::rules::RulesOption;

/// Of the effects that are simply allowed, so many are shown to a person.
const MAX_ALLOWED_SHOWN: usize = 40;
/// One record may name another, so they are fetched in rounds.
const MAX_ROUNDS: usize = 16;
/// What the rules read as `(session)`.
const SESSION: &str = "explain";

/// An effect, its verdict, and what would come of that.
type Judged<'a> = (Request<'static>, Explanation<'a>, Decision);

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
fn outcome(explanation: &Explanation<'_>, policy: &Policy) -> Decision {
    let abstains = policy.standing.abstains
        && explanation.before_checks.reason() == ddic_engine::Reason::NoApplicableNorm;
    let by_norms = if abstains { Decision::Permitted } else { explanation.before_checks.decision() };
    if policy.options.deny_undecidable && by_norms == Decision::Undecidable {
        return Decision::Forbidden;
    }
    let is_held = explanation.checks.iter().any(|check| *check.kind() == CheckKind::Approval);
    by_norms.max(if is_held { Decision::Undecidable } else { Decision::Permitted })
}

fn word(outcome: Decision) -> &'static str {
    match outcome {
        Decision::Permitted => "allow",
        Decision::Undecidable => "hold",
        Decision::Forbidden => "deny",
    }
}

/// Decides as the guard would, but fetches records only from files.
fn explain<'a>(
    policy: &'a Policy,
    request: &Request<'_>,
    facts: &mut Facts<'_>,
) -> Result<Explanation<'a>, Failure> {
    let mut rounds = 0;
    loop {
        let evaluation = policy.bundle.evaluate_with(request, facts);
        let mut records = Vec::new();
        for need in evaluation.needs().into_iter().filter(|_| rounds < MAX_ROUNDS) {
            records.extend(policy.fetch_from_file(&need).map_err(Failure::new)?.map(|record| (need, record)));
        }
        if records.is_empty() {
            // The guard denies what the norms alone forbid, whatever context is missing.
            let alone = evaluation.without_required_context().explain();
            return Ok(if alone.verdict.decision() == Decision::Forbidden {
                alone
            } else {
                evaluation.explain()
            });
        }
        drop(evaluation);
        records
            .into_iter()
            .for_each(|(need, record)| facts.lookups.to_mut().insert(&need.table, &need.key, record));
        rounds += 1;
    }
}

impl Explain {
    /// The effects with their verdicts, as the first call of a session; and why no rules can allow it, if that is so.
    fn judge<'a>(
        &self,
        rules: &[PathBuf],
        policy: &'a Policy,
    ) -> Result<(Vec<Judged<'a>>, Option<&'static str>), Failure> {
        let store = meld_project::store_folder(rules)?;
        let cwd = std::env::current_dir().map_err(Failure::cannot("read", Path::new(".")))?;
        let (host, bundle) = (self.host.host(), &policy.bundle);
        let caller = Caller::new(host, (&self.mode, None), &cwd, (rules, policy), Some(&store))?;
        let tool = caller.of(Request::new(host.name(), host.shell_tool())).named("command", &*self.command);
        let mut call = meld_guard::Call::with_effects(bundle, &tool.clone().session(SESSION));
        let (mut requests, mut traced) = (Vec::new(), Traced::default());
        caller.effects(Call::Shell(&self.command), &mut traced, &mut |request| {
            call.effect(request);
            requests.push(request.clone().into_owned());
        })?;
        call.place_effects(traced.placements());

        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |age| age.as_secs().cast_signed());
        let history = Some(Cow::Owned(History::new()));
        let mut facts = Facts { time: Some(now), session: Some(SESSION.into()), history, ..Facts::default() };
        let holds_tool = |check: Check<'_>| check.names_action() && *check.kind() == CheckKind::Approval;
        let by_name = bundle.evaluate_with(&tool, &facts);
        if by_name.prohibitions().any(|ban| ban.names_action()) || by_name.checks().any(holds_tool) {
            requests.push(tool.clone().into_owned());
        }
        drop(by_name);
        let (mut effects, mut seen) = (Vec::new(), HashSet::new());
        for (index, request) in requests.into_iter().enumerate() {
            if bundle.evaluate(&request).depends_on_facts() {
                facts.history = Some(Cow::Owned(call.history_within(index, now)));
            }
            let explanation = explain(policy, &request, &mut facts)?;
            let outcome = outcome(&explanation, policy);
            if seen.insert((request.to_string(), word(outcome))) {
                effects.push((request, explanation, outcome));
            }
        }
        Ok((effects, traced.ban))
    }

    /// The rules that the host's hooks would take here, if those are not just the nearest.
    fn layers(&self) -> Option<Found> {
        let (host, here) = (self.host.host(), Path::new(".").canonicalize().ok()?);
        let is_named = !self.rules.paths.is_empty() || !self.rules.trust.keys.is_empty();
        let user = meld_hosts::installed_user_manifest(host);
        let found = Found::around(host, &here, user.as_deref()).ok().filter(|_| !is_named)?;
        let is_hooked = user.is_some() || !meld_hosts::hooked_folders(host, &here).is_empty();
        let is_nearest = user.is_none() && nearest_manifest(&here).is_some_and(|it| found.is_project(&it));
        (is_hooked && !is_nearest).then_some(found)
    }

    pub(super) fn run(self) -> Outcome {
        let is_text = self.output.format == Format::Text;
        let mut strictest = Decision::Permitted;
        if let Some(found) = self.layers() {
            for (manifest, standing) in &found.layers {
                let mut layer = Layer::open(manifest, standing)?;
                let policy = layer.runtime.policy().map_err(meld_hosts::Error::from)?;
                if is_text {
                    print(&format!("under `{}`:\n", printable(&manifest.to_string_lossy())))?;
                }
                strictest = strictest.max(self.show(&layer.rules, &policy)?);
            }
        } else {
            strictest = self.show(&self.rules.paths, &self.rules.policy(self.output.format)?)?;
        }
        if is_text {
            print(&format!("outcome: {}\n", word(strictest)))?;
        }
        Ok(strictest.into())
    }

    /// Prints the effects under one owner's rules, and gives the strictest outcome.
    fn show(&self, rules: &[PathBuf], policy: &Policy) -> Result<Decision, Failure> {
        let (effects, ban) = self.judge(rules, policy)?;
        let outcomes = effects.iter().map(|(.., outcome)| *outcome).chain(ban.map(|_| Decision::Forbidden));
        let strictest = outcomes.max().unwrap_or(Decision::Permitted);
        if self.output.format == Format::Json {
            let reports = effects.iter().map(|(request, why, outcome)| Report {
                request: Json(request),
                outcome: word(*outcome),
                verdict: Json(why),
            });
            ban.into_iter().for_each(|cause| Failure::new(cause).report());
            return print_json(reports).map(|()| strictest);
        }
        let (mut lines, mut allowed) = (Vec::new(), 0);
        for (request, explanation, outcome) in &effects {
            let is_allowed = *outcome == Decision::Permitted;
            if is_allowed && Work::is_note(request.action()) {
                continue;
            }
            // It would only repeat the run.
            if is_allowed && request.action() == "command" {
                continue;
            }
            allowed += usize::from(is_allowed);
            if !is_allowed || allowed <= MAX_ALLOWED_SHOWN {
                lines.push(format!("{:<6}{}", word(*outcome), spelt(request)));
                lines.extend(if is_allowed { Vec::new() } else { grounds(request, explanation) });
            }
        }
        lines.extend(
            (allowed > MAX_ALLOWED_SHOWN).then(|| format!("allow {} more", allowed - MAX_ALLOWED_SHOWN)),
        );
        lines.extend(ban.map(|cause| format!("deny  under any rules: {cause}")));
        print(&lines.iter().map(|line| format!("{}\n", printable(line))).collect::<String>())?;
        Ok(strictest)
    }
}

fn grounds(request: &Request<'_>, explanation: &Explanation<'_>) -> Vec<String> {
    let cite = |file: &str, line: u32, because: Option<&str>| {
        format!("      {file}:{line}: {}", because.unwrap_or("no reason is given"))
    };
    let norms = explanation
        .winning
        .iter()
        .chain(&explanation.conflicting)
        .filter(|_| !explanation.before_checks.is_permitted());
    let mut lines: Vec<String> =
        norms.map(|norm| cite(norm.file(), norm.line(), explanation.because(norm).as_deref())).collect();
    for check in &explanation.checks {
        let with_values = explanation.because(check.as_norm());
        lines.push(cite(check.file(), check.line(), with_values.as_deref().or(check.because())));
    }
    for doubt in &explanation.doubts {
        let why =
            doubt_in_words(request, doubt).unwrap_or_else(|| format!("{} {}", doubt.value, doubt.problem));
        let line = format!("      {why}");
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.extend(lines.is_empty().then(|| format!("      {}", explanation.verdict)));
    lines
}
