//! The section that times a coding agent's hook, under the starter rules.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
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

    let mut repeats: [Repeat; 3] = [
        Box::new(|| time_process(&mut Command::new("/bin/true"), 0)),
        hook(&program, root, "cd src && cargo test 2>&1 | tail -5")?,
        hook(&program, root, "sed -i s/a/b/ src/a.rs && git diff")?,
    ];
    let timings = interleave(rounds * 20, &mut repeats)?;
    for (name, timing) in [("that touches no file", timings[1]), ("that edits a file", timings[2])] {
        report.time(format!("a hook call {name}"), timing);
        let medians = [timing.median, timings[0].median];
        report.ratio(
            format!("a hook call {name}, against `/bin/true`"),
            medians,
            seconds,
            Target::AtMost(10.0),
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

/// One whole process, which must allow `command` and record that.
fn hook(program: &Path, root: &Path, command: &str) -> Result<Repeat<'static>> {
    let input = tempfile::NamedTempFile::new()?;
    fs::write(
        &input,
        json!({ "tool_name": "Bash", "tool_input": { "command": command }, "cwd": root }).to_string(),
    )?;
    let mut hook = Command::new(program);
    hook.args(["hook", "claude", "-r"])
        .arg(root.join("meld.toml"))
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
