//! Telling the format of each value, and the conversation that it belongs to.

mod claude;
mod codex;
mod messages;
mod requests;
mod responses;

use ddic_engine::seconds_of;
use meld_guard::Rehearsal;
use serde_json::value::RawValue;

use crate::Problem;
use crate::conversation::{Conversation, Spot};
use crate::file::Lines;
use crate::json::{self, Object, Result};
use crate::judge::Judge;
use crate::sessions::Sessions;
use crate::step::Step;

/// How deep lists of conversations may lie in each other.
const MAX_DEPTH: usize = 4;

/// The keys under which an object holds a conversation, in the order in which it went.
const CONVERSATION: [&str; 4] = ["messages", "input", "output", "choices"];

/// Reads one file.
pub(crate) struct Reader<'a, 'rules> {
    judge: &'a mut Judge<'rules>,
    file: &'a str,
    complain: &'a mut dyn FnMut(Problem<'_>),
    /// That of the messages in the innermost list, or of those that stand alone in the file.
    conversation: Conversation,
    sessions: Sessions,
    claude: Option<claude::Log>,
    codex: codex::Log,
}

impl<'a, 'rules> Reader<'a, 'rules> {
    pub(crate) fn new(
        judge: &'a mut Judge<'rules>,
        file: &'a str,
        complain: &'a mut dyn FnMut(Problem<'_>),
    ) -> Reader<'a, 'rules> {
        let (conversation, sessions) = (Conversation::new(None), Sessions::default());
        Reader { judge, file, complain, conversation, sessions, claude: None, codex: codex::Log::default() }
    }

    pub(crate) fn unreadable(&mut self, line: usize, error: &str) {
        self.judge.report.totals.unreadable += 1;
        (self.complain)(Problem { file: self.file, line, error: Rehearsal::masked(error) });
    }

    pub(crate) fn value(&mut self, value: &RawValue, lines: &Lines, depth: usize) {
        let read = match json::items(value) {
            _ if depth > MAX_DEPTH => Err("the lists lie too deep in each other".to_owned()),
            Some(items) => {
                self.in_new_conversation(|reader| {
                    items.iter().for_each(|item| reader.value(item, lines, depth + 1))
                });
                Ok(())
            }
            None => Object::read(value).and_then(|object| self.object(object, lines.of(value), lines, depth)),
        };
        if let Err(error) = read {
            self.unreadable(lines.of(value), &error);
        }
    }

    fn in_new_conversation<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.conversation, Conversation::new(None));
        let read = read(self);
        self.conversation = outer;
        read
    }

    fn object(&mut self, object: Object<'_>, line: usize, lines: &Lines, depth: usize) -> Result<()> {
        let spot = Spot { file: self.file, line, time: seconds_of(&object.word("timestamp")) };
        let has_any = |keys: &[&str]| keys.iter().any(|key| object.has(key));
        let is_typed = object.has("type");
        if object.has("role") && !object.has("action") {
            self.take(None, messages::steps(&object)?, spot);
        } else if is_typed && object.has("payload") {
            let steps = self.codex.steps(&object)?;
            self.take(Some(self.codex.thread.clone()), steps, spot);
        } else if is_typed
            && (has_any(&["sessionId", "leafUuid", "messageId"])
                || self.claude.is_some() && !has_any(&["call_id"]))
        {
            let steps = self.claude.get_or_insert_default().steps(&object)?;
            self.take(Some(object.word("sessionId")), steps, spot);
        } else if is_typed && !object.has("messages") {
            self.take(None, responses::steps(&object)?, spot);
        } else if has_any(&["action", "action_type"]) {
            match requests::steps(object)? {
                (None, steps) => self.take_alone(steps, spot),
                (session, steps) => self.take(session, steps, spot),
            }
        } else if CONVERSATION.iter().any(|key| object.get(key).is_some_and(|it| it.get().starts_with('['))) {
            self.in_new_conversation(|reader| reader.whole(&object, spot, lines, depth))?;
        } else if object.has("number") && object.has("event") {
            return Err(
                "this is a record of the audit trail, for which there is `meldc audit replay`".to_owned()
            );
        } else {
            return Err(
                "this is no conversation, message or request, nor from a log of Claude Code or Codex"
                    .to_owned(),
            );
        }
        Ok(())
    }

    /// The body of a request to a model, or of its response, or both in one.
    fn whole(&mut self, body: &Object<'_>, spot: Spot<'_>, lines: &Lines, depth: usize) -> Result<()> {
        for key in CONVERSATION {
            match (key, body.find::<String>(key)) {
                ("input", Some(text)) if !body.has("messages") => {
                    self.take(None, vec![Step::Says(text)], spot)
                }
                ("input" | "output", Some(_)) => {}
                // The others are answers that were not taken.
                ("choices", _) => {
                    if let Some(first) = body.list(key)?.first() {
                        self.value(Object::read(first)?.require("message")?, lines, depth + 1);
                    }
                }
                _ => body.list(key)?.iter().for_each(|item| self.value(item, lines, depth + 1)),
            }
        }
        Ok(())
    }

    /// A request with no session has no history, not an empty one.
    fn take_alone(&mut self, steps: Vec<Step>, spot: Spot<'_>) {
        self.in_new_conversation(|reader| {
            reader.conversation = Conversation::with_unknown_past(None);
            reader.take(None, steps, spot);
        });
    }

    fn take(&mut self, session: Option<String>, steps: Vec<Step>, spot: Spot<'_>) {
        if steps.is_empty() {
            return;
        }
        let mut errors = Vec::new();
        let conversation = match session {
            Some(id) => self.sessions.get(id, &mut errors),
            None => &mut self.conversation,
        };
        errors.extend(steps.into_iter().filter_map(|step| conversation.take(self.judge, step, spot).err()));
        errors.iter().for_each(|error| self.unreadable(spot.line, error));
    }
}
