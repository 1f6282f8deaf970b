//! The compiler's stages, in order: settings, forms, hierarchy, bundle.

use ddic_engine::write::{Catalog, Draft, Hierarchy, MAX_LAYERS, Norm, Target};
use ddic_engine::{Bundle, BundleError, Value};
use meld_syntax::{Diagnostic, Span};

use crate::glob::add_canonical_globs;
use crate::problems::Problems;
use crate::program::Program;
use crate::settings::Settings;
use crate::{Expectation, RuleBase, hierarchy, read};

/// What the compiler makes of a rule base.
#[derive(Debug)]
#[non_exhaustive]
#[must_use]
pub struct Compiled {
    /// The rules, ready to decide or to store. Any error means that there is none.
    pub bundle: Option<Bundle>,
    /// Errors and warnings, in the order of files and lines.
    pub diagnostics: Vec<Diagnostic>,
    /// The `expect` forms, those in scenarios too, which no bundle holds.
    pub expectations: Vec<Expectation>,
    /// The merged settings, with the place that each came from.
    pub settings: Settings,
}

/// Checks a rule base, and compiles it if it has no errors.
///
/// ```
/// use ddic_engine::Request;
/// use meld_compile::{RuleBase, compile};
///
/// let rules = RuleBase::from_texts([("ward.meld", "(isa ada nurse) (permittedToDo nurse readChart)")]);
/// let bundle = compile(&rules).bundle.expect("the rules have no errors");
/// assert!(bundle.decide(&Request::new("ada", "readChart")).is_permitted());
/// ```
pub fn compile(rule_base: &RuleBase) -> Compiled {
    compile_program(rule_base).0
}

/// Like [`compile`], and also gives what was read. After an error, that lacks the faulty forms.
#[doc(hidden)]
pub fn compile_program(rule_base: &RuleBase) -> (Compiled, Program<'_>) {
    let mut problems = Problems::default();
    let mut settings_diagnostics = Vec::new();
    let settings = Settings::merge(&rule_base.sources, &rule_base.settings, &mut settings_diagnostics);
    problems.extend(settings_diagnostics);
    let (mut program, expectations) = read::read(rule_base, &settings, &mut problems);

    add_canonical_globs(&mut program);

    // A fault of the whole rule base is shown at the start of its first file.
    let start = rule_base.sources.iter().next().map(|(file, _)| Span::new(file, 0, 0));
    let too_large = |message: String| start.map(|start| Diagnostic::error("too-large", start, message));
    let mut bundle = None;
    if rule_base.layers.len() > MAX_LAYERS {
        problems.extend(too_large(format!("there are over {MAX_LAYERS} layers")));
    } else if let Some((hierarchy, catalog)) = hierarchy::resolve(rule_base, &mut program, &mut problems)
        && !problems.has_errors()
    {
        match lower(&program, &hierarchy, catalog, &settings) {
            Ok((written, order)) => (bundle, program.bundle_order) = (Some(written), order),
            Err(error) => problems.extend(too_large(format!("no bundle can be written: {error}"))),
        }
    }
    (Compiled { bundle, diagnostics: problems.finish(), expectations, settings }, program)
}

fn lower(
    program: &Program<'_>,
    hierarchy: &Hierarchy,
    catalog: Catalog,
    settings: &Settings,
) -> Result<(Bundle, Vec<u32>), BundleError> {
    let catalog = Catalog {
        kind_count: hierarchy.kinds.len() as u32,
        files: program.files.clone(),
        codes: program.codes.clone(),
        numbers: program.numbers.iter().copied().collect(),
        matchers: program.matchers.clone(),
        canonical_globs: program.canonical_globs.clone(),
        constants: program.constants.clone(),
        conditions: program.conditions.iter().cloned().collect(),
        definitions: program.definitions.clone(),
        queries: program.queries.iter().cloned().collect(),
        constraints: program.constraints.clone(),
        checks: program.checks.iter().map(|check| check.entry.clone()).collect(),
        settings: if let Value::Map(entries) = settings.to_value() { entries } else { Vec::new() },
        ..catalog
    };
    let names: Vec<&str> = program.names.iter().map(AsRef::as_ref).collect();
    let lists: Vec<&[_]> = program.lists.iter().map(AsRef::as_ref).collect();
    let norms: Vec<Norm<'_>> = program
        .norms
        .iter()
        .map(|norm| Norm {
            target: &norm.target,
            modality: norm.modality,
            is_axiom: norm.is_axiom,
            code: norm.code,
        })
        .collect();
    let checks: Vec<&Target> = program.checks.iter().map(|check| &check.target).collect();
    Draft { names: &names, hierarchy, lists: &lists, norms: &norms, checks: &checks, catalog: &catalog }
        .write()
}
