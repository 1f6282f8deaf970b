//! The compiler's input: texts, and the part that each plays.

use std::collections::BTreeMap;

use meld_syntax::{FileId, Sources, Span};

/// The texts to compile. The compiler itself never reads a file.
///
/// ```
/// use meld_compile::{RuleBase, compile};
///
/// let rules = RuleBase::from_texts([("shop.meld", "(permitedToDo clerk refund)")]);
/// let compiled = compile(&rules);
/// assert!(compiled.bundle.is_none());
/// assert_eq!(compiled.diagnostics[0].code, "unknown-form");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct RuleBase {
    /// Every text.
    pub sources: Sources,
    /// The rule files, by layer, from the first layer to the last.
    pub layers: Vec<Layer>,
    /// The settings files.
    pub settings: SettingsFiles,
    /// The style profiles, by the rule file that names one and the name that it gives.
    pub style_files: BTreeMap<(FileId, String), FileId>,
}

/// The rule files of one owner.
#[derive(Clone, Debug, Default)]
pub struct Layer {
    /// The name that verdicts give. Empty for rules given without a `meld.toml`.
    pub name: String,
    /// The files, in any order.
    pub files: Vec<RuleFile>,
}

/// A file of MELD forms.
#[derive(Clone, Debug)]
pub struct RuleFile {
    /// Its text.
    pub file: FileId,
    /// The name that the bundle keeps and verdicts give: a relative path with `/`.
    pub name: String,
}

/// YAML files, merged left to right.
#[derive(Clone, Debug, Default)]
pub struct SettingsFiles {
    /// The base files.
    pub files: Vec<FileId>,
    /// The overlays, merged after the base files.
    pub overlays: Vec<FileId>,
    /// The dotted keys that no overlay may change, and where each was locked.
    pub locked: Vec<(String, Span)>,
}

impl RuleBase {
    /// One layer of `(name, text)` files, with no settings.
    pub fn from_texts<'a>(texts: impl IntoIterator<Item = (&'a str, &'a str)>) -> RuleBase {
        let mut rule_base = RuleBase::default();
        rule_base.add_layer("", texts);
        rule_base
    }

    /// Adds a layer of `(name, text)` files after the others.
    pub fn add_layer<'a>(&mut self, name: &str, texts: impl IntoIterator<Item = (&'a str, &'a str)>) {
        let files = texts
            .into_iter()
            .map(|(name, text)| RuleFile { file: self.sources.add(name, text), name: name.to_owned() })
            .collect();
        self.layers.push(Layer { name: name.to_owned(), files });
    }
}
