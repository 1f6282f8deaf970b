//! Rules that are read again for each call, so that an edit takes effect at once.

use std::time::Duration;

use ddic_engine::Bundle;
use meld_guard::Guard;
use meld_project::{GuardOptions, Project};

use crate::outcome::Failure;
use crate::rules::{Loaded, RulesOption};

pub(crate) struct LiveRules {
    option: RulesOption,
    /// The last bundle, and the texts that it was compiled from.
    last: Option<(Bundle, Option<Project>)>,
}

impl LiveRules {
    pub(crate) fn new(option: RulesOption) -> LiveRules {
        LiveRules { option, last: None }
    }

    /// The rules as they are now, with `guard` set to their mode. Old rules never stand in for broken ones.
    pub(crate) fn current(&mut self, guard: &mut Guard) -> Result<&Bundle, Failure> {
        let last = self.last.take();
        let (bundle, project) = self.last.insert(match (self.option.load()?, last) {
            (Loaded::Bundle(bundle), _) => (bundle, None),
            (Loaded::Sources(project), Some((bundle, Some(old)))) if texts(&project).eq(texts(&old)) => {
                (bundle, Some(project))
            }
            (Loaded::Sources(project), _) => (compile(&project)?, Some(project)),
        });
        configure(guard, project.as_ref().map(|project| project.guard).unwrap_or_default());
        Ok(bundle)
    }
}

pub(crate) fn configure(guard: &mut Guard, options: GuardOptions) {
    guard.set_shadow(options.shadow);
    guard.set_approval_lifetime(Duration::from_secs(options.approval_seconds.into()));
}

/// All that a bundle is made from. A fault in reading counts, since it may leave no other trace.
pub(crate) fn texts(project: &Project) -> impl Iterator<Item = &str> {
    let sources = project.rule_base.sources.iter().flat_map(|(_, source)| [source.path(), source.text()]);
    let layers = project.rule_base.layers.iter().flat_map(|layer| {
        [layer.name.as_str()].into_iter().chain(layer.files.iter().map(|file| file.name.as_str()))
    });
    sources.chain(layers).chain(project.diagnostics.iter().map(|diagnostic| diagnostic.code))
}

/// The failure names the first error on one line, for a reader who is not at a terminal.
pub(crate) fn compile(project: &Project) -> Result<Bundle, Failure> {
    let compiled = project.compile();
    compiled.bundle.ok_or_else(|| {
        let errors = compiled.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).take(1);
        let reports = errors.map(|error| error.report(&project.rule_base.sources));
        let first =
            reports.map(|error| format!("{}:{}:{}: {}", error.file, error.line, error.column, error.message));
        Failure::new(format!("the rules do not compile: {}", first.collect::<String>()))
            .help("run `meldc check`")
    })
}
