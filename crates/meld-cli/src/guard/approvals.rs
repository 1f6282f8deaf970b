//! `meldc approvals`.

use std::ops::ControlFlow;
use std::time::SystemTime;

use clap::{Args, Subcommand};
use ddic_engine::printable;
use meld_guard::{Answer, Approval, ApprovalState};

use super::always::{self, Proposal};
use super::audit::shown;
use super::store::{ProjectStore, Signature};
use super::subject::subject;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print, print_error, print_json};

const EXAMPLES: &str = "\
Examples:
  meldc approvals list
  meldc approvals show 12
  meldc approvals approve 12 --because 'The customer asked for it.'
  meldc approvals approve 12 --always

Exit status: 0 done, 1 the rule of --always was not confirmed, 2 it cannot be done.";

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
        /// Let this very call run from now on, by an exception in the rule that holds it. That is shown first
        #[arg(long)]
        always: bool,
        /// Write the exception without asking
        #[arg(long, requires = "always")]
        yes: bool,
        #[command(flatten)]
        signature: Signature,
    },
    /// Deny the call, or take back an approval that has not been used
    Deny {
        /// The number that `list` shows
        id: String,
        #[command(flatten)]
        signature: Signature,
    },
    /// Take back an approval that has not been used. The call is then denied
    Revoke {
        /// The number that `list --all` shows
        id: String,
        #[command(flatten)]
        signature: Signature,
    },
}

impl Approvals {
    pub(crate) fn run(mut self) -> Outcome {
        let users = self.store.or_users().filter(|users| users.open().is_ok());
        match (&self.action, users) {
            (_, None) => {}
            (Action::List { all }, Some(users)) => {
                let waits = has_waiting(&users);
                if self.store.open().is_err() || waits && !all && !has_waiting(&self.store) {
                    self.store = users;
                } else if waits {
                    print_error("more wait under your own rules: `meldc approvals list --user`\n");
                }
            }
            (
                Action::Show { id }
                | Action::Approve { id, .. }
                | Action::Deny { id, .. }
                | Action::Revoke { id, .. },
                Some(users),
            ) => match (standing(&self.store, id), standing(&users, id)) {
                (Some(true), Some(true)) => {
                    return Err(Failure::new(format!(
                        "both this project and your own rules have an approval {id}"
                    ))
                    .help("add `--user` for yours, or `-r .` for the project's"));
                }
                (projects, theirs) if theirs > projects => self.store = users,
                _ => {}
            },
        }
        self.run_on_store()
    }

    fn run_on_store(self) -> Outcome {
        let (mut store, now) = (self.store.open()?, SystemTime::now());
        if let Action::Approve { id, always: true, yes, signature } = &self.action {
            // Without a name the answer would fail, after the rule is written.
            signature.by()?;
            if !self.make_exception(&store.approval(id, now)?, *yes)? {
                return Ok(Status::No);
            }
        }
        let mut answer = |id: &str, answer: Answer, signature: &Signature| {
            Ok::<_, Failure>(store.answer(id, answer, &signature.by()?, signature.because.as_deref(), now)?)
        };
        let approvals = match &self.action {
            Action::Approve { id, signature, .. } => vec![answer(id, Answer::Approve, signature)?],
            Action::Deny { id, signature } => vec![answer(id, Answer::Deny, signature)?],
            Action::Revoke { id, signature } => {
                vec![store.revoke(id, &signature.by()?, signature.because.as_deref(), now)?]
            }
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

    /// Gives whether it was confirmed, and so written.
    fn make_exception(&self, approval: &Approval, is_confirmed: bool) -> Result<bool, Failure> {
        let proposal = Proposal::new(approval, &self.store.rules)?;
        match self.output.format {
            Format::Text => print(&proposal.describe())?,
            Format::Json => print_error(&proposal.describe()),
        }
        if !is_confirmed && !always::is_confirmed() {
            print_error("nothing is written or approved; to write it without a question, add `--yes`\n");
            return Ok(false);
        }
        proposal.write().map(|()| true)
    }
}

fn has_waiting(store: &ProjectStore) -> bool {
    let mut has_one = false;
    if let Ok(mut store) = store.open() {
        let _ = store.approvals_before(u64::MAX, true, SystemTime::now(), |_| {
            has_one = true;
            ControlFlow::Break(())
        });
    }
    has_one
}

/// Whether an approval can still be answered, if the store has it.
fn standing(store: &ProjectStore, id: &str) -> Option<bool> {
    let approval = store.open().ok()?.approval(id, SystemTime::now()).ok()?;
    Some(matches!(approval.state, ApprovalState::Pending | ApprovalState::Approved))
}

fn summary(Approval { id, state, agent, request, .. }: &Approval) -> String {
    format!(
        "{}  {}\n",
        printable(&format!("{id}  {}  {agent}", state.as_str())),
        shown(&subject(request.get()))
    )
}

fn details(approval: &Approval) -> String {
    let mut lines = vec![format!("request: {}", approval.request)];
    lines.extend(approval.session.iter().map(|session| format!("session: {session}")));
    lines.extend(approval.effects.iter().map(|effect| format!("effect:  {effect}")));
    lines.extend(approval.norms.iter().map(|norm| format!("rule:    {}  {}", norm.rule, norm.source)));
    lines.extend([format!("held:    {}", approval.held), format!("expires: {}", approval.expires)]);
    lines.extend(approval.by.iter().map(|by| format!("by:      {by}")));
    lines.extend(approval.because.iter().map(|because| format!("because: {because}")));
    let lines: String = lines.iter().map(|line| format!("{}\n", printable(line))).collect();
    let findings: String = approval.findings.iter().map(|finding| format!("{finding}\n")).collect();
    format!("{}{lines}{findings}", summary(approval))
}
