//! The one channel through which effects leave, and the count of work done.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::rc::Rc;

use crate::commands::Site;
use crate::effect::{Access, Effect, FilePath};
use crate::environment::Environment;
use crate::limit::{Limit, Step, Stop};
use crate::order::{Mark, Outline, Shape};
use crate::shell::spelling::Spelling;
use crate::shell::state::Shell;
use crate::text::known;
use crate::work::ledger::Ledger;

pub(crate) type Sink<'a> = dyn FnMut(&Effect<'_>, &Spelling) -> ControlFlow<()> + 'a;

/// Follows one call.
pub(crate) struct Tracer<'a> {
    pub(crate) environment: &'a Environment,
    sink: &'a mut Sink<'a>,
    pub(crate) spelling: Spelling,
    spent: [usize; Limit::Files as usize + 1],
    pub(crate) outline: Outline,
    pub(crate) site: Site,
    pub(crate) ledger: Ledger,
    /// The files that the call has named for writing so far, with their new text where that is known.
    pub(crate) written: HashMap<String, Option<Rc<str>>>,
    /// The paths that the call may have made so far, which a later pattern may match.
    pub(crate) created: BTreeSet<String>,
    /// The running command's patterns that zsh would expand, and bash would pass on as they are.
    pub(crate) kept_patterns: Vec<String>,
    /// What the running program may add to the name of a file that it replaces.
    pub(crate) backup_suffixes: Vec<String>,
    /// Whether the running command is the host's own `grep`, and not the program.
    pub(crate) runs_own_grep: bool,
    /// What commands have printed, while something is listening.
    pub(crate) printed: Option<Vec<String>>,
    /// The shells that have left a loop or a function early.
    pub(crate) escaped: Vec<Shell>,
    /// The shells that have exited.
    pub(crate) exited: Vec<Shell>,
}

impl<'a> Tracer<'a> {
    pub(crate) fn new(environment: &'a Environment, sink: &'a mut Sink<'a>) -> Self {
        let (spent, written, created, kept_patterns, backup_suffixes, printed, escaped, exited) =
            Default::default();
        Tracer {
            environment,
            sink,
            spelling: Spelling::default(),
            spent,
            outline: Outline::default(),
            site: Site::Direct,
            ledger: Ledger::default(),
            written,
            created,
            kept_patterns,
            backup_suffixes,
            runs_own_grep: false,
            printed,
            escaped,
            exited,
        }
    }

    #[inline]
    pub(crate) fn emit(&mut self, effect: Effect<'_>) -> Step {
        if !self.site.shows(&effect) {
            self.spelling.end_effect();
            return Ok(());
        }
        if matches!(effect, Effect::Run { program: None, .. }) {
            self.spelling.blame_command();
        }
        let is_new = self.outline.add(&effect, self.spelling.place.is_some());
        let is_cancelled = is_new && (self.sink)(&effect, &self.spelling).is_break();
        self.spelling.end_effect();
        if is_cancelled { Err(Stop::Cancelled) } else { Ok(()) }
    }

    /// An effect on a path that is already resolved.
    #[inline]
    pub(crate) fn emit_file(&mut self, access: Access, absolute: Option<&str>) -> Step {
        let Some(path) = absolute else {
            return self.within(Shape::Unchecked, |tracer| tracer.emit(Effect::File(access, None)));
        };
        let whole_worktree = self.ledger.worktree.is_some();
        self.emit(Effect::File(access, Some(FilePath { whole_worktree, ..self.environment.locate(path) })))?;
        self.enter_change(access, path);
        if matches!(access, Access::Write | Access::Link) && !self.backup_suffixes.is_empty() {
            self.within(Shape::Unchecked, |tracer| tracer.emit_backups(path))?;
        }
        Ok(())
    }

    fn emit_backups(&mut self, replaced: &str) -> Step {
        if !self.created.contains(replaced) && std::fs::symlink_metadata(replaced).is_err() {
            return Ok(());
        }
        for suffix in self.backup_suffixes.clone() {
            let backup = format!("{replaced}{suffix}");
            self.emit(Effect::File(Access::Write, known(&backup).map(|path| self.environment.locate(path))))?;
        }
        Ok(())
    }

    pub(crate) fn emit_run(&mut self, program: Option<&str>, args: &[String]) -> Step {
        let args: Vec<Option<&str>> = args.iter().map(|arg| known(arg)).collect();
        self.emit(Effect::Run { program, args: &args })
    }

    /// Says that anything may run here.
    pub(crate) fn unknown_program(&mut self) -> Step {
        self.outline.mark(Mark::Obscures);
        self.emit(Effect::Run { program: None, args: &[None] })
    }

    #[inline]
    pub(crate) fn spend(&mut self, limit: Limit, amount: usize) -> Step {
        let spent = &mut self.spent[limit as usize];
        *spent = spent.saturating_add(amount);
        limit.check(*spent)
    }

    /// Does `work` one level deeper.
    pub(crate) fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        self.spend(Limit::Nesting, 1)?;
        let result = work(self);
        self.spent[Limit::Nesting as usize] -= 1;
        result
    }
}
