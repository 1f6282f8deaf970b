//! `meldc corrections`.

mod overlay;

use std::time::SystemTime;

use clap::{Args, Subcommand};
use ddic_engine::printable;
use meld_guard::{Answer, Proposal, ProposalState};
use meld_project::{Project, write_atomically};
use serde::Serialize;

use crate::analysis::{DiffReport, describe_diff, report_diff, with_rules};
use crate::guard::store::{ProjectStore, Signature};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print, print_json};
use crate::rules::load_sources;
use overlay::{Corrected, correct};

const EXAMPLES: &str = "\
Examples:
  meldc corrections propose paths.read_only '[vendor/zlib/**]' --because 'vendor/png needs a patch.'
  meldc corrections list
  meldc corrections accept 14

Exit status: 0 done, 1 the same proposal has been rejected, 2 it cannot be made or carried out.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Corrections {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    store: ProjectStore,
    #[command(flatten)]
    output: FormatOption,
}

#[derive(Subcommand)]
enum Action {
    /// Ask for a setting to have another value
    Propose {
        /// The setting's dotted key
        key: String,
        /// Its whole new value, in YAML
        #[arg(allow_negative_numbers = true)]
        value: String,
        /// Why it is needed
        #[arg(long, value_name = "TEXT")]
        because: String,
    },
    /// Show the proposals that wait, each with the verdicts that it would change
    List {
        /// List those that are answered too
        #[arg(long)]
        all: bool,
    },
    /// Write a proposal to the overlay
    Accept {
        /// The number that `list` shows
        id: String,
        #[command(flatten)]
        signature: Signature,
    },
    /// Reject a proposal
    Reject {
        /// The number that `list` shows
        id: String,
        #[command(flatten)]
        signature: Signature,
    },
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    proposal: &'a Proposal,
    #[serde(flatten)]
    diff: Option<DiffReport<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl Corrections {
    pub(crate) fn run(self) -> Outcome {
        let (format, now, rules) = (self.output.format, SystemTime::now(), &self.store.rules);
        let mut store = self.store.store.locate(rules)?;
        let proposal = match &self.action {
            Action::Propose { key, value, because } => {
                let value = overlay::to_json(value)?;
                correct(&load_sources(rules)?, key, &value)?;
                store.propose(key, &value, because, now)?
            }
            Action::List { all } => {
                let mut proposals = if store.exists()? { store.proposals()? } else { Vec::new() };
                proposals.retain(|proposal| *all || proposal.state == ProposalState::Pending);
                if proposals.is_empty() && format == Format::Text {
                    print("nothing waits for an answer\n")?;
                }
                let project = load_sources(rules)?;
                return proposals
                    .iter()
                    .try_for_each(|proposal| list(proposal, &project, format))
                    .map(|()| Status::Yes);
            }
            Action::Accept { id, signature } => {
                let apply = |Proposal { key, value, .. }: &Proposal| {
                    let Corrected { overlay, text, .. } = correct(&load_sources(rules)?, key, value)?;
                    write_atomically(&overlay, text.as_bytes()).map_err(Failure::cannot("write", &overlay))
                };
                let signed = (&*signature.by()?, signature.because.as_deref());
                self.store.open()?.settle(id, Answer::Approve, signed, now, |proposal| {
                    apply(proposal).map_err(|failure| failure.to_string())
                })?
            }
            Action::Reject { id, signature } => self.store.open()?.settle(
                id,
                Answer::Deny,
                (&signature.by()?, signature.because.as_deref()),
                now,
                |_| Ok(()),
            )?,
        };
        show(Report { proposal: &proposal, diff: None, error: None }, "", format)?;
        Ok(Status::yes_if(
            proposal.state != ProposalState::Rejected || !matches!(self.action, Action::Propose { .. }),
        ))
    }
}

fn list(proposal: &Proposal, old: &Project, format: Format) -> Result<(), Failure> {
    let plain = Report { proposal, diff: None, error: None };
    match (proposal.state == ProposalState::Pending).then(|| correct(old, &proposal.key, &proposal.value)) {
        None => show(plain, "", format),
        Some(Err(failure)) => {
            show(Report { error: Some(failure.to_string()), ..plain }, &failure.to_string(), format)
        }
        Some(Ok(new)) => with_rules(old, format, |old| {
            with_rules(&new.project, format, |new| {
                let diff = old.diff(new);
                show(Report { diff: Some(report_diff(&diff)), ..plain }, &describe_diff(&diff), format)
            })
        }),
    }
}

fn show(report: Report<'_>, consequences: &str, format: Format) -> Result<(), Failure> {
    if format == Format::Json {
        return print_json([report]);
    }
    let Proposal { id, state, key, value, because, by, answer, .. } = report.proposal;
    let mut lines =
        vec![format!("{id}  {}  {key}: {value}", state.as_str()), format!("  because: {because}")];
    lines.extend(by.iter().map(|by| {
        format!(
            "  {} by {by}{}",
            state.as_str(),
            answer.as_ref().map_or(String::new(), |why| format!(": {why}"))
        )
    }));
    lines.extend(consequences.lines().filter(|line| !line.is_empty()).map(|line| format!("  {line}")));
    print(&lines.iter().map(|line| format!("{}\n", printable(line))).collect::<String>())
}
