//! How the command spells what cannot be known, so that a hold can name it.

use brush_parser::ast::{CommandPrefixOrSuffixItem as Item, SimpleCommand};

use crate::text::{as_path, known};

/// About so many bytes of a command are quoted.
const MAX_QUOTED_BYTES: usize = 120;
/// So many words of one command are remembered.
const MAX_WORDS: usize = 8;

/// What the command says where an effect has an unknown value.
#[derive(Debug, Default)]
pub struct Spelling {
    pub(super) command: Command,
    /// The last command that went to an unknown folder.
    change_of_folder: String,
    /// What is to blame for the effect that is being given, where that is less than the whole command.
    blamed: Option<String>,
    pub(crate) place: Option<KnownPlace>,
}

/// Where a file lies whose path is unknown. Another effect has put its name before the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KnownPlace {
    /// Among what a tool such as `go` or `npm` has installed.
    ToolFolder,
    /// In a commit of the repository.
    Revision,
}

/// The command that is being followed.
#[derive(Debug, Default)]
pub(super) struct Command {
    text: String,
    /// Its words with gaps: as expanded, and as written.
    words: Vec<(String, String)>,
}

impl Spelling {
    /// The words that could not be worked out, as they are written; or else the command that hides the value.
    pub fn words(&self) -> String {
        let words = self.blamed.clone().unwrap_or_else(|| self.written(|_| true));
        // The call has no shell text.
        if words.is_empty() { "its target".to_owned() } else { words }
    }

    /// For a read of an unknown path: where the file lies, if that much is known.
    pub fn place(&self) -> Option<KnownPlace> {
        self.place
    }

    fn written(&self, is_wanted: impl Fn(&str) -> bool) -> String {
        let wanted = self.command.words.iter().filter(|(expanded, _)| is_wanted(expanded));
        let words = quote(wanted.map(|(_, written)| written.as_str()));
        if words.is_empty() { self.command.text.clone() } else { words }
    }

    /// Starts on a script, and gives the command around it.
    pub(super) fn enter_script(&mut self, text: &str) -> Command {
        // A text with gaps is made by the command around it, which says more.
        let text = if as_path(text).is_some() { quote([text]) } else { self.command.text.clone() };
        std::mem::replace(&mut self.command, Command { text, words: Vec::new() })
    }

    /// Starts on a simple command, and gives the one around it.
    pub(super) fn enter(&mut self, command: &SimpleCommand) -> Command {
        let prefix = command.prefix.iter().flat_map(|prefix| &prefix.0).filter_map(word_of);
        let suffix = command.suffix.iter().flat_map(|suffix| &suffix.0).filter_map(word_of);
        let name = command.word_or_name.iter().map(|word| word.value.as_str());
        let text = quote(prefix.chain(name).chain(suffix));
        std::mem::replace(&mut self.command, Command { text, words: Vec::new() })
    }

    pub(super) fn note_word(&mut self, written: &str, expanded: &[String]) {
        let Some(unknown) = expanded.iter().find(|word| known(word).is_none()) else { return };
        if self.command.words.len() == MAX_WORDS {
            self.command.words.remove(0);
        }
        self.command.words.push((unknown.clone(), quote([written])));
    }

    pub(super) fn note_unknown_folder(&mut self) {
        self.change_of_folder.clone_from(&self.command.text);
    }

    /// Says that the next effect is on `path`, which cannot be resolved.
    pub(crate) fn blame_path(&mut self, path: &str) {
        let is_its_word = |expanded: &str| expanded == path;
        if as_path(path).is_some() && !self.change_of_folder.is_empty() {
            self.blamed = Some(self.change_of_folder.clone());
        } else if self.command.words.iter().any(|(expanded, _)| is_its_word(expanded)) {
            self.blamed = Some(self.written(is_its_word));
        } else if self.command.text.is_empty() {
            self.blamed = known(path).map(|path| quote([path]));
        }
    }

    /// Says that the next effect is a run of an unknown program.
    pub(crate) fn blame_command(&mut self) {
        self.blamed = Some(self.command.text.clone());
    }

    pub(crate) fn end_effect(&mut self) {
        (self.blamed, self.place) = (None, None);
    }
}

fn word_of(item: &Item) -> Option<&str> {
    match item {
        Item::Word(word) | Item::AssignmentWord(_, word) => Some(&word.value),
        Item::ProcessSubstitution(..) => Some("<(…)"),
        Item::IoRedirect(_) => None,
    }
}

/// The words on one line. A word that does not fit is left out whole, since no mask would know half a secret.
fn quote<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut quoted = String::new();
    for word in texts.into_iter().flat_map(str::split_whitespace) {
        if !quoted.is_empty() {
            quoted.push(' ');
        }
        let room = if quoted.is_empty() { 4 * MAX_QUOTED_BYTES } else { MAX_QUOTED_BYTES };
        if quoted.len() + word.len() > room {
            quoted.push('…');
            break;
        }
        quoted.push_str(word);
    }
    quoted
}
