//! opencode. It has plugins and no hooks, so `opencode.js` stands between it and the hook.

use std::path::{Path, PathBuf};

use ddic_engine::Status;
use meld_effects::{Call, Search};
use meld_guard::Judgement;
use serde_json::{Value as Json, json};

use super::{Host, Layout, decision, user_folder};
use crate::ending::{Ending, of_exit_code};
use crate::error::Error;
use crate::idle::{Idleness, Installed};
use crate::own_files::OwnFile;
use crate::table::{Does, Keys, Kind, ToolTable, Visit};
use crate::tool::Tool;

const FILE: Keys = &["filePath"];

const TOOLS: ToolTable = &[
    (&["bash"], Does::Shell),
    (&["read", "lsp"], Does::Read(FILE)),
    (&["write"], Does::Write(FILE)),
    (&["edit", "multiedit"], Does::Edit(FILE)),
    (&["apply_patch", "patch"], Does::Patch(&["patchText"])),
    (&["grep"], Does::Other(Kind::Other, grep)),
    (&["webfetch"], Does::Fetch(&["url"])),
    (&["websearch", "codesearch"], Does::WebSearch),
];

/// opencode.
pub struct Opencode;

impl Host for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn settings_file(&self) -> &'static str {
        ".opencode/plugins/meld.js"
    }

    fn user_settings_file(&self) -> Option<PathBuf> {
        Some(user_folder("XDG_CONFIG_HOME", ".config")?.join("opencode/plugins/meld.js"))
    }

    fn layout(&self) -> Layout {
        Layout::Plugin(include_str!("opencode.js"))
    }

    fn activation(&self) -> &'static str {
        "start opencode anew"
    }

    fn idleness(&self, hook: &Installed<'_>) -> Idleness {
        let line = hook.settings.command().unwrap_or_default();
        if !hook.settings.events_without(&line).is_empty() {
            let file = hook.settings.path().display();
            return Ok(Some(format!(
                "`{file}` was changed, or is of another version; run `meldc init` again"
            )));
        }
        let is_on =
            |name: &&str| std::env::var(name).is_ok_and(|it| it == "1" || it.eq_ignore_ascii_case("true"));
        let for_project = (!hook.is_users).then_some("OPENCODE_DISABLE_PROJECT_CONFIG");
        let switch = for_project.into_iter().chain(["OPENCODE_PURE"]).find(is_on);
        Ok(switch.map(|name| format!("`{name}` keeps opencode from loading the plugin; unset it")))
    }

    fn tools(&self) -> ToolTable {
        TOOLS
    }

    fn event(&self) -> &'static str {
        "tool.execute.before"
    }

    fn ending_events(&self) -> &'static [&'static str] {
        &["tool.execute.after"]
    }

    /// A plugin hears only of a tool that did not throw. A command that was stopped has no status.
    fn ending(&self, tool: &Tool<'_>) -> Ending {
        let status = match tool.kind() {
            Kind::Mcp => return meld_json::read_tool_result(tool.input.response().as_bytes()),
            Kind::Shell => {
                let code = tool.input.response().parse::<Json>().unwrap_or_default()["exit"].as_i64();
                code.map_or(Status::Unknown, of_exit_code)
            }
            Kind::Files | Kind::Other => Status::Ok,
        };
        (status, None)
    }

    fn prompt_event(&self) -> &'static str {
        "chat.message"
    }

    /// The plugin lets a call run only once it has read this.
    fn empty_answer(&self) -> Option<Json> {
        Some(json!({}))
    }

    fn answer(&self, judgement: &Judgement) -> Option<Json> {
        let Some(decision) = decision(judgement) else { return self.empty_answer() };
        Some(json!({ "decision": decision, "reason": judgement.to_string() }))
    }

    fn reason_in<'a>(&self, answer: &'a Json) -> Option<&'a str> {
        answer["reason"].as_str()
    }

    fn data_folder(&self) -> Option<PathBuf> {
        Some(user_folder("XDG_DATA_HOME", ".local/share")?.join("opencode"))
    }

    fn own_files_in(&self, folder: &[&str]) -> Option<OwnFile> {
        (folder == ["plans"]).then_some(OwnFile::Plan)
    }

    fn project_plans(&self, project: &Path, _is_protected: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
        Some(project.join(".opencode/plans"))
    }
}

/// It runs ripgrep with `--hidden`. Given a file, it searches all of that file's folder.
fn grep(tool: &Tool<'_>, visit: &mut Visit<'_>) -> Result<(), Error> {
    let mut path = PathBuf::from(tool.texts(&["path"])?.pop().unwrap_or_default());
    if !Path::new(&tool.input.cwd).join(&path).is_dir() {
        path.pop();
    }
    let (path, mut globs) = (path.to_string_lossy().into_owned(), tool.globs(&["include"])?);
    globs.push("!.git".to_owned());
    visit(Call::Search(&Search { path, hidden: true, globs, ..Search::default() }))
}
