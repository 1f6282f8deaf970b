//! The ways in: from what a tool is asked to do, to its effects.

use std::ops::ControlFlow;

use crate::effect::{Access, Effect};
use crate::environment::Environment;
use crate::files::search::Search;
use crate::limit::{Limit, Stop};
use crate::order::{Outline, Place};
use crate::shell::spelling::Spelling;
use crate::shell::state::Shell;
use crate::text::{UNKNOWN, below};
use crate::tracer::Tracer;
use crate::work::ledger::{Ledger, Manner};

/// What an agent asks a tool to do. Paths may be relative to the working folder, or start with `~/`.
#[derive(Clone, Copy, Debug)]
pub enum Call<'a> {
    /// Run shell text.
    Shell(&'a str),
    /// Run a program, given with its arguments, with no shell.
    Program(&'a [String]),
    /// Read one file.
    Read(&'a str),
    /// Make or change one file.
    Write(&'a str),
    /// Make a file, or replace all that it holds.
    Replace(&'a str),
    /// Remove a file, or a folder with what it holds.
    Delete(&'a str),
    /// Do something to a file that the call does not name.
    Unnamed(Access),
    /// Search a file or a tree.
    Search(&'a Search),
    /// Apply a patch in the format of Codex's `apply_patch`.
    Patch(&'a str),
    /// Fetch a URL.
    Fetch(&'a str),
}

impl Environment {
    /// Hands each effect of a call to `sink`, until that breaks. An effect may come more than once.
    ///
    /// Shell text that cannot be parsed is a run of an unknown program.
    ///
    /// # Errors
    /// If the call is past a limit. The effects given so far are then not all of them.
    pub fn effects(
        &self,
        call: Call<'_>,
        sink: &mut dyn FnMut(&Effect<'_>) -> ControlFlow<()>,
    ) -> Result<(), Limit> {
        self.trace(call, &mut |effect, _| sink(effect)).map(drop)
    }

    /// Hands all effects of a call to `sink`, each with how its unknown values are spelt, and gives the place of each.
    ///
    /// # Errors
    /// If the call is past a limit.
    pub fn placed_effects(
        &self,
        call: Call<'_>,
        sink: &mut dyn FnMut(&Effect<'_>, &Spelling),
    ) -> Result<Vec<Place>, Limit> {
        let (outline, ledger) = self.trace(call, &mut |effect, spelling| {
            sink(effect, spelling);
            ControlFlow::Continue(())
        })?;
        let mut places = outline.places();
        // A tool that does one thing fails as that.
        if let [only] = &mut places[..]
            && !matches!(call, Call::Shell(_) | Call::Program(_))
        {
            only.fails_with_call = only.succeeds_with_call;
        }
        // Only a file tool's status tells what became of its file.
        let is_file_tool = matches!(call, Call::Read(_) | Call::Write(_) | Call::Replace(_) | Call::Patch(_));
        let mut last = Place::default();
        if let Some(first) = places.first().filter(|_| is_file_tool) {
            (last.succeeds_with_call, last.fails_with_call) =
                (first.succeeds_with_call, first.fails_with_call);
        }
        ledger.report(self, &mut |effect| {
            sink(effect, &Spelling::default());
            places.push(last.clone());
        });
        Ok(places)
    }

    fn trace(
        &self,
        call: Call<'_>,
        sink: &mut dyn FnMut(&Effect<'_>, &Spelling) -> ControlFlow<()>,
    ) -> Result<(Outline, Ledger), Limit> {
        let mut tracer = Tracer::new(self, sink);
        let mut view = self.view();
        tracer.ledger.manner = Manner {
            edits: matches!(call, Call::Write(_)),
            replaces: matches!(call, Call::Replace(_)),
            shows: matches!(call, Call::Read(_)),
            ..Manner::default()
        };
        let result = match call {
            Call::Shell(text) => tracer.script(Shell::new(self), text, UNKNOWN).map(drop),
            Call::Program(words) => tracer.program(&mut Shell::new(self), words, UNKNOWN).map(drop),
            Call::Read(path) => tracer.file(&view, Access::Read, &self.expand_home(path)),
            Call::Write(path) | Call::Replace(path) => {
                tracer.file(&view, Access::Write, &self.expand_home(path))
            }
            Call::Delete(path) => tracer.remove(&mut view, &self.expand_home(path)),
            Call::Unnamed(access) => tracer.emit_file(access, None),
            Call::Search(search) => tracer.search(&view, &self.expand_home(&search.path), search, &[]),
            Call::Patch(text) => tracer.codex_patch(&view, text),
            Call::Fetch(url) => tracer.fetch(&view, url),
        };
        match result {
            Ok(()) | Err(Stop::Cancelled) => Ok((tracer.outline, tracer.ledger)),
            Err(Stop::Limit(limit)) => Err(limit),
        }
    }

    /// The names under which the rules see a path: where it leads, and then the link by which it is reached, if
    /// that counts too. `None` is a path that cannot be resolved.
    pub fn names_of(&self, path: &str) -> Vec<Option<String>> {
        let mut names = Vec::new();
        let _ = self.effects(Call::Read(path), &mut |effect| {
            if let Effect::File(_, path) = effect {
                names.push(path.map(|path| path.text.to_owned()));
            }
            ControlFlow::Continue(())
        });
        names
    }

    fn expand_home(&self, path: &str) -> String {
        match (below("~", path), &self.home) {
            (Some(rest), Some(home)) => format!("{home}/{rest}"),
            (Some(_), None) => crate::text::ANY_TEXT.into(),
            (None, _) => path.to_owned(),
        }
    }
}
