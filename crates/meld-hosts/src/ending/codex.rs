//! Codex calls the hook after a tool that has succeeded, and after any command. It sends only a command's output, so
//! the exit status is taken from its own record of the session.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use ddic_engine::Status;
use serde_json::Value as Json;

use super::{Ending, of_exit_code};
use crate::tool::{Input, Kind};

/// So much of the record's end is searched, first for the usual case. A command's line holds its output.
const SEARCHED_BYTES: [u64; 2] = [64 << 10, 16 << 20];

pub(crate) fn ending(input: &Input<'_>) -> Ending {
    let status = match input.kind() {
        Kind::Mcp => return meld_json::read_tool_result(input.response().as_bytes()),
        Kind::Shell => {
            input.transcript_path.as_ref().zip(input.tool_use_id.as_ref()).and_then(|(path, id)| {
                SEARCHED_BYTES
                    .into_iter()
                    .find_map(|bytes| recorded_status(&end_of(Path::new(path), bytes)?, id))
            })
        }
        // The first line is the host's own.
        Kind::Files if input.tool_name == "apply_patch" => {
            let response = serde_json::from_str::<String>(input.response()).unwrap_or_default();
            response
                .lines()
                .next()
                .and_then(|line| line.strip_prefix("Exit code: ")?.parse().ok())
                .map(of_exit_code)
        }
        Kind::Files | Kind::Other => Some(Status::Ok),
    };
    (status.unwrap_or(Status::Unknown), None)
}

fn end_of(path: &Path, bytes: u64) -> Option<String> {
    // Opening a pipe would wait.
    let length = path.metadata().ok().filter(|file| file.is_file())?.len();
    let (mut file, mut end) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(length.saturating_sub(bytes))).ok()?;
    file.take(bytes).read_to_end(&mut end).ok()?;
    Some(String::from_utf8_lossy(&end).into_owned())
}

fn recorded_status(record: &str, id: &str) -> Option<Status> {
    record.lines().rev().filter(|line| line.contains(id)).find_map(|line| {
        let entry: Json = line.parse().ok()?;
        let item = &entry["payload"]["item"];
        let is_its_end = entry["type"] == "event_msg"
            && entry["payload"]["type"] == "item_completed"
            && item["type"] == "CommandExecution"
            && item["id"] == id;
        is_its_end.then(|| match (item["status"].as_str(), item["exit_code"].as_i64()) {
            (Some("completed"), Some(0)) => Status::Ok,
            (Some("failed"), Some(code @ 1..)) => of_exit_code(code),
            _ => Status::Unknown,
        })
    })
}
