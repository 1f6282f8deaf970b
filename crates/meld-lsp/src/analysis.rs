//! One rule base, compiled and checked.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use meld_author::Vocabulary;
use meld_compile::RuleBase;
use meld_compile::settings::Settings;
use meld_project::Project;
use meld_syntax::{Diagnostic, FileId, Sources, Span};
use serde_json::{Value, json};

use crate::document::Documents;
use crate::index::Index;
use crate::position::{Encoding, Lines, Position, Range};
use crate::uri::{path_of, uri_of};

pub(crate) struct Analysis {
    pub(crate) project: Project,
    /// What `meldc check` reports, then the `expect` forms that fail.
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) settings: Settings,
    /// For each definition without a fault, whether it is a test.
    pub(crate) is_test: HashMap<String, bool>,
    files: BTreeMap<FileId, File>,
    encoding: Encoding,
    index: OnceCell<Index>,
}

struct File {
    uri: String,
    follows_mark: bool,
    lines: OnceCell<Lines>,
}

impl Analysis {
    /// `first_uri` names the first file, which then needs no path.
    pub(crate) fn new(
        project: Project,
        mut first_uri: Option<&str>,
        documents: &Documents,
        encoding: Encoding,
    ) -> Analysis {
        let (compiled, program) = project.compile_program();
        let mut diagnostics = compiled.diagnostics.clone();
        if let Some(bundle) = &compiled.bundle {
            let findings = meld_analyze::Rules::new(&project.rule_base, &program, bundle).findings();
            diagnostics.extend(findings.into_iter().map(|finding| finding.diagnostic));
            let failures = compiled.expectations.iter().filter_map(|expectation| expectation.failure(bundle));
            diagnostics.extend(failures.take(meld_compile::MAX_DIAGNOSTICS));
        }
        let vocabulary = Vocabulary::new(&program);
        let definitions = program.definitions.iter();
        let is_test =
            definitions.map(|named| (named.name.clone(), named.body.is_test(&program.definitions))).collect();

        // An open file keeps the editor's own spelling of its URI.
        let open: HashMap<FileId, &str> = documents
            .iter()
            .filter_map(|(uri, document)| Some((project.file_of(document.path.as_deref()?)?, uri.as_str())))
            .collect();
        let file = |(file, _)| {
            let uri = match first_uri.take().or(open.get(&file).copied()) {
                Some(uri) => uri.to_owned(),
                None => uri_of(&tidied(project.path_of(file).unwrap_or(Path::new("")))),
            };
            let follows_mark = documents.get(&uri).is_some_and(|open| open.text.starts_with('\u{feff}'));
            (file, File { uri, follows_mark, lines: OnceCell::new() })
        };
        let files = project.rule_base.sources.iter().map(file).collect();
        let settings = compiled.settings;
        Analysis {
            project,
            diagnostics,
            vocabulary,
            settings,
            is_test,
            files,
            encoding,
            index: OnceCell::new(),
        }
    }

    pub(crate) fn rule_base(&self) -> &RuleBase {
        &self.project.rule_base
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.project.rule_base.sources
    }

    /// Made on first use, as diagnostics do not need it.
    pub(crate) fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(self.rule_base()))
    }

    pub(crate) fn file(&self, uri: &str) -> Option<FileId> {
        let spelt_alike = self.files.iter().find(|(_, file)| file.uri == uri).map(|(&file, _)| file);
        spelt_alike.or_else(|| self.project.file_of(&path_of(uri)?))
    }

    /// The layer of a file of rules. Other files have none.
    pub(crate) fn layer(&self, file: FileId) -> Option<usize> {
        self.rule_base().layers.iter().position(|layer| layer.files.iter().any(|rules| rules.file == file))
    }

    pub(crate) fn holds(&self, uri: &str, as_rules: bool) -> bool {
        self.file(uri).is_some_and(|file| !as_rules || self.layer(file).is_some())
    }

    pub(crate) fn uri(&self, file: FileId) -> &str {
        &self.files[&file].uri
    }

    pub(crate) fn range(&self, span: Span) -> Range {
        let (lines, text) = self.lines(span.file);
        lines.range(text, span.range())
    }

    pub(crate) fn offset(&self, file: FileId, position: Position) -> usize {
        let (lines, text) = self.lines(file);
        lines.offset(text, position)
    }

    pub(crate) fn location(&self, span: Span) -> Value {
        json!({ "uri": self.uri(span.file), "range": self.range(span) })
    }

    /// The protocol's `WorkspaceEdit` for some replacements.
    pub(crate) fn edit<'a>(&self, replacements: impl IntoIterator<Item = (Span, &'a str)>) -> Value {
        let mut changes: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
        for (span, text) in replacements {
            let edit = json!({ "range": self.range(span), "newText": text });
            changes.entry(self.uri(span.file)).or_default().push(edit);
        }
        json!({ "changes": changes })
    }

    /// `ward.meld:5`, for a person.
    pub(crate) fn place(&self, span: Span) -> String {
        let source = self.sources().get(span.file);
        let name = Path::new(source.path()).file_name().unwrap_or_default();
        format!("{}:{}", name.display(), source.line(span.start))
    }

    fn lines(&self, file: FileId) -> (&Lines, &str) {
        let (File { lines, follows_mark, .. }, text) = (&self.files[&file], self.sources().get(file).text());
        (lines.get_or_init(|| Lines::new(text, self.encoding, *follows_mark)), text)
    }
}

/// Editors take `a/../b` and `b` for two files. Links stay where they can, as the editor sees them.
fn tidied(path: &Path) -> PathBuf {
    let real = path.iter().any(|part| part == "..").then(|| path.canonicalize().ok()).flatten();
    real.unwrap_or_else(|| path.components().collect())
}
