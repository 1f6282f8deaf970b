//! `meldc build`.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use clap::Args;
use ddic_engine::printable;
use meld_project::write_atomically;

use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print_diagnostics, print_error, tally};
use crate::rules::RulesArguments;
use meld_project::Half;
use meld_project::Rules;

const EXAMPLES: &str = "\
Examples:
  meldc build rules/ -o rules.meldb
  meldc build rules/ -o rules.meldb --sign meld.key

Exit status: 0 written, 1 errors in the rules, 2 a file cannot be read or written.
Unless the status is 0, FILE is as it was.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Build {
    #[command(flatten)]
    rules: RulesArguments,
    /// The bundle to write, such as rules.meldb
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    target: PathBuf,
    /// Sign the bundle with the private key in this file
    #[arg(long, value_name = "PRIVATE_KEY")]
    sign: Option<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    output: FormatOption,
}

impl Build {
    pub(crate) fn run(self) -> Outcome {
        let format = self.output.format;
        let key = self.sign.as_deref().map(|path| Half::Private.read(path)).transpose()?;
        let loaded = self.rules.load()?;
        self.protect_inputs(&loaded)?;
        let bundle = match loaded {
            Rules::Bundle(bundle) => bundle,
            Rules::Sources(project) => {
                let compiled = project.compile();
                print_diagnostics(format, &project.rule_base.sources, &compiled.diagnostics)?;
                let passed =
                    compiled.bundle.filter(|_| !self.deny_warnings || compiled.diagnostics.is_empty());
                let Some(bundle) = passed else {
                    if format == Format::Text {
                        print_error(&format!(
                            "failed: {}; nothing was written\n",
                            tally(&compiled.diagnostics)
                        ));
                    }
                    return Ok(Status::No);
                };
                bundle
            }
        };
        let bytes = key.map_or(Cow::Borrowed(bundle.as_bytes()), |key| bundle.to_signed_bytes(&key).into());
        write_atomically(&self.target, &bytes).map_err(Failure::cannot("write", &self.target))?;
        // On standard error, because the bundle itself may be on standard output.
        if format == Format::Text {
            let signed = if key.is_some() { ", signed" } else { "" };
            print_error(&format!("wrote `{}`{signed}\n", printable(&self.target.to_string_lossy())));
        }
        Ok(Status::Yes)
    }

    /// One slip after `-o` must not cost the user a rule file or a key.
    fn protect_inputs(&self, loaded: &Rules) -> Result<(), Failure> {
        let real = self.target.canonicalize().ok();
        let is_target = |path: &Path| real.is_some() && path.canonicalize().ok() == real;
        let is_key = self.sign.iter().chain(&self.rules.trust.keys).any(|path| is_target(path));
        let is_source = matches!(loaded, Rules::Sources(project) if project.file_of(&self.target).is_some())
            || self.target.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("meld"));
        if is_key || is_source {
            let kind = if is_key { "a key" } else { "a source file" };
            return Err(Failure::new(format!("`{}` is the name of {kind}", self.target.display()))
                .help("give the bundle a name that ends in `.meldb`"));
        }
        Ok(())
    }
}
