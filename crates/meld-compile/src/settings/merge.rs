//! Merging files left to right, and what an overlay may not do.

use std::collections::BTreeMap;
use std::sync::Arc;

use ddic_engine::normalize;
use meld_syntax::{Diagnostic, Sources, Span, closest};

use super::read::read;
use super::{Data, Entries, Entry, Setting, Settings, dotted, shown, walk};
use crate::SettingsFiles;

/// Each suggestion looks at every key, so a file of nothing but new keys gets only this many.
const MAX_SUGGESTIONS: usize = 20;

pub(super) fn merge(sources: &Sources, files: &SettingsFiles, diagnostics: &mut Vec<Diagnostic>) -> Settings {
    let mut settings = Settings::default();
    let mut merger = Merger { diagnostics, locks: BTreeMap::new(), known_keys: None, suggestions: 0 };
    for &file in &files.files {
        merger.file(&mut settings, |diagnostics| read(file, sources.get(file).text(), diagnostics));
    }
    for (key, span) in &files.locked {
        merger.lock(&settings, &normalize(key), *span);
    }
    for &file in &files.overlays {
        // After an error, a key may only seem new.
        merger.known_keys = settings.is_complete().then(|| settings.keys());
        merger.file(&mut settings, |diagnostics| read(file, sources.get(file).text(), diagnostics));
    }
    walk(&settings.entries, &mut Vec::new(), &mut |path, entry, siblings| {
        if let Some(diagnostic) = check_dots(path, entry, siblings) {
            settings.has_errors |= diagnostic.is_error();
            diagnostics.push(diagnostic);
        }
    });
    settings
}

/// A key with a dot is one key. Beside a map that it seems to reach into, it was surely meant as a path.
fn check_dots(path: &[&str], entry: &Entry, siblings: &Entries) -> Option<Diagnostic> {
    let key = path.last()?;
    let (head, rest) = key.split_once('.')?;
    let is_path = siblings.get(head).is_some_and(|sibling| sibling.setting.entries().is_some());
    let (key, head, rest) = (shown(key), shown(head), shown(rest));
    Some(if is_path {
        Diagnostic::error(
            "settings-dotted-key",
            entry.key_span,
            format!("`{key}` does not reach into `{head}`"),
        )
        .help(format!("nest it: write `{head}:`, and `{rest}` indented on the next line"))
    } else {
        let message = format!("`(setting …)` cannot name the key `{key}`, as it has a dot");
        Diagnostic::warning("settings-unreachable-key", entry.key_span, message)
            .help("nest its parts, rename it, or make it an item of a list")
    })
}

struct Merger<'a> {
    diagnostics: &'a mut Vec<Diagnostic>,
    /// Empty while the base files are merged.
    locks: BTreeMap<Vec<String>, Span>,
    /// The keys before the overlay being merged. `None` where there is nothing to warn of.
    known_keys: Option<Vec<String>>,
    suggestions: usize,
}

impl Merger<'_> {
    fn file(&mut self, settings: &mut Settings, read: impl FnOnce(&mut Vec<Diagnostic>) -> Option<Entries>) {
        let before = self.diagnostics.len();
        if let Some(entries) = read(self.diagnostics) {
            self.map(&mut settings.entries, &entries, &mut Vec::new());
        }
        let added = &mut self.diagnostics[before..];
        added.sort_by_key(|diagnostic| diagnostic.span);
        settings.has_errors |= added.iter().any(Diagnostic::is_error);
    }

    fn lock(&mut self, base: &Settings, key: &str, span: Span) {
        if base.get(key).is_some() {
            self.locks.insert(key.split('.').map(str::to_owned).collect(), span);
        } else if base.is_complete() {
            let message = format!("the locked key `{}` is in no base settings file", shown(key));
            let help = match closest(key, base.keys().iter().map(String::as_str)) {
                Some(known) => format!("did you mean `{}`?", shown(known)),
                None => "give it a value in a base file, or remove the lock".to_owned(),
            };
            self.diagnostics.push(Diagnostic::error("settings-unknown-lock", span, message).help(help));
        }
    }

    fn map(&mut self, earlier: &mut Entries, later: &Entries, path: &mut Vec<String>) {
        for (key, entry) in later {
            path.push(key.clone());
            match earlier.get_mut(key) {
                Some(existing) => self.value(&mut existing.setting, entry, path),
                None => match self.lock_error(path, entry.key_span) {
                    Some(error) => self.diagnostics.push(error),
                    None => {
                        self.warn_of_new_key(path, entry.key_span);
                        earlier.insert(key.clone(), entry.clone());
                    }
                },
            }
            path.pop();
        }
    }

    fn value(&mut self, earlier: &mut Setting, later: &Entry, path: &mut Vec<String>) {
        let span = later.setting.span;
        let replacement = match (&mut earlier.data, &later.setting.data) {
            (Data::Map(entries), Data::Map(added)) => return self.map(Arc::make_mut(entries), added, path),
            (Data::List { .. } | Data::Null, Data::List { items, appends: true }) if items.is_empty() => {
                return;
            }
            (Data::List { items, .. }, Data::List { items: added, appends: true }) => {
                let items = Arc::new(items.iter().chain(added.iter()).cloned().collect());
                Setting { data: Data::List { items, appends: false }, span }
            }
            (
                Data::Boolean(_) | Data::Text(_) | Data::Number(_) | Data::Map(_),
                Data::List { appends: true, .. },
            ) => {
                let message = format!("cannot append to `{}`, which is not a list", name(path));
                let error = Diagnostic::error("settings-bad-append", span, message)
                    .label(earlier.span, format!("it is {} here", described(earlier)))
                    .help("remove `!append` to replace the value");
                return self.diagnostics.push(error);
            }
            _ => later.setting.clone(),
        };
        if let Some(error) = self.lock_error(path, later.key_span) {
            if replacement.to_value() != earlier.to_value() {
                self.diagnostics.push(error.label(earlier.span, "its value is set here"));
            }
            return;
        }
        let (before, after) = (described(earlier), described(&replacement));
        if self.known_keys.is_some() && before != after {
            let message = format!("this overlay changes `{}` from {before} to {after}", name(path));
            let mut warning = Diagnostic::warning("settings-changed-kind", span, message)
                .label(earlier.span, format!("it is {before} here"));
            if matches!(replacement.data, Data::Null) {
                warning =
                    warning.help("a key with no value erases the earlier one; remove the key to keep it");
            }
            self.diagnostics.push(warning);
        }
        *earlier = replacement;
    }

    /// The error for setting `path`, if a lock is on it, above it or below it.
    fn lock_error(&self, path: &[String], span: Span) -> Option<Diagnostic> {
        let above = (1..=path.len()).find_map(|length| self.locks.get_key_value(&path[..length]));
        let below = || self.locks.range(path.to_vec()..).next().filter(|(lock, _)| lock.starts_with(path));
        let (lock, &lock_span) = above.or_else(below)?;
        let message = if lock == path {
            format!("an overlay cannot change `{}`, which is locked", name(path))
        } else {
            format!("an overlay cannot set `{}`, as `{}` is locked", name(path), name(lock))
        };
        let error = Diagnostic::error("settings-locked-key", span, message).label(lock_span, "locked here");
        Some(error.help("make the change in the base file"))
    }

    fn warn_of_new_key(&mut self, path: &[String], span: Span) {
        let (Some(known), Some((key, parents))) = (&self.known_keys, path.split_last()) else { return };
        let message = format!("this overlay adds `{}`, which no earlier file has", name(path));
        let mut warning = Diagnostic::warning("settings-new-key", span, message)
            .help("an overlay corrects existing keys; add a new one to the base file");
        self.suggestions += 1;
        if self.suggestions <= MAX_SUGGESTIONS {
            let prefix: String = parents.iter().flat_map(|part| [part, "."]).collect();
            let siblings = known.iter().filter_map(|known| known.strip_prefix(&prefix));
            let is_word = |text: &str| {
                text.chars().all(|character| character.is_alphanumeric() || "_-".contains(character))
            };
            if let Some(sibling) = closest(key, siblings.filter(|sibling| is_word(sibling))) {
                warning = warning.did_you_mean(sibling);
            } else if let Some(moved) = known.iter().find(|known| known.rsplit('.').next() == Some(key)) {
                warning = warning.help(format!("did you mean `{}`? Check the indentation", shown(moved)));
            }
        }
        self.diagnostics.push(warning);
    }
}

fn name(path: &[String]) -> String {
    shown(&dotted(&path.iter().map(String::as_str).collect::<Vec<_>>()))
}

/// The kind as an author sees it: `true` turning into other text is a change worth a warning.
fn described(setting: &Setting) -> &'static str {
    match &setting.data {
        Data::Null => "null",
        Data::Boolean(_) => "a boolean",
        Data::Text(text) if matches!(&**text, "true" | "false") => "a boolean",
        Data::Text(_) => "text",
        Data::Number(_) => "a number",
        Data::List { .. } => "a list",
        Data::Map(_) => "a map",
    }
}
