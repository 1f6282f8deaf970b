//! `meldc import`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgGroup, Args};
use meld_import::{Change, Error, Report, Syntax, Tools};
use meld_mcp::Remote;
use meld_syntax::printable;

use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, counted, print, print_error, print_json};

const EXAMPLES: &str = "\
Examples:
  meldc import -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  meldc import --url https://mail.example.com/mcp --header-from-env Authorization=MAIL_AUTH
  meldc import openapi.yaml -o policy/billing.meld
  meldc import tools.json --check

The first import permits the tools that are marked read-only, and holds the others for a person.
A later one keeps your edits. It holds each tool that changed, and never adds a permission.

Exit status: 0 done, 1 with --check the tools have changed, 2 the tools or the rules cannot be used.";

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("tools").required(true))]
pub(crate) struct Import {
    /// MCP, OpenAI or Anthropic tools, or an OpenAPI 3 document. JSON, unless it ends in .yaml or .yml; - is standard input
    #[arg(value_name = "FILE", group = "tools")]
    file: Option<PathBuf>,
    /// A remote MCP server, over Streamable HTTP
    #[arg(long, value_name = "URL", group = "tools")]
    url: Option<String>,
    /// Send the remote server a header, with the value of an environment variable (repeatable)
    #[arg(long, value_name = "HEADER=VARIABLE", conflicts_with_all = ["file", "server"])]
    header_from_env: Vec<String>,
    /// The rule file to write, or to add to
    #[arg(short = 'o', long = "output", value_name = "FILE", default_value = "tools.meld", value_parser = rule_file)]
    target: PathBuf,
    /// Write nothing, and fail if the tools differ from the last import
    #[arg(long)]
    check: bool,
    /// How long a server after `--` may take to start and to list its tools
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u16).range(1..))]
    timeout: u16,
    #[command(flatten)]
    output: FormatOption,
    /// An MCP server's program and its arguments
    #[arg(last = true, value_name = "SERVER", group = "tools")]
    server: Vec<OsString>,
}

fn rule_file(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if path.extension().is_some_and(|ending| ending == "meld") {
        Ok(path)
    } else {
        Err("it must end in `.meld`")
    }
}

fn failure(error: Error) -> Failure {
    error.help().into_iter().fold(Failure::new(&error), Failure::help)
}

impl Import {
    pub(crate) fn run(self) -> Outcome {
        let import = meld_import::Import::new(&self.tools()?, &self.target).map_err(failure)?;
        if !self.check {
            import.write().map_err(failure)?;
        }
        match self.output.format {
            Format::Json => print_json(&import.reports)?,
            Format::Text => print(&self.describe(&import))?,
        }
        if let Some(manifest) = import.unaware_manifest.as_ref().filter(|_| import.is_first && !self.check) {
            let (target, manifest) = (shown(&self.target), shown(manifest));
            print_error(&format!(
                "warning: {target} is in no layer of {manifest}; add it there, or name it with `-r`\n"
            ));
        }
        Ok(Status::yes_if(!self.check || import.files().next().is_none()))
    }

    fn tools(&self) -> Result<Tools, Failure> {
        let (source, tools) = match (&self.file, self.server.split_first()) {
            (Some(path), _) => {
                let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
                let syntax = if ending == "yaml" || ending == "yml" { Syntax::Yaml } else { Syntax::Json };
                let bytes = crate::input::read(path, meld_import::MAX_BYTES)?;
                (format!("`{}`", path.display()), meld_import::read_document(bytes, syntax))
            }
            (None, Some((program, arguments))) => {
                let timeout = Duration::from_secs(self.timeout.into());
                ("from the server".to_owned(), meld_import::list_tools(program, arguments, timeout))
            }
            (None, None) => {
                let remote = Remote::new(self.url.as_deref().unwrap_or_default(), &self.header_from_env);
                let listed = remote.and_then(meld_mcp::list_tools).map_err(Failure::new)?;
                let list = serde_json::to_vec(&listed).map_err(Failure::new)?;
                ("from the server".to_owned(), meld_import::read_document(list, Syntax::Json))
            }
        };
        tools.map_err(|error| match error {
            Error::Input(fault) => Failure::new(format!("cannot import {source}: {fault}")),
            other => failure(other),
        })
    }

    fn describe(&self, import: &meld_import::Import) -> String {
        let is_news = |report: &&Report| report.change != Change::Unchanged;
        let mut text: String = import.reports.iter().filter(is_news).map(line).collect();
        let counts = import.reports.chunk_by(|one, other| one.change == other.change);
        let counts: Vec<String> =
            counts.map(|alike| format!("{} {}", alike.len(), word(alike[0].change))).collect();
        text += &format!("{}: {}\n", counted(import.reports.len(), "tool"), counts.join(", "));
        let files = import.files().map(shown).collect::<Vec<_>>().join(" and ");
        if files.is_empty() {
            return text + &format!("{} is up to date\n", shown(&self.target));
        }
        if self.check {
            return text + &format!("an import would write {files}\n");
        }
        text += &format!("wrote {files}\n");
        let has = |change: Change| import.reports.iter().any(|report| report.change == change);
        if has(Change::Changed) || has(Change::Removed) {
            text += "A person must approve each call of a changed or removed tool, until you delete its `requireApproval`.\n";
        }
        if has(Change::Added) {
            text += "No permission was written for an added tool. See its lines in the rule file.\n";
        }
        text
    }
}

fn shown(path: &Path) -> String {
    format!("`{}`", printable(&path.to_string_lossy()))
}

fn line(report: &Report) -> String {
    let notes =
        if report.notes.is_empty() { String::new() } else { format!(": {}", report.notes.join("; ")) };
    format!("{:9}  {}{}\n", word(report.change), printable(&report.tool), printable(&notes))
}

fn word(change: Change) -> &'static str {
    match change {
        Change::Permitted => "permitted",
        Change::Held => "held",
        Change::Added => "added",
        Change::Changed => "changed",
        Change::Removed => "removed",
        Change::Unchanged => "unchanged",
        Change::Skipped => "skipped",
    }
}
