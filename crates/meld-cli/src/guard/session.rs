//! `meldc session`.

use std::time::SystemTime;

use clap::{Args, Subcommand};
use ddic_engine::printable;
use meld_guard::{Secrets, SessionCall, SessionSummary};
use meld_project::Rules;
use serde_json::json;

use super::store::{ProjectStore, Signature};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, counted, print, print_json};

#[derive(Args)]
pub(crate) struct Session {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    store: ProjectStore,
    #[command(flatten)]
    output: FormatOption,
}

#[derive(Subcommand)]
enum Action {
    /// List the sessions, the one with the latest call first
    List,
    /// Show a session's history, as far as it is kept
    Show {
        /// The session
        id: String,
    },
    /// Say how a call ended whose status is unknown
    Resolve {
        /// The number of the call's record
        record: u64,
        /// How it ended. A call that never ran has failed
        #[arg(value_parser = ["ok", "failed"])]
        status: String,
        #[command(flatten)]
        signature: Signature,
    },
    /// Empty a session's history
    Reset {
        /// The session
        id: String,
        #[command(flatten)]
        signature: Signature,
    },
}

impl Session {
    pub(crate) fn run(self) -> Outcome {
        let (mut store, now) = (self.store.open()?, SystemTime::now());
        let is_json = self.output.format == Format::Json;
        let lines: Vec<String> = match &self.action {
            Action::List => match store.sessions(now)? {
                sessions if is_json => return print_json(sessions).map(|()| Status::Yes),
                sessions if sessions.is_empty() => vec!["there is no session".to_owned()],
                sessions => sessions.iter().map(summary).collect(),
            },
            Action::Show { id } => {
                let (session, history) = store.session(id, &self.secrets()?, now)?;
                if is_json {
                    return print_json([Shown { session, history }]).map(|()| Status::Yes);
                }
                [summary(&session)].into_iter().chain(history.iter().map(call)).collect()
            }
            Action::Resolve { record, status, signature } => {
                let ending =
                    ddic_engine::Status::named(status).ok_or_else(|| Failure::new("unknown status"))?;
                let id = store.resolve_call(
                    *record,
                    ending,
                    (&signature.by()?, signature.because.as_deref()),
                    now,
                )?;
                if is_json {
                    let resolved = json!({ "session": id, "record": record, "status": status });
                    return print_json([resolved]).map(|()| Status::Yes);
                }
                vec![format!("the call in record {record} of `{id}` now has the status `{status}`")]
            }
            Action::Reset { id, signature } => {
                store.reset_session(id, (&signature.by()?, signature.because.as_deref()), now)?;
                if is_json {
                    return print_json([json!({ "reset": id })]).map(|()| Status::Yes);
                }
                vec![format!("the history of `{id}` is empty")]
            }
        };
        print(&lines.iter().map(|line| format!("{}\n", printable(line))).collect::<String>())?;
        Ok(Status::Yes)
    }

    /// Those of the project, as far as this user can read them.
    fn secrets(&self) -> Result<Secrets, Failure> {
        let Ok(Rules::Sources(project)) = meld_project::load(&self.store.rules) else {
            return Ok(Secrets::default());
        };
        let values: Vec<String> = project.secrets.iter().filter_map(|secret| secret.read().ok()).collect();
        Ok(Secrets::new(values.iter().map(String::as_str))?)
    }
}

#[derive(serde::Serialize)]
struct Shown {
    #[serde(flatten)]
    session: SessionSummary,
    history: Vec<SessionCall>,
}

fn summary(SessionSummary { id, calls, last, dropped, .. }: &SessionSummary) -> String {
    let state = if *dropped { "  dropped, so its history is unknown" } else { "" };
    format!("{id}  {}  the last at {last}{state}", counted(*calls as usize, "call"))
}

fn call(SessionCall { record, time, agent, action, args, status, result, .. }: &SessionCall) -> String {
    format!("{record}  {time}  {status}  {agent}  {action}  args {args}  result {result}")
}
