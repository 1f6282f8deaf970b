//! A rule base as text, in pieces that are easy to shuffle and remove.

use std::fmt;

use ddic_engine::{Bundle, Entry, Value};
use meld_compile::RuleBase;

/// The text of a rule base, and its settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RuleText {
    /// The layers, earliest first.
    pub layers: Vec<LayerText>,
    /// The merged settings.
    pub settings: Vec<Entry<'static>>,
}

/// One layer of a [`RuleText`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LayerText {
    /// Its name. A lone layer's may be empty.
    pub name: String,
    /// Its files.
    pub files: Vec<FileText>,
}

/// One file of a [`LayerText`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileText {
    /// Its name, unique in the rule base.
    pub name: String,
    /// Its forms, one to a line.
    pub forms: Vec<String>,
}

impl FileText {
    /// The file's content.
    pub fn text(&self) -> String {
        self.forms.join("\n")
    }
}

impl RuleText {
    /// A rule base of one file, `rules.meld`.
    pub fn from_forms(forms: Vec<String>) -> RuleText {
        let files = vec![FileText { name: "rules.meld".into(), forms }];
        RuleText { layers: vec![LayerText { name: String::new(), files }], settings: Vec::new() }
    }

    /// The files of all layers.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut FileText> {
        self.layers.iter_mut().flat_map(|layer| &mut layer.files)
    }

    /// The compiler's input.
    pub fn rule_base(&self) -> RuleBase {
        let mut rule_base = RuleBase::default();
        for layer in &self.layers {
            let texts: Vec<String> = layer.files.iter().map(FileText::text).collect();
            let files =
                layer.files.iter().zip(&texts).map(|(file, text)| (file.name.as_str(), text.as_str()));
            rule_base.add_layer(layer.name.as_str(), files);
        }
        if !self.settings.is_empty() {
            let file = rule_base.sources.add("settings.yaml", yaml_map(&self.settings));
            rule_base.settings.files.push(file);
        }
        rule_base
    }

    /// The compiled bundle, or the compiler's errors.
    pub fn compile(&self) -> Result<Bundle, String> {
        let rule_base = self.rule_base();
        let compiled = meld_compile::compile(&rule_base);
        compiled.bundle.ok_or_else(|| {
            let errors = compiled.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
            errors.map(|error| error.render(&rule_base.sources, false)).collect()
        })
    }
}

/// Writes every file, with the line numbers that verdicts cite.
impl fmt::Display for RuleText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for layer in &self.layers {
            writeln!(formatter, ";; layer `{}`", layer.name)?;
            for file in &layer.files {
                for (line, form) in (1..).zip(&file.forms) {
                    writeln!(formatter, "{form} ; {}:{line}", file.name)?;
                }
            }
        }
        writeln!(formatter, ";; settings: {}", yaml_map(&self.settings))
    }
}

fn yaml_map(entries: &[Entry<'_>]) -> String {
    let entries: Vec<String> =
        entries.iter().map(|(key, value)| format!("{key:?}: {}", yaml(value))).collect();
    format!("{{{}}}", entries.join(", "))
}

fn yaml(value: &Value<'_>) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Text(text) => format!("{text:?}"),
        Value::Number(number) => number.to_string(),
        Value::List(items) => format!("[{}]", items.iter().map(yaml).collect::<Vec<_>>().join(", ")),
        Value::Map(entries) => yaml_map(entries),
    }
}
