//! `meldc approvals`.

use std::ops::ControlFlow;
use std::time::SystemTime;

use clap::{Args, Subcommand};
use ddic_engine::printable;
use meld_guard::{Answer, Approval};

use super::store::{ProjectStore, Signature};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print, print_json};

const EXAMPLES: &str = "\
Examples:
  meldc approvals list
  meldc approvals show 12
  meldc approvals approve 12 --because 'The customer asked for it.'";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Approvals {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    store: ProjectStore,
    #[command(flatten)]
    output: FormatOption,
}

#[derive(Subcommand)]
enum Action {
    /// List the calls that wait for an answer
    List {
        /// List those that are answered, used or expired too
        #[arg(long)]
        all: bool,
    },
    /// Show a held call in full
    Show {
        /// The number that `list` shows
        id: String,
    },
    /// Let the call run, once
    Approve {
        /// The number that `list` shows
        id: String,
        #[command(flatten)]
        signature: Signature,
    },
    /// Turn the call down, or take back an approval that has not been used
    Deny {
        /// The number that `list` shows
        id: String,
        #[command(flatten)]
        signature: Signature,
    },
}

impl Approvals {
    pub(crate) fn run(self) -> Outcome {
        let (mut store, now) = (self.store.open()?, SystemTime::now());
        let mut answer = |id: &str, answer: Answer, signature: &Signature| {
            Ok::<_, Failure>(store.answer(id, answer, &signature.by()?, signature.because.as_deref(), now)?)
        };
        let approvals = match &self.action {
            Action::Approve { id, signature } => vec![answer(id, Answer::Approve, signature)?],
            Action::Deny { id, signature } => vec![answer(id, Answer::Deny, signature)?],
            Action::Show { id } => vec![store.approval(id, now)?],
            Action::List { all } => {
                let mut listed = Vec::new();
                store.approvals_before(u64::MAX, !all, now, |approval| {
                    listed.push(approval);
                    ControlFlow::Continue(())
                })?;
                listed.into_iter().rev().collect()
            }
        };
        match (self.output.format, &self.action) {
            (Format::Json, _) => print_json(&approvals)?,
            (_, Action::Show { .. }) => print(&approvals.iter().map(details).collect::<String>())?,
            _ if approvals.is_empty() => print("nothing waits for an answer\n")?,
            _ => print(&approvals.iter().map(summary).collect::<String>())?,
        }
        Ok(Status::Yes)
    }
}

fn summary(Approval { id, state, agent, action, .. }: &Approval) -> String {
    format!("{}\n", printable(&format!("{id}  {}  {agent}  {action}", state.as_str())))
}

fn details(approval: &Approval) -> String {
    let mut lines = vec![format!("request: {}", approval.request)];
    lines.extend(approval.effects.iter().map(|effect| format!("effect:  {effect}")));
    lines.extend(approval.norms.iter().map(|norm| format!("norm:    {}  {}", norm.rule, norm.source)));
    lines.extend([format!("held:    {}", approval.held), format!("expires: {}", approval.expires)]);
    lines.extend(approval.by.iter().map(|by| format!("by:      {by}")));
    lines.extend(approval.because.iter().map(|because| format!("because: {because}")));
    let lines: String = lines.iter().map(|line| format!("{}\n", printable(line))).collect();
    let findings: String = approval.findings.iter().map(|finding| format!("{finding}\n")).collect();
    format!("{}{lines}{findings}", summary(approval))
}
