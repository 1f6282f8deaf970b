//! Trying a change of the rule files in memory.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

use ddic_engine::Bundle;
use meld_author::{Form, Glossary, Names};
use meld_compile::Expectation;
use meld_project::Project;
use meld_syntax::{Diagnostic, FileId, Sources, parse_each};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::listing::Worded;
use super::replay::{Replay, replay};
use super::{Entry, MAX_DRAFTED_BYTES, Rulebook, entries_of, real_paths, rule_files};
use crate::reply::Refusal;
use crate::service::Service;

/// Each list in a report has at most so many items.
pub(super) const MAX_LISTED: usize = 50;
/// Permissions and prohibitions meet in pairs, so thousands of new ones could keep a draft busy for hours.
const MAX_NEW_FORMS: usize = 500;
/// For the tests, and again for the recorded calls.
pub(super) const TIME_ALLOWED: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Draft {
    #[serde(default)]
    files: Vec<EditedFile>,
    add: Option<Addition>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EditedFile {
    /// As verdicts give it. It is only ever compared, and never opened.
    name: String,
    /// Of the text that was edited.
    version: String,
    text: String,
}

/// A filled form, whose rule goes at the end of a file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Addition {
    file: String,
    form: Box<RawValue>,
    #[serde(default)]
    new_names: bool,
}

#[derive(Default, Serialize)]
pub(super) struct Report {
    /// The digest of the rules in force, with which the draft was compared.
    rules: String,
    /// What the form has added to its file.
    appended: Option<String>,
    compiles: bool,
    diagnostics: Listed<meld_syntax::Report>,
    added: Listed<Worded>,
    removed: Listed<Worded>,
    tests: Option<Tests>,
    replay: Option<Replay>,
    /// None is made of a draft that does not compile, or changes nothing.
    patch: Option<String>,
    /// The name of the folder in which to apply it.
    folder: String,
}

#[derive(Serialize)]
pub(super) struct Listed<T> {
    count: usize,
    first: Vec<T>,
}

impl<T> Default for Listed<T> {
    fn default() -> Listed<T> {
        Listed { count: 0, first: Vec::new() }
    }
}

impl<T> Listed<T> {
    pub(super) fn push(&mut self, make: impl FnOnce() -> Option<T>) {
        self.count += 1;
        if self.first.len() < MAX_LISTED {
            self.first.extend(make());
        }
    }
}

#[derive(Default, Serialize)]
struct Tests {
    passed: usize,
    failed: Listed<meld_syntax::Report>,
    /// For lack of time.
    not_run: usize,
}

pub(super) fn version(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

impl Draft {
    pub(super) fn try_on(self, book: &Rulebook, service: &Service) -> Result<Report, Refusal> {
        let old = book.draftable(service)?;
        let mut texts = edited_texts(old, self.files)?;
        limit_growth(old, &texts)?;
        let appended = self.add.map(|addition| addition.append(old, &mut texts)).transpose()?;
        let (folder, patch) = patch(old, &texts, service)?;
        let mut report = Report { rules: book.policy.digest.clone(), appended, folder, ..Report::default() };

        let new = with_texts(old, &texts);
        let (sources, (compiled, program)) = (&new.rule_base.sources, new.compile_program());
        let mut diagnostics = compiled.diagnostics;
        if let Some(bundle) = &compiled.bundle {
            let findings = meld_analyze::Rules::new(&new.rule_base, &program, bundle).findings();
            diagnostics.extend(findings.into_iter().map(|finding| finding.diagnostic));

            let glossary = Glossary::new(&program);
            let entries = entries_of(&new, &glossary);
            report.added = only_in(&entries, &book.entries, &glossary, bundle);
            report.removed = only_in(&book.entries, &entries, &book.glossary, &book.policy.bundle);
            report.tests = Some(run_tests(&compiled.expectations, bundle, sources));
            report.replay = Some(replay(&book.policy.bundle, bundle, service));
            (report.compiles, report.patch) = (true, Some(patch).filter(|patch| !patch.is_empty()));
        }
        diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
        for diagnostic in diagnostics {
            report.diagnostics.push(|| Some(for_a_draft(diagnostic).report(sources)));
        }
        Ok(report)
    }
}

impl Addition {
    /// The form may use the names that the draft's text has brought in.
    fn append(self, old: &Project, texts: &mut BTreeMap<FileId, String>) -> Result<String, Refusal> {
        let file = file_named(old, &self.file)?;
        let so_far = with_texts(old, texts);
        let vocabulary = meld_author::Vocabulary::new(&so_far.compile_program().1);
        let names = if self.new_names { Names::Any } else { Names::Known };
        let form = Form::read(self.form.get().as_bytes(), &vocabulary, names).map_err(|error| {
            Refusal::invalid(
                error.help.as_ref().map_or_else(|| error.to_string(), |help| format!("{error}; {help}")),
            )
        })?;
        let text = so_far.rule_base.sources.get(file).text();
        let appendix = form.appendix(text);
        texts.insert(file, format!("{text}{appendix}"));
        Ok(appendix)
    }
}

fn file_named(project: &Project, name: &str) -> Result<FileId, Refusal> {
    let found = rule_files(project).find(|file| file.name == name).map(|file| file.file);
    found.ok_or_else(|| Refusal::invalid(format!("`{name:.200}` is not one of the rule files")))
}

fn edited_texts(project: &Project, files: Vec<EditedFile>) -> Result<BTreeMap<FileId, String>, Refusal> {
    let mut texts = BTreeMap::new();
    for EditedFile { name, version: edited, text } in files {
        let file = file_named(project, &name)?;
        let saved = project.rule_base.sources.get(file).text();
        if edited != version(saved) {
            return Err(changed_meanwhile(&name));
        }
        // The service would take that for a save that was cut short, and keep the old rules.
        if text.trim().is_empty() && !saved.trim().is_empty() {
            return Err(Refusal::invalid(format!("`{name}` cannot be left empty; leave a comment in it")));
        }
        if texts.insert(file, text).is_some() {
            return Err(Refusal::invalid(format!("`{name}` is given twice")));
        }
    }
    Ok(texts)
}

fn limit_growth(project: &Project, texts: &BTreeMap<FileId, String>) -> Result<(), Refusal> {
    let (mut before, mut after, mut edited) = (0, 0, Sources::default());
    for (&file, text) in texts {
        parse_each(&project.rule_base.sources, file, |_| before += 1);
        let file = edited.add("", text);
        parse_each(&edited, file, |_| after += 1);
    }
    if after > before + MAX_NEW_FORMS {
        return Err(Refusal::invalid(format!(
            "a draft can add at most {MAX_NEW_FORMS} rules and other forms"
        )));
    }
    Ok(())
}

fn changed_meanwhile(name: &str) -> Refusal {
    Refusal::conflict(format!(
        "`{name}` has been changed since this draft was begun; copy your edit, and start anew"
    ))
}

/// The project with these texts in place of its own. A rule file goes by the name that verdicts give it, and any
/// other by the end of its path, so that no diagnostic shows the server's folders.
fn with_texts(project: &Project, texts: &BTreeMap<FileId, String>) -> Project {
    let names: HashMap<FileId, &str> = rule_files(project).map(|file| (file.file, &*file.name)).collect();
    let mut sources = Sources::default();
    for (file, source) in project.rule_base.sources.iter() {
        let end = Path::new(source.path()).file_name().unwrap_or_default().to_string_lossy();
        sources.add(
            names.get(&file).copied().unwrap_or(&end),
            texts.get(&file).map_or(source.text(), String::as_str),
        );
    }
    let mut project = project.clone();
    project.rule_base.sources = sources;
    project
}

/// The name of the folder in which it applies, and the patch.
fn patch(
    project: &Project,
    texts: &BTreeMap<FileId, String>,
    service: &Service,
) -> Result<(String, String), Refusal> {
    let ((folder, paths), mut patch) = (real_paths(project, service)?, String::new());
    for (file, path) in rule_files(project).zip(&paths) {
        let Some(edited) = texts.get(&file.file) else { continue };
        // The compiler's copy lacks the byte order mark.
        let known = project.rule_base.sources.get(file.file).text();
        let saved = read_again(path).filter(|saved| saved.strip_prefix('\u{feff}').unwrap_or(saved) == known);
        let saved = saved.ok_or_else(|| changed_meanwhile(&file.name))?;
        let parts = path.strip_prefix(&folder).unwrap_or(path).iter().map(|part| part.as_encoded_bytes());
        patch += &meld_author::patch(&parts.collect::<Vec<_>>().join(&b'/'), &saved, edited);
    }
    Ok((folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy().into_owned(), patch))
}

fn read_again(path: &Path) -> Option<String> {
    let mut text = String::new();
    // Opening a pipe would wait for its writer.
    let file = path.is_file().then(|| File::open(path).ok())??;
    file.take(2 * MAX_DRAFTED_BYTES as u64).read_to_string(&mut text).ok().map(|_| text)
}

/// The forms of `entries` that `others` lacks in the same file, as often as it lacks them.
fn only_in(entries: &[Entry], others: &[Entry], glossary: &Glossary, bundle: &Bundle) -> Listed<Worded> {
    let mut counts: HashMap<(&str, &str), usize> = HashMap::new();
    others.iter().for_each(|entry| *counts.entry((&entry.file, &entry.source)).or_default() += 1);
    let mut found = Listed::default();
    for entry in entries {
        match counts.get_mut(&(&*entry.file, &*entry.source)) {
            Some(count @ 1..) => *count -= 1,
            _ => found.push(|| entry.worded(glossary, bundle)),
        }
    }
    found
}

fn run_tests(expectations: &[Expectation], bundle: &Bundle, sources: &Sources) -> Tests {
    let (mut tests, start) = (Tests::default(), Instant::now());
    for expectation in expectations {
        if start.elapsed() > TIME_ALLOWED {
            tests.not_run += 1;
        } else if let Some(failure) = expectation.failure(bundle) {
            tests.failed.push(|| Some(failure.report(sources)));
        } else {
            tests.passed += 1;
        }
    }
    tests
}

/// The compiler takes a style profile that it was not given for one that does not exist.
fn for_a_draft(diagnostic: Diagnostic) -> Diagnostic {
    if diagnostic.code == "missing-profile" {
        diagnostic.help("a draft knows only the profiles that this file names in the rules in force")
    } else {
        diagnostic
    }
}
