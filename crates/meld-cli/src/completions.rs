//! `meldc completions`.

use clap::{Args, Command};
use clap_complete::Shell;

use crate::outcome::{Outcome, Status};
use crate::output::print;

const EXAMPLES: &str = "\
Examples:
  source <(meldc completions bash)
  meldc completions zsh > ~/.zfunc/_meldc
  meldc completions fish > ~/.config/fish/completions/meldc.fish";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self, mut program: Command) -> Outcome {
        // The library panics if it cannot write, so it does not get standard output.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "meldc", &mut script);
        print(&String::from_utf8_lossy(&script))?;
        Ok(Status::Yes)
    }
}
