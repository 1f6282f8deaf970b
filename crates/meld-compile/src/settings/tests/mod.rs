mod merging;
mod reading;

use meld_syntax::{Diagnostic, Sources, Span};

use super::Settings;
use crate::SettingsFiles;

struct Merged {
    sources: Sources,
    settings: Settings,
    diagnostics: Vec<Diagnostic>,
}

fn merge(bases: &[&str], overlays: &[&str], locked: &[&str]) -> Merged {
    let mut sources = Sources::default();
    let files = SettingsFiles {
        files: bases.iter().map(|&text| sources.add("base.yaml", text)).collect(),
        overlays: overlays.iter().map(|&text| sources.add("overlay.yaml", text)).collect(),
        locked: locked
            .iter()
            .map(|&key| (key.to_owned(), Span::new(sources.add("meld.toml", key), 0, key.len())))
            .collect(),
    };
    let mut diagnostics = Vec::new();
    let settings = Settings::merge(&sources, &files, &mut diagnostics);
    for diagnostic in &diagnostics {
        assert!(
            sources.get(diagnostic.span.file).text().get(diagnostic.span.range()).is_some(),
            "{diagnostic:?}"
        );
        assert!(!diagnostic.message.contains(char::is_control), "{diagnostic:?}");
    }
    Merged { sources, settings, diagnostics }
}

fn read(text: &str) -> Merged {
    merge(&[text], &[], &[])
}

impl Merged {
    /// Each diagnostic's code, less its prefix, and the text that it points at.
    fn faults(&self) -> Vec<(&str, &str)> {
        let fault = |diagnostic: &Diagnostic| {
            (diagnostic.code.strip_prefix("settings-").unwrap(), self.sources.text(diagnostic.span))
        };
        self.diagnostics.iter().map(fault).collect()
    }

    fn value(&self, key: &str) -> String {
        self.settings
            .get(key)
            .unwrap_or_else(|| panic!("{key}: {:?}", self.diagnostics))
            .to_value()
            .to_string()
    }

    fn written(&self, key: &str) -> &str {
        self.sources.text(self.settings.get(key).unwrap().span())
    }
}
