//! The rule file and its lock file, on disk.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use meld_compile::{Layer, RuleBase, RuleFile};
use meld_project::{Project, Rules, load_with, nearest_manifest, write_atomically};
use meld_syntax::{Diagnostic, FileId, MAX_FILE_BYTES, Sources};

use crate::error::Error;
use crate::existing::Existing;
use crate::import::{Report, plan};
use crate::lock::Lock;
use crate::tool::Tools;

/// An import that is worked out, and not yet written.
pub struct Import {
    /// One for each tool.
    pub reports: Vec<Report>,
    /// Whether the rule file did not exist.
    pub is_first: bool,
    /// The `meld.toml` above the rule file, if none of its layers has that file.
    pub unaware_manifest: Option<PathBuf>,
    /// The files whose text changes. The rules come first: after a crash, the old lock leads to the same holds again.
    edits: Vec<(PathBuf, String)>,
}

impl Import {
    /// Works out what `tools` add to the rule file at `path`.
    pub fn new(tools: &Tools, path: &Path) -> Result<Import, Error> {
        let lock_path = path.with_extension("lock.json");
        let old = read_if_there(path)?;
        let earlier = match (&old, read_if_there(&lock_path)) {
            (None, _) => None,
            (Some(_), lock) => Some(match lock? {
                Some(text) => Lock::read(text.trim_start_matches('\u{feff}'))
                    .map_err(|fault| Error::Lock(lock_path.clone(), fault))?,
                None => Lock::default(),
            }),
        };
        if let Some(Lock { tools: known, .. }) = &earlier
            && !known.is_empty()
            && !known.keys().any(|name| tools.has(name))
        {
            return Err(Error::OtherTools(path.to_owned()));
        }
        // A file that had rules and is now empty is an error to a project.
        let old_text = old.as_deref().unwrap_or(";\n");
        let (before, own) = rules_with(path, old_text)?;
        let addition = plan(tools, existing(&before, own)?, earlier.as_ref());

        let mut edits = Vec::new();
        if !addition.text.is_empty() {
            let text = appended(old.as_deref().unwrap_or_default(), &addition.text)?;
            refuse_new_errors(&before, &rules_with(path, &text)?.0)?;
            edits.push((path.to_owned(), text));
        }
        let lock = addition.lock.text();
        if earlier.is_none_or(|earlier| earlier.text() != lock) {
            edits.push((lock_path, lock));
        }
        let unaware_manifest = nearest_manifest(path).filter(|_| before.manifest.is_none());
        Ok(Import { reports: addition.reports, is_first: old.is_none(), unaware_manifest, edits })
    }

    /// The files that [`Import::write`] changes.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.edits.iter().map(|(path, _)| path.as_path())
    }

    /// Replaces each file in one step, and makes their folder if need be.
    pub fn write(&self) -> Result<(), Error> {
        self.edits.iter().try_for_each(|(path, text)| {
            let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
            let written = folder.and_then(|()| write_atomically(path, text.as_bytes()));
            written.map_err(|error| Error::File("write", path.clone(), error))
        })
    }
}

/// The file's text, with its byte order mark if it has one.
fn read_if_there(path: &Path) -> Result<Option<String>, Error> {
    let mut bytes = Vec::new();
    match std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
    {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        result => result.map_err(|error| Error::File("read", path.to_owned(), error))?,
    };
    let checked = Sources::default().add_bytes("", bytes.clone());
    checked.map_err(|fault| Error::Rules(format!("cannot read `{}`: {}", path.display(), fault.message)))?;
    Ok(String::from_utf8(bytes).ok())
}

/// The project that the file belongs to, or else the file alone, as they are with `text` in it.
fn rules_with(path: &Path, text: &str) -> Result<(Project, FileId), Error> {
    if let Some(manifest) = nearest_manifest(path) {
        let rules =
            load_with(&[manifest], [(path, text)]).map_err(|error| Error::Rules(error.to_string()))?;
        if let Rules::Sources(project) = rules
            && let Some(file) = project.file_of(path)
        {
            return Ok((project, file));
        }
    }
    let (mut base, name) = (RuleBase::default(), path.display().to_string());
    let file = base.sources.add(name.clone(), text);
    base.layers.push(Layer { name: String::new(), files: vec![RuleFile { file, name }] });
    Ok((Project::from(base), file))
}

fn existing(project: &Project, own: FileId) -> Result<Existing, Error> {
    let (sources, mut existing) = (&project.rule_base.sources, Existing::default());
    for rule_file in project.rule_base.layers.iter().flat_map(|layer| &layer.files) {
        if let Some(error) = existing.read(sources, rule_file.file, rule_file.file == own) {
            return Err(Error::Rules(format!(
                "the rules have a syntax error: {}",
                described(&error, sources)
            )));
        }
    }
    Ok(existing)
}

/// `old` byte for byte, and then `addition` in the standard layout and with the same line ends.
fn appended(old: &str, addition: &str) -> Result<String, Error> {
    let mut sources = Sources::default();
    let file = sources.add("", addition);
    let addition = meld_syntax::format(&sources, file)
        .map_err(|_| Error::Rules("internal fault: the new rules cannot be read back".to_owned()))?;
    let gap = match old.chars().next_back() {
        None => "",
        Some('\n') => "\n",
        Some(_) => "\n\n",
    };
    let has_crlf = old.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
    Ok(old.to_owned() + &format!("{gap}{addition}").replace('\n', if has_crlf { "\r\n" } else { "\n" }))
}

/// A file alone may have errors already, as when it uses a definition from a file beside it.
fn refuse_new_errors(before: &Project, after: &Project) -> Result<(), Error> {
    let errors = |project: &Project| project.compile().diagnostics.into_iter().filter(Diagnostic::is_error);
    let known: Vec<String> = errors(before).map(|error| error.message).collect();
    match errors(after).find(|error| !known.contains(&error.message)) {
        Some(error) => Err(Error::Rules(format!(
            "with these tools, the rules would not compile: {}",
            described(&error, &after.rule_base.sources)
        ))),
        None => Ok(()),
    }
}

fn described(error: &Diagnostic, sources: &Sources) -> String {
    let report = error.report(sources);
    format!("{}:{}: {}", report.file, report.line, report.message)
}
