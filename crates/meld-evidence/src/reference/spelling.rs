//! Paths and hosts, which are compared in one spelling. Hosts here are names, and addresses of one small number.

use super::Run;
use super::applies::Truth;

/// A parameter's type, as far as it bears on spelling.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Spelling {
    Plain,
    Path,
    Host,
}

impl Spelling {
    pub(super) fn canonical(self, text: &str) -> Option<String> {
        let respelt = self.respell(text);
        let is_label = |label: &str| {
            !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        let is_resolved = match self {
            Spelling::Plain => true,
            Spelling::Path => text.split('/').all(|segment| segment != ".."),
            Spelling::Host => respelt.split('.').all(is_label),
        };
        is_resolved.then_some(respelt)
    }

    /// A text or a glob in this spelling, whether it names anything or not.
    pub(super) fn respell(self, text: &str) -> String {
        match self {
            Spelling::Path if !text.is_empty() => {
                let segments: Vec<&str> =
                    text.split('/').filter(|segment| !["", "."].contains(segment)).collect();
                match (text.starts_with('/'), segments.join("/")) {
                    (true, path) => format!("/{path}"),
                    (false, path) if path.is_empty() => ".".into(),
                    (false, path) => path,
                }
            }
            Spelling::Host if !text.contains('/') => {
                let lower = text.strip_suffix('.').unwrap_or(text).to_lowercase();
                let ascii = |label: &str| -> String {
                    if label.is_ascii() || label.contains(['*', '?', '[', '{']) {
                        return label.into();
                    }
                    idna::domain_to_ascii(label).unwrap_or(label.into())
                };
                match lower.parse::<u8>() {
                    Ok(number) if number > 0 => format!("0.0.0.{number}"),
                    _ => lower.split('.').map(ascii).collect::<Vec<_>>().join("."),
                }
            }
            _ => text.into(),
        }
    }
}

impl Run<'_, '_> {
    pub(super) fn spelling(&self, position: usize) -> Spelling {
        match self.parameters.get(position).map(|parameter| parameter.type_name.as_str()) {
            Some("Path") => Spelling::Path,
            Some("Host") => Spelling::Host,
            _ => Spelling::Plain,
        }
    }

    /// Whether `text` stands for one of `names`. `None` if it is none of them as given, and names nothing certain.
    pub(super) fn stands_for<'a>(
        &self,
        spelling: Spelling,
        text: &str,
        names: impl Iterator<Item = &'a str>,
    ) -> Option<Truth> {
        let names: Vec<&str> = names.collect();
        if names.contains(&text) {
            return Some(Truth::Yes);
        }
        let canonical = spelling.canonical(text)?;
        let alike = names.into_iter().filter(|name| spelling.canonical(name).as_ref() == Some(&canonical));
        let is_word = |name: &str| spelling == Spelling::Host && name != canonical && !name.contains('.');
        Some(
            alike
                .map(|name| if is_word(name) { Truth::Doubt } else { Truth::Yes })
                .max()
                .unwrap_or(Truth::No),
        )
    }

    pub(super) fn is_under(&self, spelling: Spelling, text: &str, upper: &str) -> Option<Truth> {
        if spelling == Spelling::Plain {
            return Some(self.vocabulary.under(text, upper).into());
        }
        self.stands_for(spelling, text, self.vocabulary.strictly_under.below(upper).chain([upper]))
    }

    pub(super) fn glob_accepts_as(&self, spelling: Spelling, source: &str, text: &str) -> Truth {
        let glob = &self.rules.globs[&(source.to_owned(), spelling)];
        match spelling.canonical(text) {
            Some(canonical) => glob.judge(&canonical),
            None if text.chars().all(|c| c.is_ascii_alphanumeric() || ".:-_".contains(c)) => {
                self.glob_accepts(source, text).max(Truth::Doubt)
            }
            None => Truth::Doubt,
        }
    }
}

/// What is found in the given spelling alone is in doubt.
pub(super) fn search(spelling: Spelling, text: &str, finds: impl Fn(&str) -> Truth) -> Truth {
    match spelling.canonical(text) {
        Some(canonical) => finds(&canonical).max(finds(text).min(Truth::Doubt)),
        None => finds(text).max(Truth::Doubt),
    }
}
