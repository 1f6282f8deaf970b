//! What an approval is for.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use ddic_engine::Request;
use meld_json::Json;

use crate::digest::Fingerprint;
use crate::objection::MAX_HOLD_BYTES;

#[derive(Clone)]
pub(crate) struct Identity {
    pub(crate) tool: Arc<Request<'static>>,
    pub(crate) session: Option<String>,
    pub(super) binding: String,
    /// The fingerprints of all effects that need a person. The same command may come to touch other files.
    held: BTreeSet<String>,
    /// Those effects, while they fit in a hold.
    held_effects: Vec<Arc<Request<'static>>>,
    room: Room,
}

/// Counts bytes down, and fails once there are too many.
#[derive(Clone, Copy)]
struct Room(Option<usize>);

impl Room {
    fn take(&mut self, request: &Request<'_>) -> bool {
        serde_json::to_writer(self, &Json(request)).is_ok()
    }
}

impl io::Write for Room {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.and_then(|left| left.checked_sub(bytes.len()));
        self.0.map(|_| bytes.len()).ok_or_else(|| io::ErrorKind::FileTooLarge.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Identity {
    pub(super) fn new(tool: Request<'static>, session: Option<String>) -> Identity {
        let (binding, held, held_effects) = Default::default();
        Identity { tool: tool.into(), session, binding, held, held_effects, room: Room(Some(MAX_HOLD_BYTES)) }
    }

    pub(super) fn add_held_effect(&mut self, effect: &Arc<Request<'static>>) {
        if self.held.insert(Fingerprint::default().request(effect).finish()) && self.room.take(effect) {
            self.held_effects.push(effect.clone());
        }
    }

    /// All effects that need a person; or `None`, if they and the tool are too large for a hold.
    pub(crate) fn effects_to_show(&self) -> Option<&[Arc<Request<'static>>]> {
        let mut room = self.room;
        room.take(&self.tool).then_some(&self.held_effects)
    }

    /// `rules` is what the rules are known by.
    pub(crate) fn fingerprint(&self, rules: &str) -> String {
        let mut fingerprint = Fingerprint::default();
        fingerprint.text(rules).text(&self.binding).request(&self.tool);
        if let Some(session) = &self.session {
            fingerprint.frame(b's', 0);
            fingerprint.text(session);
        }
        self.held.iter().fold(&mut fingerprint, |fingerprint, effect| fingerprint.text(effect)).finish()
    }
}
