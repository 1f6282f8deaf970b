//! Adding tests to the `:when` of checks, with the rest of each file left as it is.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use ddic_engine::Check;
use meld_project::Project;
use meld_syntax::{FileId, Node};

use super::{FORM, cannot};
use crate::outcome::Failure;

/// One file's change.
pub(super) struct Edit {
    pub(super) path: PathBuf,
    pub(super) before: String,
    pub(super) after: String,
    /// Each changed form, after its `FILE:LINE`.
    pub(super) forms: Vec<(String, String)>,
}

/// Where a check is written.
pub(super) struct Form {
    file: FileId,
    range: Range<usize>,
    /// The name of the action in its pattern. It is empty for `*`.
    pub(super) action: String,
    condition: Condition,
}

enum Condition {
    /// The form's last item ends here.
    Absent(usize),
    /// The last part of an `and` ends here.
    And(usize),
    Other(Range<usize>),
}

impl Form {
    pub(super) fn of(check: &Check<'_>, project: &Project) -> Result<Form, Failure> {
        let sources = &project.rule_base.sources;
        let layers =
            project.rule_base.layers.iter().filter(|layer| layer.name == check.layer().unwrap_or_default());
        let mut found = Vec::new();
        for file in layers.flat_map(|layer| &layer.files).filter(|file| file.name == check.file()) {
            let forms = meld_syntax::parse(sources, file.file).forms;
            let on_line =
                forms.iter().filter(|form| sources.get(file.file).line(form.span.start) == check.line());
            found.extend(on_line.filter_map(Form::read));
        }
        let why = || cannot(format!("`{}:{}` is not just one `{FORM}`", check.file(), check.line()));
        found.pop().filter(|_| found.is_empty()).ok_or_else(|| why().help("give each form a line of its own"))
    }

    fn read(form: &Node<'_>) -> Option<Form> {
        let (FORM, items @ [_, pattern, options @ ..]) = form.call()? else { return None };
        let test =
            options.chunks_exact(2).find(|option| option[0].name() == Some(":when")).map(|option| &option[1]);
        let condition = match test.map(|test| (test, test.call())) {
            None => Condition::Absent(items.last()?.span.range().end),
            Some((_, Some(("and", [.., last])))) => Condition::And(last.span.range().end),
            Some((test, _)) => Condition::Other(test.span.range()),
        };
        let action = pattern.list().and_then(<[_]>::first).unwrap_or(pattern).text().unwrap_or_default();
        Some(Form { file: form.span.file, range: form.span.range(), action: action.to_owned(), condition })
    }

    /// The form's text in `source`, with `tests` added.
    fn with(&self, source: &str, tests: &[String]) -> String {
        let line_end = if source.contains("\r\n") { "\r\n" } else { "\n" };
        let more: String = tests.iter().map(|test| format!("{line_end}             {test}")).collect();
        let (range, new) = match (&self.condition, tests) {
            (&Condition::Absent(at), [only]) => (at..at, format!("{line_end}  :when {only}")),
            (&Condition::Absent(at), _) => (at..at, format!("{line_end}  :when (and {})", more.trim_start())),
            (&Condition::And(at), _) => (at..at, more),
            (Condition::Other(test), _) => (test.clone(), format!("(and {}{more})", &source[test.clone()])),
        };
        [&source[self.range.start..range.start], &new, &source[range.end..self.range.end]].concat()
    }
}

pub(super) fn add_exceptions<'a>(
    project: &Project,
    exceptions: impl Iterator<Item = (Check<'a>, Vec<String>)>,
) -> Result<Vec<Edit>, Failure> {
    let mut changes = Vec::new();
    for (check, tests) in exceptions {
        changes.push((Form::of(&check, project)?, format!("{}:{}", check.file(), check.line()), tests));
    }
    // From the end, so that the places of the others hold.
    changes.sort_by_key(|(form, ..)| std::cmp::Reverse(form.range.start));
    let mut edits: BTreeMap<PathBuf, Edit> = BTreeMap::new();
    for (form, place, tests) in changes {
        let path = project.path_of(form.file).ok_or_else(|| cannot(format!("`{place}` is in no file")))?;
        let source = project.rule_base.sources.get(form.file).text();
        let edit = edits.entry(path.to_owned()).or_insert_with(|| Edit {
            path: path.to_owned(),
            before: source.to_owned(),
            after: source.to_owned(),
            forms: Vec::new(),
        });
        let text = form.with(source, &tests);
        edit.after.replace_range(form.range, &text);
        edit.forms.insert(0, (place, text));
    }
    Ok(edits.into_values().collect())
}
