//! From what a call does to the requests that the rules see.

use std::path::{Path, PathBuf};

use ddic_engine::{Request, Value};
use meld_effects::{Call, Effect, Environment, Place};
use meld_runtime::Policy;

use crate::error::Error;
use crate::host::Host;
use crate::protection::Protection;
use crate::traced::Traced;

/// Who makes a call, where, and in what mode. Nothing in the tool's own input bears on who and in what mode.
pub struct Caller<'a> {
    host: &'a dyn Host,
    mode: &'a str,
    role: Option<&'a str>,
    /// The real path of the host's folder for plans.
    plans_root: Option<String>,
    environment: Environment,
    protection: Protection,
}

/// The host may not have made the folder yet.
fn real_path(folder: &Path) -> Option<String> {
    let real = folder
        .ancestors()
        .find_map(|above| Some(above.canonicalize().ok()?.join(folder.strip_prefix(above).ok()?)));
    Some(real?.to_str()?.trim_end_matches('/').to_owned())
}

impl<'a> Caller<'a> {
    /// `rules` are the paths that gave the rules, and `policy` what they gave. The project is the folder
    /// in which their store lies by default; `store` is where it does lie.
    pub fn new(
        host: &'a dyn Host,
        (mode, role): (&'a str, Option<&'a str>),
        cwd: &Path,
        (rules, policy): (&[PathBuf], &Policy),
        store: Option<&Path>,
    ) -> Result<Caller<'a>, Error> {
        let usual_store = meld_project::store_folder(rules)?;
        let root = usual_store.parent().unwrap_or(&usual_store);
        let environment =
            Environment::new(root, cwd).map_err(|error| Error::Unreadable(root.to_owned(), error))?;
        Ok(Caller {
            host,
            mode,
            role,
            plans_root: host.plans_root().as_deref().and_then(real_path),
            environment: environment.with_process_environment(),
            protection: Protection::new(policy, rules, store),
        })
    }

    /// Adds the role and the mode. Inlined, so that a search does not copy a request for each file.
    #[inline(always)]
    pub fn of<'request>(&'request self, mut request: Request<'request>) -> Request<'request> {
        if let Some(role) = self.role {
            request = request.role(role);
        }
        request.context("mode", self.mode)
    }

    fn is_plan(&self, path: &str) -> bool {
        let Some(rest) = self.plans_root.as_ref().and_then(|root| path.strip_prefix(root)) else {
            return false;
        };
        rest.starts_with('/')
            && rest.ends_with(".md")
            && rest.rsplit_once('/').is_some_and(|(folder, _)| self.host.holds_plans(folder))
    }

    /// Shows `visit` the request for each effect of `call`, and adds the rest that is known of them to `traced`.
    pub fn effects(
        &self,
        call: Call<'_>,
        traced: &mut Traced,
        visit: &mut dyn FnMut(&Request<'_>),
    ) -> Result<(), Error> {
        let mut changes_rules = false;
        let mut show = |effect: &Effect<'_>| {
            let mut request = self.of(effect.request(self.host.name()));
            if let Effect::File(_, path) = effect {
                request =
                    request.context("planFile", Value::from(path.map(|path| self.is_plan(path.absolute))));
            }
            visit(&request);
        };
        let places = self.environment.placed_effects(call, &mut |effect| {
            changes_rules = changes_rules || self.protection.is_touched_by(effect);
            traced.ban = traced.ban.or_else(|| self.protection.ban_on(effect));
            show(effect);
        });
        let mut places = places.map_err(Error::TooMuch)?;
        if changes_rules {
            let more = self.environment.placed_effects(Call::Write(&self.protection.manifest), &mut show);
            // This write only stands for another, so nothing is sure of it.
            places.extend(more.map_err(Error::TooMuch)?.iter().map(|_| Place::default()));
        }
        traced.places.push(places);
        Ok(())
    }
}
