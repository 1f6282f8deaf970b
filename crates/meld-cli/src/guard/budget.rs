//! `meldc budget`.

use std::time::SystemTime;

use clap::{Args, Subcommand};
use ddic_engine::printable;
use meld_guard::{Pause, Spending};
use serde_json::json;

use super::store::{ProjectStore, Signature};
use crate::outcome::{Outcome, Status};
use crate::output::{Format, FormatOption, print, print_json};
use crate::rules::bundle_of;

#[derive(Args)]
pub(crate) struct Budget {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    store: ProjectStore,
    #[command(flatten)]
    output: FormatOption,
}

#[derive(Subcommand)]
enum Action {
    /// Show how much of each rate and budget is used, and who is paused
    List,
    /// End an agent's pause, and set its budgets back to zero
    Reset {
        /// The agent, or `:key VALUE` for the budgets that count by that value
        agent: String,
        #[command(flatten)]
        signature: Signature,
    },
}

impl Budget {
    pub(crate) fn run(self) -> Outcome {
        let (mut store, now, format) = (self.store.open()?, SystemTime::now(), self.output.format);
        let (lines, report): (Vec<String>, _) = match self.action {
            Action::Reset { agent, signature } => {
                store.reset_budget(&agent, &signature.by()?, signature.because.as_deref(), now)?;
                (vec![format!("`{agent}` has its whole budgets again")], json!({ "reset": agent }))
            }
            Action::List => {
                let rules = bundle_of(meld_project::load(&self.store.rules)?, format)?;
                let (spending, pauses) = (store.spending(&rules, now)?, store.pauses()?);
                let lines = spending.iter().map(spent).chain(pauses.iter().map(paused)).collect();
                (lines, json!({ "spending": spending, "paused": pauses }))
            }
        };
        match format {
            Format::Json => print_json([report])?,
            Format::Text if lines.is_empty() => print("nothing has been spent\n")?,
            Format::Text => {
                print(&lines.iter().map(|line| format!("{}\n", printable(line))).collect::<String>())?
            }
        }
        Ok(Status::Yes)
    }
}

fn spent(Spending { agent, check, rule, spent, max, per, .. }: &Spending) -> String {
    let window = per.map_or("for life".to_owned(), |seconds| format!("in {seconds} seconds"));
    format!("{agent}  {spent} of {max} {window}  {check} at {rule}")
}

fn paused(Pause { agent, since, .. }: &Pause) -> String {
    format!("{agent}  paused since {since}")
}
