//! The section that times a coding agent's hook, under all that `meldc init` writes, in a git repository of
//! 100,000 files.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::report::{Report, Target, seconds};
use crate::command::{checkout, find_meldc, time_process};
use crate::timing::{Repeat, interleave};

pub(super) fn calls(rounds: usize, report: &mut Report) -> Result<()> {
    let (program, project) = (find_meldc()?, TempDir::new_in(checkout().join("target"))?);
    let root = project.path();
    time_process(Command::new(&program).args(["init", "claude"]).current_dir(root), 0)?;
    for folder in (0..2_000).map(|number| root.join(format!("src/part-{}/module-{number}", number % 40))) {
        fs::create_dir_all(&folder)?;
        (0..50).try_for_each(|number| File::create(folder.join(format!("file-{number}.rs"))).map(drop))?;
    }
    commit_all(root)?;

    let file = root.join("src/part-0/module-0/file-0.rs");
    let edit = json!({ "file_path": file, "old_string": "a", "new_string": "b" });
    let mut repeats: [Repeat; 5] = [
        Box::new(|| time_process(&mut Command::new("/bin/true"), 0)),
        hook(&program, root, "cd src && cargo test 2>&1 | tail -5")?,
        hook(&program, root, "sed -i s/a/b/ src/part-0/module-0/file-0.rs && git diff")?,
        tool_hook(&program, root, "Edit", &edit)?,
        tool_hook(&program, root, "Write", &json!({ "file_path": file, "content": "b" }))?,
    ];
    let timings = interleave(rounds * 20, &mut repeats)?;
    let names = ["that touches no file", "that edits a file", "of the edit tool", "that replaces a file"];
    for (name, &timing) in names.into_iter().zip(&timings[1..]) {
        report.time(format!("a hook call {name}"), timing);
        let medians = [timing.median, timings[0].median];
        report.ratio(
            format!("a hook call {name}, against `/bin/true`"),
            medians,
            seconds,
            Target::AtMost(8.0),
        );
    }

    let mut repeats: [Repeat; 2] = [
        hook(&program, root, "grep -r KEY src")?,
        Box::new(|| time_process(Command::new("find").arg(root.join("src")), 0)),
    ];
    let timings = interleave(rounds, &mut repeats)?;
    report.time("a hook call that searches 100,000 files", timings[0]);
    let medians = [timings[0].median, timings[1].median];
    report.ratio("judging a search of 100,000 files, against `find`", medians, seconds, Target::AtMost(2.0));
    Ok(())
}

fn commit_all(root: &Path) -> Result<()> {
    let settings = ["user.name=Kim", "user.email=kim@example.org", "commit.gpgSign=false", "gc.auto=0"];
    for arguments in
        [&["init", "--quiet"][..], &["add", "--all"], &["commit", "--no-verify", "--message=First"]]
    {
        let mut git = Command::new("git");
        git.args(settings.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        time_process(git.current_dir(root), 0)?;
    }
    Ok(())
}

fn hook(program: &Path, root: &Path, command: &str) -> Result<Repeat<'static>> {
    tool_hook(program, root, "Bash", &json!({ "command": command }))
}

/// One whole process, which must allow the call and record that.
fn tool_hook(program: &Path, root: &Path, tool: &str, arguments: &Value) -> Result<Repeat<'static>> {
    let input = tempfile::NamedTempFile::new()?;
    fs::write(&input, json!({ "tool_name": tool, "tool_input": arguments, "cwd": root }).to_string())?;
    let mut hook = Command::new(program);
    hook.args(["hook", "claude", "--project"])
        .env("CLAUDE_PROJECT_DIR", root)
        .env_remove("LD_LIBRARY_PATH")
        .stderr(Stdio::inherit());
    Ok(Box::new(move || {
        hook.stdin(File::open(&input)?);
        let start = Instant::now();
        let output = hook.output()?;
        let elapsed = start.elapsed();
        ensure!(output.status.success() && output.stdout.is_empty(), "the call was not allowed: {output:?}");
        Ok(elapsed)
    }))
}
