//! The text of `meld.toml`.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Duration;

use meld_syntax::{Diagnostic, FileId, Sources, Span, closest};
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use unicode_normalization::UnicodeNormalization;

use crate::lookup::Lookup;
use crate::secret::{DEFAULT_SCOPE, Origin, Secret};

/// The name of a project's file.
pub const MANIFEST_NAME: &str = "meld.toml";

/// How many layers a project may have.
pub const MAX_LAYERS: usize = 16;

const LAYER_SHAPE: &str = "write a layer as\n  [[layer]]\n  name = \"team\"\n  rules = [\"rules\"]";

const SECRET_SHAPE: &str = "write a secret as\n  [[secret]]\n  system = \"github\"\n  env = \"GITHUB_TOKEN\"";

/// A string, and where it stands.
pub(crate) type Text = (String, Span);

/// The parts of a `meld.toml` that are free of errors.
#[derive(Default)]
pub(crate) struct Manifest {
    pub(crate) layers: Vec<LayerTable>,
    pub(crate) files: Vec<Text>,
    pub(crate) overlays: Vec<Text>,
    pub(crate) locked: Vec<Text>,
    pub(crate) guard: GuardOptions,
    pub(crate) archive_folder: Option<String>,
    pub(crate) secrets: Vec<Secret>,
    pub(crate) lookups: Vec<Lookup>,
}

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// The `[guard]` table of a `meld.toml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GuardOptions {
    /// `mode = "shadow"`: everything is recorded, and nothing is blocked.
    pub shadow: bool,
    /// `approval_seconds`: how long a hold, and then its answer, lasts. A day by default.
    pub approval_lifetime: Duration,
    /// `retention_days`: how long records are kept. For ever by default.
    pub retention: Option<Duration>,
    /// `undecidable = "deny"`: what the rules cannot decide is denied, and not held.
    pub deny_undecidable: bool,
    /// `session_seconds`: after how long without a call a session is dropped. 7 days by default.
    pub session_lifetime: Duration,
}

impl Default for GuardOptions {
    fn default() -> GuardOptions {
        GuardOptions {
            shadow: false,
            approval_lifetime: DAY,
            retention: None,
            deny_undecidable: false,
            session_lifetime: DAY * 7,
        }
    }
}

pub(crate) struct LayerTable {
    pub(crate) name: Text,
    pub(crate) rules: Vec<Text>,
}

impl Manifest {
    pub(crate) fn parse(sources: &Sources, file: FileId) -> (Manifest, Vec<Diagnostic>) {
        let mut checker = Checker { sources, file, diagnostics: Vec::new() };
        let manifest = match DeTable::parse(sources.get(file).text()) {
            Ok(table) => checker.manifest(table.get_ref()),
            Err(error) => {
                checker.invalid_toml(&error);
                Manifest::default()
            }
        };
        checker.diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        (manifest, checker.diagnostics)
    }
}

pub(crate) type Value<'text> = Spanned<DeValue<'text>>;

pub(crate) struct Checker<'a> {
    sources: &'a Sources,
    file: FileId,
    diagnostics: Vec<Diagnostic>,
}

impl Checker<'_> {
    fn manifest(&mut self, table: &DeTable) -> Manifest {
        let mut manifest = Manifest::default();
        let [layers, settings, guard, secrets, lookups] =
            self.keys(table, ["layer", "settings", "guard", "secret", "lookup"], "`meld.toml`");
        match layers.map(|layers| (layers, layers.get_ref().as_array())) {
            Some((_, Some(layers))) if !layers.is_empty() => manifest.layers = self.layers(layers),
            Some((other, None)) => self.wrong_type(other, "`layer`", "a list of tables", Some(LAYER_SHAPE)),
            None if self.suggested("layer") => {}
            _ => self.error("no-layers", 0..0, "`meld.toml` lists no layer".to_owned(), Some(LAYER_SHAPE)),
        }
        if let Some(table) = self.table(settings, "settings") {
            let [files, overlays, locked] = self.keys(table, ["files", "overlays", "locked"], "`[settings]`");
            manifest.files = self.texts(files, "files");
            manifest.overlays = self.texts(overlays, "overlays");
            manifest.locked = self.texts(locked, "locked");
        }
        if let Some(table) = self.table(guard, "guard") {
            (manifest.guard, manifest.archive_folder) = self.guard(table);
        }
        match secrets.map(|secrets| (secrets, secrets.get_ref().as_array())) {
            Some((_, Some(secrets))) => manifest.secrets = self.secrets(secrets),
            Some((other, None)) => self.wrong_type(other, "`secret`", "a list of tables", Some(SECRET_SHAPE)),
            None => {}
        }
        manifest.lookups = lookups.map(|lookups| self.lookups(lookups)).unwrap_or_default();
        manifest
    }

    fn secrets(&mut self, values: &[Value]) -> Vec<Secret> {
        let (mut secrets, mut seen) = (Vec::new(), HashSet::new());
        for value in values {
            let Some(secret) = self.secret(value) else { continue };
            if !seen.insert((secret.system.clone(), secret.scope.clone())) {
                let message =
                    format!("two secrets are for `{}` with the scope `{}`", secret.system, secret.scope);
                self.error("duplicate-secret", value.span(), message, Some("give each a `scope` of its own"));
            }
            secrets.push(secret);
        }
        secrets
    }

    fn secret(&mut self, value: &Value) -> Option<Secret> {
        let Some(table) = value.get_ref().as_table() else {
            self.wrong_type(value, "a secret", "a table", Some(SECRET_SHAPE));
            return None;
        };
        let names = ["system", "scope", "env", "file"];
        let given = self.keys(table, names, "a secret");
        let fault = match given {
            [None, ..] => Some("has no `system`"),
            [_, _, None, None] => Some("has neither `env` nor `file`"),
            [_, _, Some(_), Some(_)] => Some("needs just one of `env` and `file`"),
            _ => None,
        };
        if let Some(fault) = fault {
            self.error("missing-key", value.span(), format!("this secret {fault}"), Some(SECRET_SHAPE));
        }
        let [system, scope, variable, file] =
            std::array::from_fn(|index| Some(self.text(given[index]?, &format!("`{}`", names[index]))?.0));
        Some(Secret {
            system: system?.nfc().collect(),
            scope: scope.as_deref().unwrap_or(DEFAULT_SCOPE).nfc().collect(),
            origin: variable.map(Origin::Variable).or(file.map(|path| Origin::File(path.into())))?,
        })
    }

    fn table<'a, 'text>(&mut self, value: Option<&'a Value<'text>>, key: &str) -> Option<&'a DeTable<'text>> {
        let value = value?;
        let table = value.get_ref().as_table();
        if table.is_none() {
            self.wrong_type(value, &format!("`{key}`"), "a table", Some(&format!("write `[{key}]`")));
        }
        table
    }

    /// The options, and the folder for archives.
    fn guard(&mut self, table: &DeTable) -> (GuardOptions, Option<String>) {
        let mut options = GuardOptions::default();
        let names = [
            "mode",
            "undecidable",
            "approval_seconds",
            "session_seconds",
            "retention_days",
            "archive_folder",
        ];
        let [mode, undecidable, seconds, idle_seconds, days, folder] = self.keys(table, names, "`[guard]`");
        if let Some((mode, span)) = mode.and_then(|mode| self.text(mode, "`mode`")) {
            options.shadow = mode == "shadow";
            if !options.shadow && mode != "enforce" {
                let help = Some("the modes are `enforce` and `shadow`");
                self.error("unknown-choice", span.range(), format!("unknown mode `{mode}`"), help);
            }
        }
        if let Some((choice, span)) = undecidable.and_then(|choice| self.text(choice, "`undecidable`")) {
            options.deny_undecidable = choice == "deny";
            if !options.deny_undecidable && choice != "hold" {
                let help = Some("`undecidable` is `hold` or `deny`");
                self.error("unknown-choice", span.range(), format!("unknown choice `{choice}`"), help);
            }
        }
        if let Some(seconds) = idle_seconds.and_then(|value| self.count(value, "session_seconds")) {
            options.session_lifetime = Duration::from_secs(seconds.into());
        }
        if let Some(seconds) = seconds.and_then(|value| self.count(value, "approval_seconds")) {
            options.approval_lifetime = Duration::from_secs(seconds.into());
        }
        options.retention = days.and_then(|value| self.count(value, "retention_days")).map(|days| DAY * days);
        (options, folder.and_then(|folder| self.text(folder, "`archive_folder`")).map(|(folder, _)| folder))
    }

    fn count(&mut self, value: &Value, key: &str) -> Option<u32> {
        let integer = value.get_ref().as_integer();
        let count = integer.and_then(|integer| u32::from_str_radix(integer.as_str(), integer.radix()).ok());
        if count.is_none_or(|count| count == 0) {
            self.error(
                "wrong-type",
                value.span(),
                format!("`{key}` must be a whole number from 1 to {}", u32::MAX),
                None,
            );
            return None;
        }
        count
    }

    fn layers(&mut self, values: &[Value]) -> Vec<LayerTable> {
        if let Some(extra) = values.get(MAX_LAYERS) {
            let message = format!("there are {} layers, and at most {MAX_LAYERS} are allowed", values.len());
            self.error("too-many-layers", extra.span(), message, Some("one layer can list several folders"));
        }
        let mut layers: Vec<LayerTable> = Vec::new();
        for value in values.iter().take(MAX_LAYERS) {
            let Some(layer) = self.layer(value) else { continue };
            let (name, span) = &layer.name;
            match layers.iter().find(|earlier| earlier.name.0 == *name) {
                Some(earlier) => self.diagnostics.push(
                    Diagnostic::error("duplicate-layer", *span, format!("two layers are named `{name}`"))
                        .label(earlier.name.1, "the first")
                        .label(*span, "the second")
                        .help("verdicts name their layer, so give each its own name"),
                ),
                None => layers.push(layer),
            }
        }
        layers
    }

    fn layer(&mut self, value: &Value) -> Option<LayerTable> {
        let Some(table) = value.get_ref().as_table() else {
            self.wrong_type(value, "a layer", "a table", Some(LAYER_SHAPE));
            return None;
        };
        let [name, rules] = self.keys(table, ["name", "rules"], "a layer");
        for (key, given) in [("name", name), ("rules", rules)] {
            if given.is_none() && !self.suggested(key) {
                self.error(
                    "missing-key",
                    value.span(),
                    format!("this layer has no `{key}`"),
                    Some(LAYER_SHAPE),
                );
            }
        }
        let rules = self.texts(rules, "rules");
        let (name, span) = self.text(name?, "`name`")?;
        Some(LayerTable { name: (name.nfc().collect(), span), rules })
    }

    /// The values of the `known` keys. Any other key is an error.
    pub(crate) fn keys<'a, 'text, const COUNT: usize>(
        &mut self,
        table: &'a DeTable<'text>,
        known: [&str; COUNT],
        place: &str,
    ) -> [Option<&'a Value<'text>>; COUNT] {
        let mut values = [None; COUNT];
        for (key, value) in table {
            let written: &str = key.get_ref();
            if let Some(index) = known.iter().position(|&known| known == written) {
                values[index] = Some(value);
                continue;
            }
            let span = self.span(key.span());
            let diagnostic =
                Diagnostic::error("unknown-key", span, format!("unknown key `{written}` in {place}"))
                    .label(span, "unknown key");
            let same_stem =
                || known.into_iter().find(|known| written.starts_with(&known[..known.len().min(4)]));
            self.diagnostics.push(match closest(written, known).or_else(same_stem) {
                Some(meant) => diagnostic.did_you_mean(meant),
                None => diagnostic.help(format!("the keys of {place} are `{}`", known.join("`, `"))),
            });
        }
        values
    }

    /// Whether the absence of `key` is already explained as a misspelling.
    fn suggested(&self, key: &str) -> bool {
        self.diagnostics
            .iter()
            .any(|diagnostic| diagnostic.fix.as_ref().is_some_and(|fix| fix.replacement == key))
    }

    fn texts(&mut self, value: Option<&Value>, key: &str) -> Vec<Text> {
        let Some(value) = value else { return Vec::new() };
        let Some(items) = value.get_ref().as_array() else {
            let written = self.sources.text(self.span(value.span()));
            let help = value.get_ref().is_str().then(|| format!("write `{key} = [{written}]`"));
            self.wrong_type(value, &format!("`{key}`"), "a list of strings", help.as_deref());
            return Vec::new();
        };
        let subject = format!("an item of `{key}`");
        items.iter().filter_map(|item| self.text(item, &subject)).collect()
    }

    pub(crate) fn text(&mut self, value: &Value, subject: &str) -> Option<Text> {
        match value.get_ref().as_str() {
            Some(text) if !text.trim().is_empty() => return Some((text.to_owned(), self.span(value.span()))),
            Some(_) => self.error("empty-value", value.span(), format!("{subject} is empty"), None),
            None => self.wrong_type(value, subject, "a string", None),
        }
        None
    }

    fn invalid_toml(&mut self, error: &toml::de::Error) {
        let span = self.span(error.span().unwrap_or(0..0));
        let written = self.sources.text(span);
        let before = self.sources.text(Span { start: 0, end: span.start, ..span });
        let message = format!("this is not valid TOML: {}", error.message().replace('\n', "; "));
        let mut diagnostic = Diagnostic::error("invalid-toml", span, message);
        // The library reads a bare word as a misspelt `true`, `false`, `nan` or `inf`.
        if written.starts_with(char::is_alphabetic) && before.trim_end_matches(' ').ends_with('=') {
            diagnostic = diagnostic.help(format!("text needs quotes: `\"{written}\"`"));
        }
        self.diagnostics.push(diagnostic);
    }

    pub(crate) fn wrong_type(&mut self, value: &Value, subject: &str, expected: &str, help: Option<&str>) {
        let found = match value.get_ref() {
            DeValue::String(_) => "a string",
            DeValue::Integer(_) | DeValue::Float(_) => "a number",
            DeValue::Boolean(_) => "a boolean",
            DeValue::Datetime(_) => "a date",
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
        };
        self.error("wrong-type", value.span(), format!("{subject} must be {expected}, not {found}"), help);
    }

    pub(crate) fn error(
        &mut self,
        code: &'static str,
        range: Range<usize>,
        message: String,
        help: Option<&str>,
    ) {
        let mut diagnostic = Diagnostic::error(code, self.span(range), message);
        diagnostic.help = help.map(str::to_owned);
        self.diagnostics.push(diagnostic);
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.file, range.start, range.end)
    }
}
