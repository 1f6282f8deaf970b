//! A reader's terminal: a scratch folder, and bash with `meldc` on its path.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

const CARRY_OVER: &str = r#"[[ -f $STATE ]] && source "$STATE"
trap 'pwd > "$LAST_FOLDER"; { export -p; declare -f; } > "$STATE"' EXIT"#;

pub(crate) struct Shell {
    /// Holds the home folder, and beside it what the last command left for [`Shell::run`] to read.
    scratch: TempDir,
    home: PathBuf,
    current: PathBuf,
    /// The process group of each command that was left in the background.
    groups: Vec<u32>,
    /// The last command's exit status.
    pub(crate) status: i32,
}

impl Shell {
    pub(crate) fn new() -> Shell {
        let scratch = TempDir::new().unwrap();
        let home = scratch.path().join("home");
        fs::create_dir(&home).unwrap();
        Shell { scratch, current: home.clone(), home, groups: Vec::new(), status: 0 }
    }

    pub(crate) fn copy_in(&self, folder: &Path) {
        assert!(Command::new("cp").arg("-R").arg(folder).arg(&self.home).status().unwrap().success());
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.current.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// What `command` writes to both streams. They go to a file, since a pipe would stay open for as
    /// long as a server that the command left in the background.
    pub(crate) fn run(&mut self, command: &str) -> String {
        let [output, last_folder, state] =
            ["output", "folder", "state"].map(|name| self.scratch.path().join(name));
        let programs = Path::new(env!("CARGO_BIN_EXE_meldc")).parent().unwrap();
        let _ = fs::remove_file(&output);
        let log = File::create(&output).unwrap();
        let script = format!("{CARRY_OVER}\n(exit {})\n{command}", self.status);
        let mut bash = Command::new("bash")
            .args(["-c", &script])
            .current_dir(&self.current)
            .env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()))
            .env("HOME", &self.home)
            .env("XDG_CONFIG_HOME", self.home.join(".config"))
            .env("CLAUDE_CONFIG_DIR", self.home.join(".claude"))
            .env("CODEX_HOME", self.home.join(".codex"))
            .env("COPILOT_HOME", self.home.join(".copilot"))
            .env("GEMINI_CLI_HOME", &self.home)
            .env("LAST_FOLDER", &last_folder)
            .env("STATE", &state)
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        self.groups.extend(command.trim_end().ends_with('&').then(|| bash.id()));
        self.status = bash.wait().unwrap().code().unwrap_or(128);
        if let Ok(folder) = fs::read_to_string(last_folder) {
            self.current = folder.trim_end().into();
        }
        String::from_utf8_lossy(&fs::read(output).unwrap()).into_owned()
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        for group in &self.groups {
            let wait = format!("kill -KILL -- -{group}; sleep 0.1");
            let _ = Command::new("bash").args(["-c", &wait]).stderr(Stdio::null()).status();
        }
    }
}
