//! `meldc settings`.

use std::path::Path;

use clap::Args;
use ddic_engine::{Entry, Value, normalize, printable};
use meld_compile::settings::{self, Setting};
use meld_json::Json;
use meld_project::Project;
use meld_syntax::{Sources, closest};
use serde::{Serialize, Serializer};

use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print, print_diagnostics_aside, print_json, tally};
use crate::rules::RulesOption;
use meld_project::Rules;

const EXAMPLES: &str = "\
Examples:
  meldc settings
  meldc settings limits.max_files_per_commit
  meldc settings limits -r project/meld.toml --format json

Exit status: 0, or 2 if the key is not set or the settings have errors.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Settings {
    /// Show only this dotted key, and the keys under it
    key: Option<String>,
    #[command(flatten)]
    rules: RulesOption,
    #[command(flatten)]
    output: FormatOption,
}

#[derive(Serialize)]
struct Row {
    key: String,
    #[serde(flatten)]
    placed: Placed,
    /// The items of a list that several files add to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<Placed>,
}

/// A value and where it was set, which a bundle does not keep.
#[derive(Serialize)]
struct Placed {
    #[serde(serialize_with = "as_json")]
    value: Value<'static>,
    file: Option<String>,
    line: Option<u32>,
}

fn as_json<S: Serializer>(value: &Value<'_>, output: S) -> Result<S::Ok, S::Error> {
    Json(value).serialize(output)
}

impl Settings {
    pub(crate) fn run(self) -> Outcome {
        let mut rows: Vec<Row> = match self.rules.load()? {
            Rules::Bundle(bundle) => bundled_rows("", bundle.settings()),
            Rules::Sources(project) => merged_rows(&project, self.output.format)?,
        };
        if let Some(key) = self.key.as_deref().map(normalize) {
            let is_asked = |row: &Row| {
                row.key.strip_prefix(&*key).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            if !rows.iter().any(is_asked) {
                return Err(not_set(&key, &rows));
            }
            rows.retain(is_asked);
        }
        match self.output.format {
            Format::Text => print(&rows.iter().map(Row::describe).collect::<String>())?,
            Format::Json => print_json(&rows)?,
        }
        Ok(Status::Yes)
    }
}

fn not_set(key: &str, rows: &[Row]) -> Failure {
    let maps = rows.iter().flat_map(|row| row.key.match_indices('.').map(|(end, _)| &row.key[..end]));
    let help = match closest(key, rows.iter().map(|row| row.key.as_str()).chain(maps)) {
        Some(known) => format!("did you mean `{known}`?"),
        None if Path::new(key).exists() => format!("to read the rules there, write `-r {key}`"),
        None => "`meldc settings` lists every key".to_owned(),
    };
    Failure::new(format!("there is no setting `{key}`")).help(help)
}

/// The rules are not compiled: an author who is mending them needs to see the settings most of all.
fn merged_rows(project: &Project, format: Format) -> Result<Vec<Row>, Failure> {
    let sources = &project.rule_base.sources;
    let mut diagnostics = project.diagnostics.clone();
    let merged = settings::Settings::merge(sources, &project.rule_base.settings, &mut diagnostics);
    print_diagnostics_aside(format, sources, &diagnostics);
    if diagnostics.iter().any(|diagnostic| diagnostic.is_error()) {
        return Err(Failure::new(format!("the settings cannot be merged: {}", tally(&diagnostics))));
    }
    let row = |(key, setting): (String, &Setting)| {
        let is_from_elsewhere = |item: &Setting| item.span().file != setting.span().file;
        let items = setting.items().filter(|items| items.iter().any(is_from_elsewhere)).unwrap_or_default();
        let items = items.iter().map(|item| Placed::of(item, sources)).collect();
        Row { key, placed: Placed::of(setting, sources), items }
    };
    Ok(merged.leaves().into_iter().map(row).collect())
}

/// The same keys as [`settings::Settings::leaves`] gives for the sources.
fn bundled_rows(prefix: &str, entries: &[Entry<'static>]) -> Vec<Row> {
    let rows = entries.iter().flat_map(|(name, value)| {
        let quote = if name.contains('.') { "\"" } else { "" };
        let key = format!("{prefix}{quote}{name}{quote}");
        match value {
            Value::Map(inner) if !inner.is_empty() => bundled_rows(&format!("{key}."), inner),
            _ => {
                let placed = Placed { value: value.clone(), file: None, line: None };
                vec![Row { key, placed, items: Vec::new() }]
            }
        }
    });
    rows.collect()
}

impl Row {
    fn describe(&self) -> String {
        let items = self.items.iter().map(|item| format!("  {}", item.describe()));
        let lines = std::iter::once(format!("{} = {}", self.key, self.placed.describe())).chain(items);
        lines.map(|line| format!("{}\n", printable(&line))).collect()
    }
}

impl Placed {
    fn of(setting: &Setting, sources: &Sources) -> Placed {
        let source = sources.get(setting.span().file);
        let (file, line) = (source.path().to_owned(), source.line(setting.span().start));
        Placed { value: setting.to_value(), file: Some(file), line: Some(line) }
    }

    fn describe(&self) -> String {
        match self.file.as_ref().zip(self.line) {
            Some((file, line)) => format!("{}  ; {file}:{line}", self.value),
            None => self.value.to_string(),
        }
    }
}
