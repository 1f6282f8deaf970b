//! From the ledger of a whole call to its effects.

use super::ledger::{Ledger, Note, Witness};
use super::saved::Saved;
use super::{FileState, Way, Work};
use crate::effect::Effect;
use crate::environment::Environment;

impl Ledger {
    /// Effects of one action stay together, so that a session can keep many as one.
    pub(crate) fn report(&self, environment: &Environment, sink: &mut dyn FnMut(&Effect<'_>)) {
        let is_declared = |action: &str| environment.work_actions.contains(&action);
        let mut give = |work: Work<'_>| {
            if is_declared(work.action()) {
                sink(&Effect::Work(work));
            }
        };
        self.wiped.iter().for_each(|path| give(Work::Wipe(environment.locate(path))));

        let mut saved = Saved::new(environment);
        let mut replaced = Vec::new();
        for (absolute, &(way, witness)) in self.destroyed.iter().filter(|_| is_declared("destroyFile")) {
            let path = environment.locate(absolute);
            let state = match witness {
                Witness::Nobody => FileState::default(),
                Witness::Status => {
                    FileState { unsaved: Some(true), ignored: Some(false), ..saved.state(absolute) }
                }
                Witness::Disk if holds_nothing(absolute) => continue,
                Witness::Disk => saved.state(absolute),
            };
            give(Work::Destroy(path, way, state));
            // From now on the agent knows all that the file holds. Were it held, the call might never run.
            if way == Way::Replace && state.unsaved == Some(false) && state.committed == Some(true) {
                replaced.push(absolute);
            }
        }
        for dropped in &self.dropped {
            let temporary = environment.locate(&dropped.top).temporary
                && crate::text::below(&dropped.top, &environment.root).is_none();
            give(Work::Drop { name: dropped.name.as_deref(), unsaved: dropped.unsaved, temporary });
        }

        replaced.into_iter().for_each(|path| give(Work::View(path)));
        for note in &self.notes {
            give(match note {
                Note::Make(path) => Work::Make(path),
                Note::View(path) => Work::View(path),
                Note::Relocate(from, to) => Work::Relocate(from.as_deref(), Some(to)),
            });
        }
        if self.has_untold_moves {
            give(Work::Relocate(None, None));
        }
    }
}

/// A folder counts by its files. A pipe, a socket or a device has no content that git could keep.
fn holds_nothing(path: &str) -> bool {
    !std::fs::symlink_metadata(path).is_ok_and(|file| file.is_file() || file.is_symlink())
}
