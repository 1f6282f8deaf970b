//! The user's rules and a project's, which judge the same call.
//!
//! Each has a guard and a store of its own, so nothing of a project bears on what the user's rules say. The strictest
//! outcome stands.

mod find;
mod relay;

use std::path::{Path, PathBuf};

use ddic_engine::Status;
use meld_guard::{Call, Judgement, Outcome, Store};
use meld_project::LoadError;
use meld_runtime::{Policy, Runtime, Standing};

pub use find::{Found, hooked_folders, installed_user_manifest, session_folder};
pub use relay::Relay;

use crate::error::Error;
use crate::{Host, Input, Tool};

/// One owner's rules, and their guard.
pub struct Layer {
    /// The paths that `runtime` reads.
    pub rules: Vec<PathBuf>,
    /// Their guard.
    pub runtime: Runtime,
}

impl Layer {
    /// For one call, with the store in its usual place.
    pub fn open(manifest: &Path, standing: &Standing) -> Result<Layer, Error> {
        let rules = vec![manifest.to_owned()];
        if let Some(folder) = &standing.confined_to
            && manifest.canonicalize().is_ok_and(|real| real.parent() != Some(folder))
        {
            return Err(LoadError::NotTrusted(manifest.to_owned()).into());
        }
        let store = meld_project::store_folder(&rules)?;
        if standing.confined_to.is_some() {
            // A link that came with a clone would have the guard write to any of the user's files.
            let entries = std::fs::read_dir(&store).into_iter().flatten().flatten().map(|entry| entry.path());
            if let Some(link) = entries.chain([store.clone()]).find(|path| path.is_symlink()) {
                return Err(LoadError::NotTrusted(link).into());
            }
        }
        let runtime = Runtime::for_one_call(&rules, &[], Store::new(store)).standing(standing.clone());
        Ok(Layer { rules, runtime })
    }
}

/// A call as one layer sees it.
struct Turn<'a> {
    layer: &'a mut Layer,
    policy: &'a Policy,
    call: Call<'a>,
}

impl Turn<'_> {
    fn is_users(&self) -> bool {
        self.policy.standing.guarded_folder.is_some()
    }

    fn outlook(&self) -> Option<Outcome> {
        if self.policy.options.shadow { Some(Outcome::Allow) } else { self.call.outlook() }
    }

    /// A guard counts a call, and uses its approval, as it lets it pass. So those that may stop it go first; and of
    /// those that may hold it the user's, whose approval serves for all.
    fn rank(&self) -> u8 {
        match self.outlook() {
            Some(Outcome::Deny) => 0,
            Some(Outcome::Allow) => 3,
            _ if self.is_users() => 1,
            _ => 2,
        }
    }
}

fn folder_of(layer: &Layer) -> String {
    layer.rules.first().and_then(|it| it.parent()).unwrap_or(Path::new(".")).to_string_lossy().into_owned()
}

/// Judges and records a call. After an error, nothing is recorded yet.
pub fn judge(host: &dyn Host, input: &Input<'_>, layers: &mut [Layer]) -> Result<Judgement, Error> {
    let policies: Vec<_> = layers.iter_mut().map(|it| it.runtime.policy()).collect::<Result<_, _>>()?;
    let mut turns = Vec::new();
    for (layer, policy) in layers.iter_mut().zip(&policies) {
        let call = crate::call(host, input, (&layer.rules, policy), layer.runtime.store_folder())?;
        turns.push(Turn { layer, policy, call });
    }
    if let [first, others @ ..] = &mut turns[..]
        && first.is_users()
    {
        for other in others.iter().filter(|other| other.outlook() == Some(Outcome::Hold)) {
            first.call.hold_also(&other.call, &folder_of(other.layer));
        }
    }
    turns.sort_by_key(Turn::rank);

    let (mut passed, mut is_approved) = (Vec::new(), false);
    let mut strictest: Option<Judgement> = None;
    for turn in turns {
        let (is_users, Turn { layer, policy, call }) = (turn.is_users(), turn);
        let mut judgement = layer.runtime.judge(if is_approved { call.host_asks(true) } else { call });
        if is_users {
            cite_from(&folder_of(layer), &mut judgement);
        }
        match judgement.outcome {
            Outcome::Deny | Outcome::Hold => {
                withdraw(host, input, passed);
                return Ok(judgement);
            }
            Outcome::Ask if is_approved => judgement.outcome = Outcome::Allow,
            // Only the user's: a project's store may have come with its clone.
            Outcome::Allow => is_approved |= is_users && judgement.approval.is_some(),
            Outcome::Ask => {}
        }
        passed.push((layer, policy));
        strictest = Some(match strictest {
            Some(earlier) if earlier.outcome == Outcome::Ask => with_grounds_of(earlier, judgement),
            _ => judgement,
        });
    }
    strictest.ok_or_else(|| LoadError::NoManifest(input.cwd.clone().into()).into())
}

/// The user's rule files have the same names as a project's.
fn cite_from(folder: &str, judgement: &mut Judgement) {
    let rules = judgement.findings.iter_mut().filter_map(|finding| finding.rule.as_mut());
    rules.filter(|rule| !rule.starts_with('/')).for_each(|rule| *rule = format!("{folder}/{rule}"));
}

/// One question, which gives each reason once.
fn with_grounds_of(mut asked: Judgement, other: Judgement) -> Judgement {
    for finding in other.findings.into_iter().filter(|_| other.outcome == Outcome::Ask) {
        if !asked.findings.iter().any(|it| it.message == finding.message && it.because == finding.because) {
            asked.findings.push(finding);
        }
    }
    asked
}

/// Tells the guards that let a call pass that it has not run. If that fails it counts as running, which permits less.
fn withdraw(host: &dyn Host, input: &Input<'_>, passed: Vec<(&mut Layer, &Policy)>) {
    let Some((session, tool)) = input.session_id.as_deref().zip(Tool::of(host, input).ok()) else { return };
    for (layer, policy) in passed {
        let _ = layer.runtime.report_ticket(policy, (session, &tool.ticket()), Status::Failed, None);
    }
}
