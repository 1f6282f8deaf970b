//! What an approval is for.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use ddic_engine::Request;
use meld_json::Json;

use crate::digest::Fingerprint;
use crate::objection::MAX_HOLD_BYTES;

/// The context keys that hooks give to effects under any rules, and that version 0.1.0 did not.
const LATER_KEYS: [&str; 8] =
    ["folder", "memoryFile", "unresolved", "toolFolder", "inRevision", "wholeWorktree", "lease", "deletes"];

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
        self.fingerprint_with(rules, &self.held)
    }

    /// What a denial of this call is known by under any rules: in all sessions, and then in its own, if it has one.
    /// Which effects need a person depends on the rules, so they are left out.
    pub(crate) fn denial_keys(&self) -> Vec<String> {
        let key = |session: &str| {
            let mut fingerprint = Fingerprint::default();
            fingerprint.frame(b'd', 0);
            fingerprint.text(&self.binding).request(&self.tool).text(session).finish()
        };
        [""].into_iter().chain(self.session.as_deref()).map(key).collect()
    }

    /// What version 0.1.0 may have known this call by: from an embedder, and from a hook.
    pub(crate) fn former_fingerprints(&self, rules: &str) -> Vec<String> {
        let mut found = vec![self.fingerprint(rules)];
        if self.held_effects.len() == self.held.len() {
            let as_it_was = |effect: &Arc<Request<'static>>| {
                let mut context = effect.context_entries().to_vec();
                context.retain(|(key, _)| !LATER_KEYS.contains(&key.as_ref()));
                Fingerprint::default().request_with(effect, &context).finish()
            };
            found.push(self.fingerprint_with(rules, &self.held_effects.iter().map(as_it_was).collect()));
        }
        found
    }

    fn fingerprint_with(&self, rules: &str, held: &BTreeSet<String>) -> String {
        let mut fingerprint = Fingerprint::default();
        fingerprint.text(rules).text(&self.binding).request(&self.tool);
        if let Some(session) = &self.session {
            fingerprint.frame(b's', 0);
            fingerprint.text(session);
        }
        held.iter().fold(&mut fingerprint, |fingerprint, effect| fingerprint.text(effect)).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(effect: Request<'static>) -> Identity {
        let mut identity = Identity::new(Request::new("codex", "Bash"), None);
        identity.add_held_effect(&effect.into());
        identity
    }

    #[test]
    fn an_answer_from_the_release_is_found_though_hooks_now_tell_more() {
        let delete = |path: &'static str| Request::new("codex", "delete").arg(path).context("outside", true);
        let former = holding(delete("/a")).fingerprint("rules");
        let today = holding(delete("/a").context("folder", ".").context("memoryFile", false));
        assert_ne!(today.fingerprint("rules"), former);
        assert!(today.former_fingerprints("rules").contains(&former));
        assert!(!holding(delete("/b").context("folder", ".")).former_fingerprints("rules").contains(&former));
        assert!(
            !holding(delete("/a").context("mode", "plan")).former_fingerprints("rules").contains(&former)
        );
    }
}
