//! Gemini CLI.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use ddic_engine::Status;
use meld_effects::{Access, Call, IgnoreFiles, Search};
use meld_guard::Judgement;
use percent_encoding::percent_decode_str;
use serde_json::{Value as Json, json};

use super::{Host, TIMEOUT_SECONDS, decision, user_folder};
use crate::deny_list::{self, Converted, Origin};
use crate::ending::{Ending, of_exit_code};
use crate::error::Error;
use crate::idle::{self, Idleness, Installed};
use crate::input::Input;
use crate::own_files::OwnFile;
use crate::process::Process;
use crate::table::{Does, Keys, Kind, ToolTable, Visit};
use crate::tool::Tool;

const FILE: Keys = &["file_path", "absolute_path", "path"];

const TOOLS: ToolTable = &[
    (&["run_shell_command"], Does::Shell),
    (&["read_file"], Does::Read(FILE)),
    (&["read_many_files"], Does::Other(Kind::Other, read_many)),
    (&["write_file"], Does::Write(FILE)),
    (&["replace"], Does::Other(Kind::Files, replace)),
    (&["grep_search", "search_file_content"], Does::Other(Kind::Other, grep)),
    (&["web_fetch"], Does::Other(Kind::Other, fetch)),
    (&["google_web_search"], Does::WebSearch),
];

const EXIT_CODE: &str = "Exit Code: ";
/// So many are searched for a file that `replace` names in part. Gemini searches 50, but leaves out ignored ones.
const MAX_FOLDERS: usize = 1000;
/// It may decode a path at each of its steps.
const MAX_DECODINGS: usize = 4;

/// Gemini CLI.
pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn settings_file(&self) -> &'static str {
        ".gemini/settings.json"
    }

    fn user_settings_file(&self) -> Option<PathBuf> {
        Some(user_folder("GEMINI_CLI_HOME", "")?.join(self.settings_file()))
    }

    fn hook_options(&self) -> (&'static str, u32) {
        (".*", TIMEOUT_SECONDS * 1000)
    }

    fn activation(&self) -> &'static str {
        "start Gemini CLI anew, trust this folder"
    }

    fn reads_settings_above(&self) -> bool {
        false
    }

    fn idleness(&self, hook: &Installed<'_>) -> Idleness {
        idle::gemini::idleness(hook, &self.user_settings_file().unwrap_or_default())
    }

    fn deny_list(&self, settings: &Json, _origin: &Origin<'_>) -> Vec<(String, Converted)> {
        deny_list::each(&settings["tools"]["exclude"], deny_list::gemini)
    }

    fn tools(&self) -> ToolTable {
        TOOLS
    }

    /// It drops NULs and a leading `@` or `file://`, and decodes `%2e` and the like.
    fn path_readings(&self, path: String) -> Vec<String> {
        let mut readings = vec![path.replace('\0', "")];
        if let Some(rest) = readings[0].strip_prefix('@') {
            readings.push(rest.trim_start_matches(['/', '\\']).to_owned());
        } else if let Some(rest) = readings[0].strip_prefix("file://") {
            readings.push(rest.trim_start_matches("localhost").to_owned());
        }
        for mut path in readings.clone() {
            for _ in 0..MAX_DECODINGS {
                path = percent_decode_str(&path).decode_utf8_lossy().into_owned();
                if !readings.contains(&path) {
                    readings.push(path.clone());
                }
            }
        }
        readings
    }

    fn event(&self) -> &'static str {
        "BeforeTool"
    }

    fn ending_events(&self) -> &'static [&'static str] {
        &["AfterTool"]
    }

    /// It sends the text that its model gets, what its user sees, and an error if there is one.
    fn ending(&self, tool: &Tool<'_>) -> Ending {
        let Ok(response @ Json::Object(_)) = tool.input.response().parse() else {
            return (Status::Unknown, None);
        };
        let (told, shown) = (response["llmContent"].as_str().unwrap_or_default(), &response["returnDisplay"]);
        let status = match (tool.kind(), response["error"].is_null()) {
            (Kind::Mcp, true) => return (Status::Ok, shown.as_str().and_then(meld_json::read_tool_text)),
            (Kind::Shell, true) => command(unwrapped(told), shown).unwrap_or(Status::Unknown),
            (Kind::Files | Kind::Other, true) => Status::Ok,
            (Kind::Files, false) => Status::Failed,
            // A timeout and a lost connection look like a tool's own error.
            (Kind::Shell | Kind::Mcp | Kind::Other, false) => Status::Unknown,
        };
        (status, None)
    }

    fn prompt_event(&self) -> &'static str {
        "BeforeAgent"
    }

    /// Headless, it would wait for ever. Its input does not say which it is, so its process is looked at.
    fn can_ask(&self, _input: &Input<'_>) -> bool {
        let is_in_ci = ["CI", "GITHUB_ACTIONS"].into_iter().any(|name| std::env::var_os(name).is_some());
        !is_in_ci && Process::host().is_some_and(|host| host.has_terminal() && is_interactive(&host.words))
    }

    fn empty_answer(&self) -> Option<Json> {
        Some(json!({}))
    }

    /// The model gets the `reason`, and the user sees only the `systemMessage`.
    fn answer(&self, judgement: &Judgement) -> Option<Json> {
        let Some(decision) = decision(judgement) else { return self.empty_answer() };
        let reason = judgement.to_string();
        Some(json!({ "decision": decision, "reason": reason, "systemMessage": reason }))
    }

    fn reason_in<'a>(&self, answer: &'a Json) -> Option<&'a str> {
        answer["reason"].as_str()
    }

    fn data_folder(&self) -> Option<PathBuf> {
        Some(user_folder("GEMINI_CLI_HOME", "")?.join(".gemini/tmp"))
    }

    fn own_files_in(&self, folder: &[&str]) -> Option<OwnFile> {
        match folder {
            [.., "plans"] => Some(OwnFile::Plan),
            [_, "memory"] => Some(OwnFile::Memory),
            _ => None,
        }
    }
}

/// By a command line. A prompt, given by `-p` or alone, makes it headless. So may any word that is not known here.
fn is_interactive(words: &[String]) -> bool {
    const FLAGS: [&str; 6] = ["-y", "--yolo", "-d", "--debug", "--skip-trust", "--screen-reader"];
    const OPTIONS: [&str; 12] = [
        "-i",
        "--prompt-interactive",
        "-m",
        "--model",
        "--approval-mode",
        "-r",
        "--resume",
        "-w",
        "--worktree",
        "-e",
        "--extensions",
        "--include-directories",
    ];
    let is_gemini = |word: &&String| Path::new(word).file_stem().is_some_and(|name| name == "gemini");
    let mut words = words.iter().skip_while(|word| !is_gemini(word)).peekable();
    if words.next().is_none() {
        return false;
    }
    while let Some(word) = words.next() {
        if OPTIONS.contains(&word.as_str()) {
            words.next_if(|value| !value.starts_with('-'));
        } else if !FLAGS.contains(&word.as_str())
            && !word.split_once('=').is_some_and(|(option, _)| OPTIONS.contains(&option))
        {
            return false;
        }
    }
    true
}

/// If there is no file at a relative path, it edits the one whose path ends so.
fn replace(tool: &Tool<'_>, visit: &mut Visit<'_>) -> Result<(), Error> {
    let (cwd, makes_file) = (Path::new(&tool.input.cwd), tool.texts(&["old_string"])? == [""]);
    let (mut is_missing, mut is_found) = (false, false);
    tool.each_path(FILE, &mut |path| {
        visit(Call::Write(path))?;
        if makes_file || path.starts_with('/') || cwd.join(path).exists() {
            is_found = true;
            return Ok(());
        }
        is_missing = true;
        let (found, is_complete) = files_ending_in(cwd, &path.replace('\\', "/"));
        if !is_complete {
            visit(Call::Unnamed(Access::Write))?;
        }
        is_found |= !found.is_empty();
        found.iter().try_for_each(|path| visit(Call::Write(path)))
    })?;
    // It also looks in the other folders of its workspace, which a hook is not told.
    if is_missing && !is_found { visit(Call::Unnamed(Access::Write)) } else { Ok(()) }
}

/// With whether all folders were searched.
fn files_ending_in(top: &Path, end: &str) -> (Vec<String>, bool) {
    let (mut folders, mut found) = (VecDeque::from([top.to_owned()]), Vec::new());
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = folders.pop_front() else { break };
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.extend((entry.file_name() != ".git").then(|| entry.path()));
            } else if Some(&*entry.file_name()) == Path::new(end).file_name() {
                found.extend(entry.path().to_str().filter(|path| path.ends_with(end)).map(str::to_owned));
            }
        }
    }
    (found, folders.is_empty())
}

/// Where it has no ripgrep it runs `git grep --untracked`, which opens hidden files, and whose `*` matches a `/`.
fn grep(tool: &Tool<'_>, visit: &mut Visit<'_>) -> Result<(), Error> {
    let mut globs = tool.globs(&["include_pattern", "include", "glob"])?;
    // To git, a `:` starts a pathspec that may select anything.
    globs.retain(|glob| !glob.starts_with(':'));
    for glob in globs.clone().iter().filter(|glob| !glob.starts_with('!')) {
        let glob = glob.trim_start_matches("./").trim_end_matches('/');
        if glob.contains('/') || !glob.contains(['*', '?']) {
            globs.extend([format!("**/{}", glob.replace("/*", "/**/*")), format!("**/{glob}/**")]);
        }
    }
    let ignored = tool.is_set(&["no_ignore"]);
    let search = Search { hidden: true, ignored, ignore_files: IgnoreFiles::Git, globs, ..Search::default() };
    tool.search(&["dir_path", "path"], &search, visit)
}

fn read_many(tool: &Tool<'_>, visit: &mut Visit<'_>) -> Result<(), Error> {
    tool.each_path(&["include", "paths"], &mut |pattern| {
        let mut search = Search { hidden: true, ..Search::default() };
        if pattern.contains(['*', '?', '[', '{']) {
            search.globs.push(pattern.to_owned());
        } else {
            search.path = pattern.to_owned();
        }
        visit(Call::Search(&search))
    })
}

/// The addresses are words of a prompt.
fn fetch(tool: &Tool<'_>, visit: &mut Visit<'_>) -> Result<(), Error> {
    let words = tool.required(&["prompt", "url"])?.join(" ");
    let mut urls = words.split_whitespace().filter(|word| word.contains("://"));
    urls.try_for_each(|url| visit(Call::Fetch(url.trim_matches(|mark: char| "<>()\"',.;".contains(mark)))))
}

fn unwrapped(text: &str) -> &str {
    let inner = || {
        text.strip_prefix("<untrusted_context")?.split_once(">\n")?.1.strip_suffix("\n</untrusted_context>")
    };
    inner().unwrap_or(text)
}

/// The output comes first, and the host's own lines follow it. So output can look like one more of those lines,
/// but cannot hide one. A command that was cancelled or put in the background is told in other words.
fn command(told: &str, shown: &Json) -> Option<Status> {
    let (rest, _) = last_line(told.strip_prefix("Output: ")?, "Process Group PGID: ")?;
    let rest = last_line(rest, "Background PIDs: ").map_or(rest, |(before, _)| before);
    let Some((output, code)) = last_line(rest, EXIT_CODE) else {
        return last_line(rest, "Signal: ").is_none().then_some(Status::Ok);
    };
    // The user sees the output without the host's lines.
    let (shown, squeezed) = (text_of(shown)?, |text: &str| text.split_whitespace().collect::<String>());
    let is_hosts_own = shown == output || !squeezed(&shown).contains(&squeezed(EXIT_CODE));
    code.parse().ok().filter(|&code| code != 0 && is_hosts_own).map(of_exit_code)
}

/// In a terminal, what is shown is a list of lines, each a list of styled pieces.
fn text_of(shown: &Json) -> Option<String> {
    let Json::Array(lines) = shown else { return shown.as_str().map(str::to_owned) };
    lines.iter().filter_map(Json::as_array).flatten().map(|piece| piece["text"].as_str()).collect()
}

/// The lines before the last, and the rest of the last, if that starts so.
fn last_line<'a>(text: &'a str, start: &str) -> Option<(&'a str, &'a str)> {
    let (before, last) = text.rsplit_once('\n')?;
    Some((before, last.strip_prefix(start)?))
}
