//! A page of the rules in English.

use std::collections::{BTreeMap, BTreeSet};

use ddic_engine::Bundle;
use meld_author::{Glossary, Kind, Purpose, Wording};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Entry, Rulebook, rule_files};
use crate::masking::mask;
use crate::reply::Refusal;
use crate::service::Service;

const PAGE: usize = 100;

/// Which forms are wanted. Each part that is given must fit.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Selection {
    file: Option<String>,
    /// With neither this nor `rule`, the vocabulary is left out.
    kind: Option<Purpose>,
    /// `FILE:LINE`.
    rule: Option<String>,
    text: Option<String>,
    offset: usize,
}

/// A form with its English.
#[derive(Serialize)]
pub(super) struct Worded {
    rule: String,
    file: String,
    line: u32,
    layer: Option<String>,
    source: String,
    comment: String,
    #[serde(flatten)]
    wording: Wording,
}

impl Entry {
    pub(super) fn worded(&self, glossary: &Glossary, bundle: &Bundle) -> Option<Worded> {
        Some(Worded {
            rule: self.place(),
            file: self.file.clone(),
            line: self.line,
            layer: self.layer.clone(),
            source: self.source.clone(),
            comment: self.comment.clone(),
            wording: glossary.word(&self.source, bundle)?,
        })
    }

    fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

impl Rulebook {
    pub(crate) fn list(&self, selection: &Selection, service: &Service) -> Value {
        let (secrets, text) = (service.vault.masks(), selection.text.as_deref().map(str::to_lowercase));
        // A search of the unmasked text would tell what is behind a mask.
        let holds = |part: &str, text: &str| secrets.mask(part).to_lowercase().contains(text);
        let fits = |entry: &&Entry| {
            let is_default = entry.purpose != Purpose::Vocabulary || selection.rule.is_some();
            selection.kind.map_or(is_default, |kind| kind == entry.purpose)
                && selection.file.as_ref().is_none_or(|file| *file == entry.file)
                && selection.rule.as_ref().is_none_or(|rule| *rule == entry.place())
                && text.as_ref().is_none_or(|text| holds(&entry.source, text) || holds(&entry.comment, text))
        };
        let matching: Vec<&Entry> = self.entries.iter().filter(fits).collect();
        let shown = matching.iter().skip(selection.offset).take(PAGE);
        let entries: Vec<Worded> = shown.filter_map(|entry| self.word(entry)).collect();
        let next = Some(selection.offset.saturating_add(PAGE)).filter(|next| *next < matching.len());
        let files: Vec<&str> = self.policy.bundle.files().collect();
        let page = json!({
            "rules": self.policy.digest,
            "origin": self.origin,
            "draft_fault": self.draftable(service).err().map(|refusal| refusal.message),
            "files": files,
            "matching": matching.len(),
            "next": next,
            "definitions": self.definitions_for(&entries),
            "entries": entries,
        });
        mask(&page, &secrets)
    }

    fn word(&self, entry: &Entry) -> Option<Worded> {
        entry.worded(&self.glossary, &self.policy.bundle)
    }

    /// The definitions that these forms use, and those that they use in turn.
    fn definitions_for(&self, forms: &[Worded]) -> BTreeMap<String, Worded> {
        let all: BTreeMap<&str, &Entry> =
            self.entries.iter().filter_map(|entry| Some((entry.defines.as_deref()?, entry))).collect();
        let mut wanted: BTreeSet<String> = forms.iter().flat_map(|form| form.wording.uses.clone()).collect();
        let mut found = BTreeMap::new();
        while let Some(name) = wanted.pop_first() {
            if !found.contains_key(&name)
                && let Some(definition) = all.get(name.as_str()).and_then(|entry| self.word(entry))
            {
                wanted.extend(definition.wording.uses.clone());
                found.insert(name, definition);
            }
        }
        found
    }

    /// What a draft starts from: the rule files, and the names that the form offers.
    pub(crate) fn sources(&self, service: &Service) -> Result<Value, Refusal> {
        let project = self.draftable(service)?;
        let files = rule_files(project).map(|file| {
            let text = project.rule_base.sources.get(file.file).text();
            json!({ "name": file.name, "version": super::draft::version(text), "text": text })
        });
        let names = self.glossary.vocabulary().map(|vocabulary| {
            let actions = vocabulary.choices(Kind::Action).into_iter().map(|action| {
                let parameters: Vec<&str> = vocabulary.parameters(action).iter().map(|it| &*it.name).collect();
                json!({ "name": action, "parameters": parameters })
            });
            json!({ "roles": vocabulary.choices(Kind::Role), "actions": Value::from_iter(actions), "codes": vocabulary.codes })
        });
        Ok(json!({ "files": Value::from_iter(files), "names": names }))
    }
}
