//! What the fuzz targets share. A broken promise is a panic.

mod exercise;
mod requests;

use meld_compile::RuleBase;
use meld_syntax::{Diagnostic, Sources, Span};

pub use exercise::{Origin, decide, exercise, judge};

/// Splits one text into a rule base, so that a plain `.meld` file is a seed too.
///
/// A line `;--file`, `;--layer`, `;--settings` or `;--overlay` starts such a file, and `;--lock` a list of
/// locked keys.
pub fn rule_base(text: &str) -> RuleBase {
    let mut rule_base = RuleBase::default();
    let mut layers: Vec<Vec<(String, &str)>> = vec![Vec::new()];
    for (number, part) in text.split("\n;--").enumerate() {
        let (marker, body) =
            if number == 0 { ("file", part) } else { part.split_once('\n').unwrap_or(("", part)) };
        match marker {
            "settings" => rule_base.settings.files.push(rule_base.sources.add("settings.yaml", body)),
            "overlay" => rule_base.settings.overlays.push(rule_base.sources.add("overlay.yaml", body)),
            "lock" => {
                let span = Span::new(rule_base.sources.add("meld.toml", ""), 0, 0);
                rule_base.settings.locked.extend(body.lines().map(|key| (key.to_owned(), span)));
            }
            _ => {
                if marker == "layer" {
                    layers.push(Vec::new());
                }
                layers.last_mut().expect("there is a layer").push((format!("{number}.meld"), body));
            }
        }
    }
    for (number, files) in layers.iter().enumerate() {
        rule_base
            .add_layer(&format!("layer{number}"), files.iter().map(|(name, text)| (name.as_str(), *text)));
    }
    rule_base
}

/// Shows diagnostics in both ways. The first few and the last stand for all, as drawing is slow.
pub fn show(diagnostics: &[Diagnostic], sources: &Sources) {
    for diagnostic in diagnostics.iter().take(3).chain(diagnostics.iter().skip(3).last()) {
        assert_safe_for_a_terminal(&diagnostic.render(sources, false));
    }
    for diagnostic in diagnostics {
        let report = diagnostic.report(sources);
        assert!(report.line >= 1 && report.column >= 1 && !report.message.is_empty(), "{report:?}");
        if let Some(fix) = &diagnostic.fix {
            assert!(sources.get(fix.span.file).text().get(fix.span.range()).is_some(), "{fix:?}");
        }
    }
}

/// Nothing in `text` but a line feed may steer a terminal or reorder a line.
pub fn assert_safe_for_a_terminal(text: &str) {
    let is_unsafe = |character: char| {
        (character.is_control() && character != '\n')
            || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    assert!(!text.contains(is_unsafe), "{text:?}");
}
