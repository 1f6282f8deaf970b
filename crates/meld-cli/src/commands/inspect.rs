//! `meldc inspect`.

use clap::Args;
use ddic_engine::{Bundle, Check, Norm, printable};
use meld_json::Json;
use serde::Serialize;

use crate::outcome::{Outcome, Status};
use crate::output::{Format, FormatOption, counted, print, print_json};
use crate::rules::RulesArguments;
use crate::rules::bundle_of;

const EXAMPLES: &str = "\
Examples:
  meldc inspect rules.meldb
  meldc inspect rules.meldb --trust meld.key.pub --format json

Given sources, it shows the bundle that they compile to.

Exit status: 0, or 2 if the bundle is damaged or not trusted.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Inspect {
    #[command(flatten)]
    rules: RulesArguments,
    #[command(flatten)]
    output: FormatOption,
}

#[derive(Serialize)]
struct Contents<'a> {
    version: u32,
    digest: String,
    signature: &'static str,
    counts: Counts,
    layers: Vec<&'a str>,
    files: Vec<&'a str>,
    norms: Vec<ListedNorm<'a>>,
    checks: Vec<ListedCheck<'a>>,
    constraints: Vec<ListedConstraint<'a>>,
}

#[derive(Serialize)]
struct Counts {
    bytes: usize,
    layers: usize,
    files: usize,
    names: usize,
    norms: usize,
    checks: usize,
    constraints: usize,
}

#[derive(Serialize)]
struct ListedNorm<'a> {
    #[serde(flatten)]
    norm: Json<&'a Norm<'a>>,
    layer: Option<&'a str>,
    source: String,
}

#[derive(Serialize)]
struct ListedCheck<'a> {
    #[serde(flatten)]
    check: Json<&'a Check<'a>>,
    source: String,
}

#[derive(Serialize)]
struct ListedConstraint<'a> {
    file: &'a str,
    line: u32,
    source: &'a str,
}

impl Inspect {
    pub(crate) fn run(self) -> Outcome {
        let bundle = bundle_of(self.rules.load()?, self.output.format)?;
        let signature = match (bundle.is_signed(), self.rules.trust.keys.is_empty()) {
            (false, _) => "none",
            (true, true) => "unchecked",
            (true, false) => "trusted",
        };
        let (norms, checks) = (bundle.norms(), bundle.checks());
        let contents = Contents::of(&bundle, &norms, &checks, signature);
        match self.output.format {
            Format::Text => print(&contents.describe())?,
            Format::Json => print_json([contents])?,
        }
        Ok(Status::Yes)
    }
}

impl<'a> Contents<'a> {
    fn of(
        bundle: &'a Bundle,
        norms: &'a [Norm<'a>],
        checks: &'a [Check<'a>],
        signature: &'static str,
    ) -> Contents<'a> {
        Contents {
            version: bundle.format_version(),
            digest: bundle.digest(),
            signature,
            counts: Counts {
                bytes: bundle.as_bytes().len(),
                layers: bundle.layers().len(),
                files: bundle.files().len(),
                names: bundle.name_count(),
                norms: norms.len(),
                checks: checks.len(),
                constraints: bundle.plan_constraints().len(),
            },
            layers: bundle.layers().filter(|name| !name.is_empty()).collect(),
            files: bundle.files().collect(),
            norms: norms
                .iter()
                .map(|norm| ListedNorm { norm: Json(norm), layer: norm.layer(), source: norm.to_string() })
                .collect(),
            checks: checks
                .iter()
                .map(|check| ListedCheck { check: Json(check), source: check.to_string() })
                .collect(),
            constraints: bundle
                .plan_constraints()
                .map(|found| ListedConstraint { file: found.file, line: found.line, source: found.source })
                .collect(),
        }
    }

    /// The norms, checks and constraints as MELD, with all else in comments.
    fn describe(&self) -> String {
        let Counts { bytes, layers, files, names, norms, checks, constraints } = self.counts;
        let counts = [
            (layers, "layer"),
            (files, "file"),
            (names, "name"),
            (norms, "rule"),
            (checks, "check"),
            (constraints, "plan constraint"),
        ];
        let mut text = String::new();
        let mut add = |line: &str| text.extend([&printable(line), "\n"]);
        add(&format!("; format version {}, {}", self.version, counted(bytes, "byte")));
        add(&format!("; digest {}", self.digest));
        add(&format!("; signature: {}", self.signature));
        add(&format!("; {}", counts.map(|(count, noun)| counted(count, noun)).join(", ")));
        for layer in self.norms.chunk_by(|left, right| left.layer == right.layer) {
            add("");
            if let Some(name) = layer.first().and_then(|listed| listed.layer) {
                add(&format!("; layer {name}"));
            }
            for ListedNorm { norm: Json(norm), source, .. } in layer {
                add(&format!("{source}  ; {}:{}", norm.file(), norm.line()));
            }
        }
        if checks + constraints > 0 {
            add("");
        }
        for ListedCheck { check: Json(check), source } in &self.checks {
            add(&format!("{source}  ; {}:{}", check.file(), check.line()));
        }
        for ListedConstraint { file, line, source } in &self.constraints {
            add(&format!("{source}  ; {file}:{line}"));
        }
        text
    }
}
