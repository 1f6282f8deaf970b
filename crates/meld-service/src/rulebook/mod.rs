//! The rules in force as their owners read them, and drafts of changes. Nothing here writes a file.

mod draft;
mod listing;
mod replay;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use meld_author::{Glossary, Purpose};
use meld_compile::RuleFile;
use meld_project::{Project, Rules};
use meld_runtime::Policy;
use meld_syntax::parse_each;
use serde::Serialize;
use tokio::sync::{Mutex, OwnedMutexGuard, oneshot};
use tokio::time::timeout;

pub(crate) use draft::Draft;
pub(crate) use listing::Selection;

use crate::reply::Refusal;
use crate::service::Service;

/// The compiler's own limits on nesting are set for a stack of this size.
const STACK_BYTES: usize = 8 << 20;
/// A draft compiles and analyses all the rules again.
const MAX_DRAFTED_BYTES: usize = 4 << 20;

/// Reading and drafting have one thread each, so that however many ask, guarded calls keep the others.
#[derive(Default)]
pub(crate) struct Rulebooks {
    current: Arc<Mutex<Option<Arc<Rulebook>>>>,
    drafting: Arc<Mutex<()>>,
}

/// What the rules are read from.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Origin {
    Files,
    /// The service runs from a bundle, which keeps only its rules and checks.
    Bundle,
    /// The files no longer hold the rules in force, so these are read from their bundle too.
    ChangedFiles,
}

pub(crate) struct Rulebook {
    policy: Arc<Policy>,
    origin: Origin,
    project: Option<Project>,
    glossary: Glossary,
    /// In the order of layers, files and lines.
    entries: Vec<Entry>,
}

/// One form that bears on verdicts.
struct Entry {
    file: String,
    line: u32,
    layer: Option<String>,
    purpose: Purpose,
    source: String,
    /// The comment lines just above it.
    comment: String,
    defines: Option<String>,
}

impl Rulebooks {
    /// Runs `work` on the rules in force.
    pub(crate) async fn read<T: Send + 'static>(
        service: &Arc<Service>,
        work: impl FnOnce(&Arc<Rulebook>, &Service) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        in_turn(service, &service.rulebooks.current, |current, service| {
            let policy = service.policy();
            let is_current = |book: &Arc<Rulebook>| {
                Arc::ptr_eq(&book.policy, &policy) && book.origin != Origin::ChangedFiles
            };
            let book =
                current.take().filter(is_current).unwrap_or_else(|| Rulebook::open(policy, service).into());
            work(current.insert(book), service)
        })
        .await
    }

    /// Tries a draft against the rules in force.
    pub(crate) async fn try_draft(
        service: &Arc<Service>,
        draft: Draft,
    ) -> Result<impl Serialize + use<>, Refusal> {
        let book = Rulebooks::read(service, |book, _| Ok(book.clone())).await?;
        in_turn(service, &service.rulebooks.drafting, move |(), service| draft.try_on(&book, service)).await
    }
}

/// Runs `work` on a thread of its own. The lock is held until it ends, even if the caller has left.
async fn in_turn<Locked: Send + 'static, T: Send + 'static>(
    service: &Arc<Service>,
    lock: &Arc<Mutex<Locked>>,
    work: impl FnOnce(&mut Locked, &Service) -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let busy = |_| {
        Refusal::unavailable("the service is busy with another draft, or with reading the rules; try again")
    };
    let mut turn: OwnedMutexGuard<Locked> =
        timeout(service.options.timeout, lock.clone().lock_owned()).await.map_err(busy)?;
    let ((sender, receiver), service) = (oneshot::channel(), service.clone());
    let thread = std::thread::Builder::new().name("rules".to_owned()).stack_size(STACK_BYTES);
    thread.spawn(move || _ = sender.send(work(&mut turn, &service))).map_err(Refusal::unavailable)?;
    receiver.await.map_err(|_| Refusal::unavailable(crate::Error::Internal))?
}

impl Rulebook {
    fn open(policy: Arc<Policy>, service: &Service) -> Rulebook {
        let loaded = meld_project::load_trusted(&service.options.rules, &service.options.trust);
        let is_in_force = loaded.as_ref().is_ok_and(|rules| rules.fingerprint() == policy.fingerprint);
        match loaded {
            Ok(Rules::Sources(project)) if is_in_force => Rulebook::of_files(policy, project),
            Ok(Rules::Bundle(_)) => Rulebook::of_bundle(policy, Origin::Bundle),
            _ => Rulebook::of_bundle(policy, Origin::ChangedFiles),
        }
    }

    fn of_files(policy: Arc<Policy>, project: Project) -> Rulebook {
        let glossary = Glossary::new(&project.compile_program().1);
        let entries = entries_of(&project, &glossary);
        Rulebook { policy, origin: Origin::Files, project: Some(project), glossary, entries }
    }

    fn of_bundle(policy: Arc<Policy>, origin: Origin) -> Rulebook {
        let (bundle, glossary) = (&policy.bundle, Glossary::default());
        let mut rules = bundle.norms();
        rules.extend(bundle.checks().iter().map(|check| *check.as_norm()));
        let places: HashMap<&str, usize> = bundle.files().zip(0..).collect();
        rules.sort_by_cached_key(|rule| (places.get(rule.file()), rule.line()));
        let mut entries = Vec::new();
        for rule in rules {
            let source = rule.to_string();
            entries.extend(glossary.word(&source, bundle).map(|wording| Entry {
                file: rule.file().to_owned(),
                line: rule.line(),
                layer: rule.layer().map(str::to_owned),
                purpose: wording.purpose,
                source,
                comment: String::new(),
                defines: None,
            }));
        }
        Rulebook { policy, origin, project: None, glossary, entries }
    }

    /// The project, or why no draft can be made of it.
    fn draftable(&self, service: &Service) -> Result<&Project, Refusal> {
        let Some(project) = &self.project else {
            return Err(Refusal::conflict(match self.origin {
                Origin::Bundle => "the service runs from a bundle, which has no rule files to edit",
                _ => "the rule files are not those in force: they have a fault, or are being changed",
            }));
        };
        let texts = || project.rule_base.sources.iter().map(|(_, source)| source.text());
        if texts().map(str::len).sum::<usize>() > MAX_DRAFTED_BYTES {
            let most = MAX_DRAFTED_BYTES >> 20;
            return Err(Refusal::conflict(format!("the rules and settings are larger than {most} MiB")));
        }
        // A draft shows whole files, and its tests can tell what any setting holds.
        let secrets = service.vault.masks();
        if texts().any(|text| secrets.mask(text) != text) {
            return Err(Refusal::conflict("a file of the rules or settings holds the value of a secret"));
        }
        Ok(project)
    }
}

fn rule_files(project: &Project) -> impl Iterator<Item = &RuleFile> {
    project.rule_base.layers.iter().flat_map(|layer| &layer.files)
}

fn entries_of(project: &Project, glossary: &Glossary) -> Vec<Entry> {
    let (sources, mut entries) = (&project.rule_base.sources, Vec::new());
    for layer in &project.rule_base.layers {
        for RuleFile { file, name } in &layer.files {
            let (source, mut last_end) = (sources.get(*file), 0);
            parse_each(sources, *file, |form| {
                let gap = &source.text()[last_end..form.span.start as usize];
                let comment = comment_at_end(gap, last_end == 0);
                last_end = form.span.end as usize;
                let Some(purpose) = glossary.purpose(&form) else { return };
                let header = form.list().and_then(|items| items.get(1)?.call());
                entries.push(Entry {
                    file: name.clone(),
                    line: source.line(form.span.start),
                    layer: Some(layer.name.clone()).filter(|name| !name.is_empty()),
                    purpose,
                    source: sources.text(form.span).replace("\r\n", "\n"),
                    comment,
                    defines: header
                        .filter(|_| purpose == Purpose::Definition)
                        .map(|(name, _)| name.to_owned()),
                });
            });
        }
    }
    entries
}

/// The whole lines of comment with which the text between two forms ends.
fn comment_at_end(gap: &str, starts_file: bool) -> String {
    // Its first line ends that of the form before, and its last starts that of the next.
    let lines: Vec<&str> = gap.split('\n').skip(usize::from(!starts_file)).map(str::trim).collect();
    let whole = lines.split_last().map_or(&[][..], |(_, whole)| whole);
    let count = whole.iter().rev().take_while(|line| line.starts_with(';')).count();
    whole[whole.len() - count..].join("\n")
}

/// The real path of each rule file, and the deepest folder that holds them all and the project's own.
fn real_paths(project: &Project, service: &Service) -> Result<(PathBuf, Vec<PathBuf>), Refusal> {
    let gone = || Refusal::conflict("a rule file has been moved or removed; try again");
    let real = |file: &RuleFile| project.path_of(file.file)?.canonicalize().ok();
    let paths: Vec<PathBuf> = rule_files(project).map(real).collect::<Option<_>>().ok_or_else(gone)?;
    let folder = meld_project::project_folder(&service.options.rules).map_err(|_| gone())?;
    let holds_all = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder));
    let top = folder
        .ancestors()
        .find(holds_all)
        .ok_or_else(|| Refusal::conflict("the rule files lie on several drives"))?;
    Ok((top.to_owned(), paths))
}
