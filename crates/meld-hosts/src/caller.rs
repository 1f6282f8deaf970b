//! From what a call does to the requests that the rules see.

use std::path::{Path, PathBuf};

use ddic_engine::{Bundle, Request, Value};
use meld_effects::{Access, Call, Effect, Environment, Place, Spelling};
use meld_project::{Checkout, project_folder};
use meld_runtime::Policy;

use crate::error::Error;
use crate::hosts::Host;
use crate::own_files::{OwnFile, OwnFiles};
use crate::protection::Protection;
use crate::shell_context::{COMMAND_KEY, ShellContext};
use crate::traced::Traced;

/// Who makes a call, where, and in what mode. Nothing in the tool's own input bears on who and in what mode.
pub struct Caller<'a> {
    host: &'a dyn Host,
    mode: &'a str,
    role: Option<&'a str>,
    own_files: OwnFiles<'a>,
    environment: Environment,
    protection: Protection,
    bundle: &'a Bundle,
    /// Whether some rule reads the context key `exists`.
    tells_existence: bool,
}

impl<'a> Caller<'a> {
    /// `rules` are the paths that gave the rules, and `policy` what they gave. The project is the folder
    /// that they belong to or guard, in each worktree; `store` is where their store lies.
    pub fn new(
        host: &'a dyn Host,
        (mode, role): (&'a str, Option<&'a str>),
        cwd: &Path,
        (rules, policy): (&[PathBuf], &'a Policy),
        store: Option<&Path>,
    ) -> Result<Caller<'a>, Error> {
        let root = policy.standing.guarded_folder.clone().map_or_else(|| project_folder(rules), Ok)?;
        let worktrees = Checkout::around(&root).map(|checkout| checkout.others()).unwrap_or_default();
        let worktrees = worktrees.iter().filter_map(|folder| folder.to_str()).map(str::to_owned).collect();
        let environment =
            Environment::new(&root, cwd).map_err(|error| Error::Unreadable(root.clone(), error))?;
        let environment = environment.with_worktrees(worktrees);
        Ok(Caller {
            host,
            mode,
            role,
            own_files: OwnFiles::new(host, mode, (environment.root(), &policy.bundle)),
            environment: environment
                .with_process_environment()
                .with_work(|action| policy.bundle.declares(action))
                .with_commands(|action| policy.bundle.declares(action)),
            tells_existence: policy.bundle.reads_context("exists"),
            bundle: &policy.bundle,
            protection: Protection::new(policy, (rules, root), store),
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

    /// Says whether `grep` in the host's shell leaves out what a `.gitignore` names.
    pub(crate) fn with_own_grep(mut self, has_own_grep: bool) -> Caller<'a> {
        self.environment = self.environment.with_own_grep(has_own_grep);
        self
    }

    /// The real path of the project's top.
    pub(crate) fn project(&self) -> &str {
        self.environment.root()
    }

    /// Shows `visit` the request for each effect of `call`, and adds the rest that is known of them to `traced`.
    pub fn effects(
        &self,
        call: Call<'_>,
        traced: &mut Traced,
        visit: &mut dyn FnMut(&Request<'_>),
    ) -> Result<(), Error> {
        let mut changes_rules = false;
        let shell = ShellContext::new(call, &self.environment, || self.bundle.reads_context(COMMAND_KEY));
        let mut show = |effect: &Effect<'_>, spelling: &Spelling| {
            let mut request = self.of(effect.request(self.host.name()));
            if let Effect::File(_, path) = effect {
                let kind = path.map(|path| self.own_files.kind_of(path.absolute));
                let is = |wanted| Value::from(kind.map(|kind| kind == Some(wanted)));
                request =
                    request.context("planFile", is(OwnFile::Plan)).context("memoryFile", is(OwnFile::Memory));
            }
            if let Effect::File(Access::Write | Access::Link, path) = effect
                && self.tells_existence
            {
                request = request.context("exists", path.and_then(|path| path.exists()));
            }
            shell.add_to(&mut request, spelling);
            visit(&request);
        };
        let places = self.environment.placed_effects(call, &mut |effect, spelling| {
            changes_rules = changes_rules || self.protection.is_touched_by(effect);
            traced.ban = traced.ban.or_else(|| self.protection.ban_on(effect));
            show(effect, spelling);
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
